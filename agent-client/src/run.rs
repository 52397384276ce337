//! One run, from the worker's side.

use std::sync::{Arc, Once};

use dacd_protocol::{Assignment, Ending, Reply, Request};
use dacd_study::{Checkpoint, Config, Metrics, Phase, Report, RunId};

use crate::Error;
use crate::link::Link;

/// A run to train. Heartbeats hold its lease for as long as it exists. Dropping it without
/// [`finish`](Self::finish) marks it failed.
#[derive(Debug)]
pub struct Run {
    link: Arc<Link>,
    assignment: Assignment,
    should_stop: bool,
    checkpoint: Option<Checkpoint>,
    /// Whether its last report went unanswered, so that it missed a policy's values.
    is_adrift: bool,
    has_reported: bool,
    ended: bool,
    /// The process that it belongs to. A forked child's copy ends nothing by being dropped.
    owner: u32,
}

impl Run {
    pub(crate) fn new(link: Arc<Link>, assignment: Assignment) -> Self {
        link.hold(&assignment);
        Self {
            link,
            assignment,
            should_stop: false,
            checkpoint: None,
            is_adrift: false,
            has_reported: false,
            ended: false,
            owner: std::process::id(),
        }
    }

    /// Its number in the study.
    pub fn id(&self) -> RunId {
        self.assignment.run.id
    }

    /// What it is for.
    pub fn phase(&self) -> Phase {
        self.assignment.phase
    }

    /// The seed to train with.
    pub fn seed(&self) -> u64 {
        self.assignment.seed
    }

    /// The instance to train on, if the study lists any.
    pub fn instance(&self) -> Option<&str> {
        self.assignment.instance.as_deref()
    }

    /// That instance's features. The policy knows them, so they need not be reported.
    pub fn features(&self) -> &Metrics {
        &self.assignment.features
    }

    /// The run's length, if its instance or its study declares one.
    pub fn steps(&self) -> Option<u64> {
        self.assignment.steps
    }

    /// Whether it was started before, so that there may be a checkpoint to load.
    pub fn is_resumed(&self) -> bool {
        self.assignment.resumed
    }

    /// All that the daemon said of it.
    pub fn assignment(&self) -> &Assignment {
        &self.assignment
    }

    /// Every parameter's current value.
    pub fn config(&self) -> &Config {
        &self.assignment.config
    }

    /// Whether it trains in a population. It should then put a score in every report, and see to
    /// any [`checkpoint`](Self::checkpoint) after each.
    pub fn is_member(&self) -> bool {
        self.assignment.member
    }

    /// What it has to save or load before it trains on with the values that its last report
    /// returned. Call [`checkpointed`](Self::checkpointed) once that is done.
    pub fn checkpoint(&self) -> Option<&Checkpoint> {
        self.checkpoint.as_ref()
    }

    /// Says that the checkpoint is saved, so that others may load it, or that it is loaded.
    pub fn checkpointed(&mut self) -> Result<(), Error> {
        let Some(checkpoint) = self.checkpoint.take() else { return Ok(()) };
        let (run, name) = (self.assignment.run.clone(), checkpoint.name().into());
        self.link.tell(Request::Checkpointed { run, name }).map(drop)
    }

    /// Whether the daemon has no more use for this run. If so, finish it with its score so far.
    pub fn should_stop(&self) -> bool {
        self.should_stop
    }

    /// Reports progress, and returns every parameter's current value. If the daemon is slow or
    /// gone, these are the last values, and the report is delivered later.
    pub fn report(&mut self, mut report: Report) -> Result<&Config, Error> {
        report.check(self.config())?;
        dacd_study::require!(
            self.checkpoint.is_none(),
            "this run trains in a population: save or load its checkpoint, and say so, before the next report"
        );
        if self.is_adrift {
            // The daemon will record the answers it would have given, so say what held instead.
            let held =
                self.config().iter().filter(|(name, _)| self.assignment.dynamic.contains(name));
            report.applied = held
                .map(|(name, value)| (name.clone(), value.clone()))
                .chain(report.applied)
                .collect();
        }
        self.has_reported = true;
        let request = Request::Report { run: self.assignment.run.clone(), report };
        let reply = self.link.tell(request)?;
        self.is_adrift = reply.is_none() && self.phase() != Phase::Search;
        if let Some(Reply::Values { config, stop, checkpoint }) = reply {
            (self.assignment.config, self.should_stop, self.checkpoint) =
                (config, stop, checkpoint);
        }
        Ok(self.config())
    }

    /// Ends the run with its final score. NaN or infinity marks it failed, and is no error.
    pub fn finish(self, score: f64) -> Result<(), Error> {
        self.end(Ending::Finished { score, reward: None })
    }

    /// Like [`finish`](Self::finish), with what was earned after the last report.
    pub fn finish_with_reward(self, score: f64, reward: f64) -> Result<(), Error> {
        self.end(Ending::Finished { score, reward: Some(reward) })
    }

    /// Ends the run as failed. It spends budget, and counts against its configuration.
    pub fn fail(self, cause: impl ToString) -> Result<(), Error> {
        self.end(Ending::Failed { cause: cause.to_string() })
    }

    /// Ends the run through no fault of its configuration. The study hands it out again, under
    /// the same id.
    pub fn interrupt(self, cause: impl ToString) -> Result<(), Error> {
        self.end(Ending::Interrupted { cause: cause.to_string() })
    }

    fn end(mut self, ending: Ending) -> Result<(), Error> {
        static TOLD: Once = Once::new();
        if let (Ending::Finished { score, .. }, Some(name)) =
            (&ending, self.assignment.dynamic.first())
            && score.is_finite()
            && !self.has_reported
            && !self.is_resumed()
        {
            TOLD.call_once(|| {
                tracing::warn!(
                    "{name:?} is dynamic, but run {} never reported, and values change only in the answers to reports",
                    self.id()
                );
            });
        }
        self.conclude(ending)
    }

    fn conclude(&mut self, ending: Ending) -> Result<(), Error> {
        self.ended = true;
        self.link.release(&self.assignment.run);
        self.link.tell(Request::End { run: self.assignment.run.clone(), ending }).map(drop)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let cause = if std::thread::panicking() { "it panicked" } else { "it was left unfinished" };
        if self.ended || self.owner != std::process::id() {
            return;
        }
        match self.conclude(Ending::Failed { cause: cause.into() }) {
            Ok(()) => tracing::warn!("run {} is marked failed: {cause}", self.id()),
            Err(error) => tracing::warn!(run = self.id().0, "{error}"),
        }
    }
}
