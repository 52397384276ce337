//! A (μ, λ) evolution strategy with a step size for each axis. Its state is replayed from the history.

use dacd_models::Random;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::sobol::Sobol;
use super::{Sampler, Scene};
use crate::cube::Point;
use crate::trials::{Trial, trials};

/// The first step size, and the least.
const WIDTHS: (f64, f64) = (0.3, 0.01);
/// The share of the variance that each generation's parents replace.
const RATE: f64 = 0.3;
/// Earlier generations than these have been forgotten at that rate.
const GENERATIONS: usize = 32;
/// The chance that a choice is drawn anew, and not taken from a parent.
const MUTATION: f64 = 0.2;

pub(super) struct EvolutionStrategy;

impl Sampler for EvolutionStrategy {
    fn rank(&self, scene: &Scene, random: &mut Random) -> Vec<Point> {
        let Scene { history, cube, outcomes, .. } = scene;
        let offspring = 4 + (3.0 * (cube.axes.len() as f64).ln()) as usize;
        let trials = trials(history, cube, outcomes);
        let (mut centre, mut variances) =
            (vec![0.5; cube.axes.len()], vec![WIDTHS.0.powi(2); cube.axes.len()]);
        let mut parents: Vec<&Trial> = Vec::new();
        let generations = trials.chunks_exact(offspring);
        for generation in generations.clone().skip(generations.len().saturating_sub(GENERATIONS)) {
            parents = generation.iter().collect();
            parents.sort_by(|a, b| b.gain().total_cmp(&a.gain()));
            parents.truncate(offspring / 2);
            for (axis, (centre, variance)) in centre.iter_mut().zip(&mut variances).enumerate() {
                let [mut total, mut shift, mut square] = [0.0; 3];
                for (rank, parent) in (1..).zip(&parents).filter(|(_, p)| !p.point[axis].is_nan()) {
                    let weight = ((parents.len() as f64 + 0.5) / f64::from(rank)).ln();
                    let step = parent.point[axis] - *centre;
                    (total, shift, square) =
                        (total + weight, shift + weight * step, square + weight * step * step);
                }
                if total > 0.0 {
                    *centre += shift / total;
                    *variance += RATE * (square / total - *variance);
                }
            }
        }
        if parents.is_empty() {
            return Sobol.rank(scene, random);
        }
        let child = |random: &mut Random| {
            let place = |(index, axis): (usize, &crate::cube::Axis)| match axis.is_ordered() {
                true => {
                    let least = axis.count().map_or(WIDTHS.1, |count| WIDTHS.1.max(0.4 / count));
                    axis.near(centre[index], variances[index].sqrt().max(least), random)
                }
                false if random.random_bool(MUTATION) => axis.uniform(random),
                false => parents.choose(random).map_or(f64::NAN, |parent| parent.point[index]),
            };
            cube.axes.iter().enumerate().map(place).collect()
        };
        vec![cube.draw(random, child)]
    }
}
