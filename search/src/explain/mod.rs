//! Explaining a history: what matters, and how far that can be trusted.

pub(crate) mod analysis;
mod trust;

pub use self::analysis::MIN_RUNS;
pub use self::trust::explain;
