//! Learners that treat every report as a decision, and learn what each action is worth in each state.
//!
//! Each parameter has a few levels, and its own value for each, so the work grows with the number
//! of parameters and not with their combinations.

mod advantage;
mod credit;
mod dqn;
mod fqi;
mod greedy;
mod inputs;
mod rewards;
mod selection;
mod tabular;
mod transitions;

use dacd_models::Random;
use dacd_study::LearnerName;

pub(crate) use self::greedy::Greedy;
use self::greedy::{Exploration, Values};
pub(crate) use self::rewards::{LEAST_FIT, alignment};
use self::transitions::Transitions;
use crate::policy::Rule;
use crate::signal::signals;
use crate::{Evidence, Learner, Policy, Proposed, Trace, Traces, Unreadable};

/// Between fits the finished runs grow by this many, and by at least an eighth.
const REFIT_EVERY: usize = 4;
/// Standard errors by which the effects of actions must stand out, for runs to follow the model.
const WORTH_FOLLOWING: f64 = 2.0;
/// The numbers that a model may hold, which keeps a policy well inside one message.
const MOST_NUMBERS: usize = 250_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ValueLearner {
    Fqi,
    OneStep,
    Tabular,
    Dqn,
}

/// What a model is fitted for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Aim {
    /// To steer control runs, so it gives little-tried actions the benefit of the doubt.
    Explore,
    /// To be deployed, so it prefers actions that are known to be good.
    Recommend,
}

impl ValueLearner {
    fn name(self) -> LearnerName {
        match self {
            Self::Fqi => LearnerName::Fqi,
            Self::OneStep => LearnerName::OneStep,
            Self::Tabular => LearnerName::Tabular,
            Self::Dqn => LearnerName::Dqn,
        }
    }

    fn fit(self, evidence: &Evidence, traces: &[Trace], aim: Aim, random: &mut Random) -> Policy {
        let signals = signals(traces, evidence.start.horizon);
        let start = Policy { signals: signals.into(), ..Policy::clone(&evidence.start) };
        let data = Transitions::of(&start, traces);
        let (values, evidence_of_effect) = match self {
            _ if data.steps.is_empty() => (Values::Forests(vec![None; data.levels.len()]), 0.0),
            Self::Fqi | Self::OneStep => fqi::fit(&data, self == Self::Fqi, aim, random),
            Self::Tabular => (Values::Table(tabular::Table::fit(&data)), 0.0),
            Self::Dqn => (Values::Network(evidence.backend.run(dqn::Training(&data, random))), 0.0),
        };
        // Until something is known to be worth following, there is no reason to hold back.
        let is_new = match self {
            Self::Fqi | Self::OneStep => evidence_of_effect < WORTH_FOLLOWING,
            Self::Tabular | Self::Dqn => data.steps.iter().all(|step| step.is_constant),
        };
        let greedy = Greedy {
            values,
            exploration: (aim == Aim::Explore)
                .then(|| Exploration::new(data.levels.len(), is_new, traces)),
            inputs: data.inputs,
            evidence: evidence_of_effect,
            alignment: alignment(traces),
        };
        Policy {
            signals: start.signals,
            ..evidence.policy(self.name(), Rule::Greedy(greedy.into()))
        }
    }
}

impl Learner for ValueLearner {
    fn propose(
        &self,
        evidence: &Evidence,
        traces: Traces,
        random: &mut Random,
    ) -> Result<Proposed, Unreadable> {
        let is_fresh = |policy: &Policy| {
            let due = policy.learned_from + REFIT_EVERY.max(policy.learned_from / 8);
            policy.learner == Some(self.name())
                && policy.learned_from > 0
                && evidence.finished() < due
        };
        if let Some(id) =
            evidence.control().last().filter(|(_, p)| is_fresh(p)).and_then(|(run, _)| run.policy)
        {
            return Ok(Proposed::Again(id));
        }
        Ok(Proposed::New(self.fit(evidence, &traces()?, Aim::Explore, random).into()))
    }

    fn recommend(
        &self,
        evidence: &Evidence,
        traces: Traces,
        random: &mut Random,
    ) -> Result<Option<Policy>, Unreadable> {
        if evidence.control().all(|(run, _)| run.result().is_none()) {
            return Ok(None);
        }
        let traces = traces()?;
        Ok(Some(self.fit(evidence, &traces, Aim::Recommend, random).guarded(&traces)))
    }
}
