//! `dacd run`: it works for a study by starting a program for each run, so the program needs no client.

mod checkpoints;
mod crashes;
mod folder;
mod halt;
mod inputs;
mod launch;
mod lines;
mod message;
mod process;
mod worker;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{Args, value_parser};
use dacd_client::{Overview, Stage, Study, Summary};
use dacd_daemon::Folder;

pub use self::checkpoints::{Checkpoints, Handover, Unusable};
use self::crashes::Crashes;
use self::halt::Halt;
use self::inputs::Template;
use self::worker::Worker;
use crate::cli::Common;
use crate::create::{Create, REPEAT_MARK};
use crate::progress::Progress;
use crate::{Comparison, compare_studies, text};

const POLL: Duration = Duration::from_millis(200);

#[derive(Debug, Args)]
#[command(after_help = "\
The command gives its score as its last line of output, or in a line `dacd:finish score=0.93`.

Example: dacd run study.toml --workers 4 -- python train.py --lr {lr} --seed {seed}")]
pub struct Arguments {
    #[command(flatten)]
    study: Create,
    /// Copies of the command that run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1024))]
    workers: u16,
    /// Fail a run that takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How long a command that was told to stop may take before it is killed
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    grace: Duration,
    /// Stop if this many runs crash before any gives a score
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u64).range(1..))]
    crashes: u64,
    /// Keep the runs' folders here [default: output/ in the data folder]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// The program and its arguments, in which {NAME} stands for a parameter's value, as do
    /// {seed}, {steps}, {run_id} and {run_dir}
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration.filter(|time| !time.is_zero()).ok_or("give a number of seconds above 0, such as 90")
}

pub fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let specs = arguments.study.specs()?;
    let template = Template::new(&arguments.command, &specs[0])?;
    let halt = Halt::on_signals()?;
    let client = common.connect_or_create()?;
    let studies = arguments.study.open(&client, &specs)?;
    let root = match &arguments.out {
        Some(folder) => folder.clone(),
        None => {
            Folder::create(&Folder::create(&common.folder()?)?.path().join("output"))?.path().into()
        }
    };
    dacd_client::interrupt_when({
        let halt = halt.clone();
        move || halt.is_asked()
    });
    let complete = |study| complete(study, arguments, &template, &root, &halt);
    let summaries = studies.iter().map(complete).collect::<Result<Vec<_>>>()?;
    match specs[0].name.rsplit_once(REPEAT_MARK).filter(|_| arguments.study.is_repeated()) {
        Some((name, _)) => {
            let repeats = format!("{name}{REPEAT_MARK}");
            common.print(&compare_studies(&client, &[repeats])?, Comparison::markdown)
        }
        None => common.print(&summaries[0], text::summary),
    }
}

/// Works for one study until it is over.
fn complete(
    study: &Study,
    arguments: &Arguments,
    template: &Template,
    root: &Path,
    halt: &Halt,
) -> Result<Summary> {
    let folder = folder::for_study(root, study.name())?;
    let overview = study.overview()?;
    if overview.phase == Stage::Done {
        eprintln!("{} is finished. To continue it, raise `runs` and add --update.", overview.name);
    } else {
        let Overview { name, finished, budget, .. } = &overview;
        eprintln!("{name}: {finished} of {budget} runs finished. Logs: {}", folder.display());
    }

    let crashes = Crashes::new(arguments.crashes);
    // It is removed in the end, so its name is none that a user's own folder would have.
    let checkpoints = Checkpoints::new(folder.join(".dacd-checkpoints"), "--out");
    let worker = Worker { arguments, template, folder, checkpoints, halt, crashes: &crashes };
    work(&worker, study, Progress::new(&overview));
    halt.result()?;

    let summary = study.summary()?;
    if summary.overview.phase == Stage::Done {
        worker.checkpoints.clear();
    }
    if let Some((count, cause)) = crashes.unbroken() {
        let advice = match (summary.overview.phase, &summary.best) {
            (Stage::Done, Some(_)) => return Ok(summary),
            (Stage::Done, None) => "Fix the command, then raise `runs` and add --update.",
            _ => "Fix the command and run it again. If such crashes are expected, raise --crashes.",
        };
        bail!("every run crashed ({count} in all). The last: {cause}\n{advice}");
    }
    Ok(summary)
}

/// Shows progress until every worker has ended.
fn work(worker: &Worker, study: &Study, mut progress: Progress) {
    let (sender, notes) = mpsc::channel();
    std::thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, worker.arguments.workers.into()) {
            scope.spawn(move || worker.work(study, &sender));
        }
        let mut halted = false;
        loop {
            match notes.recv_timeout(POLL) {
                Ok(note) => progress.note(&note),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if worker.halt.is_signalled() && !std::mem::replace(&mut halted, true) {
                let grace = worker.arguments.grace.as_secs_f64();
                progress.note(&format!("Stopping: runs have {grace} s to save their state."));
            }
            // Training goes on while the daemon is away; only the bar stands still.
            if let Ok(overview) = study.overview() {
                progress.show(&overview);
            }
        }
    });
}
