//! The motor's episodes: success, time limit and rewards.

use dacd_envs::{Environment, Motor, Outcome, Reward};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

#[test]
fn setting_the_voltage_to_the_goal_succeeds_in_11_to_15_steps() {
    let (mut motor, mut rng) = (Motor::new(Reward::Sparse), Xoshiro256PlusPlus::seed_from_u64(0));
    for episode in 0..21 * 50 {
        let mut goal = [0.0];
        motor.reset(&mut rng);
        motor.evaluation_goal(episode % 21, &mut rng, &mut goal);
        assert!((goal[0] - (-1.0 + 0.1 * (episode % 21) as f32)).abs() < 1e-6);
        motor.set_goal(&goal);
        assert_eq!(motor.hold(&goal, 10).outcome, Outcome::Running);
        let step = motor.hold(&goal, 5);
        assert_eq!((step.outcome, step.reward), (Outcome::Reached, 10.0));
    }
}

#[test]
fn leaving_the_goal_starts_the_count_again() {
    let mut motor = Motor::new(Reward::Sparse);
    motor.hold(&[0.0], 10);
    motor.step(&[1.0]);
    assert_eq!(motor.hold(&[0.0], 11).outcome, Outcome::Running);
    assert_eq!(motor.hold(&[0.0], 5).outcome, Outcome::Reached);
}

#[test]
fn a_speed_just_outside_the_tolerance_times_out_after_200_steps() {
    let mut motor = Motor::new(Reward::Sparse);
    motor.set_goal(&[0.5]);
    assert_eq!(motor.hold(&[0.474], 199).outcome, Outcome::Running);
    assert_eq!(motor.step(&[0.474]).outcome, Outcome::TimedOut);
}

#[test]
fn the_dense_reward_charges_for_error_and_for_change() {
    let mut motor = Motor::new(Reward::Dense);
    motor.set_goal(&[1.0]);
    let speed: f64 = 24.0 * 0.0541701;
    let expected = -0.1 * (speed - 2.3976024).powi(2) - 0.001 * speed.powi(2);
    assert!((motor.step(&[1.0]).reward - expected).abs() < 1e-7);
}
