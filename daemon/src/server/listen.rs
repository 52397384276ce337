//! Opening the daemon's sockets safely, and deciding who may connect.

use std::fs;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use dacd_protocol::{Admission, Doorkeeper, Endpoint, Knock, Router, SecretKey};

use super::Options;
use super::metrics::Metrics;
use crate::keyring::Keyring;
use crate::{Error, Folder, at, internal};

/// Refused connections are logged at most this often, so that strangers cannot fill the log.
const QUIET: Duration = Duration::from_secs(10);

/// The endpoints to listen at, each with the mode for its file, and the key for TCP.
pub(super) struct Sockets {
    endpoints: Vec<(Endpoint, u32)>,
    secret: Option<SecretKey>,
}

impl Sockets {
    /// Binding replaces whatever is at a path, which must not be a user's file or a live socket.
    pub fn check(folder: &Folder, options: &Options, keyring: &Keyring) -> Result<Self, Error> {
        let mut sockets = Self { endpoints: vec![(folder.endpoint()?, 0o600)], secret: None };
        let shared = options.share.iter().map(|endpoint| (endpoint, 0o660));
        for (endpoint, mode) in
            shared.chain(options.listen.iter().map(|endpoint| (endpoint, 0o600)))
        {
            if sockets.endpoints.iter().any(|(taken, _)| taken == endpoint) {
                continue;
            }
            if endpoint.path().is_none() {
                sockets.secret =
                    if options.awaits_keys { Some(keyring.own()?) } else { keyring.secret()? };
            }
            let problem = match endpoint.path().map(|path| (path, fs::symlink_metadata(path))) {
                None if sockets.secret.is_none() => {
                    "TCP needs keys; make one with `dacd keys add NAME`"
                }
                Some((_, Ok(found))) if !found.file_type().is_socket() => {
                    "a file that is not a socket is there"
                }
                Some((path, Ok(_))) if UnixStream::connect(path).is_ok() => {
                    "another program listens there"
                }
                _ => {
                    sockets.endpoints.push((endpoint.clone(), mode));
                    continue;
                }
            };
            return Err(Error::Listen(format!("{endpoint}: {problem}")));
        }
        Ok(sockets)
    }

    /// The sockets, and where they listen.
    pub async fn open(self, keeper: Doorkeeper) -> Result<(Router, Vec<String>), Error> {
        let router = Router::new(self.secret.as_ref(), keeper).map_err(internal)?;
        let mut bound = Vec::new();
        for (endpoint, mode) in &self.endpoints {
            let name = router.bind(endpoint).await;
            let name = name.map_err(|error| Error::Listen(format!("{endpoint}: {error}")))?;
            if let Some(path) = endpoint.path() {
                fs::set_permissions(path, fs::Permissions::from_mode(*mode)).map_err(at(path))?;
            }
            tracing::info!(endpoint = name, "listening");
            bound.push(name);
        }
        Ok((router, bound))
    }
}

/// Lets in known keys and local peers, up to `most` connections of each kind.
pub(super) fn doorkeeper(keyring: Keyring, most: usize, metrics: Metrics) -> Doorkeeper {
    let logged = Mutex::new(None::<Instant>);
    Arc::new(move |Knock { key, has_identity, address, connections }| {
        let (admission, reason) = match key {
            Some(key) if keyring.find(key).is_none() => (Admission::Denied, "unknown_key"),
            Some(_) if has_identity => (Admission::Denied, "own_routing_identity"),
            _ if connections >= most => (Admission::Deferred, "too_many_connections"),
            _ => return Admission::Granted,
        };
        metrics.turned_away(reason);
        if let Ok(mut logged) = logged.lock()
            && logged.is_none_or(|logged| logged.elapsed() >= QUIET)
        {
            *logged = Some(Instant::now());
            tracing::warn!(
                reason,
                address,
                key = key.map(String::from),
                "a connection was refused"
            );
        }
        admission
    })
}
