//! A finished picture.

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::colours::PAPER;

/// A rectangle of a figure, in pixels.
pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
/// What drawing returns.
pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

/// A picture that can be saved, or set into a page as it is.
#[derive(Debug, Clone, PartialEq)]
pub struct Figure {
    /// A short name, safe in a file's name and in an address.
    pub name: String,
    /// What it shows, as plain text for a caption. It is not drawn, and not escaped.
    pub title: String,
    /// An `svg` element with a `viewBox`, and with no style, script or link.
    pub svg: String,
}

impl Figure {
    /// Draws on paper of a width and height in pixels.
    pub fn draw(
        name: &str,
        title: impl Into<String>,
        size: (u32, u32),
        paint: impl FnOnce(&Area) -> Drawn,
    ) -> Self {
        let mut svg = String::new();
        {
            let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
            let drawn = area.fill(&PAPER).and_then(|()| paint(&area)).and_then(|()| area.present());
            drawn.expect("drawing into a string has no way to fail");
        }
        // A bar or line of no length shows nothing, and resvg would warn of it.
        let is_empty = |line: &str| {
            let value = |key: &str| line.split_once(key)?.1.split('"').nth(1);
            (line.starts_with("<rect ") && [" width=", " height="].map(value).contains(&Some("0")))
                || (line.starts_with("<line ")
                    && [" x1=", " y1="].map(value) == [" x2=", " y2="].map(value))
        };
        let svg: String = svg.split_inclusive('\n').filter(|line| !is_empty(line)).collect();
        // Defaults, which would be a third of a scatter plot. Users' quotes are escaped.
        let mut svg =
            svg.replace(" opacity=\"1\"", "").replace(" stroke=\"none\" stroke-width=\"1\"", "");
        // XML cannot hold these, even escaped.
        svg.retain(|c| c == '\n' || !(c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}')));
        let safe = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        Self { name: name.chars().map(safe).collect(), title: title.into(), svg }
    }
}
