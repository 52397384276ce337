//! Where a daemon listens.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use dacd_study::{Invalid, require};
use serde::{Deserialize, Serialize};

/// The longest path of a Unix socket: 107 bytes on Linux, 103 on macOS and the BSDs.
const MAX_PATH_BYTES: usize = if cfg!(target_os = "linux") { 107 } else { 103 };

/// A socket's address.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Endpoint {
    /// `ipc:///path/to/socket`. File permissions decide who may connect.
    Ipc(PathBuf),
    /// `tcp://host:port`. Keys decide who may connect, on loopback too, since machines have many users.
    Tcp(String, u16),
}

impl Endpoint {
    /// The socket at a path.
    pub fn at(path: &Path) -> Result<Self, Invalid> {
        let unusable = |error| Invalid(format!("the socket path {path:?} is unusable: {error}"));
        let path = std::path::absolute(path).map_err(unusable)?;
        require!(path.to_str().is_some(), "the socket path {path:?} is not UTF-8");
        require!(
            path.as_os_str().len() <= MAX_PATH_BYTES,
            "the socket path {} is longer than the system's limit of {MAX_PATH_BYTES} bytes",
            path.display()
        );
        Ok(Self::Ipc(path))
    }

    /// The socket's file, if it is a local one.
    pub fn path(&self) -> Option<&Path> {
        if let Self::Ipc(path) = self { Some(path) } else { None }
    }
}

impl FromStr for Endpoint {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        // An abstract socket, which starts with @, has no permissions.
        if let Some(path) = text.strip_prefix("ipc://").filter(|path| !path.starts_with('@')) {
            return Self::at(Path::new(path));
        }
        let tcp = || {
            let (host, port) = text.strip_prefix("tcp://")?.rsplit_once(':')?;
            (!host.is_empty()).then_some(Self::Tcp(host.into(), port.parse().ok()?))
        };
        tcp().ok_or_else(|| {
            Invalid(format!(
                "{text:?} is no endpoint; write ipc:///path/to/socket or tcp://host:port"
            ))
        })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ipc(path) => write!(f, "ipc://{}", path.display()),
            Self::Tcp(host, port) => write!(f, "tcp://{host}:{port}"),
        }
    }
}
