//! Tables of studies, runs and bounds.

use std::collections::BTreeSet;

use dacd_client::{Overview, Proposal, RunRecord, Value, Version};
use dacd_study::{BoundChange, Seeds, readable};

use super::Column::{Number, Prose, Text};
use super::{alike, cause_line, table};

pub fn optional(number: Option<f64>) -> String {
    number.map(readable).unwrap_or_default()
}

pub fn studies(studies: &[Overview]) -> String {
    if studies.is_empty() {
        return "There are no studies yet. `dacd demo` makes one.".into();
    }
    let columns = [
        Text("study"),
        Text("phase"),
        Number("runs"),
        Number("running"),
        Number("failed"),
        Number("score"),
    ];
    let row = |study: &Overview| {
        let Overview { name, phase, paused, budget, finished, failed, running, score, .. } = study;
        let runs = format!("{finished}/{budget}");
        vec![
            name.clone(),
            if *paused { format!("{phase}, paused") } else { phase.to_string() },
            runs,
            running.to_string(),
            failed.to_string(),
            optional(*score),
        ]
    };
    table(&columns, studies.iter().map(row))
}

pub fn versions(versions: &[Version]) -> String {
    if versions.is_empty() {
        return "The study has no policy yet.".into();
    }
    let columns = [
        Number("version"),
        Text("role"),
        Text("learner"),
        Number("learned from"),
        Number("runs"),
        Number("mean score"),
    ];
    let row = |Version { version, role, learner, learned_from, runs, score }: &Version| {
        let learner = learner.map(|learner| learner.to_string()).unwrap_or_default();
        vec![
            version.to_string(),
            role.to_string(),
            learner,
            learned_from.to_string(),
            runs.to_string(),
            optional(*score),
        ]
    };
    table(&columns, versions.iter().map(row))
}

pub fn runs(runs: &[RunRecord]) -> String {
    if runs.is_empty() {
        return "The study has no runs yet.".into();
    }
    let names: BTreeSet<&str> =
        runs.iter().flat_map(|run| run.config.keys()).map(String::as_str).collect();
    let seeds = Seeds::among(runs);
    let has_seeds = runs.iter().any(|run| seeds.of(run).is_some());
    let mut columns = vec![Number("id"), Text("state"), Text("phase")];
    columns.extend(has_seeds.then_some(Number("seed")).into_iter().chain([Number("score")]));
    let has_instances = runs.iter().any(|run| run.instance.is_some());
    columns.extend(has_instances.then_some(Text("instance")));
    columns.extend(names.iter().map(|name| Number(name)).chain([Text("note")]));
    // Enough decimals to tell typical scores apart, whatever the outliers.
    let mut scores: Vec<f64> = runs.iter().filter_map(|run| run.score).collect();
    scores.sort_by(f64::total_cmp);
    let [low, median, high] =
        [1, 2, 3].map(|quarter| scores.get(scores.len() * quarter / 4).copied().unwrap_or(0.0));
    let score = alike(if high > low && median != 0.0 {
        median.abs().min(3.0 * (high - low))
    } else {
        high
    });
    let row = |run: &RunRecord| {
        let mut cells = vec![run.id.to_string(), run.state.to_string(), run.phase.to_string()];
        cells.extend(has_seeds.then(|| seeds.of(run).map(|s| s.to_string()).unwrap_or_default()));
        cells.push(run.score.map(&score).unwrap_or_default());
        cells.extend(has_instances.then(|| run.instance.clone().unwrap_or_default()));
        cells.extend(
            names
                .iter()
                .map(|name| run.config.get(*name).map(Value::to_string).unwrap_or_default()),
        );
        cells.push(note(run));
        cells
    };
    table(&columns, runs.iter().map(row))
}

fn note(run: &RunRecord) -> String {
    let mut notes = Vec::new();
    notes.extend(run.policy.map(|policy| format!("start values of policy {}", policy.0)));
    notes.extend(run.pinned.iter().map(|(name, value)| format!("pinned {name}={value}")));
    notes.extend(run.repeats.map(|first| format!("repeats run {first}")));
    let donors =
        run.generations.iter().filter_map(|g| Some(format!("{} at step {}", g.loaded?, g.step)));
    let donors = donors.collect::<Vec<_>>().join(", ");
    notes.extend((!donors.is_empty()).then(|| format!("went on from run {donors}")));
    notes.extend(run.surplus.then(|| "its place went to another run".into()));
    let changed = run.applied.iter().filter(|(name, value)| run.config.get(*name) != Some(value));
    notes.extend(changed.map(|(name, value)| format!("applied {name}={value}")));
    notes.extend(run.cause.as_deref().map(cause_line));
    notes.join("; ")
}

pub fn range(values: &[Value]) -> String {
    format!("[{}]", values.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
}

const PROPOSAL: [super::Column; 5] =
    [Text("parameter"), Text("action"), Text("from"), Text("to"), Prose("why")];

fn cells(proposal: &Proposal) -> Vec<String> {
    let Proposal { action, from, to, reason, .. } = proposal;
    let to = if to == from { String::new() } else { range(to) };
    vec![proposal.subject(), action.to_string(), range(from), to, reason.clone()]
}

pub fn proposals(proposals: &[Proposal]) -> String {
    table(&PROPOSAL, proposals.iter().map(cells))
}

/// Each change on two lines, so that long reasons stay readable in a narrow terminal.
pub fn bound_changes(changes: &[BoundChange]) -> String {
    let lines = |change: &BoundChange| {
        let Proposal { action, from, to, reason, .. } = &change.proposal;
        let (parameter, undone) =
            (change.proposal.subject(), if change.undone { " (undone)" } else { "" });
        let (from, to) = (range(from), range(to));
        format!(
            "after {} runs, {parameter}: {action} {from} → {to}{undone}\n    {reason}\n",
            change.after_runs
        )
    };
    match changes {
        [] => "None: the evidence was not strong enough to move any.".into(),
        _ => changes.iter().map(lines).collect(),
    }
}
