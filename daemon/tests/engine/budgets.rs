//! Budgets in steps and time, and a target.

use dacd_protocol::{Assignment, Ending, Reply, Request, Stage};
use dacd_study::{Intervention, PastRun, Phase, Run, RunId, RunState};

use crate::phases::luck;
use crate::simulator::{STUDY, Simulator, number, spec};
use crate::stopping::train;

const SPACE: &str = "space.x = { low = 0, high = 1 }";

#[test]
fn a_budget_in_steps_is_kept_and_stopping_buys_more_runs_with_it() {
    for (stopping, fewest) in [("none", 40), ("auto", 60)] {
        let keys = |steps| {
            format!(
                "steps = 90\nbudget.steps = {steps}\nsampler = 'random'\nstopping = '{stopping}'\n{SPACE}"
            )
        };
        let mut simulator = Simulator::with(&keys(3600));
        for allowed in [3600, 5400] {
            simulator.open(&spec(&keys(allowed)), true).unwrap();
            simulator.work(15, |simulator, run| train(simulator, run, true, |x, t| x * t));
            simulator.restart(0.0);
            simulator.work(1000, |simulator, run| train(simulator, run, true, |x, t| x * t));
            let runs = simulator.runs();
            let steps: u64 = runs
                .iter()
                .map(|r| if r.state == RunState::Stopped { r.curve.end().unwrap() } else { 90 })
                .sum();
            assert!(
                (allowed - 90..=allowed).contains(&steps) && runs.len() >= fewest,
                "{steps} in {}",
                runs.len()
            );
            assert!(simulator.summary().best.unwrap().confirmed);
        }
    }
}

#[test]
fn a_budget_in_time_counts_while_runs_train_and_leaves_room_to_confirm() {
    for workers in [1, 4] {
        let mut simulator =
            Simulator::with(&format!("budget.seconds = 300\nsampler = 'random'\n{SPACE}"));
        let mut seconds = 0.0;
        while simulator.overview().phase != Stage::Done {
            let asked = (0..workers).map(|_| simulator.try_start());
            let runs: Vec<_> = asked
                .filter_map(|reply| if let Reply::Run(run) = reply { Some(run) } else { None })
                .collect();
            simulator.pass(10.0);
            runs.iter().for_each(|run| simulator.finish(run, luck(run)));
            seconds += 10.0;
            simulator.pass(1000.0);
        }
        let confirmed = simulator.runs().iter().filter(|run| run.phase == Phase::Confirm).count();
        assert!(
            (280.0..=320.0).contains(&seconds) && confirmed >= 3 * workers,
            "{seconds} {confirmed}"
        );
    }
}

#[test]
fn a_target_ends_the_search_but_one_lucky_run_does_not() {
    let keys = format!("runs = 120\nsampler = 'tpe'\nbudget.target = 0.8\n{SPACE}");
    let mut simulator = Simulator::with(&keys);
    simulator.work(200, |_, run| number(&run.config, "x") + 0.02 * luck(run));
    let summary = simulator.summary();
    assert!(
        summary.overview.finished < 30
            && summary.best.is_some_and(|b| b.confirmed && b.score > 0.78)
    );

    let mut simulator = Simulator::with(&keys);
    simulator.work(200, |_, run| if run.run.id.0 == 15 { 0.9 } else { 0.1 * luck(run) });
    assert_eq!(simulator.overview().finished, 120);
}

#[test]
fn a_study_that_has_spent_its_steps_stays_over_after_an_import_and_goes_on_when_they_are_raised() {
    let keys = |steps| format!("steps = 10\nbudget.steps = {steps}\nsampler = 'random'\n{SPACE}");
    let mut simulator = Simulator::with(&keys(200));
    simulator.work(100, |_, run| luck(run));
    let best = simulator.summary().best;
    import_one(&mut simulator, &keys(200));
    assert!(matches!(simulator.try_start(), Reply::Over {}));
    assert_eq!((simulator.overview().finished, simulator.summary().best), (21, best));
    simulator.open(&spec(&keys(400)), true).unwrap();
    simulator.work(100, |_, run| luck(run));
    assert_eq!((simulator.overview().finished, simulator.overview().phase), (41, Stage::Done));
}

fn import_one(simulator: &mut Simulator, keys: &str) {
    let mut run = Run::new(RunId(0), 0, [("x".into(), 0.5.into())].into());
    run.finish(0.0);
    let runs = vec![PastRun { run, reports: Vec::new() }];
    let reply = simulator.ask(Request::Import { spec: spec(keys).into(), runs });
    assert!(matches!(reply, Reply::Overview(_)));
}

#[test]
fn neither_an_import_nor_a_weekend_changes_a_budget_in_time() {
    let keys = format!("budget.seconds = 300\nsampler = 'random'\n{SPACE}");
    let mut simulator = Simulator::with(&keys);
    import_one(&mut simulator, &keys);
    let work = |simulator: &mut Simulator, run: &Assignment| {
        simulator.pass(10.0);
        luck(run)
    };
    simulator.work(5, work);
    let left = simulator.start();
    simulator.end(&left, Ending::Interrupted { cause: "Ctrl-C".into() });
    simulator.restart(250_000.0);
    simulator.work(100, work);
    assert!((30..=32).contains(&simulator.overview().finished), "{:?}", simulator.overview());
}

#[test]
fn runs_that_are_added_just_as_an_imported_search_closes_are_mostly_searched() {
    let mut simulator = Simulator::default();
    simulator.jobs_paused = true;
    import_one(&mut simulator, &format!("runs = 1\n{SPACE}"));
    simulator.run_job();
    assert_eq!(simulator.overview().phase, Stage::Control);
    let action = Intervention::Extend { runs: 20 };
    simulator.ask(Request::Intervene { study: STUDY.into(), action });
    simulator.jobs_paused = false;
    simulator.run_jobs();
    simulator.work(100, |_, run| luck(run));
    assert_eq!(simulator.runs().iter().filter(|run| run.phase == Phase::Confirm).count(), 3);
}
