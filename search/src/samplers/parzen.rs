//! A multivariate Parzen estimator: one product kernel on each point, and a flat one as a prior.
//!
//! TPE only compares such densities. They share their widths, so what kernels lose past the bounds
//! is the same for all, and is left out.

use dacd_models::Random;
use rand::RngExt;

use crate::cube::{Axis, Point};

/// The kernels' shape along one axis.
#[derive(Debug, Clone, Copy)]
pub(super) struct Kernel {
    /// A normal's standard deviation; for a choice, the chance of drawing any.
    width: f64,
    /// The log density at the centre, relative to a flat one. Elsewhere it is lower by `sharpness`
    /// times the squared distance, up to `deepest`.
    peak: f32,
    sharpness: f32,
    deepest: f32,
}

impl Kernel {
    pub fn new(axis: &Axis, width: f64) -> Self {
        let (peak, sharpness, deepest) = match axis.count() {
            Some(1.0) => (0.0, 0.0, 0.0),
            Some(count) if !axis.is_ordered() => {
                let peak = (width + (1.0 - width) * count).ln();
                (peak, 1e12, peak - width.ln())
            }
            _ => {
                (-(width * std::f64::consts::TAU.sqrt()).ln(), 0.5 / (width * width), f64::INFINITY)
            }
        };
        Self { width, peak: peak as f32, sharpness: sharpness as f32, deepest: deepest as f32 }
    }

    /// A draw from the kernel on a place, which is flat if there is none.
    pub fn draw(&self, axis: &Axis, centre: f64, random: &mut Random) -> f64 {
        match axis.is_ordered() {
            true if !centre.is_nan() => axis.near(centre, self.width, random),
            false if !centre.is_nan() && !random.random_bool(self.width) => centre,
            _ => axis.uniform(random),
        }
    }
}

/// A density over the points of a cube.
pub(super) struct Parzen<'a> {
    kernels: &'a [Kernel],
    /// The points' places, axis after axis.
    centres: Vec<f32>,
    log_weights: Vec<f32>,
    /// The sum of the weights, with the prior's of 1.
    pub total: f64,
}

impl<'a> Parzen<'a> {
    pub fn new(kernels: &'a [Kernel], points: &[Point], weight: impl Fn(usize) -> f64) -> Self {
        let column = |axis: usize| points.iter().map(move |point| point[axis] as f32);
        let mut centres = Vec::with_capacity(kernels.len() * points.len());
        (0..kernels.len()).for_each(|axis| centres.extend(column(axis)));
        let weights = (0..points.len()).map(weight);
        let log_weights: Vec<f32> = weights.map(|weight| (weight as f32).ln()).collect();
        let total = 1.0 + log_weights.iter().map(|log| f64::from(log.exp())).sum::<f64>();
        Self { kernels, centres, log_weights, total }
    }

    /// The log density over the coordinates that the point has, relative to a flat one.
    pub fn log_density(&self, point: &[f64]) -> f64 {
        let mut logs = self.log_weights.clone();
        let columns = self.centres.chunks_exact(logs.len().max(1));
        for ((kernel, centres), &place) in self.kernels.iter().zip(columns).zip(point) {
            for (log, centre) in logs.iter_mut().zip(centres) {
                let gap = place as f32 - centre;
                let fall = kernel.sharpness * gap * gap;
                let own = kernel.peak - if fall < kernel.deepest { fall } else { kernel.deepest };
                *log += if gap.is_nan() { 0.0 } else { own };
            }
        }
        let top = logs.iter().fold(0.0, |top: f32, &log| if log > top { log } else { top });
        let near = logs.iter().chain([&0.0]).filter(|&&log| log > top - 10.0);
        f64::from(top + near.map(|log| (log - top).exp()).sum::<f32>().ln()) - self.total.ln()
    }
}

#[cfg(test)]
mod tests {
    use dacd_study::{Declaration, History, Spec};

    use super::*;
    use crate::cube::Cube;

    #[test]
    fn away_from_the_bounds_the_density_integrates_to_one_and_draws_follow_it() {
        let spec = Spec::new("s", 1)
            .with("c", Declaration::choice([1, 2, 3]))
            .with("x", Declaration::float(0.0, 1.0));
        let history = History::new(spec.check().unwrap(), spec.direction);
        let axes = Cube::of(&history).axes;
        let kernels = [Kernel::new(&axes[0], 0.3), Kernel::new(&axes[1], 0.05)];
        let choices = [0.0, 1.0, 2.0].map(|number| axes[0].place(number));
        let points = [vec![choices[0], 0.3], vec![f64::NAN, 0.5]];
        let parzen = Parzen::new(&kernels, &points, |index| [3.0, 1.0][index]);
        let mass = |choice: f64, cells: usize| -> f64 {
            let density = |cell| parzen.log_density(&[choice, (cell as f64 + 0.5) / 1000.0]).exp();
            (0..cells).map(density).sum::<f64>() / 3000.0
        };
        assert!((choices.map(|choice| mass(choice, 1000)).iter().sum::<f64>() - 1.0).abs() < 1e-4);
        let mut random = dacd_models::stream(0, 0);
        let centres = [0, 0, 0, 1].map(|index| points[index].clone());
        let centres = centres.into_iter().chain([vec![f64::NAN; 2]]).cycle().take(20_000);
        let draws = centres.map(|at| [0, 1].map(|i| kernels[i].draw(&axes[i], at[i], &mut random)));
        let share = draws.filter(|p| p[0] < 1.0 / 3.0 && p[1] < 0.33).count() as f64 / 20_000.0;
        assert!((share - mass(choices[0], 330)).abs() < 0.01);
    }
}
