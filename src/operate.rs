//! The commands that change a study by hand.

use std::io::IsTerminal;

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use dacd_client::{Config, Intervention, RunId, Stage, Value};
use dacd_study::Space;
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
    /// Have the search try values of your own next; it chooses any that are left out
    Enqueue {
        /// The study's name
        study: String,
        /// The values; a list is written [64,64]
        #[arg(required = true, value_name = "NAME=VALUE", value_parser = assignment)]
        values: Vec<(String, String)>,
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

/// Each text as the choice of that name, or else as the number, truth value or list that it spells.
fn read(space: &Space, values: Vec<(String, String)>) -> Config {
    let read = |(name, text): (String, String)| {
        let choices = space.parameters().get(&name).and_then(|parameter| parameter.choices());
        let number = text.parse().ok().filter(|n: &f64| n.is_finite()).map(Value::Float);
        let (parsed, word) = (serde_json::from_str(&text).ok().or(number), Value::Text(text));
        (name, parsed.filter(|_| !choices.is_some_and(|c| c.contains(&word))).unwrap_or(word))
    };
    values.into_iter().map(read).collect()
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
            let values = read(&client.join(&study)?.terms()?.space, values);
            (study, Intervention::Pin { run: run.map(RunId), values })
        }
        Command::Enqueue { study, values } => {
            let values = read(&client.join(&study)?.terms()?.space, values);
            (study, Intervention::Enqueue { values })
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
        Intervention::Enqueue { .. } if overview.phase != Stage::Search => {
            " The search is over, so they wait until the study is extended and searches again."
                .into()
        }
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
