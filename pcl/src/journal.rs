//! The goals that the curriculum chose over a run, in bounded memory.

use serde::{Deserialize, Serialize};

/// More points than this would only hide each other in a picture.
const CAPACITY: usize = 4096;

/// A training episode that has ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    /// The agent steps that the run had taken by its end.
    pub step: u64,
    /// Its goal, with each axis scaled to ±1: x and y (upwards) in a maze, or the motor's speed and 0.
    pub goal: [f32; 2],
    /// Whether the agent got there.
    pub reached: bool,
}

/// Every `stride`th episode. The stride doubles when there is no more room.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Journal {
    pub episodes: Vec<Episode>,
    stride: u64,
    seen: u64,
}

impl Journal {
    pub fn new() -> Self {
        Self { episodes: Vec::with_capacity(CAPACITY), stride: 1, seen: 0 }
    }

    pub fn note(&mut self, step: u64, goal: &[f32], reached: bool) {
        if self.seen.is_multiple_of(self.stride) {
            if self.episodes.len() == CAPACITY {
                let mut keep = false;
                self.episodes.retain(|_| {
                    keep = !keep;
                    keep
                });
                self.stride *= 2;
            }
            let goal = [0, 1].map(|axis| goal.get(axis).copied().unwrap_or_default());
            self.episodes.push(Episode { step, goal, reached });
        }
        self.seen += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_is_thinned_evenly() {
        let mut journal = Journal::new();
        (0..20_000).for_each(|step| journal.note(step, &[0.5], true));
        assert!(journal.episodes.iter().map(|episode| episode.step).eq((0..20_000).step_by(8)));
    }
}
