//! `dacd keys`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Subcommand;
use dacd_daemon::{Folder, Keyring};
use serde_json::json;

use crate::cli::Common;

#[derive(Debug, Subcommand)]
pub enum Action {
    /// List the keys that the daemon accepts
    List,
    /// Make a key, accept it, and write the file that workers need
    Add {
        /// Whose key it is
        name: String,
        /// Where to write it [default: NAME.key]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Refuse new connections with a key
    Remove {
        /// The key's name
        name: String,
    },
}

pub fn keys(common: &Common, action: Option<Action>) -> Result<()> {
    ensure!(
        common.endpoint.is_none(),
        "keys are kept in the daemon's folder; run this on its machine, with --data"
    );
    let keyring = Keyring::of(&Folder::create(&common.folder()?)?);
    match action.unwrap_or(Action::List) {
        Action::List => {
            let workers = keyring.workers();
            let keys: Vec<_> = workers
                .iter()
                .map(|(name, key)| json!({ "name": name, "public_key": key }))
                .collect();
            common.print(&keys, |_| match &workers[..] {
                [] => format!(
                    "There are no keys yet. To make one: {}",
                    common.command_line(&["keys", "add", "NAME"])
                ),
                _ => workers
                    .iter()
                    .map(|(name, key)| format!("{}  {name}\n", String::from(*key)))
                    .collect(),
            })
        }
        Action::Add { name, out } => {
            let file = out.unwrap_or_else(|| format!("{name}.key").into());
            keyring.add(&name, &file)?;
            let file = file.display().to_string();
            common.print(&json!({ "name": name, "file": file }), |_| {
                format!("Wrote {file}. Keep it secret, and give workers its path as DACD_KEY.")
            })
        }
        Action::Remove { name } => {
            keyring.remove(&name)?;
            common.print(&json!({ "removed": name }), |_| {
                format!(
                    "Removed {name}. Connections that are open stay so until the daemon restarts."
                )
            })
        }
    }
}
