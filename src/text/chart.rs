//! A schedule as charts: each dynamic parameter over training, with its spread across runs.

use dacd_client::{Schedule, Stage, Summary, Value};
use dacd_study::{Band, Parameter, Reaction, Trend, readable};

const WIDTH: usize = 61;
const HEIGHT: usize = 7;
const LABEL: usize = 10;
/// A parameter's strongest reactions are shown; `--json` has all.
const REACTIONS: usize = 4;
const MEDIAN: char = '●';
const SPREAD: char = '░';
const INCUMBENT: char = '┄';

pub fn schedule(schedule: &Schedule, summary: &Summary) -> String {
    if schedule.parameters.is_empty() {
        return match (summary.space.dynamic().next(), summary.overview.phase) {
            (None, _) => "The study has no dynamic parameter, so it has no schedule.",
            (_, Stage::Done) => {
                "The study ended without a policy: it had no control run that worked."
            }
            _ => "There is no policy yet: one comes with the first complete control run.",
        }
        .into();
    }
    let mut text = heading(schedule);
    for (name, bands) in schedule.parameters.iter().filter(|(_, bands)| !bands.is_empty()) {
        let Some(parameter) = summary.space.parameters().get(name) else { continue };
        let (incumbent, first) = (schedule.incumbent.get(name), &bands[0].median);
        if bands.iter().all(|band| band.low == *first && band.high == *first) {
            text += &match incumbent {
                Some(best) if best == first => {
                    format!("\n{name} stays at its best fixed value, {first}\n")
                }
                Some(best) => {
                    format!("\n{name} stays at {first}; its best fixed value is {best}\n")
                }
                None => format!("\n{name} stays at {first}\n"),
            };
        } else {
            let scale = if parameter.axis().log { " (log scale)" } else { "" };
            text += &format!(
                "\n{name}{scale}\n{}",
                chart(parameter, bands, incumbent.unwrap_or(first))
            );
        }
        text.extend(
            schedule.reacts_to.get(name).into_iter().flatten().take(REACTIONS).map(reaction),
        );
    }
    text
}

fn heading(schedule: &Schedule) -> String {
    let source = match (schedule.version, schedule.learner) {
        (Some(version), Some(learner)) => format!("Policy version {version}, learned by {learner}"),
        (Some(version), None) => {
            format!("Policy version {version}, which holds the best fixed values")
        }
        (None, Some(learner)) => format!("The best policy so far, learned by {learner}"),
        (None, None) => return "The run had no policy.\n".into(),
    };
    let values = match (schedule.runs, schedule.replayed) {
        (1, false) => format!("{MEDIAN} one run"),
        (runs, false) => format!("{MEDIAN} median   {SPREAD} 10–90% over {runs} runs"),
        (runs, true) => {
            format!("{MEDIAN} median   {SPREAD} 10–90% over {runs} other runs' metrics")
        }
    };
    let legs = schedule
        .lineage
        .iter()
        .map(|leg| format!("run {} from {:.0}%", leg.run, 100.0 * leg.progress));
    let legs = legs.collect::<Vec<_>>().join(", ");
    let lineage = if legs.is_empty() { legs } else { format!("\nThe winning lineage: {legs}") };
    format!("{source}{lineage}\n{values}   {INCUMBENT} best fixed value\n")
}

fn reaction(Reaction { metric, strength, trend, curve }: &Reaction) -> String {
    let (Some((low, from)), Some((high, to))) = (curve.first(), curve.last()) else {
        return String::new();
    };
    let ([low, high], percent) = ([low, high].map(|&end| readable(end)), 100.0 * strength);
    let how = match trend {
        Trend::Rises => "rises",
        Trend::Falls => "falls",
        Trend::Mixed => "moves either way",
    };
    let ends = if *trend == Trend::Mixed || from == to {
        String::new()
    } else {
        format!(", typically {from} → {to}")
    };
    format!("  as {metric} goes {low} → {high}, it {how} by {percent:.0}% of its limits{ends}\n")
}

fn chart(parameter: &Parameter, bands: &[Band], incumbent: &Value) -> String {
    let axis = parameter.axis();
    let place = |value: &Value| parameter.number(value).map_or(0.5, |number| axis.unit(number));
    let places =
        bands.iter().flat_map(|band| [&band.low, &band.high]).chain([incumbent]).map(place);
    let bottom = places.clone().fold(f64::INFINITY, f64::min);
    let height = (places.fold(bottom, f64::max) - bottom).max(f64::MIN_POSITIVE);
    let row_of = |place: f64| ((place - bottom) / height * (HEIGHT - 1) as f64).round() as usize;

    let mut grid = [[' '; WIDTH]; HEIGHT];
    grid[row_of(place(incumbent))].fill(INCUMBENT);
    #[expect(clippy::needless_range_loop, reason = "it writes down a column, across rows")]
    for column in 0..WIDTH {
        let position = (column * (bands.len() - 1)) as f64 / (WIDTH - 1) as f64;
        let [before, after] =
            [position.floor(), position.ceil()].map(|index| &bands[index as usize]);
        // Whole numbers and choices jump; they do not pass through what lies between.
        let share = if axis.is_discrete() { 0.0 } else { position.fract() };
        let row = |pick: fn(&Band) -> &Value| {
            row_of(place(pick(before)) * (1.0 - share) + place(pick(after)) * share)
        };
        (row(|band| &band.low)..=row(|band| &band.high)).for_each(|row| grid[row][column] = SPREAD);
        grid[row(|band| &band.median)][column] = MEDIAN;
    }

    let label = |row: usize| {
        let number = axis.extrapolate(bottom + height * row as f64 / (HEIGHT - 1) as f64);
        match (axis.integer, row_of(axis.unit(number.round())) == row) {
            (true, true) => parameter.value(number).to_string(),
            (false, _) if row.is_multiple_of(3) => readable(number),
            _ => String::new(),
        }
    };
    let line = |(row, cells): (usize, &[char; WIDTH])| {
        format!("{:>LABEL$.LABEL$} ┤{}", label(row), String::from_iter(cells))
            .trim_end()
            .to_string()
            + "\n"
    };
    let plot: String = grid.iter().enumerate().rev().map(line).collect();
    format!("{plot}{:LABEL$} └0%{:─^inner$}100%\n", "", " of training ", inner = WIDTH - 6)
}
