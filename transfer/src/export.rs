//! dacd's own exports, written and read back: a table of runs, and JSON lines with reports too.

use std::collections::BTreeSet;

use dacd_study::{Invalid, PastRun, Run, RunState, Seeds, Spec};
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use crate::tables::{Table, cell, line};
use crate::trial::Found;
use crate::{Hints, invalid};

/// The key of the first line, or the column whose first cell is the spec.
pub const SPEC: &str = "dacd_spec";
const PARAMETER: &str = "params_";
/// A run's keys that get a column before its parameters, and after them.
const FIRST: [&str; 6] = ["id", "state", "phase", "seed", "instance", "score"];
const LAST: [&str; 11] = [
    "forecast", "repeats", "reward", "cause", "started", "ended", "round", "policy", "surplus",
    "applied", "pinned",
];

/// A value as JSON, but text as itself wherever that can be taken for nothing else. So no cell
/// begins like a formula.
fn write_cell(value: &Json) -> String {
    let is_plain = |text: &str| {
        text.starts_with(char::is_alphabetic)
            && text.trim() == text
            && !["TRUE", "FALSE"].contains(&text)
            && serde_json::from_str::<Json>(text).is_err()
    };
    value.as_str().filter(|text| is_plain(text)).map_or_else(|| value.to_string(), String::from)
}

/// A spreadsheet may have changed the case of truth values, and the decimal mark.
fn read_cell(table: &Table, text: &str) -> Json {
    let retyped = || match text {
        "TRUE" | "FALSE" => Some(json!(text == "TRUE")),
        _ => table.number(text).filter(|number| number.is_finite()).map(Json::from),
    };
    serde_json::from_str(text).ok().or_else(retyped).unwrap_or_else(|| text.into())
}

/// A row for each run.
pub fn to_csv(spec: &Spec, runs: &[Run]) -> Result<Vec<u8>, Invalid> {
    let names: BTreeSet<&String> =
        spec.space.keys().chain(runs.iter().flat_map(|run| run.config.keys())).collect();
    let mut table = csv::Writer::from_writer(Vec::new());
    let header = FIRST
        .map(String::from)
        .into_iter()
        .chain(names.iter().map(|name| format!("{PARAMETER}{name}")));
    table
        .write_record(header.chain(LAST.map(String::from)).chain([SPEC.into()]))
        .map_err(invalid)?;
    let mut spec = Some(json!(spec).to_string());
    let seeds = Seeds::among(runs);
    for (mut run, seed) in runs.iter().map(|run| (json!(run), seeds.of(run))) {
        run["seed"] = seed.into();
        let own = |key: &str| {
            if run[key].is_null() || run[key] == json!({}) {
                String::new()
            } else {
                write_cell(&run[key])
            }
        };
        let values =
            names.iter().map(|name| run["config"].get(name).map(write_cell).unwrap_or_default());
        let cells = FIRST.map(own).into_iter().chain(values).chain(LAST.map(own));
        table.write_record(cells.chain([spec.take().unwrap_or_default()])).map_err(invalid)?;
    }
    table.into_inner().map_err(invalid)
}

pub fn from_table(table: &Table, hints: &Hints) -> Result<Found, Invalid> {
    let (mut spec, mut runs) = (Json::Null, Vec::new());
    for row in &table.rows {
        let (mut run, mut config) = (json!({ "applied": {}, "pinned": {} }), Map::new());
        let cells = table.header.iter().enumerate().map(|(column, name)| (name, cell(row, column)));
        for (name, text) in cells.filter(|(_, text)| !text.is_empty()) {
            match name.strip_prefix(PARAMETER) {
                Some(name) => drop(config.insert(name.into(), read_cell(table, text))),
                None if name == SPEC => spec = read_cell(table, text),
                None => run[name] = read_cell(table, text),
            }
        }
        run["config"] = config.into();
        runs.push((line(row) as usize, json!({ "run": run, "reports": [] })));
    }
    found(&spec, runs, hints)
}

/// A line for the spec and the study's results, and then one for each run with its reports. The
/// results are for people and their scripts: an import passes over them.
pub fn to_json_lines(spec: &Spec, results: &Json, runs: &[PastRun]) -> Vec<u8> {
    let seeds = Seeds::among(runs.iter().map(|past| &past.run));
    let lines = runs.iter().map(|past| {
        let mut line = json!(past);
        line["run"]["seed"] = seeds.of(&past.run).into();
        // JSON has no NaN, and a metric must be a number.
        for (exchange, json) in
            past.reports.iter().zip(line["reports"].as_array_mut().into_iter().flatten())
        {
            for (name, number) in
                exchange.report.metrics.iter().filter(|(_, number)| !number.is_finite())
            {
                json["report"]["metrics"][name] = number.to_string().into();
            }
        }
        line
    });
    [json!({ SPEC: spec, "results": results })]
        .into_iter()
        .chain(lines)
        .flat_map(|line| format!("{line}\n").into_bytes())
        .collect()
}

pub fn from_json_lines(mut lines: Vec<(usize, Json)>, hints: &Hints) -> Result<Found, Invalid> {
    let (_, first) = lines.remove(0);
    found(&first[SPEC], lines, hints)
}

fn past_run(mut json: Json) -> Result<PastRun, Invalid> {
    let run = json.get_mut("run").and_then(Json::as_object_mut);
    if let Some(run) = run.filter(|run| run.get("seed").is_none_or(Json::is_null)) {
        run.insert("seed".into(), 0.into());
    }
    let mut odd = Vec::new();
    let reports = json.get_mut("reports").and_then(Json::as_array_mut).into_iter().flatten();
    for (index, metrics) in reports
        .enumerate()
        .filter_map(|(i, e)| Some((i, e.pointer_mut("/report/metrics")?.as_object_mut()?)))
    {
        let words = metrics.iter().filter(|(_, number)| number.is_string());
        odd.extend(
            words
                .filter_map(|(name, word)| Some((index, name.clone(), crate::json::number(word)?))),
        );
        metrics.retain(|_, number| !number.is_string());
    }
    let mut past = PastRun::deserialize(json).map_err(invalid)?;
    odd.into_iter().for_each(|(index, name, number)| {
        _ = past.reports[index].report.metrics.insert(name, number)
    });
    Ok(past)
}

fn found(spec: &Json, runs: Vec<(usize, Json)>, hints: &Hints) -> Result<Found, Invalid> {
    let spec = Spec {
        start_from: None,
        ..Spec::deserialize(spec).map_err(|error| invalid(error).at(SPEC))?
    };
    dacd_study::require!(
        hints.objective.is_none() && hints.parameters.is_empty(),
        "an export is imported as it is; leave --objective and --parameters out"
    );
    let space = spec.check()?;
    let read = |(line, json)| past_run(json).map_err(|error| error.at(format!("line {line}")));
    let mut runs = runs.into_iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let all = runs.len();
    runs.retain(|past| ![RunState::Running, RunState::Interrupted].contains(&past.run.state));
    dacd_study::require!(!runs.is_empty(), "it has no run that has ended");
    for run in runs.iter_mut().map(|past| &mut past.run) {
        // Their policies stay behind, and a spreadsheet drops the decimals of whole numbers.
        run.policy = None;
        space.retype(&mut run.config);
    }
    let (direction, unfinished) = (Some(spec.direction), all - runs.len());
    Found { source: "an export of dacd's", spec, inferred: BTreeSet::new(), runs, unfinished }
        .settle(direction, hints)
}
