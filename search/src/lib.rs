//! The static search: samplers, the incumbent, explanation and bound refinement.
//!
//! Everything here is a function of a [`History`](dacd_study::History) and a seed.

mod cube;
pub mod explain;
mod headroom;
mod incumbent;
mod parzen;
mod refine;
mod sampler;
mod tpe;

pub use headroom::is_exhausted;
pub use incumbent::incumbent;
pub use refine::refine;
pub use sampler::{sample, sample_after};
