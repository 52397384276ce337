//! A snapshot of a study, which is all that samplers and learners see of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Aggregate, Direction, Invalid, Phase, Run, Space, Spec, limits};

/// A score is an outlier when it lies this many 10–90% ranges below the 10th percentile.
const OUTLIER_RANGES: f64 = 3.0;

/// A study's space and runs at one moment.
#[derive(Debug, Clone)]
pub struct History {
    /// The space, with its bounds as refinement left them.
    pub space: Space,
    /// The space as the user declared it.
    pub declared: Space,
    /// Which way scores are better.
    pub direction: Direction,
    /// How the scores of one configuration's seeds are summed up.
    pub aggregate: Aggregate,
    /// Every run, in starting order.
    pub runs: Vec<Arc<Run>>,
}

/// A finished run, with its result as models should see it.
#[derive(Debug, Clone, Copy)]
pub struct Outcome<'a> {
    /// The run.
    pub run: &'a Run,
    /// Its score, oriented so that higher is better, and always finite.
    pub gain: f64,
}

impl History {
    /// A study that has not started.
    pub fn new(space: Space, direction: Direction) -> Self {
        Self {
            declared: space.clone(),
            space,
            direction,
            aggregate: Aggregate::Mean,
            runs: Vec::new(),
        }
    }

    /// A study's runs, with its `space` as refinement left it.
    pub fn of(spec: &Spec, space: Space, runs: Vec<Run>) -> Result<Self, Invalid> {
        let Spec { direction, aggregate, .. } = *spec;
        let runs = runs.into_iter().map(Arc::new).collect();
        Ok(Self { space, declared: spec.check()?, direction, aggregate, runs })
    }

    /// The runs of a phase that have no result, latest first. They say nothing about scores, but
    /// are places not to go again: some still train, and a lost one may have killed its worker.
    pub fn unanswered(&self, phase: Phase) -> impl Iterator<Item = &Run> {
        let runs = self.runs.iter().rev().map(Arc::as_ref);
        runs.filter(move |run| run.phase == phase && !run.informs())
    }

    /// A test for the runs that crashed before the first complete one began. A bug in the training code is
    /// far likelier to blame than their values, so no model of the search learns from them. Imported
    /// runs play no part, since they ran other code, and may come in any order.
    pub fn false_starts(&self) -> impl Fn(&Run) -> bool + Copy + use<> {
        let has_worked = |run: &&Arc<Run>| run.round.is_some() && run.result().is_some();
        let first = self.runs.iter().find(has_worked).map(|run| run.id);
        move |run| Some(run.id) < first && run.round.is_some() && run.has_crashed()
    }

    /// A run's score, oriented so that higher is better and small enough to square.
    pub fn gain(&self, run: &Run) -> Option<f64> {
        run.result().map(|score| self.oriented(score))
    }

    fn oriented(&self, score: f64) -> f64 {
        self.direction.orient(score).clamp(-limits::MAGNITUDE, limits::MAGNITUDE)
    }

    /// The finished runs of some phases but for false starts, and those with a forecast. A catastrophic
    /// score counts as the worst ordinary one, so that it cannot swamp a least-squares fit, and a failed
    /// run as a little worse still. What an instance adds to all its scores is taken off, so that no run
    /// gains by an easy one.
    pub fn outcomes(&self, phases: &[Phase]) -> Vec<Outcome<'_>> {
        let runs = self.runs.iter().map(Arc::as_ref);
        let is_false_start = self.false_starts();
        let runs =
            runs.filter(|run| phases.contains(&run.phase) && run.informs() && !is_false_start(run));
        let ease = ease(runs.clone().filter_map(|r| Some((r.instance.as_deref()?, self.gain(r)?))));
        let level = |run: &Run| {
            let ease = run.instance.as_deref().and_then(|name| ease.get(name));
            Some(self.oriented(run.expectation()?) - ease.unwrap_or(&0.0))
        };
        let outcome = |run| Outcome { run, gain: level(run).unwrap_or(f64::NAN) };
        let mut outcomes: Vec<_> = runs.map(outcome).collect();
        let mut gains: Vec<f64> = outcomes.iter().map(|o| o.gain).filter(|g| !g.is_nan()).collect();
        let worst = worst_ordinary(&mut gains);
        let range = gains.iter().fold(0.0, |range, gain| f64::max(range, gain - worst));
        let failed = worst - if range > 0.0 { 0.1 * range } else { 1.0 };
        for Outcome { gain, .. } in &mut outcomes {
            *gain = if gain.is_nan() { failed } else { gain.max(worst) };
        }
        outcomes
    }
}

/// How far each instance's gains lie above the rest, as a random effect: an instance with few runs
/// gets only the share of its lead that luck would not explain.
fn ease<'a>(gains: impl Iterator<Item = (&'a str, f64)>) -> BTreeMap<&'a str, f64> {
    let mut groups = BTreeMap::<_, Vec<f64>>::new();
    gains.for_each(|(name, gain)| groups.entry(name).or_default().push(gain));
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let squares = |values: &Vec<f64>| {
        let mean = mean(values);
        values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
    };
    let (count, runs) = (groups.len() as f64, groups.values().map(Vec::len).sum::<usize>() as f64);
    let means: Vec<f64> = groups.values().map(|gains| mean(gains)).collect();
    let within = groups.values().map(squares).sum::<f64>() / (runs - count);
    let between = squares(&means) / (count - 1.0) - within * count / runs;
    // With one instance, or one run on each, these are NaN.
    if !(between > 0.0 && between.is_finite()) {
        return BTreeMap::new();
    }
    let overall = mean(&means);
    let lead = |gains: &[f64]| {
        (mean(gains) - overall) * (between / (between + within / gains.len() as f64))
    };
    groups.iter().map(|(&name, gains)| (name, lead(gains))).collect()
}

/// The lowest of some gains that is not catastrophic; 0 if there are none. It reorders them.
pub fn worst_ordinary(gains: &mut [f64]) -> f64 {
    let (count, mut fence) = (gains.len(), f64::NEG_INFINITY);
    if count >= 8 {
        let tail = (count / 10).max(1);
        let [low, high] = [tail, count - 1 - tail]
            .map(|rank| *gains.select_nth_unstable_by(rank, f64::total_cmp).1);
        if high > low {
            fence = low - OUTLIER_RANGES * (high - low);
        }
    }
    gains.iter().copied().filter(|&gain| gain >= fence).reduce(f64::min).unwrap_or(0.0)
}
