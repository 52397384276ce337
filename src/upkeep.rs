//! The commands that look after a daemon and its store.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Subcommand;
use dacd_client::{Client, Inventory, Place};
use dacd_daemon::{Folder, backup};
use dacd_study::counted;
use serde_json::json;

use crate::cli::Common;
use crate::{Exit, text};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show how the daemon is doing; exits with 0 if it is healthy, 1 if not, and 3 if none answers
    Status {
        /// Print its Prometheus metrics instead
        #[arg(long, conflicts_with = "json")]
        metrics: bool,
    },
    /// Write the whole history to a file, while runs go on
    Backup {
        /// The file to write
        file: PathBuf,
        /// Replace the file if it exists
        #[arg(long)]
        force: bool,
    },
    /// Make a data folder's history from a backup, while no daemon holds it
    Restore {
        /// A file from `dacd backup`
        file: PathBuf,
        /// Move the history that is there aside
        #[arg(long)]
        replace: bool,
    },
    /// Read the whole history, or a backup, and say whether it is sound
    Check {
        /// A file from `dacd backup`
        file: Option<PathBuf>,
    },
}

/// The exit code by which init scripts say that a program is not running.
const NOT_RUNNING: u8 = 3;

pub fn upkeep(common: &Common, command: Command) -> Result<()> {
    match command {
        Command::Status { metrics } => status(common, metrics),
        Command::Backup { file, force } => {
            ensure!(
                force || !file.exists(),
                "{} exists; add --force to replace it",
                file.display()
            );
            let found = common.connect()?.backup(&file)?;
            conclude(common, &found, &format!("Wrote {}", file.display()))
        }
        Command::Restore { file, replace } => {
            let Place::Folder(path) = common.place()? else {
                bail!(
                    "a backup is restored into a folder; stop its daemon, and name it with --data"
                );
            };
            let (found, aside) = backup::restore(&file, &Folder::create(&path)?, replace)?;
            if let Some(aside) = aside {
                eprintln!("The history that was there is now in {}.", aside.display());
            }
            conclude(common, &found, &format!("Restored {}", path.display()))
        }
        Command::Check { file } => {
            let found = check(common, file.as_deref())?;
            conclude(common, &found, if found.problems.is_empty() { "Sound" } else { "Damaged" })
        }
    }
}

fn status(common: &Common, metrics: bool) -> Result<()> {
    let connect = || {
        let endpoint = common.existing_place()?.endpoint()?;
        anyhow::Ok(Client::connect_with(Some(endpoint), common.key.clone())?)
    };
    let (status, client) = match connect().and_then(|client| Ok((client.status()?, client))) {
        Ok(answered) => answered,
        Err(error) => {
            let problem = format!("{error:#}");
            if metrics {
                eprintln!("error: {problem}");
            } else {
                common.print(&json!({ "healthy": false, "problems": [problem] }), |_| {
                    problem.clone()
                })?;
            }
            bail!(Exit(NOT_RUNNING));
        }
    };
    match metrics {
        true => common.print(&client.metrics()?, String::clone),
        false => common.print(&status, text::status),
    }?;
    ensure!(status.healthy, Exit(1));
    Ok(())
}

fn check(common: &Common, file: Option<&Path>) -> Result<Inventory> {
    if let Some(file) = file {
        return Ok(backup::check_file(file)?);
    }
    // A daemon would not start on a damaged folder, and might add to a sound one.
    if let Place::Folder(path) = common.existing_place()?
        && let folder = Folder::create(&path)?
        && folder.is_free()?
    {
        return Ok(backup::check_folder(&folder)?);
    }
    Ok(common.connect()?.check()?)
}

fn conclude(common: &Common, found: &Inventory, outcome: &str) -> Result<()> {
    common.print(found, |Inventory { studies, runs, reports, problems }| {
        let [studies, runs, reports] =
            [(studies, "study", "studies"), (runs, "run", "runs"), (reports, "report", "reports")]
                .map(|(&count, one, many)| counted(count, one, many));
        let problems = problems.iter().map(|problem| format!("\nProblem: {problem}"));
        format!("{outcome}: {studies}, {runs} and {reports}.{}", problems.collect::<String>())
    })?;
    ensure!(found.problems.is_empty(), Exit(1));
    Ok(())
}
