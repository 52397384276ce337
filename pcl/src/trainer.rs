//! The training loop: one run, advanced step by step and steered from outside.

use dacd_envs::{Environment, Outcome};
use dacd_nn::{Cpu, Instructions, Network, flushing_denormals};
use rand::{RngExt, SeedableRng};

use crate::average::Average;
use crate::curriculum::Curriculum;
use crate::evaluation::coverage;
use crate::mdn::Mdn;
use crate::replay::{CAPACITY, Replay};
use crate::sac::Sac;
use crate::{Error, Settings, Stream, Task};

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

    steps: u64,
    in_episode: bool,
    /// The state, then the goal.
    observation: Vec<f32>,
    next_observation: Vec<f32>,
    action: Vec<f32>,

    success_rate: Average,
    goal_difficulty: Average,
    goal_distance: Average,
    coverage: Option<f64>,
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
            steps: 0,
            in_episode: false,
            observation: vec![0.0; sizes.state + sizes.goal],
            next_observation: vec![0.0; sizes.state + sizes.goal],
            action: vec![0.0; sizes.action],
            success_rate: Average::new(METRIC_SPAN),
            goal_difficulty: Average::new(METRIC_SPAN),
            goal_distance: Average::new(METRIC_SPAN),
            coverage: None,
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
            ("success_rate", self.success_rate.get()),
            ("goal_difficulty", self.goal_difficulty.get()),
            ("goal_distance", self.goal_distance.get()),
            ("mdn_log_likelihood", self.mdn.log_likelihood.get()),
            ("critic_loss", self.sac.critic_loss.get()),
            ("entropy", self.sac.entropy.get()),
            ("alpha", (self.updates() > 0).then(|| self.sac.alpha().into())),
            ("coverage", self.coverage),
        ];
        let known = metrics.into_iter().filter_map(|(name, value)| Some((name, value?)));
        known.filter(|(_, value)| value.is_finite()).collect()
    }

    /// Coverage: the share of successes over all evaluation goals, four episodes each, with the
    /// deterministic policy. NaN if a network has diverged.
    pub fn evaluate(&mut self) -> f64 {
        let score = if self.sac.is_finite() && self.mdn.is_finite() {
            let rng = self.evaluation_rng.clone();
            coverage(&self.task, &self.settings, rng, |seen| self.sac.best_actions(seen))
        } else {
            f64::NAN
        };
        *self.coverage.insert(score)
    }

    /// The agent steps taken so far.
    pub fn steps(&self) -> u64 {
        self.steps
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
        if !self.in_episode {
            self.start_episode();
        }
        let warming_up = self.steps < self.settings.warmup_steps as u64;
        if warming_up {
            self.action.fill_with(|| self.rng.random_range(-1.0..1.0));
        } else {
            self.sac.act(&self.observation, &mut self.action);
        }

        let step = self.environment.hold(&self.action, self.settings.action_repeat);
        let (state, goal) = self.next_observation.split_at_mut(self.environment.sizes().state);
        self.environment.observe(state);
        if step.outcome != Outcome::Running {
            self.curriculum.record(goal, step.outcome == Outcome::Reached);
            self.success_rate.add(step.outcome == Outcome::Reached);
            self.in_episode = false;
        }
        self.replay.push(&self.observation, &self.action, &self.next_observation, step);
        self.observation.copy_from_slice(&self.next_observation);
        self.steps += 1;

        if self.steps.is_multiple_of(self.settings.mdn_train_frequency as u64) {
            self.mdn.update(&self.replay, &*self.environment, &self.settings);
        }
        if !warming_up && self.steps.is_multiple_of(self.settings.sac_train_frequency as u64) {
            self.sac.update(&self.replay, &self.settings);
        }
    }

    fn start_episode(&mut self) {
        let environment = &mut *self.environment;
        let (state, goal) = self.observation.split_at_mut(environment.sizes().state);
        environment.reset(&mut self.rng);
        environment.observe(state);
        let difficulty =
            self.curriculum.choose(&mut self.mdn, environment, &self.settings, state, goal);
        environment.set_goal(goal);
        self.goal_difficulty.add(difficulty);
        self.goal_distance.add(environment.distance(goal));
        self.next_observation.copy_from_slice(&self.observation);
        self.in_episode = true;
    }
}
