//! Whole studies on the real engine, with a simulated clock, disk and network.

mod phases;
mod revisions;
mod service;
mod simulator;
