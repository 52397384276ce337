//! `dacd import` and `dacd export`.

use dacd_client::{Client, Declaration, Phase, Policy, Report, RunRecord, Spec};
use dacd_study::{Exchange, PastRun, RunId};
use serde_json::json;

use crate::lab::{Lab, count, unit_spec};

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/transfer/tests/files");

fn parsed(line: &str) -> serde_json::Value {
    serde_json::from_str(line).unwrap()
}

#[test]
fn a_history_is_imported_once_through_whichever_file_and_a_bad_one_changes_nothing() {
    let lab = Lab::new();
    let first = lab.json(&format!("import {FILES}/optuna-5.1.journal --study s --from-study main"));
    assert_eq!((&first["added"], &first["unfinished"]), (&json!(24), &json!(1)));
    let runs = lab.json("runs s");
    assert_eq!(["complete", "failed", "stopped"].map(|state| count(&runs, state)), [18, 3, 3]);
    assert_eq!(lab.json(&format!("import {FILES}/optuna-5.1.csv --study s"))["added"], 0);

    lab.write("bad.csv", "rate,reward\n0.01,1\n0.02,oops\n");
    lab.write("other.csv", "momentum,reward\n0.01,1\n");
    for (arguments, expected) in [
        ("bad.csv --study s", "bad.csv: line 3"),
        ("bad.csv --study new --direction max", "line 3"),
        ("other.csv --study s", "has no parameter \"momentum\""),
        ("other.csv --study s --direction minimize", "is to maximize"),
    ] {
        let error = lab.error(&format!("import {arguments} --objective reward"));
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!((lab.json("runs s"), lab.json("studies").as_array().unwrap().len()), (runs, 1));
}

#[test]
fn an_imported_study_is_explained_refined_and_continued() {
    let lab = Lab::new();
    let score = |x: f64| -(x - 0.7f64).powi(2);
    let row = |index: i32| {
        let x = f64::from(index * 37 % 101) / 100.0;
        format!("{x},{},{}\n", f64::from(index * 53 % 97) / 96.0, score(x))
    };
    let table =
        |rows| (0..rows).map(row).fold("x,idle,reward\n".to_string(), |table, row| table + &row);
    let import = "import runs.csv --study s --objective reward --direction maximize";
    lab.write("runs.csv", &table(60));
    assert!(lab.text(import).contains("inferred"));
    lab.write("runs.csv", &table(90));
    assert_eq!(lab.json(import)["added"], 30);
    let explanation = lab.json("explain s");
    assert!(explanation["reliable"] == true && explanation["runs"] == 90);
    assert!(lab.json("refine s --apply")["proposals"][1]["to"][0].as_f64().unwrap() > 0.1);

    lab.text("extend s 20");
    let study = Client::local(lab.data()).unwrap().join("s").unwrap();
    let mut tried = Vec::new();
    for run in study.iter().map(Result::unwrap) {
        tried.push(run.config()["x"].as_f64().unwrap());
        run.finish(score(tried[tried.len() - 1])).unwrap();
    }
    assert!(tried.len() == 20 && (tried[0] - 0.7).abs() < 0.2, "{tried:?}");
    assert_eq!(study.summary().unwrap().confirmation.unwrap().incumbent.n, 3);
}

#[test]
fn runs_imported_in_any_phase_take_none_of_the_studys_budget() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    let spec = Spec::new("s", 30).with("x", Declaration::float(0.0, 1.0).dynamic());
    let (study, mut trained) = (lab.client().study(&spec).unwrap(), 0);
    for run in study.iter().map(Result::unwrap) {
        lab.write("more.csv", &format!("x,reward\n0.5,{trained}e-3\n"));
        lab.text("import more.csv --study s --objective reward");
        run.finish(f64::from(trained % 5)).unwrap();
        trained += 1;
    }
    assert_eq!((trained, study.overview().unwrap().finished), (30, 60));
    let own = |phase| {
        study.runs().unwrap().iter().filter(|r| r.round.is_some() && r.phase == phase).count()
    };
    assert_eq!([Phase::Search, Phase::Control, Phase::Confirm].map(own), [12, 14, 4]);

    // Nor do they replace a confirmed answer. A whole number is read as the real that it is here.
    let before = study.summary().unwrap();
    lab.write(
        "more.csv",
        &(0..20).fold("x,reward\n".to_string(), |table, i| format!("{table}1,9{i}\n")),
    );
    assert_eq!(lab.json("import more.csv --study s --objective reward")["outside"], 0);
    assert!(study.start().unwrap().is_none());
    let after = study.summary().unwrap();
    assert!(before.confirmation.as_ref().unwrap().policy.is_some());
    assert_eq!((after.best, after.confirmation), (before.best, before.confirmation));
}

#[test]
fn an_export_imports_back_with_every_run() {
    let lab = Lab::new();
    let client = Client::local(lab.data()).unwrap();
    let spec = unit_spec("s", 24)
        .with("rate", Declaration::float(1e-4, 1.0).log().dynamic())
        .with("name", Declaration::choice(["=cmd()", "plain"]));
    let study = client.study(&spec).unwrap();
    for mut run in study.iter().map(Result::unwrap) {
        (0..3).for_each(|step| _ = run.report(Report::at(step).metric("m", 0.5)).unwrap());
        let score = if run.id().0 == 2 { f64::NAN } else { run.seed() as f64 };
        run.finish(score).unwrap();
    }
    let stays = |run: RunRecord| RunRecord { policy: None, round: None, ..run };
    let expected: Vec<_> = study.runs().unwrap().into_iter().map(stays).collect();
    for name in ["all.csv", "all.jsonl"] {
        lab.text(&format!("export s --out {name}"));
        assert_eq!(lab.json(&format!("import {name} --study s"))["added"], 0);
        lab.text(&format!("import {name} --study {name}"));
        let copy = client.join(name).unwrap();
        assert_eq!(copy.runs().unwrap(), expected);
        assert_eq!(copy.summary().unwrap().spec.space, spec.space);
        lab.text(&format!("extend {name} 20"));
        assert_eq!(copy.iter().map(|run| run.unwrap().finish(1.0).unwrap()).count(), 20);
    }
    let copy = client.join("all.jsonl").unwrap();
    assert!(
        expected.iter().all(|run| copy.reports(run.id).unwrap() == study.reports(run.id).unwrap())
    );

    let results = &parsed(lab.text("export s --json").lines().next().unwrap())["results"];
    assert_eq!(results["summary"], lab.json("show s"));
    assert!(results["summary"]["confirmation"]["verdict"].is_string());
    let mut policies = results["policies"].clone();
    let mut roles = Vec::new();
    for entry in policies.as_array_mut().unwrap() {
        if let Some(file) = entry.as_object_mut().unwrap().remove("file") {
            lab.text(&format!("policy s --version {} --out policy.json", entry["version"]));
            let own = Policy::load(lab.path("policy.json")).unwrap();
            assert_eq!(Policy::from_json(&file.to_string()).unwrap().to_json(), own.to_json());
            roles.push(entry["role"].clone());
        }
    }
    assert!(roles.contains(&json!("winner")) && !roles.contains(&json!("candidate")));
    assert_eq!(policies, lab.json("policy s"));
    assert_eq!(lab.text("export s"), std::fs::read_to_string(lab.path("all.csv")).unwrap());
}

#[test]
fn runs_that_were_imported_with_no_seed_show_none() {
    let lab = Lab::new();
    lab.write("none.csv", "x,reward\n0.1,1\n0.2,2\n");
    lab.write("some.csv", "x,seed,reward\n0.1,0,1\n0.2,1,2\n");
    for (name, seeds) in [("none", [None, None]), ("some", [Some(0), Some(1)])] {
        lab.text(&format!(
            "import {name}.csv --study {name} --objective reward --direction maximize"
        ));
        let has_seeds = seeds[0].is_some();
        assert_eq!(lab.text(&format!("runs {name}")).contains("seed"), has_seeds);
        lab.text(&format!("report {name}"));
        let report = std::fs::read_to_string(lab.path(&format!("{name}.html"))).unwrap();
        let shown = ["data-key=\"seed\"", "<span>seed 0"].map(|text| report.contains(text));
        assert_eq!(shown, [has_seeds; 2]);
        let compared = &lab.json(&format!("compare {name}"))["entries"][0]["studies"][0];
        assert_eq!(compared["tuning_seeds"], json!(Vec::from_iter(seeds.iter().flatten())));

        let [table, lines] = ["csv", "jsonl"].map(|format| {
            let export = lab.text(&format!("export {name} --format {format}"));
            lab.write("export", &export);
            assert_eq!(lab.json(&format!("import export --study {name}"))["added"], 0);
            export
        });
        let cells = table.lines().skip(1).map(|row| row.split(',').nth(3).unwrap().parse().ok());
        assert_eq!(cells.collect::<Vec<_>>(), seeds);
        let fields = lines.lines().skip(1).map(|line| parsed(line)["run"]["seed"].as_u64());
        assert_eq!(fields.collect::<Vec<_>>(), seeds);
    }
    lab.text("extend none 1");
    let run = Client::local(lab.data()).unwrap().join("none").unwrap().start().unwrap().unwrap();
    let seed = run.seed().to_string();
    run.finish(1.5).unwrap();
    let table = lab.text("runs none");
    let rows: Vec<Vec<_>> = table.lines().map(|row| row.split_whitespace().collect()).collect();
    assert!(rows[1].len() == 5 && rows[3][3] == seed, "{table}");
}

#[test]
fn a_run_that_had_no_use_for_a_parameter_can_be_the_best() {
    let lab = Lab::new();
    let rows = (0..30).map(|i| {
        if i % 2 == 0 { format!("sgd,{i}e-2,{i}e-3\n") } else { format!("adam,,{}e-3\n", 900 + i) }
    });
    lab.write(
        "runs.csv",
        &rows.fold("optimiser,momentum,reward\n".to_string(), |table, row| table + &row),
    );
    lab.text("import runs.csv --study s --objective reward --direction maximize");
    assert_eq!(lab.json("show s")["best"]["config"], json!({ "optimiser": "adam" }));
}

#[test]
fn runs_come_with_all_their_reports_however_many_pages_those_take() {
    let lab = Lab::new();
    let client = Client::local(lab.data()).unwrap();
    let metrics: Vec<_> = (0..20).map(|index| (format!("metric_{index}"), 0.5)).collect();
    // The long ones each take several pages.
    let lengths: Vec<u64> = (0..120).map(|run| [3, 0, 40, 2000][run % 3 + run / 117]).collect();
    let past = |(id, &length): (usize, &u64)| {
        let mut run =
            RunRecord::new(RunId(id), 0, [("x".into(), (id as f64 / 120.0).into())].into());
        run.finish(1.0);
        let exchange = |step| Exchange {
            report: Report { metrics: metrics.iter().cloned().collect(), ..Report::at(step) },
            sent: Default::default(),
        };
        PastRun { run, reports: (0..length).map(exchange).collect() }
    };
    let runs: Vec<_> = lengths.iter().enumerate().map(past).collect();
    client.import(&unit_spec("s", 1), runs.clone()).unwrap();
    let study = client.join("s").unwrap();
    study.deploy(0).unwrap().finish(1.0).unwrap();
    let found = study.runs_with_reports().unwrap();
    assert!(found.iter().map(|past| &past.reports).eq(runs.iter().map(|past| &past.reports)));
    assert!(study.deployments().unwrap().iter().map(|run| run.id).eq([RunId(120)]));
}

#[test]
fn importing_again_with_corrected_options_is_refused_and_changes_nothing() {
    let lab = Lab::new();
    lab.write("runs.csv", "rate,train_return,return\n0.1,5,4\n0.2,7,6\n0.3,3,2\n");
    let import = |options| format!("import runs.csv --study s {options}");
    lab.text(&import("--objective return --direction minimize"));
    for (options, expected) in [
        ("--objective return --direction maximize", "is to minimize"),
        ("--objective return --parameters rate", "already, with \"train_return\" as a parameter"),
        ("--objective retrun", "no column \"retrun\""),
    ] {
        let error = lab.error(&import(options));
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(lab.json(&import("--objective return"))["known"], 3);
    assert_eq!(lab.json("runs s").as_array().unwrap().len(), 3);
    lab.write("runs.csv", "rate,return\n0.1,4\n0.2,9\n0.3,8\n");
    assert_eq!(lab.json(&import("--objective return"))["added"], 3);
}
