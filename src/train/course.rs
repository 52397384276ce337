//! One run of the built-in trainer, steered from outside: report, take the values that come back,
//! train on.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use dacd_client::{Config, Error, Report};
use dacd_pcl::{CheckpointError, Episode, Network, Settings, Streams, Task, Trainer};
use dacd_policies::{Backend, OnBackend};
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
    pub(super) steps: u64,
    updates: u64,
    seconds: f64,
    #[serde(skip)]
    pub(super) coverage_by_goal: Option<Vec<f64>>,
    #[serde(skip)]
    pub(super) episodes: Vec<Episode>,
}

impl Trained {
    fn of(trainer: &Trainer<impl Network>, coverage: f64, began: Instant) -> Self {
        Self {
            coverage,
            steps: trainer.steps(),
            updates: trainer.updates(),
            seconds: began.elapsed().as_secs_f64(),
            coverage_by_goal: trainer.coverage_by_goal(),
            episodes: trainer.episodes().into(),
        }
    }

    pub(super) fn text(&self) -> String {
        let Self { coverage, steps, updates, seconds, .. } = self;
        let result =
            if coverage.is_nan() { "diverged".into() } else { format!("coverage {coverage:.3}") };
        format!("{result} after {steps} steps and {updates} updates, in {seconds:.2} s")
    }
}

/// All that a run has learned, on whichever back end.
pub trait State {
    /// Writes it to a file.
    fn save(&self, path: &Path) -> Result<(), CheckpointError>;
    /// Takes another run's, but keeps its own random streams.
    fn load(&mut self, path: &Path) -> Result<(), CheckpointError>;
}

impl<N: Network> State for Trainer<N> {
    fn save(&self, path: &Path) -> Result<(), CheckpointError> {
        Trainer::save(self, path)
    }

    fn load(&mut self, path: &Path) -> Result<(), CheckpointError> {
        Trainer::load(self, path, Streams::Own)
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
    pub(super) backend: Backend,
    pub(super) reports: u64,
    pub(super) reports_per_score: u64,
}

impl Course {
    /// A course on the CPU back end.
    pub fn new(task: Task, settings: Settings, steps: u64) -> Self {
        let (reports, reports_per_score) = (REPORTS, REPORTS_PER_SCORE);
        Self { task, settings, steps, backend: Backend::Cpu, reports, reports_per_score }
    }

    /// The same for a member of a population, which scores at least at each generation's end.
    pub(super) fn in_generations(&self, generations: u64) -> Self {
        Self {
            reports: REPORTS.next_multiple_of(generations),
            reports_per_score: 1,
            ..self.clone()
        }
    }

    /// The trainer's settings for these values, and those of them that apply in another form.
    fn settings_for(&self, values: &Config) -> Result<(Settings, Config)> {
        let mut settings = settings::with(self.settings.clone(), values)?;
        let applied = settings::uncross(&mut settings, values)?;
        Ok((settings, applied))
    }

    /// Trains from the `first` values, and then with those that `steer` gives for each report. If
    /// it gives none, the run ends there, with its score so far.
    pub fn train(
        &self,
        seed: u64,
        first: &Config,
        steer: impl FnMut(Report, &mut dyn State) -> Result<Option<Config>>,
        is_interrupted: impl Fn() -> bool,
    ) -> Result<Trained> {
        self.backend.run(Training { course: self, seed, first, steer, is_interrupted })
    }
}

/// The arguments of [`Course::train`], as work for a back end.
struct Training<'a, S, I> {
    course: &'a Course,
    seed: u64,
    first: &'a Config,
    steer: S,
    is_interrupted: I,
}

impl<S, I> OnBackend for Training<'_, S, I>
where
    S: FnMut(Report, &mut dyn State) -> Result<Option<Config>>,
    I: Fn() -> bool,
{
    type Output = Result<Trained>;

    fn on<N: Network>(self, device: N::Device) -> Result<Trained> {
        let Self { course, seed, first, mut steer, is_interrupted } = self;
        let began = Instant::now();
        let (mut settings, mut applied) = course.settings_for(first)?;
        let mut trainer = Trainer::<N>::on(device, &course.task, settings, seed)?;
        for index in 0..course.reports {
            let is_scored = index > 0 && index % course.reports_per_score == 0;
            let (step, score) = (trainer.steps(), is_scored.then(|| trainer.evaluate()));
            let metrics = trainer.metrics().into_iter().map(|(name, value)| (name.into(), value));
            let report = Report { step, score, reward: None, metrics: metrics.collect(), applied };
            let Some(values) = steer(report, &mut trainer)? else { break };
            (settings, applied) = course.settings_for(&values)?;
            trainer.apply(&settings)?;
            let until = (u128::from(course.steps) * u128::from(index + 1))
                .div_ceil(course.reports.into()) as u64;
            while trainer.steps() < until {
                if is_interrupted() {
                    return Err(Error::Interrupted.into());
                }
                trainer.advance(STEPS_PER_GLANCE.min(until - trainer.steps()));
            }
        }
        let coverage = trainer.evaluate();
        Ok(Trained::of(&trainer, coverage, began))
    }
}
