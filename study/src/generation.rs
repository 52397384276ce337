//! Population training, as the history and workers see it.

use serde::{Deserialize, Serialize};

use crate::{Config, RunId};

/// How a member of a population stood at the end of one generation, and how it went on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Generation {
    /// How many generations had ended then.
    pub number: u64,
    /// The step of its report.
    pub step: u64,
    /// Its score, before it loaded anything.
    pub score: f64,
    /// The dynamic values that it went on with.
    pub values: Config,
    /// Whether it saved a checkpoint.
    pub saved: bool,
    /// The member whose checkpoint it loaded.
    pub loaded: Option<RunId>,
}

/// What a member has to do before it trains on. The name is a safe file name, unique across studies.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checkpoint {
    /// Save its whole state under this name, where every worker can read it.
    Save(String),
    /// Replace its state by the one of this name.
    Load(String),
}

impl Checkpoint {
    /// The checkpoint's name.
    pub fn name(&self) -> &str {
        let (Self::Save(name) | Self::Load(name)) = self;
        name
    }
}
