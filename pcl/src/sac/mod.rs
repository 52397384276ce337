//! Soft actor-critic with twin critics and a learned temperature α, in Stable-Baselines3's order of steps.

mod policy;
#[cfg(test)]
mod tests;

use dacd_envs::Sizes;
use dacd_nn::math::{exp, tanh};
use dacd_nn::{Adam, Batch, Network, Shape, State};
use itertools::izip;
use policy::Draw;
use serde::{Deserialize, Serialize};

use crate::average::{Average, mean};
use crate::noise::Noise;
use crate::replay::{Layout, Replay};
use crate::{Settings, Stream, Streams};

/// The updates that the loss and the entropy are averaged over.
const METRIC_SPAN: u32 = 100;

pub(crate) struct Sac<N> {
    actor: N,
    critics: [N; 2],
    targets: [N; 2],
    temperature: Temperature,
    rng: Stream,
    noise: Noise,
    pub updates: u64,
    pub critic_loss: Average,
    pub entropy: Average,

    // Buffers, kept so that neither acting nor updating allocates.
    layout: Layout,
    transitions: Batch,
    actor_input: Batch,
    critic_input: Batch,
    draw: Draw,
    /// What the critics should output.
    returns: Vec<f32>,
    value_gradients: [Batch; 2],
    action_gradient: Batch,
    policy_gradient: Batch,
    acting_input: Batch,
    acting_draw: Draw,
}

/// α, learned as its logarithm with Adam.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Temperature {
    log_alpha: f32,
    adam: Adam,
    moments: [f32; 2],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    actor: State,
    critics: [State; 2],
    targets: [State; 2],
    temperature: Temperature,
    updates: u64,
    averages: [Average; 2],
    rng: Stream,
    noise: Noise,
}

impl<N: Network> Sac<N> {
    pub fn new(device: N::Device, sizes: Sizes, settings: &Settings, mut rng: Stream) -> Self {
        let (layout, batch) = (Layout::new(sizes), settings.sac_batch_size);
        let actor = Shape::new(layout.observation.end, &settings.sac_layers, 2 * sizes.action);
        let critic = Shape::new(layout.action.end, &settings.sac_layers, 1);
        let critic_weights = [(); 2].map(|()| critic.random_weights(&mut rng));
        let critics = || critic_weights.each_ref().map(|weights| N::new(device, &critic, weights));
        let log_alpha = settings.initial_alpha.ln() as f32;
        Self {
            actor: N::new(device, &actor, &actor.random_weights(&mut rng)),
            critics: critics(),
            targets: critics(),
            temperature: Temperature { log_alpha, ..Temperature::default() },
            noise: Noise::new(&mut rng),
            rng,
            updates: 0,
            critic_loss: Average::new(METRIC_SPAN),
            entropy: Average::new(METRIC_SPAN),
            transitions: Batch::new(layout.len(), batch),
            actor_input: Batch::new(actor.inputs(), batch),
            critic_input: Batch::new(critic.inputs(), batch),
            draw: Draw::new(sizes.action, batch),
            returns: vec![0.0; batch],
            value_gradients: [(); 2].map(|()| Batch::new(1, batch)),
            action_gradient: Batch::new(sizes.action, batch),
            policy_gradient: Batch::new(actor.outputs(), batch),
            acting_input: Batch::new(actor.inputs(), 1),
            acting_draw: Draw::new(sizes.action, 1),
            layout,
        }
    }

    pub fn save(&self) -> Saved {
        Saved {
            actor: self.actor.state(),
            critics: self.critics.each_ref().map(N::state),
            targets: self.targets.each_ref().map(N::state),
            temperature: self.temperature.clone(),
            updates: self.updates,
            averages: [self.critic_loss, self.entropy],
            rng: self.rng.clone(),
            noise: self.noise.clone(),
        }
    }

    pub fn load(&mut self, saved: Saved, streams: Streams) {
        self.actor.set_state(&saved.actor);
        let critics = self.critics.iter_mut().chain(&mut self.targets);
        for (critic, state) in critics.zip(saved.critics.iter().chain(&saved.targets)) {
            critic.set_state(state);
        }
        (self.temperature, self.updates) = (saved.temperature, saved.updates);
        [self.critic_loss, self.entropy] = saved.averages;
        streams.settle(&mut self.rng, saved.rng);
        streams.settle(&mut self.noise, saved.noise);
    }

    pub fn alpha(&self) -> f32 {
        exp(self.temperature.log_alpha)
    }

    pub fn is_finite(&self) -> bool {
        self.actor.is_finite() && self.critics.iter().all(N::is_finite)
    }

    /// Draws an action to explore with.
    pub fn act(&mut self, observation: &[f32], action: &mut [f32]) {
        self.acting_input.set_sample(0, observation);
        self.acting_draw.sample(self.actor.forward(&self.acting_input), &mut self.noise);
        self.acting_draw.actions.get_sample(0, action);
    }

    /// The deterministic policy's actions, tanh(μ).
    pub fn best_actions(&mut self, observations: &Batch) -> Batch {
        let outputs = self.actor.forward(observations);
        Batch::from_fn(self.layout.action.len(), outputs.samples(), |row, i| tanh(outputs[row][i]))
    }

    /// One gradient step for the critics, the actor and α, then the target update.
    pub fn update(&mut self, replay: &Replay, settings: &Settings) {
        let rate = settings.sac_learning_rate as f32;
        replay.sample(&mut self.rng, &mut self.transitions);

        self.draw_actions(self.layout.next_observation.start);
        self.critic_gradients(settings.gamma as f32);
        self.critics.iter_mut().for_each(|critic| critic.adam_step(rate));

        self.draw_actions(self.layout.observation.start);
        self.actor_gradient();
        self.actor.adam_step(rate);

        // α's loss is log α·(entropy − target): α rises while the policy is too sure of itself.
        let entropy = -mean(&self.draw.log_density);
        let Temperature { log_alpha, adam, moments: [average, square] } = &mut self.temperature;
        let surplus = entropy - settings.target_entropy as f32;
        adam.step(settings.alpha_rate() as f32).apply(log_alpha, average, square, surplus);

        for (target, critic) in self.targets.iter_mut().zip(&self.critics) {
            target.track(critic, settings.tau as f32);
        }
        self.entropy.add(entropy);
        self.updates += 1;
    }

    /// Draws actions for the observations that start at feature `first` of the transitions, and makes
    /// both the critics' input.
    fn draw_actions(&mut self, first: usize) {
        let size = self.layout.observation.len();
        self.actor_input.set_features(0, &self.transitions, first..first + size);
        self.draw.sample(self.actor.forward(&self.actor_input), &mut self.noise);
        self.critic_input.set_features(0, &self.actor_input, 0..size);
        self.critic_input.set_features(size, &self.draw.actions, 0..self.layout.action.len());
    }

    /// The loss is ½·Σ mean (Q − y)² over both critics, with y = r + γ·(min Q′ − α·log π) for the
    /// actions just drawn at the next observations.
    fn critic_gradients(&mut self, gamma: f32) {
        let (alpha, samples) = (self.alpha(), self.returns.len());
        let [first, second] =
            self.targets.each_mut().map(|target| &target.forward(&self.critic_input)[0]);
        let rewards = &self.transitions[self.layout.reward];
        let continues = &self.transitions[self.layout.continues];
        let next_values = izip!(first, second, &self.draw.log_density)
            .map(|(first, second, log_density)| first.min(*second) - alpha * log_density);
        for (y, reward, continues, next) in
            izip!(&mut self.returns, rewards, continues, next_values)
        {
            *y = reward + gamma * continues * next;
        }

        self.critic_input.set_features(0, &self.transitions, 0..self.layout.action.end);
        let (share, mut loss) = ((samples as f32).recip(), 0.0);
        for critic in &mut self.critics {
            let values = &critic.forward(&self.critic_input)[0];
            let [gradient, squares] = &mut self.value_gradients;
            for (slope, square, q, y) in
                izip!(&mut gradient[0], &mut squares[0], values, &self.returns)
            {
                (*slope, *square) = (share * (q - y), (q - y).powi(2));
            }
            loss += 0.5 * mean(&squares[0]);
            critic.backward(gradient);
        }
        self.critic_loss.add(loss);
    }

    /// The loss is mean (α·log π − min Q) for the actions just drawn.
    fn actor_gradient(&mut self) {
        let share = (self.returns.len() as f32).recip();
        let [first, second] =
            self.critics.each_mut().map(|critic| &critic.forward(&self.critic_input)[0]);
        let [by_first, by_second] =
            self.value_gradients.each_mut().map(|gradient| &mut gradient[0]);
        for (by_first, by_second, first, second) in izip!(by_first, by_second, first, second) {
            (*by_first, *by_second) = if first <= second { (-share, 0.0) } else { (0.0, -share) };
        }

        let ([first, second], [by_first, by_second]) = (&mut self.critics, &self.value_gradients);
        let first = first.input_gradient(by_first, self.layout.action.clone());
        let second = second.input_gradient(by_second, self.layout.action.clone());
        for (action, sums) in self.action_gradient.rows_mut().enumerate() {
            for (sum, a, b) in izip!(sums, &first[action], &second[action]) {
                *sum = a + b;
            }
        }
        self.draw.gradient(share * self.alpha(), &self.action_gradient, &mut self.policy_gradient);
        self.actor.backward(&self.policy_gradient);
    }
}
