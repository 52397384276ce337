//! The figures of an [`Examination`].

mod matrices;
mod panels;
mod rankings;

use dacd_models::evenly;
use dacd_search::explain::{Examination, Profile, Surface};
use dacd_study::Direction;
use plotters::prelude::*;

use self::panels::Scales;
use crate::colours::{MUTED, category};
use crate::dots::joined;
use crate::text::{SMALL, font, shorten};
use crate::{Area, Axis, Chart, Drawn, Figure, legend};

/// The most parameters in a ranking or a matrix, and the most that get panels: the important ones.
const MOST_SHOWN: usize = 36;
/// The most runs that a panel draws as dots.
const MOST_DOTS: usize = 400;
/// Panels across a sheet, and on one.
const ACROSS: usize = 3;
const ON_A_SHEET: usize = 12;
/// The pixels of a panel, and those of a line above a figure.
const PANEL: (u32, u32) = (290, 220);
const NOTE: u32 = 20;

/// Every figure that there is data for, in the order to read them. Each has a name of its own.
pub fn explanation(examination: &Examination) -> Vec<Figure> {
    let (e, mut figures) = (examination, Vec::new());
    let scales = &Scales::of(e);
    let profiles = &e.profiles[..e.profiles.len().min(MOST_SHOWN)];
    if !profiles.is_empty() && !e.scores.is_empty() {
        figures.extend([rankings::importance(e), rankings::beeswarm(e), panels::held_out(e)]);
        let title = "Each run's SHAP value, coloured by the parameter that interacts most";
        figures.extend(sheets(e, ("dependence", title), profiles, |area, profile| {
            let partner = profile.partner.as_ref().and_then(|name| e.profile(name));
            panels::dependence(area, (e, scales), profile, partner)
        }));
        let title = "The expected score along each parameter, with the range of the five forests";
        figures.extend(sheets(e, ("partial-dependence", title), profiles, |area, profile| {
            panels::partial(area, e, profile, profiles)
        }));
        figures.extend(matrices::interactions(e));
    }
    figures.extend(histograms(e, profiles));
    figures.extend(rankings::correlation(e));
    figures.extend(matrices::correlations(e));
    let (asked, strongest): (Vec<_>, Vec<_>) = e.surfaces.iter().partition(|s| s.asked);
    let title = "The expected score over the strongest pairs, with the runs as dots";
    figures.extend(sheets(e, ("surfaces", title), &strongest, |area, s| {
        panels::surface(area, (e, scales), s)
    }));
    figures.extend(asked.iter().zip(1..).filter_map(|(s, number)| pair(e, scales, s, number)));
    figures.into_iter().map(|figure| Figure { svg: joined(&figure.svg), ..figure }).collect()
}

fn histograms(e: &Examination, profiles: &[Profile]) -> Vec<Figure> {
    let filter = e.filter().unwrap_or("none".into());
    let entries = [
        (format!("the {} best runs ({filter})", e.best_runs), category(0)),
        (format!("all {} runs", e.explanation.runs), MUTED),
    ];
    let title = "Where the best runs lie, beside all runs";
    let sheet = |(name, profiles): (String, &[Profile])| {
        let (across, up) = sheet_size(profiles.len());
        Figure::draw(&name, title, (across.max(400), up + NOTE), |area| {
            in_panels(&legend(area, &entries)?, profiles, panels::histogram)
        })
    };
    numbered("histograms", profiles).map(sheet).collect()
}

/// A pair that was asked for: dependence, interaction and surface.
fn pair(e: &Examination, scales: &Scales, surface: &Surface, number: usize) -> Option<Figure> {
    let [a, b] = &surface.names;
    let (first, second) = (e.profile(a)?, e.profile(b)?);
    let title = format!("{a} and {b}: SHAP dependence, the expected score, and their interaction");
    let parts = if surface.interaction.is_empty() { &[0, 1][..] } else { &[0, 1, 2] };
    // File systems limit the length of a name.
    let name = format!("pair-{number}-{a:.40}-{b:.40}");
    Some(modelled(e, (&name, &title), sheet_size(parts.len()), |area| {
        in_panels(area, parts, |area, part| match part {
            0 => panels::dependence(area, (e, scales), first, Some(second)),
            1 => panels::surface(area, (e, scales), surface),
            _ => panels::interaction(area, surface, [first, second]),
        })
    }))
}

/// A figure that rests on the forests. If they cannot be believed it says so on its face, since a
/// picture travels without its report.
fn modelled(
    e: &Examination,
    (name, title): (&str, &str),
    (across, up): (u32, u32),
    paint: impl FnOnce(&Area) -> Drawn,
) -> Figure {
    let Some(reason) = &e.explanation.reason else {
        return Figure::draw(name, title, (across, up), paint);
    };
    Figure::draw(name, title, (across, up + NOTE), |area| {
        let warning = format!("Not reliable: {reason}");
        let fitting = shorten(&warning, SMALL, across - 16);
        let warning = if fitting == warning { &warning } else { "Not reliable" };
        area.draw_text(warning, &font(SMALL).color(&category(1)), (8, 12))?;
        paint(&area.margin(NOTE, 0, 0, 0))
    })
}

/// Modelled figures with a panel for each item.
fn sheets<T>(
    e: &Examination,
    (name, title): (&str, &str),
    items: &[T],
    paint: impl Fn(&Area, &T) -> Drawn,
) -> Vec<Figure> {
    let sheet = |(name, items): (String, &[T])| {
        modelled(e, (&name, title), sheet_size(items.len()), |area| in_panels(area, items, &paint))
    };
    numbered(name, items).map(sheet).collect()
}

/// The name and the items of each sheet.
fn numbered<'a, T>(name: &str, items: &'a [T]) -> impl Iterator<Item = (String, &'a [T])> {
    let name = move |number| if number == 1 { name.into() } else { format!("{name}-{number}") };
    (1..).map(name).zip(items.chunks(ON_A_SHEET))
}

/// Rows and columns. Four panels make a square.
fn layout(panels: usize) -> (usize, usize) {
    let rows = panels.div_ceil(ACROSS);
    (rows, panels.div_ceil(rows))
}

fn sheet_size(panels: usize) -> (u32, u32) {
    let (rows, columns) = layout(panels);
    (columns as u32 * PANEL.0, rows as u32 * PANEL.1)
}

fn in_panels<T>(area: &Area, items: &[T], paint: impl Fn(&Area, &T) -> Drawn) -> Drawn {
    let areas = area.split_evenly(layout(items.len()));
    areas.iter().zip(items).try_for_each(|(area, item)| paint(area, item))
}

/// A dimension's own axis, from end to end.
fn axis(profile: &Profile) -> Axis {
    let dimension = &profile.dimension;
    if dimension.choices.is_empty() {
        Axis::over(&dimension.name, dimension.scale)
    } else {
        Axis::choices(&dimension.name, &dimension.choices)
    }
}

/// `width` or `length`, if a dimension is only that part of a list.
fn list_part(Profile { dimension, .. }: &Profile) -> Option<&str> {
    dimension.name.strip_prefix(&dimension.parameter)?.strip_prefix(" (")?.strip_suffix(')')
}

/// A label for scores or their changes, which says so if lower is better.
fn directed(e: &Examination, label: &str) -> String {
    let hint = if e.direction == Direction::Minimize { " (lower is better)" } else { "" };
    format!("{label}{hint}")
}

/// As many of some items as can be drawn as dots.
fn thinned<T: Copy>(items: impl Iterator<Item = T>) -> Vec<T> {
    let items: Vec<T> = items.collect();
    evenly(items.len(), MOST_DOTS).map(|index| items[index]).collect()
}

/// A thin line for reference, such as zero.
fn rule(chart: &mut Chart, ends: [(f64, f64); 2]) -> Drawn {
    chart.draw_series([PathElement::new(ends, MUTED)]).map(drop)
}

/// A number with its sign, as in print.
fn signed(number: f64) -> String {
    format!("{number:+.2}").replace("-0.00", "+0.00").replace("+0.00", "0.00").replace('-', "−")
}
