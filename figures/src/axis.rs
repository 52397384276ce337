//! A labelled axis: linear, logarithmic, of whole numbers or of choices.

use std::ops::Range;

use dacd_study::{Domain, Parameter, Scale, Value};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use crate::text::{SMALL, shorten, width};
use crate::ticks::{self, Tick};

/// The share of an axis that is left free at each end, so that no mark sits on the frame.
const MARGIN: f64 = 0.04;
/// The most pixels that a choice's label takes, and the least that it is cut to.
const CHOICE_WIDTHS: [u32; 2] = [200, 22];

/// An axis. Values on it are numbers; a choice is its position, as [`Parameter::number`] gives it.
#[derive(Debug, Clone)]
pub struct Axis {
    pub(crate) label: String,
    /// From end to end. It is never `integer`, since the room for whole numbers is already added.
    extent: Scale,
    whole: bool,
    pub(crate) choices: Vec<String>,
    pub(crate) ticks: Vec<Tick>,
}

impl Axis {
    /// From one number to another, exactly.
    pub fn between(label: &str, ends: [f64; 2]) -> Self {
        Self::over(label, real(ends))
    }

    /// Over the finite ones of some numbers, with a margin.
    pub fn spanning(label: &str, numbers: impl IntoIterator<Item = f64>) -> Self {
        let finite = numbers.into_iter().filter(|number| number.is_finite());
        let ends = finite.map(|n| [n, n]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        Self::between(label, ends.unwrap_or([0.0, 1.0])).padded()
    }

    /// Over a scale exactly, with half a step beyond the ends if it is discrete.
    pub fn over(label: &str, scale: Scale) -> Self {
        // So that the width is finite too.
        let scale = scale.over(scale.ends().map(|end| end.clamp(f64::MIN / 4.0, f64::MAX / 4.0)));
        let [low, high] = [0.0, 1.0].map(|unit| scale.extrapolate(unit));
        let size = low.abs().max(high.abs());
        let room = if size > 1e-300 { 0.1 * size } else { 1.0 };
        let ends = if high - low > 1e-13 * size { [low, high] } else { [low - room, high + room] };
        let extent = Scale { log: scale.log && ends[0] > 0.0, ..real(ends) };
        Self { label: label.into(), extent, whole: scale.integer, choices: vec![], ticks: vec![] }
    }

    /// Of named things, at 0, 1, 2 and so on.
    pub fn choices(label: &str, names: impl IntoIterator<Item = impl ToString>) -> Self {
        let choices: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
        let places = Scale::counting(0, choices.len().saturating_sub(1));
        Self { choices, ..Self::over(label, places) }
    }

    /// A parameter's own scale over its bounds and some more numbers, with a margin; or its choices.
    pub fn parameter(
        name: &str,
        parameter: &Parameter,
        numbers: impl IntoIterator<Item = f64>,
    ) -> Self {
        if let Domain::Choice(choices) = &parameter.domain {
            return Self::choices(name, choices.iter().map(Value::to_string));
        }
        let bounds = parameter.scales().map_or(parameter.axis(), |(bounds, _)| bounds);
        let numbers = numbers.into_iter().filter(|&n| n.is_finite() && (n > 0.0 || !bounds.log));
        let ends = numbers.fold(bounds.ends(), |[low, high], n| [low.min(n), high.max(n)]);
        Self::over(name, bounds.over(ends)).padded()
    }

    /// With a margin at both ends. Choices have theirs already.
    pub fn padded(mut self) -> Self {
        let ends = [-MARGIN, 1.0 + MARGIN].map(|unit| self.at(unit));
        if self.choices.is_empty() && ends.iter().all(|end| end.is_finite()) {
            self.extent = self.extent.over(ends);
        }
        self
    }

    /// With ticks at whole numbers only.
    pub fn whole(self) -> Self {
        Self { whole: true, ..self }
    }

    /// Where a value lies: 0 at one end, and 1 at the other.
    pub fn unit(&self, value: f64) -> f64 {
        self.extent.unit(value)
    }

    /// The value at such a place.
    pub fn at(&self, unit: f64) -> f64 {
        self.extent.extrapolate(unit)
    }

    /// The values at its ends.
    pub fn ends(&self) -> [f64; 2] {
        self.extent.ends()
    }

    /// With as many ticks as can be read along some pixels: across the page, or up it in a figure
    /// that is `beside` pixels wide.
    pub(crate) fn fitted(mut self, pixels: u32, beside: Option<u32>) -> Self {
        self.label = shorten(&self.label, crate::text::NORMAL, pixels + 20);
        self.ticks = if self.choices.is_empty() {
            self.number_ticks(pixels, beside.is_none())
        } else {
            self.choice_ticks(pixels, beside)
        };
        self
    }

    fn choice_ticks(&self, pixels: u32, beside: Option<u32>) -> Vec<Tick> {
        let ([most, least], count) = (CHOICE_WIDTHS, self.choices.len() as u32);
        let widths: Vec<_> = self.choices.iter().map(|name| width(name, SMALL) + 4).collect();
        let widest = widths.iter().copied().max().unwrap_or(0);
        let needed = if beside.is_none() { widest.min(least) } else { SMALL + 1 };
        let stride = (needed * count).div_ceil(pixels.max(1)) as usize;
        let slot = pixels * stride as u32 / count;
        let tick = |(at, name): (usize, &String)| {
            // Across the page, a label may take what its neighbours leave.
            let neighbours = [at.wrapping_sub(stride), at + stride].map(|at| widths.get(at));
            let taken = neighbours.into_iter().flatten().max().map_or(slot, |&w| w.min(slot));
            let room = beside.map_or((2 * slot - taken).saturating_sub(4), |all| most.min(all / 3));
            (at as f64, shorten(name, SMALL, room))
        };
        self.choices.iter().enumerate().step_by(stride).map(tick).collect()
    }

    fn number_ticks(&self, pixels: u32, across: bool) -> Vec<Tick> {
        let choose = if self.extent.log { ticks::logarithmic } else { ticks::linear };
        let size = |label: &str| if across { width(label, SMALL) + 10 } else { 2 * SMALL };
        let are_apart = |pair: &[Tick]| {
            let gap = (self.unit(pair[1].0) - self.unit(pair[0].0)) * f64::from(pixels);
            2.0 * gap >= f64::from(size(&pair[0].1) + size(&pair[1].1))
        };
        let counts = (1..=(pixels as usize / 24).clamp(6, 10)).rev();
        let mut candidates = counts.map(|most| choose(self.ends(), self.whole, most));
        candidates.find(|ticks| ticks.windows(2).all(are_apart)).unwrap_or_default()
    }

    /// The pixels that its widest tick label takes.
    pub(crate) fn tick_width(&self) -> u32 {
        self.ticks.iter().map(|(_, label)| width(label, SMALL)).max().unwrap_or(0)
    }
}

fn real(ends: [f64; 2]) -> Scale {
    Scale { integer: false, ..Scale::counting(0, 1) }.over(ends)
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    /// A value beyond an end is drawn at that end.
    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.unit(*value).clamp(0.0, 1.0) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let is_minor = hint.weight().allow_light_points();
        self.ticks.iter().filter(|_| !is_minor).map(|(place, _)| *place).collect()
    }

    fn range(&self) -> Range<f64> {
        self.extent.low..self.extent.high
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|(place, _)| place == value);
        tick.map(|(_, label)| label.clone()).unwrap_or_default()
    }
}
