//! `dacd create`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use dacd_client::Spec;

use crate::cli::Common;
use crate::text;

#[derive(Debug, Args)]
pub struct Create {
    /// The study file
    file: PathBuf,
    /// Change the study if it exists with another spec
    #[arg(long)]
    update: bool,
}

/// Reads and checks a study file.
pub fn read_spec(file: &Path) -> Result<Spec> {
    let read = || -> Result<Spec> {
        let spec = Spec::from_toml(&std::fs::read_to_string(file)?)?;
        spec.check()?;
        Ok(spec)
    };
    read().with_context(|| file.display().to_string())
}

pub fn create(common: &Common, Create { file, update }: Create) -> Result<()> {
    let spec = read_spec(&file)?;
    let client = common.connect_or_create()?;
    let study = if update { client.update(&spec) } else { client.study(&spec) }?;
    common.print(&study.summary()?, text::summary)
}
