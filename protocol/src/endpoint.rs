//! Where a daemon listens.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use dacd_study::{Invalid, require};
use serde::{Deserialize, Serialize};

/// The longest path of a Unix socket: 107 bytes on Linux, 103 on macOS and the BSDs.
const MAX_PATH_BYTES: usize = if cfg!(target_os = "linux") { 107 } else { 103 };

/// A local socket, written `ipc:///path/to/socket`. File permissions decide who may connect.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint(PathBuf);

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
        Ok(Self(path))
    }

    /// The socket's file.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl FromStr for Endpoint {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.strip_prefix("ipc://") {
            Some(path) if !path.starts_with('@') => Self::at(Path::new(path)),
            _ => Err(Invalid(format!(
                "{text:?} is not the endpoint of a socket file; write it as ipc:///path/to/socket"
            ))),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "ipc://{}", self.0.display())
    }
}
