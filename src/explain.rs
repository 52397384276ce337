//! `dacd explain`.

use anyhow::Result;
use clap::Args;

use crate::cli::Common;

#[derive(Debug, Args)]
pub struct Explain {
    /// The study's name
    study: String,
}

pub fn explain(common: &Common, Explain { study }: Explain) -> Result<()> {
    common.print(&common.connect()?.join(&study)?.explain()?, crate::text::explanation)
}
