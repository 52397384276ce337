//! The scores that a run reports: stopping it early by them, and the cost that they come to.

use dacd_policies::is_member;
use dacd_protocol::Ending;
use dacd_search::{Halt, Referee};
use dacd_study::{Cost, Phase, Report, Run, RunId, RunState, Stopping, Trail, limits};

use super::Turn;
use super::record::Record;
use super::study::Study;

impl Study {
    /// A run's length, if that is declared.
    pub fn length(&self, run: &Run) -> Option<u64> {
        self.instance(run.instance.as_deref()).steps.or(self.record.spec.steps)
    }

    /// Takes in a report's score. It may lead to telling the run to stop, or to taking that back
    /// from one that has trained on regardless.
    pub fn follow(&mut self, id: RunId, report: &Report, turn: &mut Turn) {
        let (run, cost) = (self.history.runs[id.0].clone(), self.record.spec.cost);
        let claim = &mut self.claims[id.0];
        let is_ignored = |halt: &mut Box<Halt>| {
            report.step > halt.step && Halt::is_late(report.step, halt.length)
        };
        let mut has_changed = claim.halt.take_if(is_ignored).is_some();
        if let Some(score) = report.score.filter(|_| !run.state.has_ended()) {
            let mut trail = claim.trail.take().unwrap_or_default();
            let judged = trail.curve().end();
            trail.add(report.step, score, cost);
            let rule = self.record.spec.stopping_rule();
            if rule != Stopping::Never
                && run.phase == Phase::Search
                && run.pinned.is_empty()
                && claim.halt.is_none()
                && !self.is_requested(&run)
            {
                let length = self.length(&run);
                let referee = Referee { rule, history: &self.history, run: &run, length };
                let training = |other: RunId| Some(self.claims[other.0].trail.as_ref()?.curve());
                let halt = referee.judge(trail.curve(), judged, training);
                has_changed |= halt.is_some();
                self.claims[id.0].halt = halt.map(Box::new);
            }
            self.claims[id.0].trail = Some(trail);
            // Otherwise a restart costs only the early part of a curve, which then judges nothing.
            has_changed |= cost != Cost::Final;
        }
        if has_changed {
            self.write_quietly(Record::Run(run, self.claims[id.0].clone()), turn);
        }
    }

    /// Whether a run is wanted whole: it was enqueued by hand, or repeats a complete one.
    fn is_requested(&self, run: &Run) -> bool {
        let first = run.repeats.and_then(|first| self.history.runs.get(first.0));
        first.is_some_and(|first| first.score.is_some() && first.forecast.is_none())
            || self.record.queue.iter().any(|queued| queued.runs.contains(&run.id))
    }

    /// The run as an ending leaves it.
    pub fn concluded(&self, id: RunId, ending: &Ending) -> Run {
        let (mut run, claim) = (Run::clone(&self.history.runs[id.0]), &self.claims[id.0]);
        let (mut trail, cost) =
            (claim.trail.as_deref().cloned().unwrap_or_default(), self.record.spec.cost);
        match ending {
            Ending::Finished { score, reward } => {
                run.reward = *reward;
                if claim.halt.is_none() {
                    trail.close(*score, self.length(&run), cost);
                }
                run.finish(trail.cost(cost).filter(|_| score.is_finite()).unwrap_or(*score));
            }
            Ending::Failed { cause } | Ending::Interrupted { cause } => {
                let has_failed = matches!(ending, Ending::Failed { .. });
                // The end of a long traceback is what names the error.
                let start =
                    cause.ceil_char_boundary(cause.len().saturating_sub(limits::CAUSE_BYTES));
                run.state = if has_failed { RunState::Failed } else { RunState::Interrupted };
                (run.score, run.cause) = (None, Some(cause[start..].into()));
            }
        }
        if let Some(halt) = &claim.halt {
            run.score = run.score.or(trail.curve().points().last().map(|&(_, score)| score));
            run.cause = Some(format!("it was behind the others at step {}", halt.step));
            (run.state, run.forecast) = (RunState::Stopped, Some(halt.forecast));
        }
        if is_member(&run) && run.state == RunState::Complete && run.generations.is_empty() {
            tracing::warn!(
                study = self.name(),
                run = id.0,
                "a member of a population reported no score along the way"
            );
        }
        run.curve = trail.brief();
        run
    }
}

/// The curve of a run that ended elsewhere.
pub(super) fn curve_of<'a>(
    reports: impl Iterator<Item = &'a Report>,
    score: Option<f64>,
    length: Option<u64>,
) -> dacd_study::Curve {
    let mut trail = Trail::default();
    reports
        .for_each(|report| trail.add(report.step, report.score.unwrap_or(f64::NAN), Cost::Final));
    score.into_iter().for_each(|score| trail.close(score, length, Cost::Final));
    trail.brief()
}
