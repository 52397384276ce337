//! The daemon: an [`engine`] that decides, a store that remembers, and a server that joins them.

pub mod backup;
pub mod engine;
mod folder;
mod keyring;
mod server;
mod store;

use std::path::{Path, PathBuf};

use dacd_protocol::{Refusal, RefusalKind};
pub use folder::{Folder, Holder};
pub use keyring::{read_key_file, write_key_file};
pub use server::{Daemon, Handle, Limits, Options};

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
    /// A study was deleted while it was being read.
    #[error("the study {0:?} was deleted meanwhile; try again")]
    Gone(String),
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

impl Error {
    /// Names the study in a failure of the store.
    fn of_study(self, name: &str) -> Self {
        if let Self::Store(cause) = self { Self::Store(format!("{name:?}: {cause}")) } else { self }
    }

    /// Names the backup in a failure to read it.
    fn of_backup(self, file: &Path) -> Self {
        if let Self::Store(cause) = self { at(file)(std::io::Error::other(cause)) } else { self }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        RefusalKind::Internal.because(error.to_string())
    }
}

/// Names the file in an I/O error.
fn at(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| Error::File { path: path.into(), cause }
}

fn internal(error: impl ToString) -> Error {
    Error::Internal(error.to_string())
}
