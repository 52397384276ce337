//! Double DQN (van Hasselt et al., 2016), trained afresh on all logged steps at each fit. Every
//! parameter has its own outputs, and all share one target (Tavakoli et al., 2018).

use dacd_models::{Random, stats};
use dacd_nn::{Batch, Cpu, Instructions, Network, OnBackend, Shape};
use rand::RngExt;

use super::inputs::{Input, MISSING};
use super::transitions::Transitions;

const HIDDEN: [usize; 2] = [64, 64];
const BATCH: usize = 64;
const DISCOUNT: f32 = 0.99;
/// The learning rate at the first update. It falls to zero by the last.
const RATE: f32 = 3e-3;
/// The share of the way that the target network follows at each update.
const TAU: f32 = 0.05;
/// Updates for each logged step, and the fewest and most in all.
const UPDATES: (usize, usize, usize) = (4, 1000, 8000);

pub(super) fn shape(inputs: usize, levels: usize) -> Shape {
    Shape::new(inputs, &HIDDEN, levels)
}

/// A bin, spread over ±1. A missing value lies below that.
fn scaled(input: &Input, bin: u8) -> f32 {
    if bin == MISSING { -2.0 } else { (2.0 * f32::from(bin) - 1.0) / input.bins() as f32 - 1.0 }
}

/// The value of every parameter's levels in a state.
pub(super) fn values(weights: &[f32], inputs: &[Input], bins: &[u8], levels: usize) -> Vec<f32> {
    let mut network = Cpu::new(Instructions::default(), &shape(inputs.len(), levels), weights);
    let state =
        Batch::from_fn(inputs.len(), 1, |feature, _| scaled(&inputs[feature], bins[feature]));
    network.forward(&state).rows().map(|row| row[0]).collect()
}

/// Training a network, which gives its weights. They serve every back end.
pub(super) struct Training<'a>(pub &'a Transitions, pub &'a mut Random);

impl OnBackend for Training<'_> {
    type Output = Vec<f32>;

    fn on<N: Network>(self, device: N::Device) -> Vec<f32> {
        fit::<N>(device, self.0, self.1)
    }
}

fn fit<N: Network>(device: N::Device, data: &Transitions, random: &mut Random) -> Vec<f32> {
    let shape = shape(data.inputs.len(), data.levels.iter().sum());
    let first = shape.random_weights(random);
    let [mut online, mut target] = [0, 1].map(|_| N::new(device, &shape, &first));
    let batch = |states: [u32; BATCH]| {
        Batch::from_fn(shape.inputs(), BATCH, |feature, sample| {
            scaled(&data.inputs[feature], data.columns[feature][states[sample] as usize])
        })
    };
    let starts =
        data.levels.iter().scan(0, |end, levels| Some(std::mem::replace(end, *end + levels)));
    let heads: Vec<_> =
        starts.zip(&data.levels).map(|(start, levels)| start..start + levels).collect();
    let updates = (UPDATES.0 * data.steps.len()).clamp(UPDATES.1, UPDATES.2);
    for update in 0..updates {
        let drawn: [usize; BATCH] =
            std::array::from_fn(|_| random.random_range(0..data.steps.len()));
        let next = batch(drawn.map(|step| data.steps[step].next.unwrap_or(0)));
        // One network chooses the next action and the other values it, so their errors do not add up.
        let (choices, worths) = (online.forward(&next), target.forward(&next));
        let goal = |sample: usize| {
            let worth = |head: &std::ops::Range<usize>| {
                let best = stats::argmax(head.clone().map(|output| choices[output][sample].into()));
                worths[head.start + best.unwrap_or(0)][sample]
            };
            let ahead = heads.iter().map(worth).sum::<f32>() / heads.len() as f32;
            let step = drawn[sample];
            data.rewards[step] as f32 + data.steps[step].next.map_or(0.0, |_| DISCOUNT * ahead)
        };
        let goals: [f32; BATCH] = std::array::from_fn(goal);
        let values = online.forward(&batch(drawn.map(|step| data.steps[step].state)));
        let mut gradient = Batch::new(shape.outputs(), BATCH);
        for (head, actions) in heads.iter().zip(&data.actions) {
            for (sample, &step) in drawn.iter().enumerate() {
                let output = head.start + usize::from(actions[step]);
                gradient[output][sample] = (values[output][sample] - goals[sample]) / BATCH as f32;
            }
        }
        online.backward(&gradient);
        online.adam_step(RATE * (1.0 - update as f32 / updates as f32));
        target.track(&online, TAU);
    }
    // Weights that diverged could not be written to a file.
    if online.is_finite() { online.weights() } else { first }
}
