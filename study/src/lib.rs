//! The vocabulary every other crate speaks: spaces, study specs, run records and findings.

mod constraint;
mod declaration;
mod findings;
mod history;
mod instance;
mod intervention;
pub mod limits;
mod parameter;
mod past;
mod run;
mod scale;
mod schedule;
mod space;
mod spec;
mod value;

pub use declaration::Declaration;
pub use findings::{
    Action, Best, BoundChange, Confirmation, Estimate, Explanation, Measures, Proposal, Verdict,
    Winner,
};
pub use history::{History, Outcome};
pub use instance::{Instance, Instances};
pub use intervention::{Intervened, Intervention};
pub use parameter::{Domain, Parameter};
pub use past::PastRun;
pub use run::{Exchange, Metrics, Phase, PolicyId, Report, Run, RunId, RunState, SEED_BITS};
pub use scale::Scale;
pub use schedule::{Band, Reaction, Role, Schedule, Selection, Trend, Version, step_at};
pub use space::Space;
pub use spec::{Direction, LearnerName, SamplerName, Shares, Spec};
pub use value::{Config, Value, readable};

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
