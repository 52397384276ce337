//! Many workers, dead workers, repeated messages and restarts.

use std::collections::HashSet;

use dacd_protocol::{Assignment, Ending, RefusalKind, Reply, Request, RunHandle};
use dacd_study::{Report, RunId, RunState};

use crate::phases::{SPACE, luck};
use crate::simulator::{STUDY, Simulator};

fn study(runs: u64) -> Simulator {
    Simulator::with(&format!("runs = {runs}\n{SPACE}"))
}

fn state(simulator: &mut Simulator, run: &Assignment) -> RunState {
    simulator.runs()[run.run.id.0].state
}

#[test]
fn more_workers_than_runs_get_distinct_runs_then_wait_then_end() {
    let mut simulator = study(5);
    let runs: Vec<_> = (0..5).map(|_| simulator.start()).collect();
    assert_eq!(runs.iter().map(|run| format!("{:?}", run.config)).collect::<HashSet<_>>().len(), 5);
    assert_eq!(simulator.try_start(), Reply::Wait {});
    let start = simulator.call(Request::Start { study: STUDY.into() });
    let waiting = simulator.send(&start);
    runs.iter().for_each(|run| simulator.finish(run, luck(run)));
    assert_eq!(simulator.reply(waiting), Some(Reply::Over {}));
}

#[test]
fn a_silent_run_is_lost_and_its_budget_returned_unless_heartbeats_hold_it() {
    let mut simulator = study(2);
    let (dead, alive) = (simulator.start(), simulator.start());
    for _ in 0..10 {
        simulator.pass(10.0);
        simulator.ask(Request::Heartbeat { run: alive.run.clone() });
    }
    assert_eq!(
        [&dead, &alive].map(|run| state(&mut simulator, run)),
        [RunState::Lost, RunState::Running]
    );
    assert_eq!(simulator.start().run.id, RunId(2));
}

#[test]
fn an_interrupted_run_is_handed_out_again_and_a_failed_one_is_not() {
    let mut simulator = study(1);
    let first = simulator.start();
    simulator.end(&first, Ending::Interrupted { cause: "Ctrl-C".into() });
    simulator.restart(0.0);
    let second = simulator.start();
    assert_eq!(
        (second.run.id, second.seed, &second.config),
        (first.run.id, first.seed, &first.config)
    );
    assert!(
        second.resumed
            && matches!(simulator.ask(Request::Heartbeat { run: first.run }), Reply::Error(_))
    );
    simulator.end(&second, Ending::Failed { cause: "é".repeat(10_000) + "MemoryError" });
    assert_eq!(simulator.try_start(), Reply::Over {});
    assert!(
        simulator.runs()[0]
            .cause
            .as_ref()
            .is_some_and(|c| c.len() <= 8192 && c.ends_with("MemoryError"))
    );
}

#[test]
fn a_late_result_is_kept_once_and_counts_only_if_its_place_is_free() {
    let mut simulator = study(2);
    let (first, second) = (simulator.start(), simulator.start());
    simulator.pass(61.0);
    let replacement = simulator.start();
    for (run, score) in [(&first, 1.0), (&first, 1.0), (&second, 2.0), (&replacement, 0.0)] {
        simulator.finish(run, score);
    }
    let results: Vec<_> = simulator.runs().iter().map(|run| (run.score, run.surplus)).collect();
    assert_eq!(results, [(Some(1.0), false), (Some(2.0), true), (Some(0.0), false)]);
    assert_eq!(simulator.summary().overview.finished, 2);

    let other = simulator.end(&first, Ending::Finished { score: 9.0, reward: None });
    assert!(matches!(other, Reply::Error(refusal) if refusal.kind == RefusalKind::Conflict));
    assert_eq!(simulator.runs()[0].score, Some(1.0));
}

#[test]
fn an_hour_without_a_daemon_costs_no_lease() {
    let mut simulator = study(9);
    let run = simulator.start();
    simulator.restart(3600.0);
    simulator.pass(59.0);
    assert_eq!(state(&mut simulator, &run), RunState::Running);
    simulator.pass(2.0);
    assert_eq!(state(&mut simulator, &run), RunState::Lost);
}

#[test]
fn a_report_does_not_wait_for_a_fit() {
    let mut simulator = study(9);
    let run = simulator.start();
    simulator.jobs_paused = true;
    let [start, explain] =
        [Request::Start { study: STUDY.into() }, Request::Explain { study: STUDY.into() }].map(
            |request| {
                let call = simulator.call(request);
                simulator.send(&call)
            },
        );
    assert_eq!(simulator.report(&run, Report::at(1)), run.config);
    assert_eq!((simulator.reply(start), simulator.reply(explain)), (None, None));
}

#[test]
fn the_history_holds_what_was_applied_and_refuses_unknown_names() {
    let mut simulator = study(9);
    let run = simulator.start();
    let applying = |step, name: &str, value: f64| Report {
        applied: [(name.into(), value.into())].into(),
        ..Report::at(step)
    };
    simulator.report(&run, applying(2, "x", 0.25));
    simulator.report(&run, applying(1, "x", 0.75));
    assert_eq!(simulator.runs()[0].applied["x"], 0.25.into());

    let stranger = RunHandle { key: dacd_protocol::RequestId::new(9, 9), ..run.run.clone() };
    for (request, expected) in [
        (
            Request::Report { run: run.run.clone(), report: applying(3, "w", 1.0) },
            "no parameter \"w\"; it has x, y",
        ),
        (Request::Heartbeat { run: stranger }, "no run 0 with this key"),
        (Request::Start { study: "t".into() }, "no study \"t\" (studies: s)"),
    ] {
        let reply = simulator.ask(request);
        assert!(
            matches!(&reply, Reply::Error(refusal) if refusal.message.contains(expected)),
            "{reply:?}"
        );
    }
    assert_eq!(simulator.reports(run.run.id).len(), 2);
}

/// The stress benchmark has the times.
#[test]
fn with_50_000_runs_asking_takes_no_more_steps_and_lists_come_in_pages() {
    let effects = [100, 50_000].map(|runs| {
        let mut simulator =
            Simulator::with("runs = 1000000\nrefine = false\nspace.x = { low = 0, high = 1 }");
        simulator.work(1, |_, run| luck(run));
        simulator.multiply(runs);
        let before = simulator.effects;
        simulator.work(1, |simulator, run| {
            simulator.report(run, Report::at(0));
            luck(run)
        });
        let effects = simulator.effects - before;
        let first = simulator.ask(Request::Runs { study: STUDY.into(), from: 0, deployed: false });
        assert!(rmp_serde::to_vec_named(&first).unwrap().len() < 300_000);
        assert!(simulator.runs().iter().map(|run| run.id.0).eq(0..=runs));
        effects
    });
    assert_eq!(effects[0], effects[1]);
}
