//! The replay buffer, and the batches that SAC and the mixture density network draw from it.

use std::borrow::Cow;
use std::ops::Range;

use dacd_envs::{Outcome, Sizes, Step};
use dacd_nn::Batch;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::Stream;

/// Transitions kept, as in Stable-Baselines3. Memory is reserved at once but touched only as it fills.
pub(crate) const CAPACITY: usize = 1_000_000;

/// Where each part lies in a stored transition, and among the features of a sampled batch.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// The state, then the goal.
    pub observation: Range<usize>,
    pub action: Range<usize>,
    pub next_observation: Range<usize>,
    pub reward: usize,
    /// 0 if the next state is terminal, and 1 otherwise.
    pub continues: usize,
}

impl Layout {
    pub fn new(sizes: Sizes) -> Self {
        let observation = 0..sizes.state + sizes.goal;
        let action = observation.end..observation.end + sizes.action;
        let next_observation = action.end..action.end + observation.len();
        let reward = next_observation.end;
        Self { observation, action, next_observation, reward, continues: reward + 1 }
    }

    pub fn len(&self) -> usize {
        self.continues + 1
    }
}

/// A ring of the latest transitions. They are numbered from 0 in the order of their arrival.
pub(crate) struct Replay {
    sizes: Sizes,
    layout: Layout,
    capacity: usize,
    transitions: Vec<f32>,
    /// For each transition of a finished episode, one past the number of that episode's last.
    episode_ends: Vec<usize>,
    episode_start: usize,
    count: usize,
}

/// The transitions of a [`Replay`], which are too many to copy for saving.
#[derive(Serialize, Deserialize)]
pub(crate) struct Saved<'a> {
    transitions: Cow<'a, [f32]>,
    episode_ends: Cow<'a, [usize]>,
    episode_start: usize,
    count: usize,
}

impl Replay {
    pub fn new(sizes: Sizes, capacity: usize) -> Self {
        let layout = Layout::new(sizes);
        Self {
            sizes,
            capacity,
            transitions: Vec::with_capacity(capacity * layout.len()),
            episode_ends: Vec::with_capacity(capacity),
            episode_start: 0,
            count: 0,
            layout,
        }
    }

    pub fn push(
        &mut self,
        observation: &[f32],
        action: &[f32],
        next_observation: &[f32],
        step: Step,
    ) {
        let layout = self.layout.clone();
        if self.count < self.capacity {
            self.transitions.resize((self.count + 1) * layout.len(), 0.0);
            self.episode_ends.push(0);
        }
        let row = &mut self.transitions[self.count % self.capacity * layout.len()..];
        row[layout.observation].copy_from_slice(observation);
        row[layout.action].copy_from_slice(action);
        row[layout.next_observation].copy_from_slice(next_observation);
        row[layout.reward] = step.reward as f32;
        row[layout.continues] = f32::from(step.outcome != Outcome::Reached);
        self.count += 1;

        if step.outcome != Outcome::Running {
            for number in self.episode_start..self.count {
                self.episode_ends[number % self.capacity] = self.count;
            }
            self.episode_start = self.count;
        }
    }

    pub fn save(&self) -> Saved<'_> {
        let Self { transitions, episode_ends, episode_start, count, .. } = self;
        Saved {
            transitions: transitions.into(),
            episode_ends: episode_ends.into(),
            episode_start: *episode_start,
            count: *count,
        }
    }

    pub fn load(&mut self, saved: &Saved) {
        // Copied, so that the room reserved for the rest of the run is kept.
        saved.transitions[..].clone_into(&mut self.transitions);
        saved.episode_ends[..].clone_into(&mut self.episode_ends);
        (self.episode_start, self.count) = (saved.episode_start, saved.count);
    }

    fn slot(&self, slot: usize) -> &[f32] {
        &self.transitions[slot * self.layout.len()..][..self.layout.len()]
    }

    /// Fills `batch` with whole transitions, drawn uniformly with replacement.
    pub fn sample(&self, rng: &mut Stream, batch: &mut Batch) {
        for sample in 0..batch.samples() {
            batch.set_sample(sample, self.slot(rng.random_range(0..self.episode_ends.len())));
        }
    }

    /// Fills `inputs` with states and actions from the latest `window` transitions, and `places` with
    /// where the agent was at a uniformly drawn later time of the same episode.
    pub fn sample_futures(
        &self,
        window: usize,
        rng: &mut Stream,
        inputs: &mut Batch,
        places: &mut Batch,
    ) {
        let oldest = self.count.saturating_sub(window.min(self.capacity));
        for sample in 0..inputs.samples() {
            let number = rng.random_range(oldest..self.count);
            let slot = number % self.capacity;
            let end =
                if number < self.episode_start { self.episode_ends[slot] } else { self.count };
            let (now, later) =
                (self.slot(slot), self.slot(rng.random_range(number..end) % self.capacity));
            inputs.set_sample(
                sample,
                now[..self.sizes.state].iter().chain(&now[self.layout.action.clone()]),
            );
            places.set_sample(
                sample,
                &later[self.layout.next_observation.start..][..self.sizes.goal],
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    /// Room for 20 of 47 transitions, in episodes of 5. Transition t goes from state t to t + 1 by action −t.
    fn wrapped() -> Replay {
        let mut replay = Replay::new(Sizes { state: 1, goal: 1, action: 1 }, 20);
        for t in 0..47_u8 {
            let outcome = match t % 10 {
                4 => Outcome::Reached,
                9 => Outcome::TimedOut,
                _ => Outcome::Running,
            };
            let t = f32::from(t);
            replay.push(&[t, 0.5], &[-t], &[t + 1.0, 0.5], Step { reward: 2.0, outcome });
        }
        replay
    }

    #[test]
    fn samples_are_the_latest_transitions_and_only_reaching_is_terminal() {
        let mut batch = Batch::new(7, 500);
        wrapped().sample(&mut Stream::seed_from_u64(0), &mut batch);
        for (sample, &t) in batch[0].iter().enumerate() {
            let transition: Vec<f32> = batch.rows().map(|row| row[sample]).collect();
            assert_eq!(transition, [t, 0.5, -t, t + 1.0, 0.5, 2.0, f32::from(t % 10.0 != 4.0)]);
        }
        let seen: std::collections::BTreeSet<u8> = batch[0].iter().map(|&t| t as u8).collect();
        assert!(seen.into_iter().eq(27..47));
    }

    #[test]
    fn futures_are_every_later_state_of_the_same_episode() {
        let (mut inputs, mut places) = (Batch::new(2, 2000), Batch::new(1, 2000));
        wrapped().sample_futures(12, &mut Stream::seed_from_u64(0), &mut inputs, &mut places);
        assert!(inputs[0].iter().zip(&inputs[1]).all(|(&state, &action)| action == -state));
        let pairs = inputs[0].iter().zip(&places[0]).map(|(&now, &later)| (now as u8, later as u8));
        let expected =
            (35..47).flat_map(|t| (t + 1..=47.min(t / 5 * 5 + 5)).map(move |later| (t, later)));
        assert!(pairs.collect::<std::collections::BTreeSet<_>>().into_iter().eq(expected));
    }
}
