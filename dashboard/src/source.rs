//! Where views get what they show: the daemon itself, or a client of it.

use std::hash::{DefaultHasher, Hash, Hasher};

use dacd_protocol::{Overview, Page, RefusalKind, Reply, Request};
use dacd_study::{BoundChange, History, Phase, Run, RunId, RunState, Spec, limits};

use crate::Result;

/// The time left is judged by this many of the latest runs.
const TIMED_RUNS: usize = 32;

/// A daemon's studies, to read.
pub trait Source: Send + Sync {
    /// Answers a question of the protocol.
    fn ask(&self, request: Request) -> Result<Reply>;

    /// A study as it is now.
    fn snapshot(&self, study: &str) -> Result<Snapshot>;

    /// The stamp of a study, or of them all. It has to cost next to nothing.
    fn stamp(&self, study: Option<&str>) -> Stamp;
}

/// Numbers that stay the same while nothing changes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Stamp {
    /// It follows everything but reports.
    pub records: u64,
    /// It follows those too.
    pub reports: u64,
}

/// What is known of a study without fitting a model or reading a report.
#[derive(Debug, Clone)]
pub struct Snapshot {
    /// How far it is.
    pub overview: Overview,
    /// What it is declared as.
    pub spec: Spec,
    /// Its space and its runs.
    pub history: History,
    /// The moves of its bounds, oldest first.
    pub bound_changes: Vec<BoundChange>,
}

/// What is inside the expected kind of reply.
macro_rules! inside {
    ($reply:expr, $pattern:pat => $inside:expr) => {{
        use dacd_protocol::{RefusalKind, Reply::*};
        $reply.and_then(|reply| match reply {
            $pattern => Ok($inside),
            _ => Err(RefusalKind::Internal.because("the daemon gave an odd reply")),
        })
    }};
}
pub(crate) use inside;

/// Takes in a long list without keeping more than a page of it.
pub(crate) fn each<T>(
    page: impl Fn(usize) -> Result<Page<T>>,
    mut take: impl FnMut(T),
) -> Result<()> {
    let mut from = Some(0);
    while let Some(Page { items, next }) = from.map(&page).transpose()? {
        items.into_iter().for_each(&mut take);
        from = next;
    }
    Ok(())
}

impl Snapshot {
    pub(crate) fn name(&self) -> &str {
        &self.overview.name
    }

    /// Every run, deployments too.
    pub(crate) fn all_runs(&self) -> impl DoubleEndedIterator<Item = &Run> + Clone {
        self.history.runs.iter().map(AsRef::as_ref)
    }

    pub(crate) fn runs(&self) -> impl DoubleEndedIterator<Item = &Run> + Clone {
        self.all_runs().filter(|run| run.phase != Phase::Deploy)
    }

    pub(crate) fn run(&self, RunId(id): RunId) -> Result<&Run> {
        let missing =
            || RefusalKind::NotFound.because(format!("{:?} has no run {id}", self.name()));
        self.history.runs.get(id).map(AsRef::as_ref).ok_or_else(missing)
    }

    /// The runs that have a result, best first.
    pub(crate) fn ranked(&self) -> Vec<&Run> {
        let gains = self.runs().filter_map(|run| Some((self.history.gain(run)?, run)));
        let mut gains: Vec<_> = gains.collect();
        gains.sort_by(|a, b| b.0.total_cmp(&a.0));
        gains.into_iter().map(|(_, run)| run).collect()
    }

    /// Those, and then the runs in some states that have no result.
    pub(crate) fn ranked_with(&self, states: &[RunState]) -> Vec<&Run> {
        let mut runs = self.ranked();
        runs.extend(states.iter().flat_map(|&state| self.runs().filter(move |r| r.state == state)));
        runs
    }

    /// The best score of any one run.
    pub(crate) fn best_score(&self) -> Option<f64> {
        let direction = self.history.direction;
        let gains = self.runs().filter_map(Run::result).map(|score| direction.orient(score));
        gains.reduce(f64::max).map(|gain| direction.orient(gain))
    }

    /// How long the rest of the budget will take the workers that there are now.
    pub(crate) fn seconds_left(&self) -> Option<f64> {
        let Overview { budget, finished, running, .. } = self.overview;
        if budget == limits::RUNS && self.spec.budget.is_metered() {
            return None;
        }
        // What is left of a budget in steps or seconds is counted in whole runs.
        let counts = |state: RunState| match self.spec.budget.is_metered() {
            true => state == RunState::Complete,
            false => state.has_ended(),
        };
        let ended = self.runs().rev().filter(|run| counts(run.state) && run.round.is_some());
        let took: Vec<_> =
            ended.filter_map(|run| Some(run.ended? - run.started)).take(TIMED_RUNS).collect();
        // Those that train are half done, on average.
        let left = || budget.saturating_sub(finished) as f64 / running as f64 - 0.5;
        (running > 0 && !took.is_empty()).then(|| dacd_models::stats::mean(&took) * left().max(0.5))
    }

    /// How many runs of some phases have stopped training.
    pub(crate) fn settled(&self, wanted: impl Fn(Phase) -> bool) -> [usize; 2] {
        let runs = self.all_runs().filter(|run| wanted(run.phase));
        let count = |state: fn(RunState) -> bool| runs.clone().filter(|r| state(r.state)).count();
        [count(RunState::is_finished), count(RunState::has_ended)]
    }

    /// A number that changes with the study's terms, and with whatever else an analysis rests on.
    pub(crate) fn basis(&self, more: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        let terms = serde_json::to_vec(&(&self.spec, &self.history.space));
        (terms.ok(), more).hash(&mut hasher);
        hasher.finish()
    }
}
