//! Spell out the Luby sequence of restart lengths: 1, 1, 2, 1, 1, 2, 4, 1, ….

use super::{Chance, Episode, Knob, Problem};

/// How many past actions the state shows.
const MEMORY: usize = 5;
/// Stands for the actions before the first.
const NO_ACTION: f64 = -1.0;

/// Each step names the next term's base-2 exponent, and earns 0 if right and −1 if not.
///
/// The knob is `exponent`. The state is the past actions, from `action1`, the latest, to `action5`.
#[derive(Clone, Copy, Debug)]
pub struct Luby {
    /// The number of terms, at least 1.
    pub steps: u64,
}

impl Problem for Luby {
    fn knobs(&self) -> Vec<(String, Knob)> {
        // The exponent k first appears as term number 2ᵏ⁺¹ − 1.
        let exponents = 0..i64::from((self.steps + 1).ilog2());
        vec![("exponent".into(), Knob::Choices(exponents.collect()))]
    }

    fn steps(&self) -> Option<u64> {
        Some(self.steps)
    }

    fn start(&self, _seed: u64) -> Box<dyn Episode> {
        Box::new(Spelling { steps: self.steps, step: 0, recent: [NO_ACTION; MEMORY], score: 0.0 })
    }

    fn chance(&self) -> Chance {
        Chance::Luck
    }
}

/// The exponent of a term, counted from 1. The first 2ᵏ⁺¹ − 1 terms are the first 2ᵏ − 1 twice
/// over, then 2ᵏ.
fn exponent(term: u64) -> u32 {
    let k = term.ilog2();
    if (term + 1).is_power_of_two() { k } else { exponent(term - ((1 << k) - 1)) }
}

struct Spelling {
    steps: u64,
    step: u64,
    /// The latest first.
    recent: [f64; MEMORY],
    score: f64,
}

impl Spelling {
    fn answer(&self) -> f64 {
        exponent(self.step + 1).into()
    }
}

impl Episode for Spelling {
    fn state(&self) -> Vec<(String, f64)> {
        (1..).zip(self.recent).map(|(age, action)| (format!("action{age}"), action)).collect()
    }

    fn step(&mut self, action: &[f64]) -> f64 {
        let reward = if action[0] == self.answer() { 0.0 } else { -1.0 };
        self.recent.rotate_right(1);
        self.recent[0] = action[0];
        self.step += 1;
        self.score += reward;
        reward
    }

    fn is_over(&self) -> bool {
        self.step >= self.steps
    }

    fn score(&self) -> f64 {
        self.score
    }

    fn reference(&self) -> Vec<f64> {
        vec![self.answer()]
    }
}
