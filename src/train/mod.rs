//! `dacd train`: it joins the built-in trainer, which knows no daemon, to a study or a policy file.

mod arguments;
mod course;
mod drawing;
mod settings;
mod worker;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use dacd_client::{Config, Instance, Metrics, Overview, Pilot, Policy};
use dacd_pcl::Task;
use dacd_policies::Backend;
use dacd_study::Space;

pub use self::arguments::Train;
pub use self::course::{Course, State, Trained};
use self::drawing::Drawing;
use self::worker::Worker;
use crate::cli::Common;
use crate::run::Checkpoints;
use crate::stop::Stop;
use crate::text;

const NO_TASK: &str = "give --task or --map";

pub fn train(common: &Common, arguments: &Train) -> Result<()> {
    let task = match (&arguments.map, &arguments.task) {
        (Some(file), _) => Some(read_map(file)?),
        (_, name) => name.as_deref().map(Task::named).transpose()?,
    };
    let chosen = settings::parse("--set", &arguments.set)?;
    let feature = |(name, value): (String, dacd_client::Value)| {
        let number =
            value.as_f64().with_context(|| format!("--feature {name}: give one number"))?;
        Ok((name, number))
    };
    let features = settings::parse("--feature", &arguments.feature)?
        .into_iter()
        .map(feature)
        .collect::<Result<_>>()?;
    ensure!(
        arguments.draw.is_none() || arguments.study.is_none() || arguments.deploy,
        "--draw shows one run; add --deploy to draw the study's winner"
    );
    let drawing =
        arguments.draw.as_ref().map(|file| Drawing::new(file, task.as_ref().context(NO_TASK)?));
    let backend = arguments.backend.open()?;
    let job = Job { common, arguments, chosen, features, backend, drawing: drawing.transpose()? };
    match &arguments.study {
        Some(name) => job.work(name, task),
        None => job.train_once(task.context(NO_TASK)?),
    }
}

fn read_map(file: &Path) -> Result<Task> {
    let read = || Ok::<_, anyhow::Error>(Task::from_map(&std::fs::read_to_string(file)?)?);
    read().with_context(|| file.display().to_string())
}

/// The task that an instance's name stands for.
fn instance_task(name: &str) -> Result<Task> {
    let is_here = !name.contains('/') && Path::new(name).is_file();
    let neither = || {
        format!("the instance {name:?} is neither a built-in task nor a map file in this folder")
    };
    Task::named(name).or_else(|error| {
        if is_here { read_map(name.as_ref()) } else { Err(error).with_context(neither) }
    })
}

/// The study's own folder among the checkpoints. Its time of creation tells it from a study of the
/// same name in another history, and does not depend on how a worker reaches the daemon.
fn checkpoints(arguments: &Train, study: &Overview) -> Result<Checkpoints> {
    let state = || dirs::state_dir().or_else(dirs::data_local_dir);
    let root = arguments.checkpoints.clone().or_else(|| Some(state()?.join("dacd/checkpoints")));
    let root = root.context("there is no home folder; give --checkpoints")?;
    let own = format!("{}-{:.6}", dacd_study::file_name(&study.name), study.created);
    Ok(Checkpoints::new(root.join(own), "--checkpoints"))
}

/// The command line, read and checked.
struct Job<'a> {
    common: &'a Common,
    arguments: &'a Train,
    /// From `--set`.
    chosen: Config,
    features: Metrics,
    backend: Backend,
    drawing: Option<Drawing>,
}

impl Job<'_> {
    /// A course whose values, if any come from outside, are of this `space`.
    fn course(&self, task: Task, space: Option<&Space>, steps: Option<u64>) -> Result<Course> {
        let settings = settings::with(task.settings(), &self.chosen)?;
        match space {
            Some(space) => settings::check_space(space, &settings, &self.chosen)?,
            None => settings.check()?,
        }
        let steps = self.arguments.steps.or(steps).unwrap_or(task.steps());
        Ok(Course { backend: self.backend, ..Course::new(task, settings, steps) })
    }

    /// The result comes first, so that it is not lost if the drawing cannot be written.
    fn present(&self, trained: &Trained) -> Result<()> {
        self.common.print(trained, Trained::text)?;
        self.drawing.as_ref().map_or(Ok(()), |drawing| drawing.save(trained))
    }

    /// One run with no daemon: at fixed settings, or under a policy file.
    fn train_once(self, task: Task) -> Result<()> {
        let seed = self.arguments.seed.unwrap_or(0);
        let Some(file) = &self.arguments.policy else {
            let course = Course { reports: 1, ..self.course(task, None, None)? };
            return self.present(&course.train(
                seed,
                &Config::new(),
                |_, _| Ok(Some(Config::new())),
                || false,
            )?);
        };
        let policy = Policy::load(file)?;
        let course = self.course(task, Some(policy.space()), policy.steps())?;
        let steps = policy.needs_length(course.steps).then_some(course.steps);
        let mut pilot =
            Pilot::new(policy, Instance { features: self.features.clone(), steps, test: false })?;
        let first = pilot.config().clone();
        let steer = |report, _: &mut dyn State| Ok(Some(pilot.report(&report)?.clone()));
        self.present(&course.train(seed, &first, steer, || false)?)
    }

    /// Works for a study until it is over, or deploys its winner once.
    fn work(self, name: &str, task: Option<Task>) -> Result<()> {
        let Self { common, arguments, .. } = self;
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
        let terms = study.terms()?;
        let instances = &terms.spec.instances;
        let course = |task, instance: Option<&String>| {
            let declared = instance.and_then(|name| instances[name].steps).or(terms.spec.steps);
            let course = self.course(task, Some(&terms.space), declared)?;
            ensure!(
                declared.is_none_or(|declared| declared == course.steps),
                "the study's runs have {} steps; leave --steps out",
                declared.unwrap_or_default()
            );
            Ok((instance.cloned(), course))
        };
        let given = arguments
            .task
            .clone()
            .or_else(|| Some(arguments.map.as_ref()?.file_name()?.to_str()?.into()));
        let instance = given.as_ref().filter(|name| instances.contains_key(*name));
        let has_own_lengths = instances.values().any(|instance| instance.steps.is_some());
        ensure!(
            !arguments.deploy
                || instance.is_some()
                || !has_own_lengths
                || terms.spec.steps.is_some(),
            "the study does not know how long a run on this task is; name one of its instances, or \
         export the winner with `dacd policy --out` and train with --policy"
        );
        let courses: BTreeMap<_, _> = if arguments.deploy || instances.is_empty() {
            [course(task.context(NO_TASK)?, instance)?].into()
        } else {
            ensure!(
                task.is_none(),
                "the study's instances name its tasks; leave --task and --map out"
            );
            instances
                .keys()
                .map(|name| course(instance_task(name)?, Some(name)))
                .collect::<Result<_>>()?
        };
        let checkpoints = checkpoints(arguments, &study.overview()?)?;
        let (features, generations) = (self.features.clone(), terms.spec.generations);
        let worker = Worker { courses, features, generations, checkpoints, stop };
        if arguments.deploy {
            let run = study.deploy_on(instance.map(String::as_str), arguments.seed.unwrap_or(0))?;
            return self.present(&worker.train(run)??);
        }
        for run in study.iter() {
            let run = run?;
            let id = run.id();
            if let Err(error) = worker.train(run)? {
                tracing::warn!("run {id} gave no score: {error:#}");
            }
        }
        worker.checkpoints.clear();
        common.print(&study.summary()?, text::summary)
    }
}
