//! The history: runs, and the reports they send while they train.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Config, Curve, Generation, Invalid, limits, require};

/// Run seeds have this many bits, so that every random number generator accepts them.
pub const SEED_BITS: u32 = 31;

/// Numbers that describe a run's state, by name.
pub type Metrics = BTreeMap<String, f64>;

/// A run's number within its study, from 0 in starting order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RunId(pub usize);

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A policy's version: its number within its study.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PolicyId(pub usize);

impl fmt::Display for PolicyId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a run is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// It tries a configuration, held constant.
    Search,
    /// It tries a policy.
    Control,
    /// It measures the incumbent or the policy on a fresh seed.
    Confirm,
    /// It uses the winner, outside the budget.
    Deploy,
}

/// How a run stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    /// It is training.
    Running,
    /// It finished with a score.
    Complete,
    /// It diverged or crashed: evidence against its configuration.
    Failed,
    /// Its worker was told to stop. No evidence; it waits for another worker.
    Interrupted,
    /// Its worker fell silent. No evidence; the budget is returned.
    Lost,
    /// It was told to stop, so any score that it gives is partial.
    Stopped,
}

impl RunState {
    /// Whether the run has a result, good or bad.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Complete | Self::Failed)
    }

    /// Whether it can never train again.
    pub fn has_ended(self) -> bool {
        self.is_finished() || self == Self::Stopped
    }
}

/// Has enums display as the names of their variants, in lower case.
#[macro_export]
macro_rules! display_in_lowercase {
    ($($kind:ty),*) => {$(
        impl std::fmt::Display for $kind {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(&format!("{self:?}").to_lowercase())
            }
        }
    )*};
}
display_in_lowercase!(
    Phase,
    RunState,
    crate::Action,
    crate::Direction,
    crate::Verdict,
    crate::Role
);

/// How the cause of a run that diverged begins.
const DIVERGED: &str = "the score was ";

/// One training run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// Its number.
    pub id: RunId,
    /// How it stands.
    pub state: RunState,
    /// What it is for.
    pub phase: Phase,
    /// Which pass through the phases it belongs to, from 0. Raising the budget adds one. An imported
    /// run belongs to none.
    pub round: Option<usize>,
    /// The seed it was told to train with.
    pub seed: u64,
    /// The instance it trains on, if the study lists any.
    pub instance: Option<String>,
    /// The values it started with.
    pub config: Config,
    /// The first run of its configuration, if it repeats that on a new seed.
    pub repeats: Option<RunId>,
    /// The latest values it said took effect in place of those sent.
    pub applied: Config,
    /// The values that were ever pinned by hand. With any, its score is no evidence.
    pub pinned: Config,
    /// The policy that steers it.
    pub policy: Option<PolicyId>,
    /// Its final score if it is complete, or a partial one if it was stopped.
    pub score: Option<f64>,
    /// The final score that was expected of it when it was stopped early for being behind.
    pub forecast: Option<f64>,
    /// Its scores along the way, once it has ended.
    #[serde(default)]
    pub curve: Curve,
    /// How it fared in a population.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub generations: Vec<Generation>,
    /// What it earned after its last report.
    pub reward: Option<f64>,
    /// Why it failed, or was interrupted, lost or stopped.
    pub cause: Option<String>,
    /// Its place has gone to another run, because it came back too late or was changed by hand
    /// during a confirmation. It counts towards neither the budget nor a confirmation.
    pub surplus: bool,
    /// When it started, in seconds since 1970.
    pub started: f64,
    /// When it ended, in seconds since 1970.
    pub ended: Option<f64>,
}

impl Run {
    /// A search run that has just started.
    pub fn new(id: RunId, seed: u64, config: Config) -> Self {
        Self {
            id,
            state: RunState::Running,
            phase: Phase::Search,
            round: Some(0),
            seed,
            instance: None,
            config,
            repeats: None,
            forecast: None,
            curve: Curve::default(),
            generations: Vec::new(),
            applied: Config::new(),
            pinned: Config::new(),
            policy: None,
            score: None,
            reward: None,
            cause: None,
            surplus: false,
            started: 0.0,
            ended: None,
        }
    }

    /// Ends the run with a score. NaN and infinity mean that it diverged.
    pub fn finish(&mut self, score: f64) {
        (self.state, self.score, self.cause) = if score.is_finite() {
            (RunState::Complete, Some(score), None)
        } else {
            (RunState::Failed, None, Some(format!("{DIVERGED}{score}")))
        };
    }

    /// Whether it failed in another way than by its score.
    pub fn has_crashed(&self) -> bool {
        self.state == RunState::Failed
            && !self.cause.as_ref().is_some_and(|c| c.starts_with(DIVERGED))
    }

    /// Whether its result, good or bad, says something about its configuration or policy.
    pub fn is_evidence(&self) -> bool {
        self.state.is_finished() && self.pinned.is_empty()
    }

    /// Its score, if that is evidence.
    pub fn result(&self) -> Option<f64> {
        self.score.filter(|_| self.is_evidence())
    }

    /// Its result, or else the forecast that stands in for it.
    pub fn expectation(&self) -> Option<f64> {
        self.result().or(self.forecast.filter(|_| self.pinned.is_empty()))
    }

    /// Whether the search's models learn from it, unless it is a [false start](crate::History::false_starts).
    pub fn informs(&self) -> bool {
        self.is_evidence() || self.expectation().is_some()
    }

    /// Whether it takes up one run of the budget.
    pub fn spends_budget(&self) -> bool {
        let counts = self.state == RunState::Running || self.state.has_ended();
        counts && !self.surplus && self.phase != Phase::Deploy
    }
}

/// What a run says about itself at one step.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Report {
    /// How far it has trained.
    pub step: u64,
    /// The objective now.
    #[serde(default)]
    pub score: Option<f64>,
    /// What it earned since its previous report; always maximised.
    #[serde(default)]
    pub reward: Option<f64>,
    /// The state a policy may react to.
    #[serde(default)]
    pub metrics: Metrics,
    /// What really took effect since its previous report, where that differs from what was sent.
    #[serde(default)]
    pub applied: Config,
}

impl Report {
    /// A report that gives only the step.
    pub fn at(step: u64) -> Self {
        Self { step, ..Self::default() }
    }

    /// With the objective now.
    pub fn score(self, score: f64) -> Self {
        Self { score: Some(score), ..self }
    }

    /// With the reward since the previous report.
    pub fn reward(self, reward: f64) -> Self {
        Self { reward: Some(reward), ..self }
    }

    /// With one more metric.
    pub fn metric(mut self, name: impl Into<String>, value: f64) -> Self {
        self.metrics.insert(name.into(), value);
        self
    }

    /// Checks names and sizes, for a run with this configuration.
    pub fn check(&self, config: &Config) -> Result<(), Invalid> {
        require!(
            self.metrics.len() <= limits::METRICS,
            "metrics: {} are more than the limit of {}",
            self.metrics.len(),
            limits::METRICS
        );
        for name in self.metrics.keys() {
            limits::check_name(name).map_err(|error| error.at("metrics"))?;
        }
        for (name, value) in &self.applied {
            require!(
                value.to_string().len() <= 2 * limits::TEXT_BYTES,
                "applied: a value is limited to {} bytes",
                2 * limits::TEXT_BYTES
            );
            let known = || config.keys().cloned().collect::<Vec<_>>().join(", ");
            require!(
                config.contains_key(name),
                "applied: the study has no parameter {name:?}; it has {}",
                known()
            );
        }
        Ok(())
    }
}

/// A report as the history keeps it, with the answer it got.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    /// What the run said.
    pub report: Report,
    /// The dynamic values that were sent back; empty for a run with no policy and no pins.
    pub sent: Config,
}
