//! Set the step size of a (1+1) evolution strategy as it closes in on the centre of a sphere.

use rand::{RngExt, SeedableRng};
use rand_distr::{ChiSquared, StandardNormal};

use super::{Chance, Episode, Generator, Knob, Problem};

/// Generations in one step.
const GENERATIONS: u32 = 10;
/// Starting distances are log-uniform within this factor of 1.
const START_SPREAD: f64 = 3.0;
/// σ·dimensions/distance at which progress is fastest, in the limit of many dimensions.
const BEST_SCALE: f64 = 1.224;
/// The fall in ln(distance) per generation at that scale, times the dimensions, in the same limit.
const BEST_PROGRESS: f64 = 0.202;
/// The knob reaches this factor above the step size that the farthest start calls for.
const ROOM_ABOVE: f64 = 1.5;
/// And this factor below the last one of an average run from the nearest start, for lucky runs.
const ROOM_BELOW: f64 = 3.0;
const TARGET_SUCCESS_RATE: f64 = 0.2;

/// Each step is ten generations at one step size, and earns the fall in log₁₀(distance).
///
/// The knob is `sigma`. The state is `log_distance`, to base 10, and after the first step
/// `success_rate`, the share of the last step's offspring that were kept. The instance is the
/// starting distance.
#[derive(Clone, Copy, Debug)]
pub struct StepSize {
    /// Of the search space, at least 1.
    pub dimensions: usize,
    /// The length of an episode.
    pub steps: u64,
}

impl StepSize {
    /// The one-fifth success rule: the step size to follow a step at `sigma`.
    ///
    /// Each generation adds (success − ⅕)/√(dimensions + 1) to ln σ, and a step's generations are
    /// applied together. σ shrinks only while the rate is below ⅕, so it trails a falling distance:
    /// in ten dimensions it gets two thirds of the reference's score, and no other damping does
    /// much better.
    pub fn one_fifth(&self, sigma: f64, success_rate: f64) -> f64 {
        let damping = (self.dimensions as f64 + 1.0).sqrt();
        sigma * (f64::from(GENERATIONS) * (success_rate - TARGET_SUCCESS_RATE) / damping).exp()
    }

    fn best_sigma(&self, distance: f64) -> f64 {
        BEST_SCALE * distance / self.dimensions as f64
    }
}

impl Problem for StepSize {
    fn knobs(&self) -> Vec<(String, Knob)> {
        let generations = self.steps as f64 * f64::from(GENERATIONS);
        let shrinkage = (-BEST_PROGRESS * generations / self.dimensions as f64).exp();
        let low = self.best_sigma(shrinkage / START_SPREAD) / ROOM_BELOW;
        vec![("sigma".into(), Knob::LogRange(low, self.best_sigma(START_SPREAD) * ROOM_ABOVE))]
    }

    fn steps(&self) -> Option<u64> {
        Some(self.steps)
    }

    fn start(&self, seed: u64) -> Box<dyn Episode> {
        let mut rng = Generator::seed_from_u64(seed);
        let start = START_SPREAD.powf(rng.random_range(-1.0..1.0));
        Box::new(Descent {
            problem: *self,
            start,
            distance: start,
            success_rate: None,
            step: 0,
            sideways: ChiSquared::new(self.dimensions as f64 - 1.0).ok(),
            rng,
        })
    }

    fn chance(&self) -> Chance {
        Chance::Both
    }
}

/// The sphere looks the same from every side, so the parent's distance is all there is to keep.
struct Descent {
    problem: StepSize,
    start: f64,
    distance: f64,
    success_rate: Option<f64>,
    step: u64,
    /// The squared length of a unit mutation across the line to the centre; none in one dimension.
    sideways: Option<ChiSquared<f64>>,
    rng: Generator,
}

impl Descent {
    /// Whether the offspring replaced its parent.
    fn generation(&mut self, sigma: f64) -> bool {
        let along = self.distance + sigma * self.rng.sample::<f64, _>(StandardNormal);
        let across = self.sideways.map_or(0.0, |sideways| self.rng.sample(sideways));
        let offspring = (along * along + sigma * sigma * across).sqrt();
        let kept = offspring <= self.distance;
        self.distance = self.distance.min(offspring);
        kept
    }
}

impl Episode for Descent {
    fn state(&self) -> Vec<(String, f64)> {
        let mut state = vec![("log_distance".into(), self.distance.log10())];
        state.extend(self.success_rate.map(|rate| ("success_rate".into(), rate)));
        state
    }

    fn step(&mut self, action: &[f64]) -> f64 {
        let before = self.distance;
        let successes = (0..GENERATIONS).filter(|_| self.generation(action[0])).count();
        self.success_rate = Some(successes as f64 / f64::from(GENERATIONS));
        self.step += 1;
        (before / self.distance).log10()
    }

    fn is_over(&self) -> bool {
        self.step >= self.problem.steps
    }

    fn score(&self) -> f64 {
        (self.start / self.distance).log10()
    }

    fn reference(&self) -> Vec<f64> {
        vec![self.problem.best_sigma(self.distance)]
    }

    fn reseed(&mut self, seed: u64) {
        self.rng = Generator::seed_from_u64(seed);
    }
}
