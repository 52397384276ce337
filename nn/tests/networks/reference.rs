//! A perceptron in plain loops and double precision, and random problems to compare on.

use dacd_nn::{Batch, Network, Shape};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A network, a batch, and the loss Σ `output_gradient`·output.
pub struct Problem {
    widths: Vec<usize>,
    pub shape: Shape,
    pub weights: Vec<f32>,
    pub input: Batch,
    pub output_gradient: Batch,
}

/// What a forward and a backward pass give. Batches are flattened sample by sample.
#[derive(PartialEq)]
pub struct Answer {
    pub outputs: Vec<f64>,
    pub weight_gradient: Vec<f64>,
    pub input_gradient: Vec<f64>,
}

impl Problem {
    pub fn new(widths: &[usize], samples: usize) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(samples as u64);
        let last = widths.len() - 1;
        let shape = Shape::new(widths[0], &widths[1..last], widths[last]);
        let weights = shape.random_weights(&mut rng);
        let [input, output_gradient] = [widths[0], widths[last]]
            .map(|features| Batch::from_fn(features, samples, |_, _| rng.random_range(-1.0..1.0)));
        Self { widths: widths.to_vec(), shape, weights, input, output_gradient }
    }

    /// Sizes on both sides of every vector width and tile size.
    pub fn assorted() -> impl Iterator<Item = Self> {
        let widths: [&[usize]; 7] = [
            &[1, 1],
            &[3, 17],
            &[8, 32, 32, 1],
            &[6, 15, 16, 30],
            &[2, 7, 1, 9, 4],
            &[5, 100, 65, 47, 2],
            &[4, 256, 200, 3],
        ];
        let batches = [1, 5, 16, 33, 64, 113, 200];
        widths.into_iter().flat_map(move |widths| batches.map(|samples| Self::new(widths, samples)))
    }

    /// Random sizes, with anything from none to nearly all of the units silent, and of the samples
    /// left out of the loss.
    pub fn sparse(seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let widths: Vec<usize> =
            (0..rng.random_range(2..6)).map(|_| rng.random_range(1..150)).collect();
        let mut problem = Self::new(&widths, rng.random_range(1..280));
        let [silent, left_out] = [(); 2].map(|()| rng.random());
        let mut end = 0;
        for pair in widths[..widths.len() - 1].windows(2) {
            end += (pair[0] + 1) * pair[1];
            for bias in &mut problem.weights[end - pair[1]..end] {
                *bias -= f32::from(rng.random_bool(silent));
            }
        }
        for sample in 0..problem.input.samples() {
            if rng.random_bool(left_out) {
                problem.output_gradient.rows_mut().for_each(|row| row[sample] = 0.0);
            }
        }
        problem
    }

    pub fn network<N: Network>(&self, device: N::Device) -> N {
        N::new(device, &self.shape, &self.weights)
    }

    /// The answer of a back end. It leaves `network` ready for an Adam step.
    pub fn solve(&self, network: &mut impl Network) -> Answer {
        let outputs = flatten(network.forward(&self.input));
        let input_gradient =
            flatten(network.input_gradient(&self.output_gradient, 0..self.widths[0]));
        network.backward(&self.output_gradient);
        Answer { outputs, weight_gradient: widen(&network.gradient()), input_gradient }
    }

    /// The answer of plain backpropagation, one sample at a time.
    pub fn reference(&self, weights: &[f64], inputs: &[f64]) -> Answer {
        let mut answer = Answer {
            outputs: vec![],
            weight_gradient: vec![0.0; weights.len()],
            input_gradient: vec![],
        };
        for (sample, input) in inputs.chunks(self.widths[0]).enumerate() {
            // Each layer's input ends in a 1, which makes its biases one more row of its matrix.
            let (mut layer_inputs, mut values, mut start) = (vec![], input.to_vec(), 0);
            for (layer, &width) in self.widths[1..].iter().enumerate() {
                let rectified =
                    values.iter().map(|&value| if layer == 0 { value } else { value.max(0.0) });
                let input: Vec<f64> = rectified.chain([1.0]).collect();
                let unit = |j| {
                    input.iter().enumerate().map(|(i, x)| x * weights[start + i * width + j]).sum()
                };
                values = (0..width).map(unit).collect();
                start += input.len() * width;
                layer_inputs.push(input);
            }
            answer.outputs.extend(values);

            let mut delta: Vec<f64> =
                self.output_gradient.rows().map(|row| row[sample].into()).collect();
            for (layer, input) in layer_inputs.iter().enumerate().rev() {
                start -= input.len() * delta.len();
                let mut below = vec![0.0; input.len()];
                for (i, &x) in input.iter().enumerate() {
                    for (j, d) in delta.iter().enumerate() {
                        let index = start + i * delta.len() + j;
                        answer.weight_gradient[index] += x * d;
                        below[i] += if layer == 0 || x > 0.0 { weights[index] * d } else { 0.0 };
                    }
                }
                below.pop();
                delta = below;
            }
            answer.input_gradient.extend(delta);
        }
        answer
    }
}

impl Answer {
    #[track_caller]
    pub fn assert_close_to(&self, expected: &Self) {
        assert_close(&self.outputs, &expected.outputs);
        assert_close(&self.weight_gradient, &expected.weight_gradient);
        assert_close(&self.input_gradient, &expected.input_gradient);
    }
}

pub fn widen(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

pub fn flatten(batch: &Batch) -> Vec<f64> {
    (0..batch.samples()).flat_map(|i| batch.rows().map(move |row| row[i].into())).collect()
}

/// Allows for single-precision rounding, relative to the largest entry.
#[track_caller]
pub fn assert_close(values: &[f64], expected: &[f64]) {
    assert_eq!(values.len(), expected.len());
    let scale = expected.iter().fold(1e-2, |largest, value| value.abs().max(largest));
    for (index, (value, expected)) in values.iter().zip(expected).enumerate() {
        assert!((value - expected).abs() <= 2e-5 * scale, "entry {index}: {value}, not {expected}");
    }
}
