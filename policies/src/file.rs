//! The file that a policy is exported to: JSON that holds all that it needs.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use dacd_study::{Invalid, require};
use serde::{Deserialize, Serialize};

use crate::Policy;
use crate::policy::Rule;
use crate::signal::MOST_SIGNALS;

/// The version of the file's layout.
const FORMAT: u32 = 1;
/// Several times the largest policy that a learner makes.
const MOST_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Contents<P> {
    dacd_policy: u32,
    policy: P,
}

impl Policy {
    /// The text of its file. What it did in order to explore is left out.
    pub fn to_json(&self) -> String {
        let policy = self.frozen();
        serde_json::to_string(&Contents { dacd_policy: FORMAT, policy }).expect("it is plain data")
    }

    /// Reads the text of a policy file.
    pub fn from_json(text: &str) -> Result<Self, Invalid> {
        let refuse = |error| Invalid(format!("this is not a policy file of dacd: {error}"));
        let Contents { dacd_policy, policy: serde::de::IgnoredAny } =
            serde_json::from_str(text).map_err(refuse)?;
        require!(
            dacd_policy == FORMAT,
            "the policy has format {dacd_policy}, and this dacd reads format {FORMAT}; upgrade dacd"
        );
        let Contents::<Self> { policy, .. } = serde_json::from_str(text).map_err(refuse)?;
        policy.check().map_err(|error| error.at("the policy is damaged"))?;
        Ok(policy)
    }

    /// Reads a policy file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Invalid> {
        let read = || {
            let mut text = String::new();
            File::open(&path)
                .and_then(|file| file.take(MOST_BYTES + 1).read_to_string(&mut text))
                .map_err(|error| Invalid(error.to_string()))?;
            require!(
                text.len() as u64 <= MOST_BYTES,
                "it is above the limit of {MOST_BYTES} bytes"
            );
            Self::from_json(text.trim_start_matches('\u{feff}'))
        };
        read().map_err(|error| error.at(path.as_ref().display()))
    }

    fn check(&self) -> Result<(), Invalid> {
        self.space.check()?;
        require!(self.space.allows(&self.incumbent), "its incumbent lies outside its space");
        require!(self.horizon != Some(0), "its runs have no steps");
        require!(self.signals.len() <= MOST_SIGNALS, "it watches too many metrics");
        if let Rule::Greedy(greedy) = &self.rule {
            require!(greedy.is_sound(self), "its model does not fit its parameters and metrics");
        }
        Ok(())
    }
}
