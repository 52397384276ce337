//! The daemon's configuration file.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use dacd_client::Endpoint;
use dacd_daemon::Limits;
use serde::{Deserialize, Deserializer};

use crate::logging::{Format, Level};

/// The file that a new service starts with: every key, at its default or commented out.
pub const TEMPLATE: &str = include_str!("../../packaging/dacd.toml");

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "endpoints")]
    pub listen: Vec<Endpoint>,
    pub metrics: Option<SocketAddr>,
    pub dashboard: Option<SocketAddr>,
    pub log_level: Option<Level>,
    pub log_format: Format,
    pub limits: Limits,
}

fn endpoints<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Endpoint>, D::Error> {
    let parse = |text: &String| text.parse().map_err(serde::de::Error::custom);
    Vec::<String>::deserialize(from)?.iter().map(parse).collect()
}

/// A user's own file.
pub fn usual_path() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("dacd/dacd.toml"))
}

impl Config {
    /// Reads the file that was named, or else the user's own if there is one.
    pub fn read(named: Option<&Path>) -> Result<Self> {
        let Some(path) = named.map(PathBuf::from).or(usual_path().filter(|path| path.exists()))
        else {
            return Ok(Self::default());
        };
        let read = || anyhow::Ok(toml::from_str(&std::fs::read_to_string(&path)?)?);
        read().with_context(|| path.display().to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_template_shows_the_defaults_and_its_examples_can_be_read() {
        assert_eq!(toml::from_str::<Config>(TEMPLATE).unwrap(), Config::default());
        let config: Config = toml::from_str(
            &TEMPLATE
                .replace("\n#l", "\nl")
                .replace("\n#m", "\nm")
                .replace("\n#d", "\nd")
                .replace("\n#c", "\nc")
                .replace("\n#r", "\nr"),
        )
        .unwrap();
        assert_eq!((config.listen.len(), config.limits), (1, Limits::default()));
        assert!(
            config.metrics.is_some() && config.dashboard.is_some() && config.log_level.is_some()
        );
    }
}
