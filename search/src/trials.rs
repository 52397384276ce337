//! The search's results by configuration, and what repeats show of the noise.

use std::collections::HashMap;

use dacd_models::stats;
use dacd_study::{Aggregate, History, Outcome, Phase, Run};

use crate::cube::{Cube, Point, identity};

/// One configuration, with its results.
pub(crate) struct Trial<'a> {
    /// Its first run, or its first complete one if there is any.
    pub run: &'a Run,
    pub point: Point,
    /// The gain on each seed.
    pub gains: Vec<f64>,
}

impl Trial<'_> {
    pub fn gain(&self) -> f64 {
        stats::mean(&self.gains)
    }

    /// Its point as a forest needs it: with what is absent off to one side.
    pub fn filled(point: &[f64]) -> Point {
        point.iter().map(|&place| if place.is_nan() { -9.0 } else { place }).collect()
    }
}

/// The configurations of these outcomes, in the order they were first tried.
pub(crate) fn trials<'a>(
    history: &History,
    cube: &Cube,
    outcomes: &[Outcome<'a>],
) -> Vec<Trial<'a>> {
    let (mut trials, mut places) = (Vec::<Trial>::new(), HashMap::new());
    for &Outcome { run, gain } in outcomes {
        let point = cube.encode(&run.config);
        let mut key = identity(&point);
        // Runs that differ only in what the bounds now leave out are still not the same.
        if places.get(&key).is_some_and(|&known: &usize| trials[known].run.config != run.config) {
            key.extend(format!("{:?}", run.config).bytes().map(u64::from));
        }
        let place = *places.entry(key).or_insert(trials.len());
        if place == trials.len() {
            trials.push(Trial { run, point, gains: Vec::new() });
        }
        trials[place].gains.push(gain);
        if trials[place].run.result().is_none() && run.result().is_some() {
            trials[place].run = run;
        }
    }
    if history.aggregate == Aggregate::Iqm {
        for Trial { gains, .. } in &mut trials {
            // The outer quarters are drawn in, and all then moved so that their mean is the IQM.
            let drawn_in = stats::drawn_in(gains);
            let shift = stats::iqm(gains) - stats::mean(&drawn_in);
            *gains = drawn_in.iter().map(|gain| gain + shift).collect();
        }
    }
    trials
}

/// The standard deviation of one configuration's scores, if any has been repeated.
pub(crate) fn noise(history: &History) -> Option<f64> {
    let gap = |run: &Run| {
        let first = history.runs.get(run.repeats?.0).filter(|first| first.config == run.config)?;
        Some(history.gain(run)? - history.gain(first)?)
    };
    let repeats =
        history.runs.iter().filter(|run| run.repeats.is_some() && run.phase == Phase::Search);
    let squares: Vec<f64> =
        repeats.filter_map(|run| gap(run)).take(32).map(|gap| gap * gap).collect();
    (!squares.is_empty()).then(|| (stats::mean(&squares) / 2.0).sqrt())
}

/// Whether the seed makes no difference. One equal repeat may be chance, and so may more where
/// scores often tie.
pub(crate) fn is_exact(history: &History, trials: &[Trial]) -> bool {
    let complete = trials.iter().filter(|trial| trial.run.result().is_some());
    let mut gains = stats::sorted(&complete.map(|trial| trial.gains[0]).collect::<Vec<_>>());
    let better = gains.split_off(gains.len() / 2);
    let ties = better.windows(2).filter(|pair| pair[0] == pair[1]).count();
    let repeated = trials.iter().filter(|trial| trial.gains.len() > 1).count();
    repeated > 1 && noise(history) == Some(0.0) && 10 * ties < better.len()
}
