//! Parallel coordinates: each search run as a line through its values to its score.

use dacd_figures::Axis;
use dacd_figures::text::{SMALL, shorten};
use dacd_study::{Parameter, Run, counted, readable};
use maud::{Markup, html};

use super::search::{FIFTHS_KEY, by_fifths, score_axis, thinned, tip};
use super::{card, extremes, linked, path, snug};
use crate::Snapshot;
use crate::visit::Visit;
use crate::words::shown;

const AXES: usize = 32;
/// The most choices that are named along an axis.
const LABELS: usize = 10;
/// In pixels: the least width of the whole and of each axis' share, the height, and an axis' ends.
const WIDTHS: [usize; 2] = [960, 100];
const HEIGHT: usize = 270;
const ENDS: [f64; 2] = [260.0, 26.0];

/// One upright axis, with each run's place on it.
struct Upright<'a> {
    name: &'a str,
    axis: Axis,
    numbers: Vec<Option<f64>>,
    ticks: Vec<(f64, String)>,
}

fn end_ticks(numbers: impl Iterator<Item = f64>) -> Vec<(f64, String)> {
    let mut ends: Vec<_> =
        extremes(numbers).into_iter().flatten().map(|n| (n, readable(n))).collect();
    ends.dedup();
    ends
}

fn upright<'a>(name: &'a str, parameter: &Parameter, runs: &[&Run]) -> Upright<'a> {
    let numbers: Vec<_> = runs.iter().map(|run| parameter.number(run.config.get(name)?)).collect();
    let known = || numbers.iter().flatten().copied();
    let ticks = match parameter.scales() {
        Some(_) => end_ticks(known()),
        None => {
            let count = parameter.axis().high as usize + 1;
            let places = (0..count).step_by(count.div_ceil(LABELS)).map(|place| place as f64);
            places.map(|place| (place, shown(&parameter.value(place)))).collect()
        }
    };
    Upright { name, axis: snug(name, parameter, known()), ticks, numbers }
}

pub(crate) fn parallel(visit: &Visit, study: &Snapshot, ranked: &[&Run], of: usize) -> Markup {
    let parameters = study.history.space.parameters();
    let mut uprights: Vec<_> =
        parameters.iter().take(AXES).map(|(n, p)| upright(n, p, ranked)).collect();
    let scores = || ranked.iter().filter_map(|run| run.score);
    let axis = score_axis(study.history.direction, scores());
    let ticks = end_ticks(scores().filter(|&score| (0.0..=1.0).contains(&axis.unit(score))));
    uprights.push(Upright {
        name: "score",
        axis,
        ticks,
        numbers: ranked.iter().map(|run| run.score).collect(),
    });

    let share = WIDTHS[1].max(WIDTHS[0] / uprights.len());
    let x = |index: usize| (index * share + share / 2) as f64;
    let y = |axis: &Axis, number| ENDS[0] + axis.unit(number).clamp(0.0, 1.0) * (ENDS[1] - ENDS[0]);
    let line = |row: usize| {
        let places = uprights.iter().enumerate();
        path(places.filter_map(|(index, u)| Some((x(index), y(&u.axis, u.numbers[row]?)))))
    };
    let fit = |text| shorten(text, SMALL, share as u32 - 4);
    let rows: Vec<_> = ranked.iter().enumerate().collect();
    let words = format!(
        "The values and scores of {}. The Runs view has them as a table.",
        counted(ranked.len(), "search run", "search runs")
    );
    let chart = html! {
        .chart.scroll.parallel role="img" aria-label=(words) tabindex="0" {
            svg width=(share * uprights.len()) height=(HEIGHT) viewBox={ "0 0 " (share * uprights.len()) " " (HEIGHT) } {
                @for (class, (row, run)) in by_fifths(&rows) {
                    (linked(&visit.run_link(run.id), &tip(run), html! { path.line.(class) d=(line(*row)) {} }))
                }
                @for (index, upright) in uprights.iter().enumerate() {
                    path.line.upright d=(path(ENDS.map(|end| (x(index), end)))) {}
                    text.label x=(x(index)) y="13" { (fit(upright.name)) }
                    @for (number, label) in &upright.ticks {
                        text.label x=(x(index)) y=(format!("{:.0}", y(&upright.axis, *number) + 4.0)) { (fit(label)) }
                    }
                }
            }
        }
    };
    let cut = (parameters.len() > AXES)
        .then(|| format!(" So are the first {AXES} of {} parameters.", parameters.len()));
    let note = format!(
        "Each line is a search run. {}{}",
        thinned(ranked.len(), of),
        cut.unwrap_or_default()
    );
    card("Parallel coordinates", chart, &FIFTHS_KEY, &note)
}
