//! Opening a study that exists, updating it, and refining its bounds.

use dacd_protocol::{Assignment, RefusalKind, Reply, Request, Stage};
use dacd_study::{Action, Phase};

use crate::phases::{SPACE, chase, luck};
use crate::simulator::{STUDY, Simulator, number, spec};

const NARROW: &str = "[space]
    q = { low = 0.3, high = 0.6, limits = [0, 1] }
    idle = { low = 0, high = 1, limits = [-9, 9] }";

fn peak_outside(_: &mut Simulator, run: &Assignment) -> f64 {
    -(number(&run.config, "q") - 0.85).abs() + 0.02 * luck(run)
}

fn bounds(simulator: &mut Simulator, name: &str) -> [f64; 2] {
    simulator.summary().space.parameters()[name].scales().unwrap().0.ends()
}

#[test]
fn the_daemon_moves_bounds_to_an_optimum_outside_them_and_never_widens_unasked() {
    let mut simulator = Simulator::with(&format!("runs = 120\n{NARROW}"));
    simulator.work(200, peak_outside);
    let summary = simulator.summary();
    assert!((number(&summary.best.unwrap().config, "q") - 0.85).abs() < 0.04);
    let first = &summary.bound_changes[0].proposal;
    assert_eq!((first.parameter.as_str(), first.action), ("q", Action::Shift),);
    assert_eq!(bounds(&mut simulator, "idle"), [0.0, 1.0]);

    let apply = simulator.call(Request::Refine { study: STUDY.into(), apply: true });
    let reply = simulator.exchange(&apply);
    simulator.restart(0.0);
    assert_eq!(simulator.exchange(&apply), reply);
    assert_eq!(bounds(&mut simulator, "idle"), [-0.5, 1.5], "widened once, though asked twice");
}

#[test]
fn refinement_can_be_turned_off() {
    let mut simulator = Simulator::with(&format!("runs = 60\nrefine = false\n{NARROW}"));
    simulator.work(200, peak_outside);
    assert!(simulator.runs().iter().all(|run| number(&run.config, "q") <= 0.6));
}

#[test]
fn opening_again_joins_or_shows_the_difference_and_undoes_nothing() {
    let with_runs = |runs: u64| spec(&format!("runs = {runs}\n{NARROW}"));
    let mut simulator = Simulator::with(&format!("runs = 80\n{NARROW}"));
    simulator.work(50, peak_outside);
    let refined = bounds(&mut simulator, "q");
    assert_ne!(refined, [0.3, 0.6]);

    let refusal = simulator.open(&with_runs(90), false).unwrap_err();
    assert!(
        refusal.kind == RefusalKind::Conflict && refusal.message.contains("runs: was 80, now 90")
    );
    for (runs, update) in [(90, true), (80, false), (90, false), (10, true)] {
        simulator.open(&with_runs(runs), update).unwrap();
        assert_eq!(
            (simulator.summary().overview.budget, bounds(&mut simulator, "q")),
            (90, refined)
        );
    }
    simulator.work(100, peak_outside);
    assert_eq!(simulator.runs().iter().filter(|run| run.phase == Phase::Confirm).count(), 14);
}

#[test]
fn a_new_space_keeps_the_history_records_the_change_and_searches_again() {
    let mut simulator = Simulator::with(&format!("runs = 60\n{SPACE}"));
    simulator.work(30, chase);
    let open = simulator.start();
    let wider = "runs = 100
        [space]
        x = { low = 0, high = 2, dynamic = true }
        y = { low = 0, high = 1 }
        z = { choices = ['a', 'b'], dynamic = true }";
    simulator.open(&spec(wider), true).unwrap();
    assert_eq!(simulator.summary().overview.phase, Stage::Search);
    let score = chase(&mut simulator, &open);
    simulator.finish(&open, score);
    simulator.restart(0.0);
    simulator.work(100, chase);

    let (summary, runs) = (simulator.summary(), simulator.runs());
    let updated =
        summary.bound_changes.iter().filter(|change| change.proposal.reason.contains("updated"));
    assert_eq!(
        updated.map(|change| change.proposal.parameter.as_str()).collect::<Vec<_>>(),
        ["x", "z"]
    );
    assert!(summary.best.unwrap().config.contains_key("z") && summary.confirmation.is_some());
    assert!(runs.len() <= 100 && runs[31..].iter().all(|run| summary.space.allows(&run.config)));
}

#[test]
fn a_sample_drawn_before_an_update_is_drawn_again() {
    let mut simulator = Simulator::with("runs = 9\nspace.x = { low = 0, high = 1 }");
    simulator.jobs_paused = true;
    let start = simulator.call(Request::Start { study: STUDY.into() });
    let ticket = simulator.send(&start);
    simulator.open(&spec("runs = 9\nspace.x = { low = 5, high = 6 }"), true).unwrap();
    simulator.jobs_paused = false;
    simulator.run_jobs();
    assert!(
        matches!(simulator.reply(ticket), Some(Reply::Run(run)) if number(&run.config, "x") >= 5.0)
    );
}

#[test]
fn wider_limits_keep_the_answer_and_a_new_parameter_needs_runs_to_find_another() {
    let mut simulator = Simulator::with(&format!("runs = 60\n{SPACE}"));
    simulator.work(100, chase);
    let before = simulator.summary();
    let wider = SPACE.replace("dynamic", "limits = [0, 2], dynamic");
    simulator.open(&spec(&format!("runs = 60\n{wider}")), true).unwrap();
    let after = simulator.summary();
    assert_eq!((after.best, after.confirmation), (before.best, before.confirmation));

    let more = SPACE.replace("y =", "z = { low = 0, high = 1 }, y =");
    let refusal = simulator.open(&spec(&format!("runs = 60\n{more}")), true).unwrap_err();
    assert!(refusal.message.contains("raise runs to at least 68"), "{refusal}");
}

#[test]
fn a_parameter_added_late_in_the_search_is_searched() {
    let mut simulator = Simulator::with(&format!("runs = 100\n{SPACE}"));
    simulator.work(39, chase);
    let more = SPACE.replace("y =", "z = { low = 0, high = 1 }, y =");
    simulator.open(&spec(&format!("runs = 100\n{more}")), true).unwrap();
    simulator.work(100, chase);
    let searched = simulator.runs()[39..].iter().filter(|run| run.phase == Phase::Search).count();
    assert!([12, 24].contains(&searched), "a review may end it after 12, but it had {searched}");
}

#[test]
fn undoing_goes_back_move_by_move_keeps_the_record_and_holds_the_daemon_off() {
    let mut simulator = Simulator::with(&format!("runs = 200\nsampler = 'tpe'\n{NARROW}"));
    simulator.work(70, peak_outside);
    let of_q = |simulator: &mut Simulator| -> Vec<_> {
        let all = simulator.summary().bound_changes.into_iter();
        all.filter(|change| change.proposal.parameter == "q").collect()
    };
    let moves = of_q(&mut simulator);
    assert!(moves.len() > 1);
    for change in moves.iter().rev() {
        let undo =
            simulator.call(Request::Undo { study: STUDY.into(), parameter: Some("q".into()) });
        let reply = simulator.exchange(&undo);
        simulator.restart(0.0);
        assert_eq!(simulator.exchange(&undo), reply);
        assert_eq!(simulator.summary().space.parameters()["q"].range(), change.proposal.from);
    }
    let again = simulator.ask(Request::Undo { study: STUDY.into(), parameter: Some("q".into()) });
    assert!(matches!(again, Reply::Error(refusal) if refusal.message.contains("no refinement")));
    simulator.work(40, peak_outside);
    let record = of_q(&mut simulator);
    assert_eq!((bounds(&mut simulator, "q"), record.len()), ([0.3, 0.6], 2 * moves.len()));
    assert!(record[..moves.len()].iter().all(|change| change.undone));
    simulator.ask(Request::Refine { study: STUDY.into(), apply: true });
    assert!(bounds(&mut simulator, "q")[1] > 0.85);
}

#[test]
fn refined_bounds_that_new_limits_leave_out_give_way_to_the_declared_ones() {
    let mut simulator = Simulator::with(&format!("runs = 90\n{NARROW}"));
    simulator.work(50, peak_outside);
    simulator
        .open(&spec(&format!("runs = 90\n{}", NARROW.replace(", limits = [0, 1]", ""))), true)
        .unwrap();
    assert_eq!(bounds(&mut simulator, "q"), [0.3, 0.6]);
}
