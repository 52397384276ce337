//! The commands that change a study by hand, and `dacd status`.

use dacd_client::{Declaration, Report, RunId, Value};
use serde_json::json;

use crate::lab::{Lab, count, trainer_study, unit_spec, until};

#[test]
fn a_study_is_paused_extended_pinned_stopped_and_deleted() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    let spec = unit_spec("s", 4)
        .with("rate", Declaration::float(1e-4, 1.0).log().dynamic())
        .with("mode", Declaration::choice(["plain", "1"]).dynamic());
    let study = lab.client().study(&spec).unwrap();
    let mut run = study.start().unwrap().unwrap();

    assert!(lab.text("pause s").contains("training (1) go on"));
    assert!(lab.text("studies").contains("search, paused"));
    assert!(lab.text("extend s 2").contains("now 6"));
    assert_eq!(lab.json("pin s rate=1e-3 mode=1")["runs"], json!([0]));
    let values = run.report(Report::at(0)).unwrap();
    assert_eq!((&values["rate"], &values["mode"]), (&Value::Float(1e-3), &Value::from("1")));
    assert!(lab.error("pin s x=0.5").contains("no dynamic parameter"));
    assert!(lab.error("pin s rate=2").contains("not allowed"));
    assert!(lab.error("pin s rate").contains("name=value"));
    lab.text("unpin s --run 0");

    assert!(lab.error("delete s").contains("--yes"));
    assert!(lab.error("delete s --yes").contains("are training"));
    lab.text("stop s 0");
    run.report(Report::at(1)).unwrap();
    assert!(run.should_stop());
    run.finish(0.5).unwrap();
    assert!(lab.text("runs s").contains("pinned rate=0.001"));
    let shown = lab.text("show s");
    assert!(shown.contains("extended by 2 runs") && shown.contains("stopped run 0"), "{shown}");

    lab.text("resume s");
    assert_eq!(study.iter().map(|run| run.unwrap().finish(0.0).unwrap()).count(), 5);
    lab.text("delete s --yes");
    assert_eq!(lab.json("studies"), json!([]));
    let study = lab.client().study(&spec).unwrap();
    assert_eq!(study.start().unwrap().unwrap().id(), RunId(0));
    assert_eq!(study.reports(RunId(0)).unwrap(), []);
}

#[test]
fn the_trainer_and_any_program_leave_a_stopped_run() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    lab.create(&trainer_study(1).replace("1500", "1000000"));
    let mut trainer = lab.spawn("train --task u --study quick");
    until("it has a run", || count(&lab.json("runs quick"), "running") == 1);
    lab.text("stop quick --all");
    assert_eq!(trainer.exit_code(), Some(0));

    lab.write("any.toml", "name = 'any'\nruns = 1\nspace.x = { low = 0, high = 1 }");
    lab.write("deaf.sh", "while :; do echo 'dacd:report step=1'; sleep 0.05; done # $1");
    let mut runner = lab.spawn("run any.toml --grace 0.2 -- sh deaf.sh {x}");
    until("it has a run", || lab.json("status")["running"] == 1);
    lab.text("stop any 0");
    runner.exit_code();
    assert_eq!(["runs quick", "runs any"].map(|runs| count(&lab.json(runs), "stopped")), [1, 1]);
}

#[test]
fn status_tells_a_running_daemon_from_a_frozen_or_missing_one() {
    let lab = Lab::new();
    let code = || lab.command("status").output().unwrap().status.code();
    assert_eq!(code(), Some(3));
    assert!(!lab.data().join("history").exists(), "it started no daemon of its own");
    let daemon = lab.serve();
    let _run = lab.client().study(&unit_spec("s", 4)).unwrap().start().unwrap();
    let status = lab.json("status");
    assert_eq!((&status["healthy"], &status["pid"]), (&json!(true), &json!(daemon.0.id())));
    assert_eq!((&status["workers"][0]["study"], &status["running"]), (&json!("s"), &json!(1)));
    let [history, free] = ["history", "free"].map(|key| status["disk"][key].as_u64().unwrap());
    assert!(history > 0 && free > 0);
    assert!(lab.text("status").contains("1 training"));
    daemon.signal(rustix::process::Signal::STOP);
    assert_eq!(code(), Some(3));
    daemon.signal(rustix::process::Signal::CONT);
}
