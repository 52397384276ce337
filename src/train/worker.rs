//! Training a study's runs, and ending each as it deserves.

use std::collections::BTreeMap;

use anyhow::Result;
use dacd_client::{Error, Metrics, Report, Run};

use super::{Course, Orders, Trained};
use crate::stop::Stop;

pub struct Worker {
    /// What to train on for each instance, or for none.
    pub courses: BTreeMap<Option<String>, Course>,
    /// Reported along with the trainer's metrics.
    pub features: Metrics,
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
        let steer = |mut report: Report| {
            report.metrics.extend(self.features.clone());
            let values = run.report(report)?.clone();
            Ok(Orders { stop: run.should_stop(), ..values.into() })
        };
        let trained = course.train(seed, &first, steer, || self.stop.is_asked());
        match trained.map_err(anyhow::Error::downcast::<Error>) {
            Ok(trained) => run.finish(trained.coverage).map(|()| Ok(trained)),
            Err(Ok(error)) => run.interrupt(&error).and(Err(error)),
            Err(Err(error)) => run.fail(format!("{error:#}")).map(|()| Err(error)),
        }
    }
}
