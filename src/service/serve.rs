//! `dacd serve`: the daemon, with its signals and its word to systemd.

use std::net::SocketAddr;
use std::os::unix::process::{CommandExt, parent_id};
use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use dacd_client::Endpoint;
use dacd_daemon::{Daemon, Folder, Handle, Options};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use sd_notify::NotifyState;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::config::Config;
use crate::backend::BackendChoice;
use crate::cli::Common;
use crate::logging::{self, Dial, Format};
use crate::stop::{self, Stop};

/// How often a client's daemon looks whether that client is still there.
const GLANCE: Duration = Duration::from_millis(20);

/// The variable that limits the number of glibc's heaps.
const HEAPS: &str = "MALLOC_ARENA_MAX";

#[derive(Debug, Args)]
pub struct Serve {
    /// The configuration file [default: $XDG_CONFIG_HOME/dacd/dacd.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Listen here too: ipc:///path/to/socket, or tcp://host:port, which needs keys
    #[arg(long, value_name = "ENDPOINT")]
    listen: Vec<Endpoint>,
    /// Listen at this local socket too, and open it to the daemon's group
    #[arg(long, value_name = "ENDPOINT")]
    share: Vec<Endpoint>,
    /// Serve Prometheus metrics at http://ADDRESS/metrics
    #[arg(long, value_name = "ADDRESS")]
    metrics: Option<SocketAddr>,
    /// Serve the dashboard here [default: a free port of 127.0.0.1, once `dacd dashboard` asks]
    #[arg(long, value_name = "ADDRESS")]
    dashboard: Option<SocketAddr>,
    /// How to write the log [default: text]
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<Format>,
    #[command(flatten, next_help_heading = "For learner = \"dqn\"")]
    backend: BackendChoice,
    /// Serve for the client that started this process, until it says stop or ends
    #[arg(long, hide = true)]
    tethered: bool,
}

pub fn serve(common: &Common, arguments: Serve) -> Result<()> {
    ensure!(common.endpoint.is_none(), "--endpoint is for clients; give the daemon --listen");
    // glibc reserves 64 MB of addresses for each thread's heap, which soon uses up a `ulimit -v`.
    if getrlimit(Resource::As).current.is_some() && std::env::var_os(HEAPS).is_none() {
        let (program, words) =
            common.program.split_first().context("there is no program to run")?;
        return Err(Command::new(program)
            .args(words)
            .args(&common.arguments)
            .env(HEAPS, "2")
            .exec()
            .into());
    }
    // Files and sockets are private from the moment they exist.
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
    // Each connection takes a file descriptor, and the usual soft limit is 1,024.
    let maximum = getrlimit(Resource::Nofile).maximum;
    _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    if arguments.tethered {
        return serve_tethered(common);
    }
    let config = Config::read(arguments.config.as_deref())?;
    let format = arguments.log_format.unwrap_or(config.log_format);
    let dial = logging::start(config.log_level.clone(), "info", format)?;
    let served = serve_with(common, arguments, config, dial);
    // A log in JSON has nothing else in it.
    served.map_err(|error| match format {
        Format::Text => error,
        Format::Json => {
            tracing::error!("{error:#}");
            crate::Exit(1).into()
        }
    })
}

fn serve_with(common: &Common, arguments: Serve, config: Config, dial: Dial) -> Result<()> {
    let Serve { config: file, listen, share, metrics, dashboard, backend, .. } = arguments;
    let backend = backend.open()?;
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    stop::end_when_asked_again()?;
    let folder = Folder::create(&common.folder()?)?;
    let (listen, metrics) = ([&config.listen[..], &listen].concat(), metrics.or(config.metrics));
    // A service that did not start could not be given a key.
    let awaits_keys = !config.listen.is_empty();
    let (dashboard, limits) = (dashboard.or(config.dashboard), config.limits);
    let options =
        Options { listen, share, awaits_keys, metrics, dashboard, limits, backend, service: true };
    let daemon = Daemon::start(&folder, options)?;
    tracing::info!(data = %folder.path().display(), version = env!("CARGO_PKG_VERSION"), "serving");
    notify(&[NotifyState::Ready]);
    if let Some(deadline) = sd_notify::watchdog_enabled() {
        let handle = daemon.handle();
        thread::spawn(move || watch(&handle, deadline));
    }
    let handle = daemon.handle();
    thread::spawn(move || {
        for signal in &mut signals {
            if signal != SIGHUP {
                notify(&[NotifyState::Stopping]);
                return handle.stop();
            }
            let now = NotifyState::monotonic_usec_now();
            notify(&[NotifyState::Reloading].into_iter().chain(now).collect::<Vec<_>>());
            handle.reload_keys();
            reload(Config::read(file.as_deref()), &config, &dial);
            // It answers only after it has read the keys.
            handle.is_responsive(Duration::from_secs(10));
            notify(&[NotifyState::Ready]);
        }
    });
    daemon.wait()?;
    tracing::info!("stopped");
    Ok(())
}

fn reload(read: Result<Config>, first: &Config, dial: &Dial) {
    match read.and_then(|config| dial.set(config.log_level.clone()).map(|()| config)) {
        Err(error) => tracing::error!("the keys are reloaded, and the settings stay: {error:#}"),
        Ok(config)
            if (Config { log_level: first.log_level.clone(), ..config.clone() }) != *first =>
        {
            tracing::warn!("keys and log level reloaded; the other changes need a restart");
        }
        Ok(_) => tracing::info!("keys and log level reloaded"),
    }
}

/// Reassures systemd for as long as the daemon itself answers and writes.
fn watch(daemon: &Handle, deadline: Duration) {
    loop {
        if daemon.is_responsive(deadline / 2) {
            notify(&[NotifyState::Watchdog]);
        }
        thread::sleep(deadline / 4);
    }
}

fn notify(states: &[NotifyState]) {
    if let Err(error) = sd_notify::notify(states) {
        tracing::warn!("systemd cannot be notified: {error}");
    }
}

/// Serves the client that started this process, and tells it on standard output how the start
/// went: an empty line, or the error.
fn serve_tethered(common: &Common) -> Result<()> {
    logging::start(None, "warn", Format::Text)?;
    // A scheduler's SIGTERM reaches a client's daemon too, which must stay to hear how the
    // client's run ended.
    Stop::noting_signals()?;
    let (parent, stop) = (parent_id(), Stop::default());
    let started = Folder::create(&common.folder()?)
        .and_then(|folder| Daemon::start(&folder, Options::default()));
    println!("{}", started.as_ref().err().map(ToString::to_string).unwrap_or_default());
    let Ok(daemon) = started else { return Ok(()) };
    stop.on_end_of_input();
    // A killed client's forked children keep its pipe open, so the pipe alone does not tell.
    while daemon.is_running() && !stop.is_asked() && parent_id() == parent {
        thread::sleep(GLANCE);
    }
    Ok(daemon.stop()?)
}
