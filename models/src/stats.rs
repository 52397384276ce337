//! Summaries of samples, and the tests and intervals built on them.

use rand::RngExt;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::{Random, stream};

/// The draws behind a bootstrap interval. Its ends then vary by about 1% of its width.
pub const RESAMPLES: usize = 10_000;

/// The mean; NaN for no values.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The mean of values that each come with a weight; 0 for no values.
pub fn weighted_mean(pairs: impl IntoIterator<Item = (f64, f64)>) -> f64 {
    let add = |[sum, total]: [f64; 2], (value, weight)| [sum + value * weight, total + weight];
    let [sum, total] = pairs.into_iter().fold([0.0; 2], add);
    sum / total.max(f64::MIN_POSITIVE)
}

/// The interquartile mean: the mean without the lowest and the highest quarter, each rounded down
/// as in SciPy's `trim_mean`. NaN for no values.
pub fn iqm(values: &[f64]) -> f64 {
    let (quarter, mut values) = (values.len() / 4, values.to_vec());
    // Selecting takes linear time, which counts in a bootstrap.
    if quarter > 0 {
        let kept = values.len() - 2 * quarter;
        values.select_nth_unstable_by(quarter, f64::total_cmp);
        values[quarter..].select_nth_unstable_by(kept, f64::total_cmp);
    }
    mean(&values[quarter..values.len() - quarter])
}

/// The values with their outer quarters raised or lowered to the ends of the middle half.
pub fn drawn_in(values: &[f64]) -> Vec<f64> {
    let (sorted, outer) = (sorted(values), values.len() / 4);
    values
        .iter()
        .map(|value| value.clamp(sorted[outer], sorted[sorted.len() - 1 - outer]))
        .collect()
}

/// The unbiased variance; 0 for fewer than two values.
pub fn variance(values: &[f64]) -> f64 {
    if values.iter().all(|value| *value == values[0]) {
        return 0.0;
    }
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}

/// The mean and the standard deviation of some values, to measure others by.
#[derive(Debug, Clone, Copy)]
pub struct Standard {
    /// Their mean.
    pub centre: f64,
    /// Their standard deviation.
    pub spread: f64,
}

impl Standard {
    /// That of at least one value.
    pub fn of(values: &[f64]) -> Self {
        Self { centre: mean(values), spread: variance(values).sqrt() }
    }

    /// A value in standard deviations from the mean; 0 where nothing varied.
    pub fn score(self, value: f64) -> f64 {
        if self.spread > 0.0 { (value - self.centre) / self.spread } else { 0.0 }
    }

    /// The value that has this score.
    pub fn value(self, score: f64) -> f64 {
        self.centre + self.spread * score
    }
}

/// Pearson's correlation; 0 if either side is constant.
pub fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let spread = variance(a).sqrt() * variance(b).sqrt();
    let (mean_a, mean_b) = (mean(a), mean(b));
    let sum: f64 = a.iter().zip(b).map(|(a, b)| (a - mean_a) * (b - mean_b)).sum();
    if spread > 0.0 { sum / (a.len() - 1) as f64 / spread } else { 0.0 }
}

/// The values in rising order.
pub fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

/// The quantile of at least one [`sorted`] value, interpolated linearly.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let position = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    below + position.fract() * (above - below)
}

/// As many items again, drawn with replacement.
pub fn resample<'a, T>(items: &'a [T], random: &mut Random) -> Vec<&'a T> {
    items.iter().map(|_| &items[random.random_range(0..items.len())]).collect()
}

/// A [`resample`] within each group. With `groups_too`, the groups themselves are drawn first, for
/// when they are a sample as well.
pub fn resample_groups(
    groups: &[impl AsRef<[f64]>],
    groups_too: bool,
    random: &mut Random,
) -> Vec<Vec<f64>> {
    let drawn = if groups_too { resample(groups, random) } else { groups.iter().collect() };
    let within = |group: &[f64]| resample(group, random).into_iter().copied().collect();
    drawn.into_iter().map(AsRef::as_ref).map(within).collect()
}

/// The 95% percentile bootstrap interval of a statistic that `draw` works out on a [`resample`].
/// The same draws give the same interval.
pub fn bootstrap(mut draw: impl FnMut(&mut Random) -> f64) -> [f64; 2] {
    let mut random = stream(0, 0);
    percentile_interval(&(0..RESAMPLES).map(|_| draw(&mut random)).collect::<Vec<_>>())
}

/// The middle 95% of at least one draw.
pub fn percentile_interval(draws: &[f64]) -> [f64; 2] {
    let draws = sorted(draws);
    [0.025, 0.975].map(|share| quantile(&draws, share))
}

/// The index of the first greatest value.
pub fn argmax(values: impl IntoIterator<Item = f64>) -> Option<usize> {
    values.into_iter().enumerate().min_by(|a, b| b.1.total_cmp(&a.1)).map(|(index, _)| index)
}

/// The standard normal distribution function.
pub fn normal_cdf(z: f64) -> f64 {
    Normal::standard().cdf(z)
}

/// Its inverse, for a probability from 0 to 1.
pub fn normal_quantile(probability: f64) -> f64 {
    Normal::standard().inverse_cdf(probability)
}

/// Values by their rank alone, as if drawn from a standard normal. Ties share a score.
#[derive(Debug, Clone)]
pub struct NormalScores {
    /// Each distinct value with its score, in rising order.
    pairs: Vec<(f64, f64)>,
}

impl NormalScores {
    /// The scores of at least one value.
    pub fn of(values: &[f64]) -> Self {
        let mut below = 0.0;
        let pair = |ties: &[f64]| {
            below += ties.len() as f64;
            (ties[0], normal_quantile((below - ties.len() as f64 / 2.0) / values.len() as f64))
        };
        Self { pairs: sorted(values).chunk_by(|a, b| a == b).map(pair).collect() }
    }

    /// The score of a value: interpolated, and never outside those given.
    pub fn score(&self, value: f64) -> f64 {
        let above = self.pairs.partition_point(|pair| pair.0 < value);
        let [a, b] =
            [above.saturating_sub(1), above.min(self.pairs.len() - 1)].map(|i| self.pairs[i]);
        if a == b || value == b.0 { b.1 } else { a.1 + (b.1 - a.1) * (value - a.0) / (b.0 - a.0) }
    }
}

/// Draws values far below the median in, logarithmically. They keep their order and stay far, but
/// no longer hide the differences among the good ones from a least-squares fit.
pub fn compress_low_tail(values: &[f64]) -> Vec<f64> {
    let sorted = sorted(values);
    let median = quantile(&sorted, 0.5);
    let spread = sorted[sorted.len() - 1] - median;
    let fence = median - spread;
    let compress = |&value: &f64| match value < fence && spread > 1e-100 {
        true => fence - spread * ((fence - value) / spread).ln_1p(),
        false => value,
    };
    values.iter().map(compress).collect()
}

/// An estimate of a mean, or of a difference of means, with Student's t as its distribution.
#[derive(Debug, Clone, Copy)]
pub struct Student {
    /// The estimate.
    pub mean: f64,
    /// Its standard error.
    pub error: f64,
    freedom: f64,
}

impl Student {
    /// The mean of a sample of at least two.
    pub fn of(values: &[f64]) -> Option<Self> {
        let n = values.len() as f64;
        let error = (variance(values) / n).sqrt();
        (n >= 2.0).then(|| Self { mean: mean(values), error, freedom: n - 1.0 })
    }

    /// The [`iqm`] of a sample of at least two, with Tukey and McLaughlin's standard error.
    pub fn of_middle_half(values: &[f64]) -> Option<Self> {
        let (all, kept) = (values.len() as f64, (values.len() - values.len() / 4 * 2) as f64);
        let error = Self::of(&drawn_in(values))?.error * all / kept;
        Some(Self { mean: iqm(values), error, freedom: kept - 1.0 })
    }

    /// Welch's estimate of `mean(a) − mean(b)`, for samples of at least two.
    pub fn difference(a: &[f64], b: &[f64]) -> Option<Self> {
        let (a, b) = (Self::of(a)?, Self::of(b)?);
        let error = a.error.hypot(b.error);
        let weight = |side: Self| (side.error / error).powi(4) / side.freedom;
        let freedom = if error > 0.0 { 1.0 / (weight(a) + weight(b)) } else { 1.0 };
        Some(Self { mean: a.mean - b.mean, error, freedom })
    }

    /// The same, with a standard error of at least `error`.
    pub fn no_surer_than(self, error: f64) -> Self {
        Self { error: self.error.max(error), ..self }
    }

    /// The estimate in standard errors; 0 if both are 0.
    pub fn statistic(self) -> f64 {
        if self.mean == 0.0 { 0.0 } else { self.mean / self.error }
    }

    /// Half the width of the interval that misses the truth with probability `alpha`.
    pub fn margin(self, alpha: f64) -> f64 {
        let t = StudentsT::new(0.0, 1.0, self.freedom).expect("freedom is at least 1");
        self.error * t.inverse_cdf(1.0 - alpha / 2.0)
    }

    /// Like [`margin`](Self::margin) for one sample, but `alpha` covers every sample size at
    /// once, so one may stop at will. `None` while the sample is too small for a finite interval.
    ///
    /// It inverts the Bayes factor of the t-test with a standard normal prior on the effect
    /// size, `√r · ((1 + t²/ν) / (1 + r·t²/ν))^(n/2)` with `r = 1/(n + 1)`. Under the null that
    /// is a martingale, so by Ville's inequality it ever reaches `1/alpha` with probability `alpha`.
    pub fn anytime_margin(self, alpha: f64) -> Option<f64> {
        let n = self.freedom + 1.0;
        let r = 1.0 / (n + 1.0);
        let ratio = (alpha * r.sqrt()).powf(-2.0 / n);
        (ratio * r < 1.0)
            .then(|| self.error * (self.freedom * (ratio - 1.0) / (1.0 - ratio * r)).sqrt())
    }
}
