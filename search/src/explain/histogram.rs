//! Where the best runs lie, beside where all runs lie.

use dacd_models::stats;
use dacd_study::Outcome;
use serde::Serialize;

use super::analysis::has_score;
use super::table::{Column, bin};

const BINS: usize = 12;

/// A dimension's values in bins. Sampling piles runs up by itself, so the best runs mean something
/// only beside all of them.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Histogram {
    /// The bins' edges.
    pub edges: Vec<f64>,
    /// The runs in each bin. Each of a list's widths counts as its share of a run.
    pub all: Vec<f64>,
    /// The best runs in each bin.
    pub best: Vec<f64>,
    /// The skew of the best runs on the dimension's scale: negative if they pile up at the high end.
    pub skew: Option<f64>,
    /// The same for all runs.
    pub skew_of_all: Option<f64>,
}

/// The least gain of the best quarter. Where most runs tie for last place, it leaves them out.
pub(super) fn best_quarter(outcomes: &[Outcome]) -> Option<f64> {
    let complete = outcomes.iter().filter(|outcome| has_score(outcome));
    let gains = stats::sorted(&complete.map(|outcome| outcome.gain).collect::<Vec<_>>());
    let worst = *gains.first()?;
    let quarter = &gains[gains.len().saturating_sub(outcomes.len().div_ceil(4))..];
    quarter.iter().copied().find(|&gain| gain > worst).or(Some(worst))
}

pub(super) fn histogram(column: &Column, outcomes: &[Outcome], is_best: &[bool]) -> Histogram {
    let edges = column.dimension.edges(BINS);
    let count = |only_best: bool| {
        let (mut counts, mut places) = (vec![0.0; edges.len() - 1], Vec::new());
        for (outcome, _) in outcomes.iter().zip(is_best).filter(|(_, best)| **best || !only_best) {
            let numbers = column.numbers(&outcome.run.config);
            let weight = 1.0 / numbers.len() as f64;
            for number in numbers {
                counts[bin(&edges, number)] += weight;
                places.push((column.dimension.scale.unit(number), weight));
            }
        }
        (counts, skew(&places).filter(|_| column.dimension.ordered))
    };
    let ((all, skew_of_all), (best, skew)) = (count(false), count(true));
    Histogram { edges, all, best, skew, skew_of_all }
}

/// The third standardised moment of weighted places.
fn skew(places: &[(f64, f64)]) -> Option<f64> {
    let total: f64 = places.iter().map(|(_, weight)| weight).sum();
    let moment = |about: f64, power| {
        places.iter().map(|(place, weight)| weight * (place - about).powi(power)).sum::<f64>()
            / total
    };
    let mean = moment(0.0, 1);
    let varies = places.len() > 2 && places.iter().any(|(place, _)| *place != places[0].0);
    varies.then(|| moment(mean, 3) / moment(mean, 2).powf(1.5)).filter(|skew| skew.is_finite())
}
