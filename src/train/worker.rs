//! Training one of a study's runs: report, take the values that come back, train on.

use std::time::Instant;

use anyhow::Result;
use dacd_client::{Config, Error, Report, Run};
use dacd_pcl::{Settings, Task, Trainer};

use super::{Trained, settings};
use crate::stop::Stop;

/// Reports in a run, and so the times that a policy can act.
const REPORTS: u64 = 20;
/// Every so many reports carry a score, which costs an evaluation.
const REPORTS_PER_SCORE: u64 = 4;
/// Steps between looks at whether to stop.
const STEPS_PER_GLANCE: u64 = 100;

pub struct Worker {
    pub task: Task,
    /// What the study's values are laid over.
    pub settings: Settings,
    pub steps: u64,
    pub stop: Stop,
}

impl Worker {
    /// Trains a run and ends it. The outer error means that the worker cannot go on, the inner
    /// that only this run failed.
    pub fn train(&self, mut run: Run) -> Result<Result<Trained>, Error> {
        match self.advance(&mut run).map_err(anyhow::Error::downcast::<Error>) {
            Ok(trained) => run.finish(trained.coverage).map(|()| Ok(trained)),
            Err(Ok(error)) => run.interrupt(&error).and(Err(error)),
            Err(Err(error)) => run.fail(format!("{error:#}")).map(|()| Err(error)),
        }
    }

    /// The trainer's settings for these values, and those of them that apply in another form.
    fn settings_for(&self, values: &Config) -> Result<(Settings, Config)> {
        let mut settings = settings::with(self.settings.clone(), values)?;
        let applied = settings::uncross(&mut settings, values)?;
        Ok((settings, applied))
    }

    fn advance(&self, run: &mut Run) -> Result<Trained> {
        let began = Instant::now();
        let (mut settings, mut applied) = self.settings_for(run.config())?;
        let mut trainer = Trainer::new(&self.task, settings, run.seed())?;
        for index in 0..REPORTS {
            let report = Report {
                step: trainer.steps(),
                score: (index > 0 && index % REPORTS_PER_SCORE == 0).then(|| trainer.evaluate()),
                reward: None,
                metrics: trainer
                    .metrics()
                    .into_iter()
                    .map(|(name, value)| (name.into(), value))
                    .collect(),
                applied,
            };
            (settings, applied) = self.settings_for(run.report(report)?)?;
            trainer.apply(&settings)?;
            let until =
                (u128::from(self.steps) * u128::from(index + 1) / u128::from(REPORTS)) as u64;
            while trainer.steps() < until {
                if self.stop.is_asked() {
                    return Err(Error::Interrupted.into());
                }
                trainer.advance(STEPS_PER_GLANCE.min(until - trainer.steps()));
            }
        }
        Ok(Trained::evaluate(&mut trainer, began))
    }
}
