//! `dacd import` and `dacd export`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use dacd_client::{Client, Direction, Error, PastRun, RunState, Spec, Study};
use dacd_study::{Role, Space, counted};
use dacd_transfer::{Found, Hints};
use serde::Serialize;
use serde::de::{Deserialize, IntoDeserializer, value};
use serde_json::json;

use crate::cli::Common;
use crate::output::emit;
use crate::text;

#[derive(Debug, Args)]
pub struct Import {
    /// A CSV table, a journal or SQLite file of Optuna's, a Ray Tune folder, or an export
    file: PathBuf,
    /// The study to create, or to add to
    #[arg(long, value_name = "NAME")]
    study: String,
    /// The column or metric that is the score; of Optuna's several objectives, its number
    #[arg(long, value_name = "COLUMN")]
    objective: Option<String>,
    /// maximize or minimize, where neither the file nor the study says
    #[arg(long, value_parser = direction)]
    direction: Option<Direction>,
    /// The study to take from a file that has several
    #[arg(long, value_name = "NAME")]
    from_study: Option<String>,
    /// Take only these parameters
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    parameters: Vec<String>,
    /// Count runs with fewer steps than the longest as complete, not as stopped early
    #[arg(long)]
    any_length: bool,
}

fn direction(text: &str) -> Result<Direction, value::Error> {
    Direction::deserialize(text.into_deserializer())
}

#[derive(Debug, Args)]
pub struct Export {
    /// The study's name
    study: String,
    /// Write to this file, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// [default: jsonl with --json or for a file named .jsonl, and else csv]
    #[arg(long)]
    format: Option<Format>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A row for each run
    Csv,
    /// The study's results, and a line for each run with its reports
    Jsonl,
}

/// What an import did.
#[derive(Debug, Serialize)]
pub struct Imported {
    study: String,
    added: usize,
    known: usize,
    unfinished: usize,
    outside: usize,
    space: Space,
    inferred: BTreeSet<String>,
    /// What was read, in words.
    #[serde(skip)]
    read: String,
}

/// Adds the history in a file to a study, which is created if there is none.
pub fn import_history(
    client: &Client,
    file: &Path,
    study: String,
    mut hints: Hints,
) -> Result<Imported, Error> {
    // Optuna's users know their database by its URL.
    let file = file.to_str().and_then(|url| url.strip_prefix("sqlite:///")).map_or(file, Path::new);
    let exists = client.studies()?.iter().any(|other| other.name == study);
    let earlier = exists.then(|| client.join(&study)?.terms()).transpose()?;
    hints.direction = hints.direction.or(earlier.as_ref().map(|terms| terms.spec.direction));
    let Found { source, spec, mut inferred, mut runs, unfinished } =
        dacd_transfer::read(file, &hints)?;
    let spec = Spec { name: study.clone(), ..spec };
    let space = earlier.map_or_else(|| spec.check(), |terms| Ok(terms.space))?;
    inferred.retain(|_| !exists);
    runs.iter_mut().for_each(|past| space.retype(&mut past.run.config));

    let states = [RunState::Complete, RunState::Failed, RunState::Stopped, RunState::Lost];
    let states =
        states.map(|state| (state, runs.iter().filter(|past| past.run.state == state).count()));
    let states = states.iter().filter(|(_, count)| *count > 0);
    let states: Vec<_> = states.map(|(state, count)| format!("{count} {state}")).collect();
    let is_outside = |past: &&PastRun| {
        past.run.state == RunState::Complete && !space.allows(&space.completed(&past.run.config))
    };
    let (found, outside) = (runs.len(), runs.iter().filter(is_outside).count());
    let (added, read) = (client.import(&spec, runs)?, format!("{source}: {}", states.join(", ")));
    Ok(Imported { study, added, known: found - added, unfinished, outside, space, inferred, read })
}

pub fn import(common: &Common, arguments: Import) -> Result<()> {
    let Import { file, study, objective, direction, from_study, parameters, any_length } =
        arguments;
    let hints = Hints { objective, direction, from_study, parameters, any_length };
    let imported = import_history(&common.connect_or_create()?, &file, study, hints)?;
    let Imported { study, added, known, unfinished, outside, space, inferred, read } = &imported;
    let mut said = format!("Read {read}. Added {added} to {study}.\n");
    for (count, note) in [
        (known, "were there already"),
        (unfinished, "had not ended, and were left out"),
        (outside, "lie outside the space. They inform the models, but are never recommended"),
    ] {
        said.extend((*count > 0).then(|| format!("{count} {note}.\n")));
    }
    let next = common.command_line(&["explain", study]);
    common.print(&imported, |_| format!("{said}\n{}\nNext: {next}", text::space(space, inferred)))
}

/// What `dacd show` and `dacd policy` say. Policies that were only tried are many and may be large,
/// so they come without their files.
fn results(study: &Study) -> Result<serde_json::Value, Error> {
    let mut policies = Vec::new();
    for version in study.versions()? {
        let mut entry = json!(version);
        if matches!(version.role, Role::Winner | Role::Recommended) {
            let file = study.policy(Some(version.version))?.1.to_json();
            entry["file"] = serde_json::from_str(&file).expect("a policy's file is JSON");
        }
        policies.push(entry);
    }
    Ok(json!({ "summary": study.summary()?, "policies": policies }))
}

/// A study's runs as CSV, or with `reports` as JSON lines, and how many they are.
pub fn export_history(study: &Study, reports: bool) -> Result<(Vec<u8>, u64), Error> {
    let spec = study.terms()?.spec;
    if !reports {
        let runs = study.runs()?;
        return Ok((dacd_transfer::to_csv(&spec, &runs)?, runs.len() as u64));
    }
    // The results may wait for a model.
    let (runs, results) = std::thread::scope(|scope| {
        let results = scope.spawn(|| results(study));
        (study.runs_with_reports(), results.join().expect("asking does not panic"))
    });
    let runs = runs?;
    Ok((dacd_transfer::to_json_lines(&spec, &results?, &runs), runs.len() as u64))
}

pub fn export(common: &Common, Export { study, out, format }: Export) -> Result<()> {
    let is_named_so = out
        .as_ref()
        .and_then(|out| out.extension())
        .is_some_and(|end| end == "jsonl" || end == "json");
    let usual = is_named_so || (common.json && out.is_none());
    let reports = format.map_or(usual, |format| format == Format::Jsonl);
    let (bytes, count) = export_history(&common.connect()?.join(&study)?, reports)?;
    let Some(out) = out else { return emit(&bytes) };
    std::fs::write(&out, bytes).with_context(|| out.display().to_string())?;
    common.print(&json!({ "file": out, "runs": count }), |_| {
        format!("Wrote {} to {}.", counted(count, "run", "runs"), out.display())
    })
}
