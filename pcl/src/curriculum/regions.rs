//! How episodes have gone in each region of goal space: what the weights β1, β2 and β3 act on.

use serde::{Deserialize, Serialize};

use crate::average::Average;

/// Regions along each axis. On the largest built-in maze, one is about a cell.
const BINS: usize = 12;

/// Progress is the gap between the success rates over about this many episodes in a region.
const SHORT_SPAN: u32 = 4;
const LONG_SPAN: u32 = 16;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Regions(Vec<Region>);

#[derive(Clone, Serialize, Deserialize)]
struct Region {
    episodes: u32,
    short: Average,
    long: Average,
}

impl Regions {
    pub fn new(dimensions: usize) -> Self {
        let mut unseen =
            Region { episodes: 0, short: Average::new(SHORT_SPAN), long: Average::new(LONG_SPAN) };
        // Before any episode, success is as likely as not.
        unseen.short.add(0.5);
        unseen.long.add(0.5);
        Self(vec![unseen; BINS.pow(dimensions as u32)])
    }

    pub fn record(&mut self, goal: &[f32], reached: bool) {
        let region = &mut self.0[index(goal)];
        region.episodes = region.episodes.saturating_add(1);
        region.short.add(reached);
        region.long.add(reached);
    }

    /// Uncertainty, learning progress and novelty around `goal`, each from 0 to 1.
    pub fn appeal(&self, goal: &[f32]) -> [f64; 3] {
        let region = &self.0[index(goal)];
        let [short, long] = [region.short, region.long].map(|rate| rate.get().unwrap_or_default());
        [
            4.0 * long * (1.0 - long),
            (short - long).abs(),
            (1.0 + f64::from(region.episodes)).sqrt().recip(),
        ]
    }
}

fn index(goal: &[f32]) -> usize {
    let bin = |value: f32| (((value + 1.0) / 2.0 * BINS as f32) as usize).min(BINS - 1);
    goal.iter().fold(0, |index, &value| index * BINS + bin(value))
}
