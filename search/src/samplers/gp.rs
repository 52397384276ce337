//! Bayesian optimisation with noise: hopeful at first, and cautious by the last run.

use dacd_models::Random;
use dacd_models::anova::Observed;
use dacd_study::{Phase, RunState};

use super::climb::{climb, untried};
use super::sobol::Sobol;
use super::{Sampler, Scene};
use crate::belief::{Belief, CAUTION};
use crate::cube::Point;
use crate::trials::trials;

/// The runs that come from a Sobol sequence: this share of the search, within these numbers.
const DESIGN_SHARE: f64 = 0.3;
const DESIGN: (usize, usize) = (4, 16);
/// The standard deviations that a configuration is credited with while there is time to learn.
const OPTIMISM: f64 = 2.0;
/// Over this last share of the search, optimism gives way to caution.
const CLOSING_SHARE: f64 = 0.17;
/// Runs without a result that are taken to score a little below average, which sends parallel
/// workers to different places, and all away from where workers die.
const MOST_UNANSWERED: usize = 32;

pub(super) struct GaussianProcess;

impl Sampler for GaussianProcess {
    fn rank(&self, scene: &Scene, random: &mut Random) -> Vec<Point> {
        let Scene { history, cube, outcomes, outlook, known } = scene;
        let design = (DESIGN_SHARE * (outlook.planned / outlook.seeds) as f64) as usize;
        let is_flat = outcomes.iter().all(|outcome| outcome.gain == outcomes[0].gain);
        if is_flat || *known < design.clamp(DESIGN.0, DESIGN.1) {
            return Sobol.rank(scene, random);
        }
        let assume = |run: &dacd_study::Run| Observed {
            point: cube.encode(&run.config),
            targets: vec![if run.state == RunState::Lost { -1.0 } else { 0.0 }],
        };
        let assumed: Vec<_> =
            history.unanswered(Phase::Search).take(MOST_UNANSWERED).map(assume).collect();
        let trials = trials(history, cube, outcomes);
        let belief = Belief::fit(cube, &trials, |_| true, &assumed, random);
        let after = outlook.left.saturating_sub(outlook.seeds) as f64 / outlook.planned as f64;
        let optimism = (after / CLOSING_SHARE).min(1.0) * (OPTIMISM + CAUTION) - CAUTION;
        let worth = |points: &[Point]| {
            belief.model.predict(points).iter().map(|at| at.mean + optimism * at.sd).collect()
        };
        let leader = belief.leader(0.0, |_| true).map(|trial| trial.point.clone());
        let centre = vec![0.5; cube.axes.len()];
        untried(scene, climb(cube, leader.into_iter().chain([centre]), worth, random))
    }
}
