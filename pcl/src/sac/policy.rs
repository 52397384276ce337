//! The tanh-squashed Gaussian policy: actions, their log density, and the gradient through both.
//!
//! The actor's outputs are each action's mean μ, then each action's log σ. With noise ε,
//! a = tanh(μ + σ·ε) and log π = Σ −ε²/2 − log σ − ½·ln 2π − ln(1 − a²) (Haarnoja et al., 2018).

use dacd_nn::Batch;
use dacd_nn::math::{exp, ln, tanh, vectorised};
use itertools::izip;

use crate::HALF_LN_TAU;
use crate::noise::Noise;

const MIN_LOG_SIGMA: f32 = -20.0;
const MAX_LOG_SIGMA: f32 = 2.0;
/// Keeps ln(1 − a²) finite where tanh saturates.
const SQUASH_FLOOR: f32 = 1e-6;

/// A batch of actions drawn from the policy.
pub(super) struct Draw {
    pub noise: Batch,
    pub actions: Batch,
    pub log_density: Vec<f32>,
    /// σ·ε.
    offsets: Batch,
    /// 1 where log σ is inside its limits, and 0 where it is clamped and so has no gradient.
    unclamped: Batch,
}

impl Draw {
    pub fn new(actions: usize, samples: usize) -> Self {
        let zeros = || Batch::new(actions, samples);
        let log_density = vec![0.0; samples];
        Self { noise: zeros(), actions: zeros(), log_density, offsets: zeros(), unclamped: zeros() }
    }

    /// Draws new actions from the actor's `outputs`.
    pub fn sample(&mut self, outputs: &Batch, noise: &mut Noise) {
        self.noise.rows_mut().for_each(|row| noise.fill(row));
        let size = self.actions.features();
        self.log_density.fill(0.0);
        for action in 0..size {
            let inputs = izip!(&outputs[action], &outputs[size + action], &self.noise[action]);
            let results = izip!(
                &mut self.actions[action],
                &mut self.offsets[action],
                &mut self.unclamped[action]
            );
            let entries = izip!(inputs, results, &mut self.log_density);
            vectorised(
                #[inline(always)]
                move || {
                    for ((mean, &raw, noise), (a, offset, unclamped), log_density) in entries {
                        let log_sigma = raw.clamp(MIN_LOG_SIGMA, MAX_LOG_SIGMA);
                        *unclamped = f32::from(log_sigma == raw);
                        *offset = exp(log_sigma) * noise;
                        *a = tanh(mean + *offset);
                        let squash = ln(1.0 - *a * *a + SQUASH_FLOOR);
                        *log_density -= 0.5 * noise * noise + log_sigma + HALF_LN_TAU + squash;
                    }
                },
            );
        }
    }

    /// The gradient, by the actor's outputs, of `weight`·Σ log π plus a loss whose gradient by the
    /// actions is `action_gradient`.
    pub fn gradient(&self, weight: f32, action_gradient: &Batch, output_gradient: &mut Batch) {
        let size = self.actions.features();
        for action in 0..size {
            let [by_means, by_log_sigmas] = output_gradient.disjoint_mut([action, size + action]);
            let drawn =
                izip!(&self.actions[action], &self.offsets[action], &self.unclamped[action]);
            for (by_mean, by_log_sigma, by_action, (a, offset, unclamped)) in
                izip!(by_means, by_log_sigmas, &action_gradient[action], drawn)
            {
                let slope = 1.0 - a * a;
                *by_mean = slope * (by_action + weight * 2.0 * a / (slope + SQUASH_FLOOR));
                *by_log_sigma = unclamped * (*by_mean * offset - weight);
            }
        }
    }
}
