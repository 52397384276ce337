//! Tables of runs, and long tables with a row for each report.

mod columns;
mod table;

use std::collections::HashMap;

use dacd_study::{Invalid, require};

use self::columns::Columns;
pub use self::table::{Table, cell, line};
use crate::trial::{Draft, Found};
use crate::{Hints, export};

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
