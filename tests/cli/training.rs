//! `dacd train`, alone and for a study.

use rustix::process::Signal;

use crate::lab::{Lab, count, trainer_study, until};

#[test]
fn a_seed_reproduces_a_run_and_settings_change_it() {
    let lab = Lab::new();
    let train = |extra: &str| {
        let result = lab.json(&format!("train --task large --steps 3000 {extra}"));
        assert!(result["steps"] == 3000 && result["seconds"].as_f64().unwrap() > 0.0);
        (result["coverage"].as_f64().unwrap(), result["updates"].as_u64().unwrap())
    };
    assert_eq!(train("--seed 3"), train("--seed 3"));
    assert_eq!(
        train("--set sac_train_frequency=4 --set sac_layers=[16,16] --set q_lower=.5").1,
        500
    );
}

#[test]
fn every_task_and_a_map_of_ones_own_can_be_trained() {
    let lab = Lab::new();
    lab.write("map.txt", "#####\r\n#r.g#\r\n#####\r\n");
    let tasks = ["motor", "u", "bidirectional", "spiral", "medium", "large"]
        .map(|task| format!("--task {task}"));
    for task in tasks.into_iter().chain(["--map map.txt".into()]) {
        let coverage =
            lab.json(&format!("train {task} --steps 1200"))["coverage"].as_f64().unwrap();
        assert!((0.0..=1.0).contains(&coverage));
    }
}

#[test]
fn bad_settings_and_unsuitable_studies_are_refused_before_any_run() {
    let lab = Lab::new();
    for (arguments, expected) in [
        ("--task maze", "possible values"),
        ("--task u --set q_lowr=0.5", "q_lowr"),
        ("--task u --set q_lower=high", "write name=0.5"),
        ("--task u --set q_lower=0.9 --set q_upper=0.8", "q_upper"),
        ("--task u --study absent", "no study \"absent\""),
    ] {
        assert!(lab.error(&format!("train {arguments}")).contains(expected), "{arguments}");
    }
    for (parameter, expected) in [
        ("momentum = { low = 0, high = 1 }", "momentum"),
        ("q_lower = { low = 0.5, high = 0.8, limits = [0, 2] }", "space.q_lower does not suit"),
        ("samples = { low = 10, high = 90 }", "whole number"),
        ("samples = { low = 10, high = 90, integer = true, dynamic = true }", "cannot change it"),
    ] {
        lab.write("study.toml", &format!("name = 's'\nruns = 8\nspace.{parameter}"));
        lab.text("create study.toml --update");
        let error = lab.error("train --task u --study s");
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(lab.json("runs s"), serde_json::json!([]));
}

#[test]
fn a_studys_run_scores_what_the_same_settings_score_alone() {
    let lab = Lab::new();
    let layers = "space.sac_layers = { low = 8, high = 24, integer = true, length = [1, 2] }";
    lab.create(&format!("{}\n{layers}", trainer_study(2).replace("1500", "4000")));
    lab.text("train --task large --study quick");
    let run = &lab.json("runs quick")[1];
    let (seed, config) = (&run["seed"], &run["config"]);
    let set =
        format!("--set q_lower={} --set sac_layers={}", config["q_lower"], config["sac_layers"]);
    assert_eq!(
        lab.json(&format!("train --task large --steps 4000 --seed {seed} {set}"))["coverage"],
        run["score"]
    );

    assert_eq!(lab.json("train --task large --study quick --deploy --seed 7")["steps"], 4000);
    assert_eq!(lab.json("runs quick").as_array().unwrap().len(), 2);
    assert_eq!(lab.json("runs quick --deployed")[0]["seed"], 7);
}

#[test]
fn a_crossed_band_is_closed_and_the_history_says_so() {
    let lab = Lab::new();
    lab.create(&format!("{}\nspace.q_upper = {{ low = 0.4, high = 0.4 }}", trainer_study(1)));
    lab.text("train --task u --study quick");
    assert_eq!(lab.json("runs quick")[0]["applied"]["q_lower"], 0.4);
}

#[test]
fn sigterm_interrupts_the_run_and_returns_its_budget() {
    let lab = Lab::new();
    lab.create(&trainer_study(1).replace("1500", "100000000"));
    let mut worker = lab.spawn("train --task u --study quick");
    until("it has a run", || count(&lab.json("runs quick"), "running") == 1);
    worker.signal(Signal::TERM);
    assert_eq!(worker.exit_code(), Some(130));
    assert_eq!(count(&lab.json("runs quick"), "interrupted"), 1);
    assert_eq!(lab.json("show quick")["finished"], 0);
}
