//! An interval of numbers, and the one transform between it and the unit interval.

use serde::{Deserialize, Serialize};

use crate::Value;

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
}

impl Scale {
    /// The whole numbers from `low` to `high`.
    pub fn counting(low: usize, high: usize) -> Self {
        Self { low: low as f64, high: high as f64, log: false, integer: true }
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

    fn warp(self, number: f64) -> f64 {
        if self.log { number.max(f64::MIN_POSITIVE).ln() } else { number }
    }

    /// Start and width in warped space. Each whole number owns half a step on either side, so
    /// the ends are as likely as their neighbours.
    fn extent(self) -> (f64, f64) {
        let pad = if self.integer { 0.5 } else { 0.0 };
        let start = self.warp(self.low - pad);
        (start, self.warp(self.high + pad) - start)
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
        (if self.integer { number.round() } else { number }).max(self.low).min(self.high)
    }

    /// A number as the value a run receives.
    pub fn value(self, number: f64) -> Value {
        if self.integer { Value::Int(number as i64) } else { Value::Float(number) }
    }
}
