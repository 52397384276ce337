//! Group commit: whatever queued up during one disk sync shares the next, and nothing that
//! depends on a write is let out before the write is durable.

use std::sync::{Arc, mpsc};

use dacd_protocol::{Answer, Peer, Reply, Router, encode_answer};
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedSender;

use crate::Error;
use crate::engine::{Event, Job, Write};
use crate::store::Store;

/// What one event led to.
#[derive(Default)]
pub(crate) struct Batch {
    pub writes: Vec<Write>,
    pub answers: Vec<(Peer, Answer)>,
    pub jobs: Vec<Job>,
    /// Holds the event's place in the bounded queue until the batch is done.
    pub permit: Option<tokio::sync::OwnedSemaphorePermit>,
}

pub(crate) struct Committer {
    pub store: Arc<Store>,
    pub router: Router,
    pub runtime: Handle,
    pub events: UnboundedSender<Event>,
}

impl Committer {
    /// Works until the queue closes. It stops at the first failed write: what is on disk is then
    /// unknown, so the only safe way on is a restart.
    pub fn run(self, queue: mpsc::Receiver<Batch>) -> Result<(), Error> {
        while let Ok(first) = queue.recv() {
            let mut batches: Vec<_> = [first].into_iter().chain(queue.try_iter()).collect();
            let writes: Vec<_> =
                batches.iter_mut().flat_map(|batch| batch.writes.drain(..)).collect();
            if !writes.is_empty() {
                self.store.commit(writes)?;
            }
            batches.into_iter().for_each(|batch| self.release(batch));
        }
        Ok(())
    }

    fn release(&self, batch: Batch) {
        for (peer, answer) in batch.answers {
            if !self.router.send(&peer, encode_answer(&answer)) {
                tracing::debug!("an answer was dropped: its client is gone or not reading");
                if let Reply::Run(assignment) = answer.reply {
                    drop(self.events.send(Event::Undelivered(assignment.run)));
                }
            }
        }
        for job in batch.jobs {
            let (store, events) = (self.store.clone(), self.events.clone());
            // Sending fails only while the daemon stops, and the next one redoes the job.
            self.runtime
                .spawn_blocking(move || events.send(Event::Finished(job.run(&*store))).is_ok());
        }
        drop(batch.permit);
    }
}
