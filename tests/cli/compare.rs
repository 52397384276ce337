//! `dacd compare`, and studies repeated over tuning seeds.

use dacd_client::{Client, Declaration, Direction, Instance, Phase, Report, Spec};
use dacd_study::Shares;
use serde_json::{Value, json};

use crate::lab::{Lab, unit_spec};

const A: [f64; 12] = [0.61, 0.74, 0.52, 0.80, 0.66, 0.12, 0.70, 0.77, 0.58, 0.69, 0.73, 0.64];
const B: [f64; 12] = [0.40, 0.58, 0.31, 0.69, 0.55, 0.47, 0.95, 0.36, 0.52, 0.44, 0.61, 0.49];

/// A static study of 8 search runs and so many test runs.
fn spec(name: &str, tests: usize) -> Spec {
    let shares = Shares { search: 8.0, control: 0.0, confirm: tests as f64 };
    Spec { shares, ..unit_spec(name, 8 + tests as u64) }
}

/// Works for a study until it is over, or has had all these test scores. Other runs score `x`.
fn work(lab: &Lab, spec: &Spec, scores: &[f64]) {
    let study = Client::local(lab.data()).unwrap().update(spec).unwrap();
    let mut scores = scores.iter().copied();
    for run in study.iter().map(Result::unwrap) {
        let score =
            if run.phase() == Phase::Confirm { scores.next() } else { run.config()["x"].as_f64() };
        let Some(score) = score else { return run.interrupt("enough").unwrap() };
        run.finish(score).unwrap();
    }
}

fn assert_near(interval: &Value, [value, low, high]: [f64; 3]) {
    let is_near =
        |found: &Value, expected: f64, within| (found.as_f64().unwrap() - expected).abs() < within;
    let ends = [(0, low), (1, high)]
        .map(|(end, at)| is_near(&interval["ci"][end], at, 0.03 * (high - low)));
    assert!(is_near(&interval["value"], value, 1e-6) && ends == [true; 2], "{interval}");
}

fn assert_noted(comparison: &Value, expected: &[&str]) {
    let notes = comparison["notes"].to_string();
    assert!(expected.iter().all(|text| notes.contains(text)), "{notes}");
}

#[test]
fn means_iqms_and_their_differences_match_scipy() {
    let lab = Lab::new();
    work(&lab, &spec("a", 12), &A);
    work(&lab, &spec("b", 12), &B);
    let comparison = lab.json("compare a b");
    let [a, b] = [0, 1].map(|index| &comparison["entries"][index]);
    // scipy.stats.bootstrap(…, method="percentile", n_resamples=10**6)
    assert_near(&a["test"]["mean"], [0.63, 0.52, 0.71]);
    assert_near(&a["test"]["iqm"], [0.671667, 0.591667, 0.728333]);
    assert_near(&b["difference"]["mean"], [-0.099167, -0.221667, 0.045]);
    assert_near(&b["difference"]["iqm"], [-0.163333, -0.261667, -0.04]);
    assert!(a["difference"].is_null() && a["runs"] == 20 && a["seconds"].as_f64() > Some(0.0));
    assert_eq!(lab.json("compare b a")["entries"][1]["test"], a["test"]);
    assert_eq!(lab.json("compare a b"), comparison);
    assert!(lab.error("compare a c").contains("no study \"c\""));
}

#[test]
fn lower_is_ahead_when_minimising_and_opposite_directions_have_no_difference() {
    let lab = Lab::new();
    for (name, scores) in [("a", A), ("b", B)] {
        work(&lab, &Spec { direction: Direction::Minimize, ..spec(name, 12) }, &scores);
    }
    work(&lab, &spec("up", 12), &B);
    let comparison = lab.json("compare a b up");
    assert_near(&comparison["entries"][1]["difference"]["mean"], [0.099167, -0.045, 0.221667]);
    assert!(comparison["entries"][2]["difference"].is_null());
    assert_noted(&comparison, &["a and up have opposite directions"]);
}

#[test]
fn missing_few_and_failed_test_runs_are_told() {
    let lab = Lab::new();
    work(&lab, &spec("some", 4), &[0.9, f64::NAN, 0.8, 0.7]);
    work(&lab, &spec("all", 3), &[f64::NAN; 3]);
    work(&lab, &spec("two", 2), &A);
    work(&lab, &spec("open", 12), &A[..5]);
    work(&lab, &unit_spec("small", 3), &[]);
    let comparison = lab.json("compare some two all open small");
    let entries = comparison["entries"].as_array().unwrap();
    let shown = lab.json("show some")["confirmation"]["static"]["mean"].as_f64().unwrap();
    assert!(
        (entries[0]["test"]["mean"]["value"].as_f64().unwrap() - shown).abs() < 1e-12
            && shown < 0.75
    );
    assert_eq!(entries[1]["test"]["mean"], json!({ "value": 0.675, "ci": null }));
    assert!(entries[1]["difference"]["mean"]["ci"].is_null());
    assert!(
        entries[2..].iter().all(|entry| entry["test"].is_null() && entry["difference"].is_null())
    );
    assert_noted(
        &comparison,
        &[
            "some: 1 of 4 test runs failed",
            "some has only 4 test runs",
            "two has too few test runs",
            "all 3 of its test runs failed",
            "still in its confirm phase",
            "it ended with no confirmation",
            "some and two differ in runs",
        ],
    );
    assert!(!lab.text("compare small all some").contains("NaN"));
}

#[test]
fn a_continued_study_is_judged_by_the_confirmation_that_stands() {
    let lab = Lab::new();
    let scores = || lab.json("compare s")["entries"][0]["studies"][0]["test_scores"].clone();
    work(&lab, &spec("s", 4), &A);
    let longer = Spec { runs: 36, ..spec("s", 4) };
    work(&lab, &longer, &B[..4]);
    assert_eq!(scores(), json!(A[..4]));
    assert_noted(&lab.json("compare s"), &["s is being continued"]);
    work(&lab, &longer, &B[4..]);
    assert_eq!(scores(), json!(B[..8]));
}

#[test]
fn a_winning_policy_is_judged_by_its_own_runs_on_seeds_and_instances_never_tuned_on() {
    let lab = Lab::new();
    let mut spec = Spec::new("s", 40).with("x", Declaration::float(0.0, 1.0).dynamic());
    spec.instances.insert("easy".into(), Instance::default());
    spec.instances.insert("unseen".into(), Instance { test: true, ..Instance::default() });
    let study = Client::local(lab.data()).unwrap().study(&spec).unwrap();
    let (mut tuned, mut tested) = (vec![], vec![]);
    for mut run in study.iter().map(Result::unwrap) {
        let mut x = |step| run.report(Report::at(step)).unwrap()["x"].as_f64().unwrap();
        let score = (0..4).map(|step| x(step) * (step as f64 - 1.5)).sum::<f64>();
        let is_steered = study.runs().unwrap()[run.id().0].policy.is_some();
        match run.phase() {
            Phase::Confirm if is_steered => tested.push(run.seed()),
            Phase::Confirm => {}
            _ => tuned.push(run.seed()),
        }
        let lead = if run.phase() == Phase::Confirm && is_steered { 10.0 } else { 0.0 };
        run.finish(score + lead).unwrap();
    }
    tuned.sort();
    let comparison = lab.json("compare s");
    let record = &comparison["entries"][0]["studies"][0];
    assert!(record["winner"] == "dynamic" && record["disjoint"] == true);
    assert_eq!([&record["tuning_seeds"], &record["test_seeds"]], [&json!(tuned), &json!(tested)]);
    assert_eq!(
        [&record["tuning_instances"], &record["test_instances"]],
        [&json!(["easy"]), &json!(["unseen"])]
    );
    assert_eq!(record["spec"], lab.json("show s")["spec"]);
    assert_noted(&comparison, &["slightly favoured", "one tuning seed"]);
}

#[test]
fn repeats_are_one_entry_whose_interval_covers_the_luck_of_tuning() {
    let lab = Lab::new();
    lab.write("s.toml", "name = 's'\nruns = 12\nseed = 5\nspace.x = { low = 0, high = 1 }");
    assert_eq!(lab.json("create s.toml --repeat 3").as_array().unwrap().len(), 3);
    for (number, scores) in [&[0.0; 3][..], &[0.0; 4], &[0.9; 12]].into_iter().enumerate() {
        let name = format!("s@{number}");
        assert_eq!(lab.json(&format!("show {name}"))["spec"]["seed"], 5 + number);
        work(&lab, &Spec { seed: 5 + number as u64, ..spec(&name, scores.len()) }, scores);
    }
    // The last is drawn three times in 1 of 27 resamples, which is more than 2.5% of them.
    let comparison = lab.json("compare s");
    assert_near(&comparison["entries"][0]["test"]["mean"], [0.3, 0.0, 0.9]);
    assert_noted(&comparison, &["only 3 tuning seeds", "The repeats of s differ in runs, shares"]);

    lab.text("create s.toml");
    let both = lab.json("compare s s@ s@1");
    assert_eq!(
        [0, 1, 2].map(|at| both["entries"][at]["studies"].as_array().unwrap().len()),
        [1, 3, 1]
    );
    assert_noted(&both, &["s@ stands for its repeats"]);
}

#[test]
fn a_program_is_tuned_once_for_each_repeat_and_the_record_printed() {
    let lab = Lab::new();
    lab.write("s.toml", "name = 's'\nruns = 20\nspace.x = { low = 0, high = 1 }");
    let printed = lab.text("run s.toml --repeat 2 --workers 2 -- echo {x}");
    assert_eq!(printed, lab.text("compare s@"));
    assert_ne!(lab.json("runs s@0")[0]["seed"], lab.json("runs s@1")[0]["seed"]);
    for expected in [
        "| sampler ",
        "| x ",
        "s@1 was tuned on 17 seeds and tested on 3, with none in common",
        env!("CARGO_PKG_VERSION"),
    ] {
        assert!(printed.contains(expected), "{printed}");
    }
    assert!(lab.data().join("output/s@1/19/output.log").exists());
}

#[test]
fn names_stay_text_in_markdown() {
    let lab = Lab::new();
    work(&lab, &spec("<b>a|b [c](d) _e_f_", 3), &A);
    let printed = lab.text("compare '<b>a|b [c](d) _e_f_'");
    assert!(
        printed.contains(r"| \<b\>a\|b [c]\(d) \_e_f\_ |") && !printed.contains("<b>"),
        "{printed}"
    );
}

#[test]
fn a_failed_test_run_counts_as_a_little_worse_than_the_worst_run() {
    let lab = Lab::new();
    let spec = Spec { direction: Direction::Minimize, ..spec("s", 4) };
    work(&lab, &spec, &[1.0, f64::NAN, 0.0, 0.5]);
    // All scores lie between 0 and 1, and a failure is a tenth of their range beyond.
    let found = &lab.json("compare s")["entries"][0]["test"]["mean"]["value"];
    assert!((found.as_f64().unwrap() - (1.0 + 1.1 + 0.5) / 4.0).abs() < 1e-12, "{found}");
}
