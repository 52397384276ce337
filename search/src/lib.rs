//! The static search: samplers, early stopping, the incumbent, explanation and bound refinement.
//!
//! Everything here is a function of a [`History`](dacd_study::History) and a seed.

mod belief;
mod cube;
pub mod explain;
mod headroom;
mod incumbent;
mod refine;
mod samplers;
mod stopping;
mod trials;

pub use headroom::is_exhausted;
pub use incumbent::{has_incumbent, incumbent};
pub use refine::refine;
pub use samplers::{Outlook, Sample, combinations, sample, sample_after};
pub use stopping::{Halt, Referee, early};
