//! The readers, on files that the real tuners wrote and on tables as people save them.

use std::fs;
use std::path::{Path, PathBuf};

use dacd_study::{
    Config, Declaration, Direction, Exchange, PastRun, Report, Run, RunId, RunState, Spec, Value,
};
use dacd_transfer::{Found, Hints, read, read_text, to_csv, to_json_lines};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name)
}

fn text(name: &str) -> String {
    fs::read_to_string(file(name)).unwrap()
}

fn of_study(name: &str) -> Hints {
    Hints { from_study: Some(name.into()), ..Hints::default() }
}

fn scored_by(objective: &str) -> Hints {
    Hints {
        objective: Some(objective.into()),
        direction: Some(Direction::Maximize),
        ..Hints::default()
    }
}

/// Compares with what that version of Optuna itself read back.
fn assert_as_optuna_has_it(found: &Found, version: &str, has_curves: bool) {
    let answers: Vec<(String, String, Config, usize)> =
        serde_json::from_str(&text(&format!("optuna-{version}.json"))).unwrap();
    assert_eq!((found.runs.len(), found.unfinished), (answers.len(), 1), "{version}");
    for (PastRun { run, reports }, (state, score, config, steps)) in found.runs.iter().zip(answers)
    {
        let score = score.parse().ok().filter(|score: &f64| score.is_finite());
        let state = match &*state {
            "PRUNED" => RunState::Stopped,
            "COMPLETE" if score.is_some() => RunState::Complete,
            _ => RunState::Failed,
        };
        assert_eq!((run.state, run.score, &run.config), (state, score, &config), "{version}");
        assert_eq!(reports.len(), if has_curves { steps } else { 0 }, "{version}");
    }
}

fn assert_declared(found: &Found) {
    let declared = Spec::new("imported", 24)
        .with("rate", Declaration::float(1e-5, 1e-1).log())
        .with("share", Declaration::float(0.0, 1.0))
        .with("optimiser", Declaration::choice(["adam", "sgd"]))
        .with("width", Declaration::integer(16, 256).when("optimiser", "sgd"));
    assert_eq!((&found.spec, found.inferred.len()), (&declared, 0));
}

#[test]
fn databases_of_optuna_2_to_5_are_read_with_their_distributions() {
    for version in ["2.0", "2.10", "3.6", "5.1"] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("study.db");
        let dump = text(&format!("optuna-{version}.sql")).replace("-Inf", "-9e999");
        let database = rusqlite::Connection::open(&path).unwrap();
        database.execute_batch(&format!("PRAGMA foreign_keys = OFF; {dump}")).unwrap();
        let found = read(&path, &of_study("main")).unwrap();
        assert_as_optuna_has_it(&found, version, true);
        assert_declared(&found);
        assert_eq!(read(&path, &of_study("other")).unwrap().spec.direction, Direction::Minimize);
        assert!(read(&path, &Hints::default()).unwrap_err().0.contains("--from-study: "));
    }
}

#[test]
fn a_journal_is_read_with_its_nans_and_a_torn_last_line() {
    let journal = text("optuna-5.1.journal");
    assert!(journal.contains("NaN") && journal.contains("-Infinity"));
    let found = read_text(&format!("{journal}{{\"op_code\": 4, \"wor"), &of_study("main")).unwrap();
    assert_as_optuna_has_it(&found, "5.1", true);
    assert_declared(&found);
    let error = |text: &str, hints| read_text(text, &hints).unwrap_err().0;
    assert!(error(&journal, of_study("gone")).ends_with("--from-study: main, other"));
    assert!(
        error(&journal.replacen('\n', "\n{\"op\n", 1), of_study("main")).starts_with("line 2 ")
    );
    let turned = Hints { direction: Some(Direction::Minimize), ..of_study("main") };
    assert!(error(&journal, turned).contains("are to maximize"));
}

#[test]
fn optunas_table_gets_its_types_and_scales_inferred() {
    let (table, hints) = (
        text("optuna-5.1.csv"),
        Hints { direction: Some(Direction::Maximize), ..Hints::default() },
    );
    assert!(table.starts_with(",number") && table.contains(".0,"));
    let found = read_text(&table, &hints).unwrap();
    assert_as_optuna_has_it(&found, "5.1", false);
    let kinds = ["rate", "share", "width"]
        .map(|name| (found.spec.space[name].log, found.spec.space[name].integer));
    assert_eq!(kinds, [(true, false), (false, false), (false, true)]);
    assert_eq!(found.spec.space["optimiser"], Declaration::choice(["adam", "sgd"]));
    assert!(read_text(&table, &Hints::default()).unwrap_err().0.contains("--direction"));
}

#[test]
fn a_ray_experiment_keeps_its_failed_and_stopped_trials() {
    let found = read(&file("ray"), &scored_by("eval/return")).unwrap();
    let runs: Vec<_> = found
        .runs
        .iter()
        .map(|past| {
            (past.run.config["net/width"].as_i64().unwrap(), past.run.state, past.reports.len())
        })
        .collect();
    use RunState::{Complete, Failed, Stopped};
    assert_eq!(runs, [(16, Stopped, 1), (32, Failed, 0), (64, Complete, 3), (128, Complete, 3)]);
    assert_eq!(
        found.runs[2].run.score,
        found.runs[2].run.config["rate"].as_f64().map(|rate| 2.0 * rate)
    );
    let whole =
        read(&file("ray"), &Hints { any_length: true, ..scored_by("eval/return") }).unwrap();
    assert_eq!(whole.runs[0].run.state, Complete);
    let error = read(&file("ray"), &scored_by("return")).unwrap_err().0;
    assert!(error.contains("--objective") && error.contains("eval/return"), "{error}");
}

#[test]
fn rays_snapshot_tells_live_and_recovered_trials() {
    let folder = tempfile::tempdir().unwrap();
    let states = [("live", "RUNNING"), ("recovered", "TERMINATED")].map(|(name, status)| {
        fs::create_dir(folder.path().join(name)).unwrap();
        fs::write(folder.path().join(name).join("result.json"), r#"{"m": 1, "config": {"x": 2}}"#)
            .unwrap();
        fs::write(folder.path().join(name).join("error.txt"), "").unwrap();
        [serde_json::json!({ "relative_logdir": name, "status": status }).to_string()]
    });
    let snapshot = serde_json::json!({ "trial_data": states }).to_string();
    fs::write(folder.path().join("experiment_state-1.json"), snapshot).unwrap();
    let found = read(folder.path(), &scored_by("m")).unwrap();
    assert_eq!((found.unfinished, found.runs.len(), found.runs[0].run.score), (1, 1, Some(1.0)));
}

const CLEAN: &str = "id,rate,layers,Adam,seed,reward\n1,0.001,\"[64, 64]\",True,5,12.5\n2,0.25,[32],False,6,\n3,2e-05,\"(8, 16)\",True,7,-3.25\n";

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = read_text(CLEAN, &scored_by("reward")).unwrap();
    assert_eq!(clean.spec.space.keys().collect::<Vec<_>>(), ["Adam", "layers", "rate"]);
    assert_eq!(clean.spec.space["layers"], Declaration::integer(8, 64).length(1, 2));
    let runs: Vec<_> = clean.runs.iter().map(|past| (past.run.seed, past.run.score)).collect();
    assert_eq!(runs, [(5, Some(12.5)), (6, None), (7, Some(-3.25))]);
    let separated = |by: &str| CLEAN.replace(", ", "~").replace(',', by).replace('~', ", ");
    for variant in [
        separated("\t"),
        separated(";").replace("0.25", "0,25"),
        CLEAN.replacen('\n', "\n,(per step),,,,\n", 1) + "Total,,,,,9.25\n",
        separated(";").replace('.', ",").replace("True", "TRUE"),
        format!("My sweep,,,,,\n\nfrom Tuesday\n{}\n,,,,,\n", CLEAN.replace('\n', "\r\n\r\n")),
        format!("sep=;\n{}", separated(";")).replace("reward", " Reward "),
    ] {
        assert_eq!(read_text(&variant, &scored_by("reward")).as_ref(), Ok(&clean), "{variant}");
    }
}

#[test]
fn what_a_table_leaves_open_gets_a_message_that_names_the_fix() {
    let wandb = "Name,State,Runtime,rate,loss,reward\nsunny-1,finished,60,0.1,2.5,1\nmisty-2,crashed,5,0.2,,\n";
    let mostly = (0..20).fold("x,reward\n5%,0\n".to_string(), |table, x| format!("{table}{x},1\n"));
    for (table, expected) in [
        (
            CLEAN.replace("reward", "return"),
            "--objective: there is no column \"reward\"; it has id",
        ),
        (CLEAN.replace("12.5", "twelve"), "line 2: the score twelve is no number"),
        (CLEAN.replace(",6,", ",6"), "line 3 has 5 cells"),
        (CLEAN.replace("Adam", "rate"), "two columns named rate"),
        ("x;reward\n1;1,234\n".into(), "1,234 could have decimals or thousands"),
        (mostly, "x: most of its values are numbers, but not"),
        (CLEAN.replace("0.25", "#DIV/0!"), "rate: most of its values are numbers"),
        (wandb.into(), "--parameters"),
        ("1,2\n3,4\n".into(), "the header has numbers"),
        (String::new(), "no table"),
    ] {
        let error = read_text(&table, &scored_by("reward")).unwrap_err().0;
        assert!(error.contains(expected), "{error}");
    }
    let found = read_text(wandb, &Hints { parameters: vec!["rate".into()], ..scored_by("reward") })
        .unwrap();
    assert_eq!((found.spec.space.len(), found.runs[1].run.state), (1, RunState::Failed));
}

#[test]
fn a_long_table_gives_a_run_for_each_id_and_seed() {
    let table = "run_id,budget,performance,hp_config.rate,seed\n0,20,2,0.1,0\n0,10,1,0.1,0\n0,10,3,0.1,1\n0,20,,0.1,1\n1,10,5,0.2,0\n";
    let found = read_text(table, &scored_by("performance")).unwrap();
    let runs: Vec<_> = found
        .runs
        .iter()
        .map(|past| (past.run.state, past.run.score, past.reports.len()))
        .collect();
    assert_eq!(
        runs,
        [
            (RunState::Complete, Some(2.0), 2),
            (RunState::Failed, None, 2),
            (RunState::Stopped, Some(5.0), 1)
        ]
    );
    assert!(
        read_text(&table.replace("1,10,5", "0,30,5"), &scored_by("performance"))
            .unwrap_err()
            .0
            .contains("other parameters")
    );
}

fn any_value() -> impl Strategy<Value = Value> {
    let words = [
        "=1+1",
        "@a",
        "-2",
        "1,5",
        "1.234",
        "TRUE",
        "true",
        "null",
        "NaN",
        " a",
        "",
        "a\n\"b\";c",
        "[1]",
    ];
    prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::Bool),
        any::<i64>().prop_map(Value::Int),
        prop::num::f64::NORMAL.prop_map(Value::Float),
        prop::sample::select(words.to_vec()).prop_map(Value::from),
        "\\PC{0,8}".prop_map(Value::Text),
        prop::collection::vec(any::<i64>().prop_map(Value::Int), 0..3).prop_map(Value::List),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn exports_read_back_whole_and_hold_no_formula(values in prop::collection::vec(any_value(), 1..6), cause in "\\PC{1,8}", score in prop::num::f64::NORMAL) {
        let spec = Spec::new("=s", values.len() as u64).with("=x", Declaration::choice([values[0].clone()]));
        let past = |(id, value): (usize, &Value)| {
            let mut run = Run::new(RunId(id), 7, Config::from([("=x".into(), value.clone())]));
            run.finish(if id % 2 == 0 { score } else { f64::NAN });
            (run.cause, run.started) = (run.cause.and(Some(cause.clone())), 1.234);
            let report = Report::at(3).score(score).metric("m", f64::INFINITY);
            PastRun { run, reports: vec![Exchange { report, sent: Config::new() }] }
        };
        let runs: Vec<_> = values.iter().enumerate().map(past).collect();
        let back = |bytes: &[u8]| read_text(str::from_utf8(bytes).unwrap(), &Hints::default()).unwrap();
        let lines = back(&to_json_lines(&spec, &serde_json::json!({ "summary": 1 }), &runs));
        prop_assert_eq!((&lines.spec, &lines.runs), (&spec, &runs));

        let runs: Vec<_> = runs.into_iter().map(|past| past.run).collect();
        let bytes = to_csv(&spec, &runs).unwrap();
        let table = back(&bytes);
        prop_assert_eq!((table.spec, table.runs.into_iter().map(|past| past.run).collect()), (spec, runs));
        for row in csv::ReaderBuilder::new().has_headers(false).from_reader(&bytes[..]).records() {
            let is_formula = |cell: &str| cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
            prop_assert!(!row.unwrap().iter().any(is_formula));
        }
    }
}

#[test]
fn no_input_kept_from_fuzzing_panics() {
    for entry in fs::read_dir(file("../../../fuzz/kept/history")).unwrap() {
        let text = fs::read_to_string(entry.unwrap().path()).unwrap();
        let found = read_text(&text, &Hints { objective: Some("value".into()), ..scored_by("") });
        assert!(found.is_err() || found.is_ok_and(|found| found.spec.check().is_ok()));
    }
}

#[test]
fn a_parameter_is_conditional_only_where_another_tells_when_it_is_absent() {
    let row = |index: usize| {
        let (layers, cell) =
            (
                1 + index % 3,
                |is_there: bool| if is_there { format!("0.{index}") } else { String::new() },
            );
        format!("{index},{layers},{},{}\n", cell(layers > 1), cell(!index.is_multiple_of(7)))
    };
    let table = format!("score,layers,second,gappy\n{}", (0..30).map(row).collect::<String>());
    let space = read_text(&table, &scored_by("score")).unwrap().spec.space;
    assert_eq!(
        space["second"].when,
        [("layers".into(), Value::List(vec![2.into(), 3.into()]))].into()
    );
    assert!(space["gappy"].when.is_empty());
}
