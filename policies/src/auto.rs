//! The default learner. Where runs report rewards that add up to their scores, each step is a
//! lesson, so it tries fitted Q iteration. It stays with that only while held-out runs bear it out.

use dacd_models::Random;
use dacd_models::stats::Student;
use dacd_study::Phase;

use crate::policy::Rule;
use crate::residual::ResidualSearch;
use crate::value::{LEAST_FIT, ValueLearner, alignment};
use crate::{Evidence, Learner, Policy, Proposed, Trace, Traces, Unreadable};

/// Where rewards explain this share of the scores' variance, the score is in effect the sum of the rewards, give or take their noise.
const FULL_ALIGNMENT: f64 = 0.7;
/// The share of the control phase that fitted Q iteration has to prove itself in: without full
/// alignment, and with it.
const PROBATION: [f64; 2] = [0.25, 0.5];
/// After this share, residual search would have too few runs to do better.
const TOO_LATE: f64 = 0.7;
/// By then, the effects of actions on held-out runs must stand out by this many standard errors.
const LEAST_EVIDENCE: f64 = 1.5;
/// Its latest runs without random actions are compared with the incumbent: at least and at most these.
const TRIALS: [usize; 2] = [4, 8];
/// It gives way if they are behind by this many standard errors.
const MOST_LAG: f64 = 2.0;

pub(crate) struct Auto;

/// Whether `auto` would begin by learning from each step of runs like these.
pub fn learns_stepwise(traces: &[Trace]) -> bool {
    alignment(traces) >= LEAST_FIT
}

/// The latest policy that this round learned and tried.
fn latest(evidence: &Evidence) -> Option<&Policy> {
    evidence.control().map(|(_, policy)| policy).rfind(|policy| policy.learned_from > 0)
}

impl Learner for Auto {
    fn propose(
        &self,
        evidence: &Evidence,
        traces: Traces,
        random: &mut Random,
    ) -> Result<Proposed, Unreadable> {
        let stepwise = match latest(evidence) {
            None => learns_stepwise(&traces()?),
            Some(Policy { rule: Rule::Residual(_) | Rule::Lineage(_), .. }) => false,
            Some(Policy { rule: Rule::Greedy(greedy), learned_from, .. }) => {
                // With many workers, far more runs have started than the latest fit has seen.
                let finished = evidence.control().filter(|(run, _)| run.is_evidence()).count();
                let seen = (learned_from + finished).saturating_sub(evidence.finished()) as f64;
                let all = evidence.control().count() as f64 + evidence.runs_left as f64;
                seen < all * PROBATION[usize::from(greedy.alignment >= FULL_ALIGNMENT)]
                    || evidence.elapsed() >= TOO_LATE
                    || (greedy.evidence >= LEAST_EVIDENCE && !lags(evidence))
            }
        };
        let learner: &dyn Learner = if stepwise { &ValueLearner::Fqi } else { &ResidualSearch };
        learner.propose(evidence, traces, random)
    }

    fn recommend(
        &self,
        evidence: &Evidence,
        traces: Traces,
        random: &mut Random,
    ) -> Result<Option<Policy>, Unreadable> {
        let complete = evidence.control().rfind(|(run, _)| run.result().is_some());
        match complete.map(|(_, policy)| &policy.rule) {
            Some(Rule::Greedy(_)) => ValueLearner::Fqi.recommend(evidence, traces, random),
            _ => ResidualSearch.recommend(evidence, traces, random),
        }
    }
}

/// Whether the runs that followed the learned values, with no random actions, score below the incumbent.
fn lags(evidence: &Evidence) -> bool {
    let outcomes = evidence.history.outcomes(&[Phase::Search, Phase::Control]);
    let is_trial = |run: &dacd_study::Run| match run.policy.map(|id| &evidence.policies[id.0].rule)
    {
        Some(Rule::Greedy(greedy)) => {
            run.round == Some(evidence.round) && !greedy.explores(run.seed)
        }
        _ => false,
    };
    let incumbent = evidence.history.direction.orient(evidence.score);
    let trials = outcomes.iter().rev().filter(|outcome| is_trial(outcome.run)).take(TRIALS[1]);
    let leads: Vec<f64> = trials.map(|outcome| outcome.gain - incumbent).collect();
    leads.len() >= TRIALS[0] && Student::of(&leads).is_some_and(|lead| lead.statistic() < -MOST_LAG)
}
