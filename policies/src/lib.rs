//! Dynamic policies, the learner that finds them, and the confirmation that judges them.
//!
//! Everything here is a function of a [`History`](dacd_study::History) and a seed.

mod confirmation;
mod learner;
mod policy;
mod residual;
mod schedule;

pub use confirmation::confirmation;
pub use learner::{Evidence, Learner, learner};
pub use policy::Policy;
pub use schedule::{Trace, schedule};
