//! A study's life: search, control and confirmation.

use std::collections::HashSet;

use dacd_protocol::{Assignment, RefusalKind, Reply, Request, Stage};
use dacd_study::{Phase, Report, RunState, Verdict, Winner};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::simulator::{STUDY, Simulator, number, spec};

pub const SPACE: &str =
    "space = { x = { low = 0, high = 1, dynamic = true }, y = { low = 0, high = 1 } }";

pub fn luck(run: &Assignment) -> f64 {
    dacd_models::stream(run.seed, 0).sample(StandardNormal)
}

/// `x` should fall from 0.9 to 0.1, and `y` be 0.3. The best constants score −0.25, the best schedule 0.
pub fn chase(simulator: &mut Simulator, run: &Assignment) -> f64 {
    let mut miss = |step: u64| {
        let values = simulator.report(run, Report::at(step).metric("step", step as f64));
        (number(&values, "x") - (0.9 - 0.8 * step as f64 / 7.0)).abs()
            + (number(&values, "y") - 0.3).abs()
    };
    -(0..8).map(&mut miss).sum::<f64>() / 8.0 + 0.02 * luck(run)
}

fn count(simulator: &mut Simulator, phase: Phase) -> usize {
    simulator.runs().iter().filter(|run| run.phase == phase).count()
}

#[test]
fn a_study_finds_a_real_gain_proves_it_and_deploys_it() {
    let mut simulator = Simulator::with(&format!("runs = 140\n{SPACE}"));
    simulator.work(200, chase);
    let summary = simulator.summary();
    let (best, confirmation) = (summary.best.unwrap(), summary.confirmation.unwrap());
    assert!(
        (number(&best.config, "y") - 0.3).abs() < 0.05 && (best.score + 0.25).abs() < 0.06,
        "{best:?}"
    );
    assert_eq!((confirmation.verdict, confirmation.winner), (Verdict::Better, Winner::Dynamic));
    assert!(confirmation.difference.unwrap().mean > 0.14, "{confirmation:?}");
    let [search, control] =
        [Phase::Search, Phase::Control].map(|phase| count(&mut simulator, phase));
    assert!([18, 36, 54, 56].contains(&search) && search + control == 118, "{search} {control}");
    assert_eq!(count(&mut simulator, Phase::Confirm), 2 * confirmation.incumbent.n);
    assert!(summary.overview.finished < 140, "so clear a gain ends the confirmation early");

    let Reply::Schedule(schedule) =
        simulator.ask(Request::Schedule { study: STUDY.into(), select: Default::default() })
    else {
        panic!()
    };
    let [first, last] =
        [0, 20].map(|point| schedule.parameters["x"][point].median.as_f64().unwrap());
    assert!(first > 0.7 && last < 0.3 && !schedule.replayed, "{first} to {last}");

    let deployed = simulator.deploy(7);
    assert!(deployed.seed == 7 && chase(&mut simulator, &deployed) > -0.15);
    simulator.finish(&deployed, 0.0);
    assert_eq!(simulator.summary().overview, summary.overview);
}

#[test]
fn seeds_fit_31_bits_and_never_repeat() {
    let mut simulator = Simulator::with(
        "runs = 2000\nsampler = 'random'\nrefine = false\nspace.x = { low = 0, high = 1 }",
    );
    simulator.work(1500, |_, _| 0.0);
    let seeds: HashSet<u64> = simulator.runs().iter().map(|run| run.seed).collect();
    assert!(seeds.len() == 1500 && seeds.iter().all(|&seed| seed < 1 << 31));
}

#[test]
fn one_worker_and_one_seed_reproduce_a_study_through_restarts_and_inspection() {
    let history = |seed: u64, disturbed: bool| {
        let mut simulator = Simulator::with(&format!("runs = 70\nseed = {seed}\n{SPACE}"));
        simulator.work(100, |simulator, run| {
            if disturbed && run.run.id.0 % 6 == 2 {
                simulator.restart(0.0);
                simulator.summary();
                simulator
                    .ask(Request::Schedule { study: STUDY.into(), select: Default::default() });
                simulator.ask(Request::Refine { study: STUDY.into(), apply: false });
                simulator.deploy(1);
            }
            chase(simulator, run)
        });
        let runs = simulator.runs().into_iter().filter(|run| run.phase != Phase::Deploy);
        runs.map(|run| (run.seed, run.config, run.score)).collect::<Vec<_>>()
    };
    assert_eq!(history(0, false), history(0, true));
    assert_ne!(history(0, false), history(1, false));
}

#[test]
fn a_static_study_has_no_control_phase_and_tests_its_incumbent() {
    let mut simulator =
        Simulator::with("runs = 40\ndirection = 'minimize'\nspace.x = { low = -1, high = 1 }");
    simulator.work(100, |_, run| 3.0 + number(&run.config, "x").abs() + 0.05 * luck(run));
    let (summary, runs) = (simulator.summary(), simulator.runs());
    let (best, confirmation) = (summary.best.unwrap(), summary.confirmation.unwrap());
    assert!(runs[..34].iter().all(|run| run.phase == Phase::Search));
    assert!(runs.len() == 40 && runs[34..].iter().all(|run| run.config == best.config));
    let tested = runs[34..].iter().map(|run| run.score.unwrap()).sum::<f64>() / 6.0;
    assert!((best.score - tested).abs() < 1e-12 && tested < 3.15);
    assert_eq!(
        (confirmation.policy, confirmation.difference, confirmation.winner),
        (None, None, Winner::Static)
    );
    assert_eq!(simulator.deploy(0).config, best.config);
}

#[test]
fn every_small_budget_is_spent_exactly() {
    for runs in 1..=24 {
        let mut simulator = Simulator::with(&format!("runs = {runs}\n{SPACE}"));
        simulator.work(100, |_, run| luck(run));
        let summary = simulator.summary();
        assert_eq!((summary.overview.phase, summary.overview.finished), (Stage::Done, runs));
        assert!(summary.best.is_some());
        let interval = summary.confirmation.and_then(|confirmation| confirmation.difference?.ci);
        assert_eq!(interval.is_some(), runs >= 8, "{runs} runs");
    }
}

#[test]
fn diverged_runs_spend_budget_and_the_search_goes_on_until_one_works() {
    let mut simulator = Simulator::with(&format!("runs = 20\n{SPACE}"));
    simulator.work(100, |_, run| if run.run.id.0 < 11 { f64::NAN } else { luck(run) });
    let runs = simulator.runs();
    assert_eq!((runs.len(), count(&mut simulator, Phase::Search)), (20, 12));
    assert_eq!(
        (runs[0].state, runs[0].cause.as_deref()),
        (RunState::Failed, Some("the score was NaN"))
    );
    assert_eq!(simulator.summary().best.unwrap().config, runs[11].config);

    let mut simulator = Simulator::with(&format!("runs = 20\n{SPACE}"));
    simulator.work(100, |_, _| f64::INFINITY);
    assert_eq!((simulator.summary().overview.failed, simulator.summary().best), (20, None));
    let refused = simulator.ask(Request::Deploy { study: STUDY.into(), seed: 0, instance: None });
    assert!(matches!(refused, Reply::Error(refusal) if refusal.kind == RefusalKind::NotReady));
}

#[test]
fn extreme_scores_leave_every_answer_finite() {
    let mut simulator = Simulator::with(&format!("runs = 60\n{SPACE}"));
    simulator.work(100, |_, run| [f64::MAX, f64::MIN, 1e-320, 0.0][run.seed as usize % 4]);
    let summary = simulator.summary();
    let difference = summary.confirmation.unwrap().difference.unwrap();
    assert!(
        summary.best.unwrap().score.is_finite()
            && difference.ci.unwrap().iter().all(|end| end.is_finite())
    );
}

#[test]
fn raising_the_budget_continues_with_new_test_seeds_and_a_smaller_error_rate() {
    let mut simulator = Simulator::with(&format!("runs = 30\n{SPACE}"));
    simulator.work(100, chase);
    simulator.open(&spec(&format!("runs = 70\n{SPACE}")), true).unwrap();
    simulator.work(100, chase);
    let (runs, confirmation) = (simulator.runs(), simulator.summary().confirmation.unwrap());
    let phases: Vec<_> =
        runs[30..].chunk_by(|a, b| a.phase == b.phase).map(|r| (r[0].phase, r.len())).collect();
    assert_eq!(phases, [(Phase::Search, 16), (Phase::Control, 18), (Phase::Confirm, 6)]);
    assert_eq!((confirmation.incumbent.n, confirmation.level), (3, 0.975));
}

#[test]
fn a_round_that_only_confirms_measures_the_same_pair_again() {
    let mut simulator = Simulator::with(&format!("runs = 30\n{SPACE}"));
    simulator.work(100, |_, run| luck(run));
    let again = format!("runs = 50\nshares = {{ search = 0, control = 0, confirm = 1 }}\n{SPACE}");
    simulator.open(&spec(&again), true).unwrap();
    simulator.work(100, |_, run| luck(run));
    let runs = simulator.runs();
    assert_eq!(runs.len(), 50);
    assert!(
        runs[26..]
            .chunks(2)
            .all(|pair| pair[0].config == runs[26].config && pair[1].config == runs[27].config)
    );
}

#[test]
fn a_few_more_runs_never_replace_a_proven_answer_with_a_weaker_one() {
    let mut simulator = Simulator::with(&format!("runs = 100\n{SPACE}"));
    simulator.work(200, chase);
    let proven = simulator.summary();
    let size = proven.confirmation.as_ref().unwrap().incumbent.n;
    simulator.open(&spec(&format!("runs = 105\n{SPACE}")), true).unwrap();
    simulator.work(200, chase);
    let after = simulator.summary();
    assert_eq!(
        (after.overview.finished, after.best, after.confirmation),
        (105, proven.best, proven.confirmation)
    );

    simulator.open(&spec(&format!("runs = 130\n{SPACE}")), true).unwrap();
    simulator.work(200, |simulator, run| chase(simulator, run) + luck(run));
    assert_eq!(simulator.summary().confirmation.unwrap().incumbent.n, size);
}

#[test]
fn a_policy_that_usually_gains_a_little_and_sometimes_collapses_is_not_called_better() {
    let fooled = (0..20).filter(|seed| {
        let mut simulator = Simulator::with(&format!("runs = 96\nseed = {seed}\n{SPACE}"));
        simulator.work(100, |simulator, run| {
            let [first, last] = [0, 9].map(|step| simulator.report(run, Report::at(step)));
            let level = if first == last {
                0.8
            } else if run.seed % 10 == 0 {
                0.0
            } else {
                0.84
            };
            level + 0.01 * luck(run)
        });
        simulator.summary().confirmation.unwrap().verdict == Verdict::Better
    });
    assert!(fooled.count() <= 2);
}

#[test]
fn failed_test_runs_are_no_measurement() {
    let mut simulator = Simulator::with("runs = 20\nspace.x = { low = 0, high = 1 }");
    simulator.work(100, |_, run| if run.phase == Phase::Confirm { f64::NAN } else { 1.0 });
    let summary = simulator.summary();
    assert!(
        !summary.best.unwrap().confirmed && summary.confirmation.unwrap().incumbent.ci.is_none()
    );
    assert_eq!(summary.last_failure.unwrap(), "the score was NaN");
}
