//! The mixture density network p(g | s, a): where the agent gets to later, from state s and action a.

mod mixture;
#[cfg(test)]
mod tests;

use dacd_envs::{Environment, Sizes};
use dacd_nn::{Batch, Network, Shape, State};
use mixture::Mixtures;
use serde::{Deserialize, Serialize};

use crate::average::{Average, mean};
use crate::replay::Replay;
use crate::{Settings, Stream, Streams};

/// The model trains on this many of the latest transitions, so that it follows the present policy.
const WINDOW: usize = 3000;
/// The updates that the likelihood is averaged over.
const METRIC_SPAN: u32 = 20;

pub(crate) struct Mdn<N> {
    network: N,
    rng: Stream,
    pub log_likelihood: Average,

    // Buffers for training.
    inputs: Batch,
    reached: Batch,
    uniform_goals: Batch,
    goal: Vec<f32>,
    mixtures: Mixtures,
    gradient: Batch,

    // Buffers for one prediction, which is repeated for each candidate goal.
    query: Batch,
    repeated_outputs: Batch,
    prediction: Mixtures,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    network: State,
    log_likelihood: Average,
    rng: Stream,
}

impl<N: Network> Mdn<N> {
    pub fn new(device: N::Device, sizes: Sizes, settings: &Settings, mut rng: Stream) -> Self {
        let batch = settings.mdn_batch_size;
        let mixtures = Mixtures::new(settings.mdn_mixtures, sizes.goal, batch);
        let shape =
            Shape::new(sizes.state + sizes.action, &settings.mdn_layers, mixtures.outputs());
        Self {
            network: N::new(device, &shape, &shape.random_weights(&mut rng)),
            rng,
            log_likelihood: Average::new(METRIC_SPAN),
            inputs: Batch::new(shape.inputs(), batch),
            reached: Batch::new(sizes.goal, batch),
            uniform_goals: Batch::new(sizes.goal, batch),
            goal: vec![0.0; sizes.goal],
            mixtures,
            gradient: Batch::new(shape.outputs(), batch),
            query: Batch::new(shape.inputs(), 1),
            repeated_outputs: Batch::new(shape.outputs(), settings.samples),
            prediction: Mixtures::new(settings.mdn_mixtures, sizes.goal, settings.samples),
        }
    }

    pub fn save(&self) -> Saved {
        let (network, rng) = (self.network.state(), self.rng.clone());
        Saved { network, log_likelihood: self.log_likelihood, rng }
    }

    pub fn load(&mut self, saved: Saved, streams: Streams) {
        self.network.set_state(&saved.network);
        self.log_likelihood = saved.log_likelihood;
        streams.settle(&mut self.rng, saved.rng);
    }

    pub fn is_finite(&self) -> bool {
        self.network.is_finite()
    }

    /// One gradient step on recent transitions.
    pub fn update(&mut self, replay: &Replay, environment: &dyn Environment, settings: &Settings) {
        replay.sample_futures(WINDOW, &mut self.rng, &mut self.inputs, &mut self.reached);
        if settings.lambda3 > 0.0 {
            for sample in 0..self.uniform_goals.samples() {
                environment.uniform_goal(&mut self.rng, &mut self.goal);
                self.uniform_goals.set_sample(sample, &self.goal);
            }
        }
        self.loss_gradient(settings);
        self.network.adam_step(settings.mdn_learning_rate as f32);
    }

    /// The loss is −λ1·mean log p(reached) + λ2·‖W‖² + λ3·KL(q‖p), with q uniform over the task's goals.
    /// That KL is −E_q[log p] plus a constant, and one draw from q for each sample estimates it.
    fn loss_gradient(&mut self, settings: &Settings) {
        let per_sample = |lambda: f64| lambda as f32 / self.inputs.samples() as f32;
        self.mixtures.read(self.network.forward(&self.inputs));
        self.gradient.rows_mut().for_each(|row| row.fill(0.0));
        let fit = self.mixtures.add_gradient(
            &self.reached,
            per_sample(settings.lambda1),
            &mut self.gradient,
        );
        self.log_likelihood.add(mean(fit));
        if settings.lambda3 > 0.0 {
            self.mixtures.add_gradient(
                &self.uniform_goals,
                per_sample(settings.lambda3),
                &mut self.gradient,
            );
        }
        self.network.backward(&self.gradient);
        if settings.lambda2 > 0.0 {
            self.network.penalise_weights(settings.lambda2 as f32);
        }
    }

    /// Predicts p(· | `state`, `action`), for `sample` and `score` to use.
    pub fn condition(&mut self, state: &[f32], action: &[f32]) {
        self.query.set_sample(0, state.iter().chain(action));
        let outputs = self.network.forward(&self.query);
        for (row, output) in self.repeated_outputs.rows_mut().zip(outputs.rows()) {
            row.fill(output[0]);
        }
        self.prediction.read(&self.repeated_outputs);
    }

    /// Draws `samples` goals from the prediction.
    pub fn sample(&self, rng: &mut Stream, goals: &mut Batch) {
        self.prediction.sample(rng, goals);
    }

    /// The log density of `samples` goals under the prediction.
    pub fn score(&mut self, goals: &Batch) -> &[f32] {
        self.prediction.score(goals)
    }
}
