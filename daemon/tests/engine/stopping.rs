//! Stopping search runs early.

use dacd_protocol::{Assignment, Reply, Request};
use dacd_study::{Phase, Report, Run, RunState};

use crate::simulator::{STUDY, Simulator, number};

const RULES: [&str; 3] = ["median", "halving", "hyperband"];

/// Trains for 90 steps, or until told to stop. Each run reports at an interval of its own.
pub fn train(
    simulator: &mut Simulator,
    run: &Assignment,
    obeys: bool,
    curve: fn(f64, f64) -> f64,
) -> f64 {
    let score = |step: u64| curve(number(&run.config, "x"), step as f64 / 90.0);
    let is_told = |&step: &u64| {
        let report = Report::at(step).score(score(step));
        let reply = simulator.ask(Request::Report { run: run.run.clone(), report });
        obeys && matches!(reply, Reply::Values { stop: true, .. })
    };
    score((0..90).step_by(2 + run.seed as usize % 8).find(is_told).unwrap_or(90))
}

/// The search runs of a study, and whether `explain` calls its scores at a third predictive.
fn study(keys: &str, obeys: bool, curve: fn(f64, f64) -> f64) -> (Vec<Run>, bool) {
    let space = "space.x = { low = 0, high = 1 }";
    let mut simulator =
        Simulator::with(&format!("runs = 70\nsampler = 'random'\nrefine = false\n{keys}\n{space}"));
    simulator.work(100, |simulator, run| train(simulator, run, obeys, curve));
    let (search, rest): (Vec<_>, Vec<_>) =
        simulator.runs().into_iter().partition(|run| run.phase == Phase::Search);
    assert!(rest.iter().all(|run| run.state == RunState::Complete));
    let Reply::Explanation(explanation) = simulator.ask(Request::Explain { study: STUDY.into() })
    else {
        panic!()
    };
    (search, explanation.early[1].predictive)
}

fn stopped(runs: &[Run]) -> Vec<f64> {
    runs.iter()
        .filter(|run| run.state == RunState::Stopped)
        .map(|run| number(&run.config, "x"))
        .collect()
}

#[test]
fn poor_runs_stop_and_good_ones_never_do_whenever_they_report_and_in_either_direction() {
    for rule in RULES {
        // Scores grow with the step far more than with x, so only like with like tells runs apart.
        let up = study(&format!("stopping = '{rule}'\nsteps = 90"), true, |x, t| 100.0 * t + x);
        let down = study(&format!("stopping = '{rule}'\ndirection = 'minimize'"), true, |x, t| {
            -100.0 * t - x
        });
        for (runs, is_predictive) in [up, down] {
            let all = dacd_models::stats::sorted(
                &runs.iter().map(|run| number(&run.config, "x")).collect::<Vec<_>>(),
            );
            let (stopped, third) = (stopped(&runs), all[all.len() - 3]);
            assert!(
                is_predictive && stopped.len() > 12 && stopped.iter().all(|&x| x < third),
                "{rule}: {stopped:?}"
            );
            assert!(
                runs.iter().all(|run| run.forecast.is_some() == (run.state == RunState::Stopped))
            );
        }
    }
}

#[test]
fn nothing_stops_while_early_scores_tie_or_mislead_nor_by_default() {
    for rule in RULES {
        let keys = format!("stopping = '{rule}'\nsteps = 90");
        let ties = study(&keys, true, |x, t| x * (t - 0.7).max(0.0));
        let slow_starters = study(&keys, true, |x, t| x * (t - 0.7));
        for (runs, is_predictive) in [ties, slow_starters] {
            assert!(!is_predictive && stopped(&runs).is_empty(), "{rule}");
        }
    }
    assert!(stopped(&study("steps = 90", true, |x, t| x * t).0).is_empty());
}

#[test]
fn a_run_that_trains_on_regardless_is_complete() {
    let (runs, _) = study("stopping = 'halving'\nsteps = 90", false, |x, t| x * t);
    assert!(
        runs.iter()
            .all(|run| run.score == Some(number(&run.config, "x")) && run.result().is_some())
    );
}
