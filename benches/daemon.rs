//! What the daemon costs, through the Rust client and the command line, on a short history and a
//! long one of 18 parameters: `cargo bench --bench daemon [-- RUNS...]`.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use dacd_client::{Client, Config, Declaration, Report, Spec, Study};
use dacd_study::{SamplerName, Shares};

const PARAMETERS: usize = 18;
const REPEATS: usize = 51;

fn objective(config: &Config) -> f64 {
    let terms = config.values().filter_map(|value| value.as_f64()).zip(1..);
    -terms.map(|(x, rank)| (x - 0.3).powi(2) / f64::from(rank)).sum::<f64>()
}

fn one_run(study: &Study) -> Result<()> {
    let run = study.start()?.expect("the budget is never reached");
    let score = objective(run.config());
    Ok(run.finish(score)?)
}

fn median(repeats: usize, mut work: impl FnMut() -> Result<()>) -> Result<Duration> {
    let time = |_| {
        let began = Instant::now();
        work().map(|()| began.elapsed())
    };
    let mut times = (0..repeats).map(time).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[repeats / 2])
}

fn measure(runs: usize) -> Result<()> {
    let print = |what: &str, time: Duration| {
        println!("{runs:>6} runs  {what:<28}{:>9.2} ms", time.as_secs_f64() * 1e3)
    };
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let mut spec =
        Spec { sampler: SamplerName::Random, refine: false, ..Spec::new("bench", 1_000_000) };
    spec.shares = Shares { search: 1.0, control: 0.0, confirm: 0.0 };
    spec.space.extend(
        (0..PARAMETERS).map(|index| (format!("x{index:02}"), Declaration::float(0.0, 1.0))),
    );
    let client = Client::local(folder.path())?;
    let study = client.study(&spec)?;
    (0..runs).try_for_each(|_| one_run(&study))?;

    client.update(&Spec { sampler: SamplerName::Tpe, ..spec })?;
    print("start and finish, with TPE", median(REPEATS, || one_run(&study))?);
    let mut run = study.start()?.expect("the budget is never reached");
    print(
        "report",
        median(10 * REPEATS, || Ok(run.report(Report::at(0).metric("loss", 0.5)).map(drop)?))?,
    );
    run.finish(0.0)?;

    let dacd = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dacd"));
        command.args(arguments.split(' ')).arg("--data").arg(folder.path());
        median(5, || {
            ensure!(command.output()?.status.success(), "dacd {arguments} failed");
            Ok(())
        })
    };
    for arguments in ["studies", "show bench", "runs bench", "explain bench", "refine bench"] {
        print(&format!("dacd {}", arguments.trim_end_matches(" bench")), dacd(arguments)?);
    }
    drop((study, client));
    print("dacd studies, no daemon", dacd("studies")?);
    Ok(())
}

fn main() -> Result<()> {
    let sizes: Vec<usize> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    (if sizes.is_empty() { vec![200, 1_000, 50_000] } else { sizes })
        .into_iter()
        .try_for_each(measure)
}
