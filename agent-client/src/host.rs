//! Embedding a daemon: whichever client of a folder gets its lock serves the others.

use std::time::{Duration, Instant};

use dacd_daemon::{Daemon, Folder, Options};

use crate::Error;

/// How long a service's folder is left free for it after it goes, so that it can restart.
const RESTART_GRACE: Duration = Duration::from_secs(10);
/// How long to leave a folder alone after failing to serve it, as on a full disk.
const RETRY: Duration = Duration::from_secs(2);

pub(crate) struct Host {
    folder: Folder,
    daemon: Option<Daemon>,
    last_connected: Option<Instant>,
    last_failed: Option<Instant>,
}

impl Host {
    pub fn new(folder: Folder) -> Result<Self, Error> {
        let mut host = Self { folder, daemon: None, last_connected: None, last_failed: None };
        host.try_to_serve()?;
        Ok(host)
    }

    /// Takes the folder over if it has no daemon.
    pub fn watch(&mut self, connected: bool) -> Result<(), Error> {
        let within = |moment: Option<Instant>, span| moment.is_some_and(|m| m.elapsed() < span);
        if connected {
            self.last_connected = Some(Instant::now());
            return Ok(());
        }
        let restarting = within(self.last_connected, RESTART_GRACE)
            && self.folder.holder().is_some_and(|holder| holder.service);
        let result = match self.daemon.take_if(|daemon| !daemon.is_running()) {
            Some(failed) => failed.stop().map_err(Error::from),
            None if self.daemon.is_some() || restarting || within(self.last_failed, RETRY) => {
                Ok(())
            }
            None => self.try_to_serve(),
        };
        result.inspect_err(|_| self.last_failed = Some(Instant::now()))
    }

    fn try_to_serve(&mut self) -> Result<(), Error> {
        match Daemon::start(&self.folder, Options::default()) {
            Ok(daemon) => self.daemon = Some(daemon),
            Err(dacd_daemon::Error::Held { holder, .. }) if holder.is_remote() => {
                return Err(Error::OtherHost(holder));
            }
            Err(dacd_daemon::Error::Held { .. }) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}
