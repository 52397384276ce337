//! Standard normal noise for a whole batch, by a Box-Muller transform that vectorises.
//!
//! An update draws hundreds of values, and drawing them one by one would take a twentieth of a run.

use std::f32::consts::PI;

use dacd_nn::math::{ln, sin, vectorised};
use itertools::izip;
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::Stream;

/// Values drawn at a time.
const BLOCK: usize = 256;

/// A stream of standard normal values.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Noise {
    rng: Stream,
    /// In rows, as serde takes no longer arrays.
    block: [[f32; 32]; BLOCK / 32],
    used: usize,
}

impl Noise {
    /// Takes its seed from `rng`.
    pub fn new(rng: &mut Stream) -> Self {
        Self { rng: Stream::from_rng(rng), block: Default::default(), used: BLOCK }
    }

    pub fn fill(&mut self, mut values: &mut [f32]) {
        while !values.is_empty() {
            if self.used == BLOCK {
                self.refill();
            }
            let (now, later) = values.split_at_mut(values.len().min(BLOCK - self.used));
            now.copy_from_slice(&self.block.as_flattened()[self.used..][..now.len()]);
            self.used += now.len();
            values = later;
        }
    }

    fn refill(&mut self) {
        let words: [u64; BLOCK / 2] = std::array::from_fn(|_| self.rng.next_u64());
        let (sines, cosines) = self.block.as_flattened_mut().split_at_mut(BLOCK / 2);
        vectorised(
            #[inline(always)]
            move || {
                for (&word, sine, cosine) in izip!(&words, sines, cosines) {
                    // 23 bits to the middle of one of as many equal parts of (0, 1).
                    let uniform = |bits: u32| ((bits >> 9) as i32 as f32 + 0.5) / (1 << 23) as f32;
                    let radius = (-2.0 * ln(uniform((word >> 32) as u32))).sqrt();
                    // The angle covers the right half of the circle, and a spare bit mirrors it.
                    let angle = PI * (uniform(word as u32) - 0.5);
                    let side = if word & 1 == 0 { 1.0 } else { -1.0 };
                    *sine = radius * sin(angle);
                    *cosine = radius * sin(PI / 2.0 - angle.abs()) * side;
                }
            },
        );
        self.used = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_follow_the_normal_distribution_and_pairs_are_independent() {
        let mut values = vec![0.0; 4000 * BLOCK];
        let mut noise = Noise::new(&mut Stream::seed_from_u64(0));
        values.chunks_mut(100).for_each(|chunk| noise.fill(chunk));
        let count = values.len() as f64;

        // Φ, from tables.
        for (x, expected) in
            [(-3.0, 0.00135), (-1.0, 0.15866), (0.0, 0.5), (0.5, 0.69146), (2.0, 0.97725_f64)]
        {
            let below = values.iter().filter(|&&value| value < x).count() as f64 / count;
            let standard_error = (expected * (1.0 - expected) / count).sqrt();
            assert!((below - expected).abs() < 4.0 * standard_error, "Φ({x}) = {below}");
        }
        // E[xy] = 0 and E[x²y²] = 1 for the two values made from one word.
        for (power, expected) in [(1, 0.0), (2, 1.0)] {
            let products =
                values.iter().zip(&values[BLOCK / 2..]).map(|(x, y)| f64::from(x * y).powi(power));
            assert!((products.sum::<f64>() / count - expected).abs() < 0.015);
        }
    }
}
