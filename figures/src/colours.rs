//! Colours that colour-blind readers can tell apart.
//!
//! The neutral ones appear in SVG exactly as their comments give them, so that a style sheet can
//! swap them: `svg [fill="#222222"] { fill: white }`, and likewise for `stroke`.

use plotters::style::RGBColor;

/// Text and axes: `#222222`.
pub const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
/// Notes, and marks that stand back: `#8A8A8A`.
pub const MUTED: RGBColor = RGBColor(0x8A, 0x8A, 0x8A);
/// Grid lines: `#E6E6E6`.
pub const GRID: RGBColor = RGBColor(0xE6, 0xE6, 0xE6);
/// The background: `#FFFFFF`.
pub const PAPER: RGBColor = RGBColor(0xFF, 0xFF, 0xFF);

/// Okabe and Ito's palette without its black: blue, vermilion, green, orange, purple, sky, yellow.
pub const OKABE_ITO: [RGBColor; 7] = [
    RGBColor(0x00, 0x72, 0xB2),
    RGBColor(0xD5, 0x5E, 0x00),
    RGBColor(0x00, 0x9E, 0x73),
    RGBColor(0xE6, 0x9F, 0x00),
    RGBColor(0xCC, 0x79, 0xA7),
    RGBColor(0x56, 0xB4, 0xE9),
    RGBColor(0xF0, 0xE4, 0x42),
];

/// The colour of a series. They repeat after seven.
pub fn category(index: usize) -> RGBColor {
    OKABE_ITO[index % OKABE_ITO.len()]
}

/// From dark purple at 0 to yellow at 1.
pub fn viridis(unit: f64) -> RGBColor {
    along(colorous::VIRIDIS, unit)
}

/// The same in 16 shades, so that many dots share each.
pub(crate) fn shade(unit: f64) -> RGBColor {
    viridis((15.0 * unit).round() / 15.0)
}

/// From blue at 0, through near white, to red at 1.
pub fn diverging(unit: f64) -> RGBColor {
    along(colorous::RED_BLUE, 1.0 - unit)
}

/// A colour for text on a fill. It is neither [`INK`] nor [`PAPER`], as the fill is never swapped.
pub fn legible_on(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let luma = 0.299 * f64::from(red) + 0.587 * f64::from(green) + 0.114 * f64::from(blue);
    if luma > 140.0 { RGBColor(0, 0, 0) } else { RGBColor(0xFE, 0xFE, 0xFE) }
}

fn along(gradient: colorous::Gradient, unit: f64) -> RGBColor {
    let unit = if unit.is_nan() { 0.5 } else { unit.clamp(0.0, 1.0) };
    let colorous::Color { r, g, b } = gradient.eval_continuous(unit);
    RGBColor(r, g, b)
}
