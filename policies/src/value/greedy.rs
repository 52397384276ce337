//! The rule of a value learner: each parameter takes its most valuable level, but for some random
//! actions while the policy explores.

use std::num::NonZeroU64;

use dacd_models::{ArmForest, stats, stream};
use dacd_study::Parameter;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::dqn;
use super::inputs::{FIRST_SIGNAL, Input, MISSING, levels};
use super::tabular::Table;
use crate::policy::Situation;
use crate::{Policy, Trace};

/// The share of exploring runs that take no random action, and so show what has been learned.
const TRIAL_SHARE: f64 = 0.2;
/// The most that a run's chance of a random action can be, if one parameter is dynamic.
const MOST_CHANCE: f64 = 0.9;
/// Runs whose reports are read in merged rows draw about this often, so that an action lasts a row.
const MOST_DRAWS: u64 = 1024;
/// Keeps a policy's draws apart from those that its run makes from the same seed.
const SALT: u64 = 0x9e37_79b9_7f4a_7c15;

/// Each run has its own chance of a random action, so some go where only a good policy gets to,
/// and others try much.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Exploration {
    /// The share of runs whose chance is zero.
    trials: f64,
    /// The ends of the range of the others' chances.
    chance: [f64; 2],
    /// The steps for which a draw holds.
    hold: NonZeroU64,
}

impl Exploration {
    /// While a study `is_new`, nothing is known that would be worth following.
    pub(super) fn new(parameters: usize, is_new: bool, traces: &[Trace]) -> Self {
        let merged =
            traces.iter().filter(|trace| trace.is_merged).filter_map(|trace| trace.last_step);
        let hold = NonZeroU64::MIN.saturating_add(merged.max().unwrap_or(0) / MOST_DRAWS);
        let most = MOST_CHANCE / (parameters as f64).sqrt();
        if is_new {
            Self { trials: 0.0, chance: [MOST_CHANCE; 2], hold }
        } else {
            Self { trials: TRIAL_SHARE, chance: [most / 3.0, most], hold }
        }
    }

    fn chance(self, seed: u64) -> f64 {
        let [low, high] = self.chance;
        let [kind, place]: [f64; 2] = stream(seed ^ SALT, u64::MAX).random();
        if kind < self.trials { 0.0 } else { low + (high - low) * place }
    }

    /// The random action of the parameter at `index`, if it takes one at this step.
    pub(super) fn draw(self, seed: u64, step: u64, index: usize, levels: usize) -> Option<Draw> {
        let mut random = stream(seed ^ SALT, (step / self.hold).wrapping_shl(8) | index as u64);
        if random.random::<f64>() >= self.chance(seed) {
            return None;
        }
        Some(match random.random() {
            true => Draw::RunnerUp,
            false => Draw::Any(random.random_range(0..levels)),
        })
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Draw {
    /// A level drawn evenly, whatever the state.
    Any(usize),
    /// The second most valuable level, since the top two are the ones worth telling apart.
    RunnerUp,
}

/// One parameter's forest, and the inputs that it reads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Head {
    pub features: Vec<usize>,
    pub forest: ArmForest,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Values {
    /// A parameter without one stays at the incumbent's value.
    Forests(Vec<Option<Head>>),
    Table(Table),
    /// A network's weights.
    Network(Vec<f32>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Greedy {
    pub(super) inputs: Vec<Input>,
    pub(super) values: Values,
    pub exploration: Option<Exploration>,
    /// By how many standard errors the effects of its actions stood out, on held-out runs.
    pub evidence: f64,
    /// The share of the scores' variance that its rewards explained.
    pub alignment: f64,
}

impl Greedy {
    /// Whether a run with this seed takes random actions.
    pub fn explores(&self, seed: u64) -> bool {
        self.exploration.is_some_and(|exploration| exploration.chance(seed) > 0.0)
    }

    /// For each dynamic parameter its place on its axis; none for the incumbent's.
    pub fn wanted(&self, policy: &Policy, now: Situation) -> Vec<Option<f64>> {
        let metrics = policy.signals.iter().map(|s| *now.metrics.get(&s.name).unwrap_or(&f64::NAN));
        let state = [now.progress, 0.0].into_iter().chain(metrics);
        let bins: Vec<u8> = self.inputs.iter().zip(state).map(|(input, v)| input.bin(v)).collect();
        let is_known = |feature: usize| bins[feature] != MISSING || self.inputs[feature].optional;
        let levels: Vec<_> =
            policy.space.dynamic().map(|(_, parameter)| levels(parameter)).collect();
        let total = levels.iter().map(Vec::len).sum();
        let shared = match &self.values {
            _ if !(0..bins.len()).all(is_known) => None,
            Values::Forests(_) => None,
            Values::Table(table) => table.values(&bins).map(<[f32]>::to_vec),
            Values::Network(weights) => Some(dqn::values(weights, &self.inputs, &bins, total)),
        };
        let mut end = 0;
        let choose = |(index, ((_, parameter), levels)): (usize, ((_, &Parameter), &Vec<f64>))| {
            end += levels.len();
            let values = match &self.values {
                Values::Forests(heads) => {
                    let head =
                        heads[index].as_ref().filter(|h| h.features.iter().all(|&f| is_known(f)));
                    head.map(|head| {
                        let mut values = vec![0.0; levels.len()];
                        head.forest.add_values(&bins, &mut values);
                        values
                    })
                }
                _ => shared.as_ref().map(|values| values[end - levels.len()..end].to_vec()),
            };
            let best = values.as_ref().and_then(|v| stats::argmax(v.iter().map(|&v| f64::from(v))));
            let draw = self.exploration.map(|e| e.draw(now.seed, now.step, index, levels.len()));
            match draw {
                None => Some(peak(parameter, levels, &values?, best?)),
                Some(None) => Some(levels[best?]),
                Some(Some(Draw::Any(level))) => Some(levels[level]),
                Some(Some(Draw::RunnerUp)) => {
                    let mut values = values?;
                    values[best?] = f32::NEG_INFINITY;
                    Some(levels[stats::argmax(values.into_iter().map(f64::from))?])
                }
            }
        };
        policy.space.dynamic().zip(&levels).enumerate().map(choose).collect()
    }

    /// Whether one that was read from a file fits its policy.
    pub fn is_sound(&self, policy: &Policy) -> bool {
        let counts: Vec<_> = policy.space.dynamic().map(|(_, p)| levels(p).len()).collect();
        let (inputs, total) = (self.inputs.len(), counts.iter().sum());
        let fits = |(head, &count): (&Option<Head>, &usize)| {
            head.as_ref().is_none_or(|head| {
                head.features.iter().all(|&feature| feature < inputs)
                    && head.forest.is_sound(inputs, count)
            })
        };
        inputs == FIRST_SIGNAL + policy.signals.len()
            && total > 0
            && match &self.values {
                Values::Forests(heads) => {
                    heads.len() == counts.len() && heads.iter().zip(&counts).all(fits)
                }
                Values::Table(table) => table.is_sound(inputs, total),
                Values::Network(weights) => {
                    weights.len() == dqn::shape(inputs, total).weight_count()
                }
            }
    }
}

/// The top of the parabola through the best level and its neighbours, for a parameter that can
/// take values between its levels.
fn peak(parameter: &Parameter, levels: &[f64], values: &[f32], best: usize) -> f64 {
    let Some(&[below, top, above]) = best.checked_sub(1).and_then(|at| values.get(at..at + 3))
    else {
        return levels[best];
    };
    let shift = f64::from((above - below) / (2.0 * (2.0 * top - above - below)));
    if parameter.scales().is_none() || !shift.is_finite() {
        return levels[best];
    }
    let (axis, towards) = (parameter.axis(), if shift > 0.0 { best + 1 } else { best - 1 });
    let [here, there] = [best, towards].map(|level| axis.unit(levels[level]));
    axis.number(here + shift.abs().min(0.49) * (there - here))
}
