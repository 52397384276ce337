//! How evenly the runs cover what was tried, and weights that make up for it where they do not.
//!
//! A search soon holds its strongest parameters near their best values. With every run counted
//! alike, those would seem to matter least.

use dacd_models::{Random, stats};
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;

use super::table::Column;

/// The parts of a dimension's range that are each to weigh as much as they are wide.
const BINS: usize = 6;
/// Each pass goes half of the way in every dimension. More would fit the weights to chance.
const PASSES: usize = 4;
/// No run has more than this share of the weight, since its score is one seed's.
const GREATEST_SHARE: f64 = 0.05;

/// How the runs fall into one dimension's bins.
struct Spread {
    player: usize,
    bin_of_run: Vec<Option<usize>>,
    widths: Vec<f64>,
}

impl Spread {
    fn of(column: &Column) -> Self {
        let (edges, scale) = (column.dimension.edges(BINS), column.dimension.scale);
        let bin = |value: f64| edges[1..edges.len() - 1].partition_point(|&edge| edge <= value);
        let width = |bin: &[f64]| (scale.unit(bin[1]) - scale.unit(bin[0])).max(1e-9);
        Self {
            player: column.player,
            bin_of_run: column.values.iter().map(|value| value.map(bin)).collect(),
            widths: edges.windows(2).map(width).collect(),
        }
    }

    /// The weight in each bin, and what it would have if the bins that have runs shared evenly.
    fn totals(&self, weights: &[f64]) -> Vec<[f64; 2]> {
        let mut totals = vec![0.0; self.widths.len()];
        for (bin, weight) in self.bin_of_run.iter().zip(weights) {
            bin.iter().for_each(|&bin| totals[bin] += weight);
        }
        let bins = totals.iter().zip(&self.widths);
        let tried: f64 = bins.clone().filter(|(total, _)| **total > 0.0).map(|(_, w)| w).sum();
        let density = totals.iter().sum::<f64>() / tried;
        bins.map(|(&total, width)| [total, density * width]).collect()
    }

    /// What each run's weight would have to be multiplied by, for the bins to share evenly.
    fn factors(&self, weights: &[f64]) -> Vec<f64> {
        let totals = self.totals(weights);
        let factor = |bin: usize| totals[bin][1] / totals[bin][0];
        self.bin_of_run.iter().map(|bin| bin.map_or(1.0, factor)).collect()
    }

    /// By Pearson's χ², which random draws pass in all but one dimension of a hundred.
    fn is_uneven(&self, weights: &[f64]) -> bool {
        let tried = self.totals(weights).into_iter().filter(|[total, _]| *total > 0.0);
        let terms: Vec<f64> = tried.map(|[total, even]| (total - even).powi(2) / even).collect();
        let freedom = (terms.len() - 1) as f64;
        freedom > 0.0 && terms.iter().sum::<f64>() > freedom + 1.0 + 5.0 * freedom.sqrt()
    }
}

/// Runs that crowd into a part of some parameter's range.
pub(super) struct Crowd {
    spreads: Vec<Spread>,
    /// Each run's weight, by raking, with a mean of 1.
    pub weights: Vec<f64>,
}

impl Crowd {
    /// `None` if the runs are spread as evenly as random ones.
    pub fn of(columns: &[Column], runs: usize) -> Option<Self> {
        let spreads: Vec<_> = columns.iter().filter(|c| !c.is_mean()).map(Spread::of).collect();
        let (mut weights, mut is_raked) = (vec![1.0; runs], vec![false; spreads.len()]);
        let heaviest = (GREATEST_SHARE * runs as f64).min((runs as f64).sqrt()).max(1.0);
        for index in (0..spreads.len()).cycle().take(PASSES * spreads.len()) {
            // Evening out one dimension can unsettle another that moved with it.
            let spread = &spreads[index];
            is_raked[index] |= spread.is_uneven(&weights);
            if is_raked[index] {
                let factors = spread.factors(&weights);
                weights.iter_mut().zip(factors).for_each(|(weight, by)| *weight *= by.sqrt());
                let mean = stats::mean(&weights);
                weights.iter_mut().for_each(|weight| *weight = (*weight / mean).min(heaviest));
            }
        }
        let mean = stats::mean(&weights);
        weights.iter_mut().for_each(|weight| *weight /= mean);
        is_raked.contains(&true).then_some(Self { spreads, weights })
    }

    /// Points that cover the ranges evenly. Each takes every parameter from another run's point.
    pub fn mix(
        &self,
        points: &[Vec<f64>],
        owners: &[usize],
        count: usize,
        random: &mut Random,
    ) -> Vec<Vec<f64>> {
        let alike = vec![1.0; points.len()];
        let lender = |player: usize| {
            let spread = self.spreads.iter().find(|spread| spread.player == player);
            let chances = spread.map_or(alike.clone(), |spread| spread.factors(&alike));
            WeightedIndex::new(chances).expect("every run has a chance")
        };
        let lenders: Vec<_> = (0..=owners.iter().copied().max().unwrap_or(0)).map(lender).collect();
        let point = |_| {
            let runs: Vec<usize> = lenders.iter().map(|lender| random.sample(lender)).collect();
            owners.iter().enumerate().map(|(column, &owner)| points[runs[owner]][column]).collect()
        };
        (0..count).map(point).collect()
    }
}

/// At most `most` places among some weights, evenly spaced but for that heavy ones are taken more
/// surely. Each comes with the weight that it then stands for.
pub(super) fn thinned(weights: &[f64], most: usize) -> Vec<(usize, f64)> {
    let (count, mean) = (weights.len(), stats::mean(weights));
    let share = if count > most { most as f64 / count as f64 } else { f64::INFINITY };
    let mut due = 0.5;
    let take = |(place, weight): (usize, &f64)| {
        let chance = (share * 1f64.midpoint(weight / mean)).min(1.0);
        due += chance;
        (due >= 1.0).then(|| {
            due -= 1.0;
            (place, weight / chance)
        })
    };
    weights.iter().enumerate().filter_map(take).collect()
}
