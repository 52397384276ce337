//! The static search: samplers, the incumbent, explanation and bound refinement.
//!
//! Everything here is a function of a [`History`](dacd_study::History) and a seed.

mod analysis;
mod cube;
mod headroom;
mod incumbent;
mod parzen;
mod refine;
mod sampler;
mod tpe;
mod trust;

pub use analysis::MIN_RUNS;
pub use headroom::is_exhausted;
pub use incumbent::incumbent;
pub use refine::refine;
pub use sampler::{sample, sample_after};
pub use trust::explain;
