//! Training a study's runs, and ending each as it deserves.

use std::collections::BTreeMap;

use anyhow::Result;
use dacd_client::{Error, Metrics, Report, Run};
use dacd_pcl::CheckpointError;

use super::{Course, State, Trained};
use crate::run::{Checkpoints, Handover, Unusable};
use crate::stop::Stop;

pub struct Worker {
    /// What to train on for each instance, or for none.
    pub courses: BTreeMap<Option<String>, Course>,
    /// Reported along with the trainer's metrics.
    pub features: Metrics,
    /// The parts that a population cuts a run into.
    pub generations: u64,
    pub checkpoints: Checkpoints,
    pub stop: Stop,
}

impl Worker {
    /// Trains a run and ends it. The outer error means that the worker cannot go on, the inner
    /// that only this run failed.
    pub fn train(&self, mut run: Run) -> Result<Result<Trained>, Error> {
        let (seed, first) = (run.seed(), run.config().clone());
        let Some(course) = self.courses.get(&run.instance().map(String::from)) else {
            let error =
                Error::Client("the study's instances have changed; start this worker again".into());
            return run.interrupt(&error).and(Err(error));
        };
        let course =
            if run.is_member() { &course.in_generations(self.generations) } else { course };
        let steer = |mut report: Report, state: &mut dyn State| {
            report.metrics.extend(self.features.clone());
            let values = run.report(report)?.clone();
            match self.checkpoints.handover(&run)? {
                Some(Handover::Save(path)) => state.save(&path)?,
                Some(Handover::Load(path)) => state.load(&path)?,
                None => {}
            }
            run.checkpointed()?;
            Ok((!run.should_stop()).then_some(values))
        };
        let trained = course.train(seed, &first, steer, || self.stop.is_asked());
        match trained.map_err(workers_fault) {
            Ok(trained) => run.finish(trained.coverage).map(|()| Ok(trained)),
            Err(Ok(error)) => run.interrupt(&error).and(Err(error)),
            Err(Err(error)) => run.fail(format!("{error:#}")).map(|()| Err(error)),
        }
    }
}

/// The error, if it would befall any run of this worker, and so says nothing about this one.
fn workers_fault(error: anyhow::Error) -> Result<Error> {
    let is_of_folder = matches!(
        error.downcast_ref(),
        Some(CheckpointError::Unwritable(..) | CheckpointError::Unreadable(..))
    );
    match is_of_folder || error.is::<Unusable>() {
        true => Ok(Error::Client(format!("{error:#}"))),
        false => error.downcast(),
    }
}
