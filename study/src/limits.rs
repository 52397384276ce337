//! Limits on what a study may hold. Each is far above real use, and keeps a slip from
//! exhausting the daemon.

use crate::{Invalid, require};

/// Bytes in the name of a study, parameter or metric, which become store keys and table cells.
pub const NAME_BYTES: usize = 128;
/// Bytes in a text value, which every run repeats.
pub const TEXT_BYTES: usize = 1024;
/// Bytes kept of a failure's cause: enough for a traceback.
pub const CAUSE_BYTES: usize = 8192;
/// Parameters in a space. TreeSHAP and the Gaussian process grow with their number.
pub const PARAMETERS: usize = 256;
/// Order constraints in a space.
pub const CONSTRAINTS: usize = 256;
/// Choices of one parameter. Each is a column for the models.
pub const CHOICES: usize = 256;
/// Elements of a list value.
pub const LIST_LENGTH: usize = 64;
/// Metrics in one report.
pub const METRICS: usize = 256;
/// Instances of a study. Choosing one for a run looks at them all.
pub const INSTANCES: usize = 4096;
/// A study's budget. Its run records stay in memory.
pub const RUNS: u64 = 1_000_000;
/// Runs that a study hands out, lost ones included.
pub const STARTS: u64 = 2 * RUNS;
/// A study's deployments, which stay in memory too.
pub const DEPLOYMENTS: u64 = 1_000_000;
/// Studies in one daemon. It looks at them all several times a second while runs train.
pub const STUDIES: usize = 10_000;
/// Size of any bound, so that differences and squares of values stay finite.
pub const MAGNITUDE: f64 = 1e100;
/// Size of an integer bound: 2⁵², below which a float also holds the halves between integers.
pub const INTEGER: f64 = 4_503_599_627_370_496.0;

/// Steps of a grid of real numbers, counted from 0. A value keeps twelve digits.
pub const STEPS: f64 = 1e8;
/// Seeds for each configuration, scores in a cost, and generations of a population.
pub const REPEATS: u64 = 100;
/// Configurations that wait in a study's queue.
pub const QUEUE: usize = 1000;

/// Checks a name. Any printable text will do.
pub fn check_name(name: &str) -> Result<(), Invalid> {
    require!(!name.trim().is_empty(), "the name is empty");
    require!(
        name.len() <= NAME_BYTES,
        "the name has {} bytes; the limit is {NAME_BYTES}",
        name.len()
    );
    require!(!name.contains(char::is_control), "the name {name:?} has a control character");
    Ok(())
}
