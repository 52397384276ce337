//! ZeroMQ sockets: the only module that touches the library.
//!
//! It is `omq-tokio` because that has what a long-lived server needs: a size limit checked before
//! memory is reserved, high-water marks, reconnection, heartbeats and CURVE. Sockets must be created
//! and used inside a tokio runtime. Sending never waits, so a peer that stops reading harms no other.

mod keys;
mod router;

use std::time::Duration;

use omq_tokio::{
    CurvePublicKey, DisconnectReason, Message, MonitorEvent, MonitorRecvError, MonitorStream,
    Options, ReconnectPolicy, Socket, SocketType,
};

pub use self::keys::{Credentials, PublicKey, SecretKey};
pub use self::router::{Admission, ConnectionId, Doorkeeper, Knock, Peer, Router};
use crate::{Endpoint, MAX_MESSAGE_BYTES};

/// Frames up to this size are read, so that a message over the limit gets an error that says so.
/// A peer that announces a larger one is disconnected before memory is reserved for it.
const MAX_FRAME_BYTES: usize = 2 * MAX_MESSAGE_BYTES;
/// Messages that a client queues. It is above the number that it leaves unanswered.
const SEND_QUEUE: u32 = 1024;
/// Messages queued for reading. Beyond it senders are slowed, and nothing is dropped.
const RECEIVE_QUEUE: u32 = 8;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const PING_INTERVAL: Duration = Duration::from_secs(15);
const PING_TIMEOUT: Duration = Duration::from_secs(60);
const RECONNECT: ReconnectPolicy = ReconnectPolicy::Exponential {
    min: Duration::from_millis(10),
    max: Duration::from_millis(500),
};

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
