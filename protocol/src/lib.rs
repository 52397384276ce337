//! What clients and the daemon say to each other, and how it travels.

mod codec;
mod endpoint;
mod message;
mod request;
mod service;
mod transport;
mod views;

pub use codec::{MAX_MESSAGE_BYTES, decode_answer, decode_call, encode_answer, encode_call, page};
pub use endpoint::Endpoint;
pub use message::{
    Answer, Assignment, Call, Ending, Refusal, RefusalKind, Reply, RequestId, RunHandle, VERSION,
};
pub use request::{Demand, Request};
pub use service::{Access, DiskUse, Key, Status, Worker};
pub use transport::{
    Admission, ConnectionId, Credentials, Dealer, DealerEvent, Doorkeeper, Knock, Peer, PublicKey,
    Router, SecretKey, TransportError,
};
pub use views::{Overview, Page, Reported, Stage, Summary, Terms};
