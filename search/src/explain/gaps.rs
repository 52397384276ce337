//! Scores for the parts of the space that a search left early.
//!
//! A tree knows nothing of a region without runs, and gives a parameter's credit to any other that
//! settled at the same time. A Gaussian process of main effects carries what one region shows of a
//! parameter over to the rest, so the forests also learn from its predictions there.

use dacd_models::Random;
use dacd_models::anova::{Draws, Factor, Observed};
use dacd_models::stats::Standard;

use super::spread::thinned;
use crate::cube::stretch;

/// The process's cost is cubic. It sees this many runs, and learns its hyperparameters from fewer.
const MOST_RUNS: [usize; 2] = [256, 112];

/// One process for all the folds. Were each to draw its own hyperparameters, the jackknife would
/// take their differences for doubt, and multiply it.
pub(super) struct Filler {
    draws: Draws,
    /// The runs that it may see, each with its place among all.
    seen: Vec<(usize, Observed)>,
    gaps: Vec<Vec<f64>>,
    standard: Standard,
}

impl Filler {
    /// For runs that each have a point, a gain and a weight. `None` if there are no gaps.
    pub fn of(
        gaps: &[Vec<f64>],
        points: &[Vec<f64>],
        gains: &[f64],
        weights: &[f64],
        random: &mut Random,
    ) -> Option<Self> {
        let factors = vec![Factor::Ordered; gaps.first()?.len()];
        let mut points = [points, gaps].concat();
        stretch(&mut points);
        let (gaps, standard) = (points.split_off(gains.len()), Standard::of(gains));
        let [seen, few] = MOST_RUNS.map(|most| {
            let observe = |(run, _): (usize, f64)| {
                let targets = vec![standard.score(gains[run])];
                (run, Observed { point: points[run].clone(), targets })
            };
            thinned(weights, most).into_iter().map(observe).collect::<Vec<_>>()
        });
        let few: Vec<_> = few.into_iter().map(|(_, observed)| observed).collect();
        Some(Self { draws: Draws::of(&factors, &few, random), seen, gaps, standard })
    }

    /// The expected gain in each gap, going by the runs that are `known`.
    pub fn gains(&self, known: impl Fn(usize) -> bool + Clone) -> Option<Vec<f64>> {
        let known = self.seen.iter().filter(move |(run, _)| known(*run));
        let observed = known.map(|(_, observed)| observed);
        // Effects that add up would pass what any run scored, where scores have a floor or a ceiling.
        let scores = observed.clone().map(|observed| observed.targets[0]);
        let (low, high) = (scores.clone().reduce(f64::min)?, scores.reduce(f64::max)?);
        let means = self.draws.given(observed).means(&self.gaps);
        Some(means.iter().map(|mean| self.standard.value(mean.clamp(low, high))).collect())
    }
}
