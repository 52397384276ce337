//! The engine's front: bytes from peers become events, and effects become batches to commit.

use std::collections::{HashMap, HashSet};
use std::time::{Instant, SystemTime};

use dacd_protocol::{Answer, Peer, RequestId, decode_call};

use crate::Error;
use crate::commit::Batch;
use crate::engine::{Effect, Engine, Event, Ticket, Time};
use crate::store::Store;

/// The engine, with its clock and the callers it owes a reply.
pub(crate) struct Front {
    engine: Engine,
    began: Instant,
    tickets: u64,
    callers: HashMap<Ticket, (Peer, RequestId)>,
    /// The same callers, so that a request repeated out of impatience is not worked on twice.
    waiting: HashSet<(Peer, RequestId)>,
}

impl Front {
    pub fn new(store: &Store) -> Result<Self, Error> {
        let records = store.records()?;
        let began = Instant::now();
        let engine = Engine::restore(now(began), records).map_err(Error::Store)?;
        Ok(Self { engine, began, tickets: 0, callers: HashMap::new(), waiting: HashSet::new() })
    }

    pub fn receive(&mut self, peer: Peer, bytes: &[u8]) -> Batch {
        let call = match decode_call(bytes) {
            Ok(call) => call,
            Err(answer) => {
                tracing::debug!(reply = ?answer.reply, "message refused");
                return Batch { answers: vec![(peer, *answer)], ..Batch::default() };
            }
        };
        let caller = (peer, call.id.clone());
        if !self.waiting.insert(caller.clone()) {
            return Batch::default();
        }
        self.tickets += 1;
        self.callers.insert(Ticket(self.tickets), caller);
        self.handle(Event::Call(Ticket(self.tickets), call))
    }

    pub fn handle(&mut self, event: Event) -> Batch {
        let mut batch = Batch::default();
        for effect in self.engine.handle(now(self.began), event) {
            match effect {
                Effect::Write(write) => batch.writes.push(write),
                Effect::Job(job) => batch.jobs.push(job),
                Effect::Reply(ticket, reply) => {
                    if let Some(caller) = self.callers.remove(&ticket) {
                        self.waiting.remove(&caller);
                        batch.answers.push((caller.0, Answer { id: Some(caller.1), reply }));
                    }
                }
            }
        }
        batch
    }
}

fn now(began: Instant) -> Time {
    let wall = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Time { wall: wall.as_secs_f64(), steady: began.elapsed().as_secs_f64() }
}
