//! Residual policy search: try common shapes, then improve on them by Bayesian optimisation.

mod moves;
mod surrogate;

use dacd_models::Random;
use dacd_study::Phase;

use self::surrogate::Surrogate;
use crate::{Evidence, Learner, Policy};

/// The share of control runs spent on shapes before the model leads, and the most that are.
const DESIGN_SHARE: f64 = 0.3;
const MOST_DESIGN: usize = 48;
/// Standard deviations added to the mean when proposing, at the start of the phase and at its end.
const OPTIMISM: (f64, f64) = (1.5, 0.5);
/// Standard deviations taken off the mean when recommending, which keeps it near what was tried.
const CAUTION: f64 = 1.0;

/// The climb on the model: how many policies survive each generation, and their offspring.
const GENERATIONS: usize = 4;
const SURVIVORS: usize = 4;
const OFFSPRING: usize = 24;

pub(crate) struct ResidualSearch;

impl Learner for ResidualSearch {
    fn propose(&self, evidence: &Evidence, random: &mut Random) -> Policy {
        let runs = evidence.history.runs.iter();
        let started = runs.filter(|run| run.phase == Phase::Control && run.spends_budget()).count();
        let elapsed = started as f64 / (started as u64 + evidence.runs_left).max(1) as f64;
        let designing = elapsed < DESIGN_SHARE && started < MOST_DESIGN;
        let Some(mut surrogate) = (!designing).then(|| Surrogate::fit(evidence)).flatten() else {
            return moves::design(&evidence.start, random);
        };
        surrogate.await_running();
        climb(&surrogate, OPTIMISM.0 + elapsed * (OPTIMISM.1 - OPTIMISM.0), random)
    }

    fn recommend(&self, evidence: &Evidence, random: &mut Random) -> Option<Policy> {
        Some(climb(&Surrogate::fit(evidence)?, -CAUTION, random))
    }
}

/// The policy with the highest `mean + sds · sd` near the best ones tried. It is never the one that
/// holds the incumbent, since running or confirming that would teach nothing.
fn climb(surrogate: &Surrogate, sds: f64, random: &mut Random) -> Policy {
    let mut leaders = surrogate.best(surrogate.tried(), sds.min(0.0), SURVIVORS);
    for _ in 0..GENERATIONS {
        let parents = leaders.iter().flat_map(|parent| std::iter::repeat_n(parent, OFFSPRING));
        let offspring = parents.map(|parent| moves::vary(parent, &leaders, random));
        let offspring: Vec<_> = offspring.filter(|child| child.terms() > 0).collect();
        leaders.extend(offspring);
        leaders = surrogate.best(leaders, sds, SURVIVORS);
    }
    leaders.swap_remove(0)
}
