//! `dacd dashboard` and `dacd report`.

use anyhow::Result;
use clap::Subcommand;

use crate::cli::Common;

#[derive(Debug, Subcommand)]
pub enum Command {}

pub fn browse(_: &Common, command: Command) -> Result<()> {
    match command {}
}
