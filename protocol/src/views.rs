//! A study as it is listed and summarised.

use dacd_study::{Best, BoundChange, Confirmation, Exchange, Intervened, Run, Space, Spec};
use serde::{Deserialize, Serialize};

/// Part of a long list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Page<T> {
    /// The items.
    pub items: Vec<T>,
    /// The `from` that gives the next part, if there is one.
    pub next: Option<usize>,
}

/// A run with the first page of its reports, which is mostly all of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reported {
    /// The run.
    pub run: Run,
    /// Its reports, in the order of their steps.
    pub reports: Page<Exchange>,
}

/// Where a study is in its life.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// It looks for good fixed values.
    Search,
    /// It learns a policy.
    Control,
    /// It measures on test seeds.
    Confirm,
    /// It is over, unless its budget is raised.
    Done,
}

dacd_study::display_in_lowercase!(Stage);

/// How far a study is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// Its name.
    pub name: String,
    /// Where it is in its life.
    pub phase: Stage,
    /// Whether it has been told to start no runs.
    pub paused: bool,
    /// When it was created, in seconds since 1970.
    pub created: f64,
    /// Its budget of runs; under one in steps or time, the runs that this is expected to pay for.
    pub budget: u64,
    /// Runs of the budget that are complete, failed or stopped.
    pub finished: u64,
    /// Those of them that failed.
    pub failed: u64,
    /// Runs of the budget that are training.
    pub running: u64,
    /// The winner's expected score, once the search phase has ended.
    pub score: Option<f64>,
}

/// What a study searches.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// What it was declared as, or last updated to.
    pub spec: Spec,
    /// Its space, with the bounds as they are now.
    pub space: Space,
    /// The moves of its bounds, oldest first.
    pub bound_changes: Vec<BoundChange>,
}

/// A study's results.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// How far it is.
    #[serde(flatten)]
    pub overview: Overview,
    /// What it was declared as, or last updated to.
    pub spec: Spec,
    /// Its space, with the bounds as they are now.
    pub space: Space,
    /// The recommended fixed values, once a run is complete.
    pub best: Option<Best>,
    /// Their confirmation, and the policy's.
    pub confirmation: Option<Confirmation>,
    /// Whether these two may still change, because no pass through the phases has ended.
    pub provisional: bool,
    /// The cause of the latest failed run.
    pub last_failure: Option<String>,
    /// The moves of its bounds, oldest first.
    pub bound_changes: Vec<BoundChange>,
    /// The latest changes made by hand, oldest first.
    pub interventions: Vec<Intervened>,
}
