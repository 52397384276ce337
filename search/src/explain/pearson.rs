//! Pearson's correlations between dimensions, each on its own scale.

use std::collections::HashSet;

use dacd_models::{evenly, stats};
use serde::Serialize;

use super::examine::Matrix;
use super::table::Column;

/// How many pairs of each sign are the strongest.
const STRONGEST: usize = 2;
/// Pairs times runs in one matrix: a third of a second. Beyond that it takes evenly spaced runs.
const MOST_PRODUCTS: usize = 30_000_000;
/// How often the strongest of a matrix's pairs may be called significant by chance.
const ERROR_RATE: f64 = 0.05;

/// How the ordered dimensions move together in some runs.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Correlations {
    /// Each pair's correlation, over the runs that have both.
    #[serde(flatten)]
    pub matrix: Matrix,
    /// How many runs it is taken over.
    pub runs: usize,
    /// The two most positive pairs and the two most negative, strongest first.
    pub strongest: Vec<Pair>,
}

/// Two dimensions that move together.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Pair {
    /// Their names.
    pub names: [String; 2],
    /// Their correlation.
    pub correlation: f64,
    /// Whether it is more than chance would give the strongest of so many pairs.
    pub significant: bool,
}

/// The correlation of some pairs of numbers, and how many there are. It takes three, and both
/// sides to vary.
pub(super) fn correlation(pairs: impl Iterator<Item = (f64, f64)>) -> Option<(f64, usize)> {
    let (a, b): (Vec<_>, Vec<_>) = pairs.unzip();
    let varies = |side: &[f64]| side.iter().any(|&number| number != side[0]);
    (a.len() > 2 && varies(&a) && varies(&b)).then(|| (stats::correlation(&a, &b), a.len()))
}

/// A pair's strength is what it has beyond its correlation in a `wider` set of runs, if one is given.
pub(super) fn correlations(
    columns: &[Column],
    runs: &[usize],
    wider: Option<&Matrix>,
) -> Correlations {
    let columns: Vec<_> = columns.iter().filter(|column| column.dimension.ordered).collect();
    let count = (columns.len() * columns.len().saturating_sub(1) / 2).max(1);
    let runs: Vec<_> = evenly(runs.len(), MOST_PRODUCTS / count).map(|at| runs[at]).collect();
    let places = |column: &&Column| runs.iter().map(|&run| column.places[run]).collect();
    let places: Vec<Vec<_>> = columns.iter().map(places).collect();
    // Repeats of a configuration are no further evidence.
    let identity = |at: usize| places.iter().map(|side| side[at].map(f64::to_bits)).collect();
    let distinct = (0..runs.len()).map(identity).collect::<HashSet<Vec<_>>>().len();

    let mut values = vec![vec![None; columns.len()]; columns.len()];
    let mut pairs = Vec::new();
    for (i, j) in (0..columns.len()).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let both = places[i].iter().zip(&places[j]).filter_map(|(a, b)| a.zip(*b));
        let Some((r, shared)) = correlation(both) else { continue };
        (values[i][j], values[j][i]) = (Some(r), Some(r));
        // In standard errors, so that a pair that few runs have does not win by luck.
        let usual = wider.and_then(|wider| wider.values[i][j]).unwrap_or(0.0) * r.signum();
        let evidence =
            (r.abs() - usual.max(0.0)) * ((shared * distinct) as f64 / runs.len() as f64).sqrt();
        pairs.extend((i != j).then_some((evidence, r, [j, i])));
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let chance = stats::normal_quantile(1.0 - ERROR_RATE / 2.0 / count as f64);
    let names: Vec<_> = columns.iter().map(|column| column.dimension.name.clone()).collect();
    let mut taken = [0; 2];
    pairs.retain(|(_, r, _)| {
        let taken = &mut taken[usize::from(*r > 0.0)];
        *taken += 1;
        *taken <= STRONGEST
    });
    let pair = |(evidence, correlation, pair): (f64, f64, [usize; 2])| Pair {
        names: pair.map(|index| names[index].clone()),
        correlation,
        significant: evidence > chance,
    };
    let strongest = pairs.into_iter().map(pair).collect();
    Correlations { matrix: Matrix { names, values }, runs: runs.len(), strongest }
}
