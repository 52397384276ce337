//! A policy as people want to see it: each parameter over training, with its spread across runs.

use std::sync::Arc;

use dacd_models::stats;
use dacd_study::{Band, Config, Exchange, Metrics, Parameter, Run, Schedule};

use crate::Policy;

/// Intervals into which progress is cut.
const INTERVALS: usize = 20;

/// A run with its reports, in the order of their steps.
#[derive(Debug, Clone)]
pub struct Trace {
    /// The run.
    pub run: Arc<Run>,
    /// Its reports.
    pub exchanges: Vec<Exchange>,
}

impl Trace {
    /// How many reports came at or before a step.
    fn reports_until(&self, step: u64) -> usize {
        self.exchanges.partition_point(|exchange| exchange.report.step <= step)
    }

    /// The values in force at a step: those last sent, unless the run said that others applied.
    fn values_at(&self, step: u64) -> Config {
        let next = self.reports_until(step);
        let mut values = self.sent_before(next);
        // No report follows the last, so what was overridden before it is taken to stay so.
        let witness = next.min(self.exchanges.len().saturating_sub(1));
        let sent = self.sent_before(witness);
        let applied =
            self.exchanges.get(witness).into_iter().flat_map(|e| e.report.applied.clone());
        values.extend(applied.filter(|(name, value)| sent.get(name) != Some(value)));
        values
    }

    /// The values that the run had been sent when it made a report.
    fn sent_before(&self, report: usize) -> Config {
        let answer = self.exchanges[..report].last().into_iter().flat_map(|last| last.sent.clone());
        self.run.config.clone().into_iter().chain(answer).collect()
    }
}

/// What a policy did in its own runs or, if `replayed`, would have done with other runs' metrics.
pub fn schedule(policy: &Policy, traces: &[Trace], replayed: bool) -> Schedule {
    let silence = Metrics::new();
    let values_at = |progress: f64| -> Vec<Config> {
        let step = (progress * policy.horizon.unwrap_or(0) as f64).round() as u64;
        let replay = |trace: &Trace| {
            let last = trace.exchanges[..trace.reports_until(step)].last();
            policy.decide(step, last.map_or(&silence, |exchange| &exchange.report.metrics))
        };
        match traces {
            [] => vec![policy.decide(step, &silence)],
            _ if replayed => traces.iter().map(replay).collect(),
            _ => traces.iter().map(|trace| trace.values_at(step)).collect(),
        }
    };
    let mut schedule = Schedule { runs: traces.len(), replayed, ..Schedule::default() };
    for progress in (0..=INTERVALS).map(|index| index as f64 / INTERVALS as f64) {
        let runs = values_at(progress);
        for (name, parameter) in policy.space.dynamic() {
            let numbers: Vec<_> =
                runs.iter().filter_map(|run| parameter.number(run.get(name)?)).collect();
            schedule
                .parameters
                .entry(name.clone())
                .or_default()
                .extend(band(parameter, progress, &numbers));
        }
    }
    for (name, control) in &policy.controls {
        schedule.incumbent.insert(name.clone(), policy.incumbent[name].clone());
        schedule.reacts_to.insert(name.clone(), control.feedback.keys().cloned().collect());
    }
    schedule
}

/// Quantiles are values that really occurred, so whole numbers and choices stay what they are.
fn band(parameter: &Parameter, progress: f64, numbers: &[f64]) -> Option<Band> {
    let (sorted, last) = (stats::sorted(numbers), numbers.len().checked_sub(1)?);
    let [low, median, high] = [0.1, 0.5, 0.9].map(|share| {
        let number = sorted[(share * last as f64).round() as usize];
        // A run may have applied a number outside the limits.
        parameter.scales().map_or_else(|| parameter.value(number), |(scale, _)| scale.value(number))
    });
    Some(Band { progress, median, low, high })
}
