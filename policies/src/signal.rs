//! The metrics that a policy watches, and what is usual for each.

use std::collections::BTreeSet;

use dacd_models::stats;
use dacd_study::{Metrics, limits};
use serde::{Deserialize, Serialize};

use crate::Trace;

/// A policy watches at most this many metrics. More could not be learned from.
pub(crate) const MOST_SIGNALS: usize = 32;
/// Intervals of progress over which a metric's usual course is linear.
const INTERVALS: usize = 10;
/// Surprises are clipped here, so that a freak value cannot fling a parameter.
const MOST_SURPRISE: f64 = 2.0;
/// A metric that strays from its usual course by less than this share of its range only tells the time.
const LEAST_SPREAD: f64 = 0.05;
/// A feature can decide the best value and leave the score's level alone, so this many get a place anyway.
const FEATURES_FIRST: usize = 4;
/// A metric that goes this closely with the order of at least so many runs is a clock or a counter.
/// It says nothing of a run's state, and would leave its range for good.
const CLOCKWORK: f64 = 0.9;
const FEWEST_RUNS: usize = 8;
/// A value is far outside those seen when it lies this many widths of their range beyond it.
const FAR: f64 = 2.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Signal {
    pub name: String,
    /// The least and the greatest value seen.
    pub range: [f64; 2],
    /// Its usual value at even shares of training, where it was known.
    usual: [Option<f64>; INTERVALS + 1],
    /// How far it strays from that; none if it hardly does.
    pub spread: Option<f64>,
}

impl Signal {
    /// How far above its usual course the metric is, in spreads. A missing one is as usual.
    pub fn surprise(&self, progress: f64, metrics: &Metrics) -> f64 {
        let position = progress.clamp(0.0, 1.0) * INTERVALS as f64;
        let [before, after] = [position.floor(), position.ceil()].map(|at| self.usual[at as usize]);
        let surprise = || {
            let (before, after) = (before.or(after)?, after.or(before)?);
            let usual = before + position.fract() * (after - before);
            Some((metrics.get(&self.name)? - usual) / self.spread?)
        };
        surprise().map_or(0.0, |surprise| surprise.clamp(-MOST_SURPRISE, MOST_SURPRISE))
    }

    /// Whether the metric is far outside all that was seen.
    pub fn is_far(&self, metrics: &Metrics) -> bool {
        let ([low, high], value) = (self.range, metrics.get(&self.name));
        let width = if low < high { high - low } else { low.abs().max(1.0) };
        value.is_some_and(|value| (value - high).max(low - value) > FAR * width)
    }

    /// Takes further runs into its range.
    pub fn widen(&mut self, traces: &[Trace]) {
        let values = traces.iter().flat_map(|trace| known(trace, &self.name));
        self.range = values.fold(self.range, |[low, high], v| [low.min(v), high.max(v)]);
    }
}

/// A metric's values in a run, where they are of a size to compute with.
pub(crate) fn known<'a>(trace: &'a Trace, name: &str) -> impl Iterator<Item = f64> + use<'a> {
    let column = trace.metrics.get(name).into_iter().flatten().copied();
    column.filter(|value| value.abs() <= limits::MAGNITUDE)
}

/// The metrics to watch. A few of the instances' features come first, then those whose level says
/// most about the score, and last those that never varied.
pub(crate) fn signals(traces: &[Trace], horizon: Option<u64>) -> Vec<Signal> {
    let names: BTreeSet<_> = traces.iter().flat_map(|trace| trace.metrics.keys()).collect();
    let rank = |signal: Signal| {
        let goes_with = |other: fn(&Trace) -> Option<f64>| {
            let pair = |trace: &Trace| {
                let level = stats::mean(&known(trace, &signal.name).collect::<Vec<_>>());
                Some((level, other(trace)?)).filter(|_| level.is_finite())
            };
            let (levels, others): (Vec<_>, Vec<_>) = traces.iter().filter_map(pair).unzip();
            if levels.len() < FEWEST_RUNS {
                0.0
            } else {
                stats::correlation(&levels, &others).abs()
            }
        };
        let is_clock =
            goes_with(|trace| (!trace.inherited).then_some(trace.run.id.0 as f64)) > CLOCKWORK;
        let worth =
            if signal.range[0] < signal.range[1] { goes_with(|trace| trace.gain) } else { -1.0 };
        (!is_clock).then_some((worth, signal))
    };
    let described = names.into_iter().filter_map(|name| describe(name, traces, horizon));
    let mut ranked: Vec<_> = described.filter_map(rank).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let is_feature = |name| traces.iter().any(|trace| trace.instance.features.contains_key(name));
    let features =
        ranked.iter().filter(|(worth, signal)| *worth >= 0.0 && is_feature(&signal.name));
    let first: Vec<_> = features.take(FEATURES_FIRST).map(|(_, signal)| signal.clone()).collect();
    let rest = ranked.iter().map(|(_, signal)| signal).filter(|signal| !first.contains(signal));
    first.iter().chain(rest).take(MOST_SIGNALS).cloned().collect()
}

fn describe(name: &str, traces: &[Trace], horizon: Option<u64>) -> Option<Signal> {
    let first = traces.iter().find_map(|trace| known(trace, name).next())?;
    let mut signal =
        Signal { name: name.into(), range: [first; 2], usual: [None; _], spread: None };
    signal.widen(traces);
    let (mut levels, mut strays) = (Vec::new(), Vec::new());
    for (index, usual) in signal.usual.iter_mut().enumerate() {
        let progress = index as f64 / INTERVALS as f64;
        let at = |trace: &Trace| Some(trace.metrics.get(name)?[trace.row_by(progress, horizon)]);
        let values = traces.iter().filter_map(at).filter(|value| value.abs() <= limits::MAGNITUDE);
        let values = stats::sorted(&values.collect::<Vec<_>>());
        if !values.is_empty() {
            // A median would jump between the values of a flag, and a plain mean follow a spike.
            let [low, high] = [0.1, 0.9].map(|share| stats::quantile(&values, share));
            let tamed: Vec<_> = values.iter().map(|value| value.max(low).min(high)).collect();
            let level = *usual.insert(stats::mean(&tamed));
            strays.extend(values.iter().map(|value| value - level));
            levels.extend(values);
        }
    }
    signal.spread = Some(spread(&strays)).filter(|&stray| stray > LEAST_SPREAD * spread(&levels));
    Some(signal)
}

/// Half the central 68% is the standard deviation of a bell, and ignores a loss's spikes.
fn spread(values: &[f64]) -> f64 {
    let sorted = stats::sorted(values);
    let central = match sorted.is_empty() {
        true => 0.0,
        false => (stats::quantile(&sorted, 0.84) - stats::quantile(&sorted, 0.16)) / 2.0,
    };
    if central > 0.0 { central } else { stats::variance(values).sqrt() }
}
