//! The calling thread's side of a client: how long each kind of request is waited for.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use dacd_protocol::{Assignment, Endpoint, Reply, Request, RequestId, RunHandle};
use dacd_study::RunId;
use rustix::fs::{Access, access};
use rustix::io::Errno;

use crate::Error;
use crate::connection::{Connection, closed};
use crate::courier::Command;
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

static INTERRUPT: OnceLock<Box<dyn Fn() -> bool + Send + Sync>> = OnceLock::new();

/// Makes every client's long waits end with [`Error::Interrupted`] once `check` is true. Like the
/// signals that it is meant for, it belongs to the whole process; only the first check given counts.
pub fn interrupt_when(check: impl Fn() -> bool + Send + Sync + 'static) {
    INTERRUPT.get_or_init(|| Box::new(check));
}

fn check_interrupt() -> Result<(), Error> {
    if INTERRUPT.get().is_some_and(|check| check()) { Err(Error::Interrupted) } else { Ok(()) }
}

pub(crate) struct Link {
    target: Target,
    /// `None` once closed.
    connection: Mutex<Option<Arc<Connection>>>,
    /// The open runs, each with the thread that started it.
    held: Mutex<Vec<(ThreadId, RunHandle)>>,
}

impl std::fmt::Debug for Link {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Link to {}", self.endpoint())
    }
}

impl Link {
    /// Returns once a daemon is there.
    pub fn open(target: Target) -> Result<Self, Error> {
        let connection = Arc::new(Connection::open(&target)?);
        // A folder's daemon may need a while to read a long history, but it is sure to come.
        let patience = if target.folder.is_some() { ABSENCE } else { FIRST_CONTACT };
        let link = Self {
            target,
            connection: Mutex::new(Some(connection.clone())),
            held: Mutex::default(),
        };
        link.wait(&connection, &connection.command(Command::AwaitConnection), Some(patience))?;
        Ok(link)
    }

    fn slot(&self) -> MutexGuard<'_, Option<Arc<Connection>>> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// This process's connection. A forked child makes its own, and leaves its copy of the
    /// parent's untouched, since even dropping that would act on the parent's sockets.
    fn connection(&self) -> Result<Arc<Connection>, Error> {
        let mut slot = self.slot();
        if slot.as_ref().is_some_and(|connection| connection.owner != std::process::id()) {
            std::mem::forget(slot.replace(Arc::new(Connection::open(&self.target)?)));
        }
        slot.clone().ok_or_else(closed)
    }

    pub fn close(&self) {
        let Some(connection) = self.slot().take() else { return };
        if connection.owner == std::process::id() {
            // Other threads may be waiting with it, and must not keep it open.
            connection.send(Command::Close);
        } else {
            std::mem::forget(connection);
        }
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.target.endpoint
    }

    /// Waits for as long as the daemon is there, and `patience` longer.
    fn wait<T>(
        &self,
        connection: &Connection,
        receiver: &Receiver<T>,
        patience: Option<Duration>,
    ) -> Result<T, Error> {
        let (status, endpoint, mut last_seen) =
            (&connection.status, self.endpoint(), Instant::now());
        loop {
            match receiver.recv_timeout(GLANCE) {
                Ok(value) => return Ok(value),
                Err(RecvTimeoutError::Disconnected) => return Err(connection.broken()),
                Err(RecvTimeoutError::Timeout) => check_interrupt()?,
            }
            if let Some(error) = status.take_failure() {
                return Err(error);
            }
            let key = self.target.key.as_ref().map(|key| key.display());
            let overdue = patience.is_some_and(|patience| last_seen.elapsed() > patience);
            match key {
                _ if status.is_connected() => last_seen = Instant::now(),
                Some(key) if status.is_refused() => {
                    return Err(Error::Denied(format!(
                        "the daemon at {endpoint} refuses the key {key} as unknown or revoked; make one with `dacd keys add NAME` on its machine"
                    )));
                }
                Some(key) if overdue && status.is_misunderstood() => {
                    return Err(Error::Denied(format!(
                        "the key {key} is refused at {endpoint}: it was made for another daemon, no dacd listens there, or it has reached its limit of connections"
                    )));
                }
                None if overdue && status.is_misunderstood() => {
                    return Err(Error::Client(format!(
                        "the daemon at {endpoint} does not answer, or has reached its limit of connections"
                    )));
                }
                _ if overdue => return Err(self.unreachable()),
                _ => {}
            }
        }
    }

    fn unreachable(&self) -> Error {
        let held =
            self.target.folder.as_ref().filter(|folder| folder.is_free().is_ok_and(|free| !free));
        match held.and_then(|folder| folder.holder()) {
            Some(holder) => {
                Error::Client(format!("{holder} holds the data folder, but does not answer"))
            }
            None if let Some(path) = self.endpoint().path()
                && access(path, Access::WRITE_OK) == Err(Errno::ACCESS) =>
            {
                Error::Denied(format!(
                    "this user may not open {}; for the system's service, join the group dacd",
                    path.display()
                ))
            }
            None => Error::Unreachable(self.endpoint().clone()),
        }
    }

    /// Sends a request, and withdraws it if `wait` gives up on the answer.
    fn post(
        &self,
        request: Request,
        wait: impl FnOnce(&Connection, &Receiver<Reply>) -> Result<Reply, Error>,
    ) -> Result<Reply, Error> {
        let connection = self.connection()?;
        let (id, reply) = connection.post(request)?;
        let answer = wait(&connection, &reply);
        accept(answer.inspect_err(|_| connection.send(Command::Withdraw(id, reply)))?)
    }

    fn exchange(&self, request: Request, patience: Option<Duration>) -> Result<Reply, Error> {
        check_interrupt()?;
        self.post(request, |connection, reply| self.wait(connection, reply, patience))
    }

    /// Asks a question.
    pub fn ask(&self, request: Request) -> Result<Reply, Error> {
        self.exchange(request, Some(ABSENCE))
    }

    /// Asks, and gives up after a while even if the daemon is there.
    pub fn ask_within(&self, request: Request, deadline: Duration) -> Result<Reply, Error> {
        let silent = |_| Error::Silent(self.endpoint().clone());
        self.post(request, |_, reply| reply.recv_timeout(deadline).map_err(silent))
    }

    /// An id that no request has.
    pub fn new_id(&self) -> Result<RequestId, Error> {
        Ok(self.connection()?.ids.next())
    }

    /// Asks, and waits however long the daemon is away.
    pub fn ask_patiently(&self, request: Request) -> Result<Reply, Error> {
        self.exchange(request, None)
    }

    /// Delivers a request that must not be lost, now or later. `None` means later.
    pub fn tell(&self, request: Request) -> Result<Option<Reply>, Error> {
        let connection = self.connection()?;
        let (id, reply) = connection.post(request)?;
        let deadline =
            if connection.status.is_stalled() { Duration::ZERO } else { REPORT_DEADLINE };
        if let Ok(reply) = reply.recv_timeout(deadline) {
            return accept(reply).map(Some);
        }
        connection
            .command(|done| Command::Spool(id, done))
            .recv()
            .map_err(|_| connection.broken())?;
        reply.try_recv().ok().map(accept).transpose()
    }

    /// Keeps a run's lease from running out.
    pub fn hold(&self, assignment: &Assignment) {
        self.held().push((thread::current().id(), assignment.run.clone()));
        let interval = Duration::try_from_secs_f64(assignment.lease / BEATS_PER_LEASE);
        self.notify(Command::Hold(assignment.run.clone(), interval.unwrap_or(REPORT_DEADLINE)));
    }

    pub fn release(&self, run: &RunHandle) {
        self.held().retain(|(_, held)| held != run);
        self.notify(Command::Release(run.key.clone()));
    }

    fn held(&self) -> MutexGuard<'_, Vec<(ThreadId, RunHandle)>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A run of this study that the calling thread started and has not ended.
    pub fn own_open_run(&self, study: &str) -> Option<RunId> {
        let is_own = |(thread, run): &&(ThreadId, RunHandle)| {
            *thread == thread::current().id() && run.study == study
        };
        self.held().iter().find(is_own).map(|(_, run)| run.id)
    }

    fn notify(&self, command: Command) {
        if let Ok(connection) = self.connection() {
            connection.send(command);
        }
    }

    /// Waits until nothing is spooled, and returns how many spooled messages were delivered.
    pub fn drain(&self) -> Result<usize, Error> {
        let connection = self.connection()?;
        self.wait(&connection, &connection.command(Command::AwaitDelivery), Some(FIRST_CONTACT))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.close();
    }
}

fn accept(reply: Reply) -> Result<Reply, Error> {
    if let Reply::Error(refusal) = reply { Err(refusal.into()) } else { Ok(reply) }
}
