//! A policy as people want to see it: each parameter over training, with its spread across runs.

use dacd_models::stats;
use dacd_study::{Band, Instance, Parameter, Report, Schedule, Space};

use crate::policy::Rule;
use crate::reactions::reactions;
use crate::{Helm, Policy, Trace};

/// Progress is cut into an interval for each report, but into at least and at most this many.
const INTERVALS: (u64, u64) = (20, 200);

/// Fewer, if all parameters together would have more points than this.
const MOST_BANDS: u64 = 4000;

/// The values that these runs applied. They followed `policy`, or held constants if there is none.
pub fn own_schedule(space: &Space, policy: Option<&Policy>, traces: &[Trace]) -> Schedule {
    let mut schedule = Schedule { runs: traces.len(), ..Schedule::default() };
    let horizon = policy
        .and_then(|policy| policy.horizon)
        .or(traces.iter().filter_map(|t| t.last_step).max());
    let mut lengths = traces.iter().map(|trace| trace.instance.steps.or(horizon));
    let first = lengths.next().unwrap_or(horizon);
    schedule.steps = first.filter(|_| lengths.all(|length| length == first));
    let gap =
        traces.first().and_then(|trace| trace.steps.windows(2).map(|pair| pair[1] - pair[0]).max());
    let reports = first.zip(gap).and_then(|(steps, gap)| steps.checked_div(gap));
    let intervals = reports
        .unwrap_or(0)
        .min(MOST_BANDS / space.dynamic().count().max(1) as u64)
        .clamp(INTERVALS.0, INTERVALS.1);
    for (name, parameter) in space.dynamic() {
        let band = |index| {
            let progress = index as f64 / intervals as f64;
            let at = |trace: &Trace| Some(trace.values.get(name)?[trace.row_by(progress, horizon)]);
            let numbers: Vec<_> = traces.iter().filter_map(at).filter(|n| !n.is_nan()).collect();
            band(parameter, progress, &numbers)
        };
        schedule.parameters.insert(name.clone(), (0..=intervals).filter_map(band).collect());
        let incumbent = policy.and_then(|policy| policy.incumbent.get(name));
        schedule.incumbent.extend(incumbent.map(|value| (name.clone(), value.clone())));
    }
    if let Some(policy) = policy {
        (schedule.learner, schedule.reacts_to) = (policy.learner, reactions(policy, traces));
        if let Rule::Lineage(lineage) = &policy.rule {
            schedule.lineage = lineage.legs();
        }
    }
    schedule
}

/// What a policy would have done with other runs' metrics, had they been on `instance` if given.
pub fn replayed_schedule(
    policy: &Policy,
    traces: &[Trace],
    instance: Option<&Instance>,
) -> Schedule {
    let policy = &policy.frozen();
    let replay = |trace: &Trace| {
        let mut trace = trace.clone();
        if let Some(instance) = instance {
            let [from, to] = [&trace.instance, instance].map(|i| i.steps.or(policy.horizon));
            let stretch = from.zip(to).map_or(1.0, |(from, to)| to as f64 / from as f64);
            trace.steps.iter_mut().for_each(|step| *step = (*step as f64 * stretch).round() as u64);
            for (name, &value) in &instance.features {
                trace.metrics.insert(name.clone(), vec![value; trace.steps.len()]);
            }
            trace.instance = instance.clone();
        }
        let mut helm = Helm::new(policy, &trace.instance, trace.run.seed);
        trace.values = policy.space.dynamic().map(|(name, _)| (name.clone(), Vec::new())).collect();
        for (row, &step) in trace.steps.iter().enumerate() {
            let report = Report { metrics: trace.metrics_at(row), ..Report::at(step) };
            helm.steer(policy, &trace.instance, trace.run.seed, &report);
            for ((name, parameter), column) in policy.space.dynamic().zip(trace.values.values_mut())
            {
                column.push(parameter.number(&helm.values[name]).unwrap_or(f64::NAN));
            }
        }
        trace
    };
    let traces: Vec<_> = traces.iter().map(replay).collect();
    Schedule { replayed: true, ..own_schedule(&policy.space, Some(policy), &traces) }
}

/// Quantiles are values that really occurred, so whole numbers and choices stay what they are.
pub(crate) fn band(parameter: &Parameter, progress: f64, numbers: &[f64]) -> Option<Band> {
    let (sorted, last) = (stats::sorted(numbers), numbers.len().checked_sub(1)?);
    let [low, median, high] = [0.1, 0.5, 0.9].map(|share| {
        let number = sorted[(share * last as f64).round() as usize];
        // A run may have applied a number outside the limits.
        parameter.scales().map_or_else(|| parameter.value(number), |(scale, _)| scale.value(number))
    });
    Some(Band { progress, median, low, high })
}
