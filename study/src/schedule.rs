//! Policies as users see them: their versions, their schedules, and what they react to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Config, LearnerName, PolicyId, RunId, Value};

/// The step that a run of this length has reached at a share of its training.
pub fn step_at(progress: f64, steps: u64) -> u64 {
    // Shares are ratios of whole numbers, and their rounding must not cost a step.
    (progress * steps as f64 * (1.0 + 1e-12)) as u64
}

/// A dynamic parameter's values across runs, at one point of training.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Band {
    /// From 0 at the start of a run to 1 at its end.
    pub progress: f64,
    /// The median.
    pub median: Value,
    /// The 10th percentile.
    pub low: Value,
    /// The 90th percentile.
    pub high: Value,
}

/// Which way a parameter goes as a metric rises.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    /// Up, or to later choices.
    Rises,
    /// Down, or to earlier choices.
    Falls,
    /// Either way, depending on the metric's level or on the rest of the state.
    Mixed,
}

/// How a policy moves one parameter when one metric changes and all else stays.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reaction {
    /// The metric, or the instance's feature.
    pub metric: String,
    /// How far the parameter moves over the metric's usual range, as a share of its limits.
    pub strength: f64,
    /// Which way it moves.
    pub trend: Trend,
    /// The parameter's median value at rising values of the metric, from its 10th percentile to
    /// its 90th.
    pub curve: Vec<(f64, Value)>,
}

/// Which schedule to show. The default is the best policy's, over all its runs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// This version of the policy.
    pub version: Option<PolicyId>,
    /// Only this run, with the values that it applied.
    pub run: Option<RunId>,
    /// Only the runs on this instance.
    pub instance: Option<String>,
}

/// A stretch of a population's winning lineage.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Leg {
    /// The share of training at which it begins.
    pub progress: f64,
    /// The member that trained it.
    pub run: RunId,
}

/// What a policy does over training.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// The policy's version. None while it is still being learned, and for a run without a policy.
    pub version: Option<PolicyId>,
    /// The learner it came from.
    pub learner: Option<LearnerName>,
    /// The step at which progress reaches 1, unless that differs from instance to instance.
    pub steps: Option<u64>,
    /// Each dynamic parameter's course. Empty while the study has no policy.
    pub parameters: BTreeMap<String, Vec<Band>>,
    /// The values the policy departs from.
    pub incumbent: Config,
    /// For each parameter the metrics it reacts to, strongest first.
    pub reacts_to: BTreeMap<String, Vec<Reaction>>,
    /// The members that it came from, if it is the winner of a population.
    pub lineage: Vec<Leg>,
    /// How many runs the spread is taken over.
    pub runs: usize,
    /// The policy has no such runs of its own, so it was replayed over other runs' metrics.
    pub replayed: bool,
}

/// What a version of a study's policy is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// It holds an incumbent. Learning sets out from it.
    Holding,
    /// It was tried while learning.
    Candidate,
    /// It was recommended at the end of a control phase, and is not deployed.
    Recommended,
    /// It is the study's winner, which deployments follow.
    Winner,
}

/// One stored version of a study's policy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// Its number.
    pub version: PolicyId,
    /// What it is for.
    pub role: Role,
    /// The learner it came from; none if it only holds an incumbent.
    pub learner: Option<LearnerName>,
    /// How many finished runs it was learned from.
    pub learned_from: usize,
    /// How many complete runs followed it, deployments aside.
    pub runs: usize,
    /// Their mean score. A candidate's includes the cost of exploring.
    pub score: Option<f64>,
}
