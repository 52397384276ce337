//! Optuna's storages. Both keep each parameter's distribution, so nothing has to be inferred.

mod database;
mod journal;

use dacd_study::{Declaration, Direction, Invalid, RunState, Value, require};
use serde_json::Value as Json;

pub use self::database::read as read_database;
pub use self::journal::read as read_journal;
use crate::trial::Draft;
use crate::{Hints, invalid, json, some_of};

/// A trial's state by its name. Waiting is as good as running: neither has a result.
fn state(name: &str) -> RunState {
    match name {
        "COMPLETE" => RunState::Complete,
        "PRUNED" => RunState::Stopped,
        "FAIL" => RunState::Failed,
        _ => RunState::Running,
    }
}

/// The study that was asked for, or else the only one.
fn choose_study<T>(studies: Vec<(String, T)>, hints: &Hints) -> Result<T, Invalid> {
    let (names, count) = (some_of(studies.iter().map(|(name, _)| name)), studies.len());
    let is_it = |(name, _): &(String, T)| {
        hints.from_study.as_ref().map_or(count == 1, |asked| asked == name)
    };
    let found = studies.into_iter().find(is_it).map(|(_, study)| study);
    found.ok_or_else(|| Invalid(format!("choose one of its studies with --from-study: {names}")))
}

/// The number of the objective that was asked for, or else of the only one, with its direction.
fn choose_objective(
    directions: &[Option<Direction>],
    hints: &Hints,
) -> Result<(usize, Option<Direction>), Invalid> {
    let asked = hints.objective.as_deref().filter(|name| directions.len() > 1 || *name != "value");
    let number = asked.map_or((directions.len() <= 1).then_some(0), |text| {
        text.trim_start_matches("values_").parse().ok()
    });
    let last = directions.len().saturating_sub(1);
    let several = || {
        Invalid(format!("--objective takes the number of one of its objectives, from 0 to {last}"))
    };
    let number = number.filter(|&number| number <= last).ok_or_else(several)?;
    Ok((number, directions.get(number).copied().flatten()))
}

impl Draft {
    /// Takes in a parameter's distribution, and returns the value that Optuna's number stands for.
    /// As in Optuna, there is none if the parameter's kind or choices were others before.
    fn suggested(
        &mut self,
        name: &str,
        distribution: &str,
        number: f64,
    ) -> Result<Option<Value>, Invalid> {
        let read = || {
            let distribution = json::parse(distribution).map_err(invalid)?;
            let (kind, keys) =
                (distribution["name"].as_str().unwrap_or_default(), &distribution["attributes"]);
            require!(number.is_finite(), "its value is {number}");
            if let Some(choices) = keys["choices"].as_array() {
                let choices: Vec<_> = choices.iter().map(json::value).collect();
                let value = choices.get(number as usize).cloned();
                return Ok((
                    Declaration::choice(choices),
                    value.ok_or_else(|| invalid("its value is none of its choices"))?,
                ));
            }
            let ends = keys["low"].as_f64().zip(keys["high"].as_f64());
            let (low, high) =
                ends.ok_or_else(|| invalid("its distribution is of an unknown kind"))?;
            // Before Optuna 3, the name said what the attributes do now.
            let (log, integer) =
                (kind.contains("Log") || keys["log"] == Json::Bool(true), kind.starts_with("Int"));
            let value = if integer { Value::Int(number as i64) } else { Value::Float(number) };
            let step = keys["step"].as_f64().or(keys["q"].as_f64());
            let step = step.filter(|&step| !(log || integer && step == 1.0));
            Ok((Declaration { log, integer, step, ..Declaration::float(low, high) }, value))
        };
        let (new, value) = read().map_err(|error: Invalid| error.at(name))?;
        let all = self.space.entry(name.into()).or_insert_with(|| new.clone());
        let kind = |d: &Declaration| (d.log, d.integer, d.choices.clone());
        if kind(all) != kind(&new) {
            return Ok(None);
        }
        // Bounds may change from trial to trial, and a grid holds only while it stays the same.
        let offset =
            all.low.zip(new.low).zip(all.step).map_or(0.0, |((a, b), step)| (a - b) / step);
        all.step.take_if(|step| new.step != Some(*step) || (offset - offset.round()).abs() > 1e-9);
        all.low = all.low.zip(new.low).map(|(a, b)| a.min(b));
        all.high = all.high.zip(new.high).map(|(a, b)| a.max(b));
        Ok(Some(value))
    }
}
