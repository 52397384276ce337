//! The log, on standard error.

use std::io::IsTerminal;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::Deserialize;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Registry, reload};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// A line for people
    #[default]
    Text,
    /// A JSON object on each line
    Json,
}

/// How much is logged.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Level(LevelFilter);

impl TryFrom<String> for Level {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self).map_err(|_| "it must be off, error, warn, info, debug or trace")
    }
}

/// Changes the level of a log that has started.
pub struct Dial {
    handle: reload::Handle<Targets, Registry>,
    default: &'static str,
}

impl Dial {
    pub fn set(&self, level: Option<Level>) -> Result<()> {
        Ok(self.handle.reload(filter(level, self.default)?)?)
    }
}

/// A level that was configured, or else that of `$DACD_LOG`, or else the default.
fn filter(level: Option<Level>, default: &str) -> Result<Targets> {
    let setting = level.map(|level| level.0.to_string()).or(std::env::var("DACD_LOG").ok());
    let setting = setting.unwrap_or(default.into());
    setting.parse().with_context(|| format!("DACD_LOG={setting}"))
}

pub fn start(level: Option<Level>, default: &'static str, format: Format) -> Result<Dial> {
    let (filter, handle) = reload::Layer::new(filter(level, default)?);
    // A log that cannot be written, as on a full disk, must not take the daemon with it.
    let lines =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).log_internal_errors(false);
    let lines = match format {
        Format::Text => lines.with_target(false).with_ansi(std::io::stderr().is_terminal()).boxed(),
        Format::Json => lines.json().flatten_event(true).with_target(false).boxed(),
    };
    tracing_subscriber::registry().with(filter).with(lines).try_init()?;
    Ok(Dial { handle, default })
}
