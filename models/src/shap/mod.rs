//! Exact SHAP values of a forest, with absent features averaged over each tree's own cover.
//!
//! Along the path to a leaf, let `z` be the share of cover that passes a player's splits and `o`
//! be 1 if the point passes them, else 0. Call `f = z·(1 − t) + o·t` the player's factor, and
//! `c = (o − z) / f` its credit. The leaf adds
//!
//! ```text
//! value · ∫₀¹ cᵢ · Πₖ fₖ dt          to player i's Shapley value, and
//! value · ½ ∫₀¹ cᵢ · cⱼ · Πₖ fₖ dt   to the interaction of i and j,
//! ```
//!
//! because the Shapley weights are Beta integrals. The integrands are polynomials, so
//! Gauss–Legendre quadrature is exact. Products are shared on the way down the tree and sums on
//! the way up, which makes the cost per point linear in the nodes.

mod tour;
mod walk;

use self::tour::Tour;
use self::walk::{LANES, Lanes, Walk};
use crate::forest::Forest;

/// For each point, each player's SHAP value. `owners` gives every column's player, so that a
/// parameter spread over several columns is explained as one.
pub fn shap_values(forest: &Forest, points: &[Vec<f64>], owners: &[usize]) -> Vec<Vec<f64>> {
    totals::<false>(forest, points, owners)
}

/// For each point, the symmetric matrix of SHAP interaction values. A pair's effect is split
/// between its two cells, and a row sums to the player's SHAP value.
pub fn shap_interactions(
    forest: &Forest,
    points: &[Vec<f64>],
    owners: &[usize],
) -> Vec<Vec<Vec<f64>>> {
    let players = players(owners);
    let matrix = |totals: Vec<f64>| {
        let (values, pairs) = totals.split_at(players);
        let row = |i: usize| {
            let both = |j: usize| pairs[i * players + j].midpoint(pairs[j * players + i]);
            let mut row: Vec<f64> = (0..players).map(both).collect();
            row[i] = values[i] - row.iter().sum::<f64>();
            row
        };
        (0..players).map(row).collect()
    };
    totals::<true>(forest, points, owners).into_iter().map(matrix).collect()
}

pub(crate) fn players(owners: &[usize]) -> usize {
    owners.iter().max().map_or(0, |last| last + 1)
}

/// For each point, the mean over trees of what [`Walk::add`] adds up.
fn totals<const PAIRS: bool>(
    forest: &Forest,
    points: &[Vec<f64>],
    owners: &[usize],
) -> Vec<Vec<f64>> {
    let players = players(owners);
    let width = if PAIRS { players + players * players } else { players };
    let transposed = |block: &[Vec<f64>]| -> Vec<Lanes> {
        let lanes = |column| Lanes::from_fn(|lane| block.get(lane).map_or(0.0, |p| p[column]));
        (0..owners.len()).map(lanes).collect()
    };
    let blocks: Vec<_> = points.chunks(LANES).map(transposed).collect();
    let mut sums = vec![vec![Lanes::all(0.0); width]; blocks.len()];
    let instructions = pulp::Arch::new();
    for tree in &forest.trees {
        let tour = Tour::of(tree, owners);
        let walk = Walk::new(&tour, players);
        instructions.dispatch(Pass::<PAIRS> { walk, blocks: &blocks, sums: &mut sums });
    }
    let mean = |point: usize| {
        let sums = sums[point / LANES].iter();
        sums.map(|sum| sum.0[point % LANES] / forest.trees.len() as f64).collect()
    };
    (0..points.len()).map(mean).collect()
}

/// Every block through one tree. A closure would not be inlined, and so not be vectorised.
struct Pass<'a, const PAIRS: bool> {
    walk: Walk<'a>,
    blocks: &'a [Vec<Lanes>],
    sums: &'a mut [Vec<Lanes>],
}

impl<const PAIRS: bool> pulp::WithSimd for Pass<'_, PAIRS> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(mut self, _: S) {
        for (block, sums) in self.blocks.iter().zip(self.sums) {
            self.walk.add::<PAIRS>(block, sums);
        }
    }
}
