//! A residual policy: the incumbent, plus a course over training, plus feedback on metrics.

use std::collections::BTreeMap;

use dacd_models::stats;
use dacd_study::{Config, Metrics, Space};
use serde::{Deserialize, Serialize};

use crate::Trace;

/// Points of a course, evenly spaced from the start of a run to its end. Four can rise, hold and
/// fall; more would cost runs that studies do not have.
pub(crate) const KNOTS: usize = 4;
/// Each metric adds a weight to learn for every parameter, so only this many are used.
const MOST_SIGNALS: usize = 8;
/// Standardised metrics are clipped here, so that a freak value cannot fling a parameter.
const SIGNAL_RANGE: f64 = 2.0;

/// A metric that a policy may react to, and what is usual for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Signal {
    pub name: String,
    median: f64,
    spread: f64,
}

impl Signal {
    /// A missing or non-finite metric reads as usual.
    fn read(&self, metrics: &Metrics) -> f64 {
        let value = metrics.get(&self.name).filter(|value| value.is_finite());
        value.map_or(0.0, |v| ((v - self.median) / self.spread).clamp(-SIGNAL_RANGE, SIGNAL_RANGE))
    }
}

/// One parameter's departure from the incumbent, in the unit interval of its limits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Control {
    pub knots: [f64; KNOTS],
    /// The weight of each signal it reacts to.
    pub feedback: BTreeMap<String, f64>,
}

/// Sets dynamic parameters from a run's progress and metrics. It holds all that it needs, so it
/// means the same whatever later happens to its study.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub(crate) space: Space,
    pub(crate) incumbent: Config,
    /// The step at which progress reaches 1; unknown if runs never report.
    pub(crate) horizon: Option<u64>,
    pub(crate) signals: Vec<Signal>,
    pub(crate) controls: BTreeMap<String, Control>,
}

impl Policy {
    /// The policy that holds the incumbent, from which learners set out. It takes the metrics'
    /// usual values, and the length of a run unless `steps` gives it, from finished runs.
    pub fn holding(space: Space, incumbent: Config, steps: Option<u64>, traces: &[Trace]) -> Self {
        let last_steps = traces.iter().filter_map(|trace| trace.exchanges.last());
        let mut last_steps: Vec<u64> = last_steps.map(|last| last.report.step).collect();
        last_steps.sort_unstable();
        let usual = last_steps.get(last_steps.len() / 2).copied().filter(|&step| step > 0);
        let controls =
            space.dynamic().map(|(name, _)| (name.clone(), Control::default())).collect();
        Self { space, incumbent, horizon: steps.or(usual), signals: signals(traces), controls }
    }

    /// The values it departs from.
    pub fn incumbent(&self) -> &Config {
        &self.incumbent
    }

    /// The dynamic parameters' values at a step. They keep their limits and constraints.
    pub fn decide(&self, step: u64, metrics: &Metrics) -> Config {
        let progress = self.horizon.map_or(0.0, |horizon| step as f64 / horizon as f64);
        self.decide_at(progress, metrics)
    }

    pub(crate) fn decide_at(&self, progress: f64, metrics: &Metrics) -> Config {
        let position = progress.min(1.0) * (KNOTS - 1) as f64;
        let mut values = self.incumbent.clone();
        for (name, control) in &self.controls {
            let [before, after] =
                [position.floor(), position.ceil()].map(|k| control.knots[k as usize]);
            let reaction = |s: &Signal| Some(control.feedback.get(&s.name)? * s.read(metrics));
            let offset = before
                + position.fract() * (after - before)
                + self.signals.iter().filter_map(reaction).sum::<f64>();
            if offset != 0.0 {
                let parameter = &self.space.parameters()[name];
                let number = parameter.axis().number(self.origin(name) + offset);
                values.insert(name.clone(), parameter.value(number));
            }
        }
        self.space.repair_dynamic(&mut values, &self.incumbent);
        values.retain(|name, _| self.controls.contains_key(name));
        values
    }

    /// How many courses and feedback weights it has. With none it holds the incumbent.
    pub(crate) fn terms(&self) -> usize {
        let terms =
            |control: &Control| usize::from(control.knots != [0.0; KNOTS]) + control.feedback.len();
        self.controls.values().map(terms).sum()
    }

    /// Where the incumbent lies in the unit interval of a parameter's limits.
    pub(crate) fn origin(&self, name: &str) -> f64 {
        let parameter = &self.space.parameters()[name];
        parameter.number(&self.incumbent[name]).map_or(0.5, |number| parameter.axis().unit(number))
    }
}

/// The metrics that vary; if there are too many, those whose level says most about the score.
fn signals(traces: &[Trace]) -> Vec<Signal> {
    let mut by_name: BTreeMap<&str, BTreeMap<usize, Vec<f64>>> = BTreeMap::new();
    for (index, trace) in traces.iter().enumerate() {
        for (name, &value) in trace.exchanges.iter().flat_map(|exchange| &exchange.report.metrics) {
            if value.is_finite() {
                by_name.entry(name).or_default().entry(index).or_default().push(value);
            }
        }
    }
    let describe = |(name, by_run): (&str, BTreeMap<usize, Vec<f64>>)| {
        let values = stats::sorted(&by_run.values().flatten().copied().collect::<Vec<_>>());
        // Half the central 68% is the standard deviation of a bell, and ignores a loss's spikes.
        let central = (stats::quantile(&values, 0.84) - stats::quantile(&values, 0.16)) / 2.0;
        let spread = if central > 0.0 { central } else { stats::variance(&values).sqrt() };
        let pair = |(&run, values): (&usize, &Vec<f64>)| {
            Some((stats::mean(values), traces[run].run.score?))
        };
        let (levels, scores): (Vec<_>, Vec<_>) = by_run.iter().filter_map(pair).unzip();
        let signal = Signal { name: name.into(), median: stats::quantile(&values, 0.5), spread };
        spread.is_normal().then(|| (stats::correlation(&levels, &scores).abs(), signal))
    };
    let mut ranked: Vec<_> = by_name.into_iter().filter_map(describe).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().take(MOST_SIGNALS).map(|(_, signal)| signal).collect()
}
