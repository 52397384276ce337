//! `dacd serve`.

use std::os::unix::process::parent_id;
use std::time::Duration;

use anyhow::{Result, ensure};
use dacd_client::Endpoint;
use dacd_daemon::{Daemon, Folder, Options};

use crate::cli::Common;
use crate::stop::Stop;

/// A `tethered` daemon belongs to the client that started it, and tells it on standard output how
/// the start went: an empty line, or the error.
pub fn serve(common: &Common, listen: Vec<Endpoint>, tethered: bool) -> Result<()> {
    ensure!(common.endpoint.is_none(), "--endpoint is for clients; give the daemon --listen");
    // A scheduler's SIGTERM reaches a client's daemon too, which must stay to hear how the
    // client's run ended.
    let stop = if tethered {
        Stop::noting_signals().map(|_| Stop::default())
    } else {
        Stop::on_signals()
    }?;
    let parent = parent_id();
    let folder = Folder::create(&common.folder()?)?;
    let started = Daemon::start(&folder, Options { listen, service: !tethered });
    if tethered {
        println!("{}", started.as_ref().err().map(ToString::to_string).unwrap_or_default());
        stop.on_end_of_input();
    }
    let daemon = match started {
        Err(_) if tethered => return Ok(()),
        started => started?,
    };
    tracing::info!(data = %folder.path().display(), "serving");
    // A killed client's forked children keep its pipe open, so the pipe alone does not tell.
    while daemon.is_running() && !stop.is_asked() && (!tethered || parent_id() == parent) {
        std::thread::sleep(Duration::from_millis(20));
    }
    daemon.stop()?;
    tracing::info!("stopped");
    Ok(())
}
