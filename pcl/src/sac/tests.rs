//! SAC's gradients against finite differences of its losses, written out in double precision.

use dacd_envs::{Outcome, Step};
use dacd_nn::{Cpu, Instructions};
use rand::SeedableRng;

use super::*;
use crate::testing::{assert_gradient_of, random_batch};

const SIZES: Sizes = Sizes { state: 2, goal: 1, action: 2 };
const SAMPLES: usize = 5;

fn settings() -> Settings {
    Settings { sac_layers: vec![8], sac_batch_size: SAMPLES, ..Settings::plain() }
}

/// An agent with random transitions in its batch, and with targets unlike its critics.
fn agent(seed: u64) -> Sac<Cpu> {
    let mut sac =
        Sac::<Cpu>::new(Instructions::default(), SIZES, &settings(), Stream::seed_from_u64(seed));
    sac.transitions = random_batch(sac.layout.len(), SAMPLES, &mut sac.rng);
    sac.transitions[sac.layout.continues].copy_from_slice(&[1.0, 0.0, 1.0, 1.0, 0.0]);
    for target in &mut sac.targets {
        target.set_weights(&Shape::new(5, &[8], 1).random_weights(&mut sac.rng));
    }
    sac
}

/// min Q − α·log π for each sample, with actions from `actor` under the noise that `sac` last drew.
fn soft_values(sac: &Sac<Cpu>, actor: &mut Cpu, critics: &[Cpu; 2], first: usize) -> Vec<f64> {
    let observations = Batch::from_fn(3, SAMPLES, |row, i| sac.transitions[first + row][i]);
    let outputs = actor.forward(&observations);
    let value = |i: usize| {
        let (mut input, mut log_density) =
            (observations.rows().map(|row| row[i]).collect::<Vec<_>>(), 0.0);
        for action in 0..2 {
            let sigma = f64::from(outputs[2 + action][i]).clamp(-20.0, 2.0).exp();
            let noise = f64::from(sac.draw.noise[action][i]);
            let squashed = (f64::from(outputs[action][i]) + sigma * noise).tanh();
            let gaussian = (-noise * noise / 2.0).exp() / (sigma * std::f64::consts::TAU.sqrt());
            log_density += (gaussian / (1.0 - squashed * squashed + 1e-6)).ln();
            input.push(squashed as f32);
        }
        let input = Batch::from_fn(5, 1, |row, _| input[row]);
        let [first, second] = critics.clone().map(|mut critic| critic.forward(&input)[0][0]);
        f64::from(first.min(second)) - 0.2 * log_density
    };
    (0..SAMPLES).map(value).collect()
}

fn assert_actor_gradient(mut sac: Sac<Cpu>) {
    sac.actor_gradient();
    let loss =
        |actor: &mut Cpu| -soft_values(&sac, actor, &sac.critics, 0).iter().sum::<f64>() / 5.0;
    assert_gradient_of(&sac.actor, loss);
}

#[test]
fn the_actor_gradient_matches_finite_differences() {
    for seed in 0..4 {
        let mut sac = agent(seed);
        sac.draw_actions(0);
        assert_actor_gradient(sac);
    }
}

#[test]
fn a_clamped_log_sigma_has_no_gradient() {
    let mut sac = agent(0);
    let mut weights = sac.actor.weights();
    *weights.last_mut().unwrap() = -30.0;
    sac.actor.set_weights(&weights);
    sac.draw_actions(0);
    assert_actor_gradient(sac);
}

#[test]
fn the_critic_gradients_match_finite_differences() {
    let mut sac = agent(0);
    sac.draw_actions(5);
    sac.critic_gradients(0.9);
    let next_values = soft_values(&sac, &mut sac.actor.clone(), &sac.targets, 5);
    let input = Batch::from_fn(5, SAMPLES, |row, i| sac.transitions[row][i]);
    for critic in &sac.critics {
        assert_gradient_of(critic, |critic| {
            let values = &critic.forward(&input)[0];
            let error = |i: usize| {
                let [reward, continues] = [8, 9].map(|row| f64::from(sac.transitions[row][i]));
                f64::from(values[i]) - reward - 0.9 * continues * next_values[i]
            };
            (0..SAMPLES).map(|i| 0.5 * error(i).powi(2)).sum::<f64>() / 5.0
        });
    }
}

#[test]
fn alpha_steers_the_entropy_to_its_target() {
    // A bandit that pays most for the action (0.3, 0.3), so entropy always has a price.
    let mut rng = Stream::seed_from_u64(0);
    let mut replay = Replay::new(SIZES, 1000);
    let actions = random_batch(2, 1000, &mut rng);
    for (&x, &y) in actions[0].iter().zip(&actions[1]) {
        let reward = -f64::from((x - 0.3).powi(2) + (y - 0.3).powi(2));
        replay.push(&[0.0; 3], &[x, y], &[0.0; 3], Step { reward, outcome: Outcome::Reached });
    }
    for target_entropy in [-1.0, 0.5] {
        let settings = Settings { target_entropy, sac_learning_rate: 3e-3, ..Settings::plain() };
        let mut sac = Sac::<Cpu>::new(Instructions::default(), SIZES, &settings, rng.clone());
        (0..5000).for_each(|_| sac.update(&replay, &settings));
        assert!((sac.entropy.get().unwrap() - target_entropy).abs() < 0.1, "{:?}", sac.entropy);
        let best = sac.best_actions(&Batch::new(3, 1));
        assert!(best.rows().all(|row| (row[0] - 0.3).abs() < 0.1), "{best:?}");
    }
}
