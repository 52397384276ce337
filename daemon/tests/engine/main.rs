//! Whole studies on the real engine, with a simulated clock, disk and network.

mod context;
mod control;
mod learners;
mod phases;
mod problems;
mod revisions;
mod service;
mod simulator;
