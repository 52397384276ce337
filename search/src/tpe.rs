//! The tree-structured Parzen estimator: draw near good runs, and prefer what is unlike the rest.

use dacd_models::Random;
use dacd_study::{Config, History, Phase, Run, RunState};

use crate::cube::Cube;
use crate::parzen::Parzen;
use crate::sampler::{Sampler, Uniform};

/// Uniform draws before the model takes over.
const RANDOM_STARTS: usize = 10;
/// Draws from the good density for each proposal.
const CANDIDATES: usize = 24;
/// The share of runs that count as good (Watanabe, arXiv 2304.11127), and the most that do.
const GOOD_SHARE: f64 = 0.15;
const MOST_GOOD: usize = 25;
/// Only the latest of the other runs are modelled, so that long histories cost no more.
const MOST_OTHERS: usize = 1000;

/// The power of the chance that a run works by which a candidate's ratio is multiplied. The ratio
/// alone would spend half the runs past a cliff that the best runs lie next to.
const RISK_AVERSION: f64 = 4.0;

/// Where runs fail or lose their workers. Losses that strike at random raise it everywhere
/// alike, and so change nothing.
struct Risk<'a> {
    /// The log of the number of runs, and their density: of those that broke, and those that worked.
    sides: [(f64, Parzen<'a>); 2],
}

impl<'a> Risk<'a> {
    fn of(history: &History, cube: &'a Cube) -> Option<Self> {
        let latest =
            history.runs.iter().rev().filter(|run| run.phase == Phase::Search).take(MOST_OTHERS);
        let side = |states: &[RunState]| {
            let runs = latest.clone().filter(|run| states.contains(&run.state));
            let points: Vec<_> = runs.map(|run| cube.encode(&run.config)).collect();
            let count = points.len();
            (count > 0)
                .then(|| ((count as f64).ln(), Parzen::new(&cube.axes, &points, vec![1.0; count])))
        };
        Some(Self {
            sides: [side(&[RunState::Failed, RunState::Lost])?, side(&[RunState::Complete])?],
        })
    }

    fn penalty(&self, point: &[f64]) -> f64 {
        let [broke, worked] =
            self.sides.each_ref().map(|(count, density)| count + density.log_density(point));
        RISK_AVERSION * (broke - worked).exp().ln_1p()
    }
}

pub(crate) struct Tpe;

impl Sampler for Tpe {
    fn rank(&self, history: &History, cube: &Cube, random: &mut Random) -> Vec<Config> {
        let mut outcomes = history.outcomes(&[Phase::Search]);
        let complete = outcomes.iter().filter(|outcome| outcome.run.score.is_some()).count();
        if outcomes.len() < RANDOM_STARTS {
            return Uniform.rank(history, cube, random);
        }
        // Failed runs are never good, so their regions are avoided even when nothing worked yet.
        let good =
            ((GOOD_SHARE * outcomes.len() as f64).ceil() as usize).min(MOST_GOOD).min(complete);
        outcomes.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        let (best, others) = outcomes.split_at_mut(good);
        others.sort_unstable_by_key(|outcome| std::cmp::Reverse(outcome.run.id));
        // Runs without a result count as bad, which sends parallel workers to different places.
        let others = history
            .unanswered(Phase::Search)
            .take(MOST_OTHERS / 2)
            .chain(others.iter().map(|o| o.run));
        let encode = |run: &Run| cube.encode(&run.config);
        let others: Vec<_> = others.take(MOST_OTHERS).map(encode).collect();
        let best: Vec<_> = best.iter().map(|outcome| encode(outcome.run)).collect();

        // Weights fall with rank, not with score, so that one lucky seed cannot take them all.
        let weights = (0..good).map(|rank| 1.5 - (rank as f64 + 0.5) / good as f64).collect();
        let like_best = Parzen::new(&cube.axes, &best, weights);
        let like_others = Parzen::new(&cube.axes, &others, vec![1.0; others.len()]);
        let risk = Risk::of(history, cube);
        let candidate = |_| {
            let config = cube.draw(|| like_best.draw(random));
            let point = cube.encode(&config);
            let promise = like_best.log_density(&point) - like_others.log_density(&point);
            (promise - risk.as_ref().map_or(0.0, |risk| risk.penalty(&point)), config)
        };
        let mut candidates: Vec<_> = (0..CANDIDATES).map(candidate).collect();
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        candidates.into_iter().map(|(_, config)| config).collect()
    }
}
