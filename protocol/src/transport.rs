//! ZeroMQ sockets: the only module that touches the library.
//!
//! It is `omq-tokio` because that has what a long-lived server needs: a size limit checked before
//! memory is reserved, high-water marks, reconnection and heartbeats. Sockets must be created
//! and used inside a tokio runtime. Sending never waits, so a peer that stops reading harms no other.

use std::time::Duration;

use omq_tokio::{
    Message, MonitorEvent, MonitorRecvError, MonitorStream, Options, ReconnectPolicy, Socket,
    SocketType,
};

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
const RECONNECT_INTERVAL: Duration = Duration::from_millis(50);
/// How long a closing daemon goes on sending its last answers.
const LINGER: Duration = Duration::from_millis(200);

/// A socket failed.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct TransportError(#[from] omq_tokio::Error);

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
    identity: Vec<u8>,
    /// Whether it put an empty frame before its message, as a REQ socket does.
    delimited: bool,
}

/// The daemon's socket.
#[derive(Debug, Clone)]
pub struct Router(Socket);

impl Router {
    /// A socket that listens nowhere yet.
    pub fn new() -> Result<Self, TransportError> {
        let options = options().router_mandatory(true).max_pending_handshakes(HANDSHAKES);
        Ok(Self(Socket::try_new(SocketType::Router, options)?))
    }

    /// Listens at one more endpoint. It replaces whatever file is there, so check first.
    pub async fn bind(&self, endpoint: &Endpoint) -> Result<(), TransportError> {
        self.0.bind(endpoint.to_string().as_str()).await?;
        Ok(())
    }

    /// The next message, with its frames joined, and who sent it.
    pub async fn receive(&self) -> Result<(Peer, Vec<u8>), TransportError> {
        let mut message = self.0.recv().await?;
        let identity = message.pop_front().unwrap_or_default().to_vec();
        let delimited = message.is_multipart() && message.part_slice(0) == Some(&[]);
        Ok((Peer { identity, delimited }, joined(&message)))
    }

    /// Sends an answer, unless the peer is gone or has stopped reading.
    pub fn send(&self, peer: &Peer, bytes: Vec<u8>) -> bool {
        let delimiter = peer.delimited.then(Vec::new);
        let frames = [peer.identity.clone()].into_iter().chain(delimiter).chain([bytes]);
        self.0.try_send(Message::multipart(frames)).is_ok()
    }

    /// Sends what is queued, and removes the socket files.
    pub async fn close(self) -> Result<(), TransportError> {
        Ok(self.0.close_with_linger(Some(LINGER)).await?)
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
    pub async fn connect(endpoint: &Endpoint) -> Result<Self, TransportError> {
        let options = options().reconnect(ReconnectPolicy::Fixed(RECONNECT_INTERVAL));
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
                Ok(_) => continue,
                Err(MonitorRecvError::Closed) => return Err(omq_tokio::Error::Closed.into()),
                // Events were missed, so ask the socket itself.
                Err(_) if self.socket.ready_peer_count() > 0 => DealerEvent::Connected,
                Err(_) => DealerEvent::Disconnected,
            });
        }
    }
}
