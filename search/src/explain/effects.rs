//! What the forests say of parameters alone and in pairs: interactions and partial dependence.

use dacd_models::{Forest, PartialDependence, Sweep, at_once, shap_interactions, stats};
use dacd_study::Direction;
use serde::Serialize;

use super::absent::bequeath;
use super::analysis::Analysis;
use super::spread::thinned;
use super::table::Column;

/// Interactions are taken on at most this many runs, and on fewer where their matrices would hold
/// more than `MOST_CELLS` numbers.
const MOST_RUNS: usize = 256;
const MOST_CELLS: usize = 1 << 22;
/// Steps along a line, and along each side of a surface.
const LINE_STEPS: usize = 32;
const SURFACE_STEPS: usize = 16;

/// The score that the forests expect along one dimension, over the runs' values of the others.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Partial {
    /// The dimension's values.
    pub at: Vec<f64>,
    /// The forests' mean at each.
    pub score: Vec<f64>,
    /// The lowest and the highest forest at each.
    pub range: Vec<[f64; 2]>,
}

/// The same over two dimensions.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Surface {
    /// The dimensions' names.
    pub names: [String; 2],
    /// Whether it is one of [`Options::pairs`](super::Options::pairs).
    pub asked: bool,
    /// The edges of the cells along each dimension.
    pub edges: [Vec<f64>; 2],
    /// The expected score, by the first dimension's cell and then the second's.
    pub score: Vec<Vec<f64>>,
    /// For some runs, the two values and their SHAP interaction value. A list has none with itself.
    pub interaction: Vec<[f64; 3]>,
}

/// Everything here is in the direction of the score.
pub(super) struct Effects<'a> {
    analysis: &'a Analysis<'a>,
    direction: Direction,
    forests: Vec<PartialDependence<'a>>,
    /// Some of the runs, each with its SHAP interaction values.
    interactions: Vec<(usize, Vec<Vec<f64>>)>,
    /// How much each of those counts.
    weights: Vec<f64>,
}

impl<'a> Effects<'a> {
    pub fn new(analysis: &'a Analysis, owners: &[usize], direction: Direction) -> Self {
        let Analysis { forests, points, rows, presence, .. } = analysis;
        let players = analysis.explanation.importance.len();
        let weights: Vec<f64> = rows.iter().map(|row| row.weight).collect();
        let (taken, weights): (Vec<_>, Vec<_>) =
            thinned(&weights, MOST_RUNS.min(MOST_CELLS / players.pow(2))).into_iter().unzip();
        let sample: Vec<_> = taken.iter().map(|&row| points[row].clone()).collect();
        let empty = |row: usize| (rows[row].index, vec![vec![0.0; players]; players]);
        let mut interactions: Vec<_> = taken.into_iter().map(empty).collect();
        let weight = direction.orient(1.0 / forests.len() as f64);
        for matrices in at_once(forests, |forest| shap_interactions(forest, &sample, owners)) {
            for ((run, total), matrix) in interactions.iter_mut().zip(matrices) {
                let heirs = presence.heirs(*run, owners);
                for (row, heir) in matrix.iter().zip(&heirs).filter_map(|(r, h)| Some((r, (*h)?))) {
                    let cells = total[heir].iter_mut().zip(bequeath(row, &heirs));
                    cells.for_each(|(cell, value)| *cell += weight * value);
                }
            }
        }
        let partial = |forest: &'a Forest| PartialDependence::new(forest, points);
        Self { analysis, direction, forests: at_once(forests, partial), interactions, weights }
    }

    /// The mean absolute interaction value of two players.
    pub fn strength(&self, [a, b]: [usize; 2]) -> Option<f64> {
        let sizes = self.interactions.iter().map(|(_, matrix)| matrix[a][b].abs());
        (sizes.len() > 0).then(|| stats::weighted_mean(sizes.zip(self.weights.iter().copied())))
    }

    pub fn partial(&self, column: &Column) -> Option<Partial> {
        let at = column.dimension.middles(&column.dimension.edges(LINE_STEPS));
        let grids = self.grids([&column.sweep(&at), &Sweep::nothing()], &[column])?;
        let summary = |step: usize| {
            let scores = stats::sorted(&self.scores(&grids, [step, 0]));
            (stats::mean(&scores), [scores[0], scores[scores.len() - 1]])
        };
        let (score, range) = (0..at.len()).map(summary).unzip();
        Some(Partial { at, score, range })
    }

    pub fn surface(&self, pair @ [a, b]: [&Column; 2], asked: bool) -> Option<Surface> {
        let edges = pair.map(|column| column.dimension.edges(SURFACE_STEPS));
        let [x, y] = [0, 1].map(|i| pair[i].sweep(&pair[i].dimension.middles(&edges[i])));
        let grids = self.grids([&x, &y], &pair)?;
        let cell = |i: usize, j: usize| stats::mean(&self.scores(&grids, [i, j]));
        let line = |i| (0..y.settings.len()).map(|j| cell(i, j)).collect();
        let interaction = |(run, matrix): &(usize, Vec<Vec<f64>>)| {
            Some([a.values[*run]?, b.values[*run]?, matrix[a.player][b.player]])
        };
        let interactions = self.interactions.iter().filter(|_| a.player != b.player);
        Some(Surface {
            names: pair.map(|column| column.dimension.name.clone()),
            asked,
            edges,
            score: (0..x.settings.len()).map(line).collect(),
            interaction: interactions.filter_map(interaction).collect(),
        })
    }

    /// Each forest's grid, over the runs that have the columns; none if no run does.
    fn grids(&self, sweeps: [&Sweep; 2], columns: &[&Column]) -> Option<Vec<Vec<Vec<f64>>>> {
        let rows = &self.analysis.rows;
        let has =
            |row: usize| columns.iter().all(|column| column.values[rows[row].index].is_some());
        let grids = self.forests.iter().map(|forest| forest.grid(sweeps, has));
        (0..rows.len()).any(has).then(|| grids.collect())
    }

    fn scores(&self, grids: &[Vec<Vec<f64>>], [i, j]: [usize; 2]) -> Vec<f64> {
        grids.iter().map(|grid| self.direction.orient(grid[i][j])).collect()
    }
}
