//! Clients and studies.

use std::ffi::OsString;
use std::path::PathBuf;

use dacd_client::{Error, RunId, Spec};
use pyo3::prelude::*;

use crate::convert::{fetch, is_interrupted, plain, read, wait};
use crate::policy::Policy;
use crate::run::Run;

#[pyclass(frozen, module = "dacd._native")]
pub struct Client(dacd_client::Client);

impl Client {
    fn open(
        py: Python,
        open: impl FnOnce() -> Result<dacd_client::Client, Error> + Send,
    ) -> PyResult<Self> {
        // It fails if it has run before, which is as good.
        drop(dacd::start_logging());
        dacd_client::interrupt_when(is_interrupted);
        wait(py, open).map(Self)
    }
}

#[pymethods]
impl Client {
    #[staticmethod]
    fn connect(py: Python, endpoint: Option<String>, key: Option<PathBuf>) -> PyResult<Self> {
        Self::open(py, || {
            let endpoint = endpoint.map(|text| text.parse()).transpose()?;
            dacd_client::Client::connect_with(endpoint, key)
        })
    }

    #[staticmethod]
    fn local(py: Python, folder: PathBuf, program: Vec<OsString>) -> PyResult<Self> {
        Self::open(py, || dacd_client::Client::local_via(folder, program))
    }

    fn endpoint(&self) -> String {
        self.0.endpoint().to_string()
    }

    fn open_study(&self, py: Python, spec: &Bound<PyAny>, update: bool) -> PyResult<Study> {
        let spec: Spec = read(spec)?;
        wait(py, || if update { self.0.update(&spec) } else { self.0.study(&spec) }).map(Study)
    }

    fn join(&self, py: Python, name: &str) -> PyResult<Study> {
        wait(py, || self.0.join(name)).map(Study)
    }

    fn studies<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        fetch(py, || self.0.studies())
    }

    fn status<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        fetch(py, || self.0.status())
    }

    fn import_history<'py>(
        &self,
        py: Python<'py>,
        file: PathBuf,
        study: String,
        hints: &Bound<PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let hints: dacd_transfer::Hints = read(hints)?;
        fetch(py, || dacd::import_history(&self.0, &file, study, hints))
    }

    fn compare<'py>(&self, py: Python<'py>, names: Vec<String>) -> PyResult<Bound<'py, PyAny>> {
        fetch(py, || dacd::compare_studies(&self.0, &names))
    }

    fn report(&self, py: Python, study: &str) -> PyResult<String> {
        wait(py, || self.0.report(study))
    }

    fn dashboard(&self, py: Python, study: Option<&str>) -> PyResult<String> {
        wait(py, || self.0.dashboard(study))
    }

    fn close(&self, py: Python) {
        py.detach(|| self.0.close());
    }
}

#[pyclass(frozen, module = "dacd._native")]
pub struct Study(dacd_client::Study);

#[pymethods]
impl Study {
    fn start(&self, py: Python) -> PyResult<Option<Run>> {
        wait(py, || self.0.start())?.map(|run| Run::new(py, run)).transpose()
    }

    fn deploy(&self, py: Python, seed: &Bound<PyAny>, instance: Option<&str>) -> PyResult<Run> {
        let seed = read(seed)?;
        Run::new(py, wait(py, || self.0.deploy_on(instance, seed))?)
    }

    fn resume(&self, py: Python, run: &Bound<PyAny>) -> PyResult<Run> {
        let run: RunId = read(run)?;
        Run::new(py, wait(py, || self.0.resume(run))?)
    }

    fn intervene<'py>(
        &self,
        py: Python<'py>,
        action: &Bound<PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let action = read(action)?;
        fetch(py, || self.0.intervene(action))
    }

    fn delete(&self, py: Python, force: bool) -> PyResult<()> {
        wait(py, || self.0.delete(force))
    }

    fn best<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        fetch(py, || self.0.best())
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        fetch(py, || self.0.summary())
    }

    fn runs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        fetch(py, || self.0.runs())
    }

    fn deployments<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        fetch(py, || self.0.deployments())
    }

    fn reports<'py>(&self, py: Python<'py>, run: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let run = read(run)?;
        fetch(py, || self.0.reports(run))
    }

    fn explain<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        fetch(py, || self.0.explain())
    }

    fn examine<'py>(
        &self,
        py: Python<'py>,
        others: Vec<PyRef<Self>>,
        above: Option<f64>,
        pairs: Vec<[String; 2]>,
        out: Option<PathBuf>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let studies: Vec<_> =
            [&self.0].into_iter().chain(others.iter().map(|other| &other.0)).cloned().collect();
        let options = dacd::ExplainOptions { above, pairs };
        fetch(py, || dacd::explain_studies(&studies, &options, out.as_deref()).map_err(plain))
    }

    fn refine<'py>(&self, py: Python<'py>, apply: bool) -> PyResult<Bound<'py, PyAny>> {
        fetch(py, || self.0.refine(apply))
    }

    fn undo_refinement<'py>(
        &self,
        py: Python<'py>,
        parameter: Option<&str>,
    ) -> PyResult<Bound<'py, PyAny>> {
        fetch(py, || self.0.undo_refinement(parameter))
    }

    fn export(&self, py: Python, reports: bool) -> PyResult<Vec<u8>> {
        wait(py, || dacd::export_history(&self.0, reports)).map(|(bytes, _)| bytes)
    }

    fn schedule<'py>(&self, py: Python<'py>, select: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let select = read(select)?;
        fetch(py, || self.0.schedule_of(select))
    }

    fn versions<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        fetch(py, || self.0.versions())
    }

    fn policy(&self, py: Python, version: &Bound<PyAny>) -> PyResult<Policy> {
        let version = read(version)?;
        wait(py, || self.0.policy(version)).map(|(_, policy)| Policy(policy.into()))
    }
}
