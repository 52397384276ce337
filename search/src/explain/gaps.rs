//! Scores for the parts of the space that a search left early.
//!
//! A tree knows nothing of a region without runs, and gives a parameter's credit to any other that
//! settled at the same time. A Gaussian process of main effects carries what one region shows of a
//! parameter over to the rest, so the forests also learn from its predictions there.

use dacd_models::anova::{Anova, Factor, Observed};
use dacd_models::{Random, stats};

use super::spread::thinned;
use crate::cube::stretch;

/// The process's cost is cubic.
const MOST_RUNS: usize = 128;

/// The expected gain at each of `gaps`, going by runs that each have a point, a gain and a weight.
pub(super) fn expected_gains(
    gaps: &[Vec<f64>],
    points: &[Vec<f64>],
    gains: &[f64],
    weights: &[f64],
    random: &mut Random,
) -> Vec<f64> {
    let seen = thinned(weights, MOST_RUNS).into_iter();
    let (mut all, gains): (Vec<_>, Vec<_>) =
        seen.map(|(run, _)| (points[run].clone(), gains[run])).unzip();
    all.extend_from_slice(gaps);
    stretch(&mut all);
    let standard = stats::Standard::of(&gains);
    let observe = |(point, gain): (&Vec<f64>, &f64)| Observed {
        point: point.clone(),
        targets: vec![standard.score(*gain)],
    };
    let observed: Vec<_> = all.iter().zip(&gains).map(observe).collect();
    let model = Anova::fit(&vec![Factor::Ordered; all[0].len()], &observed, &[], random);
    // Effects that add up would pass what any run scored, where scores have a floor or a ceiling.
    let sorted = stats::sorted(&gains);
    let gain = |mean: f64| standard.value(mean).clamp(sorted[0], sorted[sorted.len() - 1]);
    model.predict(&all[gains.len()..]).iter().map(|belief| gain(belief.mean)).collect()
}
