//! Results as text for a terminal.

mod chart;
pub mod comparison;
mod explanation;
mod lists;
mod service;
mod summary;

use comfy_table::presets::NOTHING;
use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Table};

pub use self::chart::schedule;
pub use self::explanation::{explained, explanation};
use self::lists::range;
pub use self::lists::{bound_changes, proposals, runs, studies, versions};
use self::service::interventions;
pub use self::service::{intervention, keys, status};
pub use self::summary::{confirmation, space, summary};

/// Characters of a failure's cause that are shown. `--json` has all of it.
const CAUSE: usize = 120;

/// What a table needs to know of a column: its heading, and how its cells behave.
#[derive(Clone, Copy)]
enum Column<'a> {
    Text(&'a str),
    Number(&'a str),
    /// Sentences, wrapped to the terminal's width.
    Prose(&'a str),
}

fn table(columns: &[Column], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    let headings =
        columns.iter().map(|(Column::Text(h) | Column::Number(h) | Column::Prose(h))| *h);
    table.load_style(NOTHING).set_header(headings).add_rows(rows);
    let wraps = columns.iter().any(|column| matches!(column, Column::Prose(_)));
    if let Some((_, width)) = console::Term::stdout().size_checked().filter(|_| wraps) {
        table
            .set_content_arrangement(ContentArrangement::Dynamic)
            .set_width(width.saturating_sub(2).max(72));
    }
    for (column, kind) in table.column_iter_mut().zip(columns) {
        column.set_padding((0, 2));
        if let Column::Number(_) = kind {
            column.set_cell_alignment(CellAlignment::Right);
        }
        if !matches!(kind, Column::Prose(_)) {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    table.trim_fmt() + "\n"
}

/// A failure's cause in brief. A traceback's last line names the error, and control characters
/// could drive the terminal.
fn cause_line(cause: &str) -> String {
    let line = cause.trim_end().lines().last().unwrap_or_default();
    line.chars().filter(|c| !c.is_control()).take(CAUSE).collect()
}

/// A heading, with its text indented below.
pub fn section(heading: &str, body: &str) -> String {
    let lines =
        body.trim_end().lines().map(|line| format!("  {line}").trim_end().to_string() + "\n");
    format!("{}\n{}", console::style(heading).bold(), lines.collect::<String>())
}

/// Writes numbers of about the size of `example` with the same decimals, so that they line up.
fn alike(example: f64) -> impl Fn(f64) -> String {
    let decimals = match example.abs() {
        0.0 => Some(3),
        size @ 1e-4..1e9 => Some((2.0 - size.log10().floor()).max(0.0) as usize),
        _ => None,
    };
    move |number| decimals.map_or_else(|| format!("{number:.2e}"), |d| format!("{number:.d$}"))
}
