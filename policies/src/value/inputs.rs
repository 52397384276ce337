//! States and actions as small whole numbers: bins of each input, and levels of each parameter.

use dacd_models::stats;
use dacd_study::Parameter;
use serde::{Deserialize, Serialize};

/// The columns that come before the signals': progress, and whether a run is another study's.
pub(super) const PROGRESS: usize = 0;
pub(super) const FIRST_SIGNAL: usize = 2;
/// The bin of a metric that has not been reported yet.
pub(super) const MISSING: u8 = 0;

/// An input with up to this many values has a bin for each; any other has `QUANTILES` bins.
const MOST_DISTINCT: usize = 128;
const QUANTILES: usize = 64;
/// Levels of a number, unless it is whole and has no more values than this.
const LEVELS: usize = 13;

/// How one input is binned.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Input {
    cuts: Vec<f64>,
    /// Whether it was ever missing while learning.
    pub optional: bool,
}

impl Input {
    pub fn of(column: &[f64]) -> Self {
        let finite = column.iter().copied().filter(|value| value.abs() < f64::MAX / 2.0);
        let sorted = stats::sorted(&finite.collect::<Vec<_>>());
        let mut distinct = sorted.clone();
        distinct.dedup();
        let above = |value: f64| distinct.get(distinct.partition_point(|&other| other <= value));
        let cut = |&value: &f64| Some(value.midpoint(*above(value)?));
        let mut cuts: Vec<f64> = match distinct.len() <= MOST_DISTINCT {
            true => distinct.iter().filter_map(cut).collect(),
            false => {
                (1..QUANTILES).filter_map(|i| cut(&sorted[i * sorted.len() / QUANTILES])).collect()
            }
        };
        cuts.dedup();
        Self { cuts, optional: column.iter().any(|value| value.is_nan()) }
    }

    /// How many bins known values fall into. They are numbered from 1.
    pub fn bins(&self) -> usize {
        self.cuts.len() + 1
    }

    pub fn bin(&self, value: f64) -> u8 {
        if value.is_nan() {
            MISSING
        } else {
            (1 + self.cuts.partition_point(|&cut| cut < value)) as u8
        }
    }
}

/// The places on a parameter's axis that a policy chooses from, in rising order.
pub(super) fn levels(parameter: &Parameter) -> Vec<f64> {
    let axis = parameter.axis();
    if let Some(count) =
        axis.count().filter(|&n| n <= LEVELS as f64 || parameter.choices().is_some())
    {
        return (0..count as u32).map(|level| axis.neighbour(axis.low, level.into())).collect();
    }
    let mut levels: Vec<_> =
        (0..LEVELS).map(|i| axis.number(i as f64 / (LEVELS - 1) as f64)).collect();
    levels.dedup();
    levels
}

/// The level nearest to a place on the axis.
pub(super) fn nearest_level(parameter: &Parameter, levels: &[f64], number: f64) -> usize {
    let above = levels.partition_point(|&level| level < number).clamp(1, levels.len() - 1);
    let [low, here, high] =
        [levels[above - 1], number, levels[above]].map(|n| parameter.axis().unit(n));
    above - usize::from(here - low < high - here)
}
