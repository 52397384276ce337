//! Every logged decision as state, action, reward and next state, in the form that models take.

use std::collections::HashMap;
use std::ops::Range;

use dacd_models::{FOLDS, Observation, stats};
use dacd_study::Phase;

use super::greedy::Draw;
use super::inputs::{Input, levels, nearest_level};
use super::rewards::rewards;
use crate::policy::Rule;
use crate::{Policy, Trace};

#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    /// Its row in the columns.
    pub state: u32,
    /// None at the end of a run.
    pub next: Option<u32>,
    /// Whole runs are held out together.
    pub fold: u8,
    /// Whether its run held constants.
    pub is_constant: bool,
}

pub(super) struct Transitions {
    pub inputs: Vec<Input>,
    /// For each input, the bin of each distinct state.
    pub columns: Vec<Vec<u8>>,
    /// The inputs that vary.
    pub features: Vec<usize>,
    /// For each parameter, how many levels it has.
    pub levels: Vec<usize>,
    /// The steps of each run.
    pub runs: Vec<Range<usize>>,
    /// Whether runs end at a set time, so that what is left to earn depends on their progress.
    pub is_timed: bool,
    pub steps: Vec<Step>,
    /// Scaled to about 1.
    pub rewards: Vec<f64>,
    /// For each parameter, the level applied at each step.
    pub actions: Vec<Vec<u8>>,
    /// For each parameter, the steps at which a level was drawn evenly, each with that level.
    pub experiments: Vec<Vec<(usize, u8)>>,
}

impl Transitions {
    /// `policy` gives the parameters, the signals and the length of a run.
    pub fn of(policy: &Policy, traces: &[Trace]) -> Self {
        // A run from before a change of the space may hold values that now mean nothing.
        let is_usable =
            |trace: &&Trace| trace.values.values().flatten().all(|value| !value.is_nan());
        let (earlier, own): (Vec<_>, Vec<_>) =
            traces.iter().filter(is_usable).partition(|t| t.inherited);
        let rewards = [&own, &earlier]
            .into_iter()
            .flat_map(|study| scaled(rewards(study).concat()))
            .collect();
        let traces = [own, earlier].concat();

        let column = |value: &dyn Fn(&Trace, usize) -> f64| -> (Input, Vec<u8>) {
            let rows = traces.iter().flat_map(|t| (0..t.steps.len()).map(|row| value(t, row)));
            let values: Vec<f64> = rows.collect();
            let input = Input::of(&values);
            let bins = values.iter().map(|&value| input.bin(value)).collect();
            (input, bins)
        };
        let mut binned = vec![
            column(&|trace, row| policy.progress(trace.steps[row], &trace.instance)),
            column(&|trace, _| f64::from(trace.inherited)),
        ];
        for signal in policy.signals.iter() {
            binned.push(column(&|t, row| t.metrics.get(&signal.name).map_or(f64::NAN, |c| c[row])));
        }
        let (inputs, rows): (Vec<_>, Vec<Vec<u8>>) = binned.into_iter().unzip();

        let (mut columns, mut known) = (vec![Vec::new(); rows.len()], HashMap::new());
        let mut state = |row: usize| {
            *known.entry(rows.iter().map(|bins| bins[row]).collect::<Vec<_>>()).or_insert_with(
                || {
                    columns.iter_mut().zip(&rows).for_each(|(column, bins)| column.push(bins[row]));
                    columns[0].len() as u32 - 1
                },
            )
        };
        let (mut steps, mut runs) = (Vec::new(), Vec::new());
        for (index, trace) in traces.iter().enumerate() {
            let run = steps.len()..steps.len() + trace.steps.len();
            let states: Vec<u32> = run.clone().map(&mut state).collect();
            let (fold, is_constant) =
                ((index % usize::from(FOLDS)) as u8, trace.run.phase == Phase::Search);
            steps.extend((0..states.len()).map(|row| Step {
                state: states[row],
                next: states.get(row + 1).copied(),
                fold,
                is_constant,
            }));
            runs.push(run);
        }
        let varies =
            |&feature: &usize| columns[feature].iter().any(|&bin| bin != columns[feature][0]);
        let mut data = Self {
            features: (0..columns.len()).filter(varies).collect(),
            is_timed: is_timed(policy, &traces),
            levels: Vec::new(),
            actions: Vec::new(),
            experiments: Vec::new(),
            inputs,
            columns,
            runs,
            steps,
            rewards,
        };
        for (name, parameter) in policy.space.dynamic() {
            let levels = levels(parameter);
            let numbers = traces.iter().flat_map(|trace| &trace.values[name]);
            data.actions
                .push(numbers.map(|&n| nearest_level(parameter, &levels, n) as u8).collect());
            let runs = traces.iter().zip(&data.runs);
            data.experiments
                .push(runs.flat_map(|(t, run)| experiments(t, name, &levels, run.start)).collect());
            data.levels.push(levels.len());
        }
        data
    }

    /// An observation of an arm at a step.
    pub fn observe(&self, step: usize, arm: u8, target: f64) -> Observation {
        Observation { state: self.steps[step].state, arm, fold: self.steps[step].fold, target }
    }

    /// An observation of one arm at every step, for plain regression on the state.
    pub fn regress(&self, targets: &[f64]) -> Vec<Observation> {
        targets.iter().enumerate().map(|(step, &target)| self.observe(step, 0, target)).collect()
    }

    /// For each step, the sum of the values so many steps later in the same run.
    pub fn later(&self, values: &[f64], lags: Range<usize>) -> Vec<f64> {
        let sums = |run: &Range<usize>| {
            let mut rest = vec![0.0; run.len() + 1];
            (0..run.len())
                .rev()
                .for_each(|row| rest[row] = rest[row + 1] + values[run.start + row]);
            let (from, to, end) = (lags.start, lags.end, run.len());
            (0..end)
                .map(move |row| rest[(row + from).min(end)] - rest[row.saturating_add(to).min(end)])
        };
        self.runs.iter().flat_map(sums).collect()
    }
}

fn scaled(rewards: Vec<f64>) -> Vec<f64> {
    let size = stats::mean(&rewards.iter().map(|reward| reward.abs()).collect::<Vec<_>>());
    rewards.iter().map(|reward| if size > 0.0 { reward / size } else { 0.0 }).collect()
}

/// Whether most of the latest runs ended at the same progress.
fn is_timed(policy: &Policy, traces: &[&Trace]) -> bool {
    let end = |trace: &&Trace| policy.progress(trace.last_step.unwrap_or(0), &trace.instance);
    let ends = stats::sorted(&traces.iter().take(32).map(end).collect::<Vec<_>>());
    ends.is_empty() || stats::quantile(&ends, 0.25) >= 0.9 * stats::quantile(&ends, 0.75)
}

/// A run's even draws of a parameter's level, recomputed from its policy and its seed.
fn experiments(trace: &Trace, name: &str, among: &[f64], first: usize) -> Vec<(usize, u8)> {
    let found = || {
        let policy = trace.policy.as_ref()?;
        let Rule::Greedy(greedy) = &policy.rule else { return None };
        let exploration = greedy.exploration?;
        let (index, (_, parameter)) =
            policy.space.dynamic().enumerate().find(|(_, p)| p.0 == name)?;
        let draw = |(row, &step): (usize, &u64)| match exploration.draw(
            trace.run.seed,
            step,
            index,
            among.len(),
        ) {
            Some(Draw::Any(level)) if step >= parameter.warmup => Some((first + row, level as u8)),
            _ => None,
        };
        (levels(parameter) == among)
            .then(|| trace.steps.iter().enumerate().filter_map(draw).collect())
    };
    found().unwrap_or_default()
}
