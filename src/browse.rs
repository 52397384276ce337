//! `dacd dashboard` and `dacd report`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Subcommand;
use dacd_client::{Client, Place};
use dacd_daemon::Folder;
use serde_json::json;

use crate::cli::Common;
use crate::stop::Stop;

/// How often a command that keeps the dashboard up looks for Ctrl-C, and for a change of daemon.
const GLANCE: Duration = Duration::from_millis(200);

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Print the link to the live dashboard
    Dashboard {
        /// Link to this study [default: the list of them]
        study: Option<String>,
    },
    /// Write a study's views as one HTML file that opens offline
    Report {
        /// The study's name
        study: String,
        /// The file to write [default: STUDY.html]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
}

pub fn browse(common: &Common, command: Command) -> Result<()> {
    match command {
        Command::Dashboard { study } => dashboard(common, study.as_deref()),
        Command::Report { study, out } => {
            let file = out.unwrap_or_else(|| report_name(&study));
            write_report(&common.connect()?, &study, &file)?;
            let result = json!({ "study": study, "file": file.to_string_lossy() });
            common.print(&result, |_| format!("Wrote {}.", file.display()))
        }
    }
}

pub fn report_name(study: &str) -> PathBuf {
    (dacd_study::file_name(study) + ".html").into()
}

pub fn write_report(client: &Client, study: &str, file: &Path) -> Result<()> {
    let report = client.report(study)?;
    std::fs::write(file, report).with_context(|| format!("cannot write {}", file.display()))
}

fn dashboard(common: &Common, study: Option<&str>) -> Result<()> {
    let (stop, client) = (Stop::on_signals()?, common.connect()?);
    let announce = || {
        let url = client.dashboard(study)?;
        common.print(&json!({ "url": url }), |_| url.clone())
    };
    announce()?;
    let Place::Folder(path) = common.place()? else { return Ok(()) };
    let folder = Folder::create(&path)?;
    let holder = || folder.holder().map(|holder| (holder.pid, holder.service));
    let Some(mut host @ (_, false)) = holder() else { return Ok(()) };
    eprintln!("No service holds this data folder, so the link works until you press Ctrl-C.");
    while !stop.is_asked() {
        std::thread::sleep(GLANCE);
        if let Some(next) = holder().filter(|next| *next != host) {
            host = next;
            eprintln!("Another process serves the data folder now, at a new link.");
            announce()?;
        }
    }
    Ok(())
}
