//! Drawing the process's hyperparameters from their posterior, by Metropolis steps.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::{Mat, Par};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::data::Data;
use super::kernel::LENGTHS;
use crate::Random;

/// Draws that are kept, from the later two thirds of the chain.
const DRAWS: usize = 6;
/// The chain visits each hyperparameter this often, unless that would touch more entries of the
/// covariance matrix than `WORK`.
const SWEEPS: usize = 16;
const WORK: usize = 7_000_000;
/// Steps of a sweep that go to the noise, which may have far to fall.
const NOISE_STEPS: usize = 3;
const LEAST_NOISE: f64 = 1e-6;

/// The prior of an effect's variance, times the number of effects. Together they come to about 1.
const EFFECTS: Prior = Prior(0.15, 2.0);
const MIXING: Prior = Prior(0.5, 1.0);
const NOISE: Prior = Prior(0.3, 1.5);

/// One coordinate's main effect.
#[derive(Debug, Clone, Copy)]
pub(super) struct Effect {
    pub variance: f64,
    /// An index into [`LENGTHS`].
    pub length: usize,
}

#[derive(Debug, Clone)]
pub(super) struct Hyper {
    pub effects: Vec<Effect>,
    /// The kernel's γ: an interaction's variance, over the product of its two effects'.
    pub mixing: f64,
    /// The variance of an observation.
    pub noise: f64,
}

impl Hyper {
    #[inline(always)]
    pub fn covariance(&self, product: f64) -> f64 {
        1.0 + (product - 1.0) * self.mixing.recip()
    }
}

/// A log-normal prior: its median, and the standard deviation of the logarithm.
#[derive(Clone, Copy)]
struct Prior(f64, f64);

impl Prior {
    /// Proposes a fresh draw, or a step that would leave the prior as it is. Either way the
    /// likelihood alone decides.
    fn propose(self, from: f64, random: &mut Random) -> f64 {
        let (Self(median, spread), turn) = (self, [1.0, 0.4f64][random.random_range(0..2)]);
        let kept = (1.0 - turn * turn).sqrt() * (from / median).ln();
        median * (kept + turn * spread * random.sample::<f64, _>(StandardNormal)).exp()
    }
}

struct Likelihood<'a> {
    data: &'a Data,
    lower: Mat<f64>,
    scratch: MemBuffer,
}

impl Likelihood<'_> {
    fn log(&mut self, hyper: &Hyper, products: &[f64]) -> f64 {
        let Self { data, lower, scratch } = self;
        data.covariance(hyper, products, lower);
        let stack = MemStack::new(scratch);
        let (plain, usual) = Default::default();
        if cholesky_in_place(lower.as_mut(), plain, Par::Seq, stack, usual).is_err() {
            return f64::NEG_INFINITY;
        }
        let mut rest = data.targets();
        lower.solve_lower_triangular_in_place(&mut rest);
        let volume: f64 = (0..lower.nrows()).map(|row| lower[(row, row)].ln()).sum();
        let repeats = data.counts.iter().sum::<f64>() - data.counts.len() as f64;
        -volume
            - (rest.squared_norm_l2() + repeats * hyper.noise.ln() + data.scatter / hyper.noise)
                / 2.0
    }
}

pub(super) fn draw(data: &Data, random: &mut Random) -> Vec<Hyper> {
    let (rows, axes) = (data.means.len(), data.columns.len());
    let variance = Prior(EFFECTS.0 / axes.max(1) as f64, EFFECTS.1);

    let first = Effect { variance: 0.5 / axes.max(1) as f64, length: 2 };
    let mut hyper = Hyper { effects: vec![first; axes], mixing: MIXING.0, noise: NOISE.0 };
    let scratch =
        MemBuffer::new(cholesky_in_place_scratch::<f64>(rows, Par::Seq, Default::default()));
    let mut likelihood = Likelihood { data, lower: Mat::zeros(rows, rows), scratch };
    let (mut products, mut changed) = (Vec::new(), Vec::new());
    data.products(&hyper, &mut products);
    let mut height = likelihood.log(&hyper, &products);

    let sweep = axes + 1 + NOISE_STEPS;
    let stride = (SWEEPS * sweep).min(WORK / (rows * rows)).div_ceil(DRAWS * 3 / 2).max(1);
    let mut draws = Vec::new();
    for step in 0..stride * DRAWS * 3 / 2 {
        let mut next = hyper.clone();
        match (step % sweep).checked_sub(NOISE_STEPS) {
            None => {
                next.noise = NOISE.propose(hyper.noise, random).max(LEAST_NOISE);
                changed.clone_from(&products);
            }
            Some(axis) if axis == axes => {
                next.mixing = MIXING.propose(hyper.mixing, random);
                data.products(&next, &mut changed);
            }
            Some(axis) => {
                let effect = &mut next.effects[axis];
                effect.variance = variance.propose(effect.variance, random);
                // The shortest length is half as likely as each other.
                if random.random_bool(0.5) {
                    effect.length = random.random_range(1..2 * LENGTHS.len()) / 2;
                }
                changed.clone_from(&products);
                data.exchange(axis, [&hyper, &next], &mut changed);
            }
        }
        let new = likelihood.log(&next, &changed);
        if random.random::<f64>().ln() < new - height {
            (hyper, height) = (next, new);
            std::mem::swap(&mut products, &mut changed);
        }
        draws.extend(((step + 1) % stride == 0).then(|| hyper.clone()));
    }
    draws.split_off(draws.len() - DRAWS)
}
