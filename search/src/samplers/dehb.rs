//! DEHB (Awad et al., 2021): differential evolution proposes, and Hyperband's brackets stop runs early.
//!
//! A run's parents are the best configurations at the fidelity where its bracket first judges it.

use dacd_models::Random;
use dacd_study::RunId;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::climb::untried;
use super::{Sampler, Scene, Uniform};
use crate::cube::Point;
use crate::stopping::{first_rung, usual_length};
use crate::trials::{Trial, trials};

/// Members of a population: Hyperband's largest bracket.
const POPULATION: usize = 9;
/// The paper's mutation factor and crossover probability.
const FACTOR: f64 = 0.5;
const CROSSOVER: f64 = 0.5;
const CHILDREN: usize = 8;

pub(super) struct Dehb;

impl Sampler for Dehb {
    fn rank(&self, scene: &Scene, random: &mut Random) -> Vec<Point> {
        let Scene { history, cube, outcomes, .. } = scene;
        let trials = trials(history, cube, outcomes);
        if trials.len() < POPULATION {
            return Uniform.rank(scene, random);
        }
        let fidelity = first_rung(RunId(history.runs.len())).zip(usual_length(scene.runs()));
        let step = fidelity.map(|(rung, length)| dacd_study::step_at(rung, length));
        let early = |trial: &Trial| Some(history.direction.orient(trial.run.curve.at(step?)?));
        let mut ranked: Vec<_> =
            trials.iter().filter_map(|trial| Some((early(trial)?, trial))).collect();
        if ranked.len() < POPULATION {
            ranked = trials.iter().map(|trial| (trial.gain(), trial)).collect();
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let population: Vec<&Point> =
            ranked[..POPULATION].iter().map(|(_, trial)| &trial.point).collect();
        let target = population[history.runs.len() % POPULATION];
        let child = |random: &mut Random| {
            let parents: Vec<_> = population.sample(random, 3).collect();
            let sure = random.random_range(0..cube.axes.len());
            let place = |(index, axis): (usize, &crate::cube::Axis)| {
                let mutant = parents[0][index] + FACTOR * (parents[1][index] - parents[2][index]);
                match index == sure || random.random_bool(CROSSOVER) {
                    true if (0.0..=1.0).contains(&mutant) => mutant,
                    true => axis.uniform(random),
                    false => target[index],
                }
            };
            cube.axes.iter().enumerate().map(place).collect()
        };
        let children: Vec<_> = (0..CHILDREN).map(|_| cube.draw(random, child)).collect();
        let other = cube.uniform(random);
        untried(scene, children.into_iter().chain([other]).collect())
    }
}
