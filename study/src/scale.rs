//! An interval of numbers, and the one transform between it and the unit interval.

use serde::{Deserialize, Serialize};

use crate::Value;

/// A number this near a point of a grid, in steps, is on it.
const ON_GRID: f64 = 1e-6;

/// An interval, linear or logarithmic, of real or whole numbers.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    /// The least value.
    pub low: f64,
    /// The greatest value.
    pub high: f64,
    /// Whether equal ratios, not equal differences, are equally far apart.
    pub log: bool,
    /// Whether only whole numbers belong.
    pub integer: bool,
    /// The grid that its values lie on, if they do.
    pub step: Option<Step>,
}

/// Evenly spaced values.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The value that the others are counted from.
    pub origin: f64,
    /// The difference between neighbours, or on a logarithmic scale their ratio.
    pub size: f64,
}

impl Scale {
    /// The whole numbers from `low` to `high`.
    pub fn counting(low: usize, high: usize) -> Self {
        Self { low: low as f64, high: high as f64, log: false, integer: true, step: None }
    }

    /// The same kind of scale over another interval.
    pub fn over(self, [low, high]: [f64; 2]) -> Self {
        Self { low, high, ..self }
    }

    /// The two ends.
    pub fn ends(self) -> [f64; 2] {
        [self.low, self.high]
    }

    /// Whether the interval is a single value.
    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    /// Whether there are gaps between its values.
    pub fn is_discrete(self) -> bool {
        self.integer || self.step.is_some()
    }

    /// How many values it has, if there are gaps between them.
    pub fn count(self) -> Option<f64> {
        match self.step {
            Some(step) => Some((self.steps(step, self.high) - self.steps(step, self.low)).round()),
            None => self.integer.then_some(self.high - self.low),
        }
        .map(|gaps| gaps + 1.0)
    }

    /// A number, or on a logarithmic scale its logarithm.
    pub fn warp(self, number: f64) -> f64 {
        if self.log { number.max(f64::MIN_POSITIVE).ln() } else { number }
    }

    /// Start and width in [warped](Self::warp) space. Each value of a discrete scale owns half a
    /// step on either side, so the ends are as likely as their neighbours.
    pub fn extent(self) -> (f64, f64) {
        let (before, after) = match self.step {
            Some(step) => (0.0, self.warp(step.size) / 2.0),
            None => (if self.integer { 0.5 } else { 0.0 }, 0.0),
        };
        let start = self.warp(self.low - before) - after;
        (start, self.warp(self.high + before) + after - start)
    }

    /// Where a number lies: 0 to 1 inside the interval, and beyond that outside it.
    pub fn unit(self, number: f64) -> f64 {
        let (start, width) = self.extent();
        if width > 0.0 { (self.warp(number) - start) / width } else { 0.5 }
    }

    /// The number at a position, which may lie outside the interval.
    pub fn extrapolate(self, unit: f64) -> f64 {
        let (start, width) = self.extent();
        let warped = start + unit * width;
        if self.log { warped.exp() } else { warped }
    }

    /// The member of the interval nearest to a position.
    pub fn number(self, unit: f64) -> f64 {
        match unit {
            ..=0.0 => self.low,
            1.0.. => self.high,
            _ => self.nearest(self.extrapolate(unit)),
        }
    }

    /// The member of the interval nearest to a number.
    pub fn nearest(self, number: f64) -> f64 {
        self.snap(number, f64::round).max(self.low).min(self.high)
    }

    /// On a discrete scale, the value that lies so many `places` above the one nearest to a number.
    /// It may lie outside the interval.
    pub fn neighbour(self, number: f64, places: f64) -> f64 {
        self.snap(number, |steps| steps.round() + places)
    }

    /// The value of this kind that a way of rounding leads to. It may lie outside the interval.
    pub fn snap(self, number: f64, round: impl Fn(f64) -> f64) -> f64 {
        let Some(step @ Step { origin, size }) = self.step else {
            return if self.integer { round(number) } else { number };
        };
        let steps = self.steps(step, number);
        let is_on = !self.integer || self.log;
        let is_on = is_on && (steps - steps.round()).abs() < ON_GRID;
        let steps = round(if is_on { steps.round() } else { steps });
        let value = if self.log { origin * size.powf(steps) } else { origin + steps * size };
        // Twelve digits are kept, so that three steps of 0.1 are 0.3.
        let largest = if self.log { value } else { value.abs().max(origin.abs()) };
        match 11.0 - largest.log10().floor() {
            _ if steps == 0.0 => origin,
            _ if self.integer => value.round(),
            digits @ 0.0..=22.0 => (value * 10f64.powf(digits)).round() / 10f64.powf(digits) + 0.0,
            _ => value,
        }
    }

    fn steps(self, Step { origin, size }: Step, number: f64) -> f64 {
        (self.warp(number) - self.warp(origin)) / self.warp(size)
    }

    /// These bounds and their limits, drawn in to the grid that steps of this size make from `low`.
    pub(crate) fn on_grid(self, [least, greatest]: [f64; 2], size: f64) -> (Self, Self) {
        let through = |origin| Self { step: Some(Step { origin, size }), ..self };
        let steps = self.steps(Step { origin: self.low, size }, least);
        let is_on = (steps - steps.round()).abs() < ON_GRID;
        let grid = through(if is_on { least } else { through(self.low).snap(least, f64::ceil) });
        let ends = |[low, high]: [f64; 2]| [grid.snap(low, f64::ceil), grid.snap(high, f64::floor)];
        (grid.over(ends(self.ends())), grid.over(ends([least, greatest])))
    }

    /// A number as the value a run receives.
    pub fn value(self, number: f64) -> Value {
        if self.integer { Value::Int(number as i64) } else { Value::Float(number) }
    }
}
