//! Maths that knows no studies: a random forest, TreeSHAP, a Gaussian process and statistics.

mod forest;
mod gp;
mod kernel;
mod shap;
pub mod stats;

pub use forest::{Forest, Node, Tree};
pub use gp::{Gp, Prediction};
pub use kernel::Layout;
pub use shap::shap_values;

use rand::{RngExt, SeedableRng};

/// The random number generator of every model and sampler. Its algorithm is fixed, so a seed
/// means the same on every platform.
pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// The generator for one of a seed's independent streams.
pub fn stream(seed: u64, index: u64) -> Random {
    Random::seed_from_u64(Random::seed_from_u64(seed).random::<u64>() ^ index)
}
