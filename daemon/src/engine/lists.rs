//! Pages of a study's runs and reports. Jobs make them, since they are slow to copy and to measure.

use std::sync::Arc;

use dacd_protocol::{Page, Refusal, RefusalKind, Reply, Reported, page};
use dacd_study::{Exchange, Phase, Run, RunId};
use itertools::process_results;

use super::Turn;
use super::job::{Output, Purpose};
use super::reading::Archive;
use super::study::Study;

/// More runs than fit a page.
const MOST_RUNS: usize = 4096;

impl Study {
    fn runs_from(&self, from: usize, wanted: impl Fn(&Run) -> bool) -> Vec<Arc<Run>> {
        let rest = self.history.runs.iter().skip(from);
        rest.filter(|run| wanted(run)).take(MOST_RUNS).cloned().collect()
    }

    pub fn spawn_runs(&self, from: usize, deployed: bool, purpose: Purpose, turn: &mut Turn) {
        let runs = self.runs_from(from, |run| !deployed || run.phase == Phase::Deploy);
        self.spawn(purpose, turn, move |_| {
            let Page { items, next } = page(0, runs.iter().map(|run| Run::clone(run)));
            let next = next.map(|place| runs[place].id.0);
            Ok(Output::Reply(Reply::Runs(Page { items, next })))
        });
    }

    pub fn spawn_history(&self, from: usize, purpose: Purpose, turn: &mut Turn) {
        let (study, runs) = (self.name().to_string(), self.runs_from(from, |_| true));
        self.spawn(purpose, turn, move |archive| {
            let whole = runs.iter().map(|run| {
                let reports = reports(archive, &study, run.id, 0);
                reports.map(|reports| Reported { run: Run::clone(run), reports })
            });
            process_results(whole, |rest| Output::Reply(Reply::History(page(from, rest))))
        });
    }
}

pub(super) fn reports(
    archive: &dyn Archive,
    study: &str,
    run: RunId,
    from: usize,
) -> Result<Page<Exchange>, Refusal> {
    process_results(archive.exchanges(study, run, from), |rest| page(from, rest))
        .map_err(|error| RefusalKind::Internal.because(error))
}
