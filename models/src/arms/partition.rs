//! An extremely randomised tree (Geurts et al., 2006) over binned states, grown to tell arms apart.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::Random;

/// No path is longer, which bounds the time of a prediction.
const MAX_DEPTH: usize = 24;
/// Stands in a leaf's place in [`Partition::features`].
const LEAF: u8 = u8::MAX;

/// The number, sum and sum of squares of some targets.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Tally {
    pub count: f64,
    pub sum: f64,
    pub squares: f64,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.squares += other.squares;
    }

    /// The part of `squares` that the mean accounts for.
    pub fn explained(self) -> f64 {
        explained(self.count, self.sum)
    }
}

fn explained(count: f64, sum: f64) -> f64 {
    if count > 0.0 { sum * sum / count } else { 0.0 }
}

/// Observations that a tree cannot tell apart.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cell {
    /// One of their states.
    pub state: u32,
    pub arm: u8,
    pub fold: u8,
    pub tally: Tally,
}

/// A tree's splits, in pre-order, so a left child directly follows its parent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Partition {
    features: Vec<u8>,
    /// States at or below this bin go left.
    bins: Vec<u8>,
    /// A split's right child, or a leaf's number.
    links: Vec<u32>,
}

impl Partition {
    /// The number of the leaf that holds a state.
    pub fn leaf(&self, bin: impl Fn(usize) -> u8) -> usize {
        let mut node = 0;
        while self.features[node] != LEAF {
            let goes_left = bin(self.features[node].into()) <= self.bins[node];
            node = if goes_left { node + 1 } else { self.links[node] as usize };
        }
        self.links[node] as usize
    }

    pub fn leaves(&self) -> usize {
        self.features.len().div_ceil(2)
    }

    /// A split's two children.
    pub fn children(&self, node: usize) -> Option<[usize; 2]> {
        (self.features[node] != LEAF).then(|| [node + 1, self.links[node] as usize])
    }

    /// Whether every path ends in a leaf and reads only the first `features`.
    pub fn is_sound(&self, features: usize) -> bool {
        let nodes = self.features.len();
        let is_sound = |node: usize| match (self.features[node], self.links[node] as usize) {
            (LEAF, leaf) => leaf < self.leaves(),
            (feature, right) => {
                usize::from(feature) < features && node + 1 < right && right < nodes
            }
        };
        nodes > 0 && [self.bins.len(), self.links.len()] == [nodes; 2] && (0..nodes).all(is_sound)
    }
}

/// A tree, with what reached its nodes.
pub(super) struct Grown {
    pub partition: Partition,
    /// For each node, a tally for each arm.
    pub tallies: Vec<Tally>,
    /// For each node, its number of cells.
    pub sizes: Vec<usize>,
    /// For each feature, the squared error that its splits removed beyond what all arms share.
    pub contrasts: Vec<f64>,
}

pub(super) struct Grower<'a> {
    pub columns: &'a [Vec<u8>],
    pub features: &'a [usize],
    pub arms: usize,
    pub most_leaves: usize,
}

impl Grower<'_> {
    pub fn grow(&self, cells: &mut [Cell], random: &mut Random) -> Grown {
        let contrasts = vec![0.0; self.columns.len()];
        let mut tree = Grown {
            partition: Partition::default(),
            tallies: Vec::new(),
            sizes: Vec::new(),
            contrasts,
        };
        let (mut leaves, mut spare) = (0, vec![[0.0; 2]; self.arms]);
        // Each entry has its cells, its depth, its share of the leaves, and whose right child it is.
        let mut waiting = vec![(cells, 0, self.most_leaves, None)];
        while let Some((cells, depth, quota, parent)) = waiting.pop() {
            let node = tree.partition.features.len();
            if let Some(parent) = parent {
                tree.partition.links[parent] = node as u32;
            }
            tree.sizes.push(cells.len());
            tree.tallies.resize((node + 1) * self.arms, Tally::default());
            let totals = &mut tree.tallies[node * self.arms..];
            cells.iter().for_each(|cell| totals[usize::from(cell.arm)].add(cell.tally));
            let split = (depth < MAX_DEPTH && quota > 1)
                .then(|| self.choose(cells, totals, &mut spare, random))
                .flatten();
            let (feature, bin, contrast) = split.unwrap_or((LEAF.into(), 0, 0.0));
            tree.partition.features.push(feature as u8);
            tree.partition.bins.push(bin);
            tree.partition.links.push(leaves);
            if split.is_none() {
                leaves += 1;
                continue;
            }
            tree.contrasts[feature] += contrast;
            let mut middle = 0;
            for index in 0..cells.len() {
                let goes_left = self.columns[feature][cells[index].state as usize] <= bin;
                cells.swap(middle, index);
                middle += usize::from(goes_left);
            }
            let share = (quota * middle / cells.len()).clamp(1, quota - 1);
            let (left, right) = cells.split_at_mut(middle);
            waiting.push((right, depth + 1, quota - share, Some(node)));
            waiting.push((left, depth + 1, share, None));
        }
        tree
    }

    /// Of one random cut in each feature, the one that removes the most squared error within arms.
    fn choose(
        &self,
        cells: &[Cell],
        totals: &[Tally],
        left: &mut [[f64; 2]],
        random: &mut Random,
    ) -> Option<(usize, u8, f64)> {
        let mut all = Tally::default();
        totals.iter().for_each(|&tally| all.add(tally));
        let before: f64 = totals.iter().map(|tally| tally.explained()).sum();
        if all.squares - before <= 1e-12 * all.squares {
            return None;
        }
        let (mut best, mut best_gain) = (None, f64::NEG_INFINITY);
        for &feature in self.features {
            let bins = cells.iter().map(|cell| self.columns[feature][cell.state as usize]);
            let (low, high) =
                bins.clone().fold((u8::MAX, 0), |(a, b), bin| (bin.min(a), bin.max(b)));
            if low >= high {
                continue;
            }
            let cut = random.random_range(low..high);
            left.fill([0.0; 2]);
            for (cell, bin) in cells.iter().zip(bins) {
                let ([count, sum], share) =
                    (&mut left[usize::from(cell.arm)], f64::from(bin <= cut));
                *count += share * cell.tally.count;
                *sum += share * cell.tally.sum;
            }
            let after = |[count, sum]: [f64; 2], total: Tally| {
                explained(count, sum) + explained(total.count - count, total.sum - sum)
            };
            let gain = left.iter().zip(totals).map(|(&l, &t)| after(l, t)).sum::<f64>() - before;
            if gain > best_gain {
                let pooled = left.iter().fold([0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
                let shared = if self.arms > 1 { after(pooled, all) - all.explained() } else { 0.0 };
                (best, best_gain) = (Some((feature, cut, (gain - shared).max(0.0))), gain);
            }
        }
        best
    }
}
