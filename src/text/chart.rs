//! A schedule as charts: each dynamic parameter over training, with its spread across runs.

use dacd_client::{Schedule, Stage, Summary, Value};
use dacd_study::{Band, Parameter, readable};

const WIDTH: usize = 61;
const HEIGHT: usize = 7;
const LABEL: usize = 10;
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
    let runs = if schedule.replayed { "other runs' metrics" } else { "runs" };
    let mut text = format!(
        "{MEDIAN} median   {SPREAD} 10–90% over {} {runs}   {INCUMBENT} best fixed value\n",
        schedule.runs
    );
    for (name, bands) in &schedule.parameters {
        let Some(parameter) = summary.space.parameters().get(name) else { continue };
        let incumbent = &schedule.incumbent[name];
        if bands.iter().all(|band| band.low == *incumbent && band.high == *incumbent) {
            text += &format!("\n{name} stays at its best fixed value, {incumbent}\n");
            continue;
        }
        let mut notes = Vec::from_iter(parameter.axis().log.then(|| "log scale".to_string()));
        let metrics = schedule.reacts_to.get(name).filter(|metrics| !metrics.is_empty());
        notes.extend(metrics.map(|metrics| format!("reacts to {}", metrics.join(", "))));
        let notes =
            if notes.is_empty() { String::new() } else { format!(" ({})", notes.join("; ")) };
        text += &format!("\n{name}{notes}\n{}", chart(parameter, bands, incumbent));
    }
    text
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
        let share = if axis.integer { 0.0 } else { position.fract() };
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
