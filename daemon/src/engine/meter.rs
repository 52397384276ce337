//! Budgets in steps or time, turned into the number of runs that they are expected to pay for.

use dacd_models::stats;
use dacd_study::{Phase, Run, RunState, Spec};

use super::study::Study;

/// What a study's budget in steps or time comes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Meter {
    /// The runs that it may spend in all, if those still to come are whole ones.
    pub allowance: u64,
    /// The whole runs that stopping this round's search runs early has saved.
    pub saved: u64,
}

/// The runs that a study may spend in all.
pub(super) fn allowance(meter: Option<Meter>, spec: &Spec) -> u64 {
    meter.map_or(spec.most_runs(), |meter| meter.allowance)
}

impl Study {
    /// Under this spec. `None` if it has no such budget, or there is nothing yet to go by.
    pub fn measure(&self, spec: &Spec, now: f64) -> Option<Meter> {
        let budget = Some(spec.budget).filter(|budget| budget.is_metered())?;
        let spent = || {
            let runs = self.history.runs.iter().map(|run| &**run);
            runs.filter(|run| run.round.is_some() && run.spends_budget())
        };
        let span = |run: &Run| (run.ended.unwrap_or(now) - run.started).max(0.0);
        let was_resumed = |run: &Run| self.claims[run.id.0].resumed;
        let typical = |state| {
            let all = spent().filter(|run| run.state == state && !was_resumed(run));
            Some(stats::mean(&all.map(span).collect::<Vec<_>>())).filter(|&mean| mean > 0.0)
        };
        let whole = typical(RunState::Complete).or_else(|| typical(RunState::Failed));
        // A run that was resumed may have waited for days.
        let seconds = |run: &Run| match was_resumed(run) {
            true => span(run).min(whole.unwrap_or(0.0)),
            false => span(run),
        };
        // The share of a whole run that one has taken, or will.
        let share = |run: &Run| match (run.state, run.curve.end().zip(self.length(run))) {
            (RunState::Stopped | RunState::Failed, Some((end, length))) => {
                (end as f64 / length as f64).min(1.0)
            }
            (RunState::Stopped, None) => whole.map_or(1.0, |whole| (seconds(run) / whole).min(1.0)),
            _ => 1.0,
        };
        let by_steps = budget.steps.map(|steps| {
            let length = |run: &Run| self.length(run).unwrap_or(1) as f64;
            let lengths = spec.instances.values().flat_map(|instance| instance.steps);
            let longest = lengths.chain(spec.steps).max().unwrap_or(1);
            (steps - spent().map(|run| share(run) * length(run)).sum::<f64>()) / longest as f64
                + 1e-9
        });
        let by_time = budget.seconds.zip(whole).map(|(allowed, whole)| {
            let (mut busy, mut until) = (0.0, f64::NEG_INFINITY);
            for run in spent() {
                let end = run.started + seconds(run);
                busy += (end - run.started.max(until)).max(0.0);
                until = until.max(end);
            }
            let workers = spent().map(seconds).sum::<f64>() / busy;
            let training = spent().filter(|run| run.state == RunState::Running);
            ((allowed - busy) * workers
                - training.map(|run| (whole - seconds(run)).max(0.0)).sum::<f64>())
                / whole
        });
        let left = by_steps.into_iter().chain(by_time).reduce(f64::min)?;
        let search = spent()
            .filter(|run| run.phase == Phase::Search && run.round == Some(self.round_index()));
        let saved = search.map(|run| 1.0 - share(run)).sum::<f64>() as u64;
        let allowance = self.tally.spent.saturating_add(left as u64);
        (allowance < spec.most_runs()).then_some(Meter { allowance, saved })
    }
}
