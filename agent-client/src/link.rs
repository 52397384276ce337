//! The calling thread's side of a connection: how long each kind of request is waited for.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use dacd_protocol::{Assignment, Endpoint, Reply, Request, RequestId, RunHandle, encode_call};
use tokio::sync::mpsc::UnboundedSender;

use crate::Error;
use crate::courier::{Command, Courier, Letter, Status};
use crate::spool::Target;

/// How long training waits for the answer to a report. After one such wait it waits no more until
/// the daemon answers again.
const REPORT_DEADLINE: Duration = Duration::from_secs(1);
/// How long a question waits for a daemon that is not there, at first contact and later on.
const FIRST_CONTACT: Duration = Duration::from_secs(3);
const ABSENCE: Duration = Duration::from_secs(30);
/// How often a wait looks up to see whether it should go on.
const GLANCE: Duration = Duration::from_millis(50);
/// Heartbeats in each lease, so that a few may be late.
const BEATS_PER_LEASE: f64 = 6.0;

type Check = Box<dyn Fn() -> bool + Send + Sync>;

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

pub(crate) struct Link {
    target: Target,
    ids: Arc<Ids>,
    status: Arc<Status>,
    commands: UnboundedSender<Command>,
    courier: Option<JoinHandle<()>>,
    interrupt: OnceLock<Check>,
}

impl std::fmt::Debug for Link {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Link to {}", self.endpoint())
    }
}

impl Link {
    /// Returns once a daemon is there.
    pub fn open(target: Target) -> Result<Self, Error> {
        let ids = Arc::new(Ids { client: rand::random(), sequence: AtomicU64::new(0) });
        let status = Arc::new(Status::default());
        let (commands, courier) = Courier::spawn(target.clone(), ids.clone(), status.clone())?;
        // A folder's daemon may need a while to read a long history, but it is sure to come.
        let patience = if target.folder.is_some() { ABSENCE } else { FIRST_CONTACT };
        let link = Self {
            target,
            ids,
            status,
            commands,
            courier: Some(courier),
            interrupt: OnceLock::new(),
        };
        link.wait(&link.command(Command::AwaitConnection), Some(patience))?;
        Ok(link)
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.target.endpoint
    }

    pub fn interrupt_when(&self, check: Check) {
        self.interrupt.get_or_init(|| check);
    }

    /// If the courier is gone, the command is dropped, and whoever waits on it is told so.
    fn send(&self, command: Command) {
        drop(self.commands.send(command));
    }

    fn command<T>(&self, make: impl FnOnce(mpsc::Sender<T>) -> Command) -> Receiver<T> {
        let (sender, receiver) = mpsc::channel();
        self.send(make(sender));
        receiver
    }

    fn post(&self, request: Request) -> Result<(RequestId, Receiver<Reply>), Error> {
        let (id, is_ending) = (self.ids.next(), matches!(request, Request::End { .. }));
        let bytes = encode_call(id.clone(), request)?;
        let letter = |caller| Letter::new(id.clone(), bytes, is_ending, Some(caller));
        let reply = self.command(|caller| Command::Post(letter(caller)));
        Ok((id, reply))
    }

    /// Waits for as long as the daemon is there, and `patience` longer.
    fn wait<T>(&self, receiver: &Receiver<T>, patience: Option<Duration>) -> Result<T, Error> {
        let mut last_seen = Instant::now();
        loop {
            match receiver.recv_timeout(GLANCE) {
                Ok(value) => return Ok(value),
                Err(RecvTimeoutError::Disconnected) => return Err(broken()),
                Err(RecvTimeoutError::Timeout) => self.check_interrupt()?,
            }
            if let Some(error) = self.status.take_failure() {
                return Err(error);
            }
            if self.status.is_connected() {
                last_seen = Instant::now();
            } else if patience.is_some_and(|patience| last_seen.elapsed() > patience) {
                return Err(Error::Unreachable(self.endpoint().clone()));
            }
        }
    }

    fn check_interrupt(&self) -> Result<(), Error> {
        if self.interrupt.get().is_some_and(|check| check()) {
            Err(Error::Interrupted)
        } else {
            Ok(())
        }
    }

    fn exchange(&self, request: Request, patience: Option<Duration>) -> Result<Reply, Error> {
        self.check_interrupt()?;
        let (id, reply) = self.post(request)?;
        accept(self.wait(&reply, patience).inspect_err(|_| self.send(Command::Withdraw(id)))?)
    }

    /// Asks a question.
    pub fn ask(&self, request: Request) -> Result<Reply, Error> {
        self.exchange(request, Some(ABSENCE))
    }

    /// Asks, and waits however long the daemon is away.
    pub fn ask_patiently(&self, request: Request) -> Result<Reply, Error> {
        self.exchange(request, None)
    }

    /// Delivers a request that must not be lost, now or later. `None` means later.
    pub fn tell(&self, request: Request) -> Result<Option<Reply>, Error> {
        let (id, reply) = self.post(request)?;
        let began = Instant::now();
        while self.status.is_responsive() && began.elapsed() < REPORT_DEADLINE {
            match reply.recv_timeout(GLANCE) {
                Ok(reply) => return accept(reply).map(Some),
                Err(RecvTimeoutError::Disconnected) => return Err(broken()),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        self.command(|done| Command::Spool(id, done)).recv().map_err(|_| broken())?;
        reply.try_recv().ok().map(accept).transpose()
    }

    /// Keeps a run's lease from running out.
    pub fn hold(&self, assignment: &Assignment) {
        let interval = Duration::try_from_secs_f64(assignment.lease / BEATS_PER_LEASE);
        self.send(Command::Hold(assignment.run.clone(), interval.unwrap_or(REPORT_DEADLINE)));
    }

    pub fn release(&self, run: &RunHandle) {
        self.send(Command::Release(run.key.clone()));
    }

    /// Waits until nothing is spooled, and returns how many spooled messages were delivered.
    pub fn drain(&self) -> Result<usize, Error> {
        self.wait(&self.command(Command::AwaitDelivery), Some(FIRST_CONTACT))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.send(Command::Close);
        drop(self.courier.take().map(JoinHandle::join));
    }
}

fn broken() -> Error {
    Error::Client("the client's background thread has stopped".into())
}

fn accept(reply: Reply) -> Result<Reply, Error> {
    if let Reply::Error(refusal) = reply { Err(refusal.into()) } else { Ok(reply) }
}
