//! `dacd keys`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use dacd_client::Access;
use serde_json::json;

use crate::cli::Common;
use crate::text;

#[derive(Debug, Subcommand)]
pub enum Action {
    /// List the keys that the daemon accepts
    List,
    /// Make a key, accept it, and write the file that its holders need
    Add {
        /// Whose key it is
        name: String,
        /// Let it change and delete studies and keys, and not only train and read
        #[arg(long)]
        admin: bool,
        /// Where to write it [default: NAME.key]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Refuse a key from now on, and close its connections
    Revoke {
        /// The key's name
        name: String,
    },
}

pub fn keys(common: &Common, action: Option<Action>) -> Result<()> {
    match action.unwrap_or(Action::List) {
        Action::List => common.print(&common.connect()?.keys()?, |keys| match &keys[..] {
            [] => format!(
                "There are no keys yet. To make one: {}",
                common.command_line(&["keys", "add", "NAME"])
            ),
            keys => text::keys(keys),
        }),
        Action::Add { name, admin, out } => {
            let file = out.unwrap_or_else(|| format!("{name}.key").into());
            let access = if admin { Access::Admin } else { Access::Worker };
            common.connect_or_create()?.add_key(&name, access, &file)?;
            let file = file.display().to_string();
            common.print(&json!({ "name": name, "access": access, "file": file }), |_| {
                format!("Wrote {file}. Keep it secret, and give the {access} its path as DACD_KEY.")
            })
        }
        Action::Revoke { name } => {
            common.connect()?.revoke_key(&name)?;
            common.print(&json!({ "revoked": name }), |_| format!("Revoked {name}."))
        }
    }
}
