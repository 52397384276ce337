//! The `dacd` command: it parses, calls a library, and prints.

mod backend;
mod browse;
mod cli;
mod compare;
mod create;
mod demo;
mod explain;
mod inspect;
mod keys;
mod logging;
mod manual;
mod operate;
mod output;
mod policies;
mod progress;
mod refine;
mod run;
mod service;
mod stop;
mod text;
mod train;
mod transfer;
mod upkeep;

use std::ffi::OsString;

use anyhow::Result;
use clap::Parser;
use dacd_client::RefusalKind;

pub use dacd_search::explain::Options as ExplainOptions;

use crate::cli::{Cli, Command, Common};
pub use crate::compare::{Comparison, compare_studies};
pub use crate::explain::{Explained, explain_studies};
pub use crate::train::{Course, State, Trained};
pub use crate::transfer::{Imported, export_history, import_history};

/// The shell's convention for a command ended by Ctrl-C.
const INTERRUPTED: u8 = 130;

/// Ends a command with this code, once it has said why.
#[derive(Debug, thiserror::Error)]
#[error("exit code {0}")]
struct Exit(u8);

/// Runs the command, and returns its exit code. `program` is a command line that starts another
/// copy of it, which need not be this executable: the Python package carries the command too.
pub fn main(program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    let mut cli = Cli::parse_from(&arguments);
    cli.common.program = program;
    let mut arguments = arguments.into_iter();
    cli.common.invoked_as = arguments.next().unwrap_or_default();
    cli.common.arguments = arguments.collect();
    let Cli { command, common } = cli;
    match run(command, &common) {
        Ok(()) => 0,
        Err(error) if matches!(error.downcast_ref(), Some(dacd_client::Error::Interrupted)) => {
            INTERRUPTED
        }
        Err(ref error) if let Some(&Exit(code)) = error.downcast_ref() => code,
        Err(error) => {
            eprintln!("error: {error:#}");
            if let Some(dacd_client::Error::Refused(refusal)) = error.downcast_ref()
                && refusal.kind == RefusalKind::NotFound
                && let Some(note) = common.where_it_looked()
            {
                eprintln!("{note}");
            }
            1
        }
    }
}

fn run(command: Command, common: &Common) -> Result<()> {
    if !matches!(command, Command::Serve(_)) {
        start_logging()?;
    }
    match command {
        Command::Demo(arguments) => demo::demo(common, &arguments),
        Command::Serve(arguments) => service::serve(common, arguments),
        Command::Service { action } => service::service(common, action),
        Command::Upkeep(command) => upkeep::upkeep(common, command),
        Command::Operate(command) => operate::operate(common, command),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man { out } => manual::man(out.as_deref()),
        Command::Keys { action } => keys::keys(common, action),
        Command::Train(arguments) => train::train(common, &arguments),
        Command::Run(arguments) => run::run(common, &arguments),
        Command::Create(arguments) => create::create(common, arguments),
        Command::Studies => inspect::studies(common),
        Command::Show { study } => inspect::show(common, &study),
        Command::Runs { study, deployed } => inspect::runs(common, &study, deployed),
        Command::Explain(arguments) => explain::explain(common, arguments),
        Command::Compare(arguments) => compare::compare(common, arguments),
        Command::Browse(command) => browse::browse(common, command),
        Command::Refine(arguments) => refine::refine(common, arguments),
        Command::Schedule(arguments) => policies::schedule(common, arguments),
        Command::Policy { study, out, version } => {
            policies::policy(common, &study, out.as_deref(), version)
        }
        Command::Import(arguments) => transfer::import(common, arguments),
        Command::Export(arguments) => transfer::export(common, arguments),
        Command::Flush => inspect::flush(common),
    }
}

/// Sends warnings to standard error, or whatever `$DACD_LOG` asks for.
pub fn start_logging() -> Result<()> {
    logging::start(None, "warn", logging::Format::Text).map(drop)
}
