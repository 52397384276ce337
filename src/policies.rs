//! The commands that show policies, and write them to files.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use dacd_client::{PolicyId, RunId, Selection};
use dacd_policies::schedule_csv;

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
    write(&file, schedule_csv(&schedule).as_bytes())?;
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
