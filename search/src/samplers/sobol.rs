//! A scrambled Sobol sequence, which covers a space more evenly than random draws do.

use dacd_models::Random;
use sobol_burley::NUM_DIMENSIONS;

use super::{Sampler, Scene};
use crate::cube::Point;

/// The library's sequences end here. Past that, and past its dimensions, another scrambling begins.
const LENGTH: usize = 1 << 16;

pub(super) struct Sobol;

impl Sampler for Sobol {
    fn rank(&self, scene: &Scene, random: &mut Random) -> Vec<Point> {
        let index = scene.runs().filter(|run| run.repeats.is_none()).count();
        let mut attempt = 0;
        // A point that breaks a constraint gives way to the same one of another scrambling.
        let point = |_: &mut Random| {
            attempt += 1;
            let seed = (scene.outlook.seed ^ scene.outlook.seed >> 32) as u32;
            let place = |(axis, along): (u32, &crate::cube::Axis)| {
                let sequence =
                    attempt << 24 | (axis / NUM_DIMENSIONS) << 12 | (index / LENGTH) as u32;
                let (index, dimension) = ((index % LENGTH) as u32, axis % NUM_DIMENSIONS);
                along.quantile(sobol_burley::sample(index, dimension, seed ^ sequence).into())
            };
            (0..).zip(&scene.cube.axes).map(place).collect()
        };
        vec![scene.cube.draw(random, point)]
    }

    fn adapts(&self) -> bool {
        false
    }
}
