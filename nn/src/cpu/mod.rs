//! The CPU back end: backpropagation written out over a few vector kernels.
//!
//! Inside a network each sample is a row, so that a unit which ReLU has zeroed skips a whole row of
//! weights. Buffers grow on first use and are then kept, so a training loop allocates nothing after
//! one round.

mod denormals;
mod dots;
mod instructions;
mod lanes;
mod layout;
mod matrix;
mod nonzeros;
mod product;
mod sums;
mod transpose;

use std::ops::Range;

pub use denormals::flushing_denormals;
use dots::Dots;
pub use instructions::Instructions;
use layout::{Layer, Layout};
use matrix::Buffer;
pub(crate) use matrix::Matrix;
use nonzeros::Nonzeros;
use product::{Finish, Product};
use sums::ColumnSums;
use transpose::Transpose;

use crate::batch::Aligned;
use crate::{Adam, Batch, Network, Shape, State};

/// A network that runs on the calling thread.
#[derive(Clone, Debug)]
pub struct Cpu {
    instructions: Instructions,
    layout: Layout,
    weights: Aligned,
    gradient: Aligned,
    adam: Adam,
    /// Adam's running mean and mean square of the gradient.
    moments: [Aligned; 2],
    /// The last input, with a row for each feature.
    input: Buffer,
    /// Each hidden layer's last output.
    hidden: Vec<Buffer>,
    /// The loss's gradient by each layer's output, before its ReLU.
    deltas: Vec<Buffer>,
    /// For a matrix of weights or their gradient, transposed.
    spare: Buffer,
    nonzeros: Nonzeros,
    output: Batch,
    input_gradient: Batch,
}

impl Cpu {
    /// Fills `deltas`, from the last layer back to the first.
    fn backpropagate(&mut self, output_gradient: &Batch) {
        assert_eq!(
            (output_gradient.features(), output_gradient.samples()),
            (self.output.features(), self.output.samples()),
            "the gradient must have the size of the last output"
        );
        self.deltas[self.hidden.len()].transpose(self.instructions, output_gradient.matrix());
        for (index, hidden) in self.hidden.iter().enumerate().rev() {
            let (hidden, above) = (hidden.matrix(), &self.layout.layers[index + 1]);
            let (before, after) = self.deltas.split_at_mut(index + 1);
            self.instructions.run(Product {
                left: after[0].matrix(),
                transposed: false,
                right: by_output(self.instructions, above, &self.weights, &mut self.spare),
                result: before[index].resize(hidden.rows, hidden.columns),
                finish: Finish::Mask(hidden.values),
                nonzeros: &mut self.nonzeros,
            });
        }
    }

    /// Turns a layer's delta into the gradient of its matrix and biases.
    fn layer_gradient(&mut self, index: usize) {
        let (layer, delta) = (&self.layout.layers[index], self.deltas[index].matrix());
        let biases = &mut self.gradient[layer.biases.clone()];
        self.instructions.run(ColumnSums { source: delta, result: biases });

        let mut multiply = |left, transposed, right, result: Matrix<&mut [f32]>| {
            let (finish, nonzeros) = (Finish::Nothing, &mut self.nonzeros);
            self.instructions.run(Product { left, transposed, right, result, finish, nonzeros });
        };
        let result = layer.matrix_mut(&mut self.gradient);
        if index == 0 {
            return multiply(self.input.matrix(), false, delta, result);
        }
        let input = self.hidden[index - 1].matrix();
        if layer.by_output {
            return multiply(delta, true, input, result);
        }
        // The delta has more zeros than the input, and skipping those repays a transposition.
        multiply(delta, true, input, self.spare.resize(layer.outputs, layer.inputs));
        self.instructions.run(Transpose { source: self.spare.matrix(), result });
    }
}

/// A layer's matrix with a row for each output, in `spare` unless it is kept that way.
fn by_output<'a>(
    instructions: Instructions,
    layer: &Layer,
    weights: &'a [f32],
    spare: &'a mut Buffer,
) -> Matrix<&'a [f32]> {
    let matrix = layer.matrix(weights);
    if layer.by_output { matrix } else { spare.transpose(instructions, matrix) }
}

impl Network for Cpu {
    type Device = Instructions;

    fn new(instructions: Instructions, shape: &Shape, weights: &[f32]) -> Self {
        let layout = Layout::new(shape);
        let mut network = Self {
            instructions,
            weights: layout.zeros(),
            gradient: layout.zeros(),
            adam: Adam::default(),
            moments: [layout.zeros(), layout.zeros()],
            input: Buffer::default(),
            hidden: vec![Buffer::default(); layout.layers.len() - 1],
            deltas: vec![Buffer::default(); layout.layers.len()],
            spare: Buffer::default(),
            nonzeros: Nonzeros::default(),
            output: Batch::default(),
            input_gradient: Batch::default(),
            layout,
        };
        network.set_weights(weights);
        network
    }

    fn forward(&mut self, input: &Batch) -> &Batch {
        let layers = &self.layout.layers;
        assert_eq!(input.features(), layers[0].inputs, "the input must fit the first layer");
        self.input.copy(input);
        let mut below = None;
        for (layer, hidden) in layers.iter().zip(&mut self.hidden) {
            self.instructions.run(Product {
                left: below.unwrap_or(input.matrix()),
                transposed: below.is_none(),
                right: layer.matrix(&self.weights),
                result: hidden.resize(input.samples(), layer.outputs),
                finish: Finish::BiasRelu(&self.weights[layer.biases.clone()]),
                nonzeros: &mut self.nonzeros,
            });
            below = Some(hidden.matrix());
        }
        let last = &layers[layers.len() - 1];
        self.output.resize(last.outputs, input.samples());
        self.instructions.run(Dots {
            left: by_output(self.instructions, last, &self.weights, &mut self.spare),
            // Without a hidden layer, the delta's buffer is free until the backward pass.
            right: below
                .unwrap_or_else(|| self.deltas[0].transpose(self.instructions, input.matrix())),
            biases: Some(&self.weights[last.biases.clone()]),
            result: self.output.matrix_mut(),
        });
        &self.output
    }

    fn backward(&mut self, output_gradient: &Batch) {
        self.backpropagate(output_gradient);
        for index in 0..self.layout.layers.len() {
            self.layer_gradient(index);
        }
    }

    fn input_gradient(&mut self, output_gradient: &Batch, features: Range<usize>) -> &Batch {
        assert!(features.end <= self.layout.layers[0].inputs, "the features must be inputs");
        self.backpropagate(output_gradient);
        let first = &self.layout.layers[0];
        self.input_gradient.resize(features.len(), output_gradient.samples());
        self.instructions.run(Dots {
            left: first.matrix(&self.weights).part(&features, &(0..first.outputs)),
            right: self.deltas[0].matrix(),
            biases: None,
            result: self.input_gradient.matrix_mut(),
        });
        &self.input_gradient
    }

    fn penalise_weights(&mut self, strength: f32) {
        for Layer { matrix, .. } in &self.layout.layers {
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
        assert!(self.layout == source.layout, "a target must have its source's shape");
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
        self.layout.read(&self.weights)
    }

    fn set_weights(&mut self, weights: &[f32]) {
        self.layout.write(weights, &mut self.weights);
    }

    fn state(&self) -> State {
        let moments = self.moments.each_ref().map(|moment| self.layout.read(moment));
        State { weights: self.weights(), adam: self.adam, moments }
    }

    fn set_state(&mut self, state: &State) {
        self.set_weights(&state.weights);
        self.adam = state.adam;
        for (own, moment) in self.moments.iter_mut().zip(&state.moments) {
            self.layout.write(moment, own);
        }
    }

    fn gradient(&self) -> Vec<f32> {
        self.layout.read(&self.gradient)
    }
}
