//! Charts of many runs: their scores in order, and their learning curves.

use std::collections::BTreeSet;

use dacd_figures::Axis;
use dacd_study::{Direction, Phase, Run, RunState, counted, grouped, readable};
use maud::{Markup, html};

use super::{Plot, Point, card, linked, stairs};
use crate::visit::Visit;

/// The classes of runs by their score, from the worst fifth to the best.
const FIFTHS: [&str; 5] = ["fifth-1", "fifth-2", "fifth-3", "fifth-4", "fifth-5"];
pub(super) const FIFTHS_KEY: [(&str, &str); 3] =
    [(FIFTHS[0], "worst fifth"), (FIFTHS[2], "middle"), (FIFTHS[4], "best fifth")];

/// An axis that leaves catastrophic scores at its edge.
pub(crate) fn score_axis(direction: Direction, scores: impl IntoIterator<Item = f64>) -> Axis {
    let mut gains: Vec<_> = scores.into_iter().map(|score| direction.orient(score)).collect();
    let worst = dacd_study::worst_ordinary(&mut gains);
    let ordinary = gains.into_iter().filter(|&gain| gain >= worst);
    Axis::spanning("score", ordinary.map(|gain| direction.orient(gain)))
}

/// Runs that are ranked best first, in the order to draw them in, each with its class.
pub(super) fn by_fifths<T>(ranked: &[T]) -> impl Iterator<Item = (&'static str, &T)> {
    ranked.iter().enumerate().rev().map(|(rank, run)| (FIFTHS[4 - 5 * rank / ranked.len()], run))
}

/// The same for runs of which the last were stopped or have failed.
pub(super) fn by_outcome<T>(runs: &[T], run: impl Fn(&T) -> &Run) -> Vec<(&'static str, &T)> {
    let (ranked, rest) = runs.split_at(runs.partition_point(|item| run(item).result().is_some()));
    let class = |item| if run(item).state == RunState::Failed { "failed" } else { "stopped" };
    rest.iter().map(|item| (class(item), item)).chain(by_fifths(ranked)).collect()
}

/// The key to such classes.
pub(super) fn outcome_key<T>(classed: &[(&str, T)]) -> Vec<(&'static str, &'static str)> {
    let is_there = |class: &&str| classed.iter().any(|(other, _)| other == class);
    let rest = ["stopped", "failed"].into_iter().filter(is_there).map(|class| (class, class));
    FIFTHS_KEY.into_iter().chain(rest).collect()
}

pub(super) fn tip(run: &Run) -> String {
    format!("run {}: {}", run.id, run.score.map_or(run.state.to_string(), readable))
}

pub(crate) fn thinned(drawn: usize, of: usize) -> String {
    match drawn < of {
        true => format!("{} of {} are drawn.", grouped(drawn), counted(of, "run", "runs")),
        false => String::new(),
    }
}

/// Each run's score, and the best so far, whose `records` come in order.
pub(crate) fn history(
    visit: &Visit,
    direction: Direction,
    runs: &[&Run],
    records: &[Point],
    of: usize,
) -> Markup {
    let last = runs.last().map_or(0, |run| run.id.0) as f64;
    let y = score_axis(direction, runs.iter().filter_map(|run| run.score));
    let (worst, ends) = (direction.orient(f64::MIN), y.ends());
    let plot = Plot::new(Axis::spanning("run", [0.0, last.max(1.0)]).whole(), y);
    let class = |run: &Run| match run.state {
        RunState::Complete => run.phase.to_string(),
        state => state.to_string(),
    };
    let mut best = stairs(records);
    best.extend(records.last().map(|&(_, score)| (last, score)));
    let marks = html! {
        @for run in runs {
            (linked(&visit.run_link(run.id), &tip(run), plot.dot(&class(run), (run.id.0 as f64, run.score.unwrap_or(worst)))))
        }
        (plot.line("best", best))
    };
    let classes: BTreeSet<_> = runs.iter().map(|run| class(run)).collect();
    let order = [Phase::Search, Phase::Control, Phase::Confirm].map(|phase| phase.to_string());
    let order = order.iter().map(String::as_str).chain(["stopped", "failed"]);
    let key = order.filter(|&class| classes.contains(class)).map(|class| (class, class));
    let key: Vec<_> = key.chain([("line best", "best so far")]).collect();
    let is_cut = runs.iter().filter_map(|run| run.score).any(|s| s < ends[0] || s > ends[1]);
    let note = thinned(runs.len(), of)
        + if is_cut { " Scores far off the scale lie at its edge." } else { "" };
    let words = records.last().map_or("No run has a score.".into(), |&(run, score)| {
        format!(
            "The scores of {}, in order. The best is {}, from run {run}.",
            counted(of, "run", "runs"),
            readable(score)
        )
    });
    card("History", plot.finish(&words, marks), &key, &note)
}

pub(crate) fn curve(run: &Run) -> impl Iterator<Item = Point> {
    run.curve.points().iter().map(|&(step, score)| (step as f64, score))
}

pub(crate) fn learning_curves(
    visit: &Visit,
    direction: Direction,
    ranked: &[&Run],
    of: usize,
) -> Markup {
    const TITLE: &str = "Learning curves";
    let Some(best) = ranked.first() else {
        let none = html! { p.empty { "They appear once runs that report a " code { "score" } " as they train have ended." } };
        return card(TITLE, none, &[], "");
    };
    let points = || ranked.iter().flat_map(|run| curve(run));
    let x = Axis::spanning("step", points().map(|point| point.0)).whole();
    let plot = Plot::new(x, score_axis(direction, points().map(|point| point.1)));
    let classed = by_outcome(ranked, |run| run);
    let marks = html! {
        @for (class, run) in &classed { (linked(&visit.run_link(run.id), &tip(run), plot.line(class, curve(run)))) }
    };
    let words = super::in_words("The best run's score", &curve(best).collect::<Vec<_>>());
    let words =
        format!("The scores of {} over training. {words}", counted(ranked.len(), "run", "runs"));
    card(TITLE, plot.finish(&words, marks), &outcome_key(&classed), &thinned(ranked.len(), of))
}
