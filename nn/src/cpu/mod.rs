//! The CPU back end: backpropagation written out over a few vector kernels.
//!
//! Buffers grow on first use and are then kept, so a training loop allocates nothing after one round.

mod denormals;
mod dots;
mod instructions;
mod product;
mod transpose;

use std::ops::Range;

pub use denormals::flushing_denormals;
use dots::{Dots, RowSums};
pub use instructions::Instructions;
use product::{Finish, Product};
use transpose::Transpose;

use crate::batch::{Aligned, LINE};
use crate::shape::Layer;
use crate::{Adam, Batch, Network, Shape, State};

/// A network that runs on the calling thread.
#[derive(Clone, Debug)]
pub struct Cpu {
    instructions: Instructions,
    shape: Shape,
    weights: Aligned,
    gradient: Aligned,
    adam: Adam,
    /// Adam's running mean and mean square of the gradient.
    moments: [Aligned; 2],
    /// The last input, then each layer's output.
    activations: Vec<Batch>,
    /// The loss's gradient by each of `activations`, before its ReLU.
    deltas: Vec<Batch>,
    transposed: Batch,
}

impl Cpu {
    /// Fills `deltas` from the output back to the first layer's output.
    fn backpropagate(&mut self, output_gradient: &Batch) {
        let depth = self.shape.layers.len();
        let output = &self.activations[depth];
        assert_eq!(
            (output_gradient.features(), output_gradient.samples()),
            (output.features(), output.samples()),
            "the gradient must have the size of the last output"
        );
        self.deltas[depth].copy_from(output_gradient);
        for index in (1..depth).rev() {
            self.propagate(index, 0..self.shape.layers[index].inputs);
        }
    }

    /// Carries a layer's delta back to some of its input `features`.
    fn propagate(&mut self, index: usize, features: Range<usize>) {
        let layer = &self.shape.layers[index];
        let (before, after) = self.deltas.split_at_mut(index + 1);
        let (result, delta) = (&mut before[index], &after[0]);
        result.resize(features.len(), delta.samples());
        self.instructions.run(Product {
            rows: features.len(),
            depth: layer.outputs,
            columns: delta.padded_samples(),
            left: &self.weights[layer.matrix.clone()][features.start * layer.outputs..],
            left_row_stride: layer.outputs,
            left_depth_stride: 1,
            right: delta.raw(),
            right_stride: delta.stride(),
            result_stride: result.stride(),
            result: result.raw_mut(),
            finish: match index {
                0 => Finish::Nothing,
                _ => Finish::Mask(self.activations[index].raw()),
            },
        });
    }

    /// Turns a layer's delta into the gradient of its matrix and biases.
    fn layer_gradient(&mut self, index: usize) {
        let Layer { inputs, outputs, matrix, biases } = self.shape.layers[index].clone();
        let (input, delta) = (&self.activations[index], &self.deltas[index + 1]);
        self.instructions.run(RowSums { source: delta, result: &mut self.gradient[biases] });
        let result = &mut self.gradient[matrix];
        if outputs < LINE || input.samples() == 0 {
            return self.instructions.run(Dots { left: input, right: delta, result });
        }
        self.instructions.run(Transpose { source: delta, result: &mut self.transposed });
        self.instructions.run(Product {
            rows: inputs,
            depth: input.samples(),
            columns: outputs,
            left: input.raw(),
            left_row_stride: input.stride(),
            left_depth_stride: 1,
            right: self.transposed.raw(),
            right_stride: self.transposed.stride(),
            result,
            result_stride: outputs,
            finish: Finish::Nothing,
        });
    }
}

impl Network for Cpu {
    type Device = Instructions;

    fn new(instructions: Instructions, shape: &Shape, weights: &[f32]) -> Self {
        let mut network = Self {
            instructions,
            shape: shape.clone(),
            weights: Aligned::default(),
            gradient: Aligned::default(),
            adam: Adam::default(),
            moments: Default::default(),
            activations: vec![Batch::default(); shape.layers.len() + 1],
            deltas: vec![Batch::default(); shape.layers.len() + 1],
            transposed: Batch::default(),
        };
        for array in
            [&mut network.weights, &mut network.gradient].into_iter().chain(&mut network.moments)
        {
            array.resize(shape.weight_count());
        }
        network.set_weights(weights);
        network
    }

    fn forward(&mut self, input: &Batch) -> &Batch {
        assert_eq!(input.features(), self.shape.inputs(), "the input must fit the first layer");
        self.activations[0].copy_from(input);
        let depth = self.shape.layers.len();
        for (index, layer) in self.shape.layers.iter().enumerate() {
            let (before, after) = self.activations.split_at_mut(index + 1);
            let (input, output) = (&before[index], &mut after[0]);
            let biases = &self.weights[layer.biases.clone()];
            output.resize(layer.outputs, input.samples());
            self.instructions.run(Product {
                rows: layer.outputs,
                depth: layer.inputs,
                columns: input.padded_samples(),
                left: &self.weights[layer.matrix.clone()],
                left_row_stride: 1,
                left_depth_stride: layer.outputs,
                right: input.raw(),
                right_stride: input.stride(),
                result_stride: output.stride(),
                result: output.raw_mut(),
                finish: if index + 1 < depth {
                    Finish::BiasRelu(biases)
                } else {
                    Finish::Bias(biases)
                },
            });
        }
        &self.activations[depth]
    }

    fn backward(&mut self, output_gradient: &Batch) {
        self.backpropagate(output_gradient);
        for index in 0..self.shape.layers.len() {
            self.layer_gradient(index);
        }
    }

    fn input_gradient(&mut self, output_gradient: &Batch, features: Range<usize>) -> &Batch {
        assert!(features.end <= self.shape.inputs(), "the features must be inputs");
        self.backpropagate(output_gradient);
        self.propagate(0, features);
        &self.deltas[0]
    }

    fn penalise_weights(&mut self, strength: f32) {
        for Layer { matrix, .. } in &self.shape.layers {
            let weights = &self.weights[matrix.clone()];
            for (gradient, weight) in self.gradient[matrix.clone()].iter_mut().zip(weights) {
                *gradient += 2.0 * strength * weight;
            }
        }
    }

    fn adam_step(&mut self, rate: f32) {
        let step = self.adam.step(rate);
        let [means, squares] = &mut self.moments;
        let moments = means.iter_mut().zip(squares.iter_mut());
        let entries = self.weights.iter_mut().zip(moments).zip(self.gradient.iter());
        self.instructions.run(
            #[inline(always)]
            move || {
                for ((weight, (mean, square)), &gradient) in entries {
                    step.apply(weight, mean, square, gradient);
                }
            },
        );
    }

    fn track(&mut self, source: &Self, tau: f32) {
        assert!(self.shape == source.shape, "a target must have its source's shape");
        let pairs = self.weights.iter_mut().zip(source.weights.iter());
        self.instructions.run(
            #[inline(always)]
            move || {
                for (weight, source) in pairs {
                    *weight = (1.0 - tau) * *weight + tau * source;
                }
            },
        );
    }

    fn weights(&self) -> Vec<f32> {
        self.weights.to_vec()
    }

    fn set_weights(&mut self, weights: &[f32]) {
        self.weights.copy_from_slice(weights);
    }

    fn state(&self) -> State {
        let moments = self.moments.each_ref().map(|moment| moment.to_vec());
        State { weights: self.weights(), adam: self.adam, moments }
    }

    fn set_state(&mut self, state: &State) {
        self.set_weights(&state.weights);
        self.adam = state.adam;
        for (own, moment) in self.moments.iter_mut().zip(&state.moments) {
            own.copy_from_slice(moment);
        }
    }

    fn gradient(&self) -> Vec<f32> {
        self.gradient.to_vec()
    }
}
