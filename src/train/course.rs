//! One run of the built-in trainer, steered from outside: report, take the values that come back,
//! train on.

use std::time::Instant;

use anyhow::Result;
use dacd_client::{Config, Error, Report};
use dacd_pcl::{Settings, Task, Trainer};
use serde::Serialize;

use super::settings;

/// Reports in a run, and so the times that a policy can act.
const REPORTS: u64 = 20;
/// Every so many reports carry a score, which costs an evaluation.
const REPORTS_PER_SCORE: u64 = 4;
/// Steps between looks at whether to stop.
const STEPS_PER_GLANCE: u64 = 100;

/// What one run achieved.
#[derive(Debug, Serialize)]
pub struct Trained {
    /// NaN, or null in JSON, if the agent diverged.
    pub coverage: f64,
    steps: u64,
    updates: u64,
    seconds: f64,
}

impl Trained {
    pub(super) fn evaluate(trainer: &mut Trainer, began: Instant) -> Self {
        let (coverage, steps, updates) = (trainer.evaluate(), trainer.steps(), trainer.updates());
        Self { coverage, steps, updates, seconds: began.elapsed().as_secs_f64() }
    }

    pub(super) fn text(&self) -> String {
        let Self { coverage, steps, updates, seconds } = self;
        let result =
            if coverage.is_nan() { "diverged".into() } else { format!("coverage {coverage:.3}") };
        format!("{result} after {steps} steps and {updates} updates, in {seconds:.2} s")
    }
}

/// What a run trains on, and for how long.
#[derive(Debug, Clone)]
pub struct Course {
    /// The task.
    pub task: Task,
    /// What the values from outside are laid over.
    pub settings: Settings,
    /// The run's length.
    pub steps: u64,
}

impl Course {
    /// The trainer's settings for these values, and those of them that apply in another form.
    fn settings_for(&self, values: &Config) -> Result<(Settings, Config)> {
        let mut settings = settings::with(self.settings.clone(), values)?;
        let applied = settings::uncross(&mut settings, values)?;
        Ok((settings, applied))
    }

    /// Trains from the `first` values, and then with those that `steer` gives for each report.
    pub fn train(
        &self,
        seed: u64,
        first: &Config,
        mut steer: impl FnMut(Report) -> Result<Config>,
        is_stopped: impl Fn() -> bool,
    ) -> Result<Trained> {
        let began = Instant::now();
        let (mut settings, mut applied) = self.settings_for(first)?;
        let mut trainer = Trainer::new(&self.task, settings, seed)?;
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
            (settings, applied) = self.settings_for(&steer(report)?)?;
            trainer.apply(&settings)?;
            let until =
                (u128::from(self.steps) * u128::from(index + 1) / u128::from(REPORTS)) as u64;
            while trainer.steps() < until {
                if is_stopped() {
                    return Err(Error::Interrupted.into());
                }
                trainer.advance(STEPS_PER_GLANCE.min(until - trainer.steps()));
            }
        }
        Ok(Trained::evaluate(&mut trainer, began))
    }
}
