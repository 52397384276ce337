//! Moving averages, for metrics that describe the recent past.

use serde::{Deserialize, Serialize};

/// The plain mean of the first `span` values, and from then on an exponential average with weight 1/`span`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Average {
    span: u32,
    count: u32,
    mean: f64,
}

impl Average {
    pub fn new(span: u32) -> Self {
        Self { span, count: 0, mean: 0.0 }
    }

    /// Skips a value that is not finite, which would spoil the average for good.
    pub fn add(&mut self, value: impl Into<f64>) {
        let value = value.into();
        if value.is_finite() {
            self.count = self.span.min(self.count + 1);
            self.mean += (value - self.mean) / f64::from(self.count);
        }
    }

    /// `None` before the first value.
    pub fn get(&self) -> Option<f64> {
        (self.count > 0).then_some(self.mean)
    }
}

/// The mean of a batch's values, summed in independent lanes so that it vectorises.
#[inline]
pub(crate) fn mean(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<8>();
    let lanes =
        chunks.iter().fold([0.0; 8], |sums, chunk| std::array::from_fn(|i| sums[i] + chunk[i]));
    lanes.iter().chain(rest).sum::<f32>() / values.len() as f32
}
