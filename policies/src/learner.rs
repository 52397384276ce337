//! The seam between the daemon and a way of learning policies.

use std::sync::Arc;

use dacd_models::Random;
use dacd_nn::Backend;
use dacd_study::{Config, History, Instances, LearnerName, Phase, PolicyId, Run};

use crate::auto::Auto;
use crate::population::Population;
use crate::residual::ResidualSearch;
use crate::value::ValueLearner;
use crate::{Advice, Policy, Trace};

/// The study that another started from, as it stood then.
#[derive(Debug, Clone)]
pub struct Earlier {
    /// Its finished runs.
    pub history: History,
    /// The policies they followed, by [`PolicyId`].
    pub policies: Vec<Arc<Policy>>,
    /// The policy it recommended.
    pub policy: Option<Arc<Policy>>,
}

/// All that a learner knows, but for the reports.
#[derive(Debug, Clone)]
pub struct Evidence {
    /// The study so far.
    pub history: History,
    /// The policies its runs followed, by [`PolicyId`].
    pub policies: Vec<Arc<Policy>>,
    /// The instances they trained on.
    pub instances: Arc<Instances>,
    /// The study that it started from.
    pub earlier: Option<Arc<Earlier>>,
    /// The policy that holds the incumbent.
    pub start: Arc<Policy>,
    /// The incumbent's expected score.
    pub score: f64,
    /// The pass through the phases that is under way.
    pub round: usize,
    /// How many control runs are still to start.
    pub runs_left: u64,
    /// What trains a network, for a learner that has one.
    pub backend: Backend,
}

impl Evidence {
    /// This round's control runs, each with its policy, oldest first.
    pub(crate) fn control(&self) -> impl DoubleEndedIterator<Item = (&Run, &Policy)> {
        let runs = self.history.runs.iter().filter(|run| run.round == Some(self.round));
        let runs = runs.filter(|run| run.phase == Phase::Control && run.spends_budget());
        runs.filter_map(|run| Some((&**run, &*self.policies[run.policy?.0])))
    }

    /// The share of this round's control runs that have started.
    pub(crate) fn elapsed(&self) -> f64 {
        let started = self.control().count() as f64;
        started / (started + self.runs_left as f64).max(1.0)
    }

    /// How many search and control runs have finished.
    pub(crate) fn finished(&self) -> usize {
        let tuning = self.history.runs.iter().filter(|run| run.phase <= Phase::Control);
        tuning.filter(|run| run.is_evidence()).count()
    }

    /// A policy of this study, from a learner.
    pub(crate) fn policy(&self, learner: LearnerName, rule: crate::policy::Rule) -> Policy {
        let (learner, learned_from) = (Some(learner), self.finished());
        Policy { rule, learner, learned_from, ..Policy::clone(&self.start) }
    }

    /// The earlier study's policy, if it is the one to try next: it gets the first control run.
    pub fn heirloom(&self) -> Option<Policy> {
        let policy = self.earlier.as_ref()?.policy.as_ref()?;
        (self.round == 0 && self.control().next().is_none()).then(|| policy.adopted(&self.start))?
    }
}

/// Why reports could not be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unreadable(pub String);

/// Reads the finished search and control runs, latest first, and then the earlier study's. It is
/// the costly part of the evidence, so learners ask for it only when they need it.
pub type Traces<'a> = &'a dyn Fn() -> Result<Vec<Trace>, Unreadable>;

/// The policy for a control run.
#[derive(Debug, Clone, PartialEq)]
pub enum Proposed {
    /// A new version.
    New(Box<Policy>),
    /// One that is stored already.
    Again(PolicyId),
    /// None: the run joins a population, starting with these values.
    Member(Config, Advice),
}

/// A way of learning policies.
pub trait Learner: Sync {
    /// The policy for the next control run.
    fn propose(
        &self,
        evidence: &Evidence,
        traces: Traces,
        random: &mut Random,
    ) -> Result<Proposed, Unreadable>;

    /// The policy expected to do best; `None` until a control run is complete.
    fn recommend(
        &self,
        evidence: &Evidence,
        traces: Traces,
        random: &mut Random,
    ) -> Result<Option<Policy>, Unreadable>;
}

/// The learner that a study names.
pub fn learner(name: LearnerName) -> &'static dyn Learner {
    match name {
        LearnerName::Auto => &Auto,
        LearnerName::Residual => &ResidualSearch,
        LearnerName::Fqi => &ValueLearner::Fqi,
        LearnerName::OneStep => &ValueLearner::OneStep,
        LearnerName::Tabular => &ValueLearner::Tabular,
        LearnerName::Dqn => &ValueLearner::Dqn,
        LearnerName::Pbt => &Population(LearnerName::Pbt),
        LearnerName::Pb2 => &Population(LearnerName::Pb2),
        LearnerName::BgPbt => &Population(LearnerName::BgPbt),
    }
}
