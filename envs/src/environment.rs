//! What a goal-conditioned learner needs from an environment.

use rand::Rng;

/// A world in which an agent is asked to reach goals.
///
/// States, goals and actions are scaled to about ±1. A state begins with its place in goal space, so
/// any state that was visited can serve as a goal.
pub trait Environment: Send {
    /// The lengths of the slices that the other methods take.
    fn sizes(&self) -> Sizes;

    /// Starts an episode at a random start. Follow it with [`set_goal`](Self::set_goal).
    fn reset(&mut self, rng: &mut dyn Rng);

    /// Sets the goal of this episode.
    fn set_goal(&mut self, goal: &[f32]);

    /// Writes what the agent sees, without the goal.
    fn observe(&self, state: &mut [f32]);

    /// Applies `action` for one time step. Entries are clipped to ±1, and NaN counts as 0.
    fn step(&mut self, action: &[f32]) -> Step;

    /// Whether `goal` is a place the agent can be in, and far enough from where it is to be a task.
    fn admits(&self, goal: &[f32]) -> bool;

    /// The straight distance from the agent to `goal`, in the environment's own unit.
    fn distance(&self, goal: &[f32]) -> f64;

    /// The number of goals on which an agent is evaluated.
    fn evaluation_goals(&self) -> usize;

    /// Writes the evaluation goal with this index, with any noise that the environment adds.
    fn evaluation_goal(&self, index: usize, rng: &mut dyn Rng, goal: &mut [f32]);

    /// Writes a goal drawn uniformly from the task's goals.
    fn uniform_goal(&self, rng: &mut dyn Rng, goal: &mut [f32]);

    /// All that has to be kept of an episode under way.
    fn snapshot(&self) -> Snapshot;

    /// Goes on with the episode that an environment of the same kind was in.
    fn restore(&mut self, snapshot: Snapshot);

    /// Holds `action` for `repeat` time steps, or to the end of the episode, and sums the rewards.
    fn hold(&mut self, action: &[f32], repeat: usize) -> Step {
        let mut total = Step { reward: 0.0, outcome: Outcome::Running };
        for _ in 0..repeat {
            let step = self.step(action);
            total = Step { reward: total.reward + step.reward, ..step };
            if step.outcome != Outcome::Running {
                break;
            }
        }
        total
    }
}

/// An episode under way: the environment's own numbers, and its counters.
pub type Snapshot = ([[f64; 2]; 3], [u32; 2]);

/// The number of entries in each of an environment's vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// In a state.
    pub state: usize,
    /// In a goal.
    pub goal: usize,
    /// In an action.
    pub action: usize,
}

/// What one step brought.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The reward for this step alone.
    pub reward: f64,
    /// Whether the episode goes on.
    pub outcome: Outcome,
}

/// Where an episode stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It goes on.
    Running,
    /// The goal was reached, which ends it.
    Reached,
    /// The step limit cut it short. The last state is not terminal, so a learner bootstraps from it.
    TimedOut,
}

impl Outcome {
    pub(crate) fn of(reached: bool, out_of_time: bool) -> Self {
        match (reached, out_of_time) {
            (true, _) => Self::Reached,
            (false, true) => Self::TimedOut,
            (false, false) => Self::Running,
        }
    }
}

/// How an agent is paid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reward {
    /// 10 on reaching the goal, and nothing otherwise.
    Sparse,
    /// At every step, more when nearer to the goal. Each environment gives its formula.
    Dense,
}

pub(crate) fn sparse_reward(reached: bool) -> f64 {
    if reached { 10.0 } else { 0.0 }
}

/// An action's entry as the physics takes it. A diverged agent's NaN must not reach the state.
pub(crate) fn control(action: f32) -> f64 {
    if action.is_nan() { 0.0 } else { action.clamp(-1.0, 1.0).into() }
}
