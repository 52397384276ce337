//! The Rust client, and clients that share no code with dacd.

use std::collections::HashSet;
use std::time::Duration;

use dacd_client::{Client, Declaration, Error, RefusalKind, Report, RunState, Spec};
use serde_json::Value;

use crate::lab::{Lab, succeed, unit_spec};

fn assert_found_two(output: &str) {
    let best: Value = serde_json::from_str(output).unwrap();
    assert!((best["config"]["x"].as_f64().unwrap() - 2.0).abs() < 0.5, "{best}");
}

#[test]
fn a_client_on_the_zeromq_crate_runs_a_study() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    assert_found_two(&succeed(lab.example("zeromq_worker").arg(lab.endpoint())));
}

#[test]
#[ignore = "needs a python3 with pyzmq and msgpack; ./test sets one up"]
fn a_client_on_libzmq_runs_a_study() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pyzmq_worker.py");
    assert_found_two(&succeed(lab.program("python3").args([script, &lab.endpoint()])));
}

#[test]
fn the_rust_example_learns_that_a_falling_step_size_is_better() {
    let lab = Lab::new();
    assert!(succeed(lab.example("rust_client").arg(lab.data())).contains("best fixed rate"));
    assert_eq!(lab.json("show descent")["confirmation"]["verdict"], "better");
    let course = &lab.json("schedule descent")["parameters"]["rate"];
    assert!(course[0]["median"].as_f64().unwrap() > 3.0 * course[20]["median"].as_f64().unwrap());
}

#[test]
fn many_workers_share_many_studies() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    std::thread::scope(|scope| {
        for worker in 0..12 {
            let client = lab.client();
            scope.spawn(move || {
                let study = client.study(&unit_spec(&format!("study {}", worker % 3), 40)).unwrap();
                for run in study.iter() {
                    let mut run = run.unwrap();
                    let x = run.report(Report::at(0)).unwrap()["x"].as_f64().unwrap();
                    run.finish(x).unwrap();
                }
            });
        }
    });
    let studies = lab.client().studies().unwrap();
    assert_eq!(studies.len(), 3);
    for overview in studies {
        let runs = lab.client().join(&overview.name).unwrap().runs().unwrap();
        assert!(runs.len() == 40 && runs.iter().all(|run| run.score == run.config["x"].as_f64()));
        let new = runs[..34].iter().filter(|run| run.repeats.is_none());
        let distinct: HashSet<_> = new.clone().map(|run| run.score.unwrap().to_bits()).collect();
        // Bounds may be fixed after 20 runs, which leaves only repeats.
        assert!(distinct.len() == new.count() && distinct.len() >= 20, "{runs:#?}");
    }
}

#[test]
fn a_run_left_unfinished_or_diverged_is_failed_with_its_cause() {
    let lab = Lab::new();
    let study = Client::local(lab.data()).unwrap().study(&unit_spec("s", 4)).unwrap();
    let start = || study.start().unwrap().unwrap();
    drop(start());
    start().finish(f64::INFINITY).unwrap();
    start().fail("out of memory").unwrap();
    let run = start();
    std::thread::spawn(move || panic!("in run {}", run.id())).join().unwrap_err();
    assert!(study.start().unwrap().is_none());
    let runs = lab.json("runs s");
    let causes = ["it was left unfinished", "the score was inf", "out of memory", "it panicked"];
    for (run, cause) in runs.as_array().unwrap().iter().zip(causes) {
        assert!(
            run["state"] == "failed" && run["cause"] == cause && run["score"].is_null(),
            "{run}"
        );
    }
    assert!(matches!(study.best(), Err(Error::Refused(r)) if r.kind == RefusalKind::NotReady));
}

#[test]
fn heartbeats_hold_a_lease_through_a_long_silent_step() {
    let lab = Lab::new();
    let client = Client::local(lab.data()).unwrap();
    let study = client.study(&Spec { lease: 1.0, ..unit_spec("s", 1) }).unwrap();
    let _run = study.start().unwrap().unwrap();
    std::thread::sleep(Duration::from_millis(2500));
    assert_eq!(study.runs().unwrap()[0].state, RunState::Running);
}

#[test]
fn another_client_takes_over_a_deep_folder_when_its_host_leaves() {
    let lab = Lab::new();
    let folder = lab.path(&"deep/".repeat(40));
    let host = Client::local(&folder).unwrap();
    let study = Client::local(&folder).unwrap().study(&unit_spec("s", 2)).unwrap();
    let run = study.start().unwrap().unwrap();
    drop(host);
    assert_eq!(study.overview().unwrap().running, 1);
    run.finish(1.0).unwrap();
    study.start().unwrap().unwrap().finish(2.0).unwrap();
    assert_eq!(study.runs().unwrap().iter().map(|run| run.score.unwrap()).sum::<f64>(), 3.0);
}

#[test]
fn records_and_lists_larger_than_a_chunk_or_a_message_come_back_whole() {
    let lab = Lab::new();
    let wide = |name: usize| (format!("p{name}"), Declaration::choice(["x".repeat(1000)]));
    let mut spec = unit_spec("s", 40);
    spec.space.extend((0..200).map(wide));
    let configs: Vec<_> = {
        let study = Client::local(lab.data()).unwrap().study(&spec).unwrap();
        let finish = |run: dacd_client::Run| (run.config().clone(), run.finish(0.0).unwrap()).0;
        study.iter().map(|run| finish(run.unwrap())).collect()
    };
    let client = Client::local(lab.data()).unwrap();
    let runs = client.study(&spec).unwrap().runs().unwrap();
    assert!(configs.len() == 40 && runs.into_iter().map(|run| run.config).eq(configs));

    client.update(&unit_spec("s", 48)).unwrap();
    drop(client);
    assert_eq!(lab.json("show s")["spec"]["space"].as_object().unwrap().len(), 1);
}
