//! One suite that every back end passes, and the CPU back end at each instruction set.

mod conformance;
mod cpu;
mod reference;
#[cfg(feature = "torch")]
mod torch;
