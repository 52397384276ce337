//! `dacd compare`.

use anyhow::Result;
use clap::Args;

use crate::cli::Common;

#[derive(Debug, Args)]
pub struct Compare {}

pub fn compare(common: &Common, _: Compare) -> Result<()> {
    crate::inspect::studies(common)
}
