//! Multilayer perceptrons behind one trait, [`Network`], so that each learner is written once.
//!
//! [`Cpu`] is the default back end. The feature `torch` adds one on libtorch.

mod backend;
mod batch;
mod cpu;
pub mod math;
mod network;
mod shape;
#[cfg(feature = "torch")]
mod torch;

pub use backend::{Backend, OnBackend};
pub use batch::Batch;
pub use cpu::{Cpu, Instructions, flushing_denormals};
pub use network::{Adam, AdamStep, Network, State};
pub use shape::Shape;
#[cfg(feature = "torch")]
pub use torch::{Torch, TorchDevice};
