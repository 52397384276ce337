//! Tables of runs: which columns are what, and rows into runs.

mod table;

use std::collections::HashMap;

use csv::StringRecord;
use dacd_study::{Invalid, RunState, require};

pub use self::table::{Table, line};
use crate::trial::{Draft, Found, Trial};
use crate::{Hints, export, some_of};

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

struct Columns {
    objective: usize,
    parameters: Vec<(usize, String)>,
    state: Option<usize>,
    seed: Option<usize>,
    /// In a long table, which has a row for each report: the run's id and the step.
    long: Option<[usize; 2]>,
}

pub fn read(text: &str, hints: &Hints) -> Result<Found, Invalid> {
    let table = Table::read(text)?;
    if table.column(&[export::SPEC]).is_some() {
        return export::from_table(&table, hints);
    }
    let columns = Columns::of(&table, hints)?;
    let (mut draft, mut places) = (Draft::default(), HashMap::new());
    for row in &table.rows {
        let at_line = |error: Invalid| error.at(format!("line {}", line(row)));
        let mut trial = columns.trial(&table, row).map_err(at_line)?;
        let Some([id, step]) = columns.long else {
            draft.trials.push(trial);
            continue;
        };
        let place = *places.entry((cell(row, id), trial.seed)).or_insert(draft.trials.len());
        if place == draft.trials.len() {
            draft.trials.push(trial.clone());
        }
        let known = &mut draft.trials[place];
        let step = table
            .number(cell(row, step))
            .filter(|step| *step >= 0.0)
            .map(|step| step.round() as u64);
        let step =
            step.ok_or_else(|| at_line(Invalid("its step is no number of 0 or more".into())))?;
        require!(
            known.config == trial.config,
            "line {}: run {} has other parameters than before",
            line(row),
            cell(row, id)
        );
        let is_new = known.curve.insert(step, trial.score.unwrap_or(f64::NAN)).is_none();
        require!(is_new, "line {}: run {} has step {step} twice", line(row), cell(row, id));
        if known.curve.last_key_value().is_some_and(|(last, _)| *last == step) {
            trial.curve = std::mem::take(&mut known.curve);
            *known = trial;
        }
    }
    require!(
        draft.trials.iter().any(|trial| trial.score.is_some()),
        "its column {:?} has no score; name another with --objective",
        table.header[columns.objective]
    );
    draft.mark_short_runs(hints);
    draft.finish(
        if columns.long.is_some() { "a table of reports" } else { "a table of runs" },
        hints,
    )
}

pub fn cell(row: &StringRecord, column: usize) -> &str {
    row.get(column).unwrap_or_default()
}

impl Columns {
    fn of(table: &Table, hints: &Hints) -> Result<Self, Invalid> {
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
            Invalid(format!("name the column that is the score with --objective; it has {all}"))
        })?;
        let is_asked = |column: &usize| {
            hints.parameters.contains(&table.header[*column]) || *column == objective
        };
        let special = |names: &[&str]| table.column(names).filter(|column| !is_asked(column));
        let (state, seed) = (special(&["state", "status"]), special(&["seed"]));
        let repeats = |[id, _]: &[usize; 2]| {
            let mut seen = std::collections::HashSet::new();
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

    fn trial(&self, table: &Table, row: &StringRecord) -> Result<Trial, Invalid> {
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
            trial.score.is_some() || table::is_blank(score),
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
