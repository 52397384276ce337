//! Charts over training: a schedule, and the scores that it earns.

use dacd_figures::Axis;
use dacd_study::{Band, Parameter, Schedule, Space, Value, counted};
use maud::{Markup, html};
use serde::Serialize;

use super::{Plot, Point, card, in_words, snug, stairs};
use crate::words::shown;

pub(crate) fn training_axis() -> Axis {
    Axis::between("% of training", [0.0, 100.0])
}

/// A parameter's values at shares of training. Whole numbers and choices jump from one to the next.
pub(crate) fn course<'a>(
    parameter: &Parameter,
    values: impl Iterator<Item = (f64, &'a Value)>,
) -> Vec<Point> {
    let points =
        values.filter_map(|(share, value)| Some((100.0 * share, parameter.number(value)?)));
    let points: Vec<_> = points.collect();
    if parameter.axis().integer { stairs(&points) } else { points }
}

type Named<'a> = (&'a String, &'a Parameter);

/// The scheduled parameters. Two that an order constraint ties come first, as one, the lower first.
pub(crate) fn groups<'a>(space: &'a Space, schedule: &Schedule) -> Vec<Vec<Named<'a>>> {
    let is_scheduled =
        |(name, _): &Named| schedule.parameters.get(*name).is_some_and(|b| !b.is_empty());
    let mut left: Vec<_> =
        space.parameters().iter().map(|p| Some(p).filter(is_scheduled)).collect();
    let mut groups = Vec::new();
    for [lower, upper] in space.order() {
        if let (Some(first), Some(second)) = (left[lower], left[upper]) {
            groups.push(vec![first, second]);
            (left[lower], left[upper]) = (None, None);
        }
    }
    groups.into_iter().chain(left.into_iter().flatten().map(|one| vec![one])).collect()
}

pub(crate) fn schedule(schedule: &Schedule, group: &[Named], fixed: &dacd_study::Config) -> Markup {
    let picks: [fn(&Band) -> &Value; 3] = [|b| &b.low, |b| &b.median, |b| &b.high];
    let lines = |&(name, parameter): &Named| {
        let bands = &schedule.parameters[name];
        picks.map(|pick| course(parameter, bands.iter().map(|band| (band.progress, pick(band)))))
    };
    let lines: Vec<_> = group.iter().map(lines).collect();
    let held: Vec<_> = group.iter().filter_map(|(name, p)| p.number(fixed.get(*name)?)).collect();
    let numbers = lines.iter().flatten().flatten().map(|point| point.1).chain(held.iter().copied());
    // With more room for the labels above and below.
    let plot = Plot::new(training_axis(), snug("", group[0].1, numbers).padded().padded());
    let marks = html! {
        @if let [[_, lower, _], [_, upper, _]] = &lines[..] { (plot.area("band", lower, upper)) }
        @for [low, _, high] in &lines { (plot.area("dynamic", low, high)) }
        @for [_, median, _] in &lines { (plot.line("dynamic", median.iter().copied())) }
        @for &number in &held { (plot.level("static held", number)) }
        @if group.len() == 2 {
            @for (((name, _), [_, median, _]), below) in group.iter().zip(&lines).zip([15.0, -7.0]) {
                @if let Some(&point) = median.get(median.len() / 3) { (plot.label(point, below, name)) }
            }
        }
    };
    let describe = |(name, _): &Named| {
        let bands = &schedule.parameters[*name];
        let [first, middle, last] =
            [0, bands.len() / 2, bands.len() - 1].map(|at| shown(&bands[at].median));
        let fixed =
            fixed.get(*name).map(|value| format!(" Its best static value is {}.", shown(value)));
        format!(
            "{name} starts at {first}, is {middle} halfway and ends at {last}.{}",
            fixed.unwrap_or_default()
        )
    };
    let words: Vec<_> = group.iter().map(describe).collect();
    let names: Vec<_> = group.iter().map(|(name, _)| name.as_str()).collect();
    let title = names.join(" – ") + if group[0].1.axis().log { " (log scale)" } else { "" };
    let key = [
        Some(("line dynamic", if schedule.runs == 1 { "one run" } else { "policy, median" })),
        (schedule.runs > 1).then_some(("area dynamic", "10–90% of runs")),
        (group.len() == 2).then_some(("area band", "between the two")),
        (!held.is_empty()).then_some(("line static held", "best static")),
    ];
    card(
        &title,
        plot.finish(&words.join(" "), marks),
        &key.into_iter().flatten().collect::<Vec<_>>(),
        "",
    )
}

/// The scores of some runs over training.
#[derive(Serialize)]
pub(crate) struct Scores {
    pub runs: usize,
    pub points: Vec<Spread>,
}

/// The median, and the 10th and 90th percentiles.
#[derive(Serialize)]
pub(crate) struct Spread {
    pub progress: f64,
    pub low: f64,
    pub median: f64,
    pub high: f64,
}

/// Each arm is its class, its name and its scores.
pub(crate) fn scores(arms: [(&str, &str, &Scores); 2], note: &str) -> Markup {
    const TITLE: &str = "Score";
    let picks: [fn(&Spread) -> f64; 3] = [|s| s.low, |s| s.median, |s| s.high];
    let lines = arms.map(|(.., scores)| {
        picks.map(|pick| {
            scores.points.iter().map(|s| (100.0 * s.progress, pick(s))).collect::<Vec<_>>()
        })
    });
    let numbers = || lines.iter().flatten().flatten().map(|point| point.1);
    if numbers().next().is_none() {
        return card(
            TITLE,
            html! { p.empty { "No run to compare has reported a " code { "score" } " as it trained." } },
            &[],
            "",
        );
    }
    let plot = Plot::new(training_axis(), Axis::spanning("", numbers()));
    let drawn = || arms.iter().zip(&lines).filter(|(_, [low, ..])| !low.is_empty());
    let marks = html! {
        @for ((class, ..), [low, _, high]) in drawn() { (plot.area(class, low, high)) }
        @for ((class, ..), [_, median, _]) in drawn() { (plot.line(class, median.iter().copied())) }
    };
    let words = drawn()
        .map(|((_, name, _), [_, median, _])| in_words(&format!("The score of {name}"), median));
    let entry = |((class, name, scores), _): (&(&str, &str, &Scores), _)| {
        (format!("line {class}"), format!("{name}, {}", counted(scores.runs, "run", "runs")))
    };
    let entries: Vec<_> = drawn().map(entry).collect();
    let key: Vec<_> = entries.iter().map(|(class, text)| (class.as_str(), text.as_str())).collect();
    card(TITLE, plot.finish(&words.collect::<Vec<_>>().join(" "), marks), &key, note)
}
