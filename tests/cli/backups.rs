//! Backups, damaged stores, and stores from this and other versions.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use dacd_client::{Client, Report, RunState};
use serde_json::{Value, json};

use crate::lab::{Lab, succeed, unit_spec, until};

/// All that a client can read of a history.
fn contents(folder: &Path) -> Value {
    let client = Client::local(folder).unwrap();
    let studies = client.studies().unwrap().into_iter().map(|overview| {
        let study = client.join(&overview.name).unwrap();
        let runs = [study.runs().unwrap(), study.deployments().unwrap()].concat();
        let reports: Vec<_> = runs.iter().map(|run| study.reports(run.id).unwrap()).collect();
        let versions = study.versions().unwrap().into_iter().map(|found| Some(found.version));
        let files = versions.map(|version| study.policy(version).unwrap().1.to_json());
let policies: Vec<_> = files.map(|file| file.parse::<Value>().unwrap()["policy"].take()).collect();
        let summary = study.summary().unwrap();
        json!({ "overview": overview, "spec": summary.spec, "confirmation": summary.confirmation,
            "interventions": summary.interventions, "runs": runs, "reports": reports, "policies": policies })
    });
    studies.collect()
}

fn fill(lab: &Lab, runs: u64) {
    let study = Client::local(lab.data()).unwrap().study(&unit_spec("s", runs)).unwrap();
    for run in study.iter() {
        let mut run = run.unwrap();
        (0..5).for_each(|step| _ = run.report(Report::at(step).metric("loss", 0.5)).unwrap());
        run.finish(0.5).unwrap();
    }
}

#[test]
fn a_backup_made_under_load_restores_every_run_that_had_ended() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    let (study, done) =
        (lab.client().study(&unit_spec("s", 100_000)).unwrap(), AtomicBool::new(false));
    // Enough for many parts.
    let report = |step| (0..200).fold(Report::at(step), |r, i| r.metric(format!("{i:0100}"), 0.0));
    let before = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                let mut run = study.start().unwrap().unwrap();
                (0..20).for_each(|step| _ = run.report(report(step)).unwrap());
                run.finish(0.5).unwrap();
            }
        });
        until("runs finish", || study.overview().unwrap().finished >= 8);
        let before = study.overview().unwrap().finished;
        let made = lab.command("backup all.backup").output();
        done.store(true, Ordering::Relaxed);
        assert!(made.unwrap().status.success());
        before
    });
    assert_eq!(lab.path("all.backup").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(lab.json("check all.backup"), lab.json("restore all.backup --data copy"));
    assert_eq!(lab.json("check")["problems"], json!([]));
    let copy = Client::local(lab.path("copy")).unwrap().join("s").unwrap();
    let mut complete = copy.runs().unwrap();
    complete.retain(|run| run.state == RunState::Complete);
    assert!(complete.len() as u64 >= before && study.runs().unwrap().starts_with(&complete));
    assert!(
        complete.iter().all(|run| copy.reports(run.id).unwrap() == study.reports(run.id).unwrap())
    );
}

#[test]
fn backing_up_and_restoring_replace_nothing_unasked() {
    let lab = Lab::new();
    fill(&lab, 3);
    let original = contents(&lab.data());
    assert_eq!(
        lab.json("backup one"),
        json!({ "studies": 1, "runs": 3, "reports": 15, "problems": [] })
    );
    assert!(lab.error("backup one").contains("--force"));
    lab.text("extend s 1");
    assert!(lab.error("restore one").contains("--replace"));
    let daemon = lab.serve();
    assert!(lab.error("restore one --replace").contains("is in use by"));
    drop(daemon);
    lab.text("restore one --replace");
    assert_eq!(contents(&lab.data()), original);
    let is_aside =
        |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with("replaced-");
    let aside = fs::read_dir(lab.data()).unwrap().flatten().find(is_aside).unwrap();
    fs::create_dir(lab.path("old")).unwrap();
    fs::rename(aside.path(), lab.path("old/history")).unwrap();
    assert_eq!(contents(&lab.path("old"))[0]["overview"]["budget"], 4);
}

#[test]
fn a_damaged_backup_is_refused_and_restores_nothing() {
    let lab = Lab::new();
    fill(&lab, 3);
    lab.text("backup good");
    let good = fs::read(lab.path("good")).unwrap();
    let flipped = |at: usize| [&good[..at], &[!good[at]], &good[at + 1..]].concat();
    for (bytes, expected) in [
        (good[..good.len() / 2].to_vec(), "cannot be read to its end"),
        (flipped(good.len() / 2), "cannot be read to its end"),
        (flipped(good.len() - 1), "hecksum"),
        (b"name,score\n".to_vec(), "no backup of dacd's"),
        ([b"dacd backup 2", &good[13..]].concat(), "upgrade dacd"),
    ] {
        fs::write(lab.path("bad"), bytes).unwrap();
        for command in ["check bad", "restore bad --replace"] {
            let error = lab.error(command);
            assert!(error.contains(expected), "{command}: {error}");
        }
    }
    assert_eq!(lab.json("check")["runs"], 3);
}

#[test]
fn a_store_that_has_lost_acknowledged_writes_says_so() {
    let lab = Lab::new();
    fill(&lab, 6);
    fs::create_dir(lab.path("other")).unwrap();
    lab.text("backup good --data other");
    let database = lab.data().join("history/db");
    let mut bytes = fs::read(&database).unwrap();
    let end = bytes.iter().rposition(|&byte| byte != 0).unwrap();
    bytes[end / 2..][..64].fill(0x55);
    fs::write(&database, &bytes).unwrap();
    assert!(lab.error("restore good").contains("it has a history already"));
    assert!(fs::read(&database).unwrap() == bytes, "a refused restore changed the store");
    for command in ["check", "studies"] {
        assert!(lab.error(command).contains("acknowledged commits; restore a backup"));
    }
    fs::remove_file(lab.data().join("history/acknowledged")).unwrap();
    assert!((1..6).contains(&lab.json("check")["runs"].as_u64().unwrap()));
}

#[test]
fn damage_anywhere_in_a_long_history_is_found_and_checking_changes_nothing() {
    let lab = Lab::new();
    let study = Client::local(lab.data()).unwrap().study(&unit_spec("s", 1000)).unwrap();
    for mut run in study.iter().take(12).map(Result::unwrap) {
        let report =
            |step| (0..250).fold(Report::at(step), |r, i| r.metric(i.to_string(), rand::random()));
        (0..40).for_each(|step| _ = run.report(report(step)).unwrap());
        run.finish(0.5).unwrap();
    }
    drop(study);
    let database = lab.data().join("history/db");
    let (sound, mut found) = (fs::read(&database).unwrap(), 0);
    let whole = lab.json("check");
    for at in (1000..sound.len()).step_by(sound.len() / 8) {
        let mut bytes = sound.clone();
        bytes[at..][..64].fill(0x55);
        fs::write(&database, &bytes).unwrap();
        let output = lab.command("check --json").output().unwrap();
        // Some of the file is no longer in use.
        match output.status.success() {
            true => assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap(), whole),
            false => found += 1,
        }
        assert!(
            output.status.code() <= Some(1) && fs::read(&database).unwrap() == bytes,
            "{output:?}"
        );
    }
    assert!(found > 0);
}

#[test]
fn a_store_of_a_newer_format_is_refused_untouched() {
    let lab = Lab::new();
    fill(&lab, 1);
    lab.text("backup one");
    fs::write(lab.data().join("format"), "2\n").unwrap();
    let listing = || succeed(lab.program("find").arg(lab.data()).args(["-printf", "%p %s %T@\n"]));
    let before = listing();
    for command in ["studies", "serve", "check", "restore one --replace", "keys add a"] {
        assert!(lab.error(command).contains("upgrade dacd"), "{command}");
    }
    assert_eq!(listing(), before);
}

/// Whether all that is in `old` is in `new`, which may have gained keys.
fn is_within(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), _) => old.iter().all(|(key, value)| is_within(value, &new[key])),
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_within(old, new))
        }
        _ => old == new,
    }
}

/// `tests/fixtures/README.md` says what the archive holds. It is never made again once released.
#[test]
fn a_store_and_a_backup_of_format_1_open_whole_and_go_on() {
    let lab = Lab::new();
    let archive = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.tar.gz");
    succeed(lab.program("tar").args(["--no-same-owner", "-xzf", archive]));
    let expected: Value =
        serde_json::from_slice(&fs::read(lab.path("contents.json")).unwrap()).unwrap();
    lab.text("restore store.backup --data restored");
    assert_eq!(lab.json("keys --data store")[0]["access"], "admin");
    for folder in ["store", "restored"] {
        assert!(is_within(&expected, &contents(&lab.path(folder))), "{folder}");
        let study = Client::local(lab.path(folder)).unwrap().join("residual").unwrap();
        study.deploy(0).unwrap().finish(1.0).unwrap();
        lab.text(&format!("extend residual 8 --data {folder}"));
        assert_eq!(study.iter().map(|run| run.unwrap().finish(0.0).unwrap()).count(), 8);
    }
}
