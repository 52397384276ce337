//! ZeroMQ sockets: the only module that touches the library.
//!
//! It is `omq-tokio` because that has what a long-lived server needs: a size limit checked before
//! memory is reserved, high-water marks, reconnection, heartbeats and CURVE. Sockets must be created
//! and used inside a tokio runtime. Sending never waits, so a peer that stops reading harms no other.

mod keys;

use std::time::Duration;

use omq_tokio::{
    CurvePublicKey, CurveServerOptions, DisconnectReason, Message, MonitorEvent, MonitorRecvError,
    MonitorStream, Options, ReconnectPolicy, Socket, SocketType,
};

pub use self::keys::{Credentials, PublicKey, SecretKey};
use crate::{Endpoint, MAX_MESSAGE_BYTES};

/// Frames up to this size are read, so that a message over the limit gets an error that says so.
/// A peer that announces a larger one is disconnected before memory is reserved for it.
const MAX_FRAME_BYTES: usize = 4 * MAX_MESSAGE_BYTES;
/// Messages queued for one peer. It is above the number that a client leaves unanswered.
const SEND_QUEUE: u32 = 1024;
/// Messages queued for reading. Beyond it senders are slowed, and nothing is dropped.
const RECEIVE_QUEUE: u32 = 64;
/// Connections that may be mid-handshake, as when a whole cluster's workers start together.
const HANDSHAKES: usize = 2048;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const PING_INTERVAL: Duration = Duration::from_secs(15);
const PING_TIMEOUT: Duration = Duration::from_secs(60);
const RECONNECT: ReconnectPolicy = ReconnectPolicy::Exponential {
    min: Duration::from_millis(10),
    max: Duration::from_millis(500),
};
/// How long a closing daemon goes on sending its last answers.
const LINGER: Duration = Duration::from_millis(200);

/// A socket failed.
#[derive(Debug, thiserror::Error)]
pub enum TransportError {
    /// The library says why.
    #[error(transparent)]
    Socket(#[from] omq_tokio::Error),
    /// TCP is never used without keys.
    #[error("TCP needs a key")]
    NoKeys,
}

fn options() -> Options {
    Options::new()
        .max_message_size(MAX_FRAME_BYTES)
        .send_hwm(SEND_QUEUE)
        .recv_hwm(RECEIVE_QUEUE)
        .handshake_timeout(HANDSHAKE_TIMEOUT)
        .heartbeat_interval(PING_INTERVAL)
        .heartbeat_timeout(PING_TIMEOUT)
}

/// Where an answer goes. Peers may choose their own, so it proves nothing about them.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Peer {
    remote: bool,
    identity: Vec<u8>,
    /// Whether it put an empty frame before its message, as a REQ socket does.
    delimited: bool,
}

/// The daemon's sockets: a plain one for local endpoints, and an encrypted one for TCP.
#[derive(Debug, Clone)]
pub struct Router {
    local: Socket,
    remote: Option<Socket>,
}

fn router_options() -> Options {
    options().router_mandatory(true).max_pending_handshakes(HANDSHAKES)
}

impl Router {
    /// Sockets that listen nowhere yet, and cannot on TCP.
    pub fn new() -> Result<Self, TransportError> {
        Ok(Self { local: Socket::try_new(SocketType::Router, router_options())?, remote: None })
    }

    /// Makes TCP possible, for peers whose key it `accepts`.
    pub fn with_keys(
        self,
        secret: &SecretKey,
        accepts: impl Fn(PublicKey) -> bool + Send + Sync + 'static,
    ) -> Result<Self, TransportError> {
        let curve = CurveServerOptions::new()
            .authenticator(move |peer| accepts(PublicKey(peer.public_key)));
        let options = router_options().curve_server_with_options(secret.pair(), curve);
        Ok(Self { remote: Some(Socket::try_new(SocketType::Router, options)?), ..self })
    }

    fn socket(&self, remote: bool) -> Result<&Socket, TransportError> {
        if remote { self.remote.as_ref().ok_or(TransportError::NoKeys) } else { Ok(&self.local) }
    }

    /// Listens at one more endpoint, and returns it with the port that a 0 stood for. It replaces
    /// whatever file is at a local one, so check first.
    pub async fn bind(&self, endpoint: &Endpoint) -> Result<String, TransportError> {
        let socket = self.socket(endpoint.path().is_none())?;
        Ok(socket.bind(endpoint.to_string().as_str()).await?.to_string())
    }

    /// The next message, with its frames joined, and who sent it.
    pub async fn receive(&self) -> Result<(Peer, Vec<u8>), TransportError> {
        let (remote, mut message) = tokio::select! {
            message = self.local.recv() => (false, message?),
            Some(message) = async { Some(self.remote.as_ref()?.recv().await) } => (true, message?),
        };
        let identity = message.pop_front().unwrap_or_default().to_vec();
        let delimited = message.is_multipart() && message.part_slice(0) == Some(&[]);
        Ok((Peer { remote, identity, delimited }, joined(&message)))
    }

    /// Sends an answer, unless the peer is gone or has stopped reading.
    pub fn send(&self, peer: &Peer, bytes: Vec<u8>) -> bool {
        let delimiter = peer.delimited.then(Vec::new);
        let frames = [peer.identity.clone()].into_iter().chain(delimiter).chain([bytes]);
        self.socket(peer.remote)
            .is_ok_and(|socket| socket.try_send(Message::multipart(frames)).is_ok())
    }

    /// Sends what is queued, and removes the socket files.
    pub async fn close(self) -> Result<(), TransportError> {
        for socket in [self.local].into_iter().chain(self.remote) {
            socket.close_with_linger(Some(LINGER)).await?;
        }
        Ok(())
    }
}

fn joined(message: &Message) -> Vec<u8> {
    message.iter().collect::<Vec<_>>().concat()
}

/// What happens on a client's socket.
#[derive(Debug)]
pub enum DealerEvent {
    /// A connection is up. What was sent on an earlier one may have been lost.
    Connected,
    /// The connection is down; the socket keeps trying.
    Disconnected,
    /// The daemon turned this client's key down. The socket tries no more.
    Refused,
    /// Something listens there. With the wrong daemon's key, it gets no further than this.
    Reached,
    /// A message arrived.
    Message(Vec<u8>),
}

/// A client's socket.
#[derive(Debug)]
pub struct Dealer {
    socket: Socket,
    monitor: MonitorStream,
}

impl Dealer {
    /// Starts connecting, and reconnects whenever it has to.
    pub async fn connect(
        endpoint: &Endpoint,
        key: Option<&Credentials>,
    ) -> Result<Self, TransportError> {
        let mut options = options().reconnect(RECONNECT);
        if endpoint.path().is_none() {
            let key = key.ok_or(TransportError::NoKeys)?;
            options = options
                .curve_client(key.secret_key.pair(), CurvePublicKey(key.daemon_public_key.0));
        }
        let socket = Socket::try_new(SocketType::Dealer, options)?;
        let monitor = socket.monitor();
        socket.connect(endpoint.to_string().as_str()).await?;
        Ok(Self { socket, monitor })
    }

    /// Queues a message, unless the queue is full.
    pub fn send(&self, bytes: &[u8]) -> bool {
        self.socket.try_send(Message::from_slice(bytes)).is_ok()
    }

    /// Waits for the next event. Dropping the future loses none.
    pub async fn next(&mut self) -> Result<DealerEvent, TransportError> {
        loop {
            let event = tokio::select! {
                biased;
                message = self.socket.recv() => return Ok(DealerEvent::Message(joined(&message?))),
                event = self.monitor.recv() => event,
            };
            return Ok(match event {
                Ok(MonitorEvent::HandshakeSucceeded { .. }) => DealerEvent::Connected,
                Ok(MonitorEvent::Disconnected { .. }) => DealerEvent::Disconnected,
                Ok(MonitorEvent::ConnectStopped {
                    reason: DisconnectReason::HandshakeRefused(_),
                    ..
                }) => DealerEvent::Refused,
                Ok(MonitorEvent::Connected { .. }) => DealerEvent::Reached,
                Ok(_) => continue,
                Err(MonitorRecvError::Closed) => return Err(omq_tokio::Error::Closed.into()),
                // Events were missed, so ask the socket itself.
                Err(_) if self.socket.ready_peer_count() > 0 => DealerEvent::Connected,
                Err(_) => DealerEvent::Disconnected,
            });
        }
    }
}
