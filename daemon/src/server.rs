//! The server: it feeds the engine with messages, job results and time, on a thread of its own.

use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use dacd_protocol::Endpoint;
use tokio::sync::{Semaphore, oneshot};

use crate::commit::{Batch, Committer};
use crate::engine::Event;
use crate::front::Front;
use crate::listen::{check_usable, listen};
use crate::store::Store;
use crate::{Error, Folder, Keyring, internal};

/// How often leases are checked.
const TICK: Duration = Duration::from_millis(100);
/// Requests that may wait for the disk. Beyond it the daemon stops reading, which slows senders.
const BACKLOG: usize = 4096;

/// How to run a daemon.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Endpoints to listen at, besides the folder's own.
    pub listen: Vec<Endpoint>,
    /// Whether it runs as a service, and not inside a client.
    pub service: bool,
}

/// A running daemon. Dropping it stops it, after what it has accepted is stored and answered.
#[derive(Debug)]
pub struct Daemon {
    stop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<Result<(), Error>>>,
}

impl Daemon {
    /// Takes a folder and serves it. On return it is listening.
    pub fn start(folder: &Folder, options: Options) -> Result<Self, Error> {
        // The lock comes first, or a second daemon would replace the first one's socket file.
        let lock = folder.lock(options.service)?;
        let mut endpoints = vec![folder.endpoint()?];
        let keyring = Keyring::of(folder);
        for extra in options.listen {
            if !endpoints.contains(&extra) {
                check_usable(&extra, &keyring)?;
                endpoints.push(extra);
            }
        }
        let store = Store::open(folder.path())?;
        let ((stop, stopped), (ready, is_ready)) = (oneshot::channel(), mpsc::channel());
        let thread = spawn("dacd-server", move || {
            let workers = thread::available_parallelism().map_or(1, usize::from).max(4);
            let mut builder = tokio::runtime::Builder::new_current_thread();
            let runtime =
                builder.enable_all().max_blocking_threads(workers).build().map_err(internal)?;
            let result = runtime.block_on(serve(store, &endpoints, keyring, ready, stopped));
            // Jobs hold the store, which must be closed before the next daemon can have the folder.
            drop(runtime);
            drop(lock);
            result
        })?;
        let daemon = Self { stop: Some(stop), thread: Some(thread) };
        match is_ready.recv() {
            Ok(()) => Ok(daemon),
            Err(error) => Err(daemon.stop().err().unwrap_or_else(|| internal(error))),
        }
    }

    /// Whether it is still serving. It stops by itself only on a failure, which [`stop`](Self::stop) returns.
    pub fn is_running(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| !thread.is_finished())
    }

    /// Stops it, and says whether it had failed.
    pub fn stop(mut self) -> Result<(), Error> {
        self.join()
    }

    fn join(&mut self) -> Result<(), Error> {
        self.stop = None;
        self.thread.take().map_or(Ok(()), join)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if let Err(error) = self.join() {
            tracing::error!("{error}");
        }
    }
}

fn spawn(
    name: &str,
    work: impl FnOnce() -> Result<(), Error> + Send + 'static,
) -> Result<JoinHandle<Result<(), Error>>, Error> {
    thread::Builder::new().name(name.into()).spawn(work).map_err(internal)
}

fn join(thread: JoinHandle<Result<(), Error>>) -> Result<(), Error> {
    thread.join().unwrap_or_else(|_| Err(internal("a thread panicked")))
}

async fn serve(
    store: Store,
    endpoints: &[Endpoint],
    keyring: Keyring,
    ready: mpsc::Sender<()>,
    mut stopped: oneshot::Receiver<()>,
) -> Result<(), Error> {
    let mut front = Front::new(&store)?;
    let router = listen(endpoints, keyring).await?;
    let ((queue, batches), (events, mut results)) =
        (mpsc::channel(), tokio::sync::mpsc::unbounded_channel());
    let runtime = tokio::runtime::Handle::current();
    let committer = Committer { store: Arc::new(store), router: router.clone(), runtime, events };
    let committer = spawn("dacd-commit", move || committer.run(batches))?;
    ready.send(()).map_err(internal)?;

    let (backlog, mut ticks) = (Arc::new(Semaphore::new(BACKLOG)), tokio::time::interval(TICK));
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let outcome = loop {
        let message =
            async { (backlog.clone().acquire_owned().await.ok(), router.receive().await) };
        let batch = tokio::select! {
            _ = &mut stopped => break Ok(()),
            _ = ticks.tick() => front.handle(Event::Tick),
            Some(event) = results.recv() => front.handle(event),
            (permit, message) = message => match message {
                Ok((peer, bytes)) => Batch { permit, ..front.receive(peer, &bytes) },
                Err(error) => break Err(internal(error)),
            },
        };
        let idle = batch.writes.is_empty() && batch.answers.is_empty() && batch.jobs.is_empty();
        if committer.is_finished() || (!idle && queue.send(batch).is_err()) {
            break Ok(());
        }
    };
    // In this order: stop reading, store and answer what was read, then close the socket.
    drop(queue);
    let stored = join(committer);
    let closed = router.close().await.map_err(internal);
    stored.and(outcome).and(closed)
}
