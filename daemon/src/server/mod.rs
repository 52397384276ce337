//! The server: it feeds the engine with messages, job results and time, on a thread of its own.
//!
//! A message passes the `gate`, and goes to the engine's `front` or, if it is about the daemon
//! itself, to the `desk`. The `reactor` holds each answer back until `commit` has stored what came
//! before it. The `dashboard` has threads of its own, and reads through the `window`.

mod commit;
mod dashboard;
mod desk;
mod front;
mod gate;
mod jobs;
mod listen;
mod metrics;
mod reactor;
mod room;
mod web;
mod window;

use std::net::SocketAddr;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use dacd_policies::Backend;
use dacd_protocol::Endpoint;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

pub use self::gate::Limits;
use self::reactor::{Message, Reactor};
use crate::keyring::Keyring;
use crate::store::Store;
use crate::{Error, Folder, internal};

/// Threads for jobs and handshakes, at most. They end when they have had no work for a while.
const MOST_THREADS: usize = 64;

/// How to run a daemon.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Endpoints to listen at, besides the folder's own.
    pub listen: Vec<Endpoint>,
    /// Local sockets to listen at that are open to the daemon's group too.
    pub share: Vec<Endpoint>,
    /// Whether to listen on TCP before any key has been added, and not take that for a mistake.
    pub awaits_keys: bool,
    /// Where to serve metrics over HTTP.
    pub metrics: Option<SocketAddr>,
    /// Where to serve the dashboard from the start. Otherwise it takes a free port on loopback
    /// once it is asked for.
    pub dashboard: Option<SocketAddr>,
    /// What clients may ask.
    pub limits: Limits,
    /// What trains the policies' networks.
    pub backend: Backend,
    /// Whether it runs as a service, and not inside a client.
    pub service: bool,
}

/// A running daemon. Dropping it stops it, after what it has accepted is stored and answered.
#[derive(Debug)]
pub struct Daemon {
    handle: Handle,
    thread: Option<JoinHandle<Result<(), Error>>>,
}

/// Reaches a daemon from any thread.
#[derive(Debug, Clone)]
pub struct Handle(UnboundedSender<Message>);

impl Handle {
    /// Sending fails only once the daemon has stopped, when nobody needs to hear.
    fn send(&self, message: Message) {
        drop(self.0.send(message));
    }

    /// Asks it to stop, once what it has accepted is stored and answered.
    pub fn stop(&self) {
        self.send(Message::Stop);
    }

    /// Has it read its keys again, and close the connections of those that are gone.
    pub fn reload_keys(&self) {
        self.send(Message::ReloadKeys);
    }

    /// Whether it answers within this time, and no write of its has been stuck for that long.
    pub fn is_responsive(&self, within: Duration) -> bool {
        let (reply, stuck) = mpsc::channel();
        self.send(Message::Probe(reply));
        stuck.recv_timeout(within).is_ok_and(|stuck| stuck < within)
    }
}

impl Daemon {
    /// Takes a folder and serves it. On return it is listening.
    pub fn start(folder: &Folder, options: Options) -> Result<Self, Error> {
        // The lock comes first, or a second daemon would replace the first one's socket file.
        let lock = folder.lock(options.service)?;
        let (folder, keyring) = (folder.clone(), Keyring::of(folder));
        let sockets = listen::Sockets::check(&folder, &options, &keyring)?;
        let ((sender, inbox), (ready, is_ready)) = (unbounded_channel(), mpsc::channel());
        let handle = Handle(sender);
        let own = handle.clone();
        let thread = spawn("dacd-server", move || {
            let mut builder = tokio::runtime::Builder::new_current_thread();
            let runtime = builder.enable_all().max_blocking_threads(MOST_THREADS).build();
            let runtime = runtime.map_err(internal)?;
            let result = runtime.block_on(async {
                let store = Store::open(folder.path())?;
                let reactor = Reactor::new(&folder, store, keyring, sockets, &options, own).await?;
                ready.send(()).map_err(internal)?;
                reactor.run(inbox).await
            });
            // A fit that is still at work has no hold on the store, and the next daemon redoes it.
            runtime.shutdown_background();
            drop(lock);
            result
        })?;
        let daemon = Self { handle, thread: Some(thread) };
        match is_ready.recv() {
            Ok(()) => Ok(daemon),
            Err(error) => Err(daemon.stop().err().unwrap_or_else(|| internal(error))),
        }
    }

    /// A way to reach it from other threads.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Whether it is still serving. It stops by itself only on a failure, which [`stop`](Self::stop) returns.
    pub fn is_running(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| !thread.is_finished())
    }

    /// Stops it, and says whether it had failed.
    pub fn stop(self) -> Result<(), Error> {
        self.handle.stop();
        self.wait()
    }

    /// Waits until it is stopped through a [`Handle`], or fails.
    pub fn wait(mut self) -> Result<(), Error> {
        self.thread.take().map_or(Ok(()), join)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.handle.stop();
        if let Some(Err(error)) = self.thread.take().map(join) {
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
