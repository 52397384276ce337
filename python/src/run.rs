//! Runs.

use std::sync::{Mutex, MutexGuard, PoisonError};

use dacd_client::{Assignment, Error, RefusalKind, Report};
use pyo3::prelude::*;

use crate::convert::{fetch, read, wait};

#[pyclass(frozen, module = "dacd._native")]
pub struct Run {
    assignment: Assignment,
    /// `None` once it has ended.
    open: Mutex<Option<dacd_client::Run>>,
}

impl Run {
    pub fn new(py: Python, run: dacd_client::Run) -> PyResult<Self> {
        // One Ctrl-C reaches all workers, so a waiting one is often handed the run that another
        // has just given up. Raising with it in hand would drop it, and so fail it.
        if let Err(raised) = py.check_signals() {
            drop(py.detach(|| run.interrupt("Ctrl-C")));
            return Err(raised);
        }
        Ok(Self { assignment: run.assignment().clone(), open: Mutex::new(Some(run)) })
    }

    /// Only to be called without the GIL, since another thread may hold the lock while it waits.
    fn lock(&self) -> MutexGuard<'_, Option<dacd_client::Run>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn ended(&self) -> Error {
        RefusalKind::Conflict
            .because(format!("run {} has ended already", self.assignment.run.id))
            .into()
    }

    fn end(
        &self,
        py: Python,
        end: impl FnOnce(dacd_client::Run) -> Result<(), Error> + Send,
    ) -> PyResult<()> {
        wait(py, || end(self.lock().take().ok_or_else(|| self.ended())?))
    }
}

#[pymethods]
impl Run {
    fn assignment<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize::pythonize(py, &self.assignment)?)
    }

    /// The values, whether to stop, and any checkpoint to save or load.
    fn report<'py>(&self, py: Python<'py>, report: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let report: Report = read(report)?;
        fetch(py, || {
            let mut open = self.lock();
            let run = open.as_mut().ok_or_else(|| self.ended())?;
            Ok((run.report(report)?.clone(), run.should_stop(), run.checkpoint().cloned()))
        })
    }

    fn checkpointed(&self, py: Python) -> PyResult<()> {
        wait(py, || self.lock().as_mut().ok_or_else(|| self.ended())?.checkpointed())
    }

    fn finish(&self, py: Python, score: f64, reward: Option<f64>) -> PyResult<()> {
        self.end(py, |run| match reward {
            Some(reward) => run.finish_with_reward(score, reward),
            None => run.finish(score),
        })
    }

    fn fail(&self, py: Python, cause: &str) -> PyResult<()> {
        self.end(py, |run| run.fail(cause))
    }

    fn interrupt(&self, py: Python, cause: &str) -> PyResult<()> {
        self.end(py, |run| run.interrupt(cause))
    }
}
