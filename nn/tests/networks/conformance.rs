//! What the `Network` trait promises, as one test for each promise.

use dacd_nn::Network;

use crate::reference::{Problem, assert_close, flatten, widen};

/// Declares the suite's tests for a back end on each of some devices.
macro_rules! suite {
    ($network:ty, $devices:expr) => {
        crate::conformance::suite!(
            $network,
            $devices,
            passes_match_plain_backpropagation,
            gradients_match_finite_differences,
            a_pass_leaves_nothing_behind_for_the_next,
            the_input_gradient_is_of_the_chosen_features_only,
            adam_follows_its_published_formula,
            a_copy_of_the_state_takes_the_same_steps,
            the_penalty_spares_the_biases,
            a_target_moves_by_tau,
            a_nan_weight_is_noticed
        );
    };
    ($network:ty, $devices:expr, $($test:ident),+) => {$(
        #[test]
        fn $test() {
            $devices.into_iter().for_each(crate::conformance::$test::<$network>);
        }
    )+};
}
pub(crate) use suite;

pub fn passes_match_plain_backpropagation<N: Network>(device: N::Device) {
    for problem in Problem::assorted() {
        let expected = problem.reference(&widen(&problem.weights), &flatten(&problem.input));
        problem.solve(&mut problem.network::<N>(device)).assert_close_to(&expected);
    }
}

pub fn gradients_match_finite_differences<N: Network>(device: N::Device) {
    let problem = Problem::new(&[3, 18, 7, 2], 19);
    let (weights, inputs) = (widen(&problem.weights), flatten(&problem.input));
    let loss = |weights: &[f64], inputs: &[f64]| -> f64 {
        let outputs = problem.reference(weights, inputs).outputs;
        outputs.iter().zip(flatten(&problem.output_gradient)).map(|(a, b)| a * b).sum()
    };
    let slopes = |point: &[f64], loss: &dyn Fn(&[f64]) -> f64| -> Vec<f64> {
        let moved = |index: usize, step: f64| {
            let mut point = point.to_vec();
            point[index] += step;
            loss(&point)
        };
        (0..point.len()).map(|index| (moved(index, 1e-7) - moved(index, -1e-7)) / 2e-7).collect()
    };
    let answer = problem.solve(&mut problem.network::<N>(device));
    assert_close(&answer.weight_gradient, &slopes(&weights, &|weights| loss(weights, &inputs)));
    assert_close(&answer.input_gradient, &slopes(&inputs, &|inputs| loss(&weights, inputs)));
}

pub fn a_pass_leaves_nothing_behind_for_the_next<N: Network>(device: N::Device) {
    let widths = [4, 20, 9, 3];
    let mut network: N = Problem::new(&widths, 1).network(device);
    for samples in [90, 3, 40, 17, 130] {
        let mut problem = Problem::new(&widths, samples);
        // A batch that shrinks keeps old values in its padding.
        for batch in [&mut problem.input, &mut problem.output_gradient] {
            batch.resize(batch.features(), samples - 1);
        }
        network.set_weights(&problem.weights);
        let expected = problem.reference(&widen(&problem.weights), &flatten(&problem.input));
        problem.solve(&mut network).assert_close_to(&expected);
    }
}

pub fn the_input_gradient_is_of_the_chosen_features_only<N: Network>(device: N::Device) {
    let problem = Problem::new(&[5, 16, 2], 20);
    let mut network: N = problem.network(device);
    let answer = problem.solve(&mut network);
    let expected: Vec<f64> =
        answer.input_gradient.chunks(5).flat_map(|all| &all[2..4]).copied().collect();
    network.forward(&problem.input);
    assert_close(&flatten(network.input_gradient(&problem.output_gradient, 2..4)), &expected);
    assert_eq!(widen(&network.gradient()), answer.weight_gradient);
}

pub fn adam_follows_its_published_formula<N: Network>(device: N::Device) {
    let problem = Problem::new(&[3, 21, 2], 10);
    let mut network: N = problem.network(device);
    let mut weights = widen(&problem.weights);
    let mut moments = vec![(0.0, 0.0); weights.len()];
    for t in 1..=30 {
        let (rate, gradient) = (0.02 / f64::from(t), problem.solve(&mut network).weight_gradient);
        network.adam_step(rate as f32);
        for ((weight, (m, v)), g) in weights.iter_mut().zip(&mut moments).zip(gradient) {
            (*m, *v) = (0.9 * *m + 0.1 * g, 0.999 * *v + 0.001 * g * g);
            let (m, v) = (*m / (1.0 - 0.9_f64.powi(t)), *v / (1.0 - 0.999_f64.powi(t)));
            *weight -= rate * m / (v.sqrt() + 1e-8);
        }
        assert_close(&widen(&network.weights()), &weights);
    }
}

pub fn a_copy_of_the_state_takes_the_same_steps<N: Network>(device: N::Device) {
    let problem = Problem::new(&[3, 21, 2], 10);
    let train = |network: &mut N| {
        for _ in 0..5 {
            problem.solve(network);
            network.adam_step(0.01);
        }
        network.weights()
    };
    let [mut original, mut copy] = [(); 2].map(|()| problem.network::<N>(device));
    train(&mut original);
    copy.set_state(&original.state());
    assert_eq!(train(&mut copy), train(&mut original));
}

pub fn the_penalty_spares_the_biases<N: Network>(device: N::Device) {
    let problem = Problem::new(&[2, 3, 1], 4);
    let mut network: N = problem.network(device);
    let mut expected = problem.solve(&mut network).weight_gradient;
    for index in (0..6).chain(9..12) {
        expected[index] += 2.0 * 0.25 * f64::from(problem.weights[index]);
    }
    network.penalise_weights(0.25);
    assert_close(&widen(&network.gradient()), &expected);
}

pub fn a_target_moves_by_tau<N: Network>(device: N::Device) {
    let [old, new] = [1, 2].map(|samples| Problem::new(&[3, 21, 2], samples));
    let (mut target, source): (N, N) = (old.network(device), new.network(device));
    target.track(&source, 0.25);
    let expected: Vec<f32> =
        old.weights.iter().zip(&new.weights).map(|(a, b)| a + (b - a) / 4.0).collect();
    assert_close(&widen(&target.weights()), &widen(&expected));
    target.track(&source, 1.0);
    assert_eq!(target.weights(), new.weights);
}

pub fn a_nan_weight_is_noticed<N: Network>(device: N::Device) {
    let mut problem = Problem::new(&[3, 4, 1], 2);
    assert!(problem.network::<N>(device).is_finite());
    problem.weights[5] = f32::NAN;
    assert!(!problem.network::<N>(device).is_finite());
}
