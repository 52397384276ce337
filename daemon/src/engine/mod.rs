//! The engine: an event goes in, effects come out. It does no I/O and is told the time, so whole
//! studies run in a test in milliseconds.
//!
//! Whoever drives it must keep one rule: a reply is sent, and a job run, only after every earlier
//! write is on disk.

mod dispatch;
mod heritage;
mod instances;
mod job;
mod lifecycle;
mod plan;
mod queries;
mod reading;
mod record;
mod revise;
mod steps;
mod study;
mod versions;

use std::collections::BTreeMap;

use dacd_protocol::{Call, Refusal, RefusalKind, Reply, Request, RunHandle, page};
use dacd_study::Spec;

pub use self::job::{Finished, Job};
pub use self::reading::{Archive, Exchanges};
pub use self::record::{Record, Write};
use self::study::Study;

/// Stands for a caller until it has its reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ticket(pub u64);

/// The time, in seconds, on two clocks.
#[derive(Debug, Clone, Copy)]
pub struct Time {
    /// Since 1970, for the history.
    pub wall: f64,
    /// On a clock that never jumps, for leases.
    pub steady: f64,
}

/// Something that happened.
#[derive(Debug)]
pub enum Event {
    /// A client called. Every ticket gets exactly one reply.
    Call(Ticket, Call),
    /// A job finished.
    Finished(Finished),
    /// A run could not be sent, since the worker that asked for it has gone.
    Undelivered(RunHandle),
    /// Time passed. Send it several times a second.
    Tick,
}

/// Something to be done.
#[derive(Debug)]
pub enum Effect {
    /// Store this.
    Write(Write),
    /// Answer a caller.
    Reply(Ticket, Reply),
    /// Run this off the engine's thread, and hand back the result as an event.
    Job(Job),
}

/// The time of the event being handled, and the effects it has had so far.
struct Turn {
    now: Time,
    effects: Vec<Effect>,
}

impl Turn {
    fn reply(&mut self, ticket: Ticket, reply: Result<Reply, Refusal>) {
        self.effects.push(Effect::Reply(ticket, reply.unwrap_or_else(Reply::Error)));
    }
}

/// Every study's state.
#[derive(Debug, Default)]
pub struct Engine {
    studies: BTreeMap<String, Study>,
}

impl Engine {
    /// Continues from stored records. Open runs get whole leases, since their workers had no
    /// daemon to talk to.
    pub fn restore(
        now: Time,
        records: impl IntoIterator<Item = (String, Record)>,
    ) -> Result<Self, String> {
        let mut studies = BTreeMap::<String, Study>::new();
        for (name, record) in records {
            match (studies.get_mut(&name), record) {
                (Some(study), record) => study.restore(record)?,
                (None, Record::Study(record)) => {
                    studies.insert(name, Study::new(*record).map_err(|error| error.0)?);
                }
                (None, _) => return Err(format!("there are runs of an unknown study {name:?}")),
            }
        }
        studies.values_mut().for_each(|study| study.finish_restoring(now));
        let mut engine = Self { studies };
        for name in engine.studies.keys().cloned().collect::<Vec<_>>() {
            engine.inherit(&name).map_err(|refusal| refusal.message)?;
        }
        Ok(engine)
    }

    /// Handles one event.
    pub fn handle(&mut self, now: Time, event: Event) -> Vec<Effect> {
        let mut turn = Turn { now, effects: Vec::new() };
        match event {
            Event::Call(ticket, call) => {
                if let Some(reply) = self.call(ticket, call, &mut turn).transpose() {
                    turn.reply(ticket, reply);
                }
            }
            Event::Finished(finished) => {
                if let Some(study) = self.studies.get_mut(&finished.study) {
                    study.job_finished(finished, &mut turn);
                    study.advance(&mut turn);
                }
            }
            Event::Undelivered(run) => {
                if let Some(study) = self.studies.get_mut(&run.study) {
                    study.undelivered(&run, &mut turn);
                    study.advance(&mut turn);
                }
            }
            Event::Tick => {
                for study in self.studies.values_mut() {
                    study.expire_leases(&mut turn);
                    study.advance(&mut turn);
                    study.expire_waiters(&mut turn);
                }
            }
        }
        turn.effects
    }

    /// The reply, or `None` if it comes later.
    fn call(
        &mut self,
        ticket: Ticket,
        call: Call,
        turn: &mut Turn,
    ) -> Result<Option<Reply>, Refusal> {
        if let Request::Studies { from } = call.request {
            let overviews = self.studies.values().skip(from).map(Study::overview);
            return Ok(Some(Reply::Studies(page(from, overviews))));
        }
        if let Request::Open { spec, .. } = &call.request
            && !self.studies.contains_key(&spec.name)
        {
            self.create(spec, turn)?;
        }
        let name = call.request.study().unwrap_or_default();
        let Some(study) = self.studies.get_mut(name) else { return Err(self.unknown(name)) };
        let reply = study.call(ticket, call, turn);
        study.advance(turn);
        reply
    }

    fn create(&mut self, spec: &Spec, turn: &mut Turn) -> Result<(), Refusal> {
        let mut record = record::StudyRecord::new(spec)?;
        if let Some(name) = &spec.start_from {
            let earlier =
                self.studies.get(name).ok_or_else(|| self.unknown(name).at("start_from"))?;
            let bequest = record.bequest.insert(earlier.bequest(&record.space)?);
            let runs = bequest.runs.iter().map(|id| &*earlier.history.runs[id.0]);
            revise::check_untouched(spec, runs).map_err(|refusal| refusal.at("start_from"))?;
        }
        let mut study = Study::new(record)?;
        tracing::info!(study = spec.name, runs = spec.runs, "study created");
        study.save(turn);
        self.studies.insert(spec.name.clone(), study);
        self.inherit(&spec.name)
    }

    /// Looks up what a study got from the one it started from.
    fn inherit(&mut self, name: &str) -> Result<(), Refusal> {
        let Study { record, history, .. } = &self.studies[name];
        let (Some(from), Some(bequest)) = (&record.spec.start_from, &record.bequest) else {
            return Ok(());
        };
        let heritage =
            self.studies.get(from).and_then(|from| from.heritage_for(bequest, &history.declared));
        let missing = || {
            RefusalKind::Internal
                .because(format!("{name:?} started from runs of {from:?} that are gone"))
        };
        let heritage = Some(heritage.ok_or_else(missing)?);
        self.studies.entry(name.into()).and_modify(|study| study.heritage = heritage);
        Ok(())
    }

    fn unknown(&self, name: &str) -> Refusal {
        let known = some_of(self.studies.keys());
        let name = &name[..name.floor_char_boundary(dacd_study::limits::NAME_BYTES)];
        RefusalKind::NotFound.because(format!("there is no study {name:?} (studies: {known})"))
    }
}

/// The first few names, for a message.
fn some_of<'a>(all: impl ExactSizeIterator<Item = &'a String>) -> String {
    let count = all.len();
    let mut names: Vec<&str> = all.take(10).map(String::as_str).collect();
    names.extend((count > names.len()).then_some("…"));
    if names.is_empty() { "none yet".into() } else { names.join(", ") }
}
