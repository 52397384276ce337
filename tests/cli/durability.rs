//! Killed daemons and killed workers.

use std::time::Duration;

use dacd_client::{Report, RunState};
use rustix::process::Signal;

use crate::lab::{Lab, count, trainer_study, unit_spec, until};

#[test]
fn what_was_acknowledged_survives_kill_9() {
    let lab = Lab::new();
    for round in 0..8 {
        let daemon = lab.serve();
        let study = lab.client().study(&unit_spec("s", 100)).unwrap();
        let runs = study.runs().unwrap();
        assert!(runs.iter().map(|run| run.score.unwrap()).eq((0..round).map(f64::from)));
        assert!(runs.iter().all(|run| study.reports(run.id).unwrap().len() == 25));

        let mut run = study.start().unwrap().unwrap();
        (0..25).for_each(|step| _ = run.report(Report::at(step).metric("loss", f64::NAN)).unwrap());
        run.finish(round.into()).unwrap();
        until("the result is acknowledged", || study.overview().unwrap().running == 0);
        drop(daemon);
        // As a kill in the middle of one of sled's snapshots would leave it.
        std::fs::write(lab.data().join("history/snap.00000000000000FF.generating"), "torn")
            .unwrap();
    }
}

/// Every run of the trainer's study is complete, with each of its 20 reports stored once.
fn assert_whole_history(lab: &Lab, runs: usize) {
    let study = lab.client().join("quick").unwrap();
    let mut complete = study.runs().unwrap();
    complete.retain(|run| run.state == RunState::Complete && !run.surplus);
    assert_eq!(complete.len(), runs);
    for run in complete {
        let steps = study.reports(run.id).unwrap().into_iter().map(|exchange| exchange.report.step);
        let length = study.summary().unwrap().spec.steps.unwrap();
        assert!(steps.eq((0..20).map(|index| index * length / 20)), "run {}", run.id);
    }
}

#[test]
fn workers_train_on_through_repeated_kills_of_the_daemon() {
    let lab = Lab::new();
    let mut daemon = lab.serve();
    lab.create(&trainer_study(30));
    let train = format!("train --task u --study quick --endpoint {}", lab.endpoint());
    let mut workers = [lab.spawn(&train), lab.spawn(&train)];
    for finished in [3, 9, 14, 20, 27] {
        let study = lab.client().join("quick").unwrap();
        until("more runs finish", || study.overview().unwrap().finished >= finished);
        drop(daemon);
        std::thread::sleep(Duration::from_millis(100));
        daemon = lab.serve();
    }
    assert_eq!(workers.each_mut().map(|worker| worker.exit_code()), [Some(0); 2]);
    assert_whole_history(&lab, 30);
}

#[test]
fn a_killed_workers_run_is_lost_and_done_again() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    lab.create(&trainer_study(2).replace("steps = 1500", ""));
    let worker = lab.spawn("train --task u --study quick --steps 100000000");
    until("it has a run", || count(&lab.json("runs quick"), "running") == 1);
    drop(worker);
    lab.text("train --task u --study quick --steps 100");
    let runs = lab.json("runs quick");
    assert_eq!((count(&runs, "lost"), count(&runs, "complete")), (1, 2));
}

#[test]
fn an_interrupted_worker_is_resumed_and_its_reports_are_stored_once() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    lab.create(&trainer_study(1).replace("1500", "30000"));
    let (study, mut worker) =
        (lab.client().join("quick").unwrap(), lab.spawn("train --task u --study quick"));
    until("it reports", || {
        study.reports(dacd_client::RunId(0)).is_ok_and(|reports| reports.len() > 1)
    });
    worker.signal(Signal::TERM);
    worker.exit_code();
    lab.text("train --task u --study quick");
    assert_eq!(study.runs().unwrap().len(), 1);
    assert_whole_history(&lab, 1);
}

#[test]
fn flush_delivers_what_a_process_that_outlived_the_daemon_left() {
    let lab = Lab::new();
    let daemon = lab.serve();
    lab.create(&trainer_study(1).replace("1500", "30000"));
    let study = lab.client().join("quick").unwrap();
    study.start().unwrap().unwrap().finish(0.5).unwrap();

    let mut worker =
        lab.spawn(&format!("train --task u --study quick --deploy --endpoint {}", lab.endpoint()));
    until("it reports", || {
        study.reports(dacd_client::RunId(1)).is_ok_and(|reports| !reports.is_empty())
    });
    // Frozen, then dead: neither may stall training.
    daemon.signal(Signal::STOP);
    assert_eq!(worker.exit_code(), Some(0));
    drop(daemon);
    let spooled = || std::fs::read_dir(lab.path("state/dacd")).unwrap().count();
    assert!(!lab.command("flush").output().unwrap().status.success() && spooled() == 1);

    let _daemon = lab.serve();
    assert!(lab.json("flush")["delivered"].as_u64().unwrap() > 1 && spooled() == 0);
    assert_eq!(study.deployments().unwrap()[0].state, RunState::Complete);
    let reports = study.reports(dacd_client::RunId(1)).unwrap();
    assert_eq!(reports.len(), 20);
    assert_eq!(
        reports[19].report.applied,
        study.deployments().unwrap()[0].config,
        "it says which values held"
    );
}
