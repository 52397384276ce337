//! Figures with a cell for each pair of parameters.

use dacd_search::explain::{Correlations, Examination, Matrix};
use plotters::prelude::*;

use super::{MOST_SHOWN, modelled, signed};
use crate::colours::{GRID, INK, diverging, legible_on, viridis};
use crate::text::{SMALL, centred, right_aligned, shorten, width};
use crate::{Area, Axis, Drawn, Figure, colour_bar, heading};

/// The most pixels for a name, and those for a colour bar and for margins.
const NAME: u32 = 200;
const BAR: u32 = 96;
const EDGE: u32 = 8;
/// Cells of this many pixels have room for their number.
const ROOMY: u32 = 34;

/// The part of a matrix that is drawn, and its measures in pixels.
struct Grid<'a> {
    matrix: &'a Matrix,
    shown: Vec<usize>,
    /// The strongest pairs.
    marked: Vec<&'a [String; 2]>,
    cell: u32,
    names: u32,
}

impl<'a> Grid<'a> {
    /// With the first names, and the marked ones wherever they are. It takes two.
    fn of(matrix: &'a Matrix, marked: Vec<&'a [String; 2]>) -> Option<Self> {
        let is_marked =
            |index: usize| marked.iter().any(|pair| pair.contains(&matrix.names[index]));
        let shown = (0..matrix.names.len()).filter(|&index| index < MOST_SHOWN || is_marked(index));
        let shown: Vec<_> = shown.collect();
        let names = shown.iter().map(|&index| width(&matrix.names[index], SMALL)).max()?.min(NAME);
        let count = shown.len() as u32;
        let cell = if count <= 20 { (240 / count).clamp(ROOMY, 80) } else { 20 };
        (count > 1).then_some(Self { matrix, shown, marked, cell, names: names + EDGE })
    }

    fn size(&self) -> (u32, u32) {
        let side = self.names + self.cell * self.shown.len() as u32 + 2 * EDGE;
        (side + BAR, side)
    }

    /// The diagonal is left blank, since it would outshine the pairs.
    fn draw(
        &self,
        area: &Area,
        (scale, palette): (Axis, fn(f64) -> RGBColor),
        label: impl Fn(f64) -> String,
    ) -> Drawn {
        let (names, cell) = (&self.matrix.names, self.cell as i32);
        let (left, top) = ((EDGE + self.names) as i32, EDGE as i32);
        let bottom = top + cell * self.shown.len() as i32;
        colour_bar(&area.split_vertically(bottom + 45).0, &scale, palette)?;
        for (row, &i) in (0..).zip(&self.shown) {
            let (name, middle) = (shorten(&names[i], SMALL, NAME), row * cell + cell / 2);
            area.draw_text(&name, &right_aligned(SMALL), (left - 6, top + middle))?;
            let upright = right_aligned(SMALL).transform(FontTransform::Rotate270);
            area.draw_text(&name, &upright, (left + middle, bottom + 6))?;
            for (column, &j) in (0..).zip(&self.shown) {
                let (x, y) = (left + column * cell, top + row * cell);
                let corners = [(x, y), (x + cell - 1, y + cell - 1)];
                let value = self.matrix.values[i][j].filter(|_| i != j);
                let fill = value.map_or(GRID, |value| palette(scale.unit(value)));
                area.draw(&Rectangle::new(corners, fill.filled()))?;
                if let Some(value) = value.filter(|_| self.cell >= ROOMY) {
                    let ink = legible_on(fill);
                    area.draw_text(
                        &label(value),
                        &centred(9).color(&ink),
                        (x + cell / 2, y + cell / 2),
                    )?;
                }
                if i != j
                    && self.marked.iter().any(|p| p.contains(&names[i]) && p.contains(&names[j]))
                {
                    area.draw(&Rectangle::new(corners, INK.stroke_width(2)))?;
                }
            }
        }
        Ok(())
    }
}

pub(super) fn correlations(e: &Examination) -> Vec<Figure> {
    let figure = |name, which: &str, Correlations { matrix, runs, strongest }: &Correlations| {
        let marked = strongest.iter().map(|pair| &pair.names).collect();
        let grid = Grid::of(matrix, marked).filter(|_| !strongest.is_empty())?;
        let title = format!("Pearson correlations among {which}, with the strongest pairs boxed");
        let (across, up) = grid.size();
        Some(Figure::draw(name, title, (across, up + 18), |area| {
            let area = heading(area, &format!("{which}, n = {runs}"))?;
            let scale = Axis::between("Pearson correlation", [-1.0, 1.0]);
            grid.draw(&area, (scale, diverging), |r| signed(r).replace('+', ""))
        }))
    };
    let best = e.filter().map(|filter| format!("runs with {filter}"));
    let best = best.and_then(|which| figure("correlations-best", &which, &e.best));
    figure("correlations", "all runs", &e.all).into_iter().chain(best).collect()
}

pub(super) fn interactions(e: &Examination) -> Option<Figure> {
    let grid = Grid::of(&e.interactions, Vec::new())?;
    let rows = e.interactions.values.iter().enumerate();
    let most = rows.flat_map(|(i, row)| &row[..i]).flatten().copied().reduce(f64::max);
    let most = most.filter(|&most| most > 0.0)?;
    // Numbers too long for a cell are left to the colours.
    let decimals = (1.0 - most.log10().floor()).max(0.0) as usize;
    let fits = (1e-2..1e5).contains(&most);
    let label = |value: f64| if fits { format!("{value:.decimals$}") } else { String::new() };
    let title = "How much each pair interacts: the mean absolute SHAP interaction value";
    Some(modelled(e, ("interactions", title), grid.size(), |area| {
        grid.draw(
            area,
            (Axis::between("mean |SHAP interaction value|", [0.0, most]), viridis),
            label,
        )
    }))
}
