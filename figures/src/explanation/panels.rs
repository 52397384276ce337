//! Charts of one dimension or two.

use dacd_search::explain::{Examination, Histogram, Partial, Profile, Surface};
use dacd_study::readable;
use plotters::prelude::*;

use super::{axis, directed, list_part, modelled, rule, signed, thinned};
use crate::colours::{MUTED, category, legible_on, shade, viridis};
use crate::text::{SMALL, centred};
use crate::{Area, Axis, Drawn, Figure, colour_bar, frame, heading};

/// How the scores that the forests learn differ from those that the runs gave.
const LEVELLED: [&str; 2] = [
    "Scores are levelled across any instances or pooled studies.",
    "A failed or catastrophic run counts as about the worst.",
];

/// The scales that all panels of a kind share, so that what does not matter looks flat.
pub(super) struct Scales {
    /// The least and the greatest SHAP value.
    effects: [f64; 2],
    /// The same of the expected scores that colour a surface.
    scores: [f64; 2],
}

impl Scales {
    pub fn of(e: &Examination) -> Self {
        let surfaces = e.surfaces.iter().flat_map(|surface| &surface.score);
        // The strongest parameter may be in none of the pairs.
        let lines = e.profiles.iter().flat_map(|profile| &profile.partial).map(|line| &line.score);
        Self {
            effects: ends(e.shap.values().flatten().chain(&[0.0])),
            scores: ends(surfaces.chain(lines).flatten()),
        }
    }
}

fn ends<'a>(numbers: impl Iterator<Item = &'a f64>) -> [f64; 2] {
    numbers.fold([f64::MAX, f64::MIN], |[low, high], &n| [low.min(n), high.max(n)])
}

pub(super) fn histogram(area: &Area, profile: &Profile) -> Drawn {
    let Histogram { edges, all, best, skew, skew_of_all } = &profile.histogram;
    let skews = skew.zip(*skew_of_all);
    let skews =
        skews.map(|(best, all)| format!("skew {} (all runs {})", signed(best), signed(all)));
    let area = heading(area, &skews.unwrap_or_default())?;
    let [all, best] = [all, best].map(|counts| {
        let total = counts.iter().sum::<f64>().max(1.0);
        counts.iter().map(|count| 100.0 * count / total).collect::<Vec<_>>()
    });
    let (x, most) = (axis(profile), all.iter().chain(&best).copied().fold(0.0, f64::max));
    let mut chart = frame(&area, x.clone(), Axis::between("% of runs", [0.0, 1.05 * most]))?;
    // The best runs stand in front, and narrower.
    for (shares, inset, style) in [(all, 0.04, MUTED.mix(0.55)), (best, 0.24, category(0).mix(1.0))]
    {
        chart.draw_series(edges.windows(2).zip(shares).map(|(bin, share)| {
            let [low, high] = [x.unit(bin[0]), x.unit(bin[1])];
            let [left, right] = [inset, 1.0 - inset].map(|at| x.at(low + at * (high - low)));
            Rectangle::new([(left, 0.0), (right, share)], style.filled())
        }))?;
    }
    Ok(())
}

pub(super) fn dependence(
    area: &Area,
    (e, scales): (&Examination, &Scales),
    profile: &Profile,
    partner: Option<&Profile>,
) -> Drawn {
    let effects = e.shap[&profile.dimension.parameter].iter().zip(&profile.values).enumerate();
    let dots = effects.filter_map(|(run, (&effect, &value))| {
        Some((value?, effect, partner.and_then(|partner| partner.values[run])))
    });
    let label = match list_part(profile) {
        Some(_) => "SHAP of the whole list".into(),
        None => directed(e, "SHAP value"),
    };
    scatter(area, (profile, Axis::spanning(&label, scales.effects), partner), &thinned(dots))
}

pub(super) fn interaction(area: &Area, surface: &Surface, [first, second]: [&Profile; 2]) -> Drawn {
    let dots = surface.interaction.iter().map(|&[x, other, effect]| (x, effect, Some(other)));
    let dots = thinned(dots);
    let y = Axis::spanning("SHAP interaction value", dots.iter().map(|dot| dot.1).chain([0.0]));
    scatter(area, (first, y, Some(second)), &dots)
}

/// Effects along a dimension, coloured by another; grey where a run lacks that.
fn scatter(
    area: &Area,
    (profile, y, partner): (&Profile, Axis, Option<&Profile>),
    dots: &[(f64, f64, Option<f64>)],
) -> Drawn {
    let shades = partner.map(axis);
    let choices = partner.map_or(0, |partner| partner.dimension.choices.len());
    let palette = |unit: f64| match choices {
        2..=7 => category((unit * choices as f64) as usize),
        _ => shade(unit),
    };
    let area = shades.as_ref().map_or(Ok(area.clone()), |bar| colour_bar(area, bar, palette))?;
    let x = axis(profile).padded();
    let mut chart = frame(&area, x.clone(), y)?;
    rule(&mut chart, x.ends().map(|end| (end, 0.0)))?;
    let colour = |other: Option<f64>| match &shades {
        Some(shades) => other.map_or(MUTED, |other| palette(shades.unit(other))),
        None => category(0),
    };
    chart.draw_series(dots.iter().enumerate().map(|(index, &(value, effect, other))| {
        Circle::new((jittered(profile, value, index, 0), effect), 2, colour(other).filled())
    }))?;
    Ok(())
}

/// Moves a whole number or a choice a little, so that the runs that share it can be told apart.
/// The steps are those of the R₂ sequence, which fills a square evenly.
fn jittered(profile: &Profile, value: f64, index: usize, direction: usize) -> f64 {
    let step = [0.754_877_666, 0.569_840_291][direction];
    let spread = if profile.dimension.scale.integer { 0.5 } else { 0.0 };
    value + spread * ((index as f64 * step).fract() - 0.5)
}

/// All of `among` share one scale of scores, so that what does not matter looks flat.
pub(super) fn partial(area: &Area, e: &Examination, profile: &Profile, among: &[Profile]) -> Drawn {
    let ranges = among.iter().flat_map(|profile| &profile.partial).flat_map(|p| &p.range);
    let y = Axis::spanning(&directed(e, "score"), ranges.flatten().copied());
    let mut chart = frame(area, axis(profile).padded(), y)?;
    let Some(Partial { at, score, range }) = &profile.partial else { return Ok(()) };
    let (steps, colour) = (0..at.len(), category(0));
    if profile.dimension.choices.is_empty() && at.len() > 8 {
        let upper = steps.clone().rev().map(|i| (at[i], range[i][1]));
        let band: Vec<_> = steps.clone().map(|i| (at[i], range[i][0])).chain(upper).collect();
        chart.draw_series([Polygon::new(band, colour.mix(0.25))])?;
        let line: Vec<_> = steps.map(|i| (at[i], score[i])).collect();
        chart.draw_series([PathElement::new(line, colour.stroke_width(2))])?;
    } else {
        chart.draw_series(steps.map(|i| {
            ErrorBar::new_vertical(at[i], range[i][0], score[i], range[i][1], colour.filled(), 6)
        }))?;
    }
    Ok(())
}

pub(super) fn surface(
    area: &Area,
    (e, scales): (&Examination, &Scales),
    surface: &Surface,
) -> Drawn {
    let [Some(first), Some(second)] = surface.names.each_ref().map(|name| e.profile(name)) else {
        return Ok(());
    };
    let shades = Axis::between(&directed(e, "score"), scales.scores);
    let area = colour_bar(area, &shades, viridis)?;
    let mut chart = frame(&area, axis(first), axis(second))?;
    let [xs, ys] = &surface.edges;
    let fill = |i: usize, j: usize| viridis(shades.unit(surface.score[i][j]));
    let cells = (0..xs.len() - 1).flat_map(|i| (0..ys.len() - 1).map(move |j| (i, j)));
    // Each reaches under the next, so that no seam shows when the figure is scaled.
    let beyond = |edges: &[f64], cell: usize| edges[(cell + 2).min(edges.len() - 1)];
    chart.draw_series(cells.map(|(i, j)| {
        Rectangle::new([(xs[i], ys[j]), (beyond(xs, i), beyond(ys, j))], fill(i, j).filled())
    }))?;
    let runs = thinned(first.values.iter().zip(&second.values).filter_map(|(x, y)| x.zip(*y)));
    let cell = |edges: &[f64], value| edges[1..edges.len() - 1].partition_point(|&e| e <= value);
    chart.draw_series(runs.into_iter().enumerate().map(|(index, (x, y))| {
        let place = (jittered(first, x, index, 0), jittered(second, y, index, 1));
        Circle::new(place, 1, legible_on(fill(cell(xs, x), cell(ys, y))).mix(0.5).filled())
    }))?;
    Ok(())
}

pub(super) fn held_out(e: &Examination) -> Figure {
    let title = "Each run's score, and what a forest that never saw the run predicts";
    modelled(e, ("held-out", title), (420, 432), |area| {
        let (area, foot) = area.split_vertically(400);
        for (line, y) in LEVELLED.iter().zip([6, 20]) {
            foot.draw_text(line, &centred(SMALL), (210, y))?;
        }
        let mse = e.explanation.test_mse.map(|mse| format!("test MSE {}", readable(mse)));
        let r2 = e.explanation.test_r2.map(|r2| format!(", R² {}", signed(r2).replace('+', "")));
        let area = heading(&area, &(mse.unwrap_or_default() + &r2.unwrap_or_default()))?;
        let both = || e.scores.iter().chain(&e.predictions).copied();
        let (x, y) = (
            Axis::spanning(&directed(e, "score"), both()),
            Axis::spanning("held-out prediction", both()),
        );
        let mut chart = frame(&area, x.clone(), y)?;
        rule(&mut chart, x.ends().map(|end| (end, end)))?;
        let dot = |(&score, &prediction)| {
            Circle::new((score, prediction), 2, category(0).mix(0.6).filled())
        };
        chart.draw_series(e.scores.iter().zip(&e.predictions).map(dot)).map(drop)
    })
}
