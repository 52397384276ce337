//! The Rust client's side of `benches/run interfaces`, whose driver repeats the calls. It connects
//! to the endpoint given, and answers each line `STUDY CALL` with the seconds that the call took.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use dacd_client::{Client, Instance, Intervention, Pilot, Report, Run, RunId, Study};

/// The score of every run here: an ordinary one, so that the models see nothing odd.
const SCORE: f64 = 0.3;

/// What a call leaves for later ones.
#[derive(Default)]
struct Held {
    run: Option<Run>,
    pilot: Option<Pilot>,
    step: u64,
}

fn make(call: &str, client: &Client, study: &Study, held: &mut Held) -> Result<()> {
    held.step += 1;
    let report = Report::at(held.step).score(SCORE).metric("demand", 0.5).metric("loss", 0.1);
    match call {
        "connect" => Client::connect_to(client.endpoint().clone())?.close(),
        "join" => _ = client.join(study.name())?,
        "studies" => _ = client.studies()?,
        "status" => _ = client.status()?,
        "html" => _ = client.report(study.name())?,
        "run" => study.start()?.context("the study is over")?.finish(SCORE)?,
        "start" => (held.run, held.step) = (study.start()?, 0),
        "deploy" => (held.run, held.step) = (Some(study.deploy(0)?), 0),
        "report" => _ = held.run.as_mut().context("no run is open")?.report(report)?,
        "finish" => held.run.take().context("no run is open")?.finish(SCORE)?,
        "extend" => _ = study.intervene(Intervention::Extend { runs: 1 })?,
        "best" => _ = study.best()?,
        "runs" => _ = study.runs()?,
        "reports" => _ = study.reports(RunId(0))?,
        "explain" => _ = study.explain()?,
        "refine" => _ = study.refine(false)?,
        "schedule" => _ = study.schedule()?,
        "versions" => _ = study.versions()?,
        "policy" => held.pilot = Some(Pilot::new(study.policy(None)?.1, Instance::default())?),
        "steer" => _ = black_box(held.pilot.as_mut().context("no policy")?.report(&report)?),
        _ => bail!("there is no call {call:?}"),
    }
    Ok(())
}

fn main() -> Result<()> {
    // Cargo adds `--bench`.
    let Some(endpoint) = std::env::args().skip(1).find(|word| !word.starts_with('-')) else {
        println!("`benches/run interfaces` runs this one");
        return Ok(());
    };
    let (client, mut held) = (Client::connect_to(endpoint.parse()?)?, Held::default());
    for line in std::io::stdin().lines() {
        let line = line?;
        let (name, call) = line.split_once(' ').context("write STUDY CALL")?;
        let study = client.join(name)?;
        let began = Instant::now();
        make(call, &client, &study, &mut held)?;
        println!("{}", began.elapsed().as_secs_f64());
    }
    Ok(())
}
