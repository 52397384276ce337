//! Looking after a daemon: its status, its keys, its backups and its dashboard.

use std::io::{self, BufRead, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use dacd_daemon::backup::{self, Inventory};
use dacd_daemon::write_key_file;
use dacd_dashboard::{Snapshot, Source, Stamp};
use dacd_protocol::{
    Access, Credentials, Key, Refusal, RefusalKind, Reply, Request, RequestId, SecretKey, Status,
};
use dacd_study::History;

use crate::link::Link;
use crate::{Client, Error, Study, Terms, reply_as};

/// A daemon that takes longer than this to say how it is, is not well.
const STATUS_DEADLINE: Duration = Duration::from_secs(5);

impl Client {
    /// How the daemon is doing.
    pub fn status(&self) -> Result<Status, Error> {
        Ok(*reply_as!(self.link.ask_within(Request::Status {}, STATUS_DEADLINE)?, Status)?)
    }

    /// Its metrics, as Prometheus reads them.
    pub fn metrics(&self) -> Result<String, Error> {
        reply_as!(self.link.ask_within(Request::Metrics {}, STATUS_DEADLINE)?, Metrics)
    }

    /// Has it serve the dashboard, and returns the link to a study, or else to the list of them.
    /// The link holds the token, and works until the daemon stops.
    pub fn dashboard(&self, study: Option<&str>) -> Result<String, Error> {
        study.map(|study| self.join(study)).transpose()?;
        let link = reply_as!(self.link.ask(Request::Dashboard {})?, Dashboard)?;
        Ok(study.map(|study| dacd_dashboard::link_to(&link, study)).unwrap_or(link))
    }

    /// The dashboard's views of a study, as the text of one HTML file that opens offline.
    pub fn report(&self, study: &str) -> Result<String, Error> {
        self.join(study)?;
        Ok(dacd_dashboard::report(Arc::new(Reader(self.clone())), study)?)
    }

    /// The keys that it accepts over TCP, in the order of their names.
    pub fn keys(&self) -> Result<Vec<Key>, Error> {
        reply_as!(self.link.ask(Request::Keys {})?, Keys)
    }

    /// Makes a key, has the daemon accept it, and writes the file with which clients use it. The
    /// secret never leaves this machine.
    pub fn add_key(&self, name: &str, access: Access, file: &Path) -> Result<(), Error> {
        let secret_key = SecretKey::generate();
        let public_key = secret_key.public();
        let key = Key { name: name.into(), access, public_key };
        let daemon_public_key = reply_as!(self.link.ask(Request::AddKey { key })?, DaemonKey)?;
        write_key_file(file, &Credentials { daemon_public_key, secret_key }).or_else(|error| {
            self.link.ask(Request::RevokeKey { public_key }).and(Err(error.into()))
        })
    }

    /// Has the daemon refuse a key from now on, and close its connections.
    pub fn revoke_key(&self, name: &str) -> Result<(), Error> {
        let key = self.keys()?.into_iter().find(|key| key.name == name);
        let key =
            key.ok_or_else(|| RefusalKind::NotFound.because(format!("there is no key {name:?}")))?;
        self.link.ask(Request::RevokeKey { public_key: key.public_key }).map(drop)
    }

    /// Writes the whole history to a file, while runs go on. What was at that path is replaced
    /// only once the backup has been read back and checked.
    pub fn backup(&self, file: &Path) -> Result<Inventory, Error> {
        self.read_dump(|dump| backup::save(dump, file))
    }

    /// Reads the whole history, and checks that a daemon could start from it.
    pub fn check(&self) -> Result<Inventory, Error> {
        self.read_dump(|dump| backup::check(dump))
    }

    fn read_dump(
        &self,
        read: impl FnOnce(&mut Download) -> Result<Inventory, dacd_daemon::Error>,
    ) -> Result<Inventory, Error> {
        let (link, backup) = (&*self.link, self.link.new_id()?);
        let mut download =
            Download { link, backup, part: 0, unread: Default::default(), failure: None };
        read(&mut download).map_err(|error| download.failure.unwrap_or(error.into()))
    }
}

/// A daemon's studies, as a report reads them.
struct Reader(Client);

fn refusal(error: Error) -> Refusal {
    match error {
        Error::Refused(refusal) => refusal,
        other => RefusalKind::Internal.because(other.to_string()),
    }
}

impl Source for Reader {
    fn ask(&self, request: Request) -> Result<Reply, Refusal> {
        self.0.link.ask(request).map_err(refusal)
    }

    fn snapshot(&self, study: &str) -> Result<Snapshot, Refusal> {
        let read = |study: Study| Ok((study.overview()?, study.terms()?, study.records()?));
        let (overview, Terms { spec, space, bound_changes }, runs) =
            self.0.join(study).and_then(read).map_err(refusal)?;
        let history = History::of(&spec, space, runs)?;
        Ok(Snapshot { overview, spec, history, bound_changes })
    }

    fn stamp(&self, _: Option<&str>) -> Stamp {
        Stamp::default()
    }
}

/// A daemon's dump, fetched part by part as it is read.
struct Download<'a> {
    link: &'a Link,
    backup: RequestId,
    part: u64,
    unread: io::Cursor<Vec<u8>>,
    /// Why it broke off, which says more than what its reader makes of that.
    failure: Option<Error>,
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.fill_buf()?.is_empty() {
            let request = Request::Backup { backup: self.backup.clone(), part: self.part };
            let part = self.link.ask(request).and_then(|reply| reply_as!(reply, Part));
            let part =
                part.map_err(|error| io::Error::other(self.failure.insert(error).to_string()))?;
            (self.unread, self.part) = (io::Cursor::new(part), self.part + 1);
        }
        self.unread.read(buffer)
    }
}
