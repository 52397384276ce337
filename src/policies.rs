//! The commands that show policies, and write them to files.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use dacd_client::{PolicyId, RunId, Schedule, Selection, Value};

use crate::cli::{self, Common};
use crate::text;

pub fn schedule(common: &Common, arguments: cli::Schedule) -> Result<()> {
    let cli::Schedule { study, version, run, instance, csv } = arguments;
    let select = Selection { version: version.map(PolicyId), run: run.map(RunId), instance };
    let study = common.connect()?.join(&study)?;
    let (summary, schedule) = (study.summary()?, study.schedule_of(select)?);
    let Some(file) = csv else {
        return common.print(&schedule, |schedule| text::schedule(schedule, &summary));
    };
    ensure!(!schedule.parameters.is_empty(), "{}", text::schedule(&schedule, &summary));
    write(&file, &to_csv(&schedule)?)?;
    let reacts =
        schedule.reacts_to.values().any(|reactions| !reactions.is_empty()) && run.is_none();
    let note = if reacts {
        " It holds the median course, without the policy's reactions to metrics."
    } else {
        ""
    };
    common.print(&schedule, |_| format!("Wrote {}.{note}", file.display()))
}

pub fn policy(
    common: &Common,
    study: &str,
    out: Option<&Path>,
    version: Option<usize>,
) -> Result<()> {
    let study = common.connect()?.join(study)?;
    let Some(file) = out else {
        return common.print(&study.versions()?, |versions| text::versions(versions));
    };
    let (number, policy) = study.policy(version.map(PolicyId))?;
    write(file, policy.to_json().as_bytes())?;
    let note = match (version, policy.learner()) {
        (None, None) => " No policy beat the best fixed values, so it holds those.",
        _ => "",
    };
    let result = serde_json::json!({ "version": number, "learner": policy.learner(), "file": file.to_string_lossy() });
    common.print(&result, |_| format!("Wrote version {number} to {}.{note}", file.display()))
}

fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::write(file, bytes).with_context(|| format!("cannot write {}", file.display()))
}

/// A row for each point of training, with every parameter's median there.
fn to_csv(schedule: &Schedule) -> Result<Vec<u8>> {
    // A spreadsheet would run text that starts like a formula.
    let text = |text: &str| match text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        true => format!("'{text}"),
        false => text.to_string(),
    };
    let courses: Vec<_> =
        schedule.parameters.iter().filter(|(_, bands)| !bands.is_empty()).collect();
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(
        ["progress".into(), "step".into()]
            .into_iter()
            .chain(courses.iter().map(|(name, _)| text(name))),
    )?;
    let longest = courses.iter().map(|(_, bands)| *bands).max_by_key(|bands| bands.len());
    for point in longest.into_iter().flatten() {
        let step =
            schedule.steps.map(|steps| dacd_study::step_at(point.progress, steps).to_string());
        let mut cells = vec![point.progress.to_string(), step.unwrap_or_default()];
        for (_, bands) in &courses {
            // A run may have applied what is none of the choices.
            cells.push(
                match bands
                    .iter()
                    .find(|band| band.progress == point.progress)
                    .map(|band| &band.median)
                {
                    None => String::new(),
                    Some(Value::Text(choice)) => text(choice),
                    Some(value) => serde_json::to_string(value)?,
                },
            );
        }
        table.write_record(cells)?;
    }
    Ok(table.into_inner()?)
}
