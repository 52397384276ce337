//! One process's handle on its courier.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::thread::JoinHandle;

use dacd_protocol::{Reply, Request, RequestId, encode_call};
use tokio::sync::mpsc::UnboundedSender;

use crate::Error;
use crate::courier::{Command, Courier, Letter};
use crate::spool::Target;
use crate::status::Status;

/// Makes request ids.
#[derive(Debug)]
pub(crate) struct Ids {
    client: u64,
    sequence: AtomicU64,
}

impl Ids {
    pub fn next(&self) -> RequestId {
        RequestId::new(self.client, self.sequence.fetch_add(1, Ordering::Relaxed))
    }
}

/// Dropping it stops the courier.
pub(crate) struct Connection {
    /// The process in which the courier runs. Threads do not survive a fork.
    pub owner: u32,
    pub status: Arc<Status>,
    pub ids: Arc<Ids>,
    commands: UnboundedSender<Command>,
    courier: Option<JoinHandle<()>>,
}

impl Connection {
    pub fn open(target: &Target) -> Result<Self, Error> {
        // From the system, since a forked child would repeat a generator's numbers.
        let client = getrandom::u64().map_err(|error| Error::Client(error.to_string()))?;
        let ids = Arc::new(Ids { client, sequence: AtomicU64::new(0) });
        let status = Arc::new(Status::default());
        let (commands, courier) = Courier::spawn(target.clone(), ids.clone(), status.clone())?;
        Ok(Self { owner: std::process::id(), status, ids, commands, courier: Some(courier) })
    }

    /// If the courier is gone, the command is dropped, and whoever waits on it is told so.
    pub fn send(&self, command: Command) {
        drop(self.commands.send(command));
    }

    pub fn command<T>(&self, make: impl FnOnce(mpsc::Sender<T>) -> Command) -> Receiver<T> {
        let (sender, receiver) = mpsc::channel();
        self.send(make(sender));
        receiver
    }

    pub fn post(&self, request: Request) -> Result<(RequestId, Receiver<Reply>), Error> {
        let (id, is_ending) = (self.ids.next(), matches!(request, Request::End { .. }));
        let is_patient = matches!(
            request,
            Request::Start { .. }
                | Request::Report { .. }
                | Request::Checkpointed { .. }
                | Request::End { .. }
        );
        let bytes = encode_call(id.clone(), request)?;
        let letter = |caller| Letter::new(id.clone(), bytes, is_ending).awaited(caller, is_patient);
        let reply = self.command(|caller| Command::Post(letter(caller)));
        Ok((id, reply))
    }

    /// Why the courier is gone.
    pub fn broken(&self) -> Error {
        self.status.take_failure().unwrap_or_else(closed)
    }
}

pub(crate) fn closed() -> Error {
    Error::Client("the client is closed".into())
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.send(Command::Close);
        drop(self.courier.take().map(JoinHandle::join));
    }
}
