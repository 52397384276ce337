//! Group commit: whatever queued up during one disk sync shares the next.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, TryRecvError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::metrics::Metrics;
use super::reactor::Message;
use super::room::Room;
use super::window::{Touched, Window};
use super::{Handle, join, spawn};
use crate::Error;
use crate::engine::Write;
use crate::store::Store;

/// How often a full disk is looked at.
const RETRY: Duration = Duration::from_millis(100);

/// A thread that stores batches of writes in order, and says how many are [`Message::Durable`].
pub(super) struct Committer {
    queue: mpsc::Sender<Vec<Write>>,
    thread: JoinHandle<Result<(), Error>>,
}

/// Stops the daemon when the thread ends, even by a panic.
struct StopWith(Handle);

impl Drop for StopWith {
    fn drop(&mut self) {
        self.0.send(Message::Abort);
    }
}

impl Committer {
    /// It stops at the first failed write: what is on disk is then unknown, so the only safe way
    /// on is a restart.
    pub fn start(
        store: Arc<Store>,
        room: Room,
        metrics: Metrics,
        window: Window,
        daemon: Handle,
    ) -> Result<Self, Error> {
        let (queue, waiting) = mpsc::channel::<Vec<Write>>();
        let work = move || {
            let daemon = StopWith(daemon);
            loop {
                let mut batches = match waiting.try_recv() {
                    Ok(first) => vec![first],
                    Err(TryRecvError::Empty)
                        if store.has_garbage() && room.shortage().is_none() =>
                    {
                        Vec::new()
                    }
                    Err(_) if let Ok(first) = waiting.recv() => vec![first],
                    Err(_) => return Ok(()),
                };
                while room.is_exhausted() {
                    match waiting.recv_timeout(RETRY) {
                        Err(RecvTimeoutError::Disconnected) => return Ok(()),
                        more => batches.extend(more.ok()),
                    }
                }
                batches.extend(waiting.try_iter());
                let (count, began) = (batches.len(), Instant::now());
                let touched = Touched::by(batches.iter().flatten());
                store.commit(batches.into_iter().flatten())?;
                metrics.committed(began.elapsed());
                daemon.0.send(Message::Durable(count));
                window.note(touched);
            }
        };
        Ok(Self { queue, thread: spawn("dacd-commit", work)? })
    }

    /// If the thread has ended, the daemon hears of it, and the writes are never acknowledged.
    pub fn store(&self, writes: Vec<Write>) {
        drop(self.queue.send(writes));
    }

    /// Stores what is queued if there is room, and says whether a write had failed.
    pub fn finish(self) -> Result<(), Error> {
        drop(self.queue);
        join(self.thread)
    }
}
