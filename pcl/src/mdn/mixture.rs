//! A batch of Gaussian mixtures with diagonal covariance, read from a network's outputs (Bishop, 1994).
//!
//! For K components in D dimensions, the outputs are K logits, K·D means and K·D raw scales.

use dacd_nn::Batch;
use dacd_nn::math::{exp, ln, tanh, vectorised};
use itertools::izip;
use rand::RngExt;

use crate::noise::Noise;
use crate::{HALF_LN_TAU, Stream};

/// log σ = centre + reach·tanh(raw/reach), so σ lies between 0.011 and 4.5 where goals span ±1. The
/// floor stops a component from collapsing onto one point; unlike a clamp, it leaves a gradient.
const LOG_SIGMA_CENTRE: f32 = -1.5;
const LOG_SIGMA_REACH: f32 = 3.0;

pub(super) struct Mixtures {
    components: usize,
    dimensions: usize,
    /// Each component's weight.
    priors: Batch,
    means: Batch,
    log_sigmas: Batch,
    /// 1/σ.
    precisions: Batch,
    /// Each component's responsibility for the points last scored.
    posteriors: Batch,
    /// The log of each prior.
    log_priors: Batch,
    /// Of the points last scored.
    log_density: Vec<f32>,
    sums: Vec<f32>,
}

impl Mixtures {
    pub fn new(components: usize, dimensions: usize, samples: usize) -> Self {
        let per_component = || Batch::new(components, samples);
        let per_axis = || Batch::new(components * dimensions, samples);
        Self {
            components,
            dimensions,
            priors: per_component(),
            means: per_axis(),
            log_sigmas: per_axis(),
            precisions: per_axis(),
            posteriors: per_component(),
            log_priors: per_component(),
            log_density: vec![0.0; samples],
            sums: vec![0.0; samples],
        }
    }

    /// The outputs that a network needs.
    pub fn outputs(&self) -> usize {
        self.components + 2 * self.axes()
    }

    /// Row `component·D + dimension` of the means and scales is one axis.
    fn axes(&self) -> usize {
        self.components * self.dimensions
    }

    /// Reads one mixture from each sample of `outputs`.
    pub fn read(&mut self, outputs: &Batch) {
        let (components, axes) = (self.components, self.axes());
        self.means.set_features(0, outputs, components..components + axes);
        self.priors.set_features(0, outputs, 0..components);
        vectorised(
            #[inline(always)]
            || {
                softmax(&mut self.priors, &mut self.log_density, &mut self.sums);
                for k in 0..components {
                    let inputs = outputs[k].iter().zip(&self.log_density);
                    for (log_prior, (logit, log_total)) in self.log_priors[k].iter_mut().zip(inputs)
                    {
                        *log_prior = logit - log_total;
                    }
                }
                for axis in 0..axes {
                    let results = self.log_sigmas[axis].iter_mut().zip(&mut self.precisions[axis]);
                    for ((log_sigma, precision), raw) in
                        results.zip(&outputs[components + axes + axis])
                    {
                        *log_sigma =
                            LOG_SIGMA_CENTRE + LOG_SIGMA_REACH * tanh(raw / LOG_SIGMA_REACH);
                        *precision = exp(-*log_sigma);
                    }
                }
            },
        );
    }

    /// Draws one point from each mixture.
    pub fn sample(&self, rng: &mut Stream, points: &mut Batch) {
        let mut noise = Noise::new(rng);
        points.rows_mut().for_each(|row| noise.fill(row));
        for i in 0..points.samples() {
            let mut left: f32 = rng.random();
            let passed = (0..self.components - 1).take_while(|&k| {
                left -= self.priors[k][i];
                left >= 0.0
            });
            let first_axis = passed.count() * self.dimensions;
            for (axis, row) in (first_axis..).zip(points.rows_mut()) {
                row[i] = self.means[axis][i] + row[i] / self.precisions[axis][i];
            }
        }
    }

    /// The log density of each point under its mixture.
    pub fn score(&mut self, points: &Batch) -> &[f32] {
        self.posteriors.set_features(0, &self.log_priors, 0..self.components);
        vectorised(
            #[inline(always)]
            || {
                for axis in 0..self.axes() {
                    let log_joint = &mut self.posteriors[axis / self.dimensions];
                    let gaussians =
                        izip!(&self.means[axis], &self.log_sigmas[axis], &self.precisions[axis]);
                    for (log_joint, x, (mean, log_sigma, precision)) in
                        izip!(log_joint, &points[axis % self.dimensions], gaussians)
                    {
                        let z = (x - mean) * precision;
                        *log_joint -= 0.5 * z * z + log_sigma + HALF_LN_TAU;
                    }
                }
                softmax(&mut self.posteriors, &mut self.log_density, &mut self.sums);
            },
        );
        &self.log_density
    }

    /// Adds the gradient of −`weight`·Σ log p(point), by the network's outputs, to `gradient`, and
    /// returns each log p.
    pub fn add_gradient(&mut self, points: &Batch, weight: f32, gradient: &mut Batch) -> &[f32] {
        self.score(points);
        let (components, axes) = (self.components, self.axes());
        for k in 0..components {
            let inputs = self.priors[k].iter().zip(&self.posteriors[k]);
            for (by_logit, (prior, posterior)) in gradient[k].iter_mut().zip(inputs) {
                *by_logit += weight * (prior - posterior);
            }
        }
        for axis in 0..axes {
            let [by_means, by_raws] =
                gradient.disjoint_mut([components + axis, components + axes + axis]);
            let scored =
                izip!(&points[axis % self.dimensions], &self.posteriors[axis / self.dimensions]);
            let gaussians =
                izip!(&self.means[axis], &self.log_sigmas[axis], &self.precisions[axis]);
            for (by_mean, by_raw, (x, posterior), (mean, log_sigma, precision)) in
                izip!(by_means, by_raws, scored, gaussians)
            {
                let z = (x - mean) * precision;
                let slope = 1.0 - ((log_sigma - LOG_SIGMA_CENTRE) / LOG_SIGMA_REACH).powi(2);
                *by_mean -= weight * posterior * z * precision;
                *by_raw += weight * posterior * (1.0 - z * z) * slope;
            }
        }
        &self.log_density
    }
}

/// Turns each sample's logits into probabilities, and writes the log of what normalised them.
#[inline(always)]
fn softmax(logits: &mut Batch, log_totals: &mut [f32], sums: &mut [f32]) {
    log_totals.fill(f32::MIN);
    sums.fill(0.0);
    for row in logits.rows() {
        log_totals.iter_mut().zip(row).for_each(|(largest, logit)| *largest = logit.max(*largest));
    }
    for row in logits.rows_mut() {
        for ((value, largest), sum) in row.iter_mut().zip(&*log_totals).zip(&mut *sums) {
            *value = exp(*value - largest);
            *sum += *value;
        }
    }
    for row in logits.rows_mut() {
        row.iter_mut().zip(&*sums).for_each(|(value, sum)| *value /= sum);
    }
    log_totals.iter_mut().zip(&*sums).for_each(|(largest, &sum)| *largest += ln(sum));
}
