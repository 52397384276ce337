//! The incumbent: the configuration a model expects most of, which is seldom the luckiest run's.

use dacd_models::{Forest, Gp, Random, stats};
use dacd_study::{Best, History, Outcome, Phase};

/// The Gaussian process's cost is cubic, so it sees only this many of the most promising runs.
const MOST_RUNS: usize = 400;
/// Standard deviations taken off each estimate. Luck has heavier tails than the model assumes,
/// so a configuration with good neighbours is the safer of two that look equal.
const CAUTION: f64 = 0.5;

/// The best of the configurations tried; `None` until one that the space allows is complete.
pub fn incumbent(history: &History, random: &mut Random) -> Option<Best> {
    let outcomes = history.outcomes(&[Phase::Search]);
    // A run that lacks a parameter which earlier ones had, had no use for it, as in an imported
    // conditional space. One from before the parameter was added had an unknown value.
    let first_use =
        |name: &String| history.runs.iter().position(|run| run.config.contains_key(name));
    let all_known =
        history.space.parameters().keys().map(|name| first_use(name).unwrap_or(usize::MAX));
    let since = all_known.max().and_then(|place| history.runs.get(place)).map(|run| run.id);
    let config = |o: &Outcome| match since.is_some_and(|since| o.run.id >= since) {
        true => history.space.completed(&o.run.config),
        false => o.run.config.clone(),
    };
    let eligible = |o: &Outcome| o.run.score.is_some() && history.space.allows(&config(o));
    let first_eligible = outcomes.iter().position(eligible)?;
    let mut points: Vec<_> = outcomes.iter().map(|o| history.space.encode(&o.run.config)).collect();
    stretch(&mut points);
    // The models see ranks, since scores may span many orders of magnitude.
    let gains: Vec<f64> = outcomes.iter().map(|outcome| outcome.gain).collect();
    let ranks = stats::NormalScores::of(&gains);
    let gains: Vec<f64> = gains.iter().map(|&gain| ranks.score(gain)).collect();

    let mut rows: Vec<usize> = (0..outcomes.len()).collect();
    if rows.len() > MOST_RUNS {
        // Out-of-bag predictions ignore a run's own luck, so choosing by them biases nothing.
        let promise = Forest::fit(&points, &gains, 32, random).out_of_bag;
        rows.sort_by(|&a, &b| promise[b].total_cmp(&promise[a]));
        rows.truncate(MOST_RUNS);
        // A lone good run is invisible out of bag, and the shortlist may hold none that is allowed.
        let extras = stats::argmax(gains.iter().copied()).into_iter().chain([first_eligible]);
        rows.extend(extras);
        rows.sort_unstable();
        rows.dedup();
    }
    let (points, gains): (Vec<_>, Vec<_>) =
        rows.iter().map(|&r| (points[r].clone(), gains[r])).unzip();
    let beliefs = Gp::fit(history.space.owners(), &points, &gains).predict(&points);
    let worth = |(&row, belief): (&usize, &dacd_models::Prediction)| {
        if eligible(&outcomes[row]) { belief.mean - CAUTION * belief.sd } else { f64::NEG_INFINITY }
    };
    let best = stats::argmax(rows.iter().zip(&beliefs).map(worth))?;
    Some(Best {
        config: config(&outcomes[rows[best]]),
        score: history.direction.orient(ranks.value(beliefs[best].mean)),
        confirmed: false,
    })
}

/// Makes every column span the unit interval, since limits may be far wider than what was tried.
pub(crate) fn stretch(points: &mut [Vec<f64>]) {
    for column in 0..points[0].len() {
        let values = points.iter().map(|point| point[column]);
        let low = values.clone().fold(f64::INFINITY, f64::min);
        let width = (values.fold(low, f64::max) - low).max(f64::MIN_POSITIVE);
        points.iter_mut().for_each(|point| point[column] = (point[column] - low) / width);
    }
}
