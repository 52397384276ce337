//! Times whole runs at the default settings, and prints their mean coverage over 32 seeds.
//!
//! `cargo bench -p dacd-pcl --bench runs [-- TASK...]`; the default task is `large`, and a miss of its
//! targets is a failure.

use std::process::ExitCode;
use std::time::Instant;

use dacd_pcl::{Error, Task, Trainer};

const SEEDS: u32 = 32;
const LARGE_MAX_SECONDS: f64 = 1.0;
const LARGE_MIN_COVERAGE: f64 = 0.6;

/// The coverage of one run, and its seconds from construction to the end of the evaluation.
fn run(task: &Task, seed: u32) -> Result<(f64, f64), Error> {
    let start = Instant::now();
    let mut trainer = Trainer::new(task, task.settings(), seed.into())?;
    trainer.advance(task.steps());
    Ok((trainer.evaluate(), start.elapsed().as_secs_f64()))
}

fn main() -> Result<ExitCode, Error> {
    // Cargo adds `--bench`.
    let mut names: Vec<String> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with("--")).collect();
    if names.is_empty() {
        names.push("large".into());
    }

    let mut status = ExitCode::SUCCESS;
    println!("task           coverage  std. error  seconds (median)  slowest");
    for name in names {
        let task = Task::named(&name)?;
        let runs = (0..SEEDS).map(|seed| run(&task, seed));
        let (coverages, mut seconds): (Vec<f64>, Vec<f64>) = runs.collect::<Result<_, _>>()?;
        let count = f64::from(SEEDS);
        let mean = coverages.iter().sum::<f64>() / count;
        let squares: f64 = coverages.iter().map(|coverage| (coverage - mean).powi(2)).sum();
        let error = (squares / (count - 1.0) / count).sqrt();
        seconds.sort_by(f64::total_cmp);
        let (median, slowest) = (seconds[seconds.len() / 2], seconds[seconds.len() - 1]);
        println!("{name:<13}  {mean:>8.3}  {error:>10.3}  {median:>16.3}  {slowest:>7.3}");

        let met = median <= LARGE_MAX_SECONDS && mean >= LARGE_MIN_COVERAGE;
        if name == "large" && !met {
            eprintln!("missed: at most {LARGE_MAX_SECONDS} s with coverage {LARGE_MIN_COVERAGE}");
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
