//! A Ray Tune experiment: a folder for each trial, with a line in its `result.json` for each report.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use dacd_study::{Invalid, RunState, require};
use serde_json::Value as Json;

use crate::trial::{Draft, Found, Trial};
use crate::{Hints, invalid, json, some_of, text_of};

const RESULTS: &str = "result.json";

pub fn read(folder: &Path, hints: &Hints) -> Result<Found, Invalid> {
    let entries = folder.read_dir().map_err(invalid)?.map(|entry| entry.map(|entry| entry.path()));
    let mut trials = entries.collect::<Result<Vec<_>, _>>().map_err(invalid)?;
    let states = states(&trials)?;
    trials.retain(|trial| trial.join(RESULTS).is_file());
    trials.sort();
    require!(
        !trials.is_empty(),
        "no folder in it has a {RESULTS}; give the folder of one Ray Tune experiment"
    );
    let (mut draft, mut metrics) = (Draft::default(), Vec::new());
    for path in trials {
        let place = |error: Invalid| error.at(path.file_name().unwrap_or_default().display());
        // With no word from the experiment, a trial is taken to have ended.
        let usual =
            if path.join("error.txt").exists() { RunState::Failed } else { RunState::Complete };
        let state =
            path.file_name().and_then(|name| states.get(name.to_str()?)).copied().unwrap_or(usual);
        draft.trials.push(trial(&path, state, hints, &mut metrics).map_err(place)?);
    }
    require!(
        draft.trials.iter().any(|trial| trial.score.is_some()),
        "name the metric that is the score with --objective; it has {}",
        some_of(metrics)
    );
    draft.mark_short_runs(hints);
    draft.finish("a Ray Tune experiment", hints)
}

/// Each trial's state by its folder's name, from the latest snapshot among the experiment's files.
fn states(files: &[PathBuf]) -> Result<HashMap<String, RunState>, Invalid> {
    let is_snapshot = |path: &&PathBuf| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"experiment_state-"))
    };
    let Some(latest) = files.iter().filter(is_snapshot).max() else { return Ok(HashMap::new()) };
    let snapshot =
        json::parse(&text_of(latest)?).map_err(|error| invalid(error).at(latest.display()))?;
    let read = |pair: &Json| {
        let trial = json::parse(pair[0].as_str()?).ok()?;
        let state = match trial["status"].as_str()? {
            "TERMINATED" => RunState::Complete,
            "ERROR" => RunState::Failed,
            _ => RunState::Running,
        };
        Some((trial["relative_logdir"].as_str()?.into(), state))
    };
    Ok(snapshot["trial_data"].as_array().into_iter().flatten().filter_map(read).collect())
}

/// `metrics` gets the names of its numbers.
fn trial(
    folder: &Path,
    state: RunState,
    hints: &Hints,
    metrics: &mut Vec<String>,
) -> Result<Trial, Invalid> {
    let lines = json::lines(&text_of(&folder.join(RESULTS))?)?;
    let mut trial = Trial::new(state);
    // A trial that failed before its first report has its configuration only here.
    let config = match lines.last() {
        Some((_, last)) => last["config"].clone(),
        None => json::parse(&text_of(&folder.join("params.json"))?).map_err(invalid)?,
    };
    trial.config =
        json::flatten(&config).into_iter().map(|(name, leaf)| (name, json::value(leaf))).collect();
    if lines.is_empty() && state != RunState::Failed {
        trial.state = RunState::Running;
    }
    for (number, line) in &lines {
        require!(
            line["config"] == config,
            "its configuration changed as it trained, so its score is that of none"
        );
        let leaves = json::flatten(line);
        let score = hints.objective.as_ref().and_then(|name| json::number(leaves.get(name)?));
        let step = line.get("training_iteration").and_then(Json::as_u64).unwrap_or(*number as u64);
        trial.curve.extend(score.map(|score| (step, score)));
        if metrics.is_empty() {
            let numbers = leaves.into_iter().filter(|(name, leaf)| {
                json::number(leaf).is_some() && !name.starts_with("config/")
            });
            metrics.extend(numbers.map(|(name, _)| name));
        }
    }
    trial.score = trial.curve.last_key_value().map(|(_, score)| *score);
    Ok(trial)
}
