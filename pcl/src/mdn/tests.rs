//! The density model against its formula in double precision, and against known distributions.

use dacd_nn::{Cpu, Instructions};
use rand::SeedableRng;

use super::*;
use crate::testing::{assert_gradient_of, random_batch};

const SIZES: Sizes = Sizes { state: 2, goal: 2, action: 1 };

fn model(settings: &Settings) -> Mdn<Cpu> {
    Mdn::new(Instructions::default(), SIZES, settings, Stream::seed_from_u64(1))
}

/// The mean log density of `points` under mixtures of 3 components in 2 dimensions.
fn mean_log_density(outputs: &Batch, points: &Batch) -> f64 {
    let log_density = |i: usize| {
        let output = |row: usize| f64::from(outputs[row][i]);
        let gaussian = |axis: usize| {
            let sigma = (-1.5 + 3.0 * (output(9 + axis) / 3.0).tanh()).exp();
            let z = (f64::from(points[axis % 2][i]) - output(3 + axis)) / sigma;
            (-z * z / 2.0).exp() / (sigma * std::f64::consts::TAU.sqrt())
        };
        let weighted: f64 =
            (0..3).map(|k| output(k).exp() * gaussian(2 * k) * gaussian(2 * k + 1)).sum();
        (weighted / (0..3).map(|k| output(k).exp()).sum::<f64>()).ln()
    };
    (0..points.samples()).map(log_density).sum::<f64>() / points.samples() as f64
}

#[test]
fn each_term_of_the_loss_has_the_gradient_of_finite_differences() {
    for [lambda1, lambda2, lambda3] in
        [[1.0, 0.0, 0.0], [0.0, 0.3, 0.0], [0.0, 0.0, 1.0], [0.9, 0.5, 1.7]]
    {
        let sizes = Settings {
            mdn_layers: vec![8],
            mdn_mixtures: 3,
            mdn_batch_size: 5,
            ..Settings::plain()
        };
        let settings = Settings { lambda1, lambda2, lambda3, ..sizes };
        let mut mdn = model(&settings);
        mdn.inputs = random_batch(3, 5, &mut mdn.rng);
        mdn.reached = random_batch(2, 5, &mut mdn.rng);
        mdn.uniform_goals = random_batch(2, 5, &mut mdn.rng);
        mdn.loss_gradient(&settings);

        let fit = mean_log_density(mdn.network.clone().forward(&mdn.inputs), &mdn.reached);
        assert!((mdn.log_likelihood.get().unwrap() - fit).abs() < 1e-4);
        assert_gradient_of(&mdn.network, |network| {
            // A 3×8 matrix, 8 biases, an 8×15 matrix, 15 biases.
            let weights = network.weights();
            let matrices = weights[..24].iter().chain(&weights[32..152]);
            let outputs = network.forward(&mdn.inputs);
            -lambda1 * mean_log_density(outputs, &mdn.reached)
                + lambda2 * matrices.map(|&weight| f64::from(weight).powi(2)).sum::<f64>()
                - lambda3 * mean_log_density(outputs, &mdn.uniform_goals)
        });
    }
}

#[test]
fn it_learns_two_modes_that_move_with_the_state() {
    // Three times in four the agent ends near (s, 0.5), and otherwise near (s, −0.5).
    let settings = Settings { samples: 4000, mdn_learning_rate: 2e-3, ..Settings::plain() };
    let (mut mdn, mut rng) = (model(&settings), Stream::seed_from_u64(2));
    for _ in 0..3000 {
        mdn.inputs = random_batch(3, 64, &mut rng);
        let noise = random_batch(2, 64, &mut rng);
        mdn.reached = Batch::from_fn(2, 64, |axis, i| {
            0.1 * noise[axis][i] + [mdn.inputs[0][i], if i % 4 == 0 { -0.5 } else { 0.5 }][axis]
        });
        mdn.loss_gradient(&settings);
        mdn.network.adam_step(settings.mdn_learning_rate as f32);
    }

    let mut goals = Batch::new(2, 4000);
    mdn.condition(&[0.6, 0.0], &[0.0]);
    mdn.sample(&mut rng, &mut goals);
    let share_near =
        |mode: f32| goals[1].iter().filter(|y| (*y - mode).abs() < 0.2).count() as f32 / 4000.0;
    assert!((mean(&goals[0]) - 0.6).abs() < 0.05, "{}", mean(&goals[0]));
    assert!((share_near(0.5) - 0.75).abs() < 0.05, "{}", share_near(0.5));
    assert!((share_near(-0.5) - 0.25).abs() < 0.05, "{}", share_near(-0.5));
}
