//! The columns of a table of runs.

use std::cmp::Ordering;

use dacd_study::{Run, Seeds, Value, readable};
use maud::{Markup, html};

use crate::Snapshot;
use crate::visit::Visit;
use crate::words::{gist, shown};

#[derive(Clone, Copy)]
pub(super) enum Column<'a> {
    /// One that every study has: its name, and how to read it from a run.
    Own(&'static str, fn(&Run) -> Option<Cell>),
    Parameter(&'a str),
    Seed(Seeds),
}

/// Numbers sort before text.
#[derive(PartialEq, PartialOrd)]
pub(super) enum Cell {
    Number(f64),
    Text(String),
}

fn text(text: impl ToString) -> Option<Cell> {
    Some(Cell::Text(text.to_string()))
}

pub(super) fn columns(study: &Snapshot) -> Vec<Column<'_>> {
    use Cell::Number;
    use Column::Own;
    let mut columns = vec![
        Own("run", |run| Some(Number(run.id.0 as f64))),
        Own("state", |run| text(run.state)),
        Own("phase", |run| text(run.phase)),
        Own("score", |run| run.score.map(Number)),
    ];
    let optional = [
        Own("instance", |run| run.instance.as_ref().and_then(text)),
        Own("policy", |run| run.policy.map(|policy| Number(policy.0 as f64))),
        Own("cause", |run| run.cause.as_deref().map(gist).and_then(text)),
    ];
    let is_used = |column: &Column| study.all_runs().any(|run| column.cell(run).is_some());
    columns.extend(optional.into_iter().filter(is_used));
    columns.extend(study.history.space.parameters().keys().map(|name| Column::Parameter(name)));
    columns.push(Own("seconds", |run| Some(Number(run.ended? - run.started))));
    columns.extend(Some(Column::Seed(Seeds::among(study.all_runs()))).filter(is_used));
    columns
}

impl Column<'_> {
    pub fn label(&self) -> &str {
        match self {
            Self::Own(name, _) => name,
            Self::Parameter(name) => name,
            Self::Seed(_) => "seed",
        }
    }

    /// Its name in an address. A parameter may be called `score` too.
    pub fn key(&self) -> String {
        match self {
            Self::Parameter(name) => format!("config.{name}"),
            _ => self.label().into(),
        }
    }

    pub fn cell(&self, run: &Run) -> Option<Cell> {
        let of = |value: &Value| value.as_f64().map(Cell::Number).or_else(|| text(shown(value)));
        match self {
            Self::Own(_, read) => read(run),
            Self::Parameter(name) => run.config.get(*name).and_then(of),
            Self::Seed(seeds) => seeds.of(run).map(|seed| Cell::Number(seed as f64)),
        }
    }

    pub fn text(&self, run: &Run) -> String {
        match self.cell(run) {
            // Seeds are to be copied, so they keep all their digits.
            Some(Cell::Number(_)) if matches!(self, Self::Seed(_)) => run.seed.to_string(),
            // The best scores often agree in four digits, and a report sorts by what it shows.
            Some(Cell::Number(score)) if matches!(self, Self::Own("score", _)) => {
                let rounded = format!("{score:.5e}").parse().unwrap_or(score);
                format!("{rounded:?}").trim_end_matches(".0").into()
            }
            Some(Cell::Number(number)) => readable(number),
            Some(Cell::Text(text)) => text,
            None => String::new(),
        }
    }

    /// Runs that have no value come last either way.
    pub fn sort(&self, runs: &mut Vec<&Run>, descending: bool) {
        let mut keyed: Vec<_> = runs.iter().map(|&run| (self.cell(run), run)).collect();
        keyed.sort_by(|(a, _), (b, _)| {
            let order = a.partial_cmp(b).unwrap_or(Ordering::Equal);
            if descending || a.is_none() || b.is_none() { order.reverse() } else { order }
        });
        *runs = keyed.into_iter().map(|(_, run)| run).collect();
    }
}

/// Runs as a table whose headings sort the Runs view. `sorted` is by which key, and if descending.
pub(super) fn draw<'a>(
    visit: &Visit,
    study: &Snapshot,
    sorted: (&str, bool),
    runs: impl IntoIterator<Item = &'a Run>,
) -> Markup {
    let columns = columns(study);
    let base = if visit.address.path == "runs" { visit.address.clone() } else { visit.to("runs") };
    let heading = |column: &Column| {
        let key = column.key();
        let descending = (key == sorted.0).then_some(sorted.1);
        let order = if descending == Some(true) { "asc" } else { "desc" };
        let address = base.clone().without("page").with("sort", &key).with("order", order);
        html! {
            th scope="col" data-key=(key) aria-sort=[descending.map(|d| if d { "descending" } else { "ascending" })] {
                a href=(visit.link(address)) { (column.label()) }
            }
        }
    };
    let rows = html! {
        @for run in runs {
            tr.(run.state) {
                th scope="row" { a href=(visit.run_link(run.id)) { (run.id) } }
                @for column in &columns[1..] { td { (column.text(run)) } }
            }
        }
    };
    html! { .runs { (super::table("Runs", html! { @for column in &columns { (heading(column)) } }, rows)) } }
}
