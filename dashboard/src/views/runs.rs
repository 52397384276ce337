//! A study's runs, sorted, filtered and paged. A report's script does the same with all the cells.

use std::cmp::Ordering;
use std::sync::Arc;

use dacd_study::{Invalid, Run, counted, grouped, require};
use maud::{Markup, html};
use serde::Serialize;

use super::table::{self, Cell, Column, columns};
use super::{OfStudy, pager};
use crate::visit::Visit;
use crate::{Result, Snapshot};

const PAGE: usize = 50;
/// The most cells that a report's table has.
const CELLS: usize = 300_000;
/// The most terms in a filter. Each is a pass over the table.
const TERMS: usize = 8;
const STATES: [&str; 6] = ["running", "complete", "failed", "stopped", "interrupted", "lost"];
const PHASES: [&str; 4] = ["search", "control", "confirm", "deploy"];

#[derive(Serialize)]
pub(crate) struct Runs {
    total: usize,
    matching: usize,
    page: usize,
    pages: usize,
    runs: Vec<Arc<Run>>,
}

fn sorted<'a>(visit: &'a Visit) -> (&'a str, bool) {
    (visit.address.text("sort").unwrap_or("run"), visit.address.text("order") != Some("asc"))
}

/// Keeps the runs that fit a comparison, such as `score > 0.5`, or else have the text in a cell.
fn filter(runs: &mut Vec<&Run>, columns: &[Column], term: &str) {
    let comparison = || {
        let (name, rest) = term.rsplit_once(['<', '>'])?;
        let side =
            if term[name.len()..].starts_with('<') { Ordering::Less } else { Ordering::Greater };
        let column = columns.iter().find(|column| column.label() == name.trim())?;
        let limit: f64 = rest.trim_start_matches('=').trim().parse().ok()?;
        Some((column, side, rest.starts_with('='), limit))
    };
    match (comparison(), term.to_lowercase()) {
        (Some((column, side, or_equal, limit)), _) => runs.retain(|run| {
            let Some(Cell::Number(number)) = column.cell(run) else { return false };
            number.partial_cmp(&limit) == Some(side) || (or_equal && number == limit)
        }),
        (None, text) => {
            runs.retain(|run| columns.iter().any(|c| c.text(run).to_lowercase().contains(&text)));
        }
    }
}

impl OfStudy for Runs {
    fn read(visit: &Visit, study: &Snapshot) -> Result<Self> {
        let (address, columns) = (&visit.address, columns(study));
        let column = |key: &str| {
            let found = columns.iter().find(|column| column.key() == key);
            found.ok_or_else(|| Invalid(format!("sort: the table has no column {key:?}")))
        };
        let mut runs: Vec<_> = study.all_runs().collect();
        for key in ["state", "phase"] {
            if let (Some(wanted), column) = (address.text(key), column(key)?) {
                runs.retain(|run| column.text(run) == wanted);
            }
        }
        let terms = address.text("find").unwrap_or_default().split(',').map(str::trim);
        let terms = terms.filter(|term| !term.is_empty());
        require!(terms.clone().count() <= TERMS, "find: it is limited to {TERMS} terms");
        terms.for_each(|term| filter(&mut runs, &columns, term));
        let (key, descending) = sorted(visit);
        column(key)?.sort(&mut runs, descending);
        let pages = runs.len().div_ceil(PAGE).max(1);
        let page = address.number("page")?.unwrap_or(1).clamp(1, pages);
        let shown = runs.iter().skip((page - 1) * PAGE).take(PAGE);
        let shown = shown.map(|run| study.history.runs[run.id.0].clone()).collect();
        Ok(Self { total: study.history.runs.len(), matching: runs.len(), page, pages, runs: shown })
    }

    fn draw(&self, visit: &Visit, study: &Snapshot) -> Markup {
        let options =
            |names: &[&str]| names.iter().map(|&n| (n.into(), n.into())).collect::<Vec<_>>();
        let fields = html! {
            label.grow {
                span { "Filter" }
                input type="search" name="find" value=[visit.address.text("find")] placeholder="any text, or score > 0.5, run < 100" autocomplete="off";
            }
            (visit.select(("state", "State"), "any", options(&STATES)))
            (visit.select(("phase", "Phase"), "any", options(&PHASES)))
        };
        let place = format!(
            "Page {} of {} · {}",
            self.page,
            grouped(self.pages),
            counted(self.matching, "run", "runs")
        );
        html! {
            @if self.total == 0 {
                p.empty { "The study has no runs yet." }
            } @else {
                .controls { (visit.form(&["sort", "order"], fields)) }
                (table::draw(visit, study, sorted(visit), self.runs.iter().map(AsRef::as_ref)))
                (pager(visit, self.page, self.page < self.pages, &place))
                @if !visit.is_live() && room(study) < self.total {
                    p.note { "This file holds the best and the latest " (grouped(room(study))) " of the " (counted(self.total, "run", "runs")) "." }
                }
            }
        }
    }
}

fn room(study: &Snapshot) -> usize {
    CELLS / columns(study).len()
}

/// The table for a report: a line for each run, with tabs between the cells.
pub(crate) fn whole_table(study: &Snapshot) -> String {
    let (room, columns) = (room(study), columns(study));
    let mut kept = std::collections::BTreeMap::new();
    for run in study.ranked().into_iter().take(room / 2).chain(study.all_runs().rev()) {
        if kept.len() < room {
            kept.insert(run.id, run);
        }
    }
    let row = |run: &Run| {
        let cells = columns.iter().map(|column| column.text(run).replace(char::is_control, " "));
        cells.collect::<Vec<_>>().join("\t")
    };
    kept.into_values().map(row).collect::<Vec<_>>().join("\n")
}
