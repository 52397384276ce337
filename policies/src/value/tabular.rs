//! Tabular Q-learning (Watkins, 1989) over the logged steps, with a table for each parameter.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::MOST_NUMBERS;
use super::inputs::{FIRST_SIGNAL, PROGRESS};
use super::transitions::Transitions;

const DISCOUNT: f32 = 0.99;
/// Passes over the steps. Each carries rewards back by one.
const SWEEPS: usize = 100;
/// Inputs are made coarser until a state has been seen this often, on average.
const VISITS: usize = 8;
/// The value of a level never tried in a state.
const UNTRIED: f32 = f32::MIN;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Table {
    /// For each input, how many of its bins are merged into one.
    widths: Vec<u8>,
    /// Each state that was seen, in rising order, with the values of every parameter's levels.
    rows: Vec<(Vec<u8>, Vec<f32>)>,
}

fn key(widths: &[u8], bins: impl Iterator<Item = u8>) -> Vec<u8> {
    bins.zip(widths).map(|(bin, &width)| bin.div_ceil(width)).collect()
}

impl Table {
    pub fn fit(data: &Transitions) -> Self {
        let total: usize = data.levels.iter().sum();
        let most =
            (data.steps.len() / VISITS).min(MOST_NUMBERS / (total + data.columns.len())).max(1);
        let mut widths = vec![1; data.columns.len()];
        // All studies share the table, and time is no part of the state unless runs end by it.
        widths[FIRST_SIGNAL - 1] = u8::MAX;
        widths[PROGRESS] = if data.is_timed { 1 } else { u8::MAX };
        let (keys, rows) = loop {
            let mut keys = BTreeMap::new();
            let mut row = |state: usize| {
                let count = keys.len();
                *keys
                    .entry(key(&widths, data.columns.iter().map(|bins| bins[state])))
                    .or_insert(count)
            };
            let rows: Vec<usize> = (0..data.columns[0].len()).map(&mut row).collect();
            let bins = |input: usize| data.inputs[input].bins().div_ceil(widths[input].into());
            // Progress is merged last, since a schedule is the least that a policy should have.
            let open = (0..widths.len()).filter(|&input| bins(input) > 1);
            match open.max_by_key(|&input| (input != PROGRESS, bins(input))) {
                Some(input) if keys.len() > most => widths[input] = widths[input].saturating_mul(2),
                _ => break (keys, rows),
            }
        };
        let mut values = vec![vec![UNTRIED; total]; keys.len()];
        let mut first = 0;
        for (actions, &levels) in data.actions.iter().zip(&data.levels) {
            let own = first..first + levels;
            for _ in 0..SWEEPS {
                // A rate of 1/visits makes each value the mean of this sweep's targets.
                let mut visits = vec![0.0; keys.len() * levels];
                let before: Vec<f32> = values.iter().map(|row| best(&row[own.clone()])).collect();
                for (index, step) in data.steps.iter().enumerate() {
                    let ahead = step.next.map_or(0.0, |next| before[rows[next as usize]]);
                    let (row, level) = (rows[step.state as usize], usize::from(actions[index]));
                    let (value, visits) =
                        (&mut values[row][first + level], &mut visits[row * levels + level]);
                    *visits += 1.0;
                    let target = data.rewards[index] as f32 + DISCOUNT * ahead;
                    *value =
                        if *visits == 1.0 { target } else { *value + (target - *value) / *visits };
                }
            }
            first = own.end;
        }
        Self {
            widths,
            rows: keys.into_iter().map(|(key, row)| (key, values[row].clone())).collect(),
        }
    }

    /// The value of every parameter's levels, if the state was seen.
    pub fn values(&self, bins: &[u8]) -> Option<&[f32]> {
        let key = key(&self.widths, bins.iter().copied());
        Some(&self.rows[self.rows.binary_search_by(|row| row.0.cmp(&key)).ok()?].1)
    }

    pub fn is_sound(&self, inputs: usize, levels: usize) -> bool {
        self.widths.len() == inputs
            && !self.widths.contains(&0)
            && self.rows.iter().all(|row| row.1.len() == levels)
    }
}

fn best(values: &[f32]) -> f32 {
    values.iter().copied().filter(|&value| value != UNTRIED).reduce(f32::max).unwrap_or(0.0)
}
