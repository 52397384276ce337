//! Which of a table's columns are what.

use std::collections::{HashMap, HashSet};

use csv::StringRecord;
use dacd_study::{Invalid, RunState, require};

use super::table::{Table, cell, is_blank};
use crate::trial::Trial;
use crate::{Hints, some_of};

/// How Optuna, Ray Tune, ARLBench and pandas' `json_normalize` mark the columns of parameters.
const PREFIXES: [&str; 4] = ["params_", "config/", "hp_config.", "config."];
const IDS: [&str; 8] = ["run_id", "trial_id", "config_id", "run", "trial", "id", "number", "index"];
const STEPS: [&str; 7] =
    ["budget", "step", "_step", "training_iteration", "iteration", "epoch", "steps"];
/// Other columns that describe a run, and are none of its parameters.
const RECORDS: [&str; 13] = [
    "",
    "name",
    "notes",
    "user",
    "tags",
    "created",
    "runtime",
    "sweep",
    "duration",
    "date",
    "timestamp",
    "datetime_start",
    "datetime_complete",
];

pub struct Columns {
    pub objective: usize,
    parameters: Vec<(usize, String)>,
    state: Option<usize>,
    seed: Option<usize>,
    /// In a long table, which has a row for each report: the run's id and the step.
    pub long: Option<[usize; 2]>,
}

impl Columns {
    pub fn of(table: &Table, hints: &Hints) -> Result<Self, Invalid> {
        let all = some_of(table.header.iter().filter(|name| !name.is_empty()));
        let unprefixed = |name: &str| {
            let has = |prefix: &&str| {
                name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
            };
            PREFIXES.into_iter().find(has).map(|prefix| name[prefix.len()..].to_string())
        };
        let named = || table.header.iter().enumerate();
        let mut parameters: Vec<_> =
            named().filter_map(|(column, name)| Some((column, unprefixed(name)?))).collect();
        let objective = match &hints.objective {
            Some(name) => table.column(&[name]),
            None => table.column(&["value"]).filter(|_| !parameters.is_empty()),
        };
        let objective = objective.ok_or_else(|| {
            Invalid(match &hints.objective {
                Some(name) => {
                    format!("--objective: there is no column {name:?}; it has {all}")
                }
                None => format!("name the column that is the score with --objective; it has {all}"),
            })
        })?;
        let is_asked = |column: &usize| {
            hints.parameters.contains(&table.header[*column]) || *column == objective
        };
        let special = |names: &[&str]| table.column(names).filter(|column| !is_asked(column));
        let (state, seed) = (special(&["state", "status"]), special(&["seed"]));
        let repeats = |[id, _]: &[usize; 2]| {
            let mut seen = HashSet::new();
            !table
                .rows
                .iter()
                .all(|row| seen.insert((cell(row, *id), seed.map(|seed| cell(row, seed)))))
        };
        let long = special(&IDS).zip(special(&STEPS)).map(<[usize; 2]>::from).filter(repeats);
        if parameters.is_empty() {
            // Its export has settings and results side by side, with nothing to tell them apart.
            let is_wandb = ["Name", "Runtime"].iter().all(|name| table.column(&[name]).is_some());
            require!(
                !is_wandb || !hints.parameters.is_empty(),
                "name the columns that are parameters with --parameters A,B,…; it has {all}"
            );
            let taken = [Some(objective), state, seed, long.map(|[_, step]| step)];
            let is_record = |name: &str| {
                RECORDS.iter().chain(&IDS).any(|known| name.eq_ignore_ascii_case(known))
                    || name.starts_with("Unnamed: ")
            };
            let is_parameter = |(column, name): &(usize, &String)| match hints.parameters.is_empty()
            {
                true => !taken.contains(&Some(*column)) && !is_record(name),
                false => is_asked(column) && *column != objective,
            };
            parameters =
                named().filter(is_parameter).map(|(column, name)| (column, name.clone())).collect();
        }
        let mut counts = HashMap::<&str, usize>::new();
        table.header.iter().for_each(|name| *counts.entry(name).or_default() += 1);
        let mut used = parameters
            .iter()
            .map(|(column, _)| *column)
            .chain([objective])
            .map(|column| &*table.header[column]);
        if let Some(name) = used.find(|name| counts[name] > 1) {
            return Err(Invalid(format!("it has two columns named {}", some_of([name]))));
        }
        Ok(Self { objective, parameters, state, seed, long })
    }

    pub fn trial(&self, table: &Table, row: &StringRecord) -> Result<Trial, Invalid> {
        let word = self.state.map_or("", |state| cell(row, state)).to_ascii_lowercase();
        let mut trial = Trial::new(match word.trim_start_matches("trialstate.") {
            "" | "complete" | "completed" | "finished" | "terminated" | "done" | "ok"
            | "success" => RunState::Complete,
            "fail" | "failed" | "error" | "crashed" => RunState::Failed,
            "pruned" | "stopped" | "killed" => RunState::Stopped,
            "running" | "waiting" | "pending" | "queued" | "preempted" => RunState::Running,
            _ => {
                return Err(Invalid(format!(
                    "{} is no state of a run; if the column is a parameter, name it in --parameters",
                    some_of([word])
                )));
            }
        });
        let score = cell(row, self.objective);
        trial.score = table.number(score);
        require!(
            trial.score.is_some() || is_blank(score),
            "the score {} is no number",
            some_of([score])
        );
        let seed = self.seed.and_then(|seed| table.number(cell(row, seed)));
        trial.seed = seed.map(|seed| seed as u64);
        let value = |(column, name): &(usize, String)| {
            Some((name.clone(), table.value(cell(row, *column))?))
        };
        trial.config = self.parameters.iter().filter_map(value).collect();
        Ok(trial)
    }
}
