//! The engine's front: its clock, and the callers that it owes a reply.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant, SystemTime};

use dacd_policies::Backend;
use dacd_protocol::{Call, ConnectionId, Reply, Request, RequestId, VERSION};

use super::gate::Pass;
use crate::Error;
use crate::engine::{Caller, Effect, Engine, Event, Inquiry, Job, Ticket, Time, Write};
use crate::store::{Store, decode};

/// The most that the engine's clock moves between two events. After a longer gap the daemon was
/// frozen or its machine asleep, and its workers' silence says nothing.
const LONGEST_GAP: Duration = Duration::from_secs(1);

/// What one event led to.
#[derive(Debug, Default)]
pub(super) struct Batch {
    pub writes: Vec<Write>,
    pub answers: Vec<(Pass, Reply)>,
    pub jobs: Vec<Job>,
}

pub(super) struct Front {
    pub engine: Engine,
    /// The time for which the daemon has been listening, and when that was last moved on.
    attentive: Duration,
    wound: Instant,
    tickets: u64,
    callers: HashMap<Ticket, Pass>,
    /// The same callers, so that a request repeated out of impatience is not worked on twice.
    waiting: HashSet<(ConnectionId, RequestId)>,
    /// The dashboard's threads that wait for a reply.
    viewers: HashMap<Ticket, Sender<Reply>>,
}

impl Front {
    pub fn new(store: &Store, backend: Backend) -> Result<Self, Error> {
        let mut failure = None;
        let read = |study| {
            let records = store.records(&study)?.into_iter();
            let named = records.map(|record| Ok((study.name.clone(), decode(&record)?)));
            named.collect::<Result<Vec<_>, Error>>().map_err(|error| error.of_study(&study.name))
        };
        let studies = store.studies()?.into_iter().map(read);
        let records = studies.map_while(|records| records.map_err(|e| failure = Some(e)).ok());
        let engine = Engine::restore(time(Duration::ZERO), records.flatten());
        let mut engine = failure.map_or(engine.map_err(Error::Store), Err)?;
        engine.backend = backend;
        Ok(Self {
            engine,
            attentive: Duration::ZERO,
            wound: Instant::now(),
            tickets: 0,
            callers: HashMap::new(),
            waiting: HashSet::new(),
            viewers: HashMap::new(),
        })
    }

    pub fn now(&self) -> Time {
        time(self.attentive)
    }

    /// Moves the engine's clock on, unless workers could not have been heard meanwhile.
    pub fn wind(&mut self, is_listening: bool) {
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.wound, now);
        self.attentive += gap.min(LONGEST_GAP) * u32::from(is_listening);
    }

    pub fn call(&mut self, pass: Pass, caller: Caller, call: Call) -> Batch {
        if !self.waiting.insert((pass.peer.connection, pass.id.clone())) {
            return Batch::default();
        }
        self.tickets += 1;
        let ticket = Ticket(self.tickets);
        self.callers.insert(ticket, pass);
        self.handle(Event::Call(Inquiry { ticket, caller, call }))
    }

    /// Puts one of the dashboard's questions to the engine.
    pub fn ask(&mut self, request: Request, reply: Sender<Reply>) -> Batch {
        self.tickets += 1;
        let (ticket, id) = (Ticket(self.tickets), RequestId::new(0, self.tickets));
        self.viewers.insert(ticket, reply);
        let call = Call { version: VERSION, id, request };
        self.handle(Event::Call(Inquiry { ticket, caller: Caller::LOCAL, call }))
    }

    pub fn handle(&mut self, event: Event) -> Batch {
        let mut batch = Batch::default();
        for effect in self.engine.handle(self.now(), event) {
            match effect {
                Effect::Write(write) => batch.writes.push(write),
                Effect::Job(job) => batch.jobs.push(job),
                Effect::Reply(ticket, reply) => {
                    if let Some(pass) = self.callers.remove(&ticket) {
                        self.waiting.remove(&(pass.peer.connection, pass.id.clone()));
                        batch.answers.push((pass, reply));
                    } else if let Some(viewer) = self.viewers.remove(&ticket) {
                        drop(viewer.send(reply));
                    }
                }
            }
        }
        batch
    }
}

fn time(attentive: Duration) -> Time {
    let wall = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Time { wall: wall.as_secs_f64(), steady: attentive.as_secs_f64() }
}
