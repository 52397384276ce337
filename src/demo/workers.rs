//! The demo's training processes.

use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use dacd_client::Endpoint;

use crate::cli::Common;

/// Processes that work for a study. Each stops when its standard input closes, so none outlives
/// this process, however that ends.
pub struct Workers(Vec<Child>);

impl Workers {
    pub fn start(
        common: &Common,
        count: usize,
        task: &str,
        study: &str,
        endpoint: &Endpoint,
    ) -> Result<Self> {
        let (program, arguments) =
            common.program.split_first().context("there is no program to run")?;
        let mut command = Command::new(program);
        command.args(arguments).envs(common.key.iter().map(|key| ("DACD_KEY", key)));
        command.args(["train", "--tethered", "--task", task, "--study", study]);
        command
            .args(["--endpoint", &endpoint.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null());
        let mut workers = Self(Vec::new());
        for _ in 0..count {
            workers.0.push(command.spawn().context("cannot start a worker")?);
        }
        Ok(workers)
    }

    /// Whether any is still at work. One that died is an error only if none is left to take
    /// over its runs.
    pub fn are_working(&mut self) -> Result<bool> {
        let statuses: Vec<_> = self.0.iter_mut().map(Child::try_wait).collect::<Result<_, _>>()?;
        let Some(ended) = statuses.into_iter().collect::<Option<Vec<_>>>() else { return Ok(true) };
        ensure!(ended.iter().any(|status| status.success()), "every worker failed ({})", ended[0]);
        Ok(false)
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|worker| worker.stdin = None);
        self.0.iter_mut().for_each(|worker| drop(worker.wait()));
    }
}
