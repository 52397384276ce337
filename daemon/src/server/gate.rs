//! What a message has to pass: its connection's limits, and its sender's key.

use std::collections::HashMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::Arc;
use std::time::{Duration, Instant};

use dacd_protocol::{Access, Call, ConnectionId, Demand, Peer, Refusal, RefusalKind, RequestId};
use serde::Deserialize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::engine::Caller;
use crate::keyring::Keyring;

/// Requests of one connection that may wait for answers. dacd's clients leave a quarter as many.
const UNANSWERED: usize = 1024;
/// Costly ones among them, and among those of all workers or of all admins. Each may hold a copy
/// of a history.
const COSTLY: usize = 8;
const COSTLY_IN_ALL: usize = 64;
/// A message counts towards the rate once more for each of this many bytes.
const BYTES_PER_REQUEST: usize = 1024;
/// A connection that goes this far past its rate is not backing off, and is closed.
const FLOOD: u32 = 20_000;
/// A larger message is decoded on another thread, since that can take long.
const SMALL_BYTES: usize = 64 << 10;
/// The KiB of such messages that may wait for their turn.
const BULK_KIB: usize = 32 << 10;

/// The limits that whoever runs a daemon may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Open connections, counted apart for local sockets and TCP, so that the latter cannot lock
    /// out the machine's own users.
    pub connections: NonZeroUsize,
    /// Messages that one connection may send in a second.
    pub requests_per_second: NonZeroU32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: NonZeroUsize::new(4096).expect("it is not 0"),
            requests_per_second: NonZeroU32::new(20_000).expect("it is not 0"),
        }
    }
}

/// What is to be done with a message that has not been decoded yet.
pub(super) enum Triage {
    /// Decode it now, and refuse it if there is a reason.
    Small(Option<Refusal>),
    /// Decode it elsewhere, and hold this meanwhile.
    Large(OwnedSemaphorePermit),
    /// Refuse it unread.
    Excess(Refusal),
    /// Close its connection.
    Flood,
}

/// A request that has been let in. It counts against its connection until it is dropped.
#[derive(Debug)]
pub(super) struct Pass {
    pub peer: Peer,
    pub id: RequestId,
    pub demand: Demand,
    pub since: Instant,
    _permits: Vec<OwnedSemaphorePermit>,
}

/// What one connection has asked for.
struct Load {
    /// Requests in the current second.
    sent: u32,
    unanswered: Arc<Semaphore>,
    costly: Arc<Semaphore>,
}

impl Default for Load {
    fn default() -> Self {
        Self { sent: 0, unanswered: places(UNANSWERED), costly: places(COSTLY) }
    }
}

fn places(count: usize) -> Arc<Semaphore> {
    Semaphore::new(count).into()
}

fn busy(limit: impl std::fmt::Display, what: &str) -> Refusal {
    RefusalKind::Busy.because(format!("the limit of {limit} {what} is reached"))
}

pub(super) struct Gate {
    keyring: Keyring,
    rate: u32,
    /// When the current second began.
    second: Instant,
    loads: HashMap<ConnectionId, Load>,
    /// For workers, and for admins.
    costly: [Arc<Semaphore>; 2],
    bulk: Arc<Semaphore>,
}

impl Gate {
    pub fn new(keyring: Keyring, limits: Limits) -> Self {
        Self {
            keyring,
            rate: limits.requests_per_second.get(),
            second: Instant::now(),
            loads: HashMap::new(),
            costly: [COSTLY_IN_ALL; 2].map(places),
            bulk: places(BULK_KIB),
        }
    }

    /// Whether any costly request is still to be answered.
    pub fn has_costly(&self) -> bool {
        self.costly.iter().any(|places| places.available_permits() < COSTLY_IN_ALL)
    }

    /// Counts a message, sound or not, towards its connection's rate.
    pub fn triage(&mut self, peer: &Peer, bytes: usize) -> Triage {
        if self.second.elapsed() >= Duration::from_secs(1) {
            self.second = Instant::now();
            self.loads.retain(|_, load| load.unanswered.available_permits() < UNANSWERED);
            self.loads.values_mut().for_each(|load| load.sent = 0);
        }
        let (load, kib) =
            (self.loads.entry(peer.connection).or_default(), (bytes / BYTES_PER_REQUEST) as u32);
        let before = load.sent;
        load.sent = before.saturating_add(1 + kib);
        let excess =
            (before >= self.rate).then(|| busy(self.rate, "requests a second on one connection"));
        match excess {
            _ if before >= self.rate.saturating_add(FLOOD) => Triage::Flood,
            excess if bytes <= SMALL_BYTES => Triage::Small(excess),
            Some(excess) => Triage::Excess(excess),
            None => match self.bulk.clone().try_acquire_many_owned(kib) {
                Ok(permit) => Triage::Large(permit),
                Err(_) => Triage::Excess(busy(BULK_KIB, "KiB of large messages waiting")),
            },
        }
    }

    /// Lets a call in, or says why not.
    pub fn admit(&mut self, peer: &Peer, call: &Call) -> Result<(Pass, Caller), Refusal> {
        let demand = call.request.demand();
        let caller = self.authorise(peer, demand)?;
        let load = self.loads.entry(peer.connection).or_default();
        let shared = &self.costly[usize::from(caller.access == Access::Admin)];
        let needed = [
            (&load.unanswered, UNANSWERED, "unanswered requests on one connection"),
            (&load.costly, COSTLY, "unanswered questions on one connection"),
            (shared, COSTLY_IN_ALL, "unanswered questions"),
        ];
        let needed = needed.into_iter().take(if demand.is_costly { 3 } else { 1 });
        let take = |(places, limit, what): (&Arc<Semaphore>, _, _)| {
            places.clone().try_acquire_owned().map_err(|_| busy(limit, what))
        };
        let _permits = needed.map(take).collect::<Result<_, _>>()?;
        let (peer, id) = (peer.clone(), call.id.clone());
        Ok((Pass { peer, id, demand, since: Instant::now(), _permits }, caller))
    }

    /// Keys are looked up for every message, so that revoking one takes effect at once.
    fn authorise(&self, peer: &Peer, demand: Demand) -> Result<Caller, Refusal> {
        if !peer.is_remote() {
            return Ok(Caller::LOCAL);
        }
        let key = peer.key().and_then(|key| self.keyring.find(key));
        let key = key.ok_or_else(|| RefusalKind::Denied.because("this key has been revoked"))?;
        if demand.access == Access::Admin && key.access != Access::Admin {
            return Err(RefusalKind::Denied.because(format!(
                "{:?} is a worker's key, and this takes an admin's; make one with `dacd keys add NAME --admin`",
                key.name
            )));
        }
        Ok(Caller { key: Some(key.name), access: key.access })
    }
}
