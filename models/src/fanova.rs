//! Functional ANOVA of a forest: the share of its variance that each player explains alone.
//!
//! Players are taken to vary independently, each over the values that it has in a sample of points.
//! Unlike a uniform box, that suits a player of several columns, and leaves out what was never tried.

use crate::forest::{Forest, Tree};
use crate::sample::{Points, Sample, members};
use crate::shap::players;

/// Each player's main effect, as a share of the variance, averaged over the trees that vary.
/// `owners` gives every column's player. It uses up to 128 of the points, evenly spaced.
pub fn main_effects(forest: &Forest, points: &[Vec<f64>], owners: &[usize]) -> Vec<f64> {
    let sample = Sample::of(points);
    let (count, players) = (sample.len(), players(owners));
    let (mut shares, mut trees) = (vec![0.0; players], 0.0);
    for tree in forest.trees.iter().filter(|_| count > 0) {
        let mut walk = Walk {
            tree,
            owners,
            sample: &sample,
            all: sample.all(),
            passing: Vec::new(),
            moments: [0.0; 2],
            marginals: vec![(0.0, vec![0.0; count]); players],
        };
        walk.visit(0);
        let variance = walk.moments[1] - walk.moments[0].powi(2);
        if variance > 1e-12 * walk.moments[1] {
            trees += 1.0;
            for (share, (common, own)) in shares.iter_mut().zip(walk.marginals) {
                let squares: f64 = own.iter().map(|lead| (common + lead).powi(2)).sum();
                *share += squares / count as f64 / variance;
            }
        }
    }
    shares.iter().map(|share| share / f64::max(trees, 1.0)).collect()
}

struct Walk<'a> {
    tree: &'a Tree,
    owners: &'a [usize],
    sample: &'a Sample<'a>,
    all: Points,
    /// Each player that the path has split on, with the points whose value of it passes those splits.
    passing: Vec<(usize, Points)>,
    /// The mean of the prediction and of its square, both from the root's value.
    moments: [f64; 2],
    /// For each player, how far knowing its value moves the mean prediction: a part that is the
    /// same at all points, and the rest at each.
    marginals: Vec<(f64, Vec<f64>)>,
}

impl Walk<'_> {
    fn visit(&mut self, index: usize) {
        let node = self.tree.nodes[index];
        if node.right == 0 {
            return self.add_leaf(node.value - self.tree.nodes[0].value);
        }
        let (player, length) = (self.owners[node.column], self.passing.len());
        let place = self.passing.iter().position(|(other, _)| *other == player).unwrap_or(length);
        if place == length {
            self.passing.push((player, self.all));
        }
        let (before, left) = (self.passing[place].1, self.sample.left_of(&node));
        for (child, points) in [(index + 1, before & left), (node.right, before & !left)] {
            self.passing[place].1 = points;
            if points != 0 {
                self.visit(child);
            }
        }
        self.passing[place].1 = before;
        self.passing.truncate(length);
    }

    fn add_leaf(&mut self, value: f64) {
        let share = |points: Points| f64::from(points.count_ones()) / self.sample.len() as f64;
        let weighted =
            value * self.passing.iter().map(|&(_, points)| share(points)).product::<f64>();
        self.moments = [self.moments[0] + weighted, self.moments[1] + weighted * value];
        for &(player, points) in &self.passing {
            let ((common, own), lead) = (&mut self.marginals[player], weighted / share(points));
            *common -= weighted;
            members(points).for_each(|point| own[point] += lead);
        }
    }
}
