//! The training loop: one run, advanced step by step and steered from outside.

use std::path::Path;

use dacd_envs::{Environment, Outcome, Snapshot};
use dacd_nn::{Cpu, Instructions, Network, flushing_denormals};
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::average::Average;
use crate::curriculum::{self, Curriculum};
use crate::evaluation::{Coverage, coverage};
use crate::journal::Journal;
use crate::mdn::{self, Mdn};
use crate::replay::{self, CAPACITY, Replay};
use crate::sac::{self, Sac};
use crate::{CheckpointError, Episode, Error, Settings, Stream, Streams, Task, checkpoint};

/// The episodes that the success rate and the goal metrics are averaged over.
const METRIC_SPAN: u32 = 20;

/// One training run on the back end `N`.
///
/// The task, the seed, and the settings in force at each step decide the run. Evaluating, reading
/// metrics and splitting [`advance`](Self::advance) into several calls change nothing.
pub struct Trainer<N: Network = Cpu> {
    task: Task,
    settings: Settings,
    environment: Box<dyn Environment>,
    replay: Replay,
    sac: Sac<N>,
    mdn: Mdn<N>,
    curriculum: Curriculum,
    /// For starts and warm-up actions.
    rng: Stream,
    /// Copied for each evaluation, so that all of them play the same episodes.
    evaluation_rng: Stream,
    next_observation: Vec<f32>,
    action: Vec<f32>,
    progress: Progress,
}

/// Where a run stands, apart from what it has learned.
#[derive(Clone, Serialize, Deserialize)]
struct Progress {
    steps: u64,
    in_episode: bool,
    /// The state, then the goal.
    observation: Vec<f32>,
    success_rate: Average,
    goal_difficulty: Average,
    goal_distance: Average,
    /// That of the last evaluation, unless a network had diverged.
    coverage: Option<Coverage>,
    journal: Journal,
}

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    progress: Progress,
    environment: Snapshot,
    replay: replay::Saved<'a>,
    sac: sac::Saved,
    mdn: mdn::Saved,
    curriculum: curriculum::Saved,
    rngs: [Stream; 2],
}

impl Trainer {
    /// A run at step 0 on the CPU back end.
    pub fn new(task: &Task, settings: Settings, seed: u64) -> Result<Self, Error> {
        Self::on(Instructions::default(), task, settings, seed)
    }
}

impl<N: Network> Trainer<N> {
    /// A run at step 0 on a device of any back end, as in `Trainer::<Torch>::on(device, …)`.
    pub fn on(
        device: N::Device,
        task: &Task,
        settings: Settings,
        seed: u64,
    ) -> Result<Self, Error> {
        settings.check()?;
        let environment = task.environment(&settings);
        let sizes = environment.sizes();
        // Each part has its own stream, so a setting of one does not shift the numbers of another.
        let mut source = Stream::seed_from_u64(seed);
        let mut stream = || {
            source.jump();
            source.clone()
        };
        Ok(Self {
            task: task.clone(),
            environment,
            replay: Replay::new(sizes, CAPACITY),
            sac: Sac::new(device, sizes, &settings, stream()),
            mdn: Mdn::new(device, sizes, &settings, stream()),
            curriculum: Curriculum::new(sizes, &settings, stream()),
            rng: stream(),
            evaluation_rng: stream(),
            settings,
            next_observation: vec![0.0; sizes.state + sizes.goal],
            action: vec![0.0; sizes.action],
            progress: Progress {
                steps: 0,
                in_episode: false,
                observation: vec![0.0; sizes.state + sizes.goal],
                success_rate: Average::new(METRIC_SPAN),
                goal_difficulty: Average::new(METRIC_SPAN),
                goal_distance: Average::new(METRIC_SPAN),
                coverage: None,
                journal: Journal::new(),
            },
        })
    }

    /// Trains for `steps` more agent steps.
    pub fn advance(&mut self, steps: u64) {
        flushing_denormals(|| (0..steps).for_each(|_| self.step()));
    }

    /// Takes the dynamic values of `settings` from the next step on. On an error, nothing changes.
    pub fn apply(&mut self, settings: &Settings) -> Result<(), Error> {
        self.settings.check_change(settings)?;
        self.settings.clone_from(settings);
        Ok(())
    }

    /// The metrics that have a finite value so far. `coverage` is that of the last evaluation.
    pub fn metrics(&self) -> Vec<(&'static str, f64)> {
        let metrics = [
            ("success_rate", self.progress.success_rate.get()),
            ("goal_difficulty", self.progress.goal_difficulty.get()),
            ("goal_distance", self.progress.goal_distance.get()),
            ("mdn_log_likelihood", self.mdn.log_likelihood.get()),
            ("critic_loss", self.sac.critic_loss.get()),
            ("entropy", self.sac.entropy.get()),
            ("alpha", (self.updates() > 0).then(|| self.sac.alpha().into())),
            ("coverage", self.progress.coverage.as_ref().map(Coverage::overall)),
        ];
        let known = metrics.into_iter().filter_map(|(name, value)| Some((name, value?)));
        known.filter(|(_, value)| value.is_finite()).collect()
    }

    /// Coverage: the share of successes over all evaluation goals, four episodes each, with the
    /// deterministic policy. NaN if a network has diverged.
    pub fn evaluate(&mut self) -> f64 {
        self.progress.coverage = (self.sac.is_finite() && self.mdn.is_finite()).then(|| {
            let rng = self.evaluation_rng.clone();
            coverage(&self.task, &self.settings, rng, |seen| self.sac.best_actions(seen))
        });
        self.progress.coverage.as_ref().map_or(f64::NAN, Coverage::overall)
    }

    /// The last evaluation's share of successes at each goal, in the order of
    /// [`Map::goals`](crate::Map::goals). `None` if there was none, or a network had diverged.
    pub fn coverage_by_goal(&self) -> Option<Vec<f64>> {
        self.progress.coverage.as_ref().map(Coverage::by_goal)
    }

    /// The training episodes so far, oldest first. Of more than 4,096, an even sample is kept.
    pub fn episodes(&self) -> &[Episode] {
        &self.progress.journal.episodes
    }

    /// Writes the whole state to a file, atomically.
    pub fn save(&self, path: &Path) -> Result<(), CheckpointError> {
        let saved = Saved {
            progress: self.progress.clone(),
            environment: self.environment.snapshot(),
            replay: self.replay.save(),
            sac: self.sac.save(),
            mdn: self.mdn.save(),
            curriculum: self.curriculum.save(),
            rngs: [self.rng.clone(), self.evaluation_rng.clone()],
        };
        checkpoint::write(path, &checkpoint::kind(&self.task, &self.settings), &saved)
    }

    /// Goes on from what a run with the same task and fixed settings saved, on any back end. The
    /// dynamic settings stay as they are. On an error, nothing changes.
    pub fn load(&mut self, path: &Path, streams: Streams) -> Result<(), CheckpointError> {
        let saved: Saved = checkpoint::read(path, &checkpoint::kind(&self.task, &self.settings))?;
        self.progress = saved.progress;
        self.next_observation.copy_from_slice(&self.progress.observation);
        self.environment.restore(saved.environment);
        self.replay.load(&saved.replay);
        self.sac.load(saved.sac, streams);
        self.mdn.load(saved.mdn, streams);
        self.curriculum.load(saved.curriculum, streams);
        let [rng, evaluation_rng] = saved.rngs;
        streams.settle(&mut self.rng, rng);
        streams.settle(&mut self.evaluation_rng, evaluation_rng);
        Ok(())
    }

    /// The agent steps taken so far.
    pub fn steps(&self) -> u64 {
        self.progress.steps
    }

    /// The SAC updates made so far.
    pub fn updates(&self) -> u64 {
        self.sac.updates
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    fn step(&mut self) {
        if !self.progress.in_episode {
            self.start_episode();
        }
        let warming_up = self.progress.steps < self.settings.warmup_steps as u64;
        if warming_up {
            self.action.fill_with(|| self.rng.random_range(-1.0..1.0));
        } else {
            self.sac.act(&self.progress.observation, &mut self.action);
        }

        let step = self.environment.hold(&self.action, self.settings.action_repeat);
        let (state, goal) = self.next_observation.split_at_mut(self.environment.sizes().state);
        self.environment.observe(state);
        if step.outcome != Outcome::Running {
            let reached = step.outcome == Outcome::Reached;
            self.curriculum.record(goal, reached);
            self.progress.success_rate.add(reached);
            self.progress.journal.note(self.progress.steps + 1, goal, reached);
            self.progress.in_episode = false;
        }
        self.replay.push(&self.progress.observation, &self.action, &self.next_observation, step);
        self.progress.observation.copy_from_slice(&self.next_observation);
        self.progress.steps += 1;

        if self.progress.steps.is_multiple_of(self.settings.mdn_train_frequency as u64) {
            self.mdn.update(&self.replay, &*self.environment, &self.settings);
        }
        if !warming_up
            && self.progress.steps.is_multiple_of(self.settings.sac_train_frequency as u64)
        {
            self.sac.update(&self.replay, &self.settings);
        }
    }

    fn start_episode(&mut self) {
        let environment = &mut *self.environment;
        let (state, goal) = self.progress.observation.split_at_mut(environment.sizes().state);
        environment.reset(&mut self.rng);
        environment.observe(state);
        let difficulty =
            self.curriculum.choose(&mut self.mdn, environment, &self.settings, state, goal);
        environment.set_goal(goal);
        self.progress.goal_difficulty.add(difficulty);
        self.progress.goal_distance.add(environment.distance(goal));
        self.next_observation.copy_from_slice(&self.progress.observation);
        self.progress.in_episode = true;
    }
}
