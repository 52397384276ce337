//! Optuna's journal: a line for each operation, replayed by the rules of its `JournalStorage`.

use std::collections::BTreeMap;

use dacd_study::{Direction, Invalid, RunState};
use serde_json::Value as Json;

use super::{choose_objective, choose_study, state};
use crate::trial::{Draft, Found, Trial};
use crate::{Hints, invalid, json};

const CREATE_STUDY: u64 = 0;
const DELETE_STUDY: u64 = 1;
const CREATE_TRIAL: u64 = 4;
const SET_PARAMETER: u64 = 5;
const SET_STATE: u64 = 6;
const SET_INTERMEDIATE: u64 = 7;
/// By their numbers.
const STATES: [&str; 4] = ["RUNNING", "COMPLETE", "PRUNED", "FAIL"];

/// A study's creation, and its trials' operations by trial. Both kinds of id count creations.
struct Study<'a> {
    creation: &'a Json,
    trials: BTreeMap<u64, Vec<&'a (usize, Json)>>,
}

pub fn read(lines: &[(usize, Json)], hints: &Hints) -> Result<Found, Invalid> {
    let (mut studies, mut names) = (BTreeMap::<u64, Study>::new(), BTreeMap::new());
    let (mut created, mut owners) = (0, Vec::new());
    for line @ (_, log) in lines {
        let id = |key: &str| log[key].as_u64().unwrap_or(u64::MAX);
        let name = |log: &Json| log["study_name"].as_str().unwrap_or_default().to_string();
        match id("op_code") {
            CREATE_STUDY if !names.contains_key(&name(log)) => {
                names.insert(name(log), created);
                studies.insert(created, Study { creation: log, trials: BTreeMap::new() });
                created += 1;
            }
            DELETE_STUDY => drop(
                studies.remove(&id("study_id")).map(|study| names.remove(&name(study.creation))),
            ),
            CREATE_TRIAL if let Some(study) = studies.get_mut(&id("study_id")) => {
                study.trials.insert(owners.len() as u64, vec![line]);
                owners.push(id("study_id"));
            }
            SET_PARAMETER | SET_STATE | SET_INTERMEDIATE => {
                let study =
                    owners.get(id("trial_id") as usize).and_then(|owner| studies.get_mut(owner));
                study
                    .and_then(|study| study.trials.get_mut(&id("trial_id")))
                    .into_iter()
                    .for_each(|logs| logs.push(line));
            }
            _ => {}
        }
    }
    let study = &studies[&choose_study(names.into_iter().collect(), hints)?];
    let direction = |number: &Json| {
        [None, Some(Direction::Minimize), Some(Direction::Maximize)]
            .get(number.as_u64()? as usize)
            .copied()?
    };
    let directions: Vec<_> =
        study.creation["directions"].as_array().into_iter().flatten().map(direction).collect();
    let (objective, direction) = choose_objective(&directions, hints)?;
    let mut draft = Draft { direction, ..Draft::default() };
    for logs in study.trials.values() {
        let mut trial = Trial::new(RunState::Running);
        for (number, log) in logs {
            // A trial that has ended takes no more changes.
            if trial.state == RunState::Running {
                apply(log, objective, &mut trial, &mut draft)
                    .map_err(|error| error.at(format!("line {number}")))?;
            }
        }
        draft.trials.push(trial);
    }
    draft.finish("a journal of Optuna's", hints)
}

/// Each kind of operation has only its own keys, and a trial that was added whole has them all.
fn apply(
    log: &Json,
    objective: usize,
    trial: &mut Trial,
    draft: &mut Draft,
) -> Result<(), Invalid> {
    let entries = |key: &str| log[key].as_object().into_iter().flatten();
    let single = log["param_name"]
        .as_str()
        .map(|name| (name, &log["distribution"], &log["param_value_internal"]));
    let several =
        entries("params").map(|(name, number)| (&**name, &log["distributions"][name], number));
    for (name, distribution, number) in several.chain(single) {
        let (distribution, number) = distribution
            .as_str()
            .zip(json::number(number))
            .ok_or_else(|| invalid("a parameter is malformed"))?;
        trial
            .config
            .extend(draft.suggested(name, distribution, number)?.map(|value| (name.into(), value)));
    }
    let curve = entries("intermediate_values").map(|(step, score)| (step.parse().ok(), score));
    let curve = curve.chain([(log["step"].as_u64(), &log["intermediate_value"])]);
    trial.curve.extend(curve.filter_map(|(step, score)| step.zip(json::number(score))));
    trial.score =
        json::number(&log["values"][objective]).or(json::number(&log["value"])).or(trial.score);
    if let Some(name) = log["state"].as_u64().and_then(|number| STATES.get(number as usize)) {
        trial.state = state(name);
    }
    Ok(())
}
