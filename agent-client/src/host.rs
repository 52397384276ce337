//! Embedding a daemon: whichever client of a folder gets its lock serves the others.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use dacd_daemon::{Daemon, Folder, Options};

use crate::Error;

/// How long a service's folder is left free for it after it goes, so that it can restart.
const RESTART_GRACE: Duration = Duration::from_secs(10);
/// How long to leave a folder alone after failing to serve it, as on a full disk.
const RETRY: Duration = Duration::from_secs(2);

/// A daemon that lives as long as its client.
enum Embedded {
    Thread(Daemon),
    Process(Tethered),
}

/// A `dacd serve --tethered`, which ends with this process at the latest.
struct Tethered(Child);

impl Tethered {
    fn start(program: &[OsString], folder: &Folder) -> Result<Self, Error> {
        let failed = |cause: String| Error::Client(format!("cannot start a daemon: {cause}"));
        let (name, arguments) = program.split_first().ok_or_else(|| failed("no program".into()))?;
        let mut command = Command::new(name);
        command.args(arguments).args(["serve", "--tethered", "--data"]).arg(folder.path());
        // In a group of its own, so that Ctrl-Z on its client does not freeze the folder's others.
        command.process_group(0);
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut daemon = Self(spawned.map_err(|error| failed(error.to_string()))?);
        let line = daemon.0.stdout.take().and_then(|output| BufReader::new(output).lines().next());
        match line.and_then(Result::ok) {
            Some(error) if !error.is_empty() => Err(Error::Client(error)),
            Some(_) => Ok(daemon),
            None => Err(failed("it ended at once".into())),
        }
    }
}

impl Drop for Tethered {
    fn drop(&mut self) {
        // Closing the pipe is not enough, since forked children hold it open too.
        drop(self.0.stdin.take().map(|mut input| input.write_all(b"\n")));
        drop(self.0.wait());
    }
}

pub(crate) struct Host {
    folder: Folder,
    /// Runs the `dacd` command, if the daemon is to be a process of its own.
    program: Option<Vec<OsString>>,
    daemon: Option<Embedded>,
    last_connected: Option<Instant>,
    last_failed: Option<Instant>,
}

impl Host {
    pub fn new(folder: Folder, program: Option<Vec<OsString>>) -> Result<Self, Error> {
        let mut host =
            Self { folder, program, daemon: None, last_connected: None, last_failed: None };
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
        let has_ended = |daemon: &mut Embedded| match daemon {
            Embedded::Thread(daemon) => !daemon.is_running(),
            Embedded::Process(daemon) => !matches!(daemon.0.try_wait(), Ok(None)),
        };
        let result = match self.daemon.take_if(has_ended) {
            Some(Embedded::Thread(failed)) => failed.stop().map_err(Error::from),
            _ if self.daemon.is_some() || restarting || within(self.last_failed, RETRY) => Ok(()),
            _ => self.try_to_serve(),
        };
        result.inspect_err(|_| self.last_failed = Some(Instant::now()))
    }

    /// Serves the folder unless another daemon of this machine does.
    fn try_to_serve(&mut self) -> Result<(), Error> {
        if self.folder.is_free()? {
            let started = match &self.program {
                Some(program) => Tethered::start(program, &self.folder).map(Embedded::Process),
                None => Daemon::start(&self.folder, Options::default())
                    .map(Embedded::Thread)
                    .map_err(Error::from),
            };
            match started {
                Ok(daemon) => self.daemon = Some(daemon),
                // Another client was quicker, or was just then looking at the lock.
                Err(error) if error.to_string().contains(dacd_daemon::IN_USE) => {}
                Err(error) => return Err(error),
            }
            return Ok(());
        }
        self.folder
            .holder()
            .filter(|holder| holder.is_remote())
            .map_or(Ok(()), |h| Err(Error::OtherHost(h)))
    }
}
