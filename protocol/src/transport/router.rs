//! The daemon's sockets: who gets in, who sent what, and answers that wait for no reader.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use omq_tokio::{
    AuthenticationResult, AuthenticationStatus, Authenticator, CurveServerOptions, Identity,
    IdentitySocket, MechanismSetup, Message, PeerInfo, PeerPublicKey, Socket, SocketType,
    TrySendError,
};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{PublicKey, SecretKey, TransportError, joined, options};
use crate::{Endpoint, MAX_MESSAGE_BYTES};

/// Messages that the library queues for one peer. It cannot count their bytes, so they are few,
/// and the rest wait in an [`Outbox`].
const SEND_QUEUE: u32 = 4;
/// Bytes of answers that may wait for one peer, and for all. Past either, the peer that is
/// furthest behind is disconnected. It loses nothing, since it can ask again.
const MOST_UNREAD: usize = 2 * MAX_MESSAGE_BYTES;
const MOST_UNREAD_IN_ALL: usize = 8 * MOST_UNREAD;
/// What a waiting answer takes besides its bytes.
const ANSWER_OVERHEAD: usize = 128;
/// Connections that may be mid-handshake. A stranger can make each take 256 KiB, and peers that
/// find no place try again.
const HANDSHAKES: usize = 512;
/// How long a closing daemon goes on sending its last answers.
const LINGER: Duration = Duration::from_millis(200);

/// Names a connection for as long as the daemon runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ConnectionId {
    remote: bool,
    number: u64,
}

/// Who sent a message, and where the answer goes.
#[derive(Debug, Clone)]
pub struct Peer {
    /// Its connection.
    pub connection: ConnectionId,
    route: Identity,
    /// Whether it put an empty frame before its message, as a REQ socket does.
    delimited: bool,
}

impl Peer {
    /// Whether it came over TCP.
    pub fn is_remote(&self) -> bool {
        self.connection.remote
    }

    /// The key that it proved to have in its handshake.
    pub fn key(&self) -> Option<PublicKey> {
        proven_key(self.route.peer_info())
    }
}

fn proven_key(peer: &PeerInfo) -> Option<PublicKey> {
    match peer.authentication.public_key {
        Some(PeerPublicKey::Curve(key)) => Some(PublicKey(key)),
        _ => None,
    }
}

/// A peer at the end of its handshake.
#[derive(Debug)]
pub struct Knock {
    /// The key it proved to have; none on a local socket.
    pub key: Option<PublicKey>,
    /// Whether it chose its own routing identity, and so could take over another peer's answers.
    pub has_identity: bool,
    /// Its address, on TCP.
    pub address: Option<String>,
    /// The connections of its kind, local or TCP, that are open already.
    pub connections: usize,
}

/// The answer to a [`Knock`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    /// It may come in.
    Granted,
    /// Not now. It will try again.
    Deferred,
    /// Never. It is told so.
    Denied,
}

/// Decides on each [`Knock`], on a thread that may block.
pub type Doorkeeper = Arc<dyn Fn(Knock) -> Admission + Send + Sync>;

/// One socket, in a cell through which its own authenticator can count its connections.
#[derive(Debug)]
struct Door(Arc<OnceLock<IdentitySocket>>);

impl Door {
    fn new(secret: Option<&SecretKey>, keeper: Doorkeeper) -> Result<Self, TransportError> {
        let door = Self(Arc::default());
        let (cell, has_keys) = (Arc::downgrade(&door.0), secret.is_some());
        let authenticator = Authenticator::new_with_result(move |peer| {
            let connections = cell.upgrade().and_then(|cell| Some(cell.get()?.ready_peer_count()));
            let status = match keeper(Knock {
                key: has_keys.then_some(PublicKey(peer.public_key)),
                has_identity: peer.identity.as_ref().is_some_and(|identity| !identity.is_empty()),
                address: peer.peer_address.clone(),
                connections: connections.unwrap_or(0),
            }) {
                Admission::Granted => AuthenticationStatus::Success,
                Admission::Deferred => AuthenticationStatus::TemporaryFailure,
                Admission::Denied => AuthenticationStatus::Denied,
            };
            AuthenticationResult { status, ..AuthenticationResult::deny() }
        });
        let mut options = options()
            .send_hwm(SEND_QUEUE)
            .router_mandatory(true)
            .max_pending_handshakes(HANDSHAKES);
        match secret {
            None => options.mechanism = MechanismSetup::NullServer { authenticator },
            Some(secret) => {
                let mut curve = CurveServerOptions::new();
                curve.authenticator = Some(authenticator);
                options = options.curve_server_with_options(secret.pair(), curve);
            }
        }
        let socket = Socket::try_new(SocketType::Router, options)?.identity_routing()?;
        door.0.get_or_init(|| socket);
        Ok(door)
    }

    fn socket(&self) -> &IdentitySocket {
        self.0.get().expect("it is set when the door is made")
    }
}

/// Answers that wait for one peer to read, with a task that sends them as it does.
#[derive(Debug)]
struct Outbox {
    queue: UnboundedSender<(Message, usize)>,
    bytes: Arc<AtomicUsize>,
}

impl Outbox {
    fn new(socket: IdentitySocket, route: Identity) -> Self {
        let (queue, mut waiting) = unbounded_channel();
        let bytes = Arc::new(AtomicUsize::new(0));
        let left = bytes.clone();
        tokio::spawn(async move {
            while let Some((message, size)) = waiting.recv().await
                && socket.send_to(&route, message).await.is_ok()
            {
                left.fetch_sub(size, Ordering::Relaxed);
            }
        });
        Self { queue, bytes }
    }

    fn bytes(&self) -> usize {
        if self.queue.is_closed() { 0 } else { self.bytes.load(Ordering::Relaxed) }
    }
}

/// The daemon's sockets: a plain one for local endpoints, and an encrypted one for TCP.
#[derive(Debug)]
pub struct Router {
    local: Door,
    remote: Option<Door>,
    outboxes: HashMap<ConnectionId, Outbox>,
}

impl Router {
    /// Sockets that listen nowhere yet. They can on TCP only with a secret key.
    pub fn new(secret: Option<&SecretKey>, keeper: Doorkeeper) -> Result<Self, TransportError> {
        let remote = secret.map(|secret| Door::new(Some(secret), keeper.clone())).transpose()?;
        Ok(Self { local: Door::new(None, keeper)?, remote, outboxes: HashMap::new() })
    }

    fn socket(&self, remote: bool) -> Result<&IdentitySocket, TransportError> {
        let door = if remote { self.remote.as_ref() } else { Some(&self.local) };
        door.map(Door::socket).ok_or(TransportError::NoKeys)
    }

    fn sockets(&self) -> impl Iterator<Item = &IdentitySocket> {
        [&self.local].into_iter().chain(&self.remote).map(Door::socket)
    }

    /// Listens at one more endpoint, and returns it with the port that a 0 stood for. It replaces
    /// whatever file is at a local one, so check first.
    pub async fn bind(&self, endpoint: &Endpoint) -> Result<String, TransportError> {
        let socket = self.socket(endpoint.path().is_none())?;
        Ok(socket.bind(endpoint.to_string().as_str()).await?.to_string())
    }

    /// How many peers are connected.
    pub fn connections(&self) -> usize {
        self.sockets().map(|socket| socket.ready_peer_count()).sum()
    }

    /// The next message, with its frames joined, and who sent it.
    pub async fn receive(&self) -> Result<(Peer, Vec<u8>), TransportError> {
        let (remote, (route, message)) = tokio::select! {
            message = self.local.socket().recv_from() => (false, message?),
            Some(message) = async { Some(self.socket(true).ok()?.recv_from().await) } => (true, message?),
        };
        let connection = ConnectionId { remote, number: route.peer_info().connection_id };
        let delimited = message.is_multipart() && message.part_slice(0) == Some(&[]);
        Ok((Peer { connection, route, delimited }, joined(&message)))
    }

    /// Sends an answer without waiting. `false` means that the peer is gone.
    pub fn send(&mut self, peer: &Peer, bytes: Vec<u8>) -> bool {
        let size = bytes.len() + ANSWER_OVERHEAD;
        let mut message =
            Message::multipart(peer.delimited.then(Vec::new).into_iter().chain([bytes]));
        let Ok(socket) = self.socket(peer.is_remote()) else { return false };
        if self.outboxes.get(&peer.connection).is_none_or(|outbox| outbox.bytes() == 0) {
            match socket.try_send_to(&peer.route, message) {
                Err(TrySendError::Full(back)) => message = back,
                result => return result.is_ok(),
            }
            let outbox = Outbox::new(socket.clone(), peer.route.clone());
            self.outboxes.retain(|_, outbox| outbox.bytes() > 0);
            self.outboxes.insert(peer.connection, outbox);
        }
        let outbox = &self.outboxes[&peer.connection];
        outbox.bytes.fetch_add(size, Ordering::Relaxed);
        drop(outbox.queue.send((message, size)));
        self.shed();
        self.outboxes.contains_key(&peer.connection)
    }

    /// Bytes of answers that wait for peers to read them.
    pub fn unread(&self) -> usize {
        self.outboxes.values().map(Outbox::bytes).sum()
    }

    fn shed(&mut self) {
        let furthest = self.outboxes.iter().max_by_key(|(_, outbox)| outbox.bytes());
        if let Some((&connection, outbox)) = furthest
            && (outbox.bytes() > MOST_UNREAD || self.unread() > MOST_UNREAD_IN_ALL)
        {
            self.disconnect(connection);
        }
    }

    /// Closes a connection, and drops its answers.
    pub fn disconnect(&mut self, connection: ConnectionId) {
        self.outboxes.remove(&connection);
        if let Ok(socket) = self.socket(connection.remote).cloned() {
            tokio::spawn(async move { socket.disconnect_peer(connection.number).await });
        }
    }

    /// Closes every TCP connection whose key it no longer `accepts`.
    pub fn expel(&self, accepts: impl Fn(PublicKey) -> bool + Send + 'static) {
        let Ok(socket) = self.socket(true).cloned() else { return };
        tokio::spawn(async move {
            for connection in socket.connections().await.unwrap_or_default() {
                if !connection.peer_info.as_ref().and_then(proven_key).is_some_and(&accepts) {
                    drop(socket.disconnect_peer(connection.connection_id).await);
                }
            }
        });
    }

    /// Sends what the library has queued, and removes the socket files.
    pub async fn close(self) -> Result<(), TransportError> {
        for socket in self.sockets() {
            socket.clone().into_inner().close_with_linger(Some(LINGER)).await?;
        }
        Ok(())
    }
}
