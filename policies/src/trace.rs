//! A run's reports as columns: what it saw, what it applied, and what it earned.

use std::collections::BTreeMap;
use std::sync::Arc;

use dacd_study::{
    Config, Exchange, History, Instance, Metrics, Report, Run, Space, limits, step_at,
};

use crate::Policy;

/// Some runs report at every step. Rows are merged in pairs to stay at or below this many.
const MOST_ROWS: usize = 4096;

/// A run as a row for each decision. A row lasts until the next. NaN stands for what is unknown.
#[derive(Debug, Clone)]
pub struct Trace {
    /// The run.
    pub run: Arc<Run>,
    /// The policy that steered it.
    pub policy: Option<Arc<Policy>>,
    /// Whether it is from the study that this one started from.
    pub(crate) inherited: bool,
    pub(crate) instance: Instance,
    /// Its final score, with higher better.
    pub(crate) gain: Option<f64>,
    /// The step of its last report.
    pub(crate) last_step: Option<u64>,
    /// Whether rows were merged, so that each stands for several reports.
    pub(crate) is_merged: bool,
    pub(crate) steps: Vec<u64>,
    /// What it earned during each row.
    pub(crate) rewards: Vec<f64>,
    /// Its latest score at the start of each row, with higher better.
    pub(crate) gains: Vec<f64>,
    /// The latest value of each metric and feature.
    pub(crate) metrics: BTreeMap<String, Vec<f64>>,
    /// Each dynamic parameter's place on its axis: as sent, unless the run said otherwise.
    pub(crate) values: BTreeMap<String, Vec<f64>>,
}

impl Trace {
    /// Reads a run's reports, which come in the order of their steps.
    pub fn read<E>(
        history: &History,
        run: Arc<Run>,
        instance: Instance,
        exchanges: impl Iterator<Item = Result<Exchange, E>>,
    ) -> Result<Self, E> {
        let space = &history.space;
        let (mut seen, mut sent) = (instance.features.clone(), run.config.clone());
        let mut trace = Self {
            gain: history.gain(&run),
            values: space.dynamic().map(|(name, _)| (name.clone(), Vec::new())).collect(),
            run,
            instance,
            policy: None,
            inherited: false,
            last_step: None,
            is_merged: false,
            steps: Vec::new(),
            rewards: Vec::new(),
            gains: Vec::new(),
            metrics: BTreeMap::new(),
        };
        let (mut gain, mut overridden) = (f64::NAN, Config::new());
        // A row covers `stride` reports, of which the last row has had `covered`.
        let (mut stride, mut covered) = (1, 1);
        for exchange in exchanges {
            let Exchange { report: Report { step, score, reward, metrics, applied }, sent: answer } =
                exchange?;
            if trace.steps.is_empty() && (step > 0 || reward.is_some_and(|reward| reward != 0.0)) {
                trace.push(space, 0, gain, &seen, &sent);
            }
            trace.earn(reward);
            overridden = applied;
            overridden.retain(|name, value| sent.get(name) != Some(value));
            if covered == 1 {
                trace.correct(space, &overridden);
            }
            for (name, value) in metrics {
                if !value.is_nan() && (seen.len() < 2 * limits::METRICS || seen.contains_key(&name))
                {
                    seen.insert(name, value);
                }
            }
            gain = score.filter(|s| s.is_finite()).map_or(gain, |s| history.direction.orient(s));
            sent.extend(answer);
            trace.last_step = Some(step);
            if covered < stride {
                covered += 1;
                continue;
            }
            if trace.steps.len() == MOST_ROWS {
                trace.halve();
                stride *= 2;
            }
            trace.push(space, step, gain, &seen, &sent);
            covered = 1;
        }
        if trace.steps.is_empty() {
            trace.push(space, 0, gain, &seen, &sent);
        }
        // No report follows the last, so what was overridden before it is taken to stay so.
        trace.correct(space, &overridden);
        trace.earn(trace.run.reward);
        Ok(trace)
    }

    fn push(&mut self, space: &Space, step: u64, gain: f64, seen: &Metrics, sent: &Config) {
        for (name, &value) in seen {
            if !self.metrics.contains_key(name) {
                self.metrics.insert(name.clone(), vec![f64::NAN; self.steps.len()]);
            }
            self.metrics.get_mut(name).into_iter().for_each(|column| column.push(value));
        }
        self.values.values_mut().for_each(|column| column.push(f64::NAN));
        self.steps.push(step);
        self.rewards.push(0.0);
        self.gains.push(gain);
        self.correct(space, sent);
    }

    /// Sets values of the last row.
    fn correct(&mut self, space: &Space, values: &Config) {
        for (name, column) in &mut self.values {
            if let (Some(value), Some(last)) = (values.get(name), column.last_mut()) {
                *last = space.parameters()[name].number(value).unwrap_or(f64::NAN);
            }
        }
    }

    fn earn(&mut self, reward: Option<f64>) {
        if let (Some(reward), Some(last)) =
            (reward.filter(|r| r.is_finite()), self.rewards.last_mut())
        {
            *last += reward.clamp(-limits::MAGNITUDE, limits::MAGNITUDE);
        }
    }

    fn halve(&mut self) {
        self.is_merged = true;
        self.rewards = self.rewards.chunks(2).map(|pair| pair.iter().sum()).collect();
        self.steps = self.steps.iter().copied().step_by(2).collect();
        for column in
            self.metrics.values_mut().chain(self.values.values_mut()).chain([&mut self.gains])
        {
            *column = column.iter().copied().step_by(2).collect();
        }
    }

    /// The same, as a run of the study that this one started from.
    pub fn inherit(self) -> Self {
        Self { inherited: true, ..self }
    }

    /// How many numbers it holds.
    pub fn size(&self) -> usize {
        self.steps.len() * (3 + self.metrics.len() + self.values.len())
    }

    /// The row in force at a step.
    pub(crate) fn row_at(&self, step: u64) -> usize {
        self.steps.partition_point(|&start| start <= step).saturating_sub(1)
    }

    /// The row in force at a share of the run, given the study's usual length.
    pub(crate) fn row_by(&self, progress: f64, horizon: Option<u64>) -> usize {
        self.row_at(step_at(progress, self.instance.steps.or(horizon).unwrap_or(0)))
    }

    /// The metrics known at a row.
    pub(crate) fn metrics_at(&self, row: usize) -> Metrics {
        let known = self.metrics.iter().filter(|(_, column)| !column[row].is_nan());
        known.map(|(name, column)| (name.clone(), column[row])).collect()
    }
}
