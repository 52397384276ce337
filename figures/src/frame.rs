//! What surrounds the marks of a chart: axes, a heading, a legend and a colour bar.
//!
//! All but [`frame`] take a strip off an area, and return the rest.

use plotters::prelude::*;

use crate::colours::{GRID, INK};
use crate::text::{NORMAL, SMALL, centred, font, shorten, width};
use crate::{Area, Axis, Drawn};

/// A pair of axes to draw on.
pub type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;

/// Pixels: round a chart, for a line of text, and for a tick with its gap.
const EDGE: u32 = 8;
const LINE: u32 = 18;
const TICK: u32 = 8;

/// Draws labelled axes and a light grid, as large as the area allows.
pub fn frame<'a, 'b>(area: &'a Area<'b>, x: Axis, y: Axis) -> Drawn<Chart<'a, 'b>> {
    let (across, up) = area.dim_in_pixel();
    let label_room = |axis: &Axis| if axis.label.is_empty() { 0 } else { LINE };
    let below = TICK + SMALL + label_room(&x);
    let y = y.fitted(up.saturating_sub(below + 2 * EDGE), Some(across));
    let left = TICK + y.tick_width() + label_room(&y);
    let x = x.fitted(across.saturating_sub(left + 3 * EDGE), None);
    let (labels, grids) =
        ([&x, &y].map(|a| a.label.clone()), [&x, &y].map(|a| a.choices.is_empty()));
    let mut chart = ChartBuilder::on(area)
        .margin(EDGE)
        // The last tick's label may reach past the axis.
        .margin_right(2 * EDGE)
        .x_label_area_size(below)
        .y_label_area_size(left)
        .build_cartesian_2d(x, y)?;
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(&labels[0]).y_desc(&labels[1]).axis_desc_style(font(NORMAL));
    mesh.label_style(font(SMALL)).axis_style(INK).bold_line_style(GRID);
    if !grids[0] {
        mesh.disable_x_mesh();
    }
    if !grids[1] {
        mesh.disable_y_mesh();
    }
    mesh.set_all_tick_mark_size(TICK / 2).draw()?;
    Ok(chart)
}

/// Writes a line across the top.
pub fn heading<'a>(area: &Area<'a>, text: &str) -> Drawn<Area<'a>> {
    let across = area.dim_in_pixel().0;
    let text = shorten(text, NORMAL, across.saturating_sub(EDGE));
    area.draw_text(&text, &centred(NORMAL), (across as i32 / 2, LINE as i32 * 2 / 3))?;
    Ok(area.margin(LINE, 0, 0, 0))
}

/// Names colours across the top, in as many lines as that takes.
pub fn legend<'a>(area: &Area<'a>, entries: &[(impl AsRef<str>, RGBColor)]) -> Drawn<Area<'a>> {
    const SWATCH: u32 = 14;
    let room = area.dim_in_pixel().0.saturating_sub(2 * EDGE);
    let (mut used, mut lines) = (0, u32::from(!entries.is_empty()));
    for (name, colour) in entries {
        let name = shorten(name.as_ref(), SMALL, room.saturating_sub(SWATCH));
        let needed = SWATCH + width(&name, SMALL);
        if used > 0 && used + needed > room {
            (used, lines) = (0, lines + 1);
        }
        let (x, y) = ((EDGE + used) as i32, (lines * LINE - LINE / 3) as i32);
        area.draw(&Rectangle::new([(x, y - 5), (x + 10, y + 5)], colour.filled()))?;
        area.draw_text(&name, &font(SMALL), (x + SWATCH as i32, y))?;
        used += needed + SWATCH;
    }
    Ok(area.margin(lines * LINE, 0, 0, 0))
}

/// Draws a scale of colours down the right. A value's colour is `palette(axis.unit(value))`.
pub fn colour_bar<'a>(
    area: &Area<'a>,
    axis: &Axis,
    palette: impl Fn(f64) -> RGBColor,
) -> Drawn<Area<'a>> {
    const BAR: i32 = 10;
    const SHADES: usize = 48;
    let (across, up) = area.dim_in_pixel();
    // Level with the marks of a frame beside it.
    let length = up.saturating_sub(2 * EDGE + TICK + SMALL + LINE);
    let axis = axis.clone().fitted(length, Some(across * 2 / 3));
    let taken = BAR as u32 + TICK + axis.tick_width() + LINE + EDGE / 2;
    let left = across.saturating_sub(taken) as i32;
    let height = |unit: f64| (f64::from(EDGE) + (1.0 - unit) * f64::from(length)).round() as i32;
    let shades = if axis.choices.is_empty() { SHADES } else { axis.choices.len() };
    for shade in 0..shades {
        let [low, middle, high] = [0.0, 0.5, 1.0].map(|at| (shade as f64 + at) / shades as f64);
        // Each reaches under the next, so that no seam shows when the figure is scaled.
        let top = height(high) - i32::from(shade + 1 < shades);
        area.draw(&Rectangle::new(
            [(left, top), (left + BAR, height(low))],
            palette(middle).filled(),
        ))?;
    }
    for (place, label) in axis.ticks.iter().filter(|(_, label)| !label.is_empty()) {
        let y = height(axis.unit(*place));
        area.draw(&PathElement::new([(left + BAR, y), (left + BAR + 3, y)], INK))?;
        area.draw_text(label, &font(SMALL), (left + BAR + 6, y))?;
    }
    let upright = centred(NORMAL).transform(FontTransform::Rotate270);
    area.draw_text(&axis.label, &upright, (across as i32 - LINE as i32 * 2 / 3, height(0.5)))?;
    Ok(area.margin(0, 0, 0, taken))
}
