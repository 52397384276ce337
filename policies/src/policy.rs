//! A policy: a rule that says what the dynamic parameters should be, and the guards around it.

use std::sync::Arc;

use dacd_models::stats;
use dacd_study::{Config, Instance, LearnerName, Metrics, Space};
use serde::{Deserialize, Serialize};

use crate::Trace;
use crate::population::Lineage;
use crate::residual::Residual;
use crate::signal::{Signal, signals};
use crate::value::Greedy;

/// Where a run stands when its policy decides.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Situation<'a> {
    pub step: u64,
    /// From 0 at the start of a run to 1 at its usual end.
    pub progress: f64,
    pub metrics: &'a Metrics,
    /// The run's seed, from which a policy that explores draws.
    pub seed: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rule {
    Residual(Residual),
    Greedy(Box<Greedy>),
    Lineage(Lineage),
}

/// Sets dynamic parameters from a run's progress and metrics. It holds all that it needs, so it
/// means the same whatever later happens to its study.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub(crate) space: Arc<Space>,
    pub(crate) incumbent: Arc<Config>,
    /// The length of a run, if its study declared one.
    pub(crate) steps: Option<u64>,
    /// The step at which progress reaches 1; unknown if runs never report.
    pub(crate) horizon: Option<u64>,
    pub(crate) signals: Arc<[Signal]>,
    pub(crate) rule: Rule,
    pub(crate) learner: Option<LearnerName>,
    /// The finished runs of its own study that it was learned from.
    pub(crate) learned_from: usize,
    /// Whether it falls back to the incumbent far outside the states it was learned from.
    /// Candidates do not, since their runs are how new states come to be seen.
    pub(crate) guarded: bool,
    /// The hyperparameters of the model that proposed it, for the next proposal to reuse.
    pub(crate) scales: Vec<f64>,
}

/// A policy, less what it has in common with the one it set out from. A study tries a policy for
/// each control run, and what they share is most of each.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    rule: Rule,
    learner: Option<LearnerName>,
    learned_from: usize,
    guarded: bool,
    scales: Vec<f64>,
}

impl Policy {
    /// It as a variant of `base`, if it is one.
    pub fn variant_of(&self, base: &Self) -> Option<Variant> {
        let Self { rule, learner, learned_from, guarded, scales, .. } = self.clone();
        let variant = Variant { rule, learner, learned_from, guarded, scales };
        (base.with(variant.clone()) == *self).then_some(variant)
    }

    /// The policy that is this variant of it.
    pub fn with(&self, variant: Variant) -> Self {
        let Variant { rule, learner, learned_from, guarded, scales } = variant;
        Self { rule, learner, learned_from, guarded, scales, ..self.clone() }
    }

    /// The policy that holds the incumbent, from which learners set out. It takes the metrics'
    /// usual values, and the length of a run unless `steps` gives it, from finished runs.
    pub fn holding(space: Space, incumbent: Config, steps: Option<u64>, traces: &[Trace]) -> Self {
        let complete = traces.iter().filter(|trace| trace.gain.is_some());
        let last_steps = complete.filter_map(|trace| Some(trace.last_step? as f64));
        let last_steps = stats::sorted(&last_steps.collect::<Vec<_>>());
        let usual = last_steps.get(last_steps.len() / 2).map(|&step| step as u64);
        let horizon = steps.or(usual.filter(|&step| step > 0));
        let (rule, signals) = (Rule::Residual(Residual::default()), signals(traces, horizon));
        Self {
            space: space.into(),
            incumbent: incumbent.into(),
            steps,
            horizon,
            signals: signals.into(),
            rule,
            learner: None,
            learned_from: 0,
            guarded: false,
            scales: Vec::new(),
        }
    }

    /// The values it departs from.
    pub fn incumbent(&self) -> &Config {
        &self.incumbent
    }

    /// The parameters it was learned for.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The length of a run, if its study declared one.
    pub fn steps(&self) -> Option<u64> {
        self.steps
    }

    /// Whether it has to be told that a run has this length. It need not if its own runs made their
    /// last reports within the last tenth of that.
    pub fn needs_length(&self, steps: u64) -> bool {
        let is_usual = |horizon| (steps - steps / 10..=steps).contains(&horizon);
        self.steps.map_or(!self.horizon.is_some_and(is_usual), |declared| declared != steps)
    }

    /// The learner it came from; none if it only holds the incumbent.
    pub fn learner(&self) -> Option<LearnerName> {
        self.learner
    }

    /// How many finished runs of its own study it was learned from.
    pub fn learned_from(&self) -> usize {
        self.learned_from
    }

    pub(crate) fn progress(&self, step: u64, instance: &Instance) -> f64 {
        instance.steps.or(self.horizon).map_or(0.0, |horizon| step as f64 / horizon as f64)
    }

    /// Every parameter's value, within limits and constraints, and within reach of those `held`.
    pub(crate) fn decide(&self, now: Situation, held: Option<&Config>) -> Config {
        let is_lost = self.guarded && self.signals.iter().any(|signal| signal.is_far(now.metrics));
        let wanted = match &self.rule {
            _ if is_lost => Vec::new(),
            Rule::Residual(residual) => residual.wanted(self, now),
            Rule::Greedy(greedy) => greedy.wanted(self, now),
            Rule::Lineage(lineage) => lineage.wanted(self, now.progress),
        };
        self.allowed(wanted, held, now.step)
    }

    /// The incumbent, with as much as is allowed of the places wanted on dynamic parameters' axes.
    pub(crate) fn allowed(
        &self,
        wanted: Vec<Option<f64>>,
        held: Option<&Config>,
        step: u64,
    ) -> Config {
        let mut values = Config::clone(&self.incumbent);
        for ((name, parameter), number) in self.space.dynamic().zip(wanted) {
            if let (Some(value), Some(number)) = (values.get_mut(name), number) {
                *value = parameter.value(number);
            }
        }
        self.space.restrain(&mut values, &self.incumbent, held, step);
        values
    }

    /// Where the incumbent lies in the unit interval of a parameter's limits.
    pub(crate) fn origin(&self, name: &str) -> f64 {
        let parameter = &self.space.parameters()[name];
        parameter.number(&self.incumbent[name]).map_or(0.5, |number| parameter.axis().unit(number))
    }

    /// The same, without random actions.
    pub fn frozen(&self) -> Self {
        let mut policy = self.clone();
        if let Rule::Greedy(greedy) = &mut policy.rule {
            greedy.exploration = None;
        }
        policy
    }

    /// The same rule, guarded against states far from those of these runs.
    pub(crate) fn guarded(mut self, traces: &[Trace]) -> Self {
        Arc::make_mut(&mut self.signals).iter_mut().for_each(|signal| signal.widen(traces));
        Self { guarded: true, ..self }
    }

    /// Another study's policy as a candidate for the study that sets out from `start`, if its rule
    /// means the same there.
    pub(crate) fn adopted(&self, start: &Self) -> Option<Self> {
        let axes = |policy: &Self| -> Vec<_> {
            let levels = |(name, p): (&String, &dacd_study::Parameter)| {
                (name.clone(), p.axis(), p.choices().map(<[_]>::to_vec))
            };
            policy.space.dynamic().map(levels).collect()
        };
        let (rule, signals) = match &self.rule {
            Rule::Residual(residual) => {
                (Rule::Residual(residual.rebased(self, start)), &start.signals)
            }
            rule if axes(self) == axes(start) => (rule.clone(), &self.signals),
            _ => return None,
        };
        Some(Self { rule, signals: signals.clone(), learner: self.learner, ..start.clone() })
    }
}
