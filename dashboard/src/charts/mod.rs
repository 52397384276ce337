//! Charts. `dacd_figures` draws their axes, and the marks are written here, since they carry what a
//! figure's cannot: links, tooltips, and classes that the style sheet colours.

pub mod bounds;
pub mod course;
pub mod parallel;
pub mod search;

use std::fmt::Write;

use dacd_figures::{Axis, Figure, frame};
use dacd_study::{Parameter, readable};
use maud::{Markup, PreEscaped, html};

/// In pixels. Its lettering can still be read at the width of a phone.
const SIZE: (u32, u32) = (420, 230);

pub(crate) type Point = (f64, f64);

/// A pair of axes to put marks on.
pub(crate) struct Plot {
    axes: [Axis; 2],
    /// The pixels at which each axis starts and ends.
    ends: [[f64; 2]; 2],
    svg: String,
}

impl Plot {
    pub fn new(x: Axis, y: Axis) -> Self {
        let mut ends = [[0.0; 2]; 2];
        let figure = Figure::draw("", "", SIZE, |area| {
            let (across, up) = frame(area, x.clone(), y.clone())?.plotting_area().get_pixel_range();
            ends =
                [[across.start, across.end - 1], [up.end - 1, up.start]].map(|e| e.map(f64::from));
            Ok(())
        });
        Self { axes: [x, y], ends, svg: figure.svg }
    }

    /// A point beyond an axis is drawn at its end.
    fn pixel(&self, (x, y): Point) -> Point {
        let along = |index: usize, value| {
            let [start, end] = self.ends[index];
            // A log axis has no place for what is not positive.
            let (axis, value): (_, f64) = (&self.axes[index], value);
            let unit = if value < axis.ends()[0] { 0.0 } else { axis.unit(value).clamp(0.0, 1.0) };
            start + unit * (end - start)
        };
        (along(0, x), along(1, y))
    }

    fn path(&self, points: impl IntoIterator<Item = Point>) -> String {
        path(points.into_iter().map(|point| self.pixel(point)))
    }

    pub fn line(&self, class: &str, points: impl IntoIterator<Item = Point>) -> Markup {
        html! { path.line.(class) d=(self.path(points)) {} }
    }

    /// A line right across.
    pub fn level(&self, class: &str, y: f64) -> Markup {
        self.line(class, self.axes[0].ends().map(|x| (x, y)))
    }

    pub fn area(&self, class: &str, lower: &[Point], upper: &[Point]) -> Markup {
        html! { path.area.(class) d=(self.path(upper.iter().chain(lower.iter().rev()).copied())) {} }
    }

    pub fn dot(&self, class: &str, point: Point) -> Markup {
        let (x, y) = self.pixel(point);
        html! { circle.dot.(class) cx=(format!("{x:.1}")) cy=(format!("{y:.1}")) r="2.6" {} }
    }

    /// Text just after a point, and some pixels below it.
    pub fn label(&self, point: Point, below: f64, text: &str) -> Markup {
        let ((x, y), [bottom, top]) = (self.pixel(point), self.ends[1]);
        let text = dacd_figures::text::shorten(text, dacd_figures::text::SMALL, SIZE.0 / 2);
        let y = (y + below).clamp(top + 6.0, bottom - 3.0);
        html! { text.label x=(format!("{:.0}", x + 6.0)) y=(format!("{y:.0}")) { (text) } }
    }

    /// The chart, with what it shows in words for those who cannot see it.
    pub fn finish(&self, in_words: &str, marks: Markup) -> Markup {
        let axes = self.svg.trim_end().trim_end_matches("</svg>");
        html! { .chart role="img" aria-label=(in_words) { (PreEscaped(axes)) (marks) (PreEscaped("</svg>")) } }
    }
}

fn path(pixels: impl IntoIterator<Item = Point>) -> String {
    let mut path = String::new();
    for (x, y) in pixels.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()) {
        // A lone point is a line to itself, which its round cap makes a dot.
        if path.is_empty() {
            _ = write!(path, "M{x:.1} {y:.1}");
        }
        _ = write!(path, " {x:.1} {y:.1}");
    }
    path
}

/// A line on which each value holds until the next point.
pub(crate) fn stairs(points: &[Point]) -> Vec<Point> {
    let treads = points.windows(2).flat_map(|pair| [pair[0], (pair[1].0, pair[0].1)]);
    treads.chain(points.last().copied()).collect()
}

/// An axis of a parameter's kind that just takes in these numbers.
pub(crate) fn snug(
    label: &str,
    parameter: &Parameter,
    numbers: impl IntoIterator<Item = f64>,
) -> Axis {
    let is_log = parameter.scales().is_some_and(|(scale, _)| scale.log);
    let numbers = numbers.into_iter().filter(|&number| number > 0.0 || !is_log);
    match (parameter.scales(), extremes(numbers)) {
        (Some((scale, _)), Some(ends)) => Axis::over(label, scale.over(ends)).padded(),
        _ => Axis::parameter(label, parameter, []),
    }
}

fn extremes(numbers: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = numbers.into_iter().filter(|number| number.is_finite());
    finite.map(|n| [n, n]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

/// A line's course, in words.
pub(crate) fn in_words(name: &str, points: &[Point]) -> String {
    let (Some(first), Some(last), Some(ends)) =
        (points.first(), points.last(), extremes(points.iter().map(|point| point.1)))
    else {
        return format!("{name} has no values yet.");
    };
    let [first, last, low, high] = [first.1, last.1, ends[0], ends[1]].map(readable);
    format!("{name} goes from {first} to {last}, and stays between {low} and {high}.")
}

/// A mark that leads to a run. The tables are the way there by keyboard.
fn linked(link: &str, tip: &str, mark: Markup) -> Markup {
    html! { a href=(link) tabindex="-1" { title { (tip) } (mark) } }
}

/// A chart under its title, and over a key to its classes of mark and a note.
pub(crate) fn card(title: &str, chart: Markup, key: &[(&str, &str)], note: &str) -> Markup {
    html! {
        figure {
            h3 { (title) }
            (chart)
            figcaption {
                @for (class, meaning) in key { span.key { i.(class) {} (meaning) } }
                @if !note.is_empty() { p { (note) } }
            }
        }
    }
}
