//! Bayesian linear regression that learns its noise level, and how large each kind of weight tends to be.

use faer::linalg::solvers::{Llt, Solve};
use faer::{Col, ColRef, Mat, Side};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::Random;
use crate::rprop::most_probable;
use crate::stats::Standard;

/// The mean and standard deviation of the log noise variance, for standardised targets.
const NOISE_PRIOR: (f64, f64) = (-1.0, 2.0);
/// Log hyperparameters, and the log variances they add up to, stay in this range. That keeps the
/// covariance matrix positive definite.
const LOG_RANGE: (f64, f64) = (-10.0, 6.0);

/// A prior on the weights. Each log variance is a constant plus a weighted sum of traits, which are
/// learned, so weights that share a trait grow and shrink together.
#[derive(Debug, Clone, Default)]
pub struct WeightPrior {
    /// Each trait's standard deviation around zero, and where the search for it starts.
    traits: Vec<(f64, f64)>,
    weights: Vec<(f64, Vec<(usize, f64)>)>,
}

impl WeightPrior {
    /// Adds a trait, and returns its index.
    pub fn add_trait(&mut self, sd: f64) -> usize {
        self.traits.push((sd, 0.0));
        self.traits.len() - 1
    }

    /// Adds a trait for a weight that is mostly negligible and now and then large. The search for it
    /// starts high, since the likelihood is too flat around zero to lead there.
    pub fn add_rare_trait(&mut self, sd: f64) -> usize {
        self.traits.push((sd, 2.0 * sd));
        self.traits.len() - 1
    }

    /// Adds the next weight: its variance when all traits are zero, for targets of variance 1, and
    /// its traits, each with its factor.
    pub fn add_weight(&mut self, variance: f64, traits: Vec<(usize, f64)>) {
        self.weights.push((variance.ln(), traits));
    }

    /// Adds a copy of every weight so far, with one more trait and a share of the variance.
    pub fn add_copies(&mut self, share: f64, own: usize) {
        for index in 0..self.weights.len() {
            let (log, traits) = &self.weights[index];
            self.weights.push((log + share.ln(), [traits, &[(own, 1.0)][..]].concat()));
        }
    }

    fn sds(&self, traits: &[f64]) -> Vec<f64> {
        let log = |(base, terms): &(f64, Vec<(usize, f64)>)| {
            base + terms.iter().map(|&(index, factor)| factor * traits[index]).sum::<f64>()
        };
        self.weights.iter().map(|weight| (log(weight).min(LOG_RANGE.1) / 2.0).exp()).collect()
    }
}

/// A fitted model. Its cost is cubic in the number of points, and linear in the number of weights.
pub struct Linear {
    /// The features, each times its weight's standard deviation.
    design: Mat<f64>,
    sds: Vec<f64>,
    factor: Llt<f64>,
    targets: Col<f64>,
    logs: Vec<f64>,
}

impl Linear {
    /// Fits at least one point. Given the [`logs`](Self::logs) of an earlier fit with the same prior,
    /// it keeps those, and is twenty times quicker.
    pub fn fit(prior: &WeightPrior, points: &[Vec<f64>], targets: &[f64], logs: &[f64]) -> Self {
        let standard = Standard::of(targets);
        let targets = Col::from_fn(targets.len(), |row| standard.score(targets[row]));
        let features =
            Mat::from_fn(points.len(), prior.weights.len(), |row, column| points[row][column]);
        let with = |logs: &[f64]| {
            let sds = prior.sds(logs);
            let design = &features * ColRef::from_slice(&sds).as_diagonal();
            let mut covariance = &design * design.transpose();
            (0..points.len()).for_each(|row| covariance[(row, row)] += logs[logs.len() - 1].exp());
            let factor = covariance
                .llt(Side::Lower)
                .expect("the noise floor makes the matrix positive definite");
            Self { design, sds, factor, targets: targets.clone(), logs: logs.into() }
        };
        let priors: Vec<_> =
            prior.traits.iter().map(|&(sd, _)| (0.0, sd)).chain([NOISE_PRIOR]).collect();
        let start = prior.traits.iter().map(|&(_, start)| start).chain([NOISE_PRIOR.0]).collect();
        match logs.len() == priors.len() {
            true => with(logs),
            false => {
                with(&most_probable(start, &priors, LOG_RANGE, |logs| with(logs).gradient(prior)))
            }
        }
    }

    /// The derivatives of the log marginal likelihood by the log hyperparameters. That by a weight's
    /// log variance is half of its squared posterior mean plus its posterior variance, less 1, all
    /// in units of its prior variance.
    fn gradient(&self, prior: &WeightPrior) -> Vec<f64> {
        let alpha = self.factor.solve(&self.targets);
        let (means, mut explained) = (self.design.transpose() * &alpha, self.design.clone());
        self.factor.L().solve_lower_triangular_in_place(&mut explained);
        let mut gradient = vec![0.0; self.logs.len()];
        for ((mean, column), (_, traits)) in
            means.iter().zip(explained.col_iter()).zip(&prior.weights)
        {
            let slope = (mean * mean - column.squared_norm_l2()) / 2.0;
            traits.iter().for_each(|&(index, factor)| gradient[index] += factor * slope);
        }
        let freedom = self.targets.nrows() as f64 - explained.squared_norm_l2();
        gradient[self.logs.len() - 1] =
            (self.noise().powi(2) * alpha.squared_norm_l2() - freedom) / 2.0;
        gradient
    }

    /// The traits, and last the log noise variance.
    pub fn logs(&self) -> &[f64] {
        &self.logs
    }

    /// The standard deviation of the noise. Like the weights, it is for standardised targets.
    pub fn noise(&self) -> f64 {
        (self.logs[self.logs.len() - 1] / 2.0).exp()
    }

    /// The posterior mean of the weights, plus `boldness` times a draw of their error. With 1 that is
    /// a draw from the posterior, made by Matheron's rule.
    pub fn weights(&self, boldness: f64, random: &mut Random) -> Vec<f64> {
        let mut draw = |count, sd: f64| {
            Col::from_fn(count, |_| boldness * sd * random.sample::<f64, _>(StandardNormal))
        };
        let (guess, noise) = (draw(self.sds.len(), 1.0), draw(self.targets.nrows(), self.noise()));
        let misses = &self.targets - &self.design * &guess - noise;
        let weights = guess + self.design.transpose() * self.factor.solve(&misses);
        weights.iter().zip(&self.sds).map(|(weight, sd)| weight * sd).collect()
    }
}
