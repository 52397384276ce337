//! Follow sigmoid curves, whose slopes and shifts are the instance, with three levels each.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::{Chance, Episode, Generator, Knob, Problem};

const STEPS: u64 = 10;
/// Level k stands for the height k / `TOP_LEVEL`.
const TOP_LEVEL: i64 = 2;
const MAX_SLOPE: f64 = 2.0;
/// Shifts are normal, in steps.
const SHIFT_MEAN: f64 = 5.0;
const SHIFT_SD: f64 = 2.5;

/// At step t, a curve pays 1 − |σ(slope·(t − shift)) − level/2|. The reward is the product.
///
/// The knobs are `level0`, `level1`, …, and the state is `slope0`, `shift0`, `slope1`, ….
/// With one curve, the best constant scores 6.70 on average and the optimum 9.21.
#[derive(Clone, Copy, Debug)]
pub struct Sigmoid {
    /// The number of curves, from 1 to 5.
    pub dimensions: usize,
    /// The standard deviation of the Gaussian noise on each reward.
    pub noise: f64,
}

impl Problem for Sigmoid {
    fn knobs(&self) -> Vec<(String, Knob)> {
        let levels = Knob::Choices((0..=TOP_LEVEL).collect());
        (0..self.dimensions).map(|index| (format!("level{index}"), levels.clone())).collect()
    }

    fn steps(&self) -> Option<u64> {
        Some(STEPS)
    }

    fn start(&self, seed: u64) -> Box<dyn Episode> {
        let mut rng = Generator::seed_from_u64(seed);
        let curves = (0..self.dimensions).map(|_| Curve::draw(&mut rng)).collect();
        Box::new(Tracking { curves, noise: self.noise, rng, step: 0, score: 0.0 })
    }

    fn chance(&self) -> Chance {
        Chance::Instance
    }
}

struct Curve {
    slope: f64,
    shift: f64,
}

impl Curve {
    fn draw(rng: &mut Generator) -> Self {
        Self {
            slope: rng.random_range(-MAX_SLOPE..MAX_SLOPE),
            shift: SHIFT_MEAN + SHIFT_SD * rng.sample::<f64, _>(StandardNormal),
        }
    }

    /// The fractional level that would earn the whole reward.
    fn ideal_level(&self, step: u64) -> f64 {
        TOP_LEVEL as f64 / (1.0 + (-self.slope * (step as f64 - self.shift)).exp())
    }

    fn reward(&self, step: u64, level: f64) -> f64 {
        1.0 - (self.ideal_level(step) - level).abs() / TOP_LEVEL as f64
    }
}

struct Tracking {
    curves: Vec<Curve>,
    noise: f64,
    rng: Generator,
    step: u64,
    score: f64,
}

impl Episode for Tracking {
    fn state(&self) -> Vec<(String, f64)> {
        let features = |(index, curve): (usize, &Curve)| {
            [(format!("slope{index}"), curve.slope), (format!("shift{index}"), curve.shift)]
        };
        self.curves.iter().enumerate().flat_map(features).collect()
    }

    fn step(&mut self, action: &[f64]) -> f64 {
        assert_eq!(action.len(), self.curves.len(), "an action has one level for each curve");
        let pairs = self.curves.iter().zip(action);
        let reward: f64 = pairs.map(|(curve, &level)| curve.reward(self.step, level)).product();
        self.step += 1;
        self.score += reward;
        reward + self.noise * self.rng.sample::<f64, _>(StandardNormal)
    }

    fn is_over(&self) -> bool {
        self.step >= STEPS
    }

    fn score(&self) -> f64 {
        self.score
    }

    fn reference(&self) -> Vec<f64> {
        self.curves.iter().map(|curve| curve.ideal_level(self.step).round()).collect()
    }
}
