//! Jobs: model fitting on a snapshot, done off the engine's thread so that no report waits for it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use dacd_models::{Random, stream};
use dacd_policies::{Advice, Policy, Proposed};
use dacd_protocol::{Refusal, RefusalKind, Reply};
use dacd_search::Sample;
use dacd_study::{Best, History, Proposal, RunId};

use super::plan::Step;
use super::reading::Archive;
use super::study::Study;
use super::{Effect, Inquiry, Turn};

/// The random streams of a study's seed. Fits draw the same numbers whenever they are asked for,
/// so looking at a study never changes its course, and the same history gives the same answer.
pub(super) enum Stream {
    Seeds,
    Analysis,
    Incumbent,
    Policy,
    /// For the order of this pass through the instances.
    Instances(u64),
    /// For what a member does at the end of this generation.
    Generation(RunId, u64),
    /// For choosing the run with this ordinal.
    Run(u64),
}

impl Stream {
    pub fn index(self) -> u64 {
        match self {
            Self::Seeds => u64::MAX,
            Self::Analysis => dacd_search::explain::STREAM,
            Self::Incumbent => u64::MAX - 2,
            Self::Policy => u64::MAX - 3,
            Self::Instances(pass) => 1 << 62 | pass,
            Self::Generation(run, number) => 1 << 61 | (run.0 as u64) << 8 | number,
            Self::Run(ordinal) => ordinal,
        }
    }
}

#[derive(Debug)]
pub(super) enum Purpose {
    Step(Step),
    Query(Box<Inquiry>),
}

#[derive(Debug)]
pub(super) enum Output {
    /// With the place in the queue that it comes from. None if there is nothing more to try.
    Sample(Option<Sample>, Option<usize>),
    Advice(Advice),
    Proposed(Proposed),
    Policy(Option<Policy>),
    /// Whether the search should end.
    Enough(bool),
    /// With the number of finished search runs they rest on.
    Proposals(Vec<Proposal>, u64),
    /// With the policy that holds it.
    Incumbent(Option<Best>, Option<Policy>),
    Reply(Reply),
}

type Work = Box<dyn FnOnce(&dyn Archive) -> Result<Output, Refusal> + Send>;

/// Work for another thread.
pub struct Job {
    study: String,
    serial: u64,
    revision: u64,
    purpose: Purpose,
    work: Work,
}

/// A job's result, for the engine.
#[derive(Debug)]
pub struct Finished {
    pub(super) study: String,
    pub(super) serial: u64,
    pub(super) revision: u64,
    pub(super) purpose: Purpose,
    pub(super) result: Result<Output, Refusal>,
}

impl Job {
    /// Whether it answers a question, and no worker waits for it to get a run.
    pub fn is_query(&self) -> bool {
        matches!(self.purpose, Purpose::Query(_))
    }

    /// Does the work. A panic becomes an error for those who wait on it, and harms no other study.
    pub fn run(self, archive: &dyn Archive) -> Finished {
        let Self { study, serial, revision, purpose, work } = self;
        let result = catch_unwind(AssertUnwindSafe(|| work(archive))).unwrap_or_else(|_| {
            Err(RefusalKind::Internal
                .because("a model fit crashed; the daemon's log has the cause"))
        });
        if let Err(refusal) = &result {
            tracing::error!(study, ?purpose, "{refusal}");
        }
        Finished { study, serial, revision, purpose, result }
    }
}

impl std::fmt::Debug for Job {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?} for {:?}", self.purpose, self.study)
    }
}

impl Study {
    pub fn random(&self, which: Stream) -> Random {
        stream(self.record.spec.seed, which.index())
    }

    /// Spawns work on a snapshot of the history, with one of the study's random streams.
    pub fn spawn_fit(
        &self,
        purpose: Purpose,
        which: Stream,
        turn: &mut Turn,
        fit: impl FnOnce(&History, &mut Random) -> Result<Output, Refusal> + Send + 'static,
    ) {
        let (history, mut random) = (self.history.clone(), self.random(which));
        self.spawn(purpose, turn, move |_| fit(&history, &mut random));
    }

    pub fn spawn(
        &self,
        purpose: Purpose,
        turn: &mut Turn,
        work: impl FnOnce(&dyn Archive) -> Result<Output, Refusal> + Send + 'static,
    ) {
        let (study, serial, revision) = (self.name().into(), self.serial, self.revision);
        turn.effects.push(Effect::Job(Job {
            study,
            serial,
            revision,
            purpose,
            work: Box::new(work),
        }));
    }
}
