//! Expected improvement under a random forest, in the manner of SMAC.

use dacd_models::stats::{self, NormalScores};
use dacd_models::{Forest, Random};
use dacd_study::Phase;
use rand::RngExt;

use super::climb::{climb, untried};
use super::sobol::Sobol;
use super::{Sampler, Scene};
use crate::cube::Point;
use crate::trials::{Trial, trials};

/// Configurations from a Sobol sequence, before the model takes over.
const DESIGN: usize = 12;
/// The share of later runs that are random, since a forest knows nothing of where it has no runs.
const RANDOM_SHARE: f64 = 0.15;
const TREES: usize = 16;
/// It learns from the latest runs only, so that long histories cost no more.
const MOST_RUNS: usize = 2000;

pub(super) struct RandomForest;

impl Sampler for RandomForest {
    fn rank(&self, scene: &Scene, random: &mut Random) -> Vec<Point> {
        let Scene { history, cube, outcomes, .. } = scene;
        if scene.known < DESIGN || random.random_bool(RANDOM_SHARE) {
            return Sobol.rank(scene, random);
        }
        let trials = trials(history, cube, &outcomes[outcomes.len().saturating_sub(MOST_RUNS)..]);
        let runs =
            trials.iter().flat_map(|trial| trial.gains.iter().map(|&gain| (&trial.point, gain)));
        let ranks = NormalScores::of(&runs.clone().map(|(_, gain)| gain).collect::<Vec<_>>());
        let known = runs.map(|(point, gain)| (Trial::filled(point), ranks.score(gain)));
        // Runs without a result count as poor, which sends parallel workers to different places.
        let unanswered = history.unanswered(Phase::Search).take(MOST_RUNS / 4);
        let assumed = unanswered.map(|run| (Trial::filled(&cube.encode(&run.config)), -1.0));
        let (points, scores): (Vec<_>, Vec<_>) = known.chain(assumed).unzip();
        let forest = Forest::fit(&points, &scores, TREES, random);
        let expected: Vec<f64> =
            trials.iter().map(|t| forest.predict(&Trial::filled(&t.point))).collect();
        let leader = stats::argmax(expected.iter().copied()).unwrap_or(0);
        let improvement = |point: &Point| {
            let point = Trial::filled(point);
            let votes: Vec<f64> = forest.trees.iter().map(|tree| tree.predict(&point)).collect();
            let (lead, sd) =
                (stats::mean(&votes) - expected[leader], stats::variance(&votes).sqrt());
            let z = lead / sd.max(1e-9);
            lead * stats::normal_cdf(z) + sd * (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt()
        };
        let worth = |points: &[Point]| points.iter().map(improvement).collect();
        untried(scene, climb(cube, [trials[leader].point.clone()].into_iter(), worth, random))
    }
}
