//! Connecting to a daemon, or embedding one, and opening studies.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dacd_daemon::Folder;
use dacd_protocol::{Endpoint, Overview, Request};
use dacd_study::Spec;

use crate::link::Link;
use crate::place::setting;
use crate::spool::{Spool, Target};
use crate::{Error, Place, Study, reply_as};

/// A connection to a daemon. Clones share it, and any thread or forked process may use them.
#[derive(Debug, Clone)]
pub struct Client {
    pub(crate) link: Arc<Link>,
}

impl Client {
    /// Connects to the daemon that [`Place::find`] finds.
    pub fn connect() -> Result<Self, Error> {
        Self::connect_with(None, None)
    }

    /// Connects to the daemon at an endpoint.
    pub fn connect_to(endpoint: Endpoint) -> Result<Self, Error> {
        Self::connect_with(Some(endpoint), None)
    }

    /// The same with a key file from `dacd keys add`, which TCP needs. It is `$DACD_KEY` by default.
    pub fn connect_with(endpoint: Option<Endpoint>, key: Option<PathBuf>) -> Result<Self, Error> {
        let endpoint = endpoint.map_or_else(|| Place::find()?.endpoint(), Ok)?;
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
