//! How much any schedule can gain: a long search by an evolution strategy, which shares no code
//! with dacd's learners. Each parameter has a level, a slope and a bend over training.

use anyhow::Result;
use dacd::Course;
use dacd_client::Config;
use dacd_models::stream;
use dacd_study::Space;
use rand::RngExt;
use rand_distr::StandardNormal;

const POPULATION: u64 = 48;
/// The first spread of a level, a slope and a bend, as shares of a parameter's bounds.
const SPREADS: [f64; 3] = [0.25, 0.12, 0.08];
/// The share of each variance that a generation replaces.
const ADAPTATION: f64 = 0.2;
/// The result is the mean of the last generations' centres, which averages out their noise.
const AVERAGED: u64 = 8;

/// Three genes for each parameter.
pub struct Schedule(Vec<f64>);

impl Schedule {
    fn at(&self, space: &Space, progress: f64) -> Config {
        let u = 2.0 * progress - 1.0;
        let legendre = [1.0, 3f64.sqrt() * u, 5f64.sqrt() * (1.5 * u * u - 0.5)];
        let mut values = Config::new();
        for ((name, parameter), genes) in space.parameters().iter().zip(self.0.chunks(3)) {
            let (bounds, _) = parameter.scales().expect("every parameter is a number");
            let unit = genes.iter().zip(legendre).map(|(gene, term)| gene * term).sum();
            values.insert(name.clone(), bounds.value(bounds.number(unit)));
        }
        space.repair_within_bounds(&mut values);
        values
    }

    /// The coverage of one run; 0 if it diverged.
    pub fn train(&self, space: &Space, course: &Course, seed: u64) -> Result<f64> {
        let at = |step: u64| self.at(space, step as f64 / course.steps as f64);
        Ok(course
            .train(seed, &at(0), |report, _| Ok(Some(at(report.step))), || false)?
            .coverage
            .max(0.0))
    }

    /// Searches from the middle of the bounds, with the better half of each generation weighted by
    /// rank, as in separable CMA-ES.
    pub fn search(space: &Space, course: &Course, runs: u64) -> Result<Self> {
        let count = space.parameters().len();
        let (mut centre, mut spreads) = ([0.5, 0.0, 0.0].repeat(count), SPREADS.repeat(count));
        let parents = POPULATION / 2;
        let weights: Vec<_> =
            (1..=parents).map(|rank| ((parents as f64 + 0.5) / rank as f64).ln()).collect();
        let total: f64 = weights.iter().sum();
        let (mut random, mut found) = (stream(0, 0), vec![0.0; centre.len()]);
        for generation in (0..runs / POPULATION).rev() {
            let mut tried = Vec::new();
            for seed in generation * POPULATION..(generation + 1) * POPULATION {
                let draw =
                    |(mean, sd): (&f64, &f64)| mean + sd * random.sample::<f64, _>(StandardNormal);
                let schedule = Self(centre.iter().zip(&spreads).map(draw).collect());
                tried.push((schedule.train(space, course, seed)?, schedule.0));
            }
            tried.sort_by(|a, b| b.0.total_cmp(&a.0));
            for (gene, (mean, sd)) in centre.iter_mut().zip(&mut spreads).enumerate() {
                let moment = |power| {
                    let steps = tried.iter().map(|(_, genes)| (genes[gene] - *mean).powi(power));
                    steps.zip(&weights).map(|(step, weight)| step * weight / total).sum::<f64>()
                };
                let [step, variance] = [1, 2].map(moment);
                *sd = (*sd * *sd + ADAPTATION * (variance - *sd * *sd)).sqrt();
                *mean += step;
                found[gene] += *mean * f64::from(generation < AVERAGED) / AVERAGED as f64;
            }
        }
        Ok(Self(found))
    }
}
