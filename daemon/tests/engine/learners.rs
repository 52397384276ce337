//! The conformance suite that every learner passes, through the real engine.

use std::collections::BTreeSet;

use dacd_models::{stats, stream};
use dacd_policies::{Pilot, Policy};
use dacd_protocol::{Assignment, Ending, Reply};
use dacd_study::{Config, Instance, Phase, Report, RunState};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::simulator::{Simulator, number};

/// A continuous, an integer and a choice parameter, which should each follow the wind, and one fixed.
const SPACE: &str = "[space]
    x = { low = 0, high = 1, dynamic = true }
    n = { low = 1, high = 3, integer = true, dynamic = true }
    mode = { choices = ['calm', 'wild'], dynamic = true }
    fixed = { low = 0, high = 1 }";

/// What can be wrong with a run's reports.
#[derive(Clone, Copy, Default)]
struct Trouble {
    noise: f64,
    /// Reports by which rewards are late.
    delay: usize,
    /// The share of reports without the metric.
    gaps: f64,
    /// Whether runs differ in length.
    ragged: bool,
}

/// Plays one run: its score, and the reward that was left to report. The wind turns at every third
/// step, at other times in each run.
fn sail(seed: u64, trouble: Trouble, mut steer: impl FnMut(Report) -> Config) -> (f64, f64) {
    let mut random = stream(seed, 1);
    let steps = if trouble.ragged { random.random_range(6..20) } else { 12 };
    let (mut owed, mut total, phase) = (Vec::<f64>::new(), 0.0, random.random_range(0..6));
    for step in 0..steps {
        let wind = f64::from((step + phase) % 6 < 3);
        let mut report = Report::at(step).metric("noise", random.random());
        report.reward = (owed.len() > trouble.delay).then(|| owed.remove(0));
        report.metrics.extend((!random.random_bool(trouble.gaps)).then(|| ("wind".into(), wind)));
        let values = steer(report);
        let misses = [
            (number(&values, "x") - (0.2 + 0.6 * wind)).abs() / 0.6,
            (number(&values, "n") - (3.0 - 2.0 * wind)).abs() / 2.0,
            f64::from((values["mode"] == "wild".into()) != (wind == 1.0)),
        ];
        total -= misses.iter().sum::<f64>() / steps as f64;
        owed.push(
            trouble.noise * random.sample::<f64, _>(StandardNormal) - misses.iter().sum::<f64>(),
        );
    }
    (total, owed.iter().sum())
}

fn train(simulator: &mut Simulator, run: &Assignment, trouble: Trouble) {
    let (score, reward) = sail(run.seed, trouble, |report| simulator.report(run, report));
    simulator.end(run, Ending::Finished { score, reward: Some(reward) });
}

/// Runs a study with so many workers, which finish in the reverse of the order they started in.
fn study(learner: &str, runs: u64, workers: usize, trouble: Trouble) -> Simulator {
    let mut simulator = Simulator::with(&format!("runs = {runs}\nlearner = '{learner}'\n{SPACE}"));
    loop {
        let started = std::iter::repeat_with(|| simulator.try_start()).take(workers);
        let open: Vec<_> = started
            .map_while(|reply| if let Reply::Run(run) = reply { Some(run) } else { None })
            .collect();
        if open.is_empty() {
            return simulator;
        }
        open.iter().rev().for_each(|run| train(&mut simulator, run, trouble));
    }
}

/// The share of the gap that the winner closes, from any sensible constants (−1.5) to the optimum (0).
fn gap_closed(simulator: &mut Simulator, trouble: Trouble) -> f64 {
    let policy = Policy::from_json(&simulator.winner().to_json()).unwrap();
    let score = |seed| {
        let mut pilot = Pilot::new(policy.clone(), Instance::default()).unwrap();
        sail(seed, trouble, |report| pilot.report(&report).unwrap().clone()).0
    };
    1.0 + stats::mean(&(0..100).map(score).collect::<Vec<_>>()) / 1.5
}

fn it_steers_every_kind_of_parameter_through_noise(learner: &str) {
    let trouble = Trouble { noise: 0.3, ..Trouble::default() };
    let closed = gap_closed(&mut study(learner, 160, 1, trouble), trouble);
    assert!(closed > 0.5, "{closed}");
}

fn it_copes_with_many_workers_unknown_lengths_and_missing_metrics(learner: &str) {
    let trouble = Trouble { gaps: 0.1, ragged: true, ..Trouble::default() };
    let mut simulator = study(learner, 160, 8, trouble);
    assert!(
        simulator.runs().iter().all(|run| run.state == RunState::Complete)
            && simulator.runs().len() <= 160
    );
    let closed = gap_closed(&mut simulator, trouble);
    assert!(closed > 0.4, "{closed}");
}

fn it_is_repeatable_through_restarts(learner: &str) {
    let history = |restarts: bool| {
        let mut simulator = Simulator::with(&format!("runs = 24\nlearner = '{learner}'\n{SPACE}"));
        while let Reply::Run(run) = simulator.try_start() {
            if restarts {
                simulator.restart(0.0);
            }
            train(&mut simulator, &run, Trouble::default());
        }
        (simulator.runs().iter().map(|run| run.score).collect::<Vec<_>>(), simulator.winner())
    };
    assert_eq!(history(false), history(true));
}

fn it_keeps_limits_constraints_caps_and_warm_ups_whatever_is_reported(learner: &str) {
    let mut simulator = Simulator::with(&format!(
        "runs = 36\nsteps = 10\nlearner = '{learner}'\nconstraints = ['low < high', 'high <= top']
        [space]
        low = {{ low = 0, high = 0.9, dynamic = true, max_change = 0.1 }}
        high = {{ low = 0.1, high = 1, dynamic = true, warmup = 4 }}
        top = {{ low = 0.5, high = 1 }}
        rate = {{ low = 1e-4, high = 1, log = true, dynamic = true, max_change = 2 }}
        gear = {{ choices = [1, 2, 3, 4, 5], dynamic = true, max_change = 1, warmup = 2 }}"
    ));
    let (space, mut gears) = (simulator.summary().space, BTreeSet::new());
    let freaks = [0.3, -1e300, f64::NAN, f64::INFINITY, 7.0, f64::MAX, 0.0];
    simulator.work(100, |simulator, run| {
        let mut before = run.config.clone();
        for step in 0..10 {
            let freak = |salt: u64| freaks[(run.seed / (step + salt)) as usize % freaks.len()];
            if step == 6 && run.seed % 4 == 0 {
                simulator.restart(0.0);
            }
            let values = simulator.report(
                run,
                Report::at(step).metric("m", freak(1)).reward(freak(2)).score(freak(3)),
            );
            let [change, ratio] =
                [|a: f64, b: f64| a - b, |a: f64, b: f64| (a / b).log2()].map(|by| {
                    let (values, before) = (&values, &before);
                    move |name| f64::abs(by(number(values, name), number(before, name)))
                });
            assert!(space.allows(&values) && change("top") == 0.0, "{values:?}");
            assert!(
                change("low") < 0.1 + 1e-9 && ratio("rate") < 1.0 + 1e-9 && change("gear") <= 1.0,
                "{before:?} to {values:?}"
            );
            assert!((step >= 4 || change("high") == 0.0) && (step >= 2 || change("gear") == 0.0));
            gears.extend((run.phase == Phase::Control).then(|| values["gear"].to_string()));
            before = values;
        }
        if run.seed % 7 == 0 { f64::NAN } else { number(&before, "low") }
    });
    assert!(gears.len() > 1);
    assert_eq!(Policy::from_json(&simulator.winner().to_json()), Ok(simulator.winner()));
}

fn it_ends_cleanly_when_runs_never_report(learner: &str) {
    let mut simulator = Simulator::with(&format!("runs = 24\nlearner = '{learner}'\n{SPACE}"));
    simulator.work(100, |_, run| number(&run.config, "x"));
    assert!(simulator.summary().confirmation.is_some());
}

macro_rules! conform {
    ($($learner:ident),*) => {$(
        mod $learner {
            conform!(@ $learner:
                it_steers_every_kind_of_parameter_through_noise,
                it_copes_with_many_workers_unknown_lengths_and_missing_metrics,
                it_is_repeatable_through_restarts,
                it_keeps_limits_constraints_caps_and_warm_ups_whatever_is_reported,
                it_ends_cleanly_when_runs_never_report);
        }
    )*};
    (@ $learner:ident: $($test:ident),*) => {$(
        #[test]
        fn $test() {
            super::$test(stringify!($learner));
        }
    )*};
}
conform!(auto, residual, fqi, one_step, tabular, dqn);

#[test]
fn rewards_that_come_late_are_credited_to_the_action_that_earned_them() {
    for (learner, delay) in [("auto", 2), ("fqi", 4)] {
        let trouble = Trouble { delay, ..Trouble::default() };
        let closed = gap_closed(&mut study(learner, 200, 1, trouble), trouble);
        assert!(closed > 0.6, "{learner}: {closed}");
    }
}

#[test]
fn workers_that_outrun_the_results_do_not_put_the_default_off_its_choice() {
    let closed = gap_closed(&mut study("auto", 128, 48, Trouble::default()), Trouble::default());
    assert!(closed > 0.8, "{closed}");
}
