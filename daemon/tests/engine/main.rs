//! Whole studies on the real engine, with a simulated clock, disk and network.

mod budgets;
mod chaos;
mod context;
mod control;
mod fuzzed;
mod inputs;
mod learners;
mod operations;
mod phases;
mod populations;
mod problems;
mod revisions;
mod searches;
mod service;
mod simulator;
mod stopping;
