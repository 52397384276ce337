//! Finding the daemon when none is named.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use dacd_daemon::Folder;
use dacd_protocol::Endpoint;
use dacd_study::Invalid;
use rustix::fs::{Access, access};

use crate::Error;

/// A service's socket, under `/run` or `$XDG_RUNTIME_DIR`. Its folder stays while the service is
/// down, so that clients wait for it and do not begin another history elsewhere.
pub const SERVICE_SOCKET: &str = "dacd/dacd.sock";

/// Where a history is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    /// With the daemon that listens here.
    Daemon(Endpoint),
    /// In this folder, whether or not a daemon holds it.
    Folder(PathBuf),
}

pub(crate) fn setting(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|text| !text.is_empty())
}

/// The data folder unless another is named: `$DACD_DATA`, or else `$XDG_DATA_HOME/dacd`.
pub fn default_folder() -> Result<PathBuf, Error> {
    let missing = || Error::Client("there is no home folder; name a data folder".into());
    let usual = || Some(dirs::data_dir()?.join("dacd"));
    setting("DACD_DATA").map(PathBuf::from).or_else(usual).ok_or_else(missing)
}

impl Place {
    /// The first of: `$DACD_ENDPOINT`, `$DACD_DATA`, a `dacd serve` on the default folder, the
    /// user's service, the system's service if the user may use it, and the default folder.
    pub fn find() -> Result<Self, Error> {
        if let Some(text) = setting("DACD_ENDPOINT") {
            let endpoint = text.to_string_lossy().parse();
            return Ok(Self::Daemon(endpoint.map_err(|e: Invalid| e.at("DACD_ENDPOINT"))?));
        }
        let own = default_folder();
        let user = dirs::runtime_dir().map(|folder| folder.join(SERVICE_SOCKET));
        // A client of a folder would take it over while the user's service restarts.
        let is_by_hand =
            || !user.as_deref().is_some_and(Path::exists) && own.as_deref().is_ok_and(is_served);
        let is_chosen = || setting("DACD_DATA").is_some() || is_by_hand();
        let can_enter = |folder: &Path| folder.is_dir() && access(folder, Access::EXEC_OK).is_ok();
        let mut sockets = user.iter().cloned().chain([Path::new("/run").join(SERVICE_SOCKET)]);
        match sockets.find(|socket| socket.parent().is_some_and(can_enter)).filter(|_| !is_chosen())
        {
            Some(socket) => Ok(Self::Daemon(Endpoint::at(&socket)?)),
            None => own.map(Self::Folder),
        }
    }

    /// Where its daemon listens, if it has one.
    pub fn endpoint(self) -> Result<Endpoint, Error> {
        match self {
            Self::Daemon(endpoint) => Ok(endpoint),
            Self::Folder(path) => Ok(Folder::create(&path)?.endpoint()?),
        }
    }
}

fn is_served(path: &Path) -> bool {
    let is_held = |folder: Folder| {
        folder.holder().is_some_and(|holder| holder.service)
            && folder.is_free().is_ok_and(|free| !free)
    };
    Folder::exists(path) && Folder::create(path).is_ok_and(is_held)
}
