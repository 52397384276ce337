//! Forests that estimate what each of several arms yields in a state. Trees split on the state
//! alone and every leaf values every arm, so one walk down each tree ranks all arms.

mod partition;
mod shrinkage;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use self::partition::{Cell, Grower, Partition, Tally};
pub use self::shrinkage::Smoothing;
use self::shrinkage::leaf_values;
use crate::{Random, stats};

/// Observations are held out in this many parts.
pub const FOLDS: u8 = 4;
/// Trees that predict each held-out part.
const TREES_PER_FOLD: usize = 5;

/// What an arm yielded once.
#[derive(Debug, Clone, Copy)]
pub struct Observation {
    /// The state's row in the columns.
    pub state: u32,
    /// The arm.
    pub arm: u8,
    /// Its part, below [`FOLDS`]. Observations that depend on each other share one.
    pub fold: u8,
    /// The yield, small enough for 32 bits.
    pub target: f64,
}

/// Observations, merged where the chosen features cannot tell them apart.
pub struct ArmData<'a> {
    grower: Grower<'a>,
    cells: Vec<Cell>,
    /// Each observation's cell.
    cell_of: Vec<u32>,
}

/// How trees predict observations that they did not see.
pub struct Validation {
    /// The mean squared error.
    pub error: f64,
    /// The smoothing that gave the least error.
    pub smoothing: Smoothing,
    /// For each column, how much it does to tell the arms apart.
    pub importance: Vec<f64>,
    arms: usize,
    cell_of: Vec<u32>,
    values: Vec<f32>,
}

impl Validation {
    /// Every arm's value in an observation's state, by the trees that did not see its fold.
    pub fn values(&self, observation: usize) -> &[f32] {
        &self.values[self.cell_of[observation] as usize * self.arms..][..self.arms]
    }
}

impl<'a> ArmData<'a> {
    /// `columns` give each state's bin in each of at most 255 features, of which trees use `features`.
    pub fn new(
        columns: &'a [Vec<u8>],
        features: &'a [usize],
        arms: usize,
        most_leaves: usize,
        observations: &[Observation],
    ) -> Self {
        let mut classes = HashMap::new();
        let mut class_of = vec![None; columns.first().map_or(0, Vec::len)];
        let (mut cells, mut places) = (Vec::new(), HashMap::new());
        let place = |&Observation { state, arm, fold, target }: &Observation| {
            let class = *class_of[state as usize].get_or_insert_with(|| {
                let bins: Vec<u8> = features.iter().map(|&f| columns[f][state as usize]).collect();
                *classes.entry(bins).or_insert(state)
            });
            let key = u64::from(class) << 16 | u64::from(arm) << 8 | u64::from(fold);
            let index = *places.entry(key).or_insert_with(|| {
                cells.push(Cell { state, arm, fold, tally: Tally::default() });
                cells.len() - 1
            });
            cells[index].tally.add(Tally { count: 1.0, sum: target, squares: target * target });
            index as u32
        };
        let cell_of = observations.iter().map(place).collect();
        Self { grower: Grower { columns, features, arms, most_leaves }, cells, cell_of }
    }

    fn leaf(&self, partition: &Partition, state: usize) -> usize {
        partition.leaf(|feature| self.grower.columns[feature][state])
    }

    /// Predicts each fold from the others.
    pub fn validate(&self, random: &mut Random) -> Validation {
        let arms = self.grower.arms;
        let mut importance = vec![0.0; self.grower.columns.len()];
        let mut predictions = vec![[0.0; Smoothing::ALL.len()]; self.cells.len()];
        let mut trees = Vec::new();
        for fold in 0..FOLDS {
            let mut seen: Vec<_> = self.cells.iter().copied().filter(|c| c.fold != fold).collect();
            for _ in 0..TREES_PER_FOLD {
                let tree = self.grower.grow(&mut seen, random);
                importance.iter_mut().zip(&tree.contrasts).for_each(|(sum, part)| *sum += part);
                let values =
                    Smoothing::ALL.map(|smoothing| leaf_values(&tree, arms, smoothing, 0.0));
                let unseen = self.cells.iter().enumerate().filter(|(_, cell)| cell.fold == fold);
                let places: Vec<_> = unseen
                    .map(|(index, cell)| (index, self.leaf(&tree.partition, cell.state as usize)))
                    .collect();
                for &(index, leaf) in &places {
                    let at = leaf * arms + usize::from(self.cells[index].arm);
                    for (sum, values) in predictions[index].iter_mut().zip(&values) {
                        *sum += f64::from(values[at]) / TREES_PER_FOLD as f64;
                    }
                }
                trees.push((values, places));
            }
        }
        let error = |choice: usize| {
            let error = |(cell, predictions): (&Cell, &[f64; _])| {
                let (Tally { count, sum, squares }, guess) = (cell.tally, predictions[choice]);
                squares - 2.0 * guess * sum + count * guess * guess
            };
            self.cells.iter().zip(&predictions).map(error).sum::<f64>() / self.cell_of.len() as f64
        };
        let choice =
            stats::argmax((0..Smoothing::ALL.len()).map(|choice| -error(choice))).unwrap_or(0);
        let mut values = vec![0.0; self.cells.len() * arms];
        for (leaves, places) in &trees {
            for &(index, leaf) in places {
                let pairs = values[index * arms..].iter_mut().zip(&leaves[choice][leaf * arms..]);
                pairs.take(arms).for_each(|(sum, value)| *sum += value / TREES_PER_FOLD as f32);
            }
        }
        let (smoothing, cell_of) = (Smoothing::ALL[choice], self.cell_of.clone());
        Validation { error: error(choice), smoothing, importance, arms, cell_of, values }
    }

    /// Grows trees on all observations. Each arm is valued `sds` standard deviations above its mean.
    pub fn fit(
        &self,
        trees: usize,
        smoothing: Smoothing,
        sds: f64,
        random: &mut Random,
    ) -> ArmForest {
        let (arms, mut cells) = (self.grower.arms, self.cells.clone());
        let grow = |_| {
            let tree = self.grower.grow(&mut cells, random);
            let values = leaf_values(&tree, arms, smoothing, sds);
            (tree.partition, values)
        };
        ArmForest { trees: (0..trees).map(grow).collect() }
    }

    /// Grows one tree, and gives the leaf of every state, observed or not.
    pub fn group_states(&self, random: &mut Random) -> Vec<usize> {
        let partition = self.grower.grow(&mut self.cells.clone(), random).partition;
        (0..self.grower.columns[0].len()).map(|state| self.leaf(&partition, state)).collect()
    }
}

/// Trees, each with a value for every leaf and arm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ArmForest {
    trees: Vec<(Partition, Vec<f32>)>,
}

impl ArmForest {
    /// Adds each arm's value in a state to `values`.
    pub fn add_values(&self, bins: &[u8], values: &mut [f32]) {
        for (partition, leaves) in &self.trees {
            let own = &leaves[partition.leaf(|feature| bins[feature]) * values.len()..];
            values.iter_mut().zip(own).for_each(|(sum, value)| *sum += value);
        }
    }

    /// Whether a forest that was read from a file fits so many features and arms.
    pub fn is_sound(&self, features: usize, arms: usize) -> bool {
        let is_sound = |(partition, leaves): &(Partition, Vec<f32>)| {
            partition.is_sound(features) && leaves.len() == partition.leaves() * arms
        };
        self.trees.iter().all(is_sound)
    }
}
