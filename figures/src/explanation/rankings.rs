//! Figures with a row for each parameter.

use dacd_search::explain::{Examination, Profile};
use plotters::prelude::*;

use super::{MOST_SHOWN, directed, list_part, modelled, rule, thinned};
use crate::colours::{INK, MUTED, category, shade, viridis};
use crate::{Area, Axis, Chart, Drawn, Figure, colour_bar, frame};

/// Half a bar's thickness, in rows.
const BAR: f64 = 0.35;
/// Columns that a swarm is stacked in.
const SWARM_COLUMNS: f64 = 100.0;

/// The most important parameters, from the bottom row up.
fn ranked(e: &Examination) -> Vec<&String> {
    e.interactions.names.iter().take(MOST_SHOWN).rev().collect()
}

fn height(rows: usize, pixels: u32) -> u32 {
    (rows as u32 * pixels).max(60) + 54
}

/// Bars from zero, from the bottom row up.
fn bars<'a, 'b>(area: &'a Area<'b>, x: Axis, y: Axis, lengths: &[f64]) -> Drawn<Chart<'a, 'b>> {
    let mut chart = frame(area, x, y)?;
    let bar = |(row, &length): (usize, &f64)| {
        let corners = [(0.0, row as f64 - BAR), (length, row as f64 + BAR)];
        Rectangle::new(corners, category(usize::from(length < 0.0)).filled())
    };
    chart.draw_series(lengths.iter().enumerate().map(bar))?;
    Ok(chart)
}

pub(super) fn importance(e: &Examination) -> Figure {
    let (names, explanation) = (ranked(e), &e.explanation);
    let sizes: Vec<_> = names.iter().map(|&name| explanation.importance[name]).collect();
    let measures: Vec<_> = names.iter().map(|&name| explanation.measures[name]).collect();
    let shares: Vec<_> = measures.iter().map(|measures| 100.0 * measures.fanova).collect();
    let up_to = |label, ends: &[f64]| {
        let most = ends.iter().copied().fold(0.0, f64::max);
        Axis::between(label, [0.0, if most > 0.0 { 1.04 * most } else { 1.0 }])
    };
    let title = "How much each parameter matters, by SHAP and by fANOVA";
    modelled(e, ("importance", title), (840, height(names.len(), 22)), |area| {
        let (left, right) = area.split_horizontally(580);
        let ends = measures.iter().zip(&sizes).map(|(m, &size)| m.ci.map_or(size, |ci| ci[1]));
        let x = up_to("mean |SHAP value|, with 95% interval", &ends.collect::<Vec<_>>());
        let mut chart = bars(&left, x, Axis::choices("", &names), &sizes)?;
        chart.draw_series(measures.iter().zip(&sizes).zip(0..).filter_map(
            |((m, &size), row)| {
                m.ci.map(|[low, high]| {
                    ErrorBar::new_horizontal(f64::from(row), low, size, high, INK, 5)
                })
            },
        ))?;
        let x = up_to("fANOVA: % of variance", &shares);
        bars(&right, x, Axis::choices("", names.iter().map(|_| "")), &shares).map(drop)
    })
}

pub(super) fn correlation(e: &Examination) -> Option<Figure> {
    let known = |p: &Profile| Some((p.dimension.name.clone(), p.correlation?));
    let mut rows: Vec<_> = e.profiles.iter().filter_map(known).collect();
    rows.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    rows.truncate(MOST_SHOWN);
    let reach = (1.08 * rows.first()?.1.abs()).max(0.1);
    rows.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (names, values): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let title = "Each parameter's correlation with the score";
    Some(Figure::draw("score-correlation", title, (620, height(names.len(), 22)), |area| {
        let x = Axis::between(&directed(e, "Pearson correlation with the score"), [-reach, reach]);
        let mut chart = bars(area, x, Axis::choices("", &names), &values)?;
        rule(&mut chart, [(0.0, -0.5), (0.0, names.len() as f64)])
    }))
}

pub(super) fn beeswarm(e: &Examination) -> Figure {
    let profile = |name: &String| e.profiles.iter().find(|p| p.dimension.parameter == *name);
    let profiles: Vec<_> = ranked(e).into_iter().filter_map(profile).collect();
    let dots = |Profile { dimension, values, .. }: &Profile| {
        let runs = e.shap[&dimension.parameter].iter().zip(values);
        // The colours of a few whole numbers or choices reach the ends too.
        let [low, high] = dimension.scale.ends().map(|end| dimension.scale.unit(end));
        let shaded = |value| shade((dimension.scale.unit(value) - low) / (high - low));
        let colour = |value| if dimension.ordered { shaded(value) } else { MUTED };
        thinned(runs.filter_map(|(&effect, value)| Some((effect, colour((*value)?)))))
    };
    let swarms: Vec<_> = profiles.iter().map(|profile| dots(profile)).collect();
    let title = "Each run's SHAP values, coloured by the parameter's value; grey has no order";
    modelled(e, ("shap-summary", title), (680, height(profiles.len(), 30).max(170)), |area| {
        let mut levels = vec![""; 9];
        (levels[0], levels[8]) = ("low", "high");
        let area = colour_bar(area, &Axis::choices("value", levels), viridis)?;
        let effects = swarms.iter().flatten().map(|(effect, _)| *effect).chain([0.0]);
        let x = Axis::spanning(&directed(e, "SHAP value: change in the score"), effects);
        let y = Axis::choices("", profiles.iter().map(|profile| row_name(profile)));
        let mut chart = frame(&area, x.clone(), y)?;
        rule(&mut chart, [(0.0, -0.5), (0.0, profiles.len() as f64)])?;
        for (swarm, row) in swarms.iter().zip(0..) {
            let offsets = stacked(swarm.iter().map(|(effect, _)| x.unit(*effect)));
            chart.draw_series(swarm.iter().zip(offsets).map(|(&(effect, colour), offset)| {
                Circle::new((effect, f64::from(row) + BAR * offset), 2, colour.filled())
            }))?;
        }
        Ok(())
    })
}

/// A list's row has the SHAP values of the whole list, and only its colours are those of one part.
fn row_name(profile: &Profile) -> String {
    let colour = list_part(profile).map(|part| format!(" (colour: {part})"));
    profile.dimension.parameter.clone() + &colour.unwrap_or_default()
}

/// Offsets from -1 to 1 that pile dots up on both sides of a line, where they lie close together.
fn stacked(places: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut piles = [0u32; SWARM_COLUMNS as usize + 1];
    let layer = |place: f64| {
        let pile = &mut piles[(place.clamp(0.0, 1.0) * SWARM_COLUMNS) as usize];
        *pile += 1;
        f64::from(*pile / 2) * if *pile % 2 == 0 { 1.0 } else { -1.0 }
    };
    let layers: Vec<_> = places.map(layer).collect();
    let highest = layers.iter().copied().fold(3.0, f64::max);
    layers.iter().map(|layer| layer / highest).collect()
}
