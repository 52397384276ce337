//! What is done by hand, who may do what to a run, and a fit that panics.

use dacd_daemon::engine::Caller;
use dacd_protocol::{Access, Ending, RefusalKind, Reply, Request, Stage};
use dacd_study::{Config, Intervention, Phase, Report, RunId, RunState, Spec, Value};

use crate::simulator::{STUDY, Simulator, number, spec};

const SPACE: &str = "constraints = ['x < y']
    space.x = { low = 0, high = 0.9, dynamic = true }
    space.y = { low = 0.1, high = 1, dynamic = true }
    space.z = { low = 0, high = 1 }";

fn study(runs: u64) -> Simulator {
    Simulator::with(&format!("runs = {runs}\n{SPACE}"))
}

fn intervene(simulator: &mut Simulator, action: Intervention) -> Reply {
    simulator.ask(Request::Intervene { study: STUDY.into(), action })
}

fn pin(name: &str, value: impl Into<Value>) -> Intervention {
    Intervention::Pin { run: None, values: Config::from([(name.into(), value.into())]) }
}

fn work(simulator: &mut Simulator, runs: usize) {
    simulator.work(runs, |simulator, run| {
        (0..3).for_each(|step| drop(simulator.report(run, Report::at(step))));
        (run.seed % 100) as f64 / 100.0
    });
}

#[track_caller]
fn assert_refused(reply: Reply, kind: RefusalKind, words: &str) {
    let is_it = matches!(&reply, Reply::Error(e) if e.kind == kind && e.message.contains(words));
    assert!(is_it, "{reply:?}");
}

#[test]
fn a_paused_study_starts_nothing_and_takes_results() {
    let mut simulator = study(20);
    let run = simulator.start();
    // The pause comes while a fit for a waiting worker is at work.
    simulator.jobs_paused = true;
    let start = simulator.call(Request::Start { study: STUDY.into() });
    let ticket = simulator.send(&start);
    intervene(&mut simulator, Intervention::Pause {});
    simulator.jobs_paused = false;
    simulator.run_jobs();
    simulator.pass(1.0);
    assert_eq!(simulator.reply(ticket), Some(Reply::Wait {}));

    simulator.finish(&run, 1.0);
    simulator.restart(0.0);
    assert_eq!(simulator.try_start(), Reply::Wait {});
    assert!(simulator.overview().paused && simulator.overview().finished == 1);
    intervene(&mut simulator, Intervention::Unpause {});
    assert_eq!(simulator.start().run.id, RunId(1));
}

#[test]
fn a_late_repeat_of_a_command_has_no_second_effect() {
    let mut simulator = study(20);
    let calls = [Intervention::Pause {}, Intervention::Extend { runs: 5 }]
        .map(|action| simulator.call(Request::Intervene { study: STUDY.into(), action }));
    let first = calls.each_ref().map(|call| simulator.exchange(call));
    intervene(&mut simulator, Intervention::Unpause {});
    simulator.restart(0.0);
    assert_eq!(calls.each_ref().map(|call| simulator.exchange(call)), first);
    let summary = simulator.summary();
    assert_eq!((summary.overview.paused, summary.overview.budget), (false, 25));
    assert_eq!(summary.interventions.len(), 3);
}

#[test]
fn an_extended_study_goes_on_and_its_workers_can_still_join() {
    let mut simulator = study(4);
    let updated = spec(&format!("runs = 6\n{SPACE}"));
    simulator.open(&updated, true).unwrap();
    work(&mut simulator, 99);
    intervene(&mut simulator, Intervention::Extend { runs: 14 });
    for runs in [4, 6, 20] {
        simulator.open(&Spec { runs, ..updated.clone() }, false).unwrap();
    }
    work(&mut simulator, 99);
    assert_eq!((simulator.overview().finished, simulator.overview().phase), (20, Stage::Done));
    let reply = intervene(&mut simulator, Intervention::Extend { runs: u64::MAX });
    assert_refused(reply, RefusalKind::Invalid, "is not between 1 and");
}

#[test]
fn a_stopped_run_is_told_and_its_partial_score_is_no_evidence() {
    let mut simulator = study(4);
    let run = simulator.start();
    intervene(&mut simulator, Intervention::Stop { run: Some(run.run.id) });
    let reply = simulator.ask(Request::Report { run: run.run.clone(), report: Report::at(1) });
    assert!(matches!(reply, Reply::Values { stop: true, .. }));
    simulator.finish(&run, 1e6);
    assert_eq!(simulator.end(&run, Ending::Failed { cause: "late".into() }), Reply::Done {});
    work(&mut simulator, 99);
    let runs = simulator.runs();
    assert_eq!((runs.len(), runs[0].state, runs[0].score), (4, RunState::Stopped, Some(1e6)));
    let best = simulator.summary().best.unwrap();
    assert!(best.score < 1.0 && best.config != run.config);
    let again = intervene(&mut simulator, Intervention::Stop { run: Some(run.run.id) });
    assert_refused(again, RefusalKind::Conflict, "is stopped already");
}

#[test]
fn a_pin_holds_until_it_is_let_go_and_the_history_shows_it() {
    let mut simulator = study(4);
    let run = simulator.start();
    intervene(&mut simulator, pin("x", 0.9));
    simulator.restart(0.0);
    let values = simulator.report(&run, Report::at(1));
    assert!(number(&values, "x") == 0.9 && number(&values, "y") > 0.9, "{values:?}");
    assert_eq!(values["z"], run.config["z"]);
    intervene(&mut simulator, Intervention::Unpin { run: None });
    assert_eq!(simulator.report(&run, Report::at(2)), run.config);
    simulator.finish(&run, 1e6);
    work(&mut simulator, 99);

    let sent = simulator.reports(run.run.id).into_iter().map(|exchange| exchange.sent["x"].clone());
    assert!(sent.eq([0.9.into(), run.config["x"].clone()]));
    assert_eq!(simulator.runs()[0].pinned["x"], 0.9.into());
    assert!(simulator.summary().best.unwrap().score < 1.0);
}

#[test]
fn a_pin_that_cannot_hold_is_refused_and_changes_nothing() {
    let mut simulator = study(4);
    assert_refused(intervene(&mut simulator, pin("x", 0.5)), RefusalKind::Conflict, "is training");
    let run = simulator.start();
    intervene(&mut simulator, pin("y", 1));
    intervene(&mut simulator, pin("y", 0.5));
    for (action, words) in [
        (pin("z", 0.5), "no dynamic parameter (there are: x, y)"),
        (pin("x", 0.95), "x: 0.95 is not allowed"),
        (pin("x", "high"), "is not allowed"),
        (pin("x", 0.6), "would break a constraint (x < y)"),
    ] {
        assert_refused(intervene(&mut simulator, action), RefusalKind::Invalid, words);
    }
    assert!(number(&simulator.report(&run, Report::at(0)), "x") < 0.5);
    assert_eq!(simulator.summary().interventions.len(), 2);
}

#[test]
fn runs_changed_by_hand_in_any_phase_leave_the_confirmation_whole() {
    let mut simulator = study(60);
    while let Reply::Run(run) = simulator.try_start() {
        let touch =
            [Some(pin("x", 0.05)), None, Some(Intervention::Stop { run: None }), None, None];
        let action = touch[run.run.id.0 % 5].clone();
        let score = if action.is_some() { 1e6 } else { (run.seed % 100) as f64 / 100.0 };
        action.map(|action| intervene(&mut simulator, action));
        let values = (0..3).map(|step| simulator.report(&run, Report::at(step)));
        assert!(
            values
                .collect::<Vec<_>>()
                .iter()
                .all(|v| run.run.id.0 % 5 > 0 || number(v, "x") == 0.05)
        );
        simulator.finish(&run, score);
    }
    let (runs, confirmation) = (simulator.runs(), simulator.summary().confirmation.unwrap());
    assert_eq!(runs.iter().filter(|run| run.spends_budget()).count(), 60);
    assert!(runs.iter().any(|run| run.phase == Phase::Confirm && run.surplus));
    let arms = [confirmation.incumbent, confirmation.policy.unwrap()];
    assert!(arms.iter().all(|arm| arm.mean < 1.0 && arm.n == 5 && arm.failed == 0), "{arms:?}");
}

#[test]
fn deleting_spares_what_is_in_use_and_any_later_study_of_the_name() {
    let mut simulator = study(20);
    work(&mut simulator, 3);
    let delete = |simulator: &mut Simulator, study: &str, force| {
        let Reply::Overview(found) = simulator.ask(Request::Overview { study: study.into() })
        else {
            panic!()
        };
        let call =
            simulator.call(Request::Delete { study: study.into(), created: found.created, force });
        (simulator.exchange(&call), call)
    };
    let first = spec(&format!("runs = 20\n{SPACE}"));
    let heir = Spec { name: "heir".into(), start_from: Some(STUDY.into()), ..first.clone() };
    simulator.open(&heir, false).unwrap();
    assert_refused(delete(&mut simulator, STUDY, true).0, RefusalKind::Conflict, "first: heir");
    delete(&mut simulator, "heir", false);
    let run = simulator.start();
    assert_refused(delete(&mut simulator, STUDY, false).0, RefusalKind::Conflict, "are training");

    simulator.jobs_paused = true;
    let waiting =
        [Request::Start { study: STUDY.into() }, Request::Explain { study: STUDY.into() }]
            .map(|request| simulator.call(request))
            .map(|call| simulator.send(&call));
    let (_, deletion) = delete(&mut simulator, STUDY, true);
    simulator.pass(1.0);
    simulator.open(&first, false).unwrap();
    simulator.jobs_paused = false;
    simulator.run_jobs();
    for ticket in waiting {
        assert_refused(simulator.reply(ticket).unwrap(), RefusalKind::NotFound, "has been deleted");
    }
    assert_eq!(simulator.exchange(&deletion), Reply::Done {});
    simulator.restart(0.0);
    work(&mut simulator, 4);
    assert_eq!(simulator.runs().len(), 4);
    let late = simulator.ask(Request::Heartbeat { run: run.run });
    assert_refused(late, RefusalKind::NotFound, "with this key");
}

#[test]
fn a_worker_cannot_touch_the_run_of_another_even_with_its_handle() {
    let worker = |name: &str| Some(Caller { key: Some(name.into()), access: Access::Worker });
    let mut simulator = study(20);
    let local = simulator.start();
    simulator.caller = worker("a");
    let run = simulator.start();
    simulator.restart(0.0);
    simulator.caller = worker("b");
    for run in [&run.run, &local.run] {
        for request in [
            Request::Report { run: run.clone(), report: Report::at(0) },
            Request::Heartbeat { run: run.clone() },
            Request::End { run: run.clone(), ending: Ending::Failed { cause: String::new() } },
            Request::Resume { study: STUDY.into(), run: run.id },
        ] {
            assert_refused(simulator.ask(request), RefusalKind::Denied, "belongs to another key");
        }
    }
    assert!(simulator.reports(run.run.id).is_empty());

    simulator.caller = worker("a");
    simulator.end(&run, Ending::Interrupted { cause: String::new() });
    simulator.caller = worker("b");
    let resumed = simulator.start();
    assert_eq!(resumed.run.id, run.run.id);
    simulator.finish(&resumed, 1.0);
}

#[test]
fn a_panic_in_one_studys_fit_harms_no_other_and_loses_nothing() {
    let mut simulator = study(20);
    let cursed = Spec { name: "cursed".into(), ..spec(&format!("runs = 20\n{SPACE}")) };
    simulator.open(&cursed, false).unwrap();
    simulator.curse(Some("cursed"));
    let work_on_cursed = |simulator: &mut Simulator| loop {
        match simulator.ask(Request::Start { study: "cursed".into() }) {
            Reply::Run(run) => simulator.finish(&run, (run.seed % 100) as f64),
            other => break other,
        }
    };
    assert_refused(work_on_cursed(&mut simulator), RefusalKind::Internal, "a model fit crashed");
    work(&mut simulator, 99);
    assert_eq!(simulator.overview().phase, Stage::Done);
    simulator.curse(None);
    assert_eq!(work_on_cursed(&mut simulator), Reply::Over {});
}
