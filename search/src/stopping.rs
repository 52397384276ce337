//! Stopping search runs early, and how far a study's early scores justify that.
//!
//! Runs are compared at the same step, by interpolating their curves, and on the same instance.

use dacd_models::stats;
use dacd_study::{Curve, Early, History, Phase, Run, RunId, Stopping, step_at};

/// The shares of a run at which successive halving judges it. A third of the runs pass each.
const RUNGS: [f64; 2] = [1.0 / 9.0, 1.0 / 3.0];
/// Those at which it is compared with the median.
const MEDIAN_RUNGS: [f64; 4] = [0.125, 0.25, 0.375, 0.5];
/// Hyperband's brackets have 9, 5 and 3 runs. They begin at the first rung, the second, and none.
const BRACKETS: [usize; 17] = [0, 1, 0, 2, 0, 1, 0, 0, 2, 1, 0, 0, 1, 0, 2, 0, 1];
/// Early scores are predictive from this rank correlation with the final ones on, in so many runs.
const LEAST_CORRELATION: f64 = 0.5;
const FEWEST_RUNS: usize = 8;
/// No run is stopped that looks as good as one of the best finishers did: the best quarter, up to so many.
const MOST_FINISHERS: usize = 5;
/// Only the latest runs are compared with, since this is done while a report waits.
const MOST_RUNS: usize = 512;

/// The share of a run at which Hyperband first judges it.
pub(crate) fn first_rung(run: RunId) -> Option<f64> {
    RUNGS.get(BRACKETS[run.0 % BRACKETS.len()]).copied()
}

/// The median length of the latest complete runs that reported scores.
pub(crate) fn usual_length<'a>(runs: impl DoubleEndedIterator<Item = &'a Run>) -> Option<u64> {
    let complete = runs.rev().take(MOST_RUNS).filter(|run| run.result().is_some());
    let mut ends: Vec<u64> = complete.filter_map(|run| run.curve.end()).take(31).collect();
    ends.sort_unstable();
    ends.get(ends.len() / 2).copied()
}

/// Complete runs' gains at one step, and at their ends.
struct Finishers {
    early: Vec<f64>,
    last: Vec<f64>,
}

impl Finishers {
    fn at<'a>(history: &History, runs: impl Iterator<Item = &'a Run>, step: u64) -> Self {
        let pair =
            |run: &Run| Some((history.direction.orient(run.curve.at(step)?), history.gain(run)?));
        let mut pairs: Vec<_> = runs.filter_map(pair).collect();
        pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (early, last) = pairs.into_iter().unzip();
        Self { early, last }
    }

    /// Spearman's.
    fn correlation(&self) -> f64 {
        let ranks = |values: &[f64]| -> Vec<f64> {
            let sorted = stats::sorted(values);
            let rank = |v| sorted.partition_point(|o| o < v) + sorted.partition_point(|o| o <= v);
            values.iter().map(|value| rank(value) as f64).collect()
        };
        stats::correlation(&ranks(&self.early), &ranks(&self.last))
    }

    fn predict(&self) -> bool {
        self.last.len() >= FEWEST_RUNS && self.correlation() >= LEAST_CORRELATION
    }

    /// The final gain of the same rank as an early one, and at most the median.
    fn forecast(&self, gain: f64) -> f64 {
        let ahead = self.early.iter().filter(|&&other| other > gain).count();
        self.last[ahead.clamp(self.last.len() / 2, self.last.len() - 1)]
    }
}

/// How well scores predict the final ones, at each point where runs could be stopped, and a later one.
pub fn early(history: &History) -> Vec<Early> {
    let search = history.runs.iter().map(|run| &**run).filter(|run| run.phase == Phase::Search);
    let Some(length) = usual_length(search.clone()) else { return Vec::new() };
    let at = |progress: f64| {
        let step = step_at(progress, length);
        let finishers = Finishers::at(history, search.clone().rev().take(MOST_RUNS), step);
        let (runs, predictive) = (finishers.last.len(), finishers.predict());
        (runs > 2).then(|| Early {
            step,
            progress,
            correlation: finishers.correlation(),
            runs,
            predictive,
        })
    };
    RUNGS.into_iter().chain([2.0 / 3.0]).filter_map(at).collect()
}

/// A decision to stop a run.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Halt {
    /// The step at which it was behind.
    pub step: u64,
    /// The length of a whole run.
    pub length: u64,
    /// The final score that is expected of it.
    pub forecast: f64,
}

/// Judges one search run as it trains.
pub struct Referee<'a> {
    /// The study's rule.
    pub rule: Stopping,
    /// The study.
    pub history: &'a History,
    /// The run.
    pub run: &'a Run,
    /// Its length, if that is declared.
    pub length: Option<u64>,
}

impl<'a> Referee<'a> {
    /// Judges the run's `curve` at the rungs that lie after the step `judged`. `training` gives the
    /// curve of another run that has not ended.
    pub fn judge(
        &self,
        curve: &Curve,
        judged: Option<u64>,
        training: impl Fn(RunId) -> Option<&'a Curve>,
    ) -> Option<Halt> {
        let Self { rule, history, run, length } = *self;
        let (rungs, share) = match rule {
            Stopping::Median => (&MEDIAN_RUNGS[..], 0.5),
            Stopping::Halving => (&RUNGS[..], 1.0 / 3.0),
            Stopping::Hyperband => (&RUNGS[BRACKETS[run.id.0 % BRACKETS.len()]..], 1.0 / 3.0),
            Stopping::Auto | Stopping::Never => return None,
        };
        let latest =
            history.runs[history.runs.len().saturating_sub(MOST_RUNS)..].iter().map(|run| &**run);
        let peers = latest.filter(|peer| {
            peer.phase == Phase::Search && peer.instance == run.instance && peer.pinned.is_empty()
        });
        let (length, now) = (length.or_else(|| usual_length(peers.clone()))?, curve.end()?);
        let steps = rungs.iter().rev().map(|&rung| step_at(rung, length));
        let step = steps.take_while(|&step| Some(step) > judged).find(|&step| step <= now)?;
        let gain = |curve: &Curve| Some(history.direction.orient(curve.at(step)?));
        let (own, finishers) = (gain(curve)?, Finishers::at(history, peers.clone(), step));
        let gains = peers.filter_map(|peer| gain(training(peer.id).unwrap_or(&peer.curve)));
        let bar =
            stats::quantile(&stats::sorted(&gains.chain([own]).collect::<Vec<_>>()), 1.0 - share);
        let best = finishers.last.len().div_ceil(4).min(MOST_FINISHERS);
        let is_behind = own < bar && finishers.early[..best].iter().all(|&early| own < early);
        (is_behind && finishers.predict() && !Halt::is_late(now, length)).then(|| Halt {
            step: now,
            length,
            forecast: history.direction.orient(finishers.forecast(own)),
        })
    }
}

impl Halt {
    /// Whether a run at this step has so little left that it should go on to its end.
    pub fn is_late(step: u64, length: u64) -> bool {
        step >= length - length / 4
    }
}
