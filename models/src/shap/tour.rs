//! All that TreeSHAP can work out about a tree before it sees a point.

use std::ops::Range;
use std::sync::LazyLock;

use crate::forest::{MAX_DEPTH, Tree};

/// A tree's edges, in the order of a depth-first walk.
pub(super) struct Tour {
    pub edges: Vec<Edge>,
    /// For each edge, one for each quadrature node.
    pub effects: Vec<Effect>,
    /// The depths and players that [`Edge::others`] points into.
    pub others: Vec<(usize, usize)>,
    /// The quadrature's nodes and weights.
    pub rule: &'static [(f64, f64)],
}

/// The step from a node's parent to the node.
pub(super) struct Edge {
    /// The node's depth; the root's is 0.
    pub depth: usize,
    pub column: usize,
    pub threshold: f64,
    pub is_left: bool,
    pub player: usize,
    /// The depth of the nearest edge above on the same player; 0 if there is none.
    pub previous: usize,
    /// The nearest edge above on each other player.
    pub others: Range<usize>,
    /// The node's value, if it is a leaf.
    pub leaf: Option<f64>,
    /// The player's `z` before and after it.
    shares: [f64; 2],
}

/// What an edge does at one quadrature node. Each is a constant, a term for a point that passed
/// the player's earlier edges, and a term for one that passes this edge too.
pub(super) struct Effect {
    /// Replaces the player's earlier factor in the product by its new one.
    pub factor: [f64; 3],
    /// Replaces its earlier credit by its new one, times the node's weight. It has no constant.
    pub change: [f64; 2],
    /// Its new credit. It has no middle term.
    pub credit: [f64; 2],
}

impl Tour {
    pub fn of(tree: &Tree, owners: &[usize]) -> Self {
        let mut tour = Self { edges: vec![], effects: vec![], others: vec![], rule: &[] };
        tour.descend(tree, owners, 0, &mut Vec::new());
        // Q nodes integrate a product of up to 2·Q factors exactly.
        let most_others = tour.edges.iter().map(|edge| edge.others.len()).max().unwrap_or(0);
        tour.rule = &RULES[most_others / 2];
        let effects = tour.edges.iter().flat_map(|e| tour.rule.iter().map(|&node| e.effect(node)));
        tour.effects = effects.collect();
        tour
    }

    /// `path` holds the edges from the root to the node.
    fn descend(&mut self, tree: &Tree, owners: &[usize], index: usize, path: &mut Vec<usize>) {
        let node = tree.nodes[index];
        if node.right == 0 {
            return;
        }
        let (player, first) = (owners[node.column], self.others.len());
        let above = || path.iter().rev().map(|&edge| &self.edges[edge]);
        let previous = above().find(|edge| edge.player == player);
        let (previous, share) = previous.map_or((0, 1.0), |edge| (edge.depth, edge.shares[1]));
        for edge in above().filter(|edge| edge.player != player) {
            if self.others[first..].iter().all(|&(_, other)| other != edge.player) {
                self.others.push((edge.depth, edge.player));
            }
        }
        let others = first..self.others.len();
        for child in [index + 1, node.right] {
            let below = tree.nodes[child];
            path.push(self.edges.len());
            self.edges.push(Edge {
                depth: path.len(),
                column: node.column,
                threshold: node.threshold,
                is_left: child == index + 1,
                player,
                previous,
                others: others.clone(),
                leaf: (below.right == 0).then_some(below.value),
                shares: [share, share * below.cover / node.cover],
            });
            self.descend(tree, owners, child, path);
            path.pop();
        }
    }
}

impl Edge {
    fn effect(&self, (t, weight): (f64, f64)) -> Effect {
        let [before, after] = self.shares;
        let [passed, passes] = self.shares.map(|z| z * (1.0 - t) + t);
        // For a point that was out already, that leaves here, and that stays in.
        let factors = [after / before, after * (1.0 - t) / passed, passes / passed];
        let (out, was_in, is_in) =
            (1.0 / (t - 1.0), (1.0 - before) / passed, (1.0 - after) / passes);
        Effect {
            factor: [factors[0], factors[1] - factors[0], factors[2] - factors[1]],
            change: [weight * (out - was_in), weight * (is_in - out)],
            credit: [out, is_in - out],
        }
    }
}

/// The rules of 1, 2, 3 and more nodes.
static RULES: LazyLock<Vec<Vec<(f64, f64)>>> =
    LazyLock::new(|| (1..=MAX_DEPTH / 2).map(gauss_legendre).collect());

/// Nodes and weights on [0, 1], by Newton's method on the Legendre polynomial.
fn gauss_legendre(count: usize) -> Vec<(f64, f64)> {
    let n = count as f64;
    let node = |index| {
        let mut x = (std::f64::consts::PI * (index as f64 + 0.75) / (n + 0.5)).cos();
        let mut slope = 0.0;
        for _ in 0..8 {
            let (mut lower, mut value) = (1.0, x);
            for k in (2..=count).map(|k| k as f64) {
                (lower, value) = (value, ((2.0 * k - 1.0) * x * value - (k - 1.0) * lower) / k);
            }
            slope = n * (x * value - lower) / (x * x - 1.0);
            x -= value / slope;
        }
        ((1.0 + x) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope))
    };
    (0..count).map(node).collect()
}
