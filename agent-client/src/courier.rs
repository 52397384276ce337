//! The background thread of a connection. It owns the socket, sends every request until it is
//! answered, holds leases, and takes over a folder whose daemon has gone.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use dacd_daemon::read_key_file;
use dacd_protocol::{
    Answer, Credentials, Dealer, DealerEvent, Ending, Refusal, RefusalKind, Reply, Request,
    RequestId, RunHandle, decode_answer, encode_call,
};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::Error;
use crate::connection::Ids;
use crate::host::Host;
use crate::spool::{Spool, Target};
use crate::status::Status;

const TICK: Duration = Duration::from_millis(50);
/// Requests that may be unanswered at once. It is below the daemon's queue for one client, so a
/// backlog's answers are never dropped.
const WINDOW: usize = 256;
/// An unanswered request is sent again after this long, in case its answer was dropped.
const RESEND: Duration = Duration::from_secs(5);
/// How long nothing is sent after the daemon has said that it is busy, or that its disk is full.
const BACK_OFF: Duration = Duration::from_millis(200);
/// How often to look for what ended processes left.
const SEARCH: Duration = Duration::from_secs(2);
/// How long a closing client goes on delivering a backlog to a daemon that answers.
const FAREWELL: Duration = Duration::from_secs(2);

/// A request on its way.
#[derive(Debug)]
pub(crate) struct Letter {
    pub id: RequestId,
    pub bytes: Vec<u8>,
    /// Whether it carries a run's result, which is worth a disk sync.
    pub is_ending: bool,
    /// Whether it waits for room on the daemon's disk, where others get an error.
    is_patient: bool,
    /// Who waits for the answer. Nobody does once it is spooled.
    caller: Option<Sender<Reply>>,
    sent: Option<Instant>,
}

impl Letter {
    /// One that nobody waits for.
    pub fn new(id: RequestId, bytes: Vec<u8>, is_ending: bool) -> Self {
        Self { id, bytes, is_ending, is_patient: true, caller: None, sent: None }
    }

    pub fn awaited(self, caller: Sender<Reply>, is_patient: bool) -> Self {
        Self { caller: Some(caller), is_patient, ..self }
    }
}

#[derive(Debug)]
pub(crate) enum Command {
    Post(Letter),
    /// The caller gave up, and the request may be lost.
    Withdraw(RequestId, Receiver<Reply>),
    /// The caller stops waiting, and the request must still be delivered.
    Spool(RequestId, Sender<()>),
    Hold(RunHandle, Duration),
    Release(RequestId),
    AwaitConnection(Sender<()>),
    AwaitDelivery(Sender<usize>),
    Close,
}

struct Lease {
    run: RunHandle,
    interval: Duration,
    renewed: Instant,
}

pub(crate) struct Courier {
    dealer: Dealer,
    ids: Arc<Ids>,
    status: Arc<Status>,
    /// Unanswered requests, oldest first, so that a run's end never overtakes its reports.
    letters: VecDeque<Letter>,
    /// When the daemon last put a request off.
    put_off: Option<Instant>,
    /// Whether it has said that its disk is full, and taken no write since.
    is_full: bool,
    /// The last request given up on. If a run still comes for it, that is handed back.
    withdrawn: Option<RequestId>,
    leases: HashMap<RequestId, Lease>,
    spool: Spool,
    /// Letters that nobody waits for: those still to deliver, and those delivered.
    spooled: usize,
    delivered: usize,
    /// When it last looked for what ended processes left.
    searched: Instant,
    awaiting_connection: Vec<Sender<()>>,
    awaiting_delivery: Vec<Sender<usize>>,
    host: Option<Host>,
}

impl Courier {
    pub fn spawn(
        target: Target,
        ids: Arc<Ids>,
        status: Arc<Status>,
    ) -> Result<(UnboundedSender<Command>, JoinHandle<()>), Error> {
        let endpoint = target.endpoint.clone();
        let key: Option<Credentials> = target
            .key
            .as_deref()
            .map(read_key_file)
            .transpose()
            .map_err(|e| Error::Denied(e.to_string()))?;
        if endpoint.path().is_none() && key.is_none() {
            return Err(Error::Denied(format!(
                "{endpoint} needs a key: run `dacd keys add NAME` on the daemon's machine, and set DACD_KEY to the file it writes"
            )));
        }
        let host = target
            .folder
            .clone()
            .map(|folder| Host::new(folder, target.program.clone()))
            .transpose()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Error::Client(format!("cannot connect: {error}")))?;
        let (commands, mut inbox) = unbounded_channel();
        let work = move || {
            let served = runtime.block_on(async {
                let dealer = Dealer::connect(&endpoint, key.as_ref()).await?;
                Self::new(dealer, target, ids, status.clone(), host).serve(&mut inbox).await
            });
            // Before the inbox is dropped, which wakes the callers.
            status.set_failure(
                served.err().map(|error| Error::Client(format!("{endpoint}: {error}"))),
            );
            drop(inbox);
        };
        let thread = std::thread::Builder::new().name("dacd-client".into()).spawn(work);
        Ok((commands, thread.map_err(|error| Error::Client(format!("cannot connect: {error}")))?))
    }

    fn new(
        dealer: Dealer,
        target: Target,
        ids: Arc<Ids>,
        status: Arc<Status>,
        host: Option<Host>,
    ) -> Self {
        Self {
            dealer,
            ids,
            status,
            spooled: 0,
            searched: Instant::now(),
            delivered: 0,
            letters: VecDeque::new(),
            put_off: None,
            is_full: false,
            withdrawn: None,
            leases: HashMap::new(),
            spool: Spool::new(target),
            awaiting_connection: Vec::new(),
            awaiting_delivery: Vec::new(),
            host,
        }
    }

    async fn serve(
        mut self,
        inbox: &mut UnboundedReceiver<Command>,
    ) -> Result<(), dacd_protocol::TransportError> {
        let mut ticks = tokio::time::interval(TICK);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut closing: Option<Instant> = None;
        loop {
            tokio::select! {
                command = inbox.recv(), if closing.is_none() => match command {
                    None | Some(Command::Close) => closing = Some(Instant::now()),
                    Some(command) => self.obey(command),
                },
                event = self.dealer.next() => self.observe(event?),
                _ = ticks.tick() => self.tick(),
            }
            self.send();
            if self.spooled == 0 {
                self.spool.clear();
                self.awaiting_delivery.drain(..).for_each(|waiter| _ = waiter.send(self.delivered));
            }
            let delivering = (self.spooled > 0 || self.withdrawn.is_some())
                && self.status.is_connected()
                && !self.status.is_stalled();
            if closing.is_some_and(|since| !delivering || since.elapsed() > FAREWELL) {
                return Ok(());
            }
        }
    }

    fn obey(&mut self, command: Command) {
        match command {
            // Those that wait for room could fill the window for good.
            Command::Post(letter) if self.is_full && !letter.is_patient => {
                self.letters.push_front(letter)
            }
            Command::Post(letter) => self.letters.push_back(letter),
            Command::Withdraw(id, unread) => match unread.try_recv() {
                Ok(reply) => self.hand_back(reply),
                Err(_) => {
                    self.letters.retain(|letter| letter.id != id);
                    self.withdrawn = Some(id);
                }
            },
            Command::Spool(id, done) => {
                if let Some(letter) = self.letters.iter_mut().rev().find(|letter| letter.id == id) {
                    if !self.status.stalled.swap(true, Ordering::Relaxed) && !self.is_full {
                        tracing::warn!(
                            "the daemon does not answer; training goes on, and reports are kept for it"
                        );
                    }
                    letter.caller = None;
                    self.spooled += 1;
                    self.spool.append(letter);
                }
                _ = done.send(());
            }
            Command::Hold(run, interval) => {
                self.leases
                    .insert(run.key.clone(), Lease { run, interval, renewed: Instant::now() });
            }
            Command::Release(key) => drop(self.leases.remove(&key)),
            Command::AwaitConnection(waiter) => self.awaiting_connection.push(waiter),
            Command::AwaitDelivery(waiter) => self.awaiting_delivery.push(waiter),
            Command::Close => {}
        }
    }

    fn observe(&mut self, event: DealerEvent) {
        match event {
            DealerEvent::Connected => {
                self.letters.iter_mut().take(WINDOW).for_each(|letter| letter.sent = None);
                self.status.connected.store(true, Ordering::Relaxed);
                self.status.misunderstood.store(false, Ordering::Relaxed);
                self.status.set_failure(None);
                self.adopt();
            }
            DealerEvent::Refused => self.status.refused.store(true, Ordering::Relaxed),
            DealerEvent::Reached => self.status.misunderstood.store(true, Ordering::Relaxed),
            DealerEvent::Disconnected => self.status.connected.store(false, Ordering::Relaxed),
            DealerEvent::Message(bytes) => match decode_answer(&bytes) {
                Ok(answer) => self.receive(answer),
                Err(error) => self.status.set_failure(Some(Error::Client(format!(
                    "the daemon's answer cannot be read ({error}); is it of the same version?"
                )))),
            },
        }
    }

    fn receive(&mut self, Answer { id, reply }: Answer) {
        let position =
            self.letters.iter().take(WINDOW).position(|letter| Some(&letter.id) == id.as_ref());
        if let Reply::Error(refusal) = &reply
            && self.puts_off(refusal, position)
        {
            return;
        }
        self.is_full &= !position.is_some_and(|position| self.letters[position].is_patient);
        self.status.stalled.fetch_and(self.is_full, Ordering::Relaxed);
        if self.withdrawn.take_if(|withdrawn| Some(&*withdrawn) == id.as_ref()).is_some() {
            return self.hand_back(reply);
        }
        let Some(letter) = position.and_then(|position| self.letters.remove(position)) else {
            return;
        };
        if let Some(caller) = letter.caller {
            _ = caller.send(reply);
            return;
        }
        (self.spooled, self.delivered) = (self.spooled - 1, self.delivered + 1);
        if let Reply::Error(refusal) = reply {
            tracing::warn!("a delayed report was refused: {refusal}");
        }
    }

    /// Whether a refusal only says "not now", so that its letter is to be sent again.
    fn puts_off(&mut self, refusal: &Refusal, position: Option<usize>) -> bool {
        let Some(letter) = position.map(|position| &mut self.letters[position]) else {
            return false;
        };
        let is_full = refusal.kind == RefusalKind::Full && letter.is_patient;
        if !is_full && refusal.kind != RefusalKind::Busy {
            return false;
        }
        (letter.sent, self.put_off) = (None, Some(Instant::now()));
        if is_full && !std::mem::replace(&mut self.is_full, true) {
            tracing::warn!("{refusal}; waiting for room");
            self.letters.make_contiguous().sort_by_key(|letter| letter.is_patient);
        }
        true
    }

    /// Returns a run that nobody waits for any more.
    fn hand_back(&mut self, reply: Reply) {
        let Reply::Run(assignment) = reply else { return };
        let (id, cause) = (self.ids.next(), "its worker stopped waiting for it".into());
        let request = Request::End { run: assignment.run, ending: Ending::Interrupted { cause } };
        if let Ok(bytes) = encode_call(id.clone(), request) {
            self.letters.push_back(Letter::new(id, bytes, true));
            self.spooled += 1;
        }
    }

    fn adopt(&mut self) {
        let letters = self.spool.adopt();
        (self.spooled, self.searched) = (self.spooled + letters.len(), Instant::now());
        self.letters.extend(letters);
    }

    fn tick(&mut self) {
        let connected = self.status.is_connected();
        if connected && self.searched.elapsed() >= SEARCH {
            self.adopt();
        }
        if let Some(Err(error)) = self.host.as_mut().map(|host| host.watch(connected)) {
            self.status.set_failure(Some(error));
        }
        let due = |lease: &&mut Lease| connected && lease.renewed.elapsed() >= lease.interval;
        for lease in self.leases.values_mut().filter(due) {
            let beat = encode_call(self.ids.next(), Request::Heartbeat { run: lease.run.clone() });
            if beat.is_ok_and(|bytes| self.dealer.send(&bytes)) {
                lease.renewed = Instant::now();
            }
        }
    }

    fn send(&mut self) {
        if !self.status.is_connected() {
            return;
        }
        self.awaiting_connection.drain(..).for_each(|waiter| _ = waiter.send(()));
        let now = Instant::now();
        if self.put_off.is_some_and(|since| now - since < BACK_OFF) {
            return;
        }
        for letter in self.letters.iter_mut().take(WINDOW) {
            if letter.sent.is_none_or(|sent| now - sent >= RESEND) {
                if !self.dealer.send(&letter.bytes) {
                    break;
                }
                letter.sent = Some(now);
            }
        }
    }
}
