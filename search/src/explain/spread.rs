//! How evenly the runs cover what was tried, and weights that make up for it where they do not.
//!
//! A search soon holds its strongest parameters near their best values. With every run counted
//! alike, those would seem to matter least.

use dacd_models::{Random, stats};
use dacd_study::{Config, Outcome, Space};
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;

use super::table::{Column, bin};

/// The parts of a dimension's range that are each to weigh as much as they are wide.
const BINS: usize = 6;
/// Each pass goes half of the way in every dimension. More would fit the weights to chance.
const PASSES: usize = 4;
/// No run has much more than this share of the weight, since its score is one seed's. In a long
/// history none counts as more than the root of their number.
const GREATEST_SHARE: f64 = 0.05;
/// Draws for each even configuration. Where constraints allow under one in so many, there are fewer.
const REDRAWS: usize = 16;

/// How the runs fall into one dimension's bins.
struct Spread {
    player: usize,
    bin_of_run: Vec<Option<u32>>,
    widths: Vec<f64>,
}

impl Spread {
    fn of(column: &Column) -> Self {
        let scale = column.dimension.scale;
        let edges = column.dimension.edges(BINS);
        let width = |bin: &[f64]| (scale.unit(bin[1]) - scale.unit(bin[0])).max(1e-9);
        Self {
            player: column.player,
            bin_of_run: column
                .values
                .iter()
                .map(|value| value.map(|v| bin(&edges, v) as u32))
                .collect(),
            widths: edges.windows(2).map(width).collect(),
        }
    }

    /// The weight in each bin, and what it would have if the bins that have runs shared evenly.
    fn totals(&self, weights: &[f64]) -> Vec<[f64; 2]> {
        let mut totals = vec![0.0; self.widths.len()];
        for (bin, weight) in self.bin_of_run.iter().zip(weights) {
            bin.iter().for_each(|&bin| totals[bin as usize] += weight);
        }
        let bins = totals.iter().zip(&self.widths);
        let tried: f64 = bins.clone().filter(|(total, _)| **total > 0.0).map(|(_, w)| w).sum();
        let density = totals.iter().sum::<f64>() / tried;
        bins.map(|(&total, width)| [total, density * width]).collect()
    }

    /// What each run's weight would have to be multiplied by, for the bins to share evenly.
    fn factors(&self, weights: &[f64]) -> Vec<f64> {
        let totals = self.totals(weights);
        let factor = |bin: u32| totals[bin as usize][1] / totals[bin as usize][0];
        self.bin_of_run.iter().map(|bin| bin.map_or(1.0, factor)).collect()
    }

    /// By Pearson's χ², which random draws pass in all of so many `dimensions` in about 99 studies of 100.
    fn is_uneven(&self, weights: &[f64], dimensions: usize) -> bool {
        let tried = self.totals(weights).into_iter().filter(|[total, _]| *total > 0.0);
        let terms: Vec<f64> = tried.map(|[total, even]| (total - even).powi(2) / even).collect();
        let freedom = (terms.len() - 1) as f64;
        let usual = freedom + 1.0 + 4.5 * freedom.sqrt() + 2.3 * (dimensions as f64).ln();
        freedom > 0.0 && terms.iter().sum::<f64>() > usual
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
            let dimensions = if is_raked.contains(&true) { 1 } else { spreads.len() };
            is_raked[index] |= spread.is_uneven(&weights, dimensions);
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

    /// Configurations that cover the ranges evenly. Each takes every value from another run.
    pub fn mix(
        &self,
        space: &Space,
        outcomes: &[Outcome],
        count: usize,
        random: &mut Random,
    ) -> Vec<Config> {
        let alike = vec![1.0; outcomes.len()];
        let lenders = |(player, name)| {
            let spread = self.spreads.iter().find(|spread| spread.player == player);
            let chances = spread.map_or(alike.clone(), |spread| spread.factors(&alike));
            let has = outcomes.iter().map(|outcome| outcome.run.config.contains_key(name));
            let chances = has.zip(chances).map(|(has, chance)| f64::from(has) * chance);
            Some((name, WeightedIndex::new(chances).ok()?))
        };
        let lenders: Vec<(&String, _)> =
            space.parameters().keys().enumerate().filter_map(lenders).collect();
        let mut draw = || {
            let borrow = |(name, runs): &(&String, WeightedIndex<f64>)| {
                (name.to_string(), outcomes[random.sample(runs)].run.config[*name].clone())
            };
            let mut config: Config = lenders.iter().map(borrow).collect();
            space.prune(&mut config);
            config
        };
        let draws = (0..REDRAWS * count).map(|_| draw());
        draws.filter(|config| space.ordered(config)).take(count).collect()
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

/// As many places as there are weights, each about as often as its weight is times the mean.
pub(super) fn resampled(weights: &[f64]) -> impl Iterator<Item = usize> {
    let (mean, mut due) = (stats::mean(weights), 0.5);
    weights.iter().enumerate().flat_map(move |(place, weight)| {
        due += weight / mean;
        let times = due as usize;
        due -= times as f64;
        std::iter::repeat_n(place, times)
    })
}
