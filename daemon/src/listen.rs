//! Opening the daemon's sockets, safely.

use std::fs;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::UnixStream;

use dacd_protocol::{Endpoint, Router};

use crate::{Error, Keyring, at, internal};

/// Binding replaces whatever is at a path, which must not be a user's file or a live socket.
pub(crate) fn check_usable(endpoint: &Endpoint, keyring: &Keyring) -> Result<(), Error> {
    let problem = match endpoint.path().map(|path| (path, fs::symlink_metadata(path))) {
        None if keyring.workers().is_empty() => {
            "TCP needs keys; make one with `dacd keys add NAME`"
        }
        Some((_, Ok(found))) if !found.file_type().is_socket() => {
            "a file that is not a socket is there"
        }
        Some((path, Ok(_))) if UnixStream::connect(path).is_ok() => "another program listens there",
        _ => return Ok(()),
    };
    Err(Error::Listen(format!("{endpoint}: {problem}")))
}

pub(crate) async fn listen(endpoints: &[Endpoint], keyring: Keyring) -> Result<Router, Error> {
    let mut router = Router::new().map_err(internal)?;
    if endpoints.iter().any(|endpoint| endpoint.path().is_none()) {
        let secret = keyring.secret()?;
        let accepts = move |key| {
            let known = keyring.workers().iter().any(|(_, accepted)| *accepted == key);
            if !known {
                tracing::warn!(key = String::from(key), "an unknown key was refused");
            }
            known
        };
        router = router.with_keys(&secret, accepts).map_err(internal)?;
    }
    for endpoint in endpoints {
        let bound = router
            .bind(endpoint)
            .await
            .map_err(|error| Error::Listen(format!("{endpoint}: {error}")))?;
        if let Some(path) = endpoint.path() {
            fs::set_permissions(path, fs::Permissions::from_mode(0o600)).map_err(at(path))?;
        }
        tracing::info!(endpoint = %bound, "listening");
    }
    Ok(router)
}
