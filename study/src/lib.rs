//! The vocabulary every other crate speaks: spaces, study specs, run records and findings.

mod bounds;
mod condition;
mod constraint;
mod curve;
mod declaration;
mod file_name;
mod findings;
mod generation;
mod history;
mod instance;
mod intervention;
pub mod limits;
mod method;
mod parameter;
mod past;
mod reading;
mod run;
mod scale;
mod schedule;
mod seeds;
mod space;
mod spec;
mod value;
mod verdict;
mod words;
mod writing;

pub use bounds::{Action, BoundChange, Mover, Part, Proposal};
pub use condition::Condition;
pub use curve::{Curve, Trail};
pub use declaration::Declaration;
pub use file_name::file_name;
pub use findings::{Best, Confirmation, Early, Estimate, Explanation, Measures, Verdict, Winner};
pub use generation::{Checkpoint, Generation};
pub use history::{History, Outcome, worst_ordinary};
pub use instance::{Instance, Instances};
pub use intervention::{Intervened, Intervention};
pub use method::{Aggregate, Budget, Cost, LearnerName, SamplerName, Shares, Stopping};
pub use parameter::{Domain, Parameter};
pub use past::PastRun;
pub use run::{Exchange, Metrics, Phase, PolicyId, Report, Run, RunId, RunState, SEED_BITS};
pub use scale::{Scale, Step};
pub use schedule::{Band, Leg, Reaction, Role, Schedule, Selection, Trend, Version, step_at};
pub use seeds::Seeds;
pub use space::Space;
pub use spec::{Direction, Spec};
pub use value::{Config, Value, readable};
pub use words::{counted, grouped};

/// Input that cannot be used. The text says what was wrong, where, and what to do.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

impl Invalid {
    /// Puts the place of the fault in front of the message.
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

/// Returns an [`Invalid`] with the formatted message unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Invalid(format!($($message)+)).into());
        }
    };
}
