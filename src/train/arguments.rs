//! The command line of `dacd train`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, value_parser};
use dacd_pcl::Task;

use crate::backend::BackendChoice;

#[derive(Debug, Args)]
pub struct Train {
    /// A built-in task; not for a study whose instances name its tasks
    #[arg(long, value_name = "T", required_unless_present_any = ["map", "study"], value_parser = PossibleValuesParser::new(Task::NAMES))]
    pub task: Option<String>,
    /// A file with a maze of your own, in place of a task
    #[arg(long, value_name = "FILE", conflicts_with = "task")]
    pub map: Option<PathBuf>,
    /// The run's seed [default: 0]; a study chooses its own, except under --deploy
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
    /// Change a setting; a list is written [64,64]
    #[arg(long, value_name = "NAME=VALUE")]
    pub set: Vec<String>,
    /// The run's length [default: the study's or the policy's, or else the task's]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000_000))]
    pub steps: Option<u64>,
    /// Work for this study until it is over
    #[arg(long, value_name = "NAME")]
    pub study: Option<String>,
    /// Run the study's winner once instead
    #[arg(long, requires = "study", group = "steered")]
    pub deploy: bool,
    /// Follow a file from `dacd policy --out`, with no daemon
    #[arg(long, value_name = "FILE", conflicts_with = "study", group = "steered")]
    pub policy: Option<PathBuf>,
    /// Tell the policy a feature of this task
    #[arg(long, value_name = "NAME=VALUE", requires = "steered")]
    pub feature: Vec<String>,
    /// Draw the maze, with the coverage of each goal and the goals trained on, as .svg or .png
    #[arg(long, value_name = "FILE")]
    pub draw: Option<PathBuf>,
    /// Where a population's members exchange checkpoints; workers on several machines need a
    /// shared one [default: $XDG_STATE_HOME/dacd/checkpoints]
    #[arg(long, value_name = "FOLDER", requires = "study", conflicts_with = "deploy")]
    pub checkpoints: Option<PathBuf>,
    #[command(flatten)]
    pub backend: BackendChoice,
    /// Stop when standard input closes, so as not to outlive the process that started this one
    #[arg(long, hide = true)]
    pub tethered: bool,
}
