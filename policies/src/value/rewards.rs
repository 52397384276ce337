//! Rewards that add up to the score. What a run reports need not: it may leave out that every step
//! costs time, or have little to do with the score at all.

use std::collections::BTreeMap;

use dacd_models::stats;

use crate::Trace;

/// Fewer complete runs than this say nothing about how rewards and scores go together.
const FEWEST_RUNS: usize = 4;
/// A fit that explains less of the scores' variance than this is not used.
pub(crate) const LEAST_FIT: f64 = 0.25;

/// The score as `reward · Σ rewards + step · steps + a constant`.
#[derive(Debug, Clone, Copy, Default)]
struct Terms {
    reward: f64,
    step: f64,
    /// The share of the scores' variance that this explains.
    fit: f64,
}

/// How many steps each row lasts. The last is taken to be like the one before.
fn durations(trace: &Trace) -> impl Iterator<Item = f64> {
    let gaps = trace.steps.windows(2).map(|pair| (pair[1] - pair[0]) as f64);
    gaps.clone().chain([gaps.clone().next_back().unwrap_or(1.0)])
}

/// Values less their instance's mean, since what differs between instances is no doing of a policy.
/// Where most instances have had one run, that would leave nothing, and they stay as they are.
fn within_instances<'a>(
    values: impl Iterator<Item = (&'a Option<String>, f64)> + Clone,
) -> Vec<f64> {
    let mut groups = BTreeMap::<_, Vec<f64>>::new();
    values.clone().for_each(|(instance, value)| groups.entry(instance).or_default().push(value));
    let is_repeated = values.clone().count() >= 2 * groups.len();
    let level = |own: &Vec<f64>| if stats::variance(own) > 0.0 { stats::mean(own) } else { own[0] };
    let levels: BTreeMap<_, _> =
        groups.iter().map(|(instance, own)| (*instance, level(own))).collect();
    values
        .map(|(instance, value)| if is_repeated { value - levels[instance] } else { value })
        .collect()
}

fn terms(traces: &[&Trace]) -> Terms {
    let complete = || traces.iter().filter(|trace| trace.gain.is_some());
    let column = |value: fn(&Trace) -> f64| {
        within_instances(complete().map(move |t| (&t.run.instance, value(t))))
    };
    let gains = column(|trace| trace.gain.unwrap_or_default());
    let returns = column(|trace| trace.rewards.iter().sum());
    // A length that an instance sets is no result of the run.
    let lengths =
        column(|trace| if trace.instance.steps.is_some() { 0.0 } else { durations(trace).sum() });
    let rewarded = complete().flat_map(|trace| &trace.rewards).filter(|&&reward| reward != 0.0);
    let is_stepwise = rewarded.count() > gains.len();
    let [of_gains, of_returns, of_lengths] =
        [&gains, &returns, &lengths].map(|v| stats::variance(v).sqrt());
    if gains.len() < FEWEST_RUNS {
        return Terms::default();
    }
    if of_gains == 0.0 {
        return Terms { reward: 1.0, step: 0.0, fit: f64::from(is_stepwise && of_returns == 0.0) };
    }
    let by_return = if is_stepwise { stats::correlation(&returns, &gains) } else { 0.0 };
    let (by_length, mutual) =
        (stats::correlation(&lengths, &gains), stats::correlation(&returns, &lengths));
    // Least squares on standardised columns: rewards alone, length alone, and both.
    let apart = 1.0 - mutual * mutual;
    let both = [(by_return - mutual * by_length) / apart, (by_length - mutual * by_return) / apart];
    let mut best = Terms::default();
    for [reward, step] in [[by_return, 0.0], [0.0, by_length]]
        .into_iter()
        .chain((is_stepwise && apart > 1e-6).then_some(both))
    {
        let fit = reward * by_return + step * by_length;
        // A fit must halve what is left unexplained, to replace a simpler one.
        let is_better = best.fit == 0.0 || 1.0 - fit < (1.0 - best.fit) / 2.0 - 1e-9;
        if reward >= 0.0 && fit >= LEAST_FIT && is_better {
            let scaled = |weight: f64, spread: f64| {
                if weight == 0.0 { 0.0 } else { weight * of_gains / spread }
            };
            best =
                Terms { reward: scaled(reward, of_returns), step: scaled(step, of_lengths), fit };
        }
    }
    best
}

/// The share of the scores' variance that the rewards of single steps explain, in the study's own runs.
pub(crate) fn alignment(traces: &[Trace]) -> f64 {
    terms(&traces.iter().filter(|trace| !trace.inherited).collect::<Vec<_>>()).fit
}

/// What each row of each of one study's runs earned. With no rewards to go by, that is the rise of
/// the score. A failed run ends by losing enough to be the worst.
pub(super) fn rewards(traces: &[&Trace]) -> Vec<Vec<f64>> {
    let terms = terms(traces);
    let is_rewarded = traces.iter().flat_map(|trace| &trace.rewards).any(|&reward| reward != 0.0);
    let earned = |trace: &&Trace| -> Vec<f64> {
        if terms.fit > 0.0 {
            let rows = trace.rewards.iter().zip(durations(trace));
            return rows
                .map(|(reward, steps)| terms.reward * reward + terms.step * steps)
                .collect();
        }
        if is_rewarded {
            return trace.rewards.clone();
        }
        let gains = trace.gains.iter().copied().chain([trace.gain.unwrap_or(f64::NAN)]);
        let level = |last: &mut f64, gain: f64| {
            let before = std::mem::replace(
                last,
                if gain.is_nan() { *last } else { gain.clamp(-1e100, 1e100) },
            );
            Some(*last - before)
        };
        gains.scan(0.0, level).skip(1).collect()
    };
    let mut rewards: Vec<Vec<f64>> = traces.iter().map(earned).collect();
    let complete = rewards.iter().zip(traces).filter(|(_, trace)| trace.gain.is_some());
    let returns: Vec<f64> = complete.map(|(rewards, _)| rewards.iter().sum()).collect();
    let worst =
        returns.iter().copied().fold(f64::INFINITY, f64::min) - stats::variance(&returns).sqrt();
    for (rewards, _) in rewards.iter_mut().zip(traces).filter(|(_, trace)| trace.gain.is_none()) {
        let loss = (rewards.iter().sum::<f64>() - worst).max(0.0);
        rewards.last_mut().into_iter().for_each(|last| *last -= loss);
    }
    rewards
}
