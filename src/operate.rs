//! The commands that change a study by hand.

use std::io::IsTerminal;

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use dacd_client::{Intervention, RunId, Value};
use serde_json::json;

use crate::cli::Common;
use crate::text;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Start no more runs of a study; those that are training go on
    Pause {
        /// The study's name
        study: String,
    },
    /// Let a paused study go on
    #[command(visible_alias = "unpause")]
    Resume {
        /// The study's name
        study: String,
    },
    /// Add runs to a study's budget
    Extend {
        /// The study's name
        study: String,
        /// How many more
        runs: u64,
    },
    /// End a run, and tell its worker to stop
    Stop {
        /// The study's name
        study: String,
        /// The run's id
        #[arg(required_unless_present = "all")]
        run: Option<usize>,
        /// Every run that is training
        #[arg(long, conflicts_with = "run")]
        all: bool,
    },
    /// Hold dynamic values by hand, in the runs that are training now
    Pin {
        /// The study's name
        study: String,
        /// The values
        #[arg(required = true, value_name = "NAME=VALUE", value_parser = assignment)]
        values: Vec<(String, String)>,
        /// Only in this run
        #[arg(long, value_name = "ID")]
        run: Option<usize>,
    },
    /// Let go of pinned values
    Unpin {
        /// The study's name
        study: String,
        /// Only in this run
        #[arg(long, value_name = "ID")]
        run: Option<usize>,
    },
    /// Delete a study, with its runs, reports and policies
    Delete {
        /// The study's name
        study: String,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
        /// Even if runs are training
        #[arg(long)]
        force: bool,
    },
}

fn assignment(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("write name=value")?;
    Ok((name.trim().into(), value.trim().into()))
}

pub fn operate(common: &Common, command: Command) -> Result<()> {
    let client = common.connect()?;
    let (name, action) = match command {
        Command::Pause { study } => (study, Intervention::Pause {}),
        Command::Resume { study } => (study, Intervention::Unpause {}),
        Command::Extend { study, runs } => (study, Intervention::Extend { runs }),
        Command::Stop { study, run, .. } => (study, Intervention::Stop { run: run.map(RunId) }),
        Command::Unpin { study, run } => (study, Intervention::Unpin { run: run.map(RunId) }),
        Command::Pin { study, values, run } => {
            let space = client.join(&study)?.summary()?.space;
            let read = |(name, text): (String, String)| {
                let choices = space.parameters().get(&name).map(|parameter| parameter.range());
                let word = Value::Text(text.clone());
                let number = text.parse().ok().filter(|n: &f64| n.is_finite()).map(Value::Float);
                let parsed = serde_json::from_str(&text).ok().or(number);
                (
                    name,
                    parsed.filter(|_| !choices.is_some_and(|c| c.contains(&word))).unwrap_or(word),
                )
            };
            let values = values.into_iter().map(read).collect();
            (study, Intervention::Pin { run: run.map(RunId), values })
        }
        Command::Delete { study, yes, force } => {
            let study = client.join(&study)?;
            let (name, runs) = (study.name().to_string(), study.overview()?.finished);
            ensure!(yes || confirm(&name, runs)?, "nothing was deleted");
            study.delete(force)?;
            return common.print(&json!({ "deleted": name }), |_| format!("Deleted {name}."));
        }
    };
    let study = client.join(&name)?;
    let (made, overview) = (study.intervene(action)?, study.overview()?);
    let note = match made.action {
        Intervention::Pause {} if overview.running > 0 => {
            format!(" The runs that are training ({}) go on.", overview.running)
        }
        Intervention::Extend { .. } => format!(" The budget is now {}.", overview.budget),
        Intervention::Stop { .. } => " Workers are told at their next report.".into(),
        Intervention::Pin { .. } => {
            " It holds from the next report on. A pinned run's score informs no model.".into()
        }
        _ => String::new(),
    };
    common.print(&made, |made| format!("{name}: {}.{note}", text::intervention(made)))
}

fn confirm(name: &str, runs: u64) -> Result<bool> {
    ensure!(
        std::io::stdin().is_terminal(),
        "deleting {name:?} cannot be undone; add --yes to do it"
    );
    eprint!("Delete {name:?} and its {runs} finished runs for good? [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&&*answer.trim().to_lowercase()))
}
