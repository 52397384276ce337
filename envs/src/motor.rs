//! A DC motor whose speed the agent has to hold at a goal by setting the voltage.
//!
//! dI/dt = (V − Kb·ω − R·I)/L and dω/dt = (Kt·I − B·ω)/J, integrated exactly over each step.

use rand::{Rng, RngExt};

use crate::environment::{control, sparse_reward};
use crate::{Environment, Outcome, Reward, Sizes, Snapshot, Step};

/// J, in kg·m².
const INERTIA: f64 = 0.01;
/// B, in N·m·s.
const FRICTION: f64 = 0.1;
/// Kt in N·m/A, which equals Kb in V·s.
const MOTOR_CONSTANT: f64 = 0.01;
/// R, in Ω.
const RESISTANCE: f64 = 1.0;
/// L, in H.
const INDUCTANCE: f64 = 0.5;
const MAX_VOLTS: f64 = 24.0;
const STEP_SECONDS: f64 = 0.5;
const STEP_LIMIT: u32 = 200;

/// The steady speed at full voltage, in rad/s.
const MAX_SPEED: f64 =
    MAX_VOLTS * MOTOR_CONSTANT / (RESISTANCE * FRICTION + MOTOR_CONSTANT * MOTOR_CONSTANT);
/// The steady current at a speed of 1 rad/s, in A.
const CURRENT_PER_SPEED: f64 = FRICTION / MOTOR_CONSTANT;

/// Success is staying this near to the goal, in rad/s, for [`HOLD_STEPS`] steps in a row.
const TOLERANCE: f64 = 0.025 * MAX_SPEED;
const HOLD_STEPS: u32 = 11;
/// −1 to 1 by 0.1.
const EVALUATION_GOALS: usize = 21;

/// The motor. The agent sees only its speed; speeds and goals are shares of the top speed.
///
/// The dense reward is −0.1·(ω − goal)² − 0.001·Δω², in rad/s.
#[derive(Clone, Debug)]
pub struct Motor {
    reward: Reward,
    decay: [[f64; 2]; 2],
    current: f64,
    speed: f64,
    goal: f64,
    steps: u32,
    steps_near_goal: u32,
}

impl Motor {
    /// A motor at rest.
    pub fn new(reward: Reward) -> Self {
        Self {
            reward,
            decay: decay(),
            current: 0.0,
            speed: 0.0,
            goal: 0.0,
            steps: 0,
            steps_near_goal: 0,
        }
    }
}

/// exp(A·Δt), which shrinks the gap between (I, ω) and its steady state over one step.
///
/// Sylvester's formula: A has two distinct real eigenvalues, as the motor is overdamped.
fn decay() -> [[f64; 2]; 2] {
    let [a, b] = [-RESISTANCE / INDUCTANCE, -MOTOR_CONSTANT / INDUCTANCE];
    let [c, d] = [MOTOR_CONSTANT / INERTIA, -FRICTION / INERTIA];
    let centre = (a + d) / 2.0;
    let half_gap = ((a - centre).powi(2) + b * c).sqrt();
    let scale = (centre * STEP_SECONDS).exp();
    let even = scale * (half_gap * STEP_SECONDS).cosh();
    let odd = scale * (half_gap * STEP_SECONDS).sinh() / half_gap;
    [[even + odd * (a - centre), odd * b], [odd * c, even + odd * (d - centre)]]
}

impl Environment for Motor {
    fn sizes(&self) -> Sizes {
        Sizes { state: 1, goal: 1, action: 1 }
    }

    fn reset(&mut self, rng: &mut dyn Rng) {
        self.speed = rng.random_range(-MAX_SPEED..MAX_SPEED);
        self.current = CURRENT_PER_SPEED * self.speed;
        (self.steps, self.steps_near_goal) = (0, 0);
    }

    fn set_goal(&mut self, goal: &[f32]) {
        self.goal = f64::from(goal[0]) * MAX_SPEED;
    }

    fn observe(&self, state: &mut [f32]) {
        state[0] = (self.speed / MAX_SPEED) as f32;
    }

    fn step(&mut self, action: &[f32]) -> Step {
        let steady_speed = control(action[0]) * MAX_SPEED;
        let steady = [CURRENT_PER_SPEED * steady_speed, steady_speed];
        let gap = [self.current - steady[0], self.speed - steady[1]];
        let speed_before = self.speed;
        [self.current, self.speed] =
            [0, 1].map(|i| steady[i] + self.decay[i][0] * gap[0] + self.decay[i][1] * gap[1]);

        let error = self.speed - self.goal;
        self.steps += 1;
        self.steps_near_goal = if error.abs() <= TOLERANCE { self.steps_near_goal + 1 } else { 0 };
        let reached = self.steps_near_goal >= HOLD_STEPS;
        let reward = match self.reward {
            Reward::Sparse => sparse_reward(reached),
            Reward::Dense => -0.1 * error.powi(2) - 0.001 * (self.speed - speed_before).powi(2),
        };
        Step { reward, outcome: Outcome::of(reached, self.steps >= STEP_LIMIT) }
    }

    fn admits(&self, goal: &[f32]) -> bool {
        goal[0].abs() <= 1.0 && self.distance(goal) > TOLERANCE
    }

    fn distance(&self, goal: &[f32]) -> f64 {
        (f64::from(goal[0]) * MAX_SPEED - self.speed).abs()
    }

    fn evaluation_goals(&self) -> usize {
        EVALUATION_GOALS
    }

    fn evaluation_goal(&self, index: usize, _: &mut dyn Rng, goal: &mut [f32]) {
        goal[0] = 2.0 * index as f32 / (EVALUATION_GOALS - 1) as f32 - 1.0;
    }

    fn snapshot(&self) -> Snapshot {
        let numbers = [self.current, self.speed, self.goal].map(|number| [number, 0.0]);
        (numbers, [self.steps, self.steps_near_goal])
    }

    fn restore(&mut self, (numbers, counters): Snapshot) {
        [self.current, self.speed, self.goal] = numbers.map(|[number, _]| number);
        [self.steps, self.steps_near_goal] = counters;
    }

    fn uniform_goal(&self, rng: &mut dyn Rng, goal: &mut [f32]) {
        goal[0] = rng.random_range(-1.0..=1.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_step_matches_the_matrix_exponential() {
        // Each case sets one of I, ω and V to 1, and so reads one column of the exact step.
        let cases = [
            ([1.0, 0.0, 0.0], [0.3675325517, 0.0451123738]),
            ([0.0, 1.0, 0.0], [-0.0009022475, 0.0066335611]),
            ([0.0, 0.0, 1.0], [24.0 * 0.6319257473, 24.0 * 0.0541701]),
        ];
        for ([current, speed, action], expected) in cases {
            let mut motor = Motor { current, speed, ..Motor::new(Reward::Dense) };
            motor.step(&[action as f32]);
            assert!((motor.current - expected[0]).abs() < 1e-8, "{motor:?}");
            assert!((motor.speed - expected[1]).abs() < 1e-8, "{motor:?}");
        }
    }

    #[test]
    fn full_voltage_settles_at_the_top_speed() {
        let mut motor = Motor::new(Reward::Dense);
        motor.hold(&[1.0], 100);
        assert!((motor.speed - 2.3976024).abs() < 1e-7);
    }
}
