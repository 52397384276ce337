//! Gaussian process regression that learns its own noise level and length scales.

use faer::linalg::solvers::{DenseSolveCore, Llt, Solve};
use faer::{Mat, Side};

use crate::kernel::{ADDITIVE, FIRST_BLOCK, JOINT, Kernel, NOISE};
use crate::rprop::most_probable;
use crate::stats::Standard;

/// Log hyperparameters stay in this range, which keeps the covariance matrix positive definite.
const LOG_RANGE: (f64, f64) = (-12.0, 6.0);

/// What the process believes about the noise-free value at a point.
#[derive(Debug, Clone, Copy)]
pub struct Prediction {
    /// The posterior mean.
    pub mean: f64,
    /// The posterior standard deviation.
    pub sd: f64,
}

/// A fitted process. Its cost is cubic in the number of points, so callers keep to a few hundred.
pub struct Gp {
    kernel: Kernel,
    factor: Llt<f64>,
    /// The inverse covariance times the standardised targets.
    weights: Vec<f64>,
    centre: f64,
    spread: f64,
}

impl Gp {
    /// Fits at least one point of about the unit cube, with the most probable hyperparameters.
    /// `blocks` gives each column's parameter, in rising order.
    pub fn fit(blocks: Vec<usize>, points: &[Vec<f64>], targets: &[f64]) -> Self {
        let standard @ Standard { centre, spread } = Standard::of(targets);
        let targets = Mat::from_fn(targets.len(), 1, |row, _| standard.score(targets[row]));
        let mut kernel = Kernel::new(blocks, points);
        maximise_posterior(&mut kernel, &targets);
        let factor = factorise(&kernel);
        let weights = factor.solve(&targets).col_as_slice(0).to_vec();
        Self { kernel, factor, weights, centre, spread }
    }

    /// The standard deviation of an observation around the noise-free value.
    pub fn noise(&self) -> f64 {
        self.kernel.scales[NOISE].sqrt() * self.spread
    }

    /// The standard deviation of the targets.
    pub fn spread(&self) -> f64 {
        self.spread
    }

    /// The belief at each point.
    pub fn predict(&self, points: &[Vec<f64>]) -> Vec<Prediction> {
        let mut cross = Mat::zeros(self.kernel.rows(), points.len());
        let mut means = Vec::with_capacity(points.len());
        for (index, point) in points.iter().enumerate() {
            let column = cross.col_as_slice_mut(index);
            self.kernel.covariances(point, column);
            means.push(column.iter().zip(&self.weights).map(|(k, w)| k * w).sum::<f64>());
        }
        self.factor.L().solve_lower_triangular_in_place(&mut cross);
        let belief = |(mean, explained): (f64, faer::ColRef<f64>)| Prediction {
            mean: self.centre + self.spread * mean,
            sd: self.spread
                * (self.kernel.prior_variance() - explained.squared_norm_l2()).max(0.0).sqrt(),
        };
        means.into_iter().zip(cross.col_iter()).map(belief).collect()
    }
}

fn factorise(kernel: &Kernel) -> Llt<f64> {
    let mut covariance = Mat::zeros(kernel.rows(), kernel.rows());
    for row in 0..kernel.rows() {
        let column = &mut covariance.col_as_slice_mut(row)[..=row];
        kernel.covariances(&kernel.point(row), column);
        column[row] += kernel.scales[NOISE];
    }
    covariance.llt(Side::Upper).expect("the noise floor makes the matrix positive definite")
}

/// The derivatives of the log marginal likelihood by the log hyperparameters:
/// `½ · tr((α·αᵀ − K⁻¹) · ∂K)` with `α = K⁻¹·y`.
fn likelihood_gradient(kernel: &Kernel, targets: &Mat<f64>) -> Vec<f64> {
    let mut matrix = factorise(kernel).inverse();
    let alpha = &matrix * targets;
    let mut gradient = vec![0.0; kernel.scales.len()];
    for row in 0..kernel.rows() {
        let weights = &mut matrix.col_as_slice_mut(row)[..=row];
        for (other, weight) in weights.iter_mut().enumerate() {
            *weight = alpha[(row, 0)] * alpha[(other, 0)] - *weight;
        }
        // Entries off the diagonal stand for their mirror images too.
        weights[row] /= 2.0;
        gradient[NOISE] += weights[row] * kernel.scales[NOISE];
        kernel.add_gradient(&kernel.point(row), weights, &mut gradient);
    }
    gradient
}

/// Mean and standard deviation of a log hyperparameter's normal prior, for standardised targets.
fn prior(index: usize) -> (f64, f64) {
    match index {
        NOISE => (-1.0, 2.0),
        ADDITIVE => (0.0, 1.5),
        JOINT => (-1.0, 1.5),
        FIRST_BLOCK.. => (1.0, 1.5),
    }
}

fn maximise_posterior(kernel: &mut Kernel, targets: &Mat<f64>) {
    let priors: Vec<_> = (0..kernel.scales.len()).map(prior).collect();
    let logs =
        most_probable(priors.iter().map(|prior| prior.0).collect(), &priors, LOG_RANGE, |logs| {
            kernel.scales = logs.iter().map(|log| log.exp()).collect();
            likelihood_gradient(kernel, targets)
        });
    kernel.scales = logs.iter().map(|log| log.exp()).collect();
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_likelihood_gradient_matches_finite_differences() {
        let mut random = crate::stream(0, 0);
        let points: Vec<Vec<f64>> = (0..12).map(|_| random.random::<[f64; 4]>().into()).collect();
        let targets = Mat::from_fn(12, 1, |_, _| random.random::<f64>() - 0.5);
        let mut kernel = Kernel::new(vec![0, 1, 1, 1], &points);
        let scales = [0.2, 0.7, 1.3, 2.0, 5.0];
        let mut likelihood = |index: usize, shift: f64| {
            kernel.scales = scales.into();
            kernel.scales[index] *= shift.exp();
            let factor = factorise(&kernel);
            let fit = (targets.transpose() * factor.solve(&targets))[(0, 0)];
            -fit / 2.0 - (0..12).map(|row| factor.L()[(row, row)].ln()).sum::<f64>()
        };
        let numeric = [0, 1, 2, 3, 4].map(|i| (likelihood(i, 1e-5) - likelihood(i, -1e-5)) / 2e-5);
        kernel.scales = scales.into();
        for (exact, numeric) in likelihood_gradient(&kernel, &targets).iter().zip(numeric) {
            assert!((exact - numeric).abs() < 1e-6, "{exact} against {numeric}");
        }
    }
}
