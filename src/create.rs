//! `dacd create`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, value_parser};
use dacd_client::{Client, Spec, Study};

use crate::cli::Common;
use crate::text;

/// Stands between a study's name and the number of its repeat.
pub const REPEAT_MARK: char = '@';

#[derive(Debug, Args)]
pub struct Create {
    /// The study file
    file: PathBuf,
    /// Change the study if it exists with another spec
    #[arg(long)]
    update: bool,
    /// Repeat it over N tuning seeds, as the studies NAME@0, NAME@1 and so on
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1000))]
    repeat: Option<u16>,
}

/// Reads and checks a study file.
fn read_spec(file: &Path) -> Result<Spec> {
    let read = || -> Result<Spec> {
        let spec = Spec::from_toml(&std::fs::read_to_string(file)?)?;
        spec.check()?;
        Ok(spec)
    };
    read().with_context(|| file.display().to_string())
}

impl Create {
    /// The file's study, or its repeats.
    pub fn specs(&self) -> Result<Vec<Spec>> {
        let spec = read_spec(&self.file)?;
        let Some(count) = self.repeat else { return Ok(vec![spec]) };
        let repeat = |number: u16| {
            let name = format!("{}{REPEAT_MARK}{number}", spec.name);
            let repeat = Spec { name, seed: spec.seed.wrapping_add(number.into()), ..spec.clone() };
            repeat.check().with_context(|| format!("--repeat {count}"))?;
            Ok(repeat)
        };
        (0..count).map(repeat).collect()
    }

    /// Creates, joins or updates each of them.
    pub fn open(&self, client: &Client, specs: &[Spec]) -> Result<Vec<Study>> {
        let open = |spec| if self.update { client.update(spec) } else { client.study(spec) };
        Ok(specs.iter().map(open).collect::<Result<_, _>>()?)
    }

    pub fn is_repeated(&self) -> bool {
        self.repeat.is_some()
    }
}

pub fn create(common: &Common, arguments: Create) -> Result<()> {
    let specs = arguments.specs()?;
    let studies = arguments.open(&common.connect_or_create()?, &specs)?;
    if !arguments.is_repeated() {
        return common.print(&studies[0].summary()?, text::summary);
    }
    let overviews = studies.iter().map(Study::overview).collect::<Result<Vec<_>, _>>()?;
    common.print(&overviews, |overviews| text::studies(overviews))
}
