//! The state of a connection, which its courier writes and its callers read.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Error;

#[derive(Debug, Default)]
pub(crate) struct Status {
    pub connected: AtomicBool,
    /// A report went unanswered, and nothing has been heard since.
    pub stalled: AtomicBool,
    /// The daemon does not accept this client's key.
    pub refused: AtomicBool,
    /// Something listens at the endpoint, but no handshake has succeeded since it was reached.
    pub misunderstood: AtomicBool,
    /// Why the socket could not be opened, or the folder taken over.
    failure: Mutex<Option<Error>>,
}

impl Status {
    pub fn is_connected(&self) -> bool {
        self.connected.load(Ordering::Relaxed)
    }

    pub fn is_stalled(&self) -> bool {
        self.stalled.load(Ordering::Relaxed)
    }

    pub fn is_refused(&self) -> bool {
        self.refused.load(Ordering::Relaxed)
    }

    pub fn is_misunderstood(&self) -> bool {
        self.misunderstood.load(Ordering::Relaxed)
    }

    pub fn take_failure(&self) -> Option<Error> {
        self.failure.lock().ok()?.take()
    }

    pub fn set_failure(&self, error: Option<Error>) {
        if let Ok(mut failure) = self.failure.lock() {
            *failure = error;
        }
    }
}
