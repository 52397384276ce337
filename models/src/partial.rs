//! Partial dependence: a forest's mean prediction over a sample of points, as some of their
//! columns are set to each value of a grid.

use crate::forest::{Forest, Tree};
use crate::sample::{Points, Sample};

/// Some adjacent columns, and the values to give them.
#[derive(Debug, Clone)]
pub struct Sweep {
    /// The first of the columns.
    pub column: usize,
    /// Each setting of them. There is at least one.
    pub settings: Vec<Vec<f64>>,
}

impl Sweep {
    /// Sets no column, so that a grid of it and another sweep is a line.
    pub fn nothing() -> Self {
        Self { column: 0, settings: vec![Vec::new()] }
    }
}

/// A forest and a sample, ready for many grids.
#[derive(Debug)]
pub struct PartialDependence<'a> {
    trees: &'a [Tree],
    sample: Sample<'a>,
    /// For each tree and node, the points that its split sends left.
    lefts: Vec<Vec<Points>>,
}

impl<'a> PartialDependence<'a> {
    /// It uses up to 128 of the points, evenly spaced.
    pub fn new(forest: &'a Forest, points: &'a [Vec<f64>]) -> Self {
        let sample = Sample::of(points);
        let lefts = |tree: &Tree| tree.nodes.iter().map(|node| sample.left_of(node)).collect();
        Self { trees: &forest.trees, lefts: forest.trees.iter().map(lefts).collect(), sample }
    }

    /// For each setting of one sweep and then of the other, the mean prediction over the points
    /// whose index `counts`, or over all if the sample has none of those.
    pub fn grid(&self, sweeps: [&Sweep; 2], counts: impl Fn(usize) -> bool) -> Vec<Vec<f64>> {
        let points = Some(self.sample.among(counts)).filter(|&points| points != 0);
        let points = points.unwrap_or(self.sample.all());
        let [mut rows, mut columns] = sweeps.map(|sweep| Vec::from_iter(0..sweep.settings.len()));
        let mut grid = vec![vec![0.0; columns.len()]; rows.len()];
        let weight = 1.0 / (f64::from(points.count_ones()) * self.trees.len() as f64);
        for (tree, lefts) in self.trees.iter().zip(&self.lefts) {
            let mut walk = Walk { tree, lefts, sweeps, weight, grid: &mut grid };
            walk.spread(0, points, [&mut rows, &mut columns]);
        }
        grid
    }
}

/// The settings of each sweep that reach a node.
type Cells<'a> = [&'a mut [usize]; 2];

struct Walk<'a> {
    tree: &'a Tree,
    lefts: &'a [Points],
    sweeps: [&'a Sweep; 2],
    weight: f64,
    grid: &'a mut [Vec<f64>],
}

impl Walk<'_> {
    /// Adds a subtree's predictions to the cells that reach it.
    fn spread(&mut self, index: usize, points: Points, [rows, columns]: Cells) {
        if rows.is_empty() || columns.is_empty() {
            return;
        }
        let common = self.visit(index, points, [rows, columns]);
        for &row in &*rows {
            columns.iter().for_each(|&column| self.grid[row][column] += common);
        }
    }

    /// Returns what all the cells get from a subtree, and spreads the rest.
    fn visit(&mut self, index: usize, points: Points, mut cells: Cells) -> f64 {
        let node = self.tree.nodes[index];
        if node.right == 0 || points == 0 {
            return node.value * f64::from(points.count_ones()) * self.weight;
        }
        let sets = |sweep: &Sweep| {
            (sweep.column..sweep.column + sweep.settings[0].len()).contains(&node.column)
        };
        let Some(which) = self.sweeps.into_iter().position(sets) else {
            let ([rows, columns], left) = (cells, self.lefts[index]);
            return self.visit(index + 1, points & left, [rows, columns])
                + self.visit(node.right, points & !left, [rows, columns]);
        };
        let Sweep { column, settings } = self.sweeps[which];
        let goes_right =
            |&setting: &usize| settings[setting][node.column - column] > node.threshold;
        let swept = std::mem::take(&mut cells[which]);
        swept.sort_unstable_by_key(goes_right);
        let (left, right) = swept.split_at_mut(swept.partition_point(|s| !goes_right(s)));
        for (child, side) in [(index + 1, left), (node.right, right)] {
            cells[which] = side;
            let [rows, columns] = &mut cells;
            self.spread(child, points, [rows, columns]);
        }
        0.0
    }
}
