//! Maths that knows no studies: forests, TreeSHAP, a Gaussian process, Markov chains and statistics.

pub mod anova;
mod arms;
mod chain;
mod fanova;
mod forest;
mod linear;
mod parallel;
mod partial;
mod rprop;
mod sample;
mod shap;
pub mod stats;

pub use arms::{ArmData, ArmForest, FOLDS, Observation, Smoothing, Validation};
pub use chain::{Move, chain_values};
pub use fanova::main_effects;
pub use forest::{Forest, Node, Tree};
pub use linear::{Linear, WeightPrior};
pub use parallel::at_once;
pub use partial::{PartialDependence, Sweep};
pub use sample::evenly;
pub use shap::{shap_interactions, shap_values};

use rand::{RngExt, SeedableRng};

/// The random number generator of every model and sampler. Its algorithm is fixed, so a seed
/// means the same on every platform.
pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// The generator for one of a seed's independent streams.
pub fn stream(seed: u64, index: u64) -> Random {
    Random::seed_from_u64(Random::seed_from_u64(seed).random::<u64>() ^ index)
}
