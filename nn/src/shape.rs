//! A network's layer widths, and where each layer lies in its flat array of weights.

use std::ops::Range;

use rand::{Rng, RngExt};

/// The widths of a perceptron with ReLU hidden layers and a linear output.
///
/// Its weights are one flat array. Each layer in turn has a matrix, with one row of outputs for each
/// input, and then its biases.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub(crate) layers: Vec<Layer>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layer {
    pub(crate) inputs: usize,
    pub(crate) outputs: usize,
    pub(crate) matrix: Range<usize>,
    pub(crate) biases: Range<usize>,
}

impl Shape {
    /// The shape with these widths. `hidden` may be empty.
    ///
    /// # Panics
    /// If a width is 0.
    pub fn new(inputs: usize, hidden: &[usize], outputs: usize) -> Self {
        let widths = [&[inputs], hidden, &[outputs]].concat();
        assert!(!widths.contains(&0), "every layer needs a unit, but the widths are {widths:?}");
        let mut end = 0;
        let layers = widths.windows(2).map(|pair| {
            let (inputs, outputs) = (pair[0], pair[1]);
            let matrix = end..end + inputs * outputs;
            end = matrix.end + outputs;
            Layer { inputs, outputs, biases: matrix.end..end, matrix }
        });
        Self { layers: layers.collect() }
    }

    /// The number of input features.
    pub fn inputs(&self) -> usize {
        self.layers[0].inputs
    }

    /// The number of output features.
    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].outputs
    }

    /// The number of weights, biases included.
    pub fn weight_count(&self) -> usize {
        self.layers[self.layers.len() - 1].biases.end
    }

    /// Starting weights, uniform in ±1/√inputs for each layer, as in PyTorch's `Linear`.
    pub fn random_weights(&self, rng: &mut impl Rng) -> Vec<f32> {
        let mut weights = Vec::with_capacity(self.weight_count());
        for layer in &self.layers {
            let bound = (layer.inputs as f32).sqrt().recip();
            weights.resize_with(layer.biases.end, || rng.random_range(-bound..bound));
        }
        weights
    }
}
