//! Residual policy search: try common shapes, then take wide random steps around what a model
//! expects to be best.

mod features;
mod moves;
mod rule;
mod surrogate;

use std::sync::Arc;

use dacd_models::Random;
use dacd_study::{History, LearnerName, Phase};

pub(crate) use self::rule::Residual;
use self::surrogate::Surrogate;
use crate::policy::Rule;
use crate::{Evidence, Learner, Policy, Proposed, Traces, Unreadable};

/// The share of control runs spent on shapes before the model leads, and the most that are.
const DESIGN_SHARE: f64 = 0.08;
const MOST_DESIGN: usize = 12;
/// How far proposals stray, in multiples of the model's doubt.
const BOLDNESS: f64 = 0.5;
/// What one parameter's random step may be expected to lose, in standard deviations of the noise.
/// Several share it.
const ALLOWANCE: f64 = 4.0;
/// The model learns its noise and length scales anew after this many runs.
const RETUNE_EVERY: usize = 8;

/// Changes tried in a climb on the model: for each dynamic parameter, and at most.
const CHANGES: (usize, usize) = (100, 2000);
/// A recommendation tries this many times as many.
const CARE: usize = 8;

pub(crate) struct ResidualSearch;

impl Learner for ResidualSearch {
    fn propose(
        &self,
        evidence: &Evidence,
        _: Traces,
        random: &mut Random,
    ) -> Result<Proposed, Unreadable> {
        let count = |history: &History, policies: &[Arc<Policy>]| {
            let runs = history
                .runs
                .iter()
                .filter(|run| run.phase == Phase::Control && run.spends_budget());
            runs.filter_map(|run| run.policy)
                .filter(|id| matches!(policies[id.0].rule, Rule::Residual(_)))
                .count()
        };
        let started = count(&evidence.history, &evidence.policies);
        let inherited = evidence.earlier.as_ref().map_or(0, |e| count(&e.history, &e.policies));
        let share = |runs: usize| runs as f64 / (runs as u64 + evidence.runs_left).max(1) as f64;
        let designing =
            share(started + inherited) < DESIGN_SHARE && started + inherited < MOST_DESIGN;
        let last = evidence.control().last().filter(|_| !started.is_multiple_of(RETUNE_EVERY));
        let scales = last.map_or(&[][..], |(_, policy)| &policy.scales);
        let (rule, scales) = match (!designing).then(|| Surrogate::fit(evidence, scales)).flatten()
        {
            None => (moves::design(&evidence.start, random), Vec::new()),
            Some(surrogate) => {
                let (rule, expected) = (
                    climb(&evidence.start, &surrogate, BOLDNESS, random),
                    surrogate.guess(0.0, random),
                );
                let allowance = ALLOWANCE * surrogate.noise()
                    / (evidence.start.space.dynamic().count() as f64).sqrt();
                let before = expected(&rule);
                let shaken = moves::shake(
                    &evidence.start,
                    &rule,
                    |moved| (before - expected(moved)) / allowance,
                    random,
                );
                (shaken, surrogate.model.logs().into())
            }
        };
        Ok(Proposed::New(
            Policy { scales, ..evidence.policy(LearnerName::Residual, Rule::Residual(rule)) }
                .into(),
        ))
    }

    fn recommend(
        &self,
        evidence: &Evidence,
        traces: Traces,
        random: &mut Random,
    ) -> Result<Option<Policy>, Unreadable> {
        let Some(surrogate) = Surrogate::fit(evidence, &[]) else { return Ok(None) };
        let rule = Rule::Residual(climb(&evidence.start, &surrogate, 0.0, random));
        Ok(Some(evidence.policy(LearnerName::Residual, rule).guarded(&traces()?)))
    }
}

/// The rule worth most, found by small changes to the best one tried. It is never the one that holds
/// the incumbent, since running or confirming that would teach nothing.
fn climb(start: &Policy, surrogate: &Surrogate, boldness: f64, random: &mut Random) -> Residual {
    let worth = surrogate.guess(boldness, random);
    // Most feedback in tried rules is there at random, and is quicker put back than taken out.
    let tried: Vec<_> =
        surrogate.tried().flat_map(|rule| [rule.without_feedback(), rule]).collect();
    let rules = tried
        .iter()
        .filter(|rule| rule.terms() != [0; 2])
        .cloned()
        .chain([moves::design(start, random)]);
    let mut best = rules
        .map(|rule| (worth(&rule), rule))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .expect("there is one");
    for _ in 0..(CHANGES.0 * start.space.dynamic().count()).min(CHANGES.1)
        * if boldness == 0.0 { CARE } else { 1 }
    {
        let rule = moves::vary(start, &best.1, &tried, random);
        let rule = (worth(&rule), rule);
        if rule.0 > best.0 && rule.1.terms() != [0; 2] {
            best = rule;
        }
    }
    best.1
}
