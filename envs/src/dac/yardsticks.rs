//! The scores that a learned policy is measured against.

use std::ops::Range;

use rand::{RngExt, SeedableRng};

use super::problem::finish;
use super::{Chance, Generator, Knob, Problem, play};

/// Neighbours on a range's grid are at most a third apart.
const POINTS_PER_DECADE: f64 = 8.0;
/// Episodes that judge a constant on one instance, where luck has a say.
const REHEARSALS: usize = 16;

/// Mean scores over the same seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Yardsticks {
    /// Of the one constant action that does best on these seeds.
    pub best_static: f64,
    /// Of the constant that suits each seed's instance, picked without knowing that seed's luck.
    pub best_static_per_instance: f64,
    /// Of [`Episode::reference`](super::Episode::reference).
    pub reference: f64,
}

impl Yardsticks {
    /// Tries every combination of choices, with a logarithmic grid for each range.
    pub fn of(problem: &dyn Problem, seeds: Range<u64>) -> Self {
        let mean = |score: &dyn Fn(u64) -> f64| {
            seeds.clone().map(score).sum::<f64>() / (seeds.end - seeds.start) as f64
        };
        let hold = |seed, action: &[f64]| finish(problem.start(seed), |_, _| action);
        let actions = constants(problem);

        let (_, best_static) = best(&actions, |action| mean(&|seed| hold(seed, action)));
        let best_static_per_instance = match problem.chance() {
            Chance::Luck => best_static,
            Chance::Instance => mean(&|seed| best(&actions, |action| hold(seed, action)).1),
            Chance::Both => {
                mean(&|seed| hold(seed, best(&actions, |action| rehearse(problem, seed, action)).0))
            }
        };
        let reference = mean(&|seed| play(problem, seed, |_, episode| episode.reference()));
        Self { best_static, best_static_per_instance, reference }
    }
}

/// The total score of a constant on the seed's instance, with other luck than the seed's own.
fn rehearse(problem: &dyn Problem, seed: u64, action: &[f64]) -> f64 {
    let mut luck = Generator::seed_from_u64(seed);
    let rehearsal = |_| {
        let mut episode = problem.start(seed);
        episode.reseed(luck.random());
        finish(episode, |_, _| action)
    };
    (0..REHEARSALS).map(rehearsal).sum()
}

fn best(actions: &[Vec<f64>], score: impl Fn(&[f64]) -> f64) -> (&[f64], f64) {
    let scored = actions.iter().map(|action| (action.as_slice(), score(action)));
    scored.max_by(|a, b| a.1.total_cmp(&b.1)).expect("every knob has a value")
}

fn constants(problem: &dyn Problem) -> Vec<Vec<f64>> {
    problem.knobs().iter().fold(vec![vec![]], |heads, (_, knob)| {
        let ending_in = |value| heads.iter().map(move |head| [head, &[value][..]].concat());
        grid(knob).into_iter().flat_map(ending_in).collect()
    })
}

fn grid(knob: &Knob) -> Vec<f64> {
    match *knob {
        Knob::Choices(ref choices) => choices.iter().map(|&choice| choice as f64).collect(),
        Knob::LogRange(low, high) => {
            let gaps = (POINTS_PER_DECADE * (high / low).log10()).ceil().max(1.0);
            (0..=gaps as u32).map(|i| low * (high / low).powf(f64::from(i) / gaps)).collect()
        }
    }
}
