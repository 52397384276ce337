//! The server's loop. Nothing that depends on a write is let out before the write is durable.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use dacd_dashboard::Snapshot;
use dacd_protocol::{
    Answer, Call, Peer, Refusal, Reply, Request, Router, decode_call, encode_answer,
};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;

use super::commit::Committer;
use super::dashboard::Listener;
use super::desk::Backups;
use super::front::{Batch, Front};
use super::gate::{Gate, Pass, Triage};
use super::jobs::{Jobs, Lane};
use super::listen::{Sockets, doorkeeper};
use super::metrics::Metrics;
use super::room::Room;
use super::window::Window;
use super::{Handle, Options, metrics};
use crate::engine::Event;
use crate::keyring::Keyring;
use crate::store::Store;
use crate::{Error, Folder, internal};

/// How often leases and the disk are checked, while anything happens.
const TICK: Duration = Duration::from_millis(100);
/// Bytes of requests that may wait for the disk. Beyond it the daemon stops reading, which slows
/// senders.
const BACKLOG: usize = 8 << 20;
/// What a request is taken to cost besides its bytes.
const REQUEST_OVERHEAD: usize = 2048;
/// The longest that the loop keeps the thread from the sockets, which share it.
const TURN: Duration = Duration::from_millis(1);
/// How long a stopping daemon goes on answering what it has read.
const DRAIN: Duration = Duration::from_secs(5);

/// What other threads tell the loop.
#[derive(Debug)]
pub(super) enum Message {
    /// Stop reading, and end once what was read is answered.
    Stop,
    /// End now, since nothing more can be stored.
    Abort,
    ReloadKeys,
    /// Asks how long the oldest write has been stuck.
    Probe(mpsc::Sender<Duration>),
    /// Asks for the metrics.
    Scrape(oneshot::Sender<String>),
    /// The dashboard asks a question, or for a study as it is now.
    Ask(Box<Request>, mpsc::Sender<Reply>),
    Snapshot(String, mpsc::Sender<Result<Snapshot, Refusal>>),
    /// This many more batches of writes are on disk.
    Durable(usize),
    Event(Box<Event>),
    Answer(Box<(Pass, Reply)>),
    Decoded(Box<Decoded>),
}

/// A peer's message, or the answer that says why it is none.
#[derive(Debug)]
pub(super) struct Decoded {
    peer: Peer,
    call: Result<Call, Box<Answer>>,
    bytes: usize,
}

impl Decoded {
    fn from(peer: Peer, bytes: &[u8]) -> Self {
        Self { peer, call: decode_call(bytes), bytes: bytes.len() }
    }
}

/// A batch that waits for its own writes, if it has any, and for all earlier ones.
struct Held {
    batch: Batch,
    has_writes: bool,
    weight: usize,
    since: Instant,
}

pub(super) struct Reactor {
    pub folder: Folder,
    pub began: Instant,
    pub store: Arc<Store>,
    pub room: Room,
    pub keyring: Keyring,
    pub router: Router,
    pub endpoints: Vec<String>,
    pub front: Front,
    pub jobs: Jobs,
    pub metrics: Metrics,
    pub backups: Backups,
    pub window: Window,
    pub dashboard: Option<Listener>,
    gate: Gate,
    committer: Committer,
    held: VecDeque<Held>,
    /// The sum of their weights.
    backlog: usize,
    /// Why the disk takes no writes, as of the last look, and when that was.
    shortage: Option<Refusal>,
    looked: Instant,
    /// When it last took none.
    was_short: Instant,
    /// Whether ticks have nothing to do, so that an idle daemon never wakes.
    is_at_rest: bool,
}

impl Reactor {
    pub async fn new(
        folder: &Folder,
        store: Store,
        keyring: Keyring,
        sockets: Sockets,
        options: &Options,
        daemon: Handle,
    ) -> Result<Self, Error> {
        let (front, store) = (Front::new(&store, options.backend)?, Arc::new(store));
        let (room, metrics) = (Room::of(folder.path()), Metrics::new());
        let keeper = doorkeeper(keyring.clone(), options.limits.connections.get(), metrics.clone());
        let (router, mut endpoints) = sockets.open(keeper).await?;
        if let Some(address) = options.metrics {
            endpoints.push(metrics::listen(address, daemon.clone())?);
        }
        let window = Window::new(daemon.clone());
        let dashboard =
            options.dashboard.map(|at| Listener::open(at, window.clone())).transpose()?;
        let began = Instant::now();
        let mut reactor = Self {
            folder: folder.clone(),
            gate: Gate::new(keyring.clone(), options.limits),
            jobs: Jobs::new(&store, daemon.clone()),
            committer: Committer::start(
                store.clone(),
                room.clone(),
                metrics.clone(),
                window.clone(),
                daemon,
            )?,
            began,
            store,
            room,
            keyring,
            router,
            endpoints,
            front,
            metrics,
            backups: Backups::default(),
            window,
            dashboard,
            held: VecDeque::new(),
            backlog: 0,
            shortage: None,
            looked: began,
            was_short: began,
            is_at_rest: false,
        };
        reactor.look_at_disk();
        Ok(reactor)
    }

    pub async fn run(mut self, mut inbox: UnboundedReceiver<Message>) -> Result<(), Error> {
        let mut ticks = tokio::time::interval(TICK);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let (mut stopping, mut yielded) = (None::<Instant>, Instant::now());
        let outcome = loop {
            if stopping.is_some_and(|since| self.is_drained() || since.elapsed() > DRAIN) {
                break Ok(());
            }
            if yielded.elapsed() > TURN {
                tokio::task::yield_now().await;
                yielded = Instant::now();
            }
            tokio::select! {
                _ = ticks.tick(), if !self.is_at_rest || stopping.is_some() => self.tick(stopping.is_none()),
                Some(message) = inbox.recv() => match message {
                    Message::Stop => _ = stopping.get_or_insert_with(Instant::now),
                    Message::Abort => break Ok(()),
                    Message::ReloadKeys => self.reload_keys(),
                    Message::Probe(reply) => _ = reply.send(self.stuck()),
                    Message::Scrape(reply) => _ = reply.send(self.metrics_text()),
                    Message::Ask(request, reply) => self.ask(*request, reply),
                    Message::Snapshot(study, reply) => _ = reply.send(self.front.engine.snapshot(&study)),
                    Message::Durable(count) => self.release_durable(count),
                    Message::Decoded(decoded) => self.take(*decoded, None),
                    Message::Event(event) => self.handle(*event),
                    Message::Answer(answer) => self.answer(answer.0, answer.1),
                },
                message = self.router.receive(), if stopping.is_none() && self.is_reading() => match message {
                    Ok((peer, bytes)) => self.receive(peer, bytes),
                    Err(error) => break Err(internal(error)),
                },
            }
        };
        drop(self.dashboard);
        let stored = self.committer.finish();
        stored.and(outcome).and(self.router.close().await.map_err(internal))
    }

    fn is_drained(&self) -> bool {
        let is_stored = self.held.is_empty() || self.shortage.is_some();
        is_stored && !self.gate.has_costly() && self.router.unread() == 0
    }

    /// With a full disk it reads on, to say so.
    fn is_reading(&self) -> bool {
        self.backlog < BACKLOG || self.shortage.is_some()
    }

    /// How long the oldest write has waited, other than for room on the disk.
    pub fn stuck(&self) -> Duration {
        let oldest = self.held.front().filter(|_| self.shortage.is_none());
        oldest.map_or(Duration::ZERO, |held| held.since.max(self.was_short).elapsed())
    }

    fn look_at_disk(&mut self) {
        let (shortage, now) = (self.room.shortage(), Instant::now());
        match (&self.shortage, &shortage) {
            (None, Some(full)) => tracing::error!("{full}"),
            (Some(_), None) => tracing::info!("the disk has room again"),
            _ => {}
        }
        if self.shortage.is_some() {
            self.was_short = now;
        }
        (self.shortage, self.looked) = (shortage, now);
    }

    /// Notes that something happens.
    fn stir(&mut self) {
        self.is_at_rest = false;
        if self.looked.elapsed() >= TICK / 2 {
            self.look_at_disk();
        }
        self.front.wind(self.shortage.is_none() && self.is_reading());
    }

    fn tick(&mut self, is_serving: bool) {
        self.stir();
        if is_serving && self.shortage.is_none() {
            self.handle(Event::Tick);
            self.is_at_rest = self.held.is_empty() && self.front.engine.is_at_rest();
        }
    }

    fn handle(&mut self, event: Event) {
        self.stir();
        let batch = self.front.handle(event);
        self.hold(batch, 0);
    }

    fn ask(&mut self, request: Request, reply: mpsc::Sender<Reply>) {
        self.stir();
        let batch = self.front.ask(request, reply);
        self.hold(batch, 0);
    }

    fn receive(&mut self, peer: Peer, bytes: Vec<u8>) {
        match self.gate.triage(&peer, bytes.len()) {
            Triage::Small(excess) => self.take(Decoded::from(peer, &bytes), excess),
            Triage::Large(permit) => self.jobs.spawn(Lane::Decoding, move || {
                let _permit = permit;
                Message::Decoded(Decoded::from(peer, &bytes).into())
            }),
            Triage::Excess(refusal) => {
                _ = self.send(&peer, &Answer { id: None, reply: Reply::Error(refusal) })
            }
            Triage::Flood => self.router.disconnect(peer.connection),
        }
    }

    fn take(&mut self, Decoded { peer, call, bytes }: Decoded, excess: Option<Refusal>) {
        self.stir();
        let admitted =
            call.and_then(|call| match excess.map_or_else(|| self.gate.admit(&peer, &call), Err) {
                Ok((pass, caller)) => Ok((pass, caller, call)),
                Err(refusal) => {
                    Err(Answer { id: Some(call.id), reply: Reply::Error(refusal) }.into())
                }
            });
        match (admitted, &self.shortage) {
            (Err(answer), _) => _ = self.send(&peer, &answer),
            (Ok((pass, ..)), Some(full)) if pass.demand.writes => {
                self.answer(pass, Reply::Error(full.clone()));
            }
            (Ok((pass, caller, call)), _) if call.request.is_about_studies() => {
                let batch = self.front.call(pass, caller, call);
                self.hold(batch, bytes);
            }
            (Ok((pass, _, call)), _) => self.serve_at_desk(pass, call.request),
        }
    }

    fn hold(&mut self, mut batch: Batch, bytes: usize) {
        let has_writes = !batch.writes.is_empty();
        // While earlier writes wait for room, questions are still answered.
        let is_question = || {
            batch.answers.iter().all(|(pass, _)| !pass.demand.writes)
                && batch.jobs.iter().all(|job| job.is_query())
        };
        let is_empty = batch.answers.is_empty() && batch.jobs.is_empty();
        if has_writes {
            self.committer.store(std::mem::take(&mut batch.writes));
        } else if self.held.is_empty() || is_empty || (self.shortage.is_some() && is_question()) {
            return self.release(batch);
        }
        let weight = bytes + REQUEST_OVERHEAD;
        self.backlog += weight;
        self.held.push_back(Held { batch, has_writes, weight, since: Instant::now() });
    }

    fn release_durable(&mut self, mut count: usize) {
        let mut durable = Vec::new();
        while let Some(held) = self.held.pop_front_if(|held| !held.has_writes || count > 0) {
            count -= usize::from(held.has_writes);
            self.backlog -= held.weight;
            durable.push(held.batch);
        }
        durable.into_iter().for_each(|batch| self.release(batch));
    }

    fn release(&mut self, batch: Batch) {
        batch.answers.into_iter().for_each(|(pass, reply)| self.answer(pass, reply));
        batch.jobs.into_iter().for_each(|job| self.jobs.start(job));
    }

    pub fn answer(&mut self, pass: Pass, reply: Reply) {
        self.metrics.answered(pass.demand.name, pass.since.elapsed());
        let answer = Answer { id: Some(pass.id), reply };
        if !self.send(&pass.peer, &answer)
            && let Reply::Run(assignment) = answer.reply
        {
            self.handle(Event::Undelivered(assignment.run));
        }
    }

    /// `false` means that the peer is gone.
    fn send(&mut self, peer: &Peer, answer: &Answer) -> bool {
        if let Reply::Error(refusal) = &answer.reply {
            tracing::debug!(kind = refusal.kind.name(), cause = refusal.message, "request refused");
            self.metrics.refused(refusal.kind);
        }
        self.router.send(peer, encode_answer(answer))
    }
}
