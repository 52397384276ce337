//! Optuna's SQLite storage, from version 2.0 on. Its layout is told by its tables and columns.

use std::collections::BTreeMap;
use std::path::Path;

use dacd_study::{Direction, Invalid, require};
use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags};

use super::{choose_objective, choose_study, state};
use crate::trial::{Draft, Found, Trial};
use crate::{Hints, invalid};

struct Database(Connection);

impl Database {
    /// The rows of a query of three columns.
    fn rows<A: FromSql, B: FromSql, C: FromSql>(
        &self,
        query: &str,
    ) -> Result<Vec<(A, B, C)>, Invalid> {
        let mut statement = self.0.prepare(query).map_err(invalid)?;
        statement.query_map([], |row| row.try_into()).and_then(Iterator::collect).map_err(invalid)
    }

    fn has(&self, table: &str, column: &str) -> Result<bool, Invalid> {
        let query =
            format!("SELECT 0, 0, 0 FROM pragma_table_info('{table}') WHERE name = '{column}'");
        Ok(!self.rows::<u8, u8, u8>(&query)?.is_empty())
    }

    /// A column of scores. Since Optuna 3, another says which of them are infinite.
    fn scores(&self, table: &str, column: &str) -> Result<String, Invalid> {
        Ok(match self.has(table, &format!("{column}_type"))? {
            true => format!(
                "CASE {column}_type WHEN 'INF_POS' THEN 9e999 WHEN 'INF_NEG' THEN -9e999 ELSE {column} END"
            ),
            false => format!("{table}.{column}"),
        })
    }
}

pub fn read(path: &Path, hints: &Hints) -> Result<Found, Invalid> {
    let database = Database(
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(invalid)?,
    );
    require!(
        database.has("trial_params", "distribution_json")?,
        "this database is not one of Optuna's"
    );
    // One transaction, since trials may be ending meanwhile.
    database.0.execute_batch("BEGIN").map_err(invalid)?;
    let studies =
        database.rows::<String, i64, u8>("SELECT study_name, study_id, 0 FROM studies")?;
    let study = choose_study(studies.into_iter().map(|(name, id, _)| (name, id)).collect(), hints)?;
    let own = format!("JOIN trials USING (trial_id) WHERE study_id = {study}");
    // Optuna 2.4 moved directions and scores into tables of their own, and gave curves a new one.
    let is_old = !database.has("study_directions", "direction")?;
    let (table, order) =
        if is_old { ("studies", "study_id") } else { ("study_directions", "objective") };
    let directions = database.rows::<String, u8, u8>(&format!(
        "SELECT direction, 0, 0 FROM {table} WHERE study_id = {study} ORDER BY {order}"
    ))?;
    let direction = |(name, ..): &(String, _, _)| {
        [Direction::Maximize, Direction::Minimize]
            .into_iter()
            .find(|d| d.to_string().eq_ignore_ascii_case(name))
    };
    let (objective, direction) =
        choose_objective(&directions.iter().map(direction).collect::<Vec<_>>(), hints)?;
    let [scores, curves] = match is_old {
        true => [
            format!("SELECT trial_id, value, 0 FROM trials WHERE study_id = {study}"),
            format!("SELECT trial_id, step, trial_values.value FROM trial_values {own}"),
        ],
        false => [
            format!(
                "SELECT trial_id, {}, 0 FROM trial_values {own} AND objective = {objective}",
                database.scores("trial_values", "value")?
            ),
            format!(
                "SELECT trial_id, step, {} FROM trial_intermediate_values {own}",
                database.scores("trial_intermediate_values", "intermediate_value")?
            ),
        ],
    };

    let states = database.rows::<i64, String, u8>(&format!(
        "SELECT trial_id, state, 0 FROM trials WHERE study_id = {study}"
    ))?;
    let mut trials: BTreeMap<_, _> =
        states.into_iter().map(|(id, name, _)| (id, Trial::new(state(&name)))).collect();
    for (id, score, _) in database.rows::<i64, Option<f64>, u8>(&scores)? {
        trials.entry(id).and_modify(|trial| trial.score = score);
    }
    for (id, step, score) in database.rows::<i64, i64, Option<f64>>(&curves)? {
        trials.entry(id).and_modify(|trial| {
            trial.curve.extend(step.try_into().ok().map(|step| (step, score.unwrap_or(f64::NAN))))
        });
    }
    let mut draft = Draft { direction, ..Draft::default() };
    let query = format!(
        "SELECT trial_id, param_name, distribution_json, param_value FROM trial_params {own}"
    );
    let mut statement = database.0.prepare(&query).map_err(invalid)?;
    for row in statement.query_map([], |row| row.try_into()).map_err(invalid)? {
        let (id, name, distribution, number): (i64, String, String, f64) = row.map_err(invalid)?;
        let value = draft.suggested(&name, &distribution, number)?;
        trials.entry(id).and_modify(|trial| trial.config.extend(value.map(|value| (name, value))));
    }
    draft.trials = trials.into_values().collect();
    draft.finish("a database of Optuna's", hints)
}
