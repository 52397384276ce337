//! A population's generations: those of all its members together, and those of one.

use std::collections::BTreeMap;

use dacd_models::stats;
use dacd_study::{Generation, Leg, Run, RunId, grouped, readable};
use maud::{Markup, html};
use serde::Serialize;

use super::{headings, table};
use crate::Snapshot;
use crate::visit::Visit;
use crate::words::shown;

/// How the members stood at the end of one generation.
#[derive(Serialize)]
pub(super) struct Standing {
    number: u64,
    members: usize,
    best_run: RunId,
    best_score: f64,
    median_score: f64,
    /// How many members saved a checkpoint, and how many loaded one.
    saved: usize,
    loaded: usize,
}

/// The generations of the latest population, on one instance or on all.
pub(super) fn standings(study: &Snapshot, instance: Option<&str>) -> Vec<Standing> {
    let members = study.runs().filter(|run| !run.generations.is_empty() && run.pinned.is_empty());
    let round = members.clone().next_back().and_then(|run| run.round);
    let is_there = |run: &Run| instance.is_none() || run.instance.as_deref() == instance;
    let mut ends = BTreeMap::<u64, Vec<(RunId, &Generation)>>::new();
    for run in members.filter(|run| run.round == round && is_there(run)) {
        run.generations.iter().for_each(|g| ends.entry(g.number).or_default().push((run.id, g)));
    }
    let standing = |(number, ends): (u64, Vec<(RunId, &Generation)>)| {
        let scores: Vec<_> = ends.iter().map(|(_, end)| end.score).collect();
        let gains = scores.iter().map(|&score| study.history.direction.orient(score));
        let best = stats::argmax(gains)?;
        Some(Standing {
            number,
            members: ends.len(),
            best_run: ends[best].0,
            best_score: scores[best],
            median_score: stats::quantile(&stats::sorted(&scores), 0.5),
            saved: ends.iter().filter(|(_, end)| end.saved).count(),
            loaded: ends.iter().filter(|(_, end)| end.loaded.is_some()).count(),
        })
    };
    ends.into_iter().filter_map(standing).collect()
}

fn link(visit: &Visit, run: RunId) -> Markup {
    html! { a href=(visit.run_link(run)) { "run " (run) } }
}

pub(super) fn lineage(visit: &Visit, legs: &[Leg]) -> Markup {
    html! {
        @for (index, Leg { progress, run }) in legs.iter().enumerate() {
            @if index == 0 { " The winning lineage: " } @else { ", " }
            (link(visit, *run)) " from " (format!("{:.0}%", 100.0 * progress))
            @if index + 1 == legs.len() { "." }
        }
    }
}

pub(super) fn population(visit: &Visit, standings: &[Standing]) -> Markup {
    let rows = html! {
        @for standing in standings {
            tr {
                th scope="row" { (standing.number) }
                td { (grouped(standing.members)) }
                td { (readable(standing.best_score)) " " small { (link(visit, standing.best_run)) } }
                td { (readable(standing.median_score)) }
                td { (grouped(standing.saved)) }
                td { (grouped(standing.loaded)) }
            }
        }
    };
    let labels = ["Generation", "Members", "Best score", "Median score", "Saved", "Loaded"];
    html! {
        @if !standings.is_empty() {
            h2 { "The population" }
            (table("The population", headings(labels), rows))
            p.note {
                "At the end of each generation but the last, members that are ahead save a checkpoint, and those behind load one. "
                "Scores are from before that."
            }
        }
    }
}

pub(super) fn member(visit: &Visit, study: &Snapshot, run: &Run) -> Markup {
    let names: Vec<_> = study.history.space.dynamic().map(|(name, _)| name.as_str()).collect();
    let rows = html! {
        @for Generation { number, step, score, values, saved, loaded } in &run.generations {
            tr {
                th scope="row" { (number) }
                td { (grouped(step)) }
                td { (readable(*score)) }
                td {
                    @if let Some(donor) = loaded { "loaded from " (link(visit, *donor)) }
                    @else if *saved { "saved" }
                }
                @for name in &names { td { (values.get(*name).map(shown).unwrap_or_default()) } }
            }
        }
    };
    let labels = ["Generation", "Step", "Score", "Checkpoint"].into_iter().chain(names);
    html! {
        @if !run.generations.is_empty() {
            h2 { "Its generations" }
            (table("The run's generations", headings(labels), rows))
            p.note { "Each score is from before any checkpoint was loaded, and the values are those that it went on with." }
        }
    }
}
