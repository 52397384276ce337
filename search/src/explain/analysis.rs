//! What matters: SHAP values from five forests, each tested on the fifth of the runs it never saw.

use std::collections::HashMap;

use dacd_models::{Forest, Random, shap_values, stats};
use dacd_study::{Explanation, History, Outcome, Phase, Run};
use rand::seq::SliceRandom;

use super::absent::{Presence, bequeath};
use crate::cube::identity;

/// Fewer finished search runs than this explain nothing reliably.
pub const MIN_RUNS: usize = 20;
const FOLDS: usize = 5;
const TREES_PER_FOLD: usize = 32;
/// SHAP values are taken on at most this many runs, evenly spaced. The forests learn from all.
const MOST_EXPLAINED: usize = 1000;
/// Held-out predictions must correlate with scores by this many standard errors, `1/√n`. Pure
/// noise then passes in one or two studies in a hundred.
const SIGNIFICANCE: f64 = 3.0;

/// One run's share in the analysis.
pub(crate) struct Row<'a> {
    pub run: &'a Run,
    /// Its place among the outcomes.
    pub index: usize,
    pub gain: f64,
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
        self.shap.iter().map(|values| values[parameter]).sum::<f64>() / self.shap.len() as f64
    }
}

pub(crate) struct Analysis<'a> {
    pub explanation: Explanation,
    pub rows: Vec<Row<'a>>,
    pub forests: Vec<Forest>,
    /// Each row's configuration, as the forests saw it.
    pub points: Vec<Vec<f64>>,
    /// All the runs that they learned from.
    pub outcomes: Vec<Outcome<'a>>,
    pub(super) presence: Presence,
}

/// `owners` gives the player of each column of [`Space::encode`](dacd_study::Space::encode).
pub(crate) fn analyse<'a>(
    history: &'a History,
    owners: &[usize],
    random: &mut Random,
) -> Analysis<'a> {
    let outcomes = history.outcomes(&[Phase::Search]);
    let mut points: Vec<_> = outcomes.iter().map(|o| history.space.encode(&o.run.config)).collect();
    let gains: Vec<f64> = outcomes.iter().map(|outcome| outcome.gain).collect();
    let (folds, configurations) = deal(&points, random);
    let presence = Presence::of(&history.space, outcomes.iter().map(|o| &o.run.config));
    presence.fill(&mut points, random);
    let fit = |fold| {
        let rows = (0..points.len()).filter(|&row| folds[row] != fold);
        let (points, gains): (Vec<_>, Vec<_>) = rows.map(|r| (points[r].clone(), gains[r])).unzip();
        Forest::fit(&points, &gains, TREES_PER_FOLD, random)
    };
    let forests: Vec<_> =
        (0..FOLDS.min(configurations)).take_while(|_| configurations > 1).map(fit).collect();
    let held_out = |(point, &fold): (&Vec<f64>, &usize)| Some(forests.get(fold)?.predict(point));
    let predictions: Vec<f64> = points.iter().zip(&folds).filter_map(held_out).collect();

    let explained = (0..predictions.len()).step_by(points.len().div_ceil(MOST_EXPLAINED).max(1));
    let sample: Vec<_> = explained.clone().map(|row| points[row].clone()).collect();
    let mut shap: Vec<_> =
        forests.iter().map(|f| shap_values(f, &sample, owners).into_iter()).collect();
    let row = |row: usize| {
        let heirs = presence.heirs(row, owners);
        Row {
            run: outcomes[row].run,
            index: row,
            gain: gains[row],
            residual: gains[row] - predictions[row],
            fold: folds[row],
            shap: shap
                .iter_mut()
                .filter_map(|values| Some(bequeath(&values.next()?, &heirs)))
                .collect(),
        }
    };
    let rows: Vec<_> = explained.map(row).collect();

    let importance = |(index, name): (usize, &String)| {
        let total = rows.iter().fold(0.0, |total, row| total + row.effect(index).abs());
        (name.clone(), total / rows.len().max(1) as f64)
    };
    let errors: Vec<_> = gains.iter().zip(&predictions).map(|(g, p)| (g - p).powi(2)).collect();
    let test_mse = (!errors.is_empty()).then(|| stats::mean(&errors));
    let variance = stats::variance(&gains);
    let test_r2 = test_mse.filter(|_| variance > 0.0).map(|mse| 1.0 - mse / variance);
    let reason = doubt(&gains, &predictions, test_r2);
    let explanation = Explanation {
        importance: history.space.parameters().keys().enumerate().map(importance).collect(),
        measures: Default::default(),
        disagreements: Vec::new(),
        early: Vec::new(),
        test_mse,
        test_r2,
        reliable: reason.is_none(),
        reason,
        runs: gains.len(),
    };
    Analysis { explanation, rows, forests, points: sample, outcomes, presence }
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
