//! Slow work, on other threads. Each kind has threads of its own, so that however many questions
//! are asked, workers still get their runs.

use std::sync::{Arc, Weak};

use dacd_study::RunId;
use tokio::sync::Semaphore;

use super::Handle;
use super::reactor::Message;
use crate::engine::{Archive, Event, Exchanges, Job};
use crate::store::Store;

/// The most jobs of each kind. One that fits forests also uses the cores that the others leave free.
const MOST_AT_ONCE: usize = 16;

pub(super) struct Jobs {
    store: Weak<Store>,
    daemon: Handle,
    lanes: [Arc<Semaphore>; 3],
}

#[derive(Clone, Copy)]
pub(super) enum Lane {
    /// What workers wait for.
    Steps,
    Questions,
    /// Large messages, one at a time, since one can take thirty times its size.
    Decoding,
}

/// The store, for as long as the daemon has it.
struct Borrowed(Weak<Store>);

impl Archive for Borrowed {
    fn exchanges(&self, study: &str, run: RunId, from: usize) -> Exchanges {
        match self.0.upgrade() {
            Some(store) => store.exchanges(study, run, from),
            None => Box::new(std::iter::once(Err("the daemon is stopping".into()))),
        }
    }
}

impl Jobs {
    pub fn new(store: &Arc<Store>, daemon: Handle) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = |count: usize| Semaphore::new(count.min(MOST_AT_ONCE)).into();
        let lanes = [cores.max(4), (cores / 2).max(2), 1].map(threads);
        Self { store: Arc::downgrade(store), daemon, lanes }
    }

    pub fn start(&self, job: Job) {
        let archive = Borrowed(self.store.clone());
        let lane = if job.is_query() { Lane::Questions } else { Lane::Steps };
        self.spawn(lane, move || Message::Event(Event::Finished(job.run(&archive)).into()));
    }

    /// Does work when its turn comes, and sends the daemon the result.
    pub fn spawn(&self, lane: Lane, work: impl FnOnce() -> Message + Send + 'static) {
        let turns = self.lanes[lane as usize].clone();
        let daemon = self.daemon.clone();
        tokio::spawn(async move {
            let _turn = turns.acquire().await;
            tokio::task::spawn_blocking(move || daemon.send(work())).await
        });
    }
}
