//! `dacd serve`.

use std::time::Duration;

use anyhow::{Result, ensure};
use dacd_client::Endpoint;
use dacd_daemon::{Daemon, Folder, Options};

use crate::cli::Common;
use crate::stop::Stop;

pub fn serve(common: &Common, listen: Option<Endpoint>) -> Result<()> {
    ensure!(common.endpoint.is_none(), "--endpoint is for clients; give the daemon --listen");
    let stop = Stop::on_signals()?;
    let folder = Folder::create(&common.folder()?)?;
    let daemon = Daemon::start(&folder, Options { listen, service: true })?;
    tracing::info!(data = %folder.path().display(), "serving");
    while daemon.is_running() && !stop.is_asked() {
        std::thread::sleep(Duration::from_millis(50));
    }
    daemon.stop()?;
    tracing::info!("stopped");
    Ok(())
}
