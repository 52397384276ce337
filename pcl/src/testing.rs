//! What the tests of hand-derived gradients share.

use dacd_nn::{Batch, Cpu, Network};
use rand::RngExt;

use crate::Stream;

pub fn random_batch(features: usize, samples: usize, rng: &mut Stream) -> Batch {
    Batch::from_fn(features, samples, |_, _| rng.random_range(-1.0..1.0))
}

/// Checks the gradient that `network` holds against central differences of `loss` by each weight.
///
/// Networks compute in single precision, so the step cannot be tiny, and a few steps cross the kink
/// of a ReLU. The comparison is therefore between whole vectors.
pub fn assert_gradient_of(network: &Cpu, mut loss: impl FnMut(&mut Cpu) -> f64) {
    const STEP: f32 = 1e-3;
    let (weights, mut probe) = (network.weights(), network.clone());
    let (mut error, mut norm) = (0.0, 0.0);
    for (index, gradient) in network.gradient().into_iter().enumerate() {
        let [above, below] = [STEP, -STEP].map(|step| {
            let mut moved = weights.clone();
            moved[index] += step;
            probe.set_weights(&moved);
            loss(&mut probe)
        });
        let slope = (above - below) / f64::from(2.0 * STEP);
        error += (slope - f64::from(gradient)).powi(2);
        norm += slope.powi(2);
    }
    assert!(norm > 1e-6, "the loss is flat, so the check shows nothing");
    assert!((error / norm).sqrt() < 5e-3, "relative error {}", (error / norm).sqrt());
}
