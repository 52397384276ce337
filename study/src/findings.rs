//! What a study finds out, in the shape that clients and `--json` show.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Config;

/// The recommended fixed values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Best {
    /// The incumbent.
    pub config: Config,
    /// Its expected score: the mean on test seeds once confirmed, until then a model's estimate.
    pub score: f64,
    /// The 95% interval of that, if there are enough runs for one.
    pub ci: Option<[f64; 2]>,
    /// Whether the score was measured on test seeds.
    pub confirmed: bool,
}

/// A mean over runs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The mean.
    pub mean: f64,
    /// Its interval, if there are enough runs for one.
    pub ci: Option<[f64; 2]>,
    /// How many runs it rests on.
    pub n: usize,
    /// How many of them failed. Each counts as a little worse than the study's worst score.
    pub failed: usize,
}

/// What the confirmation says about the policy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It beats the incumbent.
    Better,
    /// The incumbent beats it.
    Worse,
    /// The interval of the difference contains zero, or there is no policy.
    Undecided,
}

/// The better bet, which `deploy` hands out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Winner {
    /// The incumbent, held constant.
    Static,
    /// The policy.
    Dynamic,
}

/// The incumbent against the policy, on seeds never tuned on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Confirmation {
    /// The incumbent's score.
    #[serde(rename = "static")]
    pub incumbent: Estimate,
    /// The policy's score.
    #[serde(rename = "dynamic")]
    pub policy: Option<Estimate>,
    /// How far the policy is ahead: positive favours it, whatever the direction.
    pub difference: Option<Estimate>,
    /// The confidence level of the difference's interval.
    pub level: f64,
    /// What the test says about the policy.
    pub verdict: Verdict,
    /// The policy if its mean is ahead, else the incumbent.
    pub winner: Winner,
    /// When undecided: the runs a further confirmation would need for a difference of this size.
    pub runs_to_decide: Option<u64>,
    /// Whether the incumbent's `mean` is that of the middle half of its runs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub iqm: bool,
}

/// Which parameters matter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    /// Each parameter's mean absolute SHAP value, in units of the score.
    pub importance: BTreeMap<String, f64>,
    /// How sure each is, and what other measures say.
    pub measures: BTreeMap<String, Measures>,
    /// Where the measures disagree and what that suggests, in sentences; none unless it is reliable.
    pub disagreements: Vec<String>,
    /// The forest's mean squared error on held-out runs, over five 80:20 splits.
    pub test_mse: Option<f64>,
    /// The share of the held-out scores' variance that the forest explains.
    pub test_r2: Option<f64>,
    /// Whether the forest predicts held-out runs, so that the importances mean something.
    pub reliable: bool,
    /// Why it is not reliable.
    pub reason: Option<String>,
    /// How well early scores predict final ones, if runs report any.
    pub early: Vec<Early>,
    /// How many search runs it rests on.
    pub runs: usize,
}

impl Explanation {
    /// The parameters with their importances, the greatest first.
    pub fn ranked(&self) -> Vec<(&String, f64)> {
        let mut ranked: Vec<_> = self.importance.iter().map(|(name, &size)| (name, size)).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

/// What stands beside one parameter's importance.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Measures {
    /// The importance's 95% interval, if there are enough runs for one.
    pub ci: Option<[f64; 2]>,
    /// The share of the forest's variance that the parameter explains alone.
    pub fanova: f64,
    /// Its correlation with the score; none for choices with no order, or if it never varied.
    pub correlation: Option<f64>,
}

/// How well the scores at one step of training predict the final ones.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Early {
    /// The step.
    pub step: u64,
    /// Its share of a whole run.
    pub progress: f64,
    /// Spearman's correlation with the final scores.
    pub correlation: f64,
    /// How many complete runs that rests on.
    pub runs: usize,
    /// Whether it is high enough for runs to be stopped there.
    pub predictive: bool,
}
