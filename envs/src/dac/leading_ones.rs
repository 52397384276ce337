//! Choose how many bits a randomised local search flips, as it maximises a string's leading ones.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::{Chance, Episode, Generator, Knob, Problem};

const FLIPS: [usize; 5] = [1, 2, 4, 8, 16];

/// Each step flips that many distinct bits, keeps the result unless it is worse, and earns −1.
///
/// The knob is `flips` and the state is `fitness`, the number of leading ones. An episode ends at
/// the optimum or after 0.8·n² evaluations: several flips at once can never mend the last bit.
#[derive(Clone, Copy, Debug)]
pub struct LeadingOnes {
    /// n, the length of the string, at least 1.
    pub bits: usize,
}

impl LeadingOnes {
    /// The mean time to the optimum, with no cut-off, when `flips` maps fitness to bits flipped.
    /// It is infinite if the search can get stuck.
    ///
    /// The bits after the first zero stay uniform, so each fitness is visited with probability ½.
    pub fn expected_evaluations(&self, flips: impl Fn(usize) -> usize) -> f64 {
        (0..self.bits).map(|fitness| 0.5 / self.improvement(fitness, flips(fitness))).sum()
    }

    /// The probability of flipping the first zero and none of the ones before it.
    fn improvement(&self, fitness: usize, flips: usize) -> f64 {
        let n = self.bits;
        if fitness + flips > n {
            return 0.0;
        }
        let spared: f64 = (1..flips).map(|j| (n - fitness - j) as f64 / (n - j) as f64).product();
        flips as f64 / n as f64 * spared
    }

    fn cut_off(&self) -> usize {
        4 * self.bits * self.bits / 5
    }
}

impl Problem for LeadingOnes {
    fn knobs(&self) -> Vec<(String, Knob)> {
        let possible = FLIPS.into_iter().filter(|&flips| flips <= self.bits);
        vec![("flips".into(), Knob::Choices(possible.map(|flips| flips as i64).collect()))]
    }

    fn steps(&self) -> Option<u64> {
        None
    }

    fn start(&self, seed: u64) -> Box<dyn Episode> {
        let mut rng = Generator::seed_from_u64(seed);
        let string: Vec<bool> = (0..self.bits).map(|_| rng.random()).collect();
        Box::new(Search {
            problem: *self,
            fitness: leading_ones(&string),
            string,
            positions: (0..self.bits).collect(),
            evaluations: 0,
            rng,
        })
    }

    fn chance(&self) -> Chance {
        Chance::Luck
    }
}

fn leading_ones(string: &[bool]) -> usize {
    string.iter().take_while(|&&bit| bit).count()
}

struct Search {
    problem: LeadingOnes,
    string: Vec<bool>,
    fitness: usize,
    /// Every position once; shuffling a part of it draws distinct bits.
    positions: Vec<usize>,
    evaluations: usize,
    rng: Generator,
}

impl Episode for Search {
    fn state(&self) -> Vec<(String, f64)> {
        vec![("fitness".into(), self.fitness as f64)]
    }

    fn step(&mut self, action: &[f64]) -> f64 {
        let (drawn, _) = self.positions.partial_shuffle(&mut self.rng, action[0] as usize);
        // The offspring is worse exactly if it loses a leading one.
        if drawn.iter().all(|&position| position >= self.fitness) {
            drawn.iter().for_each(|&position| self.string[position] ^= true);
            self.fitness += leading_ones(&self.string[self.fitness..]);
        }
        self.evaluations += 1;
        -1.0
    }

    fn is_over(&self) -> bool {
        self.fitness == self.problem.bits || self.evaluations >= self.problem.cut_off()
    }

    fn score(&self) -> f64 {
        -(self.evaluations as f64)
    }

    fn reference(&self) -> Vec<f64> {
        let odds = |flips| self.problem.improvement(self.fitness, flips);
        // They rise to one peak and fall again.
        let peak = FLIPS.windows(2).take_while(|pair| odds(pair[1]) > odds(pair[0])).count();
        vec![FLIPS[peak] as f64]
    }
}
