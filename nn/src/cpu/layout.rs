//! Where the CPU back end keeps each weight: in padded rows, so that kernels see only whole vectors.
//!
//! The padding is zero, gets a gradient of zero, and so stays zero.

use std::ops::Range;

use super::matrix::Matrix;
use crate::Shape;
use crate::batch::{Aligned, LINE, stride};

/// A layer's place in an array of weights, or of their gradients or moments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    /// Whether the matrix has a row for each output, not each input. The last layer of several
    /// does, as it has few outputs.
    pub by_output: bool,
    pub matrix: Range<usize>,
    pub biases: Range<usize>,
}

impl Layer {
    pub fn matrix<'a>(&self, array: &'a [f32]) -> Matrix<&'a [f32]> {
        self.around(&array[self.matrix.clone()])
    }

    pub fn matrix_mut<'a>(&self, array: &'a mut [f32]) -> Matrix<&'a mut [f32]> {
        self.around(&mut array[self.matrix.clone()])
    }

    fn around<Values>(&self, values: Values) -> Matrix<Values> {
        let (rows, columns) =
            if self.by_output { (self.outputs, self.inputs) } else { (self.inputs, self.outputs) };
        Matrix { values, rows, columns, stride: stride(columns) }
    }

    /// The places of its weights, in the order that [`Shape`] describes.
    fn places(&self) -> impl Iterator<Item = usize> {
        let stride = self.around(()).stride;
        let [per_input, per_output] = if self.by_output { [1, stride] } else { [stride, 1] };
        let rows = (0..self.inputs).map(move |i| (self.matrix.start + i * per_input, per_output));
        rows.chain([(self.biases.start, 1)])
            .flat_map(|(start, step)| (0..self.outputs).map(move |j| start + j * step))
    }
}

/// The places of all of a network's layers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    pub layers: Vec<Layer>,
    weight_count: usize,
    len: usize,
}

impl Layout {
    pub fn new(shape: &Shape) -> Self {
        let mut len = 0;
        let layers = shape.layers.iter().enumerate().map(|(index, layer)| {
            let (inputs, outputs) = (layer.inputs, layer.outputs);
            let by_output = index > 0 && index + 1 == shape.layers.len();
            let size = if by_output { outputs * stride(inputs) } else { inputs * stride(outputs) };
            let matrix = len..len + size;
            len = matrix.end + outputs.next_multiple_of(LINE);
            Layer { inputs, outputs, by_output, biases: matrix.end..len, matrix }
        });
        Self { layers: layers.collect(), weight_count: shape.weight_count(), len }
    }

    pub fn zeros(&self) -> Aligned {
        let mut array = Aligned::default();
        array.resize(self.len);
        array
    }

    /// Overwrites an array with `values` in [`Shape`]'s order.
    pub fn write(&self, values: &[f32], array: &mut [f32]) {
        assert_eq!(values.len(), self.weight_count, "the weights must fit the shape");
        // A network that has diverged has NaN in its padding too.
        array.fill(0.0);
        let places = self.layers.iter().flat_map(Layer::places);
        places.enumerate().for_each(|(index, place)| array[place] = values[index]);
    }

    /// An array's values in [`Shape`]'s order.
    pub fn read(&self, array: &[f32]) -> Vec<f32> {
        let mut values = Vec::with_capacity(self.weight_count);
        self.layers.iter().flat_map(Layer::places).for_each(|place| values.push(array[place]));
        values
    }
}
