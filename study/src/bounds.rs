//! Where the search samples: proposals to move that, and the record of the moves.

use serde::{Deserialize, Serialize};

use crate::{Invalid, Space, Value};

/// What to do with a parameter's bounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Leave them.
    Keep,
    /// Move them towards, or past, the end where the good runs are.
    Shift,
    /// Draw them in around the good runs.
    Contract,
    /// Move them apart.
    Widen,
    /// Hold the parameter at one value.
    Fix,
}

/// Which of a parameter's ranges is meant. Only a list has two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// Its bounds or its choices; of a list, the bounds of its elements.
    Value,
    /// A list's length.
    Length,
}

/// A proposal for one parameter's bounds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// The parameter.
    pub parameter: String,
    /// Which of its ranges.
    pub part: Part,
    /// What to do.
    pub action: Action,
    /// The bounds before, or the choices.
    pub from: Vec<Value>,
    /// The bounds after, or the choices.
    pub to: Vec<Value>,
    /// The evidence, in a sentence.
    pub reason: String,
}

impl Proposal {
    /// What it is about, for people.
    pub fn subject(&self) -> String {
        match self.part {
            Part::Value => self.parameter.clone(),
            Part::Length => format!("{} (length)", self.parameter),
        }
    }

    /// Makes the move. If that would break a constraint, it turns into `keep` instead, and says so.
    pub fn make(&mut self, space: &mut Space) -> bool {
        if self.to != self.from
            && let Err(Invalid(reason)) = space.set_range(&self.parameter, self.part, &self.to)
        {
            (self.action, self.to, self.reason) = (Action::Keep, self.from.clone(), reason);
        }
        self.to != self.from
    }
}

/// What moved a parameter's bounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mover {
    /// The daemon's own refinement, during the search.
    Daemon,
    /// A refinement that was asked for.
    Request,
    /// A new spec.
    Update,
    /// Taking back an earlier move.
    Undo,
}

/// A move of bounds that took place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BoundChange {
    /// What moved, and why.
    #[serde(flatten)]
    pub proposal: Proposal,
    /// How many runs of the budget had started by then.
    pub after_runs: u64,
    /// What made it.
    pub by: Mover,
    /// Moves that were made together have the same number.
    pub batch: u64,
    /// Whether it has been taken back.
    pub undone: bool,
}
