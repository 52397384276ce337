//! Policies, and runs that they steer with no daemon.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use dacd_client::Error;
use pyo3::prelude::*;

use crate::convert::{exception, fetch, read, wait};

#[pyclass(frozen, module = "dacd._native")]
pub struct Policy(pub Arc<dacd_client::Policy>);

#[pymethods]
impl Policy {
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        wait(py, || Ok(Self(dacd_client::Policy::load(path)?.into())))
    }

    #[staticmethod]
    fn from_json(py: Python, text: &str) -> PyResult<Self> {
        wait(py, || Ok(Self(dacd_client::Policy::from_json(text)?.into())))
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    /// The names of its dynamic parameters, and the length of its runs.
    fn describe(&self) -> (Vec<String>, Option<u64>) {
        (self.0.space().dynamic().map(|(name, _)| name.clone()).collect(), self.0.steps())
    }

    fn start(&self, instance: &Bound<PyAny>) -> PyResult<Pilot> {
        let pilot = dacd_client::Pilot::new(self.0.clone(), read(instance)?);
        Ok(Pilot(Mutex::new(pilot.map_err(Error::from).map_err(exception)?)))
    }
}

#[pyclass(frozen, module = "dacd._native")]
pub struct Pilot(Mutex<dacd_client::Pilot>);

#[pymethods]
impl Pilot {
    fn config<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        fetch(py, || Ok(self.0.lock().unwrap_or_else(PoisonError::into_inner).config().clone()))
    }

    fn report<'py>(&self, py: Python<'py>, report: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let report = read(report)?;
        fetch(py, || {
            Ok(self.0.lock().unwrap_or_else(PoisonError::into_inner).report(&report)?.clone())
        })
    }
}
