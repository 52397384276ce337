//! The command line, and the daemon it points to.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, value_parser};
use dacd_client::{Client, Endpoint, Place, default_folder};
use dacd_daemon::Folder;
use dacd_pcl::Task;

/// Tunes reinforcement learning: finds good hyperparameters, learns when to change them, and
/// checks on fresh seeds whether that helps.
#[derive(Debug, Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Do the whole job on a built-in task
    Demo(Demo),
    /// Run the built-in trainer, alone or for a study
    Train(crate::train::Train),
    /// Tune any program: values go in as arguments, and scores come back on its output
    Run(crate::run::Arguments),
    /// Create a study from a TOML file
    Create(crate::create::Create),
    /// List the studies
    Studies,
    /// Summarise a study: what to use, how good it is, and how sure that is
    Show {
        /// The study's name
        study: String,
    },
    /// List a study's runs
    Runs {
        /// The study's name
        study: String,
        /// List the deployments instead, which are outside the budget
        #[arg(long)]
        deployed: bool,
    },
    /// Rank the parameters by how much they matter, and draw why
    Explain(crate::explain::Explain),
    /// Set studies side by side, and print the record that a paper needs
    Compare(crate::compare::Compare),
    #[command(flatten)]
    Browse(crate::browse::Command),
    /// Propose new bounds, make or undo the changes, and print the refined space
    Refine(crate::refine::Refine),
    /// Chart what a policy does over training, and what it reacts to
    Schedule(Schedule),
    /// List the versions of a study's policy, or export one
    Policy {
        /// The study's name
        study: String,
        /// Write the winner to this file, which runs with no daemon
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Write this version instead
        #[arg(long, value_name = "N", requires = "out")]
        version: Option<usize>,
    },
    /// Add the history of another tuner, or any table of runs, to a study
    Import(crate::transfer::Import),
    /// Write a study's runs as CSV, or with their reports and its results as JSON lines
    Export(crate::transfer::Export),
    #[command(flatten)]
    Operate(crate::operate::Command),
    /// Run the daemon
    Serve(crate::service::Serve),
    /// Install or remove the daemon as a systemd service
    Service {
        #[command(subcommand)]
        action: crate::service::Action,
    },
    #[command(flatten)]
    Upkeep(crate::upkeep::Command),
    /// List, add or revoke the keys with which clients connect over TCP
    Keys {
        #[command(subcommand)]
        action: Option<crate::keys::Action>,
    },
    /// Deliver reports that ended processes could not
    Flush,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man {
        /// Write a page for every command into this folder instead
        #[arg(long, value_name = "FOLDER")]
        out: Option<PathBuf>,
    },
}

#[derive(Debug, Args)]
pub struct Schedule {
    /// The study's name
    pub study: String,
    /// This version of the policy [default: the best, winner or not]
    #[arg(long, value_name = "N")]
    pub version: Option<usize>,
    /// The values that this one run applied
    #[arg(long, value_name = "ID", conflicts_with_all = ["version", "instance"])]
    pub run: Option<usize>,
    /// Only on this instance
    #[arg(long, value_name = "NAME")]
    pub instance: Option<String>,
    /// Write the median course to this CSV file instead
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Demo {
    /// The budget; raise it to continue a finished demo
    #[arg(long, value_name = "N", default_value_t = 300)]
    pub runs: u64,
    /// The study's seed
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// The task to tune for
    #[arg(long, value_name = "T", default_value = "large", value_parser = PossibleValuesParser::new(Task::NAMES))]
    pub task: String,
    /// Training processes [default: one for each core, up to 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub workers: Option<u16>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Use the daemon that listens here [env: DACD_ENDPOINT]
    #[arg(long, global = true, conflicts_with = "data")]
    pub endpoint: Option<Endpoint>,
    /// Work on this data folder, whether or not a daemon holds it [env: DACD_DATA] [default: the
    /// service's, or else $XDG_DATA_HOME/dacd]
    #[arg(long, global = true, value_name = "FOLDER")]
    pub data: Option<PathBuf>,
    /// The key file for a tcp:// endpoint [env: DACD_KEY]
    #[arg(long, global = true, value_name = "FILE", conflicts_with = "data")]
    pub key: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// A command line that starts another copy of this command.
    #[arg(skip)]
    pub program: Vec<OsString>,
    /// What the user typed to start it, and after that.
    #[arg(skip)]
    pub invoked_as: OsString,
    #[arg(skip)]
    pub arguments: Vec<OsString>,
}

impl Common {
    pub fn folder(&self) -> Result<PathBuf> {
        Ok(self.data.clone().map_or_else(default_folder, Ok)?)
    }

    /// The daemon or folder that was named, or else the one that clients find by themselves.
    pub fn place(&self) -> Result<Place> {
        let named =
            self.endpoint.clone().map(Place::Daemon).or(self.data.clone().map(Place::Folder));
        Ok(named.map_or_else(Place::find, Ok)?)
    }

    /// Says which daemon or folder was used, unless the command line did.
    pub fn where_it_looked(&self) -> Option<String> {
        let is_named = self.endpoint.is_some() || self.data.is_some();
        let place = match self.place().ok().filter(|_| !is_named)? {
            Place::Daemon(endpoint) => format!("Asked the daemon at {endpoint}"),
            Place::Folder(folder) => format!("Looked in the data folder {}", folder.display()),
        };
        Some(format!("{place}. To look elsewhere, give --data FOLDER or --endpoint ENDPOINT."))
    }

    /// The place, without turning a mistyped folder into an empty history.
    pub fn existing_place(&self) -> Result<Place> {
        if let Some(folder) = &self.data {
            ensure!(folder.is_dir(), "there is no data folder {}", folder.display());
            let is_empty = folder.read_dir()?.next().is_none();
            ensure!(is_empty || Folder::exists(folder), "{} holds no dacd data", folder.display());
        }
        self.place()
    }

    /// Connects, creating the data folder if need be.
    pub fn connect_or_create(&self) -> Result<Client> {
        self.connect_to(self.place()?)
    }

    fn connect_to(&self, place: Place) -> Result<Client> {
        Ok(match place {
            Place::Daemon(endpoint) => Client::connect_with(Some(endpoint), self.key.clone()),
            Place::Folder(folder) => Client::local(folder),
        }?)
    }

    /// Connects to a history that exists.
    pub fn connect(&self) -> Result<Client> {
        self.connect_to(self.existing_place()?)
    }

    /// A command line, ready to paste, that works on the same daemon or folder as this one.
    pub fn command_line(&self, arguments: &[&str]) -> String {
        let mut words = vec![self.invoked_as.to_string_lossy().into_owned()];
        words.extend(arguments.iter().map(|&argument| argument.into()));
        words.extend(self.endpoint.iter().flat_map(|at| ["--endpoint".into(), at.to_string()]));
        for (flag, path) in [("--data", &self.data), ("--key", &self.key)] {
            words.extend(path.iter().flat_map(|path| [flag.into(), path.display().to_string()]));
        }
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
    }
}
