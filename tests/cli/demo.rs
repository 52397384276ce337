//! `dacd demo`, on a small budget.

use rustix::process::Signal;

use crate::lab::{Lab, count, until};

const DEMO: &str = "demo --task u --runs 16 --workers 2";

#[test]
fn the_demo_survives_ctrl_c_and_kill_9_and_ends_with_its_findings() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    let progress = |key: &str| lab.json("studies")[0][key].as_u64().unwrap_or(0);
    for (signal, code, finished) in [(Signal::INT, Some(130), 2), (Signal::KILL, None, 6)] {
        let mut demo = lab.spawn(DEMO);
        until("runs finish", || progress("finished") >= finished && progress("running") > 0);
        demo.signal(signal);
        assert_eq!(demo.exit_code(), code);
        until("its workers have stopped", || progress("running") == 0);
    }
    let before = lab.json("runs demo-u");
    assert!(count(&before, "complete") < 16);

    let outcome = lab.json(DEMO);
    assert!(outcome["study"] == "demo-u" && outcome["runs"] == 16 && outcome["seconds"].is_f64());
    assert_eq!(outcome["confirmation"], lab.json("show demo-u")["confirmation"]);
    let report = std::fs::read_to_string(outcome["report"].as_str().unwrap()).unwrap();
    assert!(report.contains("<h1>demo-u</h1>") && report.contains("q_lower – q_upper"));
    let after = lab.json("runs demo-u");
    assert!(after[0] == before[0] && count(&after, "complete") + count(&after, "failed") == 16);

    let story = lab.text(DEMO);
    for part in [
        "What mattered",
        "Which bounds moved",
        "of training",
        "dynamic ahead by",
        "Verdict",
        "show demo-u",
        "demo-u.html",
    ] {
        assert!(story.contains(part), "{part}:\n{story}");
    }
}
