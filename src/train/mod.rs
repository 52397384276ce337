//! `dacd train`: it joins the built-in trainer, which knows no daemon, to the client.

mod settings;
mod worker;

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use dacd_pcl::{Task, Trainer};
use serde::Serialize;

use crate::cli::{Common, Train};
use crate::stop::Stop;
use crate::text;

/// What one run achieved.
#[derive(Debug, Serialize)]
struct Trained {
    /// NaN, or null in JSON, if the agent diverged.
    coverage: f64,
    steps: u64,
    updates: u64,
    seconds: f64,
}

impl Trained {
    fn evaluate(trainer: &mut Trainer, began: Instant) -> Self {
        let (coverage, steps, updates) = (trainer.evaluate(), trainer.steps(), trainer.updates());
        Self { coverage, steps, updates, seconds: began.elapsed().as_secs_f64() }
    }

    fn text(&self) -> String {
        let Self { coverage, steps, updates, seconds } = self;
        let result =
            if coverage.is_nan() { "diverged".into() } else { format!("coverage {coverage:.3}") };
        format!("{result} after {steps} steps and {updates} updates, in {seconds:.2} s")
    }
}

pub fn train(common: &Common, arguments: &Train) -> Result<()> {
    let task = match &arguments.map {
        Some(file) => std::fs::read_to_string(file)
            .map_err(anyhow::Error::from)
            .and_then(|map| Ok(Task::from_map(&map)?))
            .with_context(|| file.display().to_string())?,
        None => Task::named(arguments.task.as_deref().unwrap_or_default())?,
    };
    let chosen = settings::parse(&arguments.set)?;
    let settings = settings::with(task.settings(), &chosen)?;
    let seed = arguments.seed.unwrap_or(0);
    let Some(name) = &arguments.study else {
        let began = Instant::now();
        let mut trainer = Trainer::new(&task, settings, seed)?;
        trainer.advance(arguments.steps.unwrap_or(task.steps()));
        return common.print(&Trained::evaluate(&mut trainer, began), Trained::text);
    };
    ensure!(
        arguments.deploy || arguments.seed.is_none(),
        "a study chooses its runs' seeds; leave --seed out, or add --deploy"
    );

    let stop = Stop::on_signals()?;
    if arguments.tethered {
        stop.on_end_of_input();
    }
    dacd_client::interrupt_when({
        let stop = stop.clone();
        move || stop.is_asked()
    });
    let study = common.connect()?.join(name)?;
    let summary = study.summary()?;
    settings::check_space(&summary.space, &settings, &chosen)?;
    let steps = arguments.steps.or(summary.spec.steps).unwrap_or(task.steps());
    ensure!(
        summary.spec.steps.is_none_or(|declared| declared == steps),
        "the study's runs have {} steps; leave --steps out",
        summary.spec.steps.unwrap_or_default()
    );
    let worker = worker::Worker { task, settings, steps, stop };
    if arguments.deploy {
        return common.print(&worker.train(study.deploy(seed)?)??, Trained::text);
    }
    for run in study.iter() {
        let run = run?;
        let id = run.id();
        if let Err(error) = worker.train(run)? {
            tracing::warn!("run {id} failed: {error:#}");
        }
    }
    common.print(&study.summary()?, text::summary)
}
