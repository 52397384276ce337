//! The explanation with its doubts: an interval for each importance, two other measures beside it,
//! and where the three disagree.

use std::collections::HashSet;

use dacd_models::stats::{self, Student};
use dacd_models::{Random, at_once, main_effects};
use dacd_study::{Direction, Explanation, History, Measures, Outcome};

use super::analysis::{Analysis, analyse, effect, shap};
use super::pearson;
use super::spread::resampled;
use super::table::Column;
use crate::cube::identity;

const ERROR_RATE: f64 = 0.05;
/// Beside more runs than this, the even points would change little.
const MOST_TO_FILL: usize = 2000;
/// By any measure, a parameter is major from this share of the greatest, and minor below that.
const MAJOR: f64 = 0.5;
const MINOR: f64 = 0.2;
/// The standard errors, `1/√n`, below which a correlation may be chance, and above which it is not.
const SIGNIFICANCE: [f64; 2] = [2.0, 3.3];

/// Ranks the parameters by their effect on the search runs' scores.
pub fn explain(history: &History, random: &mut Random) -> Explanation {
    assess(history, random).explanation
}

/// The analysis with its explanation complete.
pub(super) fn assess<'a>(history: &'a History, random: &mut Random) -> Analysis<'a> {
    let (space, owners) = (&history.space, history.space.owners());
    let mut analysis = analyse(history, &owners, MOST_TO_FILL, random);
    let Analysis { explanation, rows, forests, points, filling, outcomes, columns, presence } =
        &mut analysis;
    let heirs = (0..filling.len()).map(|point| presence.heirs(outcomes.len() + point, &owners));
    let filled = shap(forests, filling, &owners, heirs);
    let runs = rows.iter().map(|row| (&row.shap[..], row.weight));
    let places: Vec<_> = runs.chain(filled.iter().map(|shap| (&shap[..], 1.0))).collect();
    // fANOVA takes no weights, so without even points it gets the runs in proportion to theirs.
    let weights: Vec<f64> = rows.iter().map(|row| row.weight).collect();
    let drawn: Vec<_> = resampled(&weights).map(|row| points[row].clone()).collect();
    let points = if filling.is_empty() { &drawn } else { &*filling };
    let effects = at_once(&*forests, |forest| main_effects(forest, points, &owners));
    for (index, name) in space.parameters().keys().enumerate() {
        let importance = stats::weighted_mean(sizes(&places, |shap| effect(shap, index)));
        let column = columns.iter().find(|column| column.player == index);
        let measures = Measures {
            ci: margin(&places, index, importance)
                .map(|margin| [(importance - margin).max(0.0), importance + margin]),
            fanova: effects
                .iter()
                .fold(0.0, |sum, shares| sum + shares[index] / effects.len() as f64),
            correlation: column.and_then(|c| correlation(c, outcomes, history.direction)),
        };
        explanation.importance.insert(name.clone(), importance);
        explanation.measures.insert(name.clone(), measures);
    }
    explanation.early = crate::early(history);
    if explanation.reliable {
        // Repeats of a configuration are no further evidence of a correlation.
        let distinct: HashSet<_> =
            rows.iter().map(|row| identity(&space.encode(&row.run.config))).collect();
        explanation.disagreements = disagreements(explanation, distinct.len());
    }
    analysis
}

/// Each forest's SHAP values at a run or at an even point, and how much that counts.
type Place<'a> = (&'a [Vec<f64>], f64);

/// The size of some reading of the SHAP values at each place, with its weight.
fn sizes(places: &[Place], read: impl Fn(&[Vec<f64>]) -> f64) -> Vec<(f64, f64)> {
    places.iter().map(|&(shap, weight)| (read(shap).abs(), weight)).collect()
}

/// An importance's margin of error: from the runs that the forests learned from, by the jackknife
/// over folds, and from the runs that it is a mean over.
fn margin(places: &[Place], index: usize, importance: f64) -> Option<f64> {
    let folds = places.first()?.0.len();
    let pseudo_value = |fold: usize| {
        (folds - 1) as f64 * stats::weighted_mean(sizes(places, |shap| shap[fold][index]))
    };
    let learning = Student::of(&(0..folds).map(pseudo_value).collect::<Vec<_>>())?;
    let sizes = sizes(places, |shap| effect(shap, index));
    let usual = stats::mean(&sizes.iter().map(|(_, weight)| *weight).collect::<Vec<_>>());
    let pull = |(size, weight): &(f64, f64)| (size - importance) * weight / usual;
    let averaging = Student::of(&sizes.iter().map(pull).collect::<Vec<_>>())?;
    Some(learning.margin(ERROR_RATE).hypot(averaging.margin(ERROR_RATE)))
}

/// Pearson's correlation with the score, on the column's own scale, if that has an order.
pub(super) fn correlation(
    column: &Column,
    outcomes: &[Outcome],
    direction: Direction,
) -> Option<f64> {
    let runs = column.places.iter().zip(outcomes).filter(|_| column.dimension.ordered);
    let pairs =
        runs.filter_map(|(place, outcome)| Some(((*place)?, direction.orient(outcome.gain))));
    pearson::correlation(pairs).map(|(correlation, _)| correlation)
}

fn disagreements(explanation: &Explanation, runs: usize) -> Vec<String> {
    // The root of a share of variance is in proportion to the size of an effect, as the others are.
    let sizes = |name: &String| {
        let Measures { fanova, correlation, .. } = explanation.measures[name];
        [explanation.importance[name], fanova.sqrt(), correlation.unwrap_or(0.0).abs()]
    };
    let names = explanation.importance.keys();
    let greatest =
        [0, 1, 2].map(|which| names.clone().map(|name| sizes(name)[which]).fold(0.0, f64::max));
    let judge = |name: &String| {
        let [shap, fanova, line] = [0, 1, 2].map(|which| sizes(name)[which] / greatest[which]);
        let evidence =
            explanation.measures[name].correlation.map(|r| r.abs() * (runs as f64).sqrt());
        let finding = if shap >= MAJOR && fanova < MINOR {
            "matters by SHAP but not by fANOVA, so it acts mostly together with others"
        } else if shap < MINOR && fanova >= MAJOR {
            "matters by fANOVA but not by SHAP, so its effect is large in a small part of its range"
        } else if shap >= MAJOR && evidence.is_some_and(|evidence| evidence < SIGNIFICANCE[0]) {
            "matters but does not correlate with the score, so its effect is not a steady rise or fall"
        } else if shap < MINOR && line >= MAJOR && evidence.is_some_and(|e| e > SIGNIFICANCE[1]) {
            "correlates with the score but does not matter, so it may only have moved with one that does"
        } else {
            return None;
        };
        Some(format!("{name} {finding}"))
    };
    names.clone().filter_map(judge).collect()
}
