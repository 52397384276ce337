//! `dacd demo`: a daemon, worker processes and a study, from first guess to verdict.

mod workers;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use dacd_client::{Error, Explanation, Overview, Place, Schedule, Spec, Stage, Study, Summary};
use dacd_pcl::Task;
use dacd_study::{Best, BoundChange, Confirmation, readable};
use serde::Serialize;

use self::workers::Workers;
use crate::browse::{report_name, write_report};
use crate::cli::{Common, Demo};
use crate::progress::Progress;
use crate::stop::Stop;
use crate::text;

const STUDY: &str = include_str!("study.toml");
/// More workers than this would choose runs with too few results to go on.
const MOST_WORKERS: usize = 8;
/// The first runs are drawn at random from the first bounds, so they stand for not tuning.
const UNTUNED_RUNS: usize = 10;
const POLL: Duration = Duration::from_millis(100);

#[derive(Serialize)]
struct Outcome {
    study: String,
    runs: u64,
    seconds: f64,
    confirmation: Option<Confirmation>,
    best: Option<Best>,
    /// The mean coverage of the first ten runs.
    untuned: Option<f64>,
    explanation: Explanation,
    bound_changes: Vec<BoundChange>,
    schedule: Schedule,
    /// Where its report is, unless that could not be written.
    report: Option<String>,
}

pub fn demo(common: &Common, arguments: &Demo) -> Result<()> {
    let (began, stop) = (Instant::now(), Stop::on_signals()?);
    let Demo { runs, seed, task, .. } = arguments;
    let name = if *seed == 0 { format!("demo-{task}") } else { format!("demo-{task}-{seed}") };
    let steps = Some(Task::named(task)?.steps());
    let spec = Spec { name, runs: *runs, seed: *seed, steps, ..Spec::from_toml(STUDY)? };
    spec.check()?;
    let client = common.connect_or_create()?;
    let study = client.update(&spec)?;

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let count = arguments.workers.map_or(cores.min(MOST_WORKERS), usize::from);
    let overview = study.overview()?;
    announce(&overview, task, count);
    if overview.phase != Stage::Done {
        eprintln!(
            "To watch it in a browser: {}",
            common.command_line(&["dashboard", study.name()])
        );
    }
    let mut progress = Progress::new(&overview);
    let mut workers = Workers::start(common, count, task, study.name(), client.endpoint())?;
    loop {
        let working = workers.are_working();
        // Ctrl-C reaches the workers too, and their leaving is then no fault.
        if stop.is_asked() {
            drop((workers, progress));
            let finished = study.overview()?.finished;
            eprintln!("Stopped after {finished} runs. The same command continues from here.");
            return Err(Error::Interrupted.into());
        }
        if !working? {
            break;
        }
        progress.show(&study.overview()?);
        std::thread::sleep(POLL);
    }
    drop(progress);

    let summary = study.summary()?;
    let file = report_file(common, &spec.name)?;
    let written = write_report(&client, &spec.name, &file);
    let written = written.inspect_err(|error| eprintln!("There is no report: {error:#}"));
    let outcome = Outcome {
        report: written.ok().map(|()| file.display().to_string()),
        study: spec.name,
        runs: summary.overview.finished,
        confirmation: summary.confirmation.clone(),
        best: summary.best.clone(),
        untuned: untuned(&study)?,
        explanation: study.explain()?,
        bound_changes: summary.bound_changes.clone(),
        schedule: study.schedule()?,
        seconds: began.elapsed().as_secs_f64(),
    };
    common.print(&outcome, |outcome| story(outcome, &summary, common, task))
}

/// With the data if they are in a folder, so that the demo leaves nothing elsewhere.
fn report_file(common: &Common, study: &str) -> Result<PathBuf> {
    let folder = if let Place::Folder(folder) = common.place()? { folder } else { ".".into() };
    Ok(std::path::absolute(folder.join(report_name(study)))?)
}

fn announce(study: &Overview, task: &str, workers: usize) {
    match (study.phase, study.finished) {
        (Stage::Done, _) => eprintln!(
            "{} is finished. Raise --runs to continue it, or try another --seed.",
            study.name
        ),
        (_, 0) => {
            eprintln!("Tuning PCL on the task {task}: {} runs, {workers} at a time.", study.budget)
        }
        (_, finished) => {
            eprintln!("Continuing {} after {finished} of {} runs.", study.name, study.budget)
        }
    }
}

fn untuned(study: &Study) -> Result<Option<f64>> {
    let runs = study.runs()?;
    let scores: Vec<f64> = runs.iter().filter_map(|run| run.score).take(UNTUNED_RUNS).collect();
    Ok((scores.len() == UNTUNED_RUNS).then(|| scores.iter().sum::<f64>() / UNTUNED_RUNS as f64))
}

fn story(outcome: &Outcome, summary: &Summary, common: &Common, task: &str) -> String {
    let name = outcome.study.as_str();
    let mut result = text::confirmation(summary);
    if let (Some(untuned), Some(winner)) = (outcome.untuned, summary.overview.score) {
        let [untuned, winner] =
            [untuned, winner].map(|score| readable((score * 1e3).round() / 1e3));
        result += &format!(
            "\nThe winner covers {winner} of the goals; the first ten runs covered {untuned}.\n"
        );
    }
    let report = outcome.report.iter().map(|file| format!("The report, for a browser: {file}"));
    let commands = [
        common.command_line(&["show", name]) + "   # or: runs, explain, refine, schedule",
        common.command_line(&["train", "--task", task, "--study", name, "--deploy", "--seed", "7"]),
    ];
    let further: Vec<_> = report.chain(commands).collect();
    [
        format!("{name}: {} runs. This command took {:.0} s.\n", outcome.runs, outcome.seconds),
        text::section("What mattered", &text::explanation(&outcome.explanation)),
        text::section("Which bounds moved", &text::bound_changes(&outcome.bound_changes)),
        text::section("The learned schedule", &text::schedule(&outcome.schedule, summary)),
        text::section("Static against dynamic, on fresh seeds", &result),
        text::section("Look further", &further.join("\n")),
    ]
    .join("\n")
}
