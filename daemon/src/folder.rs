//! A data folder: its lock, and the socket at which whoever holds it can be reached.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use dacd_protocol::Endpoint;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::store::{has_format, sync_path};
use crate::{Error, at};

/// The process that holds a folder, or held it last.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    /// Its process id.
    pub pid: u32,
    /// Its machine.
    pub host: String,
    /// Whether it is a service, which will come back if it goes, and not a client that embeds a daemon.
    pub service: bool,
}

impl Holder {
    /// Whether it runs on another machine, from which no local socket can reach it.
    pub fn is_remote(&self) -> bool {
        !self.host.is_empty() && self.host != host()
    }
}

impl std::fmt::Display for Holder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "process {} on {}", self.pid, self.host)
    }
}

fn host() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

pub(crate) fn create_private(path: &Path) -> Result<(), Error> {
    let plainer = |error: io::Error| match error.kind() {
        io::ErrorKind::AlreadyExists => io::ErrorKind::NotADirectory.into(),
        _ => error,
    };
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(plainer).map_err(at(path))
}

/// Writes a file that only its owner can read, whole or not at all. It replaces nothing.
pub(crate) fn write_new(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let path = &std::path::absolute(path).map_err(at(path))?;
    let folder = path.parent().unwrap_or(path);
    let write = || {
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(bytes).and_then(|()| draft.as_file().sync_all())?;
        draft.persist_noclobber(path).map_err(|error| error.error)
    };
    write().map_err(at(path)).and_then(|_| sync_path(folder))
}

/// A folder that holds, or will hold, a history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Folder {
    path: PathBuf,
}

impl Folder {
    /// Creates the folder if it is missing, for its owner alone. One of a newer format is refused
    /// before anything in it is touched.
    pub fn create(path: &Path) -> Result<Self, Error> {
        create_private(path)?;
        has_format(path)?;
        Ok(Self { path: path.canonicalize().map_err(at(path))? })
    }

    /// Whether dacd has ever used the folder at this path.
    pub fn exists(path: &Path) -> bool {
        ["lock", "keys"].iter().any(|name| path.join(name).exists())
    }

    /// Its absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where its daemon listens: inside the folder, or under `/tmp` if that path is too long for
    /// a socket. It depends on the path alone, so every client finds every successive daemon.
    pub fn endpoint(&self) -> Result<Endpoint, Error> {
        let user = rustix::process::geteuid().as_raw();
        let inside = self.path.join("run");
        if let Ok(endpoint) = Endpoint::at(&inside.join("dacd.sock")) {
            create_private(&inside)?;
            return Ok(endpoint);
        }
        // Not `$TMPDIR`: batch systems give each job its own.
        let outside = PathBuf::from(format!("/tmp/dacd-{user}"));
        create_private(&outside)?;
        let found = fs::symlink_metadata(&outside).map_err(at(&outside))?;
        if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
            let cause = "it must be a folder that only you can enter; remove it, or use a shorter data folder";
            return Err(at(&outside)(io::Error::other(cause)));
        }
        let name = Uuid::new_v5(&Uuid::NAMESPACE_URL, self.path.as_os_str().as_encoded_bytes());
        Endpoint::at(&outside.join(format!("{name}.sock"))).map_err(|error| Error::Listen(error.0))
    }

    /// Who holds the folder, or held it last.
    pub fn holder(&self) -> Option<Holder> {
        serde_json::from_slice(&fs::read(self.path.join("lock")).ok()?).ok()
    }

    fn try_lock(&self) -> Result<Option<File>, Error> {
        let path = self.path.join("lock");
        let file = File::options().create(true).append(true).open(&path).map_err(at(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(at(&path)(cause)),
        }
    }

    /// Whether no daemon holds it just now.
    pub fn is_free(&self) -> Result<bool, Error> {
        // Unlocked by hand, since a process forked meanwhile would keep the lock.
        Ok(self.try_lock()?.is_some_and(|file| file.unlock().is_ok()))
    }

    /// Takes the folder until the file is dropped or the process ends.
    pub(crate) fn lock(&self, service: bool) -> Result<File, Error> {
        // What root wrote there, the folder's own daemon could not read.
        let owner = fs::metadata(self.path.join("format")).map_or(0, |found| found.uid());
        if owner != 0 && rustix::process::geteuid().is_root() {
            let cause = format!("it belongs to another user; use `sudo -u '#{owner}' dacd …`");
            return Err(at(&self.path)(io::Error::other(cause)));
        }
        let mut attempt = self.try_lock()?;
        if attempt.is_none() {
            // Whoever has it may only be asking whether it is free, or may not have signed yet.
            std::thread::sleep(Duration::from_millis(50));
            attempt = self.try_lock()?;
        }
        let held =
            || Error::Held { folder: self.path.clone(), holder: self.holder().unwrap_or_default() };
        let (mut file, path) = (attempt.ok_or_else(held)?, self.path.join("lock"));
        let holder = Holder { pid: std::process::id(), host: host(), service };
        let signature = serde_json::to_vec(&holder).expect("a holder is plain data");
        file.set_len(0).and_then(|()| file.write_all(&signature)).map_err(at(&path))?;
        Ok(file)
    }
}
