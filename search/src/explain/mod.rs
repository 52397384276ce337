//! Explaining a history: what matters, and how far that can be trusted.

mod absent;
pub(crate) mod analysis;
mod effects;
mod examine;
mod gaps;
mod histogram;
mod pearson;
mod pool;
mod spread;
mod table;
mod trust;

pub use self::analysis::MIN_RUNS;
pub use self::effects::{Partial, Surface};
pub use self::examine::{Examination, Matrix, Options, Profile, examine};
pub use self::histogram::Histogram;
pub use self::pearson::{Correlations, Pair};
pub use self::pool::{Pool, pool};
pub use self::table::Dimension;
pub use self::trust::explain;

/// Which of a study's random streams explains it.
pub const STREAM: u64 = u64::MAX - 1;

/// The random numbers that explain a study with this seed, so that the daemon, the command line and
/// the dashboard give the same answer.
pub fn stream(seed: u64) -> dacd_models::Random {
    dacd_models::stream(seed, STREAM)
}
