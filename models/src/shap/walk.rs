//! TreeSHAP's inner loop: one tree, and a block of points side by side.
//!
//! It has no branch on a point and no sum across points, so the compiler turns it into vector
//! code, and every instruction set gives the same bits.

use super::tour::{Effect, Tour};
use crate::forest::MAX_DEPTH;

/// Points in a block: two AVX-512 registers, or four of AVX2.
pub(super) const LANES: usize = 16;

/// A number for each point of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes(pub [f64; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn all(number: f64) -> Self {
        Self([number; LANES])
    }

    #[inline(always)]
    pub fn from_fn(number: impl Fn(usize) -> f64) -> Self {
        let mut lanes = Self::all(0.0);
        for lane in 0..LANES {
            lanes.0[lane] = number(lane);
        }
        lanes
    }
}

/// The state of each edge on the path from the root, by depth.
pub(super) struct Walk<'a> {
    tour: &'a Tour,
    players: usize,
    path: [usize; MAX_DEPTH + 1],
    /// The `o` of the edge's player.
    passes: Vec<Lanes>,
    /// For each quadrature node: the product of all factors, and the credit of the edge's player.
    products: Vec<Lanes>,
    credits: Vec<Lanes>,
    /// For each quadrature node: value times product, summed over the leaves below so far.
    sums: Vec<Lanes>,
    /// For each quadrature node: what the edge being left adds to its player's SHAP value.
    gains: Vec<Lanes>,
}

impl<'a> Walk<'a> {
    pub fn new(tour: &'a Tour, players: usize) -> Self {
        let depths = tour.edges.iter().map(|edge| edge.depth).max().unwrap_or(0) + 1;
        let ones = |count| vec![Lanes::all(1.0); count];
        let [products, credits, sums] = [depths * tour.rule.len(); 3].map(ones);
        let (passes, gains) = (ones(depths), ones(tour.rule.len()));
        Self { tour, players, path: [0; _], passes, products, credits, sums, gains }
    }

    /// Adds the tree's SHAP value for each player to `totals`. With `PAIRS` a square follows them,
    /// in which a pair's two cells together get twice its interaction value.
    #[inline(always)]
    pub fn add<const PAIRS: bool>(&mut self, columns: &[Lanes], totals: &mut [Lanes]) {
        let edges = &self.tour.edges;
        for (index, edge) in edges.iter().enumerate() {
            self.enter::<PAIRS>(index, columns);
            let next = edges.get(index + 1).map_or(1, |next| next.depth);
            for depth in (next..edge.depth + 1).rev() {
                self.leave::<PAIRS>(self.path[depth], totals);
            }
        }
    }

    #[inline(always)]
    fn effects(&self, index: usize) -> &'a [Effect] {
        let nodes = self.tour.rule.len();
        &self.tour.effects[index * nodes..][..nodes]
    }

    #[inline(always)]
    fn enter<const PAIRS: bool>(&mut self, index: usize, columns: &[Lanes]) {
        let (edge, effects) = (&self.tour.edges[index], self.effects(index));
        let (passed, column) = (self.passes[edge.previous].0, &columns[edge.column].0);
        let [left, right] = if edge.is_left { [1.0, 0.0] } else { [0.0, 1.0] };
        let passes =
            Lanes::from_fn(|l| passed[l] * if column[l] <= edge.threshold { left } else { right });
        (self.path[edge.depth], self.passes[edge.depth]) = (index, passes);
        let (here, passes) = (edge.depth * effects.len(), passes.0);
        for (node, &Effect { factor: [a, b, c], credit: [d, e], .. }) in (here..).zip(effects) {
            let above = self.products[node - effects.len()].0;
            let product = Lanes::from_fn(|l| above[l] * (a + b * passed[l] + c * passes[l]));
            if let Some(value) = edge.leaf {
                self.sums[node] = Lanes::from_fn(|l| value * product.0[l]);
            } else {
                (self.products[node], self.sums[node]) = (product, Lanes::all(0.0));
                if PAIRS {
                    self.credits[node] = Lanes::from_fn(|l| d + e * passes[l]);
                }
            }
        }
    }

    #[inline(always)]
    fn leave<const PAIRS: bool>(&mut self, index: usize, totals: &mut [Lanes]) {
        let (edge, effects) = (&self.tour.edges[index], self.effects(index));
        let (passed, passes) = (self.passes[edge.previous].0, self.passes[edge.depth].0);
        let (nodes, mut total) = (effects.len(), totals[edge.player]);
        for (node, &Effect { change: [a, b], .. }) in effects.iter().enumerate() {
            let sum = self.sums[edge.depth * nodes + node].0;
            let above = &mut self.sums[(edge.depth - 1) * nodes + node];
            *above = Lanes::from_fn(|l| above.0[l] + sum[l]);
            let gain = Lanes::from_fn(|l| sum[l] * (a * passed[l] + b * passes[l]));
            total = Lanes::from_fn(|l| total.0[l] + gain.0[l]);
            if PAIRS {
                self.gains[node] = gain;
            }
        }
        totals[edge.player] = total;
        if PAIRS {
            // Of two edges on a path, the lower one accounts for the pair.
            for &(depth, other) in &self.tour.others[edge.others.clone()] {
                let cell = &mut totals[(edge.player + 1) * self.players + other];
                let mut total = *cell;
                for (gain, credit) in self.gains.iter().zip(&self.credits[depth * nodes..]) {
                    total = Lanes::from_fn(|l| total.0[l] + gain.0[l] * credit.0[l]);
                }
                *cell = total;
            }
        }
    }
}
