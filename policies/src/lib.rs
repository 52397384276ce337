//! Dynamic policies, the learners that find them, and the confirmation that judges them.
//!
//! Everything here is a function of a [`History`](dacd_study::History), its reports and a seed.

mod auto;
mod confirmation;
mod file;
mod helm;
mod learner;
mod policy;
mod population;
mod reactions;
mod residual;
mod schedule;
mod signal;
mod table;
mod trace;
mod value;

pub use auto::learns_stepwise;
pub use confirmation::{confirmation, failure_score};
pub use dacd_nn::{Backend, OnBackend};
pub use helm::{Helm, Pilot};
pub use learner::{Earlier, Evidence, Learner, Proposed, Traces, Unreadable, learner};
pub use policy::{Policy, Variant};
pub use population::{Advice, Turn, is_member, turn, values_at};
pub use schedule::{own_schedule, replayed_schedule};
pub use table::schedule_csv;
pub use trace::Trace;
