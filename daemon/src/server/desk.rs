//! Requests about the daemon itself: its status, its keys, its backups and its dashboard.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use dacd_protocol::{DiskUse, Key, Refusal, RefusalKind, Reply, Request, RequestId, Status};

use super::dashboard::{ANY_PORT, Listener};
use super::gate::Pass;
use super::jobs::Lane;
use super::reactor::{Message, Reactor};
use crate::backup::Dump;
use crate::internal;

/// A write that takes longer than this is a problem.
const SLOW_WRITE: Duration = Duration::from_secs(5);
/// The most runs that a status lists.
const LISTED_WORKERS: usize = 1000;
/// Backups that may be under way. One more ends the one that has been idle longest.
const BACKUPS: usize = 4;
const PART_BYTES: u64 = 1 << 20;

/// A backup under way. Its last part is kept, in case that is asked for again.
struct Parts {
    dump: Dump,
    made: u64,
    last: Result<Vec<u8>, Refusal>,
}

impl Parts {
    fn get(&mut self, part: u64) -> Result<Reply, Refusal> {
        if part == self.made && self.last.is_ok() {
            let mut bytes = Vec::new();
            let read = (&mut self.dump).take(PART_BYTES).read_to_end(&mut bytes);
            self.last =
                read.map(|_| bytes).map_err(|e| RefusalKind::Internal.because(e.to_string()));
            self.made += 1;
        }
        dacd_study::require!(part == self.made - 1, "part: the next one is {}", self.made);
        self.last.clone().map(Reply::Part)
    }
}

/// The backups under way, the one used last at the back.
#[derive(Default)]
pub(super) struct Backups(VecDeque<(RequestId, Arc<Mutex<Parts>>)>);

impl Reactor {
    pub fn serve_at_desk(&mut self, pass: Pass, request: Request) {
        let reply = match request {
            Request::Keys {} => Ok(Reply::Keys(self.keyring.list())),
            Request::AddKey { key } => self.keyring.add(&key).map(Reply::DaemonKey),
            Request::RevokeKey { public_key } => {
                let before = self.keyring.list();
                let revoked = self.keyring.revoke(public_key);
                self.reload_keys_after(&before);
                revoked.map(|()| Reply::Done {}).map_err(Refusal::from)
            }
            Request::Backup { backup, part } => match self.backup(backup, part) {
                Ok(parts) => {
                    return self.jobs.spawn(Lane::Questions, move || {
                        let parts = parts.lock().map_err(|error| internal(error).into());
                        let reply = parts.and_then(|mut parts| parts.get(part));
                        Message::Answer((pass, reply.unwrap_or_else(Reply::Error)).into())
                    });
                }
                Err(refusal) => Err(refusal),
            },
            Request::Metrics {} => Ok(Reply::Metrics(self.metrics_text())),
            Request::Dashboard {} => self.dashboard_link().map(Reply::Dashboard),
            _ => Ok(Reply::Status(self.status().into())),
        };
        self.answer(pass, reply.unwrap_or_else(Reply::Error));
    }

    fn dashboard_link(&mut self) -> Result<String, Refusal> {
        let open = || Listener::open(ANY_PORT, self.window.clone());
        let listener = self.dashboard.take().map_or_else(open, Ok)?;
        Ok(self.dashboard.insert(listener).link())
    }

    pub fn reload_keys(&mut self) {
        self.reload_keys_after(&self.keyring.list());
    }

    /// Shuts out those of the earlier keys that are gone, with any dashboard link that they fetched.
    fn reload_keys_after(&mut self, before: &[Key]) {
        self.keyring.reload();
        if before.iter().any(|key| self.keyring.find(key.public_key).is_none())
            && let Some(Err(error)) = self.dashboard.as_ref().map(Listener::renew)
        {
            tracing::error!("closing the dashboard, which cannot get a new token: {error}");
            self.dashboard = None;
        }
        let keyring = self.keyring.clone();
        self.router.expel(move |key| keyring.find(key).is_some());
    }

    fn backup(&mut self, id: RequestId, part: u64) -> Result<Arc<Mutex<Parts>>, Refusal> {
        let Backups(backups) = &mut self.backups;
        let known = backups.iter().position(|(other, _)| *other == id);
        let parts = match known.and_then(|index| backups.remove(index)) {
            Some((_, parts)) => parts,
            None if part == 0 => {
                let dump = Dump::of(self.store.clone())?;
                Arc::new(Parts { dump, made: 0, last: Ok(Vec::new()) }.into())
            }
            None => {
                return Err(RefusalKind::NotFound.because(
                    "the daemon has restarted since this backup began, or has begun too many others; try again",
                ));
            }
        };
        backups.drain(..backups.len().saturating_sub(BACKUPS - 1));
        backups.push_back((id, parts.clone()));
        Ok(parts)
    }

    pub fn metrics_text(&self) -> String {
        self.metrics.text(&self.status(), self.front.engine.overviews())
    }

    fn status(&self) -> Status {
        let (engine, stuck) = (&self.front.engine, self.stuck());
        let mut problems: Vec<_> =
            self.room.shortage().map(|full| full.message).into_iter().collect();
        if stuck > SLOW_WRITE {
            problems
                .push(format!("a write has been waiting for the disk for {} s", stuck.as_secs()));
        }
        let mut workers: Vec<_> = engine.workers(self.front.now()).collect();
        let running = workers.len();
        workers.sort_by(|a, b| b.silent.total_cmp(&a.silent));
        workers.truncate(LISTED_WORKERS);
        Status {
            healthy: problems.is_empty(),
            problems,
            version: env!("CARGO_PKG_VERSION").into(),
            pid: std::process::id(),
            uptime: self.began.elapsed().as_secs_f64(),
            data: self.folder.path().display().to_string(),
            endpoints: self.endpoints.clone(),
            disk: DiskUse { history: self.store.bytes(), ..self.room.measure() },
            studies: engine.overviews().len(),
            connections: self.router.connections(),
            waiting: engine.waiting(),
            running,
            workers,
        }
    }
}
