//! Jobs: model fitting on a snapshot, done off the engine's thread so that no report waits for it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use dacd_models::{Random, stream};
use dacd_policies::{Policy, Trace};
use dacd_protocol::{Call, Refusal, RefusalKind, Reply};
use dacd_study::{Best, Config, Exchange, History, Proposal, Run, RunId, RunState};

use super::plan::Step;
use super::study::Study;
use super::{Effect, Ticket, Turn};

/// A job reads the reports of at most this many runs, the latest.
const MOST_TRACES: usize = 32;
/// It thins a run's reports evenly to fewer than this, since some runs report at every step.
const MOST_REPORTS: usize = 2048;

/// One run's stored reports, in the order of their steps.
pub type Exchanges<'a> = Box<dyn Iterator<Item = Result<Exchange, String>> + 'a>;

/// Where jobs read reports, which the engine does not keep in memory.
pub trait Archive {
    /// A run's reports.
    fn exchanges(&self, study: &str, run: RunId) -> Exchanges<'_>;
}

/// An archive, for one study.
#[derive(Clone, Copy)]
pub(super) struct Shelf<'a> {
    archive: &'a dyn Archive,
    study: &'a str,
}

impl<'a> Shelf<'a> {
    pub fn exchanges(self, run: RunId) -> impl Iterator<Item = Result<Exchange, Refusal>> + 'a {
        let exchanges = self.archive.exchanges(self.study, run);
        exchanges.map(|exchange| exchange.map_err(|error| RefusalKind::Internal.because(error)))
    }
}

/// The latest complete runs that are `wanted`, with their reports.
pub(super) fn traces(
    shelf: Shelf,
    history: &History,
    wanted: impl Fn(&Run) -> bool,
) -> Result<Vec<Trace>, Refusal> {
    let runs =
        history.runs.iter().rev().filter(|run| run.state == RunState::Complete && wanted(run));
    let trace = |run: &std::sync::Arc<Run>| {
        let (mut exchanges, mut stride, mut latest) = (Vec::new(), 1, None);
        for (index, exchange) in shelf.exchanges(run.id).enumerate() {
            latest = Some(exchange?);
            exchanges.extend(latest.take_if(|_| index % stride == 0));
            if exchanges.len() == MOST_REPORTS {
                latest = exchanges.pop();
                exchanges = exchanges.into_iter().step_by(2).collect();
                stride *= 2;
            }
        }
        exchanges.extend(latest);
        Ok(Trace { run: run.clone(), exchanges })
    };
    runs.take(MOST_TRACES).map(trace).collect()
}

/// The random streams of a study's seed. Fits draw the same numbers whenever they are asked for,
/// so looking at a study never changes its course, and the same history gives the same answer.
pub(super) enum Stream {
    Seeds,
    Analysis,
    Incumbent,
    Policy,
    /// For choosing the run with this ordinal.
    Run(u64),
}

impl Stream {
    pub fn index(self) -> u64 {
        match self {
            Self::Seeds => u64::MAX,
            Self::Analysis => u64::MAX - 1,
            Self::Incumbent => u64::MAX - 2,
            Self::Policy => u64::MAX - 3,
            Self::Run(ordinal) => ordinal,
        }
    }
}

#[derive(Debug)]
pub(super) enum Purpose {
    Step(Step),
    Query(Ticket, Box<Call>),
}

#[derive(Debug)]
pub(super) enum Output {
    Config(Config),
    Policy(Option<Policy>),
    /// With the number of finished search runs they rest on.
    Proposals(Vec<Proposal>, u64),
    /// With the policy that holds it.
    Incumbent(Option<Best>, Option<Policy>),
    Reply(Reply),
}

type Work = Box<dyn FnOnce(Shelf) -> Result<Output, Refusal> + Send>;

/// Work for another thread.
pub struct Job {
    study: String,
    revision: u64,
    purpose: Purpose,
    work: Work,
}

/// A job's result, for the engine.
#[derive(Debug)]
pub struct Finished {
    pub(super) study: String,
    pub(super) revision: u64,
    pub(super) purpose: Purpose,
    pub(super) result: Result<Output, Refusal>,
}

impl Job {
    /// Does the work. A panic becomes an error for those who wait on it, and harms no other study.
    pub fn run(self, archive: &dyn Archive) -> Finished {
        let Self { study, revision, purpose, work } = self;
        let shelf = Shelf { archive, study: &study };
        let result = catch_unwind(AssertUnwindSafe(|| work(shelf))).unwrap_or_else(|_| {
            Err(RefusalKind::Internal
                .because("a model fit crashed; the daemon's log has the cause"))
        });
        if let Err(refusal) = &result {
            tracing::error!(study, ?purpose, "{refusal}");
        }
        Finished { study, revision, purpose, result }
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
        fit: impl FnOnce(&History, &mut Random, Shelf) -> Result<Output, Refusal> + Send + 'static,
    ) {
        let (history, mut random) = (self.history.clone(), self.random(which));
        self.spawn(purpose, turn, move |shelf| fit(&history, &mut random, shelf));
    }

    pub fn spawn(
        &self,
        purpose: Purpose,
        turn: &mut Turn,
        work: impl FnOnce(Shelf) -> Result<Output, Refusal> + Send + 'static,
    ) {
        let (study, revision) = (self.name().into(), self.revision);
        turn.effects.push(Effect::Job(Job { study, revision, purpose, work: Box::new(work) }));
    }
}
