//! Connecting to a daemon, or embedding one, and opening studies.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dacd_daemon::Folder;
use dacd_protocol::{Endpoint, Overview, Request};
use dacd_study::{Invalid, Spec};

use crate::link::Link;
use crate::spool::{Spool, Target};
use crate::{Error, Study, reply_as};

/// Where the history lives unless told otherwise: `$XDG_DATA_HOME/dacd`.
pub fn default_folder() -> Result<PathBuf, Error> {
    let missing = || Error::Client("there is no home folder; name a data folder".into());
    Ok(dirs::data_dir().ok_or_else(missing)?.join("dacd"))
}

/// A connection to a daemon. Clones share it, and any thread or forked process may use them.
#[derive(Debug, Clone)]
pub struct Client {
    link: Arc<Link>,
}

impl Client {
    /// Connects to the daemon at `$DACD_ENDPOINT`, or else to the one on the default folder.
    pub fn connect() -> Result<Self, Error> {
        Self::connect_with(None, None)
    }

    /// Connects to the daemon at an endpoint.
    pub fn connect_to(endpoint: Endpoint) -> Result<Self, Error> {
        Self::connect_with(Some(endpoint), None)
    }

    /// The same with a key file from `dacd keys add`, which TCP needs. It is `$DACD_KEY` by default.
    pub fn connect_with(endpoint: Option<Endpoint>, key: Option<PathBuf>) -> Result<Self, Error> {
        let setting = |name| std::env::var_os(name).filter(|text| !text.is_empty());
        let endpoint = match (endpoint, setting("DACD_ENDPOINT")) {
            (Some(endpoint), _) => endpoint,
            (None, Some(text)) => {
                text.to_string_lossy().parse().map_err(|e: Invalid| e.at("DACD_ENDPOINT"))?
            }
            (None, None) => Folder::create(&default_folder()?)?.endpoint()?,
        };
        let key =
            key.or(setting("DACD_KEY").map(PathBuf::from)).filter(|_| endpoint.path().is_none());
        let key = key.map(|key| std::path::absolute(&key).unwrap_or(key));
        Self::open(Target { endpoint, key, folder: None, program: None })
    }

    /// Works on a data folder: through the daemon that holds it, or else through one embedded
    /// here. If the process that embeds it exits, another client of the folder takes over.
    pub fn local(folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_folder(folder.as_ref(), None)
    }

    /// Like [`local`](Self::local), for programs that fork: a forked child would keep an embedded
    /// daemon's locks and sockets without its threads. So the daemon is a child process instead,
    /// started by `program`, the command line that runs `dacd`. It ends with this client.
    pub fn local_via(folder: impl AsRef<Path>, program: Vec<OsString>) -> Result<Self, Error> {
        Self::open_folder(folder.as_ref(), Some(program))
    }

    fn open_folder(folder: &Path, program: Option<Vec<OsString>>) -> Result<Self, Error> {
        let folder = Folder::create(folder)?;
        Self::open(Target {
            endpoint: folder.endpoint()?,
            key: None,
            folder: Some(folder),
            program,
        })
    }

    fn open(target: Target) -> Result<Self, Error> {
        Ok(Self { link: Arc::new(Link::open(target)?) })
    }

    /// Where its daemon listens.
    pub fn endpoint(&self) -> &Endpoint {
        self.link.endpoint()
    }

    /// Disconnects now, and not only once its studies and runs are dropped too.
    pub fn close(&self) {
        self.link.close();
    }

    /// Creates a study, or joins it if it was declared with the same spec.
    pub fn study(&self, spec: &Spec) -> Result<Study, Error> {
        self.enter(Request::Open { spec: Box::new(spec.clone()), update: false })
    }

    /// Like [`study`](Self::study), but changes a study that differs. Its history stays, and its
    /// budget is never lowered.
    pub fn update(&self, spec: &Spec) -> Result<Study, Error> {
        self.enter(Request::Open { spec: Box::new(spec.clone()), update: true })
    }

    /// Joins a study that exists, whatever its spec.
    pub fn join(&self, name: &str) -> Result<Study, Error> {
        self.enter(Request::Overview { study: name.into() })
    }

    fn enter(&self, request: Request) -> Result<Study, Error> {
        let overview = reply_as!(self.link.ask(request)?, Overview)?;
        Ok(Study::new(self.link.clone(), overview.name))
    }

    /// Every study, in the order of their names.
    pub fn studies(&self) -> Result<Vec<Overview>, Error> {
        crate::study::all_pages(|from| {
            reply_as!(self.link.ask(Request::Studies { from })?, Studies)
        })
    }
}

/// What [`flush`] did for one daemon.
#[derive(Debug)]
pub struct Flushed {
    /// The daemon.
    pub endpoint: Endpoint,
    /// How many messages it was given, or why they still wait.
    pub delivered: Result<usize, Error>,
}

/// Delivers what ended processes could not, to every daemon that it was meant for.
pub fn flush() -> Vec<Flushed> {
    let deliver = |target: Target| {
        let endpoint = target.endpoint.clone();
        Flushed { endpoint, delivered: Link::open(target).and_then(|link| link.drain()) }
    };
    Spool::abandoned_targets().into_iter().map(deliver).collect()
}
