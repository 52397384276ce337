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
        ("--task motor --steps 1000000000 --draw a.svg", "the motor has none"),
        ("--task u --steps 1000000000 --draw a.pdf", "must end in .svg or .png"),
        ("--task u --steps 1000000000 --draw absent/a.svg", "no such folder"),
        ("--task u --study s --draw a.svg", "add --deploy"),
        ("--task u --device cuda", "add --backend torch"),
        ("--task u --backend torch --device gpu", "write cpu, cuda or cuda:N"),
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

#[test]
fn a_drawing_shows_each_goals_coverage_and_changes_no_result() {
    let lab = Lab::new();
    let train = "train --task large --steps 4000 --seed 1";
    let coverage = lab.json(&format!("{train} --draw maze.svg"))["coverage"].as_f64().unwrap();
    assert_eq!(lab.json(train)["coverage"], coverage);
    let svg = std::fs::read_to_string(lab.path("maze.svg")).unwrap();
    // The goals' cells are the only centred text that is a number.
    let texts = svg.split("<text ").filter(|text| text.contains(r#"text-anchor="middle""#));
    let number = |text: &str| text.split(['>', '<']).nth(1)?.trim().parse::<f64>().ok();
    let shares: Vec<_> = texts.filter_map(number).collect();
    assert_eq!(shares.len(), 46);
    assert!(coverage > 0.0 && (shares.iter().sum::<f64>() / 46.0 - coverage).abs() < 1e-9);
    assert!(svg.matches("<circle").count() > 50 && svg.contains("steps 3,000 to 4,000"));
}

#[test]
fn a_deployed_winner_a_policy_file_and_a_diverged_run_are_drawn() {
    let lab = Lab::new();
    lab.write("map.txt", "#####/#r.g#/#####");
    lab.create(&trainer_study(8));
    lab.text("train --map map.txt --study quick");
    lab.text("policy quick --out policy.json");
    for how in [
        "--study quick --deploy",
        "--policy policy.json",
        "--steps 1500 --set sac_learning_rate=1e30",
    ] {
        lab.text(&format!("train --map map.txt {how} --draw maze.PNG"));
        assert!(std::fs::read(lab.path("maze.PNG")).unwrap().starts_with(b"\x89PNG"), "{how}");
        std::fs::remove_file(lab.path("maze.PNG")).unwrap();
    }
}

#[test]
fn a_run_that_is_told_to_stop_finishes_with_its_score_so_far() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    lab.create(&trainer_study(1).replace("1500", "400000"));
    let mut worker = lab.spawn("train --task u --study quick");
    until("it has a run", || count(&lab.json("runs quick"), "running") == 1);
    lab.text("stop quick 0");
    assert_eq!(worker.exit_code(), Some(0));
    let run = &lab.json("runs quick")[0];
    assert!(run["state"] == "stopped" && run["score"].is_f64(), "{run}");
}

#[cfg(not(feature = "torch"))]
#[test]
fn a_build_without_libtorch_says_how_to_get_it() {
    let error = Lab::new().error("train --task motor --backend torch --device cuda");
    assert!(error.contains(".ci/libtorch --cuda cargo install"), "{error}");
}

#[cfg(feature = "torch")]
#[test]
fn the_torch_back_end_learns_the_motor() {
    let lab = Lab::new();
    for backend in crate::lab::torch_options() {
        let coverage = |steps| {
            lab.json(&format!("train --task motor {backend} --steps {steps}"))["coverage"].as_f64()
        };
        assert!(coverage(1) < Some(0.2) && coverage(40_000) > Some(0.6), "{backend}");
    }
    let error = lab.error("train --task motor --backend torch --device cuda:200");
    assert!(error.contains("no CUDA device 200"), "{error}");
}

/// A study of 4 search runs, a population of 8, and 4 test runs.
fn population() -> Lab {
    let lab = Lab::new();
    let keys =
        "learner = 'pbt'\ngenerations = 3\nshares = { search = 1, control = 2, confirm = 1 }";
    lab.create(&format!("{}\n{keys}", trainer_study(16).replace("1500", "3000")));
    lab
}

#[test]
fn members_in_two_processes_go_on_from_each_others_checkpoints_which_are_then_removed() {
    let lab = population();
    let _daemon = lab.serve();
    let mut other =
        lab.spawn(&format!("train --task large --study quick --endpoint {}", lab.endpoint()));
    lab.text("train --task large --study quick");
    assert_eq!((other.exit_code(), count(&lab.json("runs quick"), "complete")), (Some(0), 16));

    let study = lab.client().join("quick").unwrap();
    let (runs, mut loads) = (study.runs().unwrap(), 0);
    for member in runs.iter().filter(|run| !run.generations.is_empty()) {
        let reports = study.reports(member.id).unwrap();
        assert!(reports.len() == 21 && reports[1..].iter().all(|sent| sent.report.score.is_some()));
        assert!(member.generations.iter().all(|generation| generation.step % 1000 == 0));
        loads += member.generations.iter().filter(|generation| generation.loaded.is_some()).count();
    }
    assert!(loads > 0);
    assert_eq!(std::fs::read_dir(lab.path("state/dacd/checkpoints")).unwrap().count(), 0);
}

#[test]
fn a_checkpoint_folder_that_does_not_serve_stops_the_worker_and_spends_no_run() {
    let lab = population();
    let error = lab.error("train --task large --study quick --checkpoints study.toml");
    assert!(
        error.contains("cannot create study.toml") && error.contains("--checkpoints"),
        "{error}"
    );
    assert_eq!(
        ["interrupted", "failed"].map(|state| count(&lab.json("runs quick"), state)),
        [1, 0]
    );
    lab.text("train --task large --study quick --checkpoints shared");
    assert_eq!(count(&lab.json("runs quick"), "complete"), 16);
}
