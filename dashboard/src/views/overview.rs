//! A study's answer, and the runs that led to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use dacd_protocol::Summary;
use dacd_study::{Phase, Run, RunId, RunState, counted, grouped};
use maud::{Markup, html};
use serde::Serialize;

use super::{OfStudy, answer, headings, table};
use crate::charts::parallel::parallel;
use crate::charts::search::{curve, history, learning_curves};
use crate::thin::evenly;
use crate::visit::Visit;
use crate::words::{self, gist, listed, shown};
use crate::{Result, Snapshot};

/// The most runs in the history, the learning curves and the parallel coordinates.
const DOTS: usize = 800;
const CURVES: usize = 100;
const LINES: usize = 250;
/// The most rows in each of the short tables.
const ROWS: usize = 10;

#[derive(Serialize)]
pub(crate) struct Overview {
    answer: Option<String>,
    summary: Option<Arc<Summary>>,
    seconds_left: Option<f64>,
    /// Each run that beat all before it, with its score.
    records: Vec<(RunId, f64)>,
    history: Drawn,
    learning_curves: Drawn,
    parallel_coordinates: Drawn,
    best_runs: Vec<Arc<Run>>,
    training: Vec<Arc<Run>>,
    failures: Vec<Failure>,
}

/// The runs that a chart shows, and how many it stands for.
#[derive(Serialize)]
struct Drawn {
    of: usize,
    runs: Vec<Arc<Run>>,
}

/// The runs that failed for one cause.
#[derive(Serialize)]
struct Failure {
    cause: String,
    runs: usize,
    latest: RunId,
}

fn plain(runs: &[Arc<Run>]) -> Vec<&Run> {
    runs.iter().map(AsRef::as_ref).collect()
}

fn records(study: &Snapshot) -> Vec<(RunId, f64)> {
    let (mut records, gain) = (Vec::<(RunId, f64)>::new(), |s| study.history.direction.orient(s));
    for (id, score) in study.runs().filter_map(|run| Some((run.id, run.result()?))) {
        if records.last().is_none_or(|&(_, best)| gain(score) > gain(best)) {
            records.push((id, score));
        }
    }
    evenly(&records, DOTS / 4)
}

fn failures(study: &Snapshot) -> Vec<Failure> {
    let mut causes = BTreeMap::new();
    for run in study.runs().rev().filter(|run| run.state == RunState::Failed) {
        let cause = gist(run.cause.as_deref().unwrap_or_default());
        causes.entry(cause).or_insert((0, run.id)).0 += 1;
    }
    let mut causes: Vec<_> = causes.into_iter().collect();
    causes.sort_by_key(|&(_, tally)| std::cmp::Reverse(tally));
    let failure =
        |(cause, (runs, latest)): (&str, _)| Failure { cause: cause.into(), runs, latest };
    causes.into_iter().take(ROWS).map(failure).collect()
}

impl OfStudy for Overview {
    fn read(visit: &Visit, study: &Snapshot) -> Result<Self> {
        let (summary, ranked, records) = (visit.summary(study)?, study.ranked(), records(study));
        let shared = |id: RunId| study.history.runs[id.0].clone();
        let draw = |runs: Vec<RunId>, most| Drawn {
            of: runs.len(),
            runs: evenly(&runs, most).into_iter().map(shared).collect(),
        };
        let searched = ranked.iter().filter(|run| run.phase == Phase::Search);
        let curved = study.ranked_with(&[RunState::Stopped]);
        let curved = curved.iter().filter(|run| curve(run).nth(1).is_some());
        let ended = study.runs().filter(|run| run.state.has_ended());
        let mut history = draw(ended.map(|run| run.id).collect(), DOTS);
        history.runs.extend(records.iter().map(|&(id, _)| shared(id)));
        history.runs.sort_by_key(|run| run.id);
        history.runs.dedup_by_key(|run| run.id);
        let training = study.all_runs().rev().filter(|run| run.state == RunState::Running);
        Ok(Self {
            answer: summary.as_deref().map(|summary| words::answer(summary).join(" ")),
            summary,
            seconds_left: study.seconds_left(),
            records,
            history,
            learning_curves: draw(curved.map(|run| run.id).collect(), CURVES),
            parallel_coordinates: draw(searched.map(|run| run.id).collect(), LINES),
            best_runs: ranked.iter().take(ROWS).map(|run| shared(run.id)).collect(),
            training: training.take(ROWS).map(|run| shared(run.id)).collect(),
            failures: failures(study),
        })
    }

    fn draw(&self, visit: &Visit, study: &Snapshot) -> Markup {
        let Self { history: dots, learning_curves: curves, parallel_coordinates: lines, .. } = self;
        let direction = study.history.direction;
        let records: Vec<_> =
            self.records.iter().map(|&(id, score)| (id.0 as f64, score)).collect();
        let runs = |runs| table::draw(visit, study, ("", false), plain(runs));
        html! {
            (answer(self.summary.as_deref()))
            section { (self.values(study)) }
            section {
                @if dots.of > 0 {
                    h2 { "The runs so far" }
                    .charts {
                        (history(visit, direction, &plain(&dots.runs), &records, dots.of))
                        (learning_curves(visit, direction, &plain(&curves.runs), curves.of))
                    }
                }
                @if lines.of > 0 { (parallel(visit, study, &plain(&lines.runs), lines.of)) }
            }
            section {
                @if !self.best_runs.is_empty() {
                    h2 { "Best runs" }
                    (runs(&self.best_runs))
                    p.note {
                        "One run's score is partly luck, which the answer allows for. "
                        a href=(visit.link(visit.to("runs"))) { "Sort and filter all " (counted(study.history.runs.len(), "run", "runs")) }
                    }
                }
            }
            section { @if !self.training.is_empty() { h2 { "Training now" } (runs(&self.training)) } }
            section { @if !self.failures.is_empty() { h2 { "Why runs failed" } (self.causes(visit)) } }
        }
    }
}

impl Overview {
    fn values(&self, study: &Snapshot) -> Markup {
        let best = self.summary.as_ref().and_then(|summary| summary.best.as_ref());
        let rows = html! {
            @for (name, parameter) in study.history.space.parameters() {
                tr {
                    th.name scope="row" { (name) }
                    td { b { (best.and_then(|best| best.config.get(name)).map(shown).unwrap_or_default()) } }
                    td.prose { (listed(&parameter.range())) @if parameter.axis().log { ", log scale" } }
                    td { @if parameter.dynamic { "yes" } @else { "no" } }
                }
            }
        };
        html! {
            h2 { "Best static values" }
            (table("Best static values", headings(["Parameter", "Value", "Searched in", "Dynamic"]), rows))
        }
    }

    fn causes(&self, visit: &Visit) -> Markup {
        let rows = html! {
            @for Failure { cause, runs, latest } in &self.failures {
                tr { td.prose { (cause) } td { (grouped(runs)) } td { a href=(visit.run_link(*latest)) { "run " (latest) } } }
            }
        };
        table("Causes of failure", headings(["Cause", "Runs", "Latest"]), rows)
    }
}
