//! What matters and how far to trust that, and how the bounds have moved.

use std::sync::Arc;

use dacd_figures::Figure;
use dacd_search::explain::{Examination, Options, examine, stream};
use dacd_study::{
    BoundChange, Early, Explanation, Measures, Part, Phase, Proposal, RunState, counted, grouped,
    readable,
};
use maud::{Markup, PreEscaped, html};
use serde::Serialize;

use super::{OfStudy, headings, pending, table};
use crate::charts::bounds::timeline;
use crate::charts::search::thinned;
use crate::thin::evenly;
use crate::visit::Visit;
use crate::words::listed;
use crate::{Result, Snapshot, Source};

/// The most parameters that get a timeline, and the most points on them all.
const TIMELINES: usize = 24;
const POINTS: usize = 1200;

#[derive(Serialize)]
pub(crate) struct Explain {
    #[serde(flatten)]
    found: Option<Arc<Found>>,
    bound_changes: Vec<BoundChange>,
}

#[derive(Serialize)]
struct Found {
    #[serde(flatten)]
    examination: Examination,
    #[serde(skip)]
    figures: Vec<Figure>,
}

impl OfStudy for Explain {
    fn read(visit: &Visit, study: &Snapshot) -> Result<Self> {
        let basis = study.basis(study.settled(|phase| phase == Phase::Search));
        let (history, mut random) = (study.history.clone(), stream(study.spec.seed));
        let find = move |_: &dyn Source| {
            let examination = examine(&history, &Options::default(), &mut random)?;
            Ok(Found { figures: dacd_figures::explanation(&examination), examination })
        };
        let found = visit.analysis(study, ("examination", basis), find)?;
        Ok(Self { found, bound_changes: study.bound_changes.clone() })
    }

    fn draw(&self, visit: &Visit, study: &Snapshot) -> Markup {
        let found = self.found.as_deref();
        html! {
            section.answer aria-label="How far to trust this" {
                @match found {
                    None => (pending("Fitting a model to the search runs…")),
                    Some(found) => (trust(&found.examination.explanation)),
                }
            }
            section {
                @if let Some(Found { examination, .. }) = found {
                    @let Examination { explanation, caveats, .. } = examination;
                    @if explanation.runs > 0 { h2 { "What matters" } (importances(explanation)) }
                    @for sentence in explanation.disagreements.iter().chain(caveats) { p.note { (sentence) "." } }
                }
            }
            section.figures {
                @for Figure { title, svg, .. } in found.iter().flat_map(|found| &found.figures) {
                    figure {
                        h3 { (title) }
                        .chart.scroll role="img" tabindex="0" aria-label={ (title) ". The table above has the importances." } { (PreEscaped(svg)) }
                    }
                }
            }
            section { @if let Some(found) = found { (early(&found.examination.explanation.early)) } }
            section { h2 { "Bounds over the search" } (self.timelines(visit, study)) (self.changes()) }
        }
    }
}

fn trust(explanation: &Explanation) -> Markup {
    let Explanation { reason, runs, test_r2, test_mse, .. } = explanation;
    html! {
        p {
            @match (reason, explanation.ranked().first()) {
                (None, Some((name, _))) => strong { (name) " matters most, and the analysis is reliable." },
                _ => strong { "Do not rely on this analysis" @if let Some(reason) = reason { ": " (reason) } "." },
            }
            @if let Some((share, error)) = test_r2.zip(*test_mse) {
                " " span {
                    "A forest fitted to " (counted(*runs, "search run", "search runs")) " explains " (format!("{:.0}%", 100.0 * share.max(0.0)))
                    " of the variance of held-out scores (test MSE " (readable(error)) ")."
                }
            }
        }
    }
}

fn importances(explanation: &Explanation) -> Markup {
    let rows = html! {
        @for (name, importance) in explanation.ranked() {
            tr {
                th.name scope="row" { (name) }
                td { (readable(importance)) }
                @if let Some(Measures { ci, fanova, correlation, .. }) = explanation.measures.get(name) {
                    td { @if let Some([low, high]) = ci { (readable(*low)) " to " (readable(*high)) } }
                    td { (format!("{:.0}%", 100.0 * fanova)) }
                    td { @if let Some(correlation) = correlation { (format!("{correlation:+.2}")) } }
                }
            }
        }
    };
    table(
        "Importances",
        headings(["Parameter", "Mean |SHAP|", "95% interval", "fANOVA", "Correlation"]),
        rows,
    )
}

fn early(points: &[Early]) -> Markup {
    let rows = html! {
        @for Early { step, progress, correlation, runs, predictive } in points {
            tr {
                th scope="row" { (format!("{:.0}%", 100.0 * progress)) }
                td { (grouped(step)) }
                td { (format!("{correlation:+.2}")) }
                td { (grouped(runs)) }
                td { @if *predictive { "yes" } @else { "no" } }
            }
        }
    };
    let names = ["Training", "Step", "Rank correlation", "Runs", "Enough to stop runs by"];
    html! {
        @if !points.is_empty() {
            h2 { "How well early scores predict final ones" }
            (table("Early scores", headings(names), rows))
        }
    }
}

impl Explain {
    fn timelines(&self, visit: &Visit, study: &Snapshot) -> Markup {
        let changes = |name: &str| {
            let moves_values = |change: &&BoundChange| {
                change.proposal.parameter == name && change.proposal.part == Part::Value
            };
            self.bound_changes.iter().filter(moves_values).collect::<Vec<_>>()
        };
        let mut parameters: Vec<_> = study.history.space.parameters().iter().collect();
        let count = parameters.len();
        parameters.sort_by_key(|(name, _)| changes(name).is_empty());
        parameters.truncate(TIMELINES);
        let budgeted: Vec<_> =
            study.runs().filter(|run| run.spends_budget()).map(|run| run.id).collect();
        let searched = study
            .ranked_with(&[RunState::Stopped, RunState::Failed])
            .into_iter()
            .filter(|run| run.phase == Phase::Search);
        let placed: Vec<_> =
            searched.map(|run| (budgeted.partition_point(|&id| id < run.id), run)).collect();
        let drawn = evenly(&placed, POINTS / parameters.len().max(4));
        let changed = self.bound_changes.iter().map(|change| change.after_runs as usize + 1);
        let last = placed.iter().map(|(place, _)| *place).chain(changed).max().unwrap_or(0);
        html! {
            .charts.small {
                @for (name, parameter) in parameters { (timeline(visit, (name, parameter), &changes(name), &drawn, last)) }
            }
            p.note {
                "Each point is a search run, coloured by its score. " (thinned(drawn.len(), placed.len()))
                @if count > TIMELINES { " " (TIMELINES) " of " (count) " parameters are drawn, those that moved first." }
            }
        }
    }

    fn changes(&self) -> Markup {
        let rows = html! {
            @for BoundChange { proposal, after_runs, undone, .. } in &self.bound_changes {
                @let Proposal { action, from, to, reason, .. } = proposal;
                tr {
                    td { (after_runs) }
                    th.name scope="row" { (proposal.subject()) }
                    td { (action) @if *undone { " " small { "undone" } } }
                    td { (listed(from)) }
                    td { (listed(to)) }
                    td.prose { (reason) }
                }
            }
        };
        match self.bound_changes.is_empty() {
            true => html! { p.note { "No bound has moved." } },
            false => table(
                "Changes of bounds",
                headings(["After runs", "Parameter", "Action", "From", "To", "Why"]),
                rows,
            ),
        }
    }
}
