//! The `dacd` command: it parses, calls a library, and prints.

mod cli;
mod demo;
mod inspect;
mod keys;
mod output;
mod policies;
mod progress;
mod run;
mod serve;
mod stop;
mod text;
mod train;

use std::ffi::OsString;
use std::io::IsTerminal;

use anyhow::{Context, Result};
use clap::Parser;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::cli::{Cli, Command};
pub use crate::train::{Course, Trained};

/// The shell's convention for a command ended by Ctrl-C.
const INTERRUPTED: u8 = 130;

/// Runs the command, and returns its exit code. `program` is a command line that starts another
/// copy of it, which need not be this executable: the Python package carries the command too.
pub fn main(program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    let mut cli = Cli::parse_from(&arguments);
    cli.common.program = program;
    cli.common.invoked_as = arguments.into_iter().next().unwrap_or_default();
    match run(cli) {
        Ok(()) => 0,
        Err(error) if matches!(error.downcast_ref(), Some(dacd_client::Error::Interrupted)) => {
            INTERRUPTED
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            1
        }
    }
}

fn run(Cli { command, common }: Cli) -> Result<()> {
    start_logging(if matches!(command, Command::Serve { tethered: false, .. }) {
        "info"
    } else {
        "warn"
    })?;
    match command {
        Command::Demo(arguments) => demo::demo(&common, &arguments),
        Command::Serve { listen, tethered } => serve::serve(&common, listen, tethered),
        Command::Keys { action } => keys::keys(&common, action),
        Command::Train(arguments) => train::train(&common, &arguments),
        Command::Run(arguments) => run::run(&common, &arguments),
        Command::Create { file, update } => inspect::create(&common, &file, update),
        Command::Studies => inspect::studies(&common),
        Command::Show { study } => inspect::show(&common, &study),
        Command::Runs { study, deployed } => inspect::runs(&common, &study, deployed),
        Command::Explain { study } => inspect::explain(&common, &study),
        Command::Refine { study, apply } => inspect::refine(&common, &study, apply),
        Command::Schedule(arguments) => policies::schedule(&common, arguments),
        Command::Policy { study, out, version } => {
            policies::policy(&common, &study, out.as_deref(), version)
        }
        Command::Flush => inspect::flush(&common),
    }
}

/// Sends logs to standard error, at the level of `$DACD_LOG` or else this one.
pub fn start_logging(default: &str) -> Result<()> {
    let setting = std::env::var("DACD_LOG").unwrap_or_else(|_| default.into());
    let filter: Targets = setting.parse().with_context(|| format!("DACD_LOG={setting}"))?;
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = lines.with_ansi(std::io::stderr().is_terminal());
    tracing_subscriber::registry().with(lines).with(filter).try_init()?;
    Ok(())
}
