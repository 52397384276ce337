//! A daemon's own key, and the keys that it accepts over TCP.

use std::collections::HashMap;
use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use dacd_protocol::{Access, Key, PublicKey, Refusal, RefusalKind, SecretKey};
use dacd_study::limits::NAME_BYTES;
use dacd_study::require;
use serde::{Deserialize, Serialize};

use crate::folder::{create_private, write_new};
use crate::store::sync_path;
use crate::{Error, Folder, at};

/// The most keys. The list of them has to fit a message.
const MOST_KEYS: usize = 10_000;

/// The daemon's key file.
#[derive(Serialize, Deserialize)]
struct Identity {
    secret_key: SecretKey,
}

/// The file of an accepted key, which has the key's name.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Accepted {
    access: Access,
    public_key: PublicKey,
}

/// The keys of a data folder. Clones share them.
#[derive(Debug, Clone)]
pub(crate) struct Keyring {
    path: PathBuf,
    accepted: Arc<RwLock<HashMap<PublicKey, Key>>>,
}

impl Keyring {
    pub fn of(folder: &Folder) -> Self {
        let keyring = Self { path: folder.path().join("keys"), accepted: Arc::default() };
        keyring.reload();
        keyring
    }

    fn files(&self) -> PathBuf {
        self.path.join("accepted")
    }

    /// Reads the accepted keys again. A file that cannot be read accepts nobody.
    pub fn reload(&self) {
        let read = |entry: fs::DirEntry| {
            let name =
                entry.file_name().into_string().ok().filter(|name| check_name(name).is_ok())?;
            let file = read_toml(&entry.path()).inspect_err(|error| tracing::warn!("{error}"));
            let Accepted { access, public_key } = file.ok()?;
            Some((public_key, Key { name, access, public_key }))
        };
        let found = fs::read_dir(self.files()).into_iter().flatten().flatten().filter_map(read);
        let found = found.collect();
        *self.accepted.write().unwrap_or_else(PoisonError::into_inner) = found;
    }

    /// The daemon's key, if it has one.
    pub fn secret(&self) -> Result<Option<SecretKey>, Error> {
        let path = self.path.join("daemon.key");
        path.exists().then(|| Ok(read_key_file::<Identity>(&path)?.secret_key)).transpose()
    }

    pub fn find(&self, key: PublicKey) -> Option<Key> {
        self.accepted.read().ok()?.get(&key).cloned()
    }

    /// The accepted keys, in the order of their names.
    pub fn list(&self) -> Vec<Key> {
        let accepted = self.accepted.read().unwrap_or_else(PoisonError::into_inner);
        let mut keys: Vec<_> = accepted.values().cloned().collect();
        keys.sort_by(|a, b| a.name.cmp(&b.name));
        keys
    }

    /// Accepts a key, and returns the daemon's. It replaces nothing.
    pub fn add(&self, key: &Key) -> Result<PublicKey, Refusal> {
        let (Key { name, access, public_key }, keys) = (key.clone(), self.list());
        check_name(&name)?;
        require!(keys.len() < MOST_KEYS, "there are {MOST_KEYS} keys, which is the limit");
        let clashes = |other: &&Key| other.name == name || other.public_key == public_key;
        if let Some(other) = keys.iter().find(clashes).filter(|other| *other != key) {
            return Err(RefusalKind::Conflict
                .because(format!("there is a key {:?} already; choose another name", other.name)));
        }
        let secret_key = self.own()?;
        if !keys.contains(key) {
            write_key_file(&self.files().join(&name), &Accepted { access, public_key })?;
            [&self.path, &self.path.join("..")].into_iter().try_for_each(|path| sync_path(path))?;
            self.reload();
            tracing::info!(name, %access, "key added");
        }
        Ok(secret_key.public())
    }

    /// The daemon's key, made now if need be.
    pub fn own(&self) -> Result<SecretKey, Error> {
        create_private(&self.files())?;
        if let Some(secret) = self.secret()? {
            return Ok(secret);
        }
        let identity = Identity { secret_key: SecretKey::generate() };
        write_key_file(&self.path.join("daemon.key"), &identity).map(|()| identity.secret_key)
    }

    /// Stops accepting a key, if it is accepted.
    pub fn revoke(&self, key: PublicKey) -> Result<(), Error> {
        // Files made by hand may have one key under several names.
        while let Some(Key { name, .. }) = self.find(key) {
            let path = self.files().join(&name);
            match fs::remove_file(&path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(at(&path)(error));
                }
                _ => self.reload(),
            }
            sync_path(&self.files())?;
            tracing::info!(name, "key revoked");
        }
        Ok(())
    }
}

fn check_name(name: &str) -> Result<(), Refusal> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_.@".contains(c);
    require!(
        (1..=NAME_BYTES).contains(&name.len()) && !name.starts_with('.') && name.chars().all(plain),
        "{:?} cannot name a key; use up to {NAME_BYTES} letters, digits and - _ . @",
        &name[..name.floor_char_boundary(2 * NAME_BYTES)]
    );
    Ok(())
}

/// Its errors never quote the file, which may hold a secret.
fn read_toml<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Error> {
    toml::from_str(&fs::read_to_string(path).map_err(at(path))?).map_err(|_| {
        Error::Key(format!("{} is not a key file made by `dacd keys add`", path.display()))
    })
}

/// Reads a file that holds a secret key, unless every user of the machine can.
pub fn read_key_file<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let keys = read_toml(path)?;
    if fs::metadata(path).map_err(at(path))?.permissions().mode() & 0o006 != 0 {
        let path = path.display();
        return Err(Error::Key(format!("{path} is open to other users; run `chmod 600 {path}`")));
    }
    Ok(keys)
}

/// Writes a key file that only its owner can read. It replaces nothing.
pub fn write_key_file(path: &Path, keys: &impl Serialize) -> Result<(), Error> {
    write_new(path, toml::to_string(keys).expect("keys are plain data").as_bytes())
}
