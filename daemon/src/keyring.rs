//! A daemon's own key, and the workers' keys that it accepts over TCP.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use dacd_protocol::{Credentials, PublicKey, SecretKey};
use dacd_study::limits::NAME_BYTES;
use serde::{Deserialize, Serialize};

use crate::folder::create_private;
use crate::{Error, Folder, at};

/// The daemon's key file.
#[derive(Serialize, Deserialize)]
struct Identity {
    secret_key: SecretKey,
}

/// The keys of a data folder. Workers' keys are read at every handshake, so changing them needs
/// no restart.
#[derive(Debug, Clone)]
pub struct Keyring {
    path: PathBuf,
}

impl Keyring {
    /// The keys of this folder.
    pub fn of(folder: &Folder) -> Self {
        Self { path: folder.path().join("keys") }
    }

    /// The daemon's key, which exists once a worker's has been added.
    pub(crate) fn secret(&self) -> Result<SecretKey, Error> {
        read_key_file::<Identity>(&self.path.join("daemon.key")).map(|file| file.secret_key)
    }

    fn worker_path(&self, name: &str) -> Result<PathBuf, Error> {
        let plain = |c: char| c.is_ascii_alphanumeric() || "-_.@".contains(c);
        if name.is_empty()
            || name.len() > NAME_BYTES
            || name.starts_with('.')
            || !name.chars().all(plain)
        {
            return Err(Error::Key(format!(
                "{name:?} cannot name a key; use up to {NAME_BYTES} letters, digits and - _ . @"
            )));
        }
        Ok(self.path.join("workers").join(name))
    }

    /// Accepts a new key, and writes the file with which workers use it. It replaces nothing.
    pub fn add(&self, name: &str, file: &Path) -> Result<(), Error> {
        let accepted = self.worker_path(name)?;
        if accepted.exists() {
            return Err(Error::Key(format!(
                "there is a key {name:?} already; choose another name"
            )));
        }
        create_private(&self.path.join("workers"))?;
        let own = self.path.join("daemon.key");
        if !own.exists() {
            write_new(&own, &to_toml(&Identity { secret_key: SecretKey::generate() }))?;
        }
        let secret_key = SecretKey::generate();
        let public = String::from(secret_key.public());
        write_new(
            file,
            &to_toml(&Credentials { daemon_public_key: self.secret()?.public(), secret_key }),
        )?;
        write_new(&accepted, &public)
    }

    /// Stops accepting a key for new connections.
    pub fn remove(&self, name: &str) -> Result<(), Error> {
        let path = self.worker_path(name)?;
        fs::remove_file(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::Key(format!("there is no key {name:?}")),
            _ => at(&path)(error),
        })
    }

    /// The accepted keys, in the order of their names. A file that cannot be read accepts nobody.
    pub fn workers(&self) -> Vec<(String, PublicKey)> {
        let read = |entry: fs::DirEntry| {
            let key = fs::read_to_string(entry.path()).ok()?.try_into().ok()?;
            Some((entry.file_name().into_string().ok()?, key))
        };
        let entries = fs::read_dir(self.path.join("workers")).into_iter().flatten().flatten();
        let mut workers: Vec<(String, PublicKey)> = entries.filter_map(read).collect();
        workers.sort_by(|a, b| a.0.cmp(&b.0));
        workers
    }
}

/// Reads a key file. Its errors never quote the file, which holds a secret.
pub fn read_key_file<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Error> {
    toml::from_str(&fs::read_to_string(path).map_err(at(path))?).map_err(|_| {
        Error::Key(format!("{} is not a key file made by `dacd keys add`", path.display()))
    })
}

fn to_toml(keys: &impl Serialize) -> String {
    toml::to_string(keys).expect("keys are plain data")
}

fn write_new(path: &Path, text: &str) -> Result<(), Error> {
    let file = File::options().write(true).create_new(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.sync_all()))
        .map_err(at(path))
}
