//! A parameter's bounds over the search, with the values that were sampled.

use dacd_figures::Axis;
use dacd_study::{BoundChange, Parameter, Run, Value, counted};
use maud::{Markup, html};

use super::search::{by_outcome, outcome_key, tip};
use super::{Plot, card, linked, stairs};
use crate::visit::Visit;
use crate::words::listed;

/// The runs come best first, each with its place among the runs of the budget, which end at `last`.
pub(crate) fn timeline(
    visit: &Visit,
    (name, parameter): (&str, &Parameter),
    changes: &[&BoundChange],
    ranked: &[(usize, &Run)],
    last: usize,
) -> Markup {
    let (now, end) = (parameter.range(), last.max(1) as f64);
    let first = changes.first().map_or(&now, |change| &change.proposal.from);
    let moved =
        changes.iter().map(|change| ((change.after_runs as f64).min(end), &change.proposal.to));
    let ranges: Vec<_> = [(0.0, first)].into_iter().chain(moved).chain([(end, &now)]).collect();
    let numbers = |range: &[Value]| {
        range
            .iter()
            .filter_map(|value| match parameter.scales() {
                Some(_) => value.as_f64(),
                None => parameter.number(value),
            })
            .collect::<Vec<_>>()
    };
    let sampled = |run: &Run| parameter.number(run.config.get(name)?);
    let all = ranges.iter().flat_map(|(_, range)| numbers(range));
    let y = Axis::parameter(
        "",
        parameter,
        all.chain(ranked.iter().filter_map(|(_, run)| sampled(run))),
    );
    let plot = Plot::new(Axis::spanning("runs started", [0.0, end]).whole(), y);
    let side = |pick: fn(f64, f64) -> f64| {
        let points = ranges
            .iter()
            .filter_map(|(at, range)| Some((*at, numbers(range).into_iter().reduce(pick)?)));
        stairs(&points.collect::<Vec<_>>())
    };
    let classed = by_outcome(ranked, |(_, run)| run);
    let marks = html! {
        @if parameter.scales().is_some() {
            (plot.area("bounds", &side(f64::min), &side(f64::max)))
        } @else {
            @for pair in ranges.windows(2) {
                @for place in numbers(pair[0].1) {
                    @let edge = |offset: f64| [pair[0].0, pair[1].0].map(|at| (at, place + offset));
                    (plot.area("bounds", &edge(-0.35), &edge(0.35)))
                }
            }
        }
        @for (class, (place, run)) in &classed {
            @if let Some(number) = sampled(run) {
                (linked(&visit.run_link(run.id), &tip(run), plot.dot(class, (*place as f64, number))))
            }
        }
    };
    let words = format!(
        "{name} was first searched in {}, and after {} is searched in {}.",
        listed(first),
        counted(changes.len(), "change", "changes"),
        listed(&now)
    );
    card(
        name,
        plot.finish(&words, marks),
        &[&[("area bounds", "bounds")], &outcome_key(&classed)[..]].concat(),
        "",
    )
}
