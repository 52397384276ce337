//! Goal-conditioned environments: a DC motor, and a ball in a maze. [`dac`] has benchmarks for
//! policies that set an algorithm's parameters.

pub mod dac;
mod environment;
mod map;
mod maze;
mod motor;

pub use environment::{Environment, Outcome, Reward, Sizes, Snapshot, Step};
pub use map::{Cell, Map, MapError};
pub use maze::Maze;
pub use motor::Motor;
