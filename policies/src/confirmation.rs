//! The confirmation: the incumbent against the policy on fresh seeds, with an honest interval.
//!
//! The error rate is split in two. A fifth pays for a test that may be looked at after every pair
//! of runs, so that a clear result ends the study early. The rest pays for Welch's test at the
//! planned end, which so keeps nearly all its power.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use dacd_models::stats::{self, Student};
use dacd_study::{Aggregate, Confirmation, Estimate, History, Phase, Run, Verdict, Winner};

/// The two-sided error rate of a study's first confirmation. Each further one gets half of the
/// last, so a policy with no gain is ever called better with a probability of at most this.
const ERROR_RATE: f64 = 0.05;
/// The part of it spent on stopping early.
const EARLY_SHARE: f64 = 0.2;
/// The chance of a verdict that `runs_to_decide` aims for.
const POWER: f64 = 0.8;
/// With fewer runs an arm, scores that do not vary may be chance, not certainty.
const FEWEST_ALIKE: usize = 3;

/// How far below the incumbent a score counts as a collapse, in the larger of its noise and the
/// policy's lead.
const COLLAPSE_DEPTH: f64 = 6.0;

/// Judges the confirmation runs of a round; `None` until each arm has a result. `attempt` counts
/// the study's earlier confirmations of a policy, and `planned` is this one's number of runs.
pub fn confirmation(
    history: &History,
    round: usize,
    attempt: usize,
    planned: u64,
    has_policy: bool,
) -> Option<Confirmation> {
    let runs = history.runs.iter().map(|run| &**run);
    let runs =
        runs.filter(|r| r.round == Some(round) && r.phase == Phase::Confirm && r.spends_budget());
    // Only results with no running run before them count, or quick runs would be favoured.
    let arm = |dynamic: bool| -> Vec<&Run> {
        let arm = runs.clone().filter(|run| run.policy.is_some() == dynamic);
        arm.take_while(|run| run.state.is_finished()).collect()
    };
    let (mut fixed, mut steered) = (arm(false), arm(true));
    let at_end = (fixed.len() + steered.len()) as u64 >= planned;
    // Runs on one instance are alike, so both arms must have the same ones, and compare in pairs.
    let is_paired = has_policy && fixed.iter().any(|run| run.instance.is_some());
    if is_paired {
        (fixed, steered) = pairs(fixed, steered);
    } else if has_policy && !at_end {
        let pairs = fixed.len().min(steered.len());
        fixed.truncate(pairs);
        steered.truncate(pairs);
    }
    let failures =
        [&fixed, &steered].map(|arm| arm.iter().filter(|run| run.score.is_none()).count());
    let failed = failures[0] + failures[1];
    let (fixed, steered) = (gains(history, &fixed), gains(history, &steered));
    // A policy is learned for its mean, and is tested on that.
    let is_trimmed = history.aggregate == Aggregate::Iqm && !has_policy;
    let score = |gains: &[f64], failed| {
        let student = if is_trimmed { Student::of_middle_half(gains) } else { Student::of(gains) };
        let mean = history.direction.orient(student.map_or(stats::mean(gains), |s| s.mean));
        let margin = student.filter(|_| failed < gains.len()).map(|s| s.margin(ERROR_RATE));
        (!gains.is_empty()).then(|| Estimate { failed, ..estimate(mean, margin, gains.len()) })
    };

    let alpha = ERROR_RATE / 2f64.powi(attempt.min(30) as i32);
    let policy = score(&steered, failures[1]);
    let collapses =
        if policy.is_some() { collapse_variance(history, &fixed, &steered) } else { 0.0 };
    let difference = policy.map(|_| Estimate {
        failed,
        ..difference(&fixed, &steered, is_paired, collapses, alpha, at_end)
    });
    let verdict = match difference.and_then(|difference| difference.ci) {
        Some([low, _]) if low > 0.0 => Verdict::Better,
        Some([_, high]) if high < 0.0 => Verdict::Worse,
        _ => Verdict::Undecided,
    };
    let ahead = difference.is_some_and(|difference| difference.mean > 0.0);
    let undecided = verdict == Verdict::Undecided;
    Some(Confirmation {
        incumbent: score(&fixed, failures[0])?,
        policy,
        difference,
        level: 1.0 - alpha,
        verdict,
        winner: if ahead { Winner::Dynamic } else { Winner::Static },
        iqm: is_trimmed,
        runs_to_decide: undecided
            .then(|| runs_to_decide(&fixed, &steered, is_paired, collapses, alpha / 2.0))
            .flatten(),
    })
}

/// Each run of the incumbent with the earliest free run of the policy on the same instance.
fn pairs<'a>(fixed: Vec<&'a Run>, mut steered: Vec<&'a Run>) -> (Vec<&'a Run>, Vec<&'a Run>) {
    let pair = |run: &'a Run| {
        let partner = steered.iter().position(|other| other.instance == run.instance)?;
        Some((run, steered.remove(partner)))
    };
    fixed.into_iter().filter_map(pair).unzip()
}

fn differences(fixed: &[f64], steered: &[f64]) -> Vec<f64> {
    steered.iter().zip(fixed).map(|(a, b)| a - b).collect()
}

/// The score that a confirmation counts for a failed run: the study's worst outcome.
pub fn failure_score(history: &History) -> f64 {
    let outcomes = history.outcomes(&[Phase::Search, Phase::Control, Phase::Confirm]);
    // Outcomes leave out what an instance adds, so a hard one's real scores can lie below them all.
    let on_instances = outcomes.iter().filter(|outcome| outcome.run.instance.is_some());
    let real = on_instances.filter_map(|outcome| history.gain(outcome.run));
    let gains = outcomes.iter().map(|outcome| outcome.gain).chain(real);
    history.direction.orient(gains.fold(f64::INFINITY, f64::min))
}

/// The gains of finished runs, failed ones included.
fn gains(history: &History, runs: &[&Run]) -> Vec<f64> {
    let failure = LazyCell::new(|| history.direction.orient(failure_score(history)));
    runs.iter().map(|run| history.gain(run).unwrap_or_else(|| *failure)).collect()
}

fn estimate(mean: f64, margin: Option<f64>, n: usize) -> Estimate {
    Estimate { mean, ci: margin.map(|margin| [mean - margin, mean + margin]), n, failed: 0 }
}

/// The variance that collapses add to a policy's scores, judged by the control runs most like it,
/// the latest. A short confirmation can easily miss every collapse, and would then be far too sure.
fn collapse_variance(history: &History, fixed: &[f64], steered: &[f64]) -> f64 {
    let runs = history.runs.iter().rev().map(|run| &**run);
    let control: Vec<_> = runs.filter(|r| r.phase == Phase::Control && r.is_evidence()).collect();
    let latest = &control[..(control.len() * 2).div_ceil(3)];
    let (level, noise) = (stats::mean(steered), stats::variance(fixed).sqrt());
    // Worse than the incumbent, by far more than its noise and the policy's lead could explain.
    let floor = stats::mean(fixed) - COLLAPSE_DEPTH * noise.max(level - stats::mean(fixed));
    let mut gains = gains(history, latest);
    // Instances differ in level, so a run on one is judged against the others there.
    let mut by_instance = BTreeMap::<_, Vec<usize>>::new();
    let named =
        latest.iter().enumerate().filter_map(|(row, run)| Some((row, run.instance.as_ref()?)));
    named.for_each(|(row, name)| by_instance.entry(name).or_default().push(row));
    for rows in by_instance.values() {
        let usual = stats::quantile(
            &stats::sorted(&rows.iter().map(|&row| gains[row]).collect::<Vec<_>>()),
            0.5,
        );
        rows.iter().for_each(|&row| gains[row] += level - usual);
    }
    let squares = gains
        .into_iter()
        .filter(|&gain| gain < floor)
        .fold(0.0, |sum, gain| sum + (level - gain).powi(2));
    squares / latest.len().max(1) as f64
}

fn difference(
    fixed: &[f64],
    steered: &[f64],
    is_paired: bool,
    least_variance: f64,
    alpha: f64,
    at_end: bool,
) -> Estimate {
    let pairs = fixed.len().min(steered.len());
    let doubt = |test: Student| test.no_surer_than((least_variance / pairs as f64).sqrt());
    let paired = Student::of(&differences(fixed, steered));
    let margin = if at_end {
        let test = if is_paired { paired } else { Student::difference(steered, fixed) }.map(doubt);
        let test = test.filter(|test| test.error > 0.0 || pairs >= FEWEST_ALIKE);
        test.map(|test| test.margin(alpha * (1.0 - EARLY_SHARE)))
    } else {
        paired.map(doubt).and_then(|test| test.anytime_margin(alpha * EARLY_SHARE))
    };
    estimate(stats::mean(steered) - stats::mean(fixed), margin, pairs)
}

/// The size of a confirmation that would show the difference seen, if it is real.
fn runs_to_decide(
    fixed: &[f64],
    steered: &[f64],
    is_paired: bool,
    least_variance: f64,
    alpha: f64,
) -> Option<u64> {
    let gap = Student::difference(steered, fixed).filter(|test| test.mean != 0.0)?.mean;
    let critical = stats::normal_quantile(1.0 - alpha * (1.0 - EARLY_SHARE) / 2.0);
    let z = critical + stats::normal_quantile(POWER);
    let variance = match is_paired {
        true => stats::variance(&differences(fixed, steered)),
        false => stats::variance(fixed) + stats::variance(steered),
    };
    let pairs = (z / gap).powi(2) * variance.max(least_variance);
    // The second term is Guenther's allowance for estimating the variance.
    let pairs = (pairs + critical * critical / 4.0).ceil().max(FEWEST_ALIKE as f64);
    // A smaller confirmation would not be allowed to replace this one.
    Some((2.0 * pairs).max((fixed.len() + steered.len()) as f64) as u64)
}
