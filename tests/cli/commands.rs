//! The commands that inspect a study, as text and as JSON.

use dacd_client::{Client, Declaration, Report, Spec};
use serde_json::json;

use crate::lab::{Lab, succeed};

/// A finished study in which `gain` should rise over training, `q` be high, and `idle` is idle.
fn finished_study(lab: &Lab) {
    let spec = Spec { steps: Some(4), ..Spec::new("a <b> c", 150) }
        .with("gain", Declaration::float(0.0, 1.0).dynamic())
        .with("mode", Declaration::choice(["slow", "fast"]).dynamic())
        .with("q", Declaration::float(0.2, 0.5).limits(0.0, 1.0))
        .with("idle", Declaration::float(1.0, 2.0).limits(0.0, 9.0));
    let study = Client::local(lab.data()).unwrap().study(&spec).unwrap();
    for run in study.iter() {
        let mut run = run.unwrap();
        let mut score = 0.0;
        for step in 0..5 {
            let values = run.report(Report::at(step)).unwrap();
            let [gain, q] = ["gain", "q"].map(|name| values[name].as_f64().unwrap());
            score += 3.0 * q - (gain - step as f64 / 4.0).abs();
        }
        match run.id().0 {
            3 => run.fail("Traceback:\n\u{1b}[2JValueError: no").unwrap(),
            _ => run.finish(score).unwrap(),
        }
    }
}

#[test]
fn a_finished_study_can_be_read_every_way() {
    let lab = Lab::new();
    finished_study(&lab);
    let [show, runs, explain, refine, schedule] = ["show", "runs", "explain", "refine", "schedule"]
        .map(|command| lab.json(&format!("{command} 'a <b> c'")));

    assert!(show["best"]["config"]["q"].as_f64().unwrap() > 0.6 && show["best"]["score"].is_f64());
    assert!(
        show["bound_changes"].as_array().unwrap().iter().any(|change| change["parameter"] == "q")
    );
    for arm in ["static", "dynamic", "difference"] {
        let estimate = &show["confirmation"][arm];
        assert!(
            estimate["ci"][0].as_f64() <= estimate["mean"].as_f64()
                && estimate["n"].as_u64() > Some(2)
        );
    }
    assert!(
        show["confirmation"]["verdict"] == "better" && show["confirmation"]["winner"] == "dynamic"
    );
    assert!(runs[0]["id"] == 0 && runs[0]["state"] == "complete" && runs[0]["phase"] == "search");
    assert!(explain["reliable"] == true && explain["test_mse"].is_f64());
    assert!(explain["importance"]["q"].as_f64() > explain["importance"]["idle"].as_f64());
    let idle =
        refine["proposals"].as_array().unwrap().iter().find(|p| p["parameter"] == "idle").unwrap();
    assert_eq!(
        [&idle["action"], &idle["from"], &idle["to"]],
        [&json!("widen"), &json!([1.0, 2.0]), &json!([0.5, 2.5])]
    );
    let gain = schedule["parameters"]["gain"].as_array().unwrap();
    assert!(gain[0]["progress"] == 0.0 && gain[0]["median"].as_f64() < gain[20]["median"].as_f64());
    assert!(schedule["parameters"]["mode"][0]["median"].is_string());
    assert_eq!(lab.json("studies")[0]["name"], "a <b> c");

    for (command, expected) in [
        ("show", "The policy beat the static configuration"),
        ("runs", "ValueError: no"),
        ("explain", "of held-out variance"),
        ("refine", "refine 'a <b> c' --apply"),
        ("schedule", "●●●"),
    ] {
        let text = lab.text(&format!("{command} 'a <b> c'"));
        assert!(text.contains(expected) && !text.contains('\u{1b}'), "{text}");
    }
    let table = lab.text("runs 'a <b> c'");
    let column = table.find("phase").unwrap();
    assert!(table.lines().skip(1).all(|line| {
        ["search", "control", "confirm"].iter().any(|p| line[column..].starts_with(p))
    }));

    lab.text("refine 'a <b> c' --apply");
    let changes = &lab.json("show 'a <b> c'")["bound_changes"];
    assert!(changes.as_array().unwrap().iter().any(|change| change["action"] == "widen"));
}

#[test]
fn a_study_without_runs_says_so_every_way() {
    let lab = Lab::new();
    assert!(lab.text("studies").contains("no studies yet"));
    lab.create("name = 's'\nruns = 9\nspace.x = { low = 0, high = 1, dynamic = true }");
    for (command, expected) in [
        ("show", "No run is complete yet"),
        ("runs", "no runs yet"),
        ("explain", "Not reliable"),
        ("refine", "Nothing needs to move"),
        ("schedule", "no policy yet"),
    ] {
        assert!(lab.text(&format!("{command} s")).contains(expected), "{command}");
        assert!(!lab.json(&format!("{command} s")).is_null());
    }
}

#[test]
fn the_endpoint_the_environment_and_the_folder_reach_the_same_daemon() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    lab.write("study.toml", "name = 's'\nruns = 9\nspace.x = { low = 0, high = 1 }");
    lab.text(&format!("create study.toml --endpoint {}", lab.endpoint()));
    let by_folder = lab.text("studies --data data/dacd");
    let mut by_environment = lab.command("studies");
    by_environment.env("XDG_DATA_HOME", lab.path("elsewhere")).env("DACD_ENDPOINT", lab.endpoint());
    assert!(by_folder.contains("0/9") && succeed(&mut by_environment) == by_folder);
}

#[test]
fn a_missing_study_is_reported_with_the_place_that_was_searched() {
    let lab = Lab::new();
    let folder = format!("Looked in the data folder {}.", lab.data().display());
    assert!(lab.text("studies").contains(&folder));
    for command in
        ["show", "runs", "explain", "compare", "refine", "schedule", "policy", "export", "report"]
    {
        let error = lab.error(&format!("{command} t"));
        assert!(error.contains("no study \"t\"") && error.contains(&folder), "{command}: {error}");
    }
    assert!(!lab.error("show t --data data/dacd").contains("Looked in"));
    let _daemon = lab.serve();
    let asked = lab.command("show t").env("DACD_ENDPOINT", lab.endpoint()).output().unwrap();
    let error = String::from_utf8(asked.stderr).unwrap();
    assert!(error.contains(&format!("Asked the daemon at {}.", lab.endpoint())), "{error}");
}

#[test]
fn mistakes_are_named() {
    let lab = Lab::new();
    lab.write("good.toml", "name = 's'\nruns = 9\nspace.x = { low = 0, high = 1 }");
    lab.write("other.toml", "name = 's'\nruns = 9\nspace.x = { low = 0, high = 2 }");
    lab.write("typo.toml", "name = 's'\nrun = 9");
    lab.text("create good.toml");
    for (arguments, expected) in [
        (
            "create other.toml",
            "space.x: was { low = 0.0, high = 1.0 }, now { low = 0.0, high = 2.0 }",
        ),
        ("create typo.toml", "line 2"),
        ("create absent.toml", "absent.toml"),
        ("show t", "no study \"t\" (studies: s)"),
        ("studies --data typo", "no data folder typo"),
        ("studies --data .", "holds no dacd data"),
        (&format!("studies --endpoint {}", lab.endpoint()), "start its service, or `dacd serve`"),
        ("demo --runs 0", "runs: 0 is not between"),
    ] {
        assert!(lab.error(arguments).contains(expected), "{arguments}");
    }
    assert!(!lab.path("typo").exists());
}
