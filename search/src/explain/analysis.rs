//! What matters: SHAP values from five forests, each tested on the fifth of the runs it never saw.

use std::collections::HashMap;

use dacd_models::{Forest, Random, at_once, shap_values, stats, stream};
use dacd_study::{Explanation, History, Outcome, Phase, Run};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::absent::{Presence, bequeath};
use super::gaps::Filler;
use super::spread::{Crowd, thinned};
use super::table::{Column, columns};
use crate::cube::identity;

/// Fewer finished search runs than this explain nothing reliably.
pub const MIN_RUNS: usize = 20;
const FOLDS: usize = 5;
const TREES_PER_FOLD: usize = 32;
/// Past this many runs, half as many trees give means that are as steady, and outlying runs
/// weigh enough to be leaves anyway.
const MANY_RUNS: usize = 500;
/// SHAP values are taken on at most this many runs. The forests learn from all.
const MOST_EXPLAINED: usize = 1000;
/// Where runs are weighted, one of mean weight counts as this many towards a leaf. A run in a part
/// of the space that the search soon left can then be a leaf of its own.
const WEIGHTED_COUNT: f64 = 2.0;
/// Where runs crowd, this many even points cover the ranges.
const EVEN_POINTS: usize = 400;
/// With more columns than this, the model that scores those is slow and learns too little of each.
const MOST_COLUMNS_TO_FILL: usize = 128;
/// Held-out predictions must correlate with scores by this many standard errors, `1/√n`. Pure
/// noise then passes in one or two studies in a hundred.
const SIGNIFICANCE: f64 = 3.0;

/// One run's share in the analysis.
pub(crate) struct Row<'a> {
    pub run: &'a Run,
    /// Its place among the outcomes.
    pub index: usize,
    pub gain: f64,
    /// How much it counts in a mean over the rows.
    pub weight: f64,
    /// The gain less the prediction of the forest that never saw this run.
    pub residual: f64,
    /// Which forest that is.
    pub fold: usize,
    /// Each forest's SHAP value for each parameter.
    pub shap: Vec<Vec<f64>>,
}

impl Row<'_> {
    /// A parameter's SHAP value over all forests.
    pub fn effect(&self, parameter: usize) -> f64 {
        effect(&self.shap, parameter)
    }
}

pub(super) fn effect(shap: &[Vec<f64>], parameter: usize) -> f64 {
    shap.iter().map(|values| values[parameter]).sum::<f64>() / shap.len() as f64
}

pub(crate) struct Analysis<'a> {
    pub explanation: Explanation,
    pub rows: Vec<Row<'a>>,
    pub forests: Vec<Forest>,
    /// Each row's configuration, as the forests saw it.
    pub points: Vec<Vec<f64>>,
    /// Points that cover the ranges evenly, if the forests learned from such too.
    pub(super) filling: Vec<Vec<f64>>,
    /// All the runs that they learned from.
    pub outcomes: Vec<Outcome<'a>>,
    /// The same as a table.
    pub(super) columns: Vec<Column<'a>>,
    /// Of the outcomes, and after them of the filling.
    pub(super) presence: Presence,
}

/// `owners` gives the player of each column of [`Space::encode`](dacd_study::Space::encode). Where
/// runs crowd, the gaps between them are filled if there are at most `most_to_fill`.
pub(crate) fn analyse<'a>(
    history: &'a History,
    owners: &[usize],
    most_to_fill: usize,
    random: &mut Random,
) -> Analysis<'a> {
    let outcomes = history.outcomes(&[Phase::Search]);
    let (space, runs) = (&history.space, outcomes.len());
    let columns = columns(history, &outcomes);
    let crowd = Crowd::of(&columns, runs);
    let is_filled = runs <= most_to_fill && owners.len() <= MOST_COLUMNS_TO_FILL;
    let even = crowd.as_ref().filter(|_| is_filled);
    let even = even.map_or(Vec::new(), |crowd| crowd.mix(space, &outcomes, EVEN_POINTS, random));
    let configs = outcomes.iter().map(|outcome| &outcome.run.config).chain(&even);
    let mut points: Vec<_> = configs.clone().map(|config| space.encode(config)).collect();
    let gains: Vec<f64> = outcomes.iter().map(|outcome| outcome.gain).collect();
    let (folds, configurations) = deal(&points[..runs], random);
    let presence = Presence::of(space, configs);
    presence.fill(&mut points, random);
    let filling = points.split_off(runs);
    let count = if crowd.is_some() && runs <= MANY_RUNS { WEIGHTED_COUNT } else { 1.0 };
    let weights = crowd.map_or(vec![1.0; runs], |crowd| crowd.weights);
    let trees = if runs > MANY_RUNS { TREES_PER_FOLD / 2 } else { TREES_PER_FOLD };
    let filler = Filler::of(&filling, &points, &gains, &weights, random);
    let seed = random.random();
    let fit = |fold| {
        let rows = (0..points.len()).filter(|&row| folds[row] != fold);
        let (mut points, mut gains, mut counts): (Vec<_>, Vec<_>, Vec<_>) =
            rows.map(|row| (points[row].clone(), gains[row], count * weights[row])).collect();
        if let Some(filled) = filler.as_ref().and_then(|f| f.gains(|row| folds[row] != fold)) {
            gains.extend(filled);
            points.extend_from_slice(&filling);
            counts.resize(points.len(), 1.0);
        }
        Forest::fit_counted(&points, &gains, &counts, trees, &mut stream(seed, fold as u64))
    };
    let forests = at_once((0..FOLDS.min(configurations)).take_while(|_| configurations > 1), fit);
    let held_out = |(point, &fold): (&Vec<f64>, &usize)| Some(forests.get(fold)?.predict(point));
    let predictions: Vec<f64> = points.iter().zip(&folds).filter_map(held_out).collect();

    let explained = thinned(&weights[..predictions.len()], MOST_EXPLAINED);
    let sample: Vec<_> = explained.iter().map(|&(row, _)| points[row].clone()).collect();
    let row = |((row, weight), shap): ((usize, f64), Vec<Vec<f64>>)| Row {
        run: outcomes[row].run,
        index: row,
        gain: gains[row],
        weight,
        residual: gains[row] - predictions[row],
        fold: folds[row],
        shap,
    };
    let heirs = explained.iter().map(|&(row, _)| presence.heirs(row, owners));
    let shap = shap(&forests, &sample, owners, heirs);
    let rows = explained.into_iter().zip(shap).map(row).collect();
    let explanation = tested(&gains, &predictions);
    Analysis { explanation, rows, forests, points: sample, filling, outcomes, columns, presence }
}

/// For each point, each forest's SHAP values, once they have gone to that point's heirs.
pub(super) fn shap(
    forests: &[Forest],
    points: &[Vec<f64>],
    owners: &[usize],
    heirs: impl Iterator<Item = Vec<Option<usize>>>,
) -> Vec<Vec<Vec<f64>>> {
    let all = at_once(forests, |forest| shap_values(forest, points, owners));
    let at = |(point, heirs): (usize, Vec<_>)| {
        all.iter().map(|values| bequeath(&values[point], &heirs)).collect()
    };
    heirs.enumerate().map(at).collect()
}

/// An explanation that says only how well held-out runs were predicted.
fn tested(gains: &[f64], predictions: &[f64]) -> Explanation {
    let errors: Vec<_> = gains.iter().zip(predictions).map(|(g, p)| (g - p).powi(2)).collect();
    let test_mse = (!errors.is_empty()).then(|| stats::mean(&errors));
    let variance = stats::variance(gains);
    let test_r2 = test_mse.filter(|_| variance > 0.0).map(|mse| 1.0 - mse / variance);
    let reason = doubt(gains, predictions, test_r2);
    Explanation {
        importance: Default::default(),
        measures: Default::default(),
        disagreements: Vec::new(),
        early: Vec::new(),
        test_mse,
        test_r2,
        reliable: reason.is_none(),
        reason,
        runs: gains.len(),
    }
}

/// Whether its gain is its own, and not what a failure counts as.
pub(super) fn has_score(outcome: &Outcome) -> bool {
    outcome.run.expectation().is_some()
}

/// Deals runs into folds, with the repeats of a configuration in the same one. Also counts the
/// distinct configurations.
fn deal(points: &[Vec<f64>], random: &mut Random) -> (Vec<usize>, usize) {
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.shuffle(random);
    let (mut folds, mut seen) = (vec![0; points.len()], HashMap::new());
    for row in order {
        let next = seen.len() % FOLDS;
        folds[row] = *seen.entry(identity(&points[row])).or_insert(next);
    }
    (folds, seen.len())
}

/// Why the forests should not be believed, if there is a reason.
fn doubt(gains: &[f64], predictions: &[f64], test_r2: Option<f64>) -> Option<String> {
    let runs = gains.len();
    if runs < MIN_RUNS {
        return Some(format!("it takes {MIN_RUNS} finished search runs, and there are {runs}"));
    }
    if predictions.is_empty() {
        return Some("every run had the same configuration".into());
    }
    let Some(r2) = test_r2 else { return Some("every run has the same score".into()) };
    let evidence = stats::correlation(gains, predictions) * (runs as f64).sqrt();
    (r2 <= 0.0 || evidence < SIGNIFICANCE).then(|| {
        format!("the forest predicts held-out runs no better than chance might (R² {r2:.2})")
    })
}
