//! How a study goes about its work: its sampler, learner, cost and budgets.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Invalid, limits, require};

/// How the search phase picks configurations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SamplerName {
    /// Whichever suits the space and the number of runs so far.
    #[default]
    Auto,
    /// Every combination of evenly spaced values.
    Grid,
    /// Uniform draws.
    Random,
    /// A scrambled Sobol sequence.
    Sobol,
    /// The tree-structured Parzen estimator.
    Tpe,
    /// A Gaussian process with noise.
    Gp,
    /// Expected improvement under a random forest, as in SMAC.
    Forest,
    /// A (μ, λ) evolution strategy.
    Es,
    /// Differential evolution with Hyperband.
    Dehb,
}

/// When search runs are told to stop early.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stopping {
    /// Hyperband under DEHB, successive halving where the budget is in steps or time, and else none.
    #[default]
    Auto,
    /// Never.
    #[serde(rename = "none")]
    Never,
    /// When a run is behind the median.
    Median,
    /// Asynchronous successive halving.
    Halving,
    /// Successive halving in brackets, of which some begin later or never.
    Hyperband,
}

/// How the control phase learns a policy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LearnerName {
    /// Whichever of residual search and fitted Q iteration the study's reports and results favour.
    #[default]
    Auto,
    /// Residual policy search, which needs only final scores.
    Residual,
    /// Fitted Q iteration on trees. It looks only as far ahead as actions are seen to matter.
    Fqi,
    /// Its one-step variant, which maximises each step's own reward.
    OneStep,
    /// Tabular Q-learning.
    Tabular,
    /// Double DQN.
    Dqn,
    /// Population-based training, which perturbs values at random.
    Pbt,
    /// Population-based bandits, which choose values by a Gaussian process.
    Pb2,
    /// The same within a trust region, with restarts.
    BgPbt,
}

impl LearnerName {
    /// Whether its runs form a population, whose members take over each other's checkpoints.
    pub fn is_population(self) -> bool {
        matches!(self, Self::Pbt | Self::Pb2 | Self::BgPbt)
    }
}

impl fmt::Display for LearnerName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OneStep => f.pad("one_step"),
            Self::BgPbt => f.pad("bg_pbt"),
            _ => f.pad(&format!("{self:?}").to_lowercase()),
        }
    }
}

/// What a run is judged by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cost {
    /// The score that it finishes with.
    #[default]
    Final,
    /// The area under its scores, divided by the steps that they span.
    Auc,
    /// The mean of its last so many scores.
    Last(usize),
}

/// How the scores of one configuration's seeds are summed up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aggregate {
    /// Their mean.
    #[default]
    Mean,
    /// The mean of their middle half.
    Iqm,
}

/// How the budget is divided among the phases. Only the ratios matter.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shares {
    /// For the static search.
    pub search: f64,
    /// For learning a policy; it goes to the search if no parameter is dynamic.
    pub control: f64,
    /// For the confirmation.
    pub confirm: f64,
}

impl Default for Shares {
    fn default() -> Self {
        Self { search: 0.40, control: 0.45, confirm: 0.15 }
    }
}

/// What else ends a study, besides its number of runs. Whichever comes first does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Steps of all its runs together.
    pub steps: Option<f64>,
    /// Seconds during which any of its runs trains.
    pub seconds: Option<f64>,
    /// A score at which tuning ends, once the incumbent is expected to reach it.
    pub target: Option<f64>,
}

impl Budget {
    /// Whether it is in steps or time, so that a run which stops early leaves more for others.
    pub fn is_metered(&self) -> bool {
        self.steps.is_some() || self.seconds.is_some()
    }

    pub(crate) fn check(&self, run_length: Option<u64>) -> Result<(), Invalid> {
        for (key, amount) in [("steps", self.steps), ("seconds", self.seconds)] {
            require!(
                amount.is_none_or(|amount| amount > 0.0 && amount <= limits::MAGNITUDE),
                "budget.{key}: it must be a finite number above 0"
            );
        }
        require!(self.target.is_none_or(f64::is_finite), "budget.target: it must be finite");
        require!(
            self.steps.is_none_or(|all| run_length.is_some_and(|one| all >= one as f64)),
            "budget.steps: it needs `steps`, the length of one run, and must be at least that"
        );
        Ok(())
    }
}
