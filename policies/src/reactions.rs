//! What a policy reacts to, found by asking it: in states that runs were in, one metric at a time
//! is moved through its usual range.

use std::collections::BTreeMap;

use dacd_models::stats;
use dacd_study::{Parameter, Reaction, Trend};

use crate::policy::Situation;
use crate::schedule::band;
use crate::signal::known;
use crate::{Policy, Trace};

/// How many states are probed, at most.
const STATES: usize = 64;
/// The quantiles that a metric is set to.
const QUANTILES: [f64; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];
/// A smaller move, as a share of the limits, is not worth telling.
const LEAST_STRENGTH: f64 = 0.01;
/// A reaction has a direction if at least this share of its movement goes that way.
const CLEAR_SHARE: f64 = 0.8;

impl Policy {
    /// The metrics and features that it watches, each with the least and the greatest value seen.
    pub fn watched(&self) -> impl Iterator<Item = (&str, [f64; 2])> {
        self.signals.iter().map(|signal| (signal.name.as_str(), signal.range))
    }
}

/// For each dynamic parameter, its reactions, strongest first.
pub(crate) fn reactions(policy: &Policy, traces: &[Trace]) -> BTreeMap<String, Vec<Reaction>> {
    let policy = &policy.frozen();
    let rows: Vec<_> =
        traces.iter().flat_map(|t| (0..t.steps.len()).map(move |row| (t, row))).collect();
    // Multiples of the golden ratio fall evenly, and never in time with runs of equal length.
    let pick =
        |index| rows[((index as f64 * 0.618_033_988_75).fract() * rows.len() as f64) as usize];
    let states: Vec<_> = (0..STATES.min(4 * rows.len())).map(pick).collect();
    let mut all: BTreeMap<_, Vec<_>> =
        policy.space.dynamic().map(|(name, _)| (name.clone(), Vec::new())).collect();
    for signal in policy.signals.iter() {
        let seen: Vec<_> = traces.iter().flat_map(|trace| known(trace, &signal.name)).collect();
        let seen = stats::sorted(&seen);
        let mut levels = match seen.is_empty() {
            true => continue,
            false => QUANTILES.map(|share| stats::quantile(&seen, share)).to_vec(),
        };
        levels.dedup();
        // A feature is constant over the runs of one instance, and a flag may be rare.
        if levels.len() == 1 {
            levels = signal.range.into();
        }
        let probe = |&(trace, row): &(&Trace, usize)| -> Vec<_> {
            let (mut metrics, step) = (trace.metrics_at(row), trace.steps[row]);
            let progress = policy.progress(step, &trace.instance);
            let decide = |&level: &f64| {
                metrics.insert(signal.name.clone(), level);
                policy.decide(Situation { step, progress, metrics: &metrics, seed: 0 }, None)
            };
            levels.iter().map(decide).collect()
        };
        let answers: Vec<_> = states.iter().map(probe).collect();
        for ((name, parameter), found) in policy.space.dynamic().zip(all.values_mut()) {
            let numbers = |configs: &Vec<dacd_study::Config>| -> Vec<f64> {
                configs.iter().filter_map(|config| parameter.number(&config[name])).collect()
            };
            let courses: Vec<_> = answers.iter().map(numbers).collect();
            found.extend(reaction(&signal.name, parameter, &levels, &courses));
        }
    }
    all.values_mut().for_each(|found| found.sort_by(|a, b| b.strength.total_cmp(&a.strength)));
    all
}

/// `courses` has, for each state, the parameter's number at each of the metric's `levels`.
fn reaction(
    metric: &str,
    parameter: &Parameter,
    levels: &[f64],
    courses: &[Vec<f64>],
) -> Option<Reaction> {
    let axis = parameter.axis();
    let unit = |number: f64| axis.unit(number) / (axis.unit(axis.high) - axis.unit(axis.low));
    let moves = courses
        .iter()
        .flat_map(|course| course.windows(2))
        .map(|pair| unit(pair[1]) - unit(pair[0]));
    let [up, down] = moves.fold([0.0; 2], |[up, down], m| [up + m.max(0.0), down - m.min(0.0)]);
    let span = |course: &Vec<f64>| {
        let sorted = stats::sorted(course);
        unit(sorted[sorted.len() - 1]) - unit(sorted[0])
    };
    let strength = stats::mean(&courses.iter().map(span).collect::<Vec<_>>());
    let trend = match up / (up + down) {
        share if share >= CLEAR_SHARE => Trend::Rises,
        share if share <= 1.0 - CLEAR_SHARE => Trend::Falls,
        _ => Trend::Mixed,
    };
    let point = |(index, &level): (usize, &f64)| {
        let numbers: Vec<_> = courses.iter().map(|course| course[index]).collect();
        Some((level, band(parameter, 0.0, &numbers)?.median))
    };
    let curve = levels.iter().enumerate().filter_map(point).collect();
    (strength >= LEAST_STRENGTH).then(|| Reaction { metric: metric.into(), strength, trend, curve })
}
