//! The daemon: an [`engine`] that decides, a store that remembers, and a server that joins them.

mod commit;
pub mod engine;
mod folder;
mod front;
mod keyring;
mod listen;
mod server;
mod store;

use std::path::{Path, PathBuf};

pub use folder::{Folder, Holder};
pub use keyring::{Keyring, read_key_file};
pub use server::{Daemon, Options};

/// The words by which [`Error::Held`] can be told from other errors when only its text is at hand.
pub const IN_USE: &str = "is in use by";

/// Why a daemon cannot start or go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Another daemon has the data folder.
    #[error("{} {IN_USE} {holder}; connect to that daemon, or stop it first", folder.display())]
    Held {
        /// The folder.
        folder: PathBuf,
        /// Who has it.
        holder: Holder,
    },
    /// A file or folder cannot be used.
    #[error("{}: {cause}", path.display())]
    File {
        /// Which.
        path: PathBuf,
        /// Why.
        cause: std::io::Error,
    },
    /// The history cannot be read or written.
    #[error("the store failed: {0}")]
    Store(String),
    /// A socket cannot be opened.
    #[error("cannot listen: {0}")]
    Listen(String),
    /// A key cannot be made, found or read.
    #[error("{0}")]
    Key(String),
    /// The daemon itself failed.
    #[error("the daemon failed: {0}")]
    Internal(String),
}

/// Names the file in an I/O error.
fn at(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| Error::File { path: path.into(), cause }
}

fn internal(error: impl ToString) -> Error {
    Error::Internal(error.to_string())
}
