//! The confirmation's error rate, power and bookkeeping, by simulation.

use std::sync::Arc;

use dacd_models::{Random, stream};
use dacd_policies::confirmation;
use dacd_study::{
    Config, Confirmation, Declaration, Direction, History, Phase, PolicyId, Run, RunId, Spec,
    Verdict, Winner,
};
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

fn history(direction: Direction, pairs: &[[f64; 2]]) -> History {
    let space = Spec::new("s", 1).with("x", Declaration::float(0.0, 1.0)).check().unwrap();
    let mut history = History::new(space, direction);
    pairs.iter().for_each(|&pair| add(&mut history, 0, pair));
    history
}

/// Adds a run of the incumbent and one of the policy.
fn add(history: &mut History, round: usize, pair: [f64; 2]) {
    for (score, policy) in pair.into_iter().zip([None, Some(PolicyId(0))]) {
        let run = Run::new(RunId(history.runs.len()), 0, Config::new());
        let mut run = Run { phase: Phase::Confirm, round: Some(round), policy, ..run };
        run.finish(score);
        history.runs.push(Arc::new(run));
    }
}

/// Confirms as the daemon does, stopping at the first verdict.
fn confirm(attempt: usize, pairs: u64, mut draw: impl FnMut() -> [f64; 2]) -> Confirmation {
    let mut history = history(Direction::Maximize, &[]);
    loop {
        add(&mut history, attempt, draw());
        let result = confirmation(&history, attempt, attempt, 2 * pairs, true).unwrap();
        if result.verdict != Verdict::Undecided || result.incumbent.n as u64 == pairs {
            return result;
        }
    }
}

fn normal(random: &mut Random) -> f64 {
    random.sample(StandardNormal)
}

#[test]
fn without_a_gain_repeated_confirmations_seldom_say_better() {
    let noises: [fn(&mut Random) -> f64; 3] =
        [normal, |random| random.sample(Exp1), |random| f64::from(random.random_bool(0.5))];
    for (kind, noise) in noises.into_iter().enumerate() {
        let mut random = stream(0, kind as u64);
        let mut says_better = |attempt| {
            let result =
                confirm(attempt, [10, 19, 4][attempt], || [0; 2].map(|_| noise(&mut random)));
            result.verdict == Verdict::Better
        };
        let fooled = (0..1000).filter(|_| (0..3).any(&mut says_better)).count();
        assert!(fooled <= 50, "noise {kind}: {fooled} of 1,000");
    }
}

#[test]
fn the_interval_covers_a_true_gain_and_a_large_one_stops_early() {
    let mut random = stream(1, 0);
    let mut study =
        |gain: f64| confirm(0, 19, || [normal(&mut random), gain + normal(&mut random)]);
    let results: Vec<_> = (0..500).map(|_| study(1.0)).collect();
    let covers =
        |r: &&Confirmation| r.difference.unwrap().ci.is_some_and(|ci| ci[0] < 1.0 && 1.0 < ci[1]);
    assert!(results.iter().filter(covers).count() >= 470);
    // A t-test with no early looks has a power of 85% here.
    assert!(results.iter().filter(|r| r.verdict == Verdict::Better).count() >= 390);
    assert!(study(5.0).incumbent.n < 12);
    assert_eq!(study(-5.0).verdict, Verdict::Worse);
}

#[test]
fn the_runs_it_would_take_do_decide() {
    let scores = [[-1.0, -0.5], [0.0, 0.5], [1.0, 1.5]];
    let result = confirmation(&history(Direction::Maximize, &scores), 0, 0, 6, true).unwrap();
    assert_eq!((result.verdict, result.winner), (Verdict::Undecided, Winner::Dynamic));
    let (pairs, mut random) = (result.runs_to_decide.unwrap() / 2, stream(2, 0));
    let mut again = || confirm(1, pairs, || [normal(&mut random), 0.5 + normal(&mut random)]);
    let decided = (0..200).filter(|_| again().verdict == Verdict::Better).count();
    assert!((145..=180).contains(&decided), "{decided} of 200, with {pairs} pairs");
}

#[test]
fn when_minimising_a_lower_score_is_a_positive_difference() {
    let scores = [[5.0, 3.0], [5.1, 3.1], [4.9, 2.9]];
    let result = confirmation(&history(Direction::Minimize, &scores), 0, 0, 6, true).unwrap();
    let means = [Some(result.incumbent), result.policy, result.difference].map(|e| e.unwrap().mean);
    assert!(
        means.iter().zip([5.0, 3.0, 2.0]).all(|(mean, expected)| (mean - expected).abs() < 1e-9)
    );
    assert_eq!((result.verdict, result.winner), (Verdict::Better, Winner::Dynamic));
}

#[test]
fn a_policy_does_not_win_by_diverging_when_it_would_do_badly() {
    let scores = [[0.9, 1.0], [0.1, f64::NAN], [0.9, 1.0], [0.8, f64::NAN]];
    let result = confirmation(&history(Direction::Maximize, &scores), 0, 0, 8, true).unwrap();
    assert_eq!((result.policy.unwrap().failed, result.winner), (2, Winner::Static));
}

#[test]
fn results_behind_a_running_run_wait_for_it() {
    let mut history = history(Direction::Maximize, &[[0.0, 1.0]; 8]);
    Arc::make_mut(&mut history.runs[5]).state = dacd_study::RunState::Running;
    assert_eq!(confirmation(&history, 0, 0, 16, true).unwrap().difference.unwrap().n, 2);
}

#[test]
fn under_iqm_a_static_studys_score_and_interval_are_scipys_for_a_trimmed_mean() {
    let scores = [3.1, -20.0, 2.2, 4.5, 3.3, 2.9, 9.0, 3.8, 2.5, 3.0, 4.1, 0.4];
    let mut history = history(Direction::Minimize, &scores.map(|score| [score; 2]));
    history.aggregate = dacd_study::Aggregate::Iqm;
    let with_policy = confirmation(&history, 0, 0, 24, true).unwrap().incumbent;
    assert!((with_policy.mean - 18.8 / 12.0).abs() < 1e-9);
    history.runs.retain(|run| run.policy.is_none());
    let found = confirmation(&history, 0, 0, 12, false).unwrap().incumbent;
    let [low, high] = found.ci.unwrap();
    for (found, expected) in [(found.mean, 3.1), (low, 2.264_935_49), (high, 3.935_064_51)] {
        assert!((found - expected).abs() < 1e-6, "{found} against {expected}");
    }
}
