//! The trait that every back end implements, and the optimiser's constants that they share.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Batch, Shape};

/// A whole perceptron with its gradient and optimiser state.
///
/// One training step is [`forward`](Self::forward), [`backward`](Self::backward), then
/// [`adam_step`](Self::adam_step). The caller owns the loss: it turns outputs into their gradient.
/// Sizes that do not fit the shape are bugs in the caller, and panic.
pub trait Network: Send + Sized {
    /// Where the arithmetic runs.
    type Device: Copy + Default;

    /// A network with the given weights, in the order that [`Shape`] describes.
    fn new(device: Self::Device, shape: &Shape, weights: &[f32]) -> Self;

    /// The outputs for `input`. The network remembers this pass until the next.
    fn forward(&mut self, input: &Batch) -> &Batch;

    /// Replaces the weight gradient by that of a loss, summed over the samples, from the loss's
    /// gradient by the last outputs. Each forward pass allows one call.
    fn backward(&mut self, output_gradient: &Batch);

    /// The gradient of a loss by some `features` of the last input. Leaves the weight gradient alone.
    fn input_gradient(&mut self, output_gradient: &Batch, features: Range<usize>) -> &Batch;

    /// Adds the gradient of `strength`·‖W‖², over the matrices but not the biases, after `backward`.
    fn penalise_weights(&mut self, strength: f32);

    /// Moves the weights down the gradient by one step of [`Adam`].
    fn adam_step(&mut self, rate: f32);

    /// Moves every weight the share `tau` of the way to `source`'s: the target-network update.
    fn track(&mut self, source: &Self, tau: f32);

    /// A copy of the weights.
    fn weights(&self) -> Vec<f32>;

    /// Replaces the weights, and keeps the optimiser's state.
    fn set_weights(&mut self, weights: &[f32]);

    /// A copy of all that it has learned.
    fn state(&self) -> State;

    /// Goes on from the state of a network of the same shape, on any back end.
    fn set_state(&mut self, state: &State);

    /// A copy of the gradient that `backward` left, in the order of the weights.
    fn gradient(&self) -> Vec<f32>;

    /// Whether no weight is NaN or infinite.
    fn is_finite(&self) -> bool {
        self.weights().iter().all(|weight| weight.is_finite())
    }
}

/// A network's weights, and its optimiser's state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    pub(crate) weights: Vec<f32>,
    pub(crate) adam: Adam,
    /// The running mean and mean square of each weight's gradient.
    pub(crate) moments: [Vec<f32>; 2],
}

/// The clock of the Adam optimiser (Kingma and Ba, 2015), with PyTorch's default constants.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Adam {
    /// 1 − βᵗ for each moment: the share of its average that real gradients have filled.
    filled: [f64; 2],
}

impl Adam {
    pub(crate) const DECAY: [f64; 2] = [0.9, 0.999];
    pub(crate) const EPSILON: f32 = 1e-8;

    /// Counts one step, and returns the rule to apply to each weight in it.
    pub fn step(&mut self, rate: f32) -> AdamStep {
        for (filled, decay) in self.filled.iter_mut().zip(Self::DECAY) {
            *filled += (1.0 - decay) * (1.0 - *filled);
        }
        AdamStep {
            rate: rate / self.filled[0] as f32,
            unbias: self.filled[1].sqrt().recip() as f32,
        }
    }
}

/// One step of [`Adam`], with the bias corrections worked out.
#[derive(Clone, Copy, Debug)]
pub struct AdamStep {
    pub(crate) rate: f32,
    pub(crate) unbias: f32,
}

impl AdamStep {
    /// Updates one weight, and the running `mean` and mean `square` of its gradient.
    #[inline(always)]
    pub fn apply(self, weight: &mut f32, mean: &mut f32, square: &mut f32, gradient: f32) {
        *mean += (1.0 - Adam::DECAY[0]) as f32 * (gradient - *mean);
        *square += (1.0 - Adam::DECAY[1]) as f32 * (gradient * gradient - *square);
        *weight -= self.rate * *mean / (square.sqrt() * self.unbias + Adam::EPSILON);
    }
}
