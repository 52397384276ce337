//! What each parameter's level adds to a target, as a forest for each, fitted in turn to what the
//! state and the other parameters leave unexplained. Held-out runs choose its inputs and smoothing.

use dacd_models::{ArmData, Observation, Random, stats};

use super::credit::Effect;
use super::greedy::Head;
use super::selection::{Selected, select};
use super::transitions::Transitions;
use super::{Aim, MOST_NUMBERS};

/// Trees, and standard deviations added to each level's value: to explore, and to recommend.
const EXPLORING: (usize, f64) = (12, 0.5);
const RECOMMENDING: (usize, f64) = (48, -0.25);
/// A state's noise counts as at least this share of the mean, in variance.
const LEAST_NOISE: f64 = 0.05;
/// Leaves of a tree, if the policy's size allows.
const MOST_LEAVES: usize = 1024;

/// The leaves that the trees of one parameter may have together.
fn all_leaves(data: &Transitions) -> usize {
    // A leaf holds a value for each level, and brings two nodes of three numbers.
    let per_leaf: usize = data.levels.iter().map(|levels| levels + 3).sum();
    MOST_NUMBERS / per_leaf
}

pub(super) fn most_leaves(data: &Transitions) -> usize {
    (all_leaves(data) / RECOMMENDING.0).clamp(2, MOST_LEAVES)
}

/// One parameter's share of the target.
struct Part {
    observations: Vec<Observation>,
    selected: Selected,
}

impl Part {
    fn fitted(&self, step: usize) -> f64 {
        self.selected.validation.values(step)[usize::from(self.observations[step].arm)].into()
    }
}

pub(super) struct Advantages<'a> {
    data: &'a Transitions,
    parts: Vec<Part>,
    /// What each step's target was divided by.
    scales: Vec<f64>,
    /// What held-out predictions leave of each step's target.
    pub residuals: Vec<f64>,
}

impl<'a> Advantages<'a> {
    pub fn fit(data: &'a Transitions, targets: &[f64], random: &mut Random) -> Self {
        let validate =
            |features: &[usize], arms, observations: &[Observation], random: &mut Random| {
                ArmData::new(&data.columns, features, arms, most_leaves(data), observations)
                    .validate(random)
            };
        let mut residuals = targets.to_vec();
        let baseline = validate(&data.features, 1, &data.regress(targets), random);
        residuals
            .iter_mut()
            .enumerate()
            .for_each(|(step, rest)| *rest -= f64::from(baseline.values(step)[0]));
        // Noise differs from state to state. Dividing by it changes no state's best level, and keeps
        // the noisy states from drowning the others.
        let squares: Vec<f64> = residuals.iter().map(|rest| rest * rest).collect();
        let noise = validate(&data.features, 1, &data.regress(&squares), random);
        let least = LEAST_NOISE * stats::mean(&squares) + f64::MIN_POSITIVE;
        let scales: Vec<f64> = (0..squares.len())
            .map(|step| (f64::from(noise.values(step)[0]).max(0.0) + least).sqrt())
            .collect();
        residuals.iter_mut().zip(&scales).for_each(|(rest, scale)| *rest /= scale);
        let mut parts: Vec<Part> = Vec::new();
        // With several parameters, a first pass takes the others' effects out of each one's way.
        for last_pass in [false, true].into_iter().skip(usize::from(data.levels.len() == 1)) {
            let mut before = std::mem::take(&mut parts).into_iter();
            for (actions, &arms) in data.actions.iter().zip(&data.levels) {
                if let Some(part) = before.next() {
                    residuals
                        .iter_mut()
                        .enumerate()
                        .for_each(|(step, rest)| *rest += part.fitted(step));
                }
                let observe = |step: usize| data.observe(step, actions[step], residuals[step]);
                let observations: Vec<_> = (0..residuals.len()).map(observe).collect();
                let mut try_with =
                    |features: &[usize]| validate(features, arms, &observations, random);
                let selected = match last_pass {
                    true => select(data, try_with),
                    false => Selected {
                        features: data.features.clone(),
                        validation: try_with(&data.features),
                        rivals: 1,
                    },
                };
                let part = Part { observations, selected };
                residuals
                    .iter_mut()
                    .enumerate()
                    .for_each(|(step, rest)| *rest -= part.fitted(step));
                parts.push(part);
            }
        }
        residuals.iter_mut().zip(&scales).for_each(|(rest, scale)| *rest *= scale);
        Self { data, parts, scales, residuals }
    }

    /// For each step, how much better the best levels would have been than those applied.
    pub fn regrets(&self) -> Vec<f64> {
        let regret = |step: usize| {
            let best = |part: &Part| {
                part.selected.validation.values(step).iter().copied().fold(f32::MIN, f32::max)
            };
            self.scales[step]
                * self
                    .parts
                    .iter()
                    .map(|part| f64::from(best(part)) - part.fitted(step))
                    .sum::<f64>()
        };
        (0..self.residuals.len()).map(regret).collect()
    }

    /// For each parameter, its forest and the evidence that its levels make a difference.
    pub fn heads(self, aim: Aim, random: &mut Random) -> Vec<(Head, f64)> {
        let (data, (trees, sds)) =
            (self.data, if aim == Aim::Explore { EXPLORING } else { RECOMMENDING });
        let head = |(index, Part { observations, selected }): (usize, Part)| {
            let Selected { features, validation, rivals } = selected;
            let trials = data.experiments[index].iter();
            let effect = Effect::of(trials.map(|&(step, arm)| {
                (step, validation.values(step), arm, observations[step].target)
            }));
            let arms = ArmData::new(
                &data.columns,
                &features,
                data.levels[index],
                most_leaves(data),
                &observations,
            );
            let forest =
                arms.fit(trees.min(all_leaves(data) / 2), validation.smoothing, sds, random);
            // The best of many choices of inputs owes some of its lead to luck.
            (Head { features, forest }, effect.statistic() - (rivals as f64).ln().sqrt())
        };
        self.parts.into_iter().enumerate().map(head).collect()
    }
}
