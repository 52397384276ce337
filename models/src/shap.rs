//! Exact SHAP values of a forest, with absent features averaged over each tree's own cover.
//!
//! Along the path to a leaf, let `z` be the share of cover that passes a player's splits and `o`
//! be 1 if the point passes them, else 0. The leaf adds to player `i`'s Shapley value
//!
//! ```text
//! value · ∫₀¹ (oᵢ − zᵢ) · Πⱼ≠ᵢ (zⱼ·(1 − t) + oⱼ·t) dt
//! ```
//!
//! because the Shapley weights are Beta integrals. The integrand is a polynomial, so
//! Gauss–Legendre quadrature is exact. Products are shared on the way down the tree and sums on
//! the way up, which makes the cost per point linear in the nodes.

use crate::forest::{Forest, MAX_DEPTH, Tree};

/// For each point, each player's SHAP value. `owners` gives every column's player, so that a
/// parameter spread over several columns is explained as one.
pub fn shap_values(forest: &Forest, points: &[Vec<f64>], owners: &[usize]) -> Vec<Vec<f64>> {
    let players = owners.iter().max().map_or(0, |last| last + 1);
    let mut values = vec![vec![0.0; players]; points.len()];
    for tree in &forest.trees {
        let (edges, degree) = edges(tree, owners);
        // Q nodes integrate a product of up to 2·Q factors exactly.
        match degree {
            ..=8 => add_tree::<4>(tree, &edges, points, &mut values),
            9..=16 => add_tree::<8>(tree, &edges, points, &mut values),
            _ => add_tree::<{ MAX_DEPTH / 2 }>(tree, &edges, points, &mut values),
        }
    }
    values.iter_mut().flatten().for_each(|value| *value /= forest.trees.len() as f64);
    values
}

/// The step from a node's parent to the node.
#[derive(Clone, Copy)]
struct Edge {
    parent: usize,
    player: usize,
    /// The nearest edge above on the same player; 0, the root, if there is none.
    previous: usize,
    /// The player's `z` after this edge.
    share: f64,
}

/// Every node's incoming edge, and the most players on any path.
fn edges(tree: &Tree, owners: &[usize]) -> (Vec<Edge>, usize) {
    let root = Edge { parent: 0, player: usize::MAX, previous: 0, share: 1.0 };
    let mut edges = vec![root; tree.nodes.len()];
    let mut degrees = vec![0; tree.nodes.len()];
    for (parent, node) in tree.nodes.iter().enumerate().filter(|(_, node)| node.right > 0) {
        let player = owners[node.column];
        let mut previous = parent;
        while previous > 0 && edges[previous].player != player {
            previous = edges[previous].parent;
        }
        for child in [parent + 1, node.right] {
            let share = edges[previous].share * tree.nodes[child].cover / node.cover;
            edges[child] = Edge { parent, player, previous, share };
            degrees[child] = degrees[parent] + usize::from(previous == 0);
        }
    }
    (edges, degrees.into_iter().max().unwrap_or(0))
}

/// What an edge does at each quadrature node, for one way a point can meet it.
struct Effect<const Q: usize> {
    /// Replaces the player's earlier factor in the product by its new one.
    factor: [f64; Q],
    /// Replaces the player's earlier credit for the leaves below by its new one.
    credit: [f64; Q],
}

fn add_tree<const Q: usize>(
    tree: &Tree,
    edges: &[Edge],
    points: &[Vec<f64>],
    values: &mut [Vec<f64>],
) {
    let rule = gauss_legendre::<Q>();
    // Indexed by how many of the previous edge and this one the point passes.
    let effects = |edge: &Edge| {
        [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0)].map(|(passed, passes)| {
            let (before, after) = ((edges[edge.previous].share, passed), (edge.share, passes));
            let factor = |(z, o): (f64, f64), t: f64| z * (1.0 - t) + o * t;
            let credit = |(z, o): (f64, f64), t: f64| (o - z) / factor((z, o), t);
            Effect {
                factor: rule.map(|(t, _)| factor(after, t) / factor(before, t)),
                credit: rule.map(|(t, weight)| weight * (credit(after, t) - credit(before, t))),
            }
        })
    };
    let effects: Vec<[Effect<Q>; 3]> = edges.iter().map(effects).collect();
    let mut cases = vec![2; edges.len()];
    // On the way down a node's product; on the way up the sum over its leaves.
    let mut polynomials = vec![[1.0; Q]; edges.len()];
    for (point, values) in points.iter().zip(values) {
        for (index, edge) in edges.iter().enumerate().skip(1) {
            let split = &tree.nodes[edge.parent];
            let follows = (point[split.column] <= split.threshold) == (index == edge.parent + 1);
            cases[index] = usize::from(cases[edge.previous] == 2) << usize::from(follows);
            let (above, factor) = (polynomials[edge.parent], &effects[index][cases[index]].factor);
            polynomials[index] = std::array::from_fn(|q| above[q] * factor[q]);
        }
        for (index, (edge, node)) in edges.iter().zip(&tree.nodes).enumerate().skip(1).rev() {
            let sum: [f64; Q] = match node.right {
                0 => polynomials[index].map(|product| product * node.value),
                right => std::array::from_fn(|q| polynomials[index + 1][q] + polynomials[right][q]),
            };
            let credit = &effects[index][cases[index]].credit;
            values[edge.player] += sum.iter().zip(credit).map(|(s, c)| s * c).sum::<f64>();
            polynomials[index] = sum;
        }
    }
}

/// Nodes and weights on [0, 1], by Newton's method on the Legendre polynomial.
fn gauss_legendre<const Q: usize>() -> [(f64, f64); Q] {
    let n = Q as f64;
    std::array::from_fn(|index| {
        let mut x = (std::f64::consts::PI * (index as f64 + 0.75) / (n + 0.5)).cos();
        let mut slope = 0.0;
        for _ in 0..8 {
            let (mut lower, mut value) = (1.0, x);
            for k in (2..=Q).map(|k| k as f64) {
                (lower, value) = (value, ((2.0 * k - 1.0) * x * value - (k - 1.0) * lower) / k);
            }
            slope = n * (x * value - lower) / (x * x - 1.0);
            x -= value / slope;
        }
        ((1.0 + x) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope))
    })
}
