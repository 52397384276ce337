//! A multivariate Parzen estimator: one product kernel on each point, and a flat one as a prior.

use dacd_models::Random;
use dacd_models::stats::{normal_cdf, normal_quantile};
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;

use crate::cube::Axis;

/// No kernel is narrower than this share of the bounds. With the usual few percent, the search
/// closes in on lucky seeds and stays there. Precision comes from refinement instead, which
/// narrows the bounds only on evidence.
const NARROWEST: f64 = 0.15;

/// The kernels along one axis. The log density at `x` is `peak − (sharpness · (x − centre))²` on
/// an ordered axis, and `peak` less `mismatch` away from the centre on an unordered one. A flat
/// kernel has a sharpness of 0.
struct Kernels {
    centres: Vec<f64>,
    sharpness: Vec<f64>,
    peaks: Vec<f64>,
    mismatch: f64,
}

impl Kernels {
    fn new(axis: &Axis, centres: Vec<f64>) -> Self {
        let count = centres.len();
        let mut known: Vec<usize> = (0..count).filter(|&k| !centres[k].is_nan()).collect();
        let (mut sharpness, mut peaks) = (vec![0.0; count], vec![0.0; count]);
        // A choice's kernel gives every value 1/count of a vote, and its own a whole vote more.
        let mismatch = (1.0 + count as f64).ln();
        if axis.ordered {
            let [low, high] = axis.window();
            let floor = ((high - low) * NARROWEST.max(1.0 / (count as f64 + 1.0)))
                .max(axis.count().map_or(1e-12, |values| 0.5 / values));
            known.sort_unstable_by(|&a, &b| centres[a].total_cmp(&centres[b]));
            for (rank, &k) in known.iter().enumerate() {
                // As wide as the larger gap to a neighbour.
                let gap = |rank: usize| known.get(rank).map(|&j| (centres[j] - centres[k]).abs());
                let gaps = [gap(rank.wrapping_sub(1)), gap(rank + 1)].into_iter().flatten();
                let width = gaps.reduce(f64::max).unwrap_or((high - low) / 2.0).max(floor);
                let tail = |z: f64| if z > 5.0 { 0.0 } else { normal_cdf(-z) };
                let inside = 1.0 - tail(centres[k] / width) - tail((1.0 - centres[k]) / width);
                sharpness[k] = std::f64::consts::FRAC_1_SQRT_2 / width;
                peaks[k] = -(width * inside * std::f64::consts::TAU.sqrt()).ln();
            }
        } else {
            let choices = axis.count().unwrap_or(1.0);
            for &k in &known {
                sharpness[k] = 1.0;
                peaks[k] = mismatch + (choices / (count as f64 + choices)).ln();
            }
        }
        let centres = centres.iter().map(|c| if c.is_nan() { 0.5 } else { *c }).collect();
        Self { centres, sharpness, peaks, mismatch }
    }

    fn draw(&self, axis: &Axis, kernel: usize, random: &mut Random) -> f64 {
        let (centre, sharpness) = (self.centres[kernel], self.sharpness[kernel]);
        if sharpness == 0.0 {
            return axis.uniform(random);
        }
        if !axis.ordered {
            let votes = self.centres.len() as f64;
            let own = random.random_bool(votes / (votes + axis.count().unwrap_or(1.0)));
            return if own { centre } else { axis.uniform(random) };
        }
        let [low, high] = axis.window();
        let (centre, width) =
            (centre.max(low).min(high), std::f64::consts::FRAC_1_SQRT_2 / sharpness);
        let [from, to] = [low, high].map(|end| normal_cdf((end - centre) / width));
        centre + width * normal_quantile((from + (to - from) * random.random::<f64>()).min(1.0))
    }
}

/// A density over the points of a cube.
pub(crate) struct Parzen<'a> {
    axes: &'a [Axis],
    kernels: Vec<Kernels>,
    log_weights: Vec<f64>,
    pick: WeightedIndex<f64>,
}

impl<'a> Parzen<'a> {
    /// `weights` are positive, and relative to the prior's weight of 1.
    pub fn new(axes: &'a [Axis], points: &[Vec<f64>], mut weights: Vec<f64>) -> Self {
        let along = |(index, axis)| {
            Kernels::new(
                axis,
                points.iter().map(|p: &Vec<f64>| p[index]).chain([f64::NAN]).collect(),
            )
        };
        let kernels = axes.iter().enumerate().map(along).collect();
        weights.push(1.0);
        let total: f64 = weights.iter().sum();
        let log_weights = weights.iter().map(|weight| (weight / total).ln()).collect();
        let pick = WeightedIndex::new(weights).expect("weights are positive");
        Self { axes, kernels, log_weights, pick }
    }

    /// A point inside the bounds.
    pub fn draw(&self, random: &mut Random) -> Vec<f64> {
        let kernel = random.sample(&self.pick);
        self.axes.iter().zip(&self.kernels).map(|(axis, k)| k.draw(axis, kernel, random)).collect()
    }

    /// The log density over the coordinates that the point has.
    pub fn log_density(&self, point: &[f64]) -> f64 {
        let mut logs = self.log_weights.clone();
        for ((axis, kernels), &x) in self.axes.iter().zip(&self.kernels).zip(point) {
            if x.is_nan() || axis.is_fixed() {
                continue;
            }
            let shapes = kernels.centres.iter().zip(&kernels.sharpness).zip(&kernels.peaks);
            for (log, ((centre, sharpness), peak)) in logs.iter_mut().zip(shapes) {
                let distance = sharpness * (x - centre);
                let miss = if distance == 0.0 { 0.0 } else { kernels.mismatch };
                *log += peak - if axis.ordered { distance * distance } else { miss };
            }
        }
        let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let near = logs.iter().filter(|&&log| log > top - 20.0);
        top + near.map(|log| (log - top).exp()).sum::<f64>().ln()
    }
}

#[cfg(test)]
mod tests {
    use dacd_study::{Declaration, Spec};

    use super::*;
    use crate::cube::Cube;

    #[test]
    fn the_density_integrates_to_one_and_draws_follow_it() {
        let spec = Spec::new("s", 1)
            .with("c", Declaration::choice([1, 2, 3]))
            .with("x", Declaration::float(0.0, 1.0));
        let space = spec.check().unwrap();
        let cube = Cube::new(&space, &space);
        let choices = [0.5 / 3.0, 0.5, 2.5 / 3.0];
        let points = [vec![choices[0], 0.02], vec![choices[2], 0.4], vec![f64::NAN, 0.5]];
        let parzen = Parzen::new(&cube.axes, &points, vec![3.0, 1.0, 2.0]);
        let mass = |choice: f64, cells: usize| -> f64 {
            let density = |cell| parzen.log_density(&[choice, (cell as f64 + 0.5) / 1000.0]).exp();
            (0..cells).map(density).sum::<f64>() / 3000.0
        };
        assert!((choices.map(|choice| mass(choice, 1000)).iter().sum::<f64>() - 1.0).abs() < 1e-4);
        let mut random = dacd_models::stream(0, 0);
        let draws = (0..20_000).map(|_| parzen.draw(&mut random));
        let share = draws.filter(|p| p[0] < 1.0 / 3.0 && p[1] < 0.3).count() as f64 / 20_000.0;
        assert!((share - mass(choices[0], 300)).abs() < 0.01);
    }
}
