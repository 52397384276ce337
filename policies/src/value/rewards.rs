//! Rewards that add up to the score. What a run reports need not: it may leave out that every step
//! costs time, or have little to do with the score at all.

use dacd_models::stats;

use crate::Trace;

/// Fewer complete runs than this say nothing about how rewards and scores go together.
const FEWEST_RUNS: usize = 4;
/// A fit that explains less of the scores' variance than this is not used.
const LEAST_FIT: f64 = 0.25;

/// The score as `reward · Σ rewards + step · steps + a constant`.
#[derive(Debug, Clone, Copy, Default)]
struct Exchange {
    reward: f64,
    step: f64,
    /// The share of the scores' variance that this explains.
    fit: f64,
}

/// How many steps each row lasts. The last is taken to be like the one before.
fn durations(trace: &Trace) -> impl Iterator<Item = f64> {
    let gaps = trace.steps.windows(2).map(|pair| (pair[1] - pair[0]) as f64);
    gaps.clone().chain([gaps.last().unwrap_or(1.0)])
}

fn exchange(traces: &[&Trace]) -> Exchange {
    let complete = || traces.iter().filter(|trace| trace.gain.is_some());
    let gains: Vec<f64> = complete().filter_map(|trace| trace.gain).collect();
    let returns: Vec<f64> = complete().map(|trace| trace.rewards.iter().sum()).collect();
    let lengths: Vec<f64> = complete().map(|trace| durations(trace).sum()).collect();
    let rewarded = complete().flat_map(|trace| &trace.rewards).filter(|&&reward| reward != 0.0);
    let is_stepwise = rewarded.count() > gains.len();
    let [of_gains, of_returns, of_lengths] =
        [&gains, &returns, &lengths].map(|v| stats::variance(v).sqrt());
    if gains.len() < FEWEST_RUNS {
        return Exchange::default();
    }
    if of_gains == 0.0 {
        return Exchange {
            reward: 1.0,
            step: 0.0,
            fit: f64::from(is_stepwise && of_returns == 0.0),
        };
    }
    let by_return = if is_stepwise { stats::correlation(&returns, &gains) } else { 0.0 };
    let (by_length, mutual) =
        (stats::correlation(&lengths, &gains), stats::correlation(&returns, &lengths));
    // Least squares on standardised columns: rewards alone, length alone, and both.
    let apart = 1.0 - mutual * mutual;
    let both = [(by_return - mutual * by_length) / apart, (by_length - mutual * by_return) / apart];
    let mut best = Exchange::default();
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
            best = Exchange {
                reward: scaled(reward, of_returns),
                step: scaled(step, of_lengths),
                fit,
            };
        }
    }
    best
}

/// The share of the scores' variance that the rewards of single steps explain, in the study's own runs.
pub(crate) fn alignment(traces: &[Trace]) -> f64 {
    exchange(&traces.iter().filter(|trace| !trace.inherited).collect::<Vec<_>>()).fit
}

/// What each row of each of one study's runs earned. With no rewards to go by, that is the rise of
/// the score. A failed run ends by losing enough to be the worst.
pub(super) fn rewards(traces: &[&Trace]) -> Vec<Vec<f64>> {
    let exchange = exchange(traces);
    let is_rewarded = traces.iter().flat_map(|trace| &trace.rewards).any(|&reward| reward != 0.0);
    let earned = |trace: &&Trace| -> Vec<f64> {
        if exchange.fit > 0.0 {
            let rows = trace.rewards.iter().zip(durations(trace));
            return rows
                .map(|(reward, steps)| exchange.reward * reward + exchange.step * steps)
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
