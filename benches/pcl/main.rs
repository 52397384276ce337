//! Dynamic control of PCL against tuned baselines at the same budget, on seeds that no study used:
//! `cargo bench --bench pcl -- --help`. All of it takes about six hours of one core.

mod arms;
mod headroom;
mod tables;
mod trial;

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;
use clap::Parser;

use self::arms::ENTRIES;
use self::trial::{TASKS, Trial};

#[derive(Parser)]
struct Arguments {
    /// `unseen` tunes on three other mazes, and tests on `large`
    #[arg(long, value_delimiter = ',', default_values = TASKS, value_parser = TASKS)]
    tasks: Vec<String>,
    #[arg(long, value_delimiter = ',', default_values = ENTRIES.map(|e| e.name), value_parser = ENTRIES.map(|e| e.name))]
    arms: Vec<String>,
    /// The tuning seeds; those past 2 serve only the close comparisons
    #[arg(long, value_delimiter = ',', default_values = ["0", "1", "2", "3", "4", "5"])]
    seeds: Vec<u64>,
    /// Keep studies and test scores here, and reuse those that are there
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Studies at once [default: one for each core]
    #[arg(long)]
    workers: Option<usize>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let (arguments, scratch) = (Arguments::parse(), tempfile::tempdir()?);
    let folder = arguments.keep.as_deref().unwrap_or(scratch.path());
    let mut trials = Vec::new();
    for task in &arguments.tasks {
        for entry in
            ENTRIES.into_iter().filter(|entry| arguments.arms.iter().any(|arm| arm == entry.name))
        {
            trials.extend(
                arguments
                    .seeds
                    .iter()
                    .map(|&seed| Trial { task, entry, seed })
                    .filter(Trial::is_planned),
            );
        }
    }
    let waiting = Mutex::new(trials.iter());
    let work = || {
        std::iter::from_fn(|| waiting.lock().ok()?.next())
            .try_for_each(|trial| trial.scores(folder).map(drop))
    };
    let workers = arguments
        .workers
        .map_or_else(|| std::thread::available_parallelism().map(usize::from), Ok)?;
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker panicked"))
    })?;
    let results = trials
        .iter()
        .map(|trial| Ok((*trial, trial.scores(folder)?)))
        .collect::<Result<Vec<_>>>()?;
    tables::print(&results);
    Ok(())
}
