//! The engine: an event goes in, effects come out. It does no I/O and is told the time, so whole
//! studies run in a test in milliseconds.
//!
//! Whoever drives it must keep one rule: a reply is sent, and a job run, only after every earlier
//! write is on disk.

mod bounds;
mod dispatch;
mod heritage;
mod import;
mod instances;
mod intervene;
mod job;
mod lifecycle;
mod lists;
mod meter;
mod plan;
mod population;
mod queries;
mod reading;
mod record;
mod revise;
mod roster;
mod scores;
pub mod snapshot;
mod steps;
mod study;
mod versions;

use std::collections::BTreeMap;

use dacd_policies::Backend;
use dacd_protocol::{Access, Call, Overview, Refusal, Reply, Request, RunHandle, Worker, page};

pub use self::job::{Finished, Job};
pub use self::reading::{Archive, Exchanges};
pub use self::record::{Record, Write};
use self::study::Study;

/// Stands for a caller until it has its reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ticket(pub u64);

/// Who makes a call. Whoever drives the engine has checked that they may make one of its kind.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Caller {
    /// The name of their key; none on a local socket.
    pub key: Option<String>,
    /// What they may do.
    pub access: Access,
}

impl Caller {
    /// Anyone who can open a local socket.
    pub const LOCAL: Self = Self { key: None, access: Access::Admin };
}

/// A call that waits for its reply.
#[derive(Debug, Clone)]
pub struct Inquiry {
    /// It gets exactly one reply.
    pub ticket: Ticket,
    /// Who made it.
    pub caller: Caller,
    /// What they want.
    pub call: Call,
}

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
    /// A client called about a study, or for the list of them.
    Call(Inquiry),
    /// A job finished.
    Finished(Finished),
    /// A run could not be sent, since the worker that asked for it has gone.
    Undelivered(RunHandle),
    /// Time passed. Send it several times a second, unless the engine is at rest.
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
    backend: Backend,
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
    /// How many studies it has ever held.
    enrolled: u64,
    /// What trains the policies' networks.
    pub backend: Backend,
}

impl Engine {
    /// Handles one event.
    pub fn handle(&mut self, now: Time, event: Event) -> Vec<Effect> {
        let mut turn = Turn { now, backend: self.backend, effects: Vec::new() };
        match event {
            Event::Call(inquiry) => {
                let ticket = inquiry.ticket;
                if let Some(reply) = self.call(inquiry, &mut turn).transpose() {
                    turn.reply(ticket, reply);
                }
            }
            Event::Finished(finished) => {
                let study = self.studies.get_mut(&finished.study);
                if let Some(study) = study.filter(|study| study.serial == finished.serial) {
                    study.job_finished(finished, &mut turn);
                    study.advance(&mut turn);
                } else if let job::Purpose::Query(inquiry) = finished.purpose {
                    turn.reply(inquiry.ticket, Err(roster::deleted(&finished.study)));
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
    fn call(&mut self, inquiry: Inquiry, turn: &mut Turn) -> Result<Option<Reply>, Refusal> {
        match &inquiry.call.request {
            Request::Studies { from } => {
                return Ok(Some(Reply::Studies(page(*from, self.overviews().skip(*from)))));
            }
            Request::Delete { study, created, force } => {
                return self.delete(study, *created, *force, turn).map(Some);
            }
            Request::Import { spec, runs } => {
                return self.import(spec, runs, &inquiry.call.id, turn).map(Some);
            }
            Request::Open { spec, .. } if !self.studies.contains_key(&spec.name) => {
                self.create(spec, turn)?;
            }
            _ => {}
        }
        let name = inquiry.call.request.study().unwrap_or_default();
        let Some(study) = self.studies.get_mut(name) else { return Err(self.unknown(name)) };
        let reply = study.call(inquiry, turn);
        study.advance(turn);
        reply
    }

    /// Whether time has nothing left to do, so that ticks are not needed until another event.
    pub fn is_at_rest(&self) -> bool {
        self.studies.values().all(|study| study.heard.is_empty() && study.waiters.is_empty())
    }

    /// How far each study is, in the order of their names.
    pub fn overviews(&self) -> impl ExactSizeIterator<Item = Overview> {
        self.studies.values().map(Study::overview)
    }

    /// How many workers wait for a run.
    pub fn waiting(&self) -> usize {
        self.studies.values().map(|study| study.waiters.len()).sum()
    }

    /// The runs that are training.
    pub fn workers(&self, now: Time) -> impl Iterator<Item = Worker> {
        self.studies.values().flat_map(move |study| {
            study.heard.iter().map(move |(&run, heard)| Worker {
                study: study.name().into(),
                run,
                key: study.claims[run.0].owner.clone(),
                silent: now.steady - heard,
            })
        })
    }
}

/// The first few names, for a message.
fn some_of<'a>(all: impl ExactSizeIterator<Item = &'a String>) -> String {
    let count = all.len();
    let mut names: Vec<&str> = all.take(10).map(String::as_str).collect();
    names.extend((count > names.len()).then_some("…"));
    if names.is_empty() { "none yet".into() } else { names.join(", ") }
}
