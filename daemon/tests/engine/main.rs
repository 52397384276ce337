//! Whole studies on the real engine, with a simulated clock, disk and network.

mod chaos;
mod context;
mod control;
mod fuzzed;
mod inputs;
mod learners;
mod operations;
mod phases;
mod problems;
mod revisions;
mod service;
mod simulator;
