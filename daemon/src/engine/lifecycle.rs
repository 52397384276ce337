//! A run after its start: reports, its lease, and its end.

use dacd_protocol::{Ending, Refusal, RefusalKind, Reply, RequestId, RunHandle, Stage};
use dacd_study::{Exchange, Phase, Report, Run, RunId, RunState, limits};

use super::record::Write;
use super::study::Study;
use super::{Effect, Turn};

impl Study {
    /// Notes that a run's worker is alive, which renews its lease or takes back its loss.
    pub fn hear(&mut self, handle: &RunHandle, turn: &mut Turn) -> Result<RunId, Refusal> {
        let id = handle.id;
        if self.claims.get(id.0).is_none_or(|claim| claim.key != handle.key) {
            let message = format!("{:?} has no run {id} with this key", self.name());
            return Err(RefusalKind::NotFound.because(message));
        }
        if self.history.runs[id.0].state == RunState::Lost {
            self.revive(id, turn);
        }
        self.heard.entry(id).and_modify(|heard| *heard = turn.now.steady);
        Ok(id)
    }

    /// Takes a run back in. It counts again if its place in the budget is still free.
    fn revive(&mut self, id: RunId, turn: &mut Turn) {
        let (run, round) = (&self.history.runs[id.0], self.round());
        let arm = if run.policy.is_some() { self.tally.steered } else { self.tally.fixed };
        let open = match (run.phase, round.stage) {
            (Phase::Search, Stage::Search) | (Phase::Control, Stage::Control) => true,
            (Phase::Confirm, Stage::Confirm) => round.policy.is_none() || 2 * arm < round.planned,
            _ => false,
        };
        let has_place = open && run.round == self.round_index() && self.room() > 0;
        let surplus = run.phase != Phase::Deploy && (run.surplus || !has_place);
        tracing::info!(study = self.name(), run = id.0, surplus, "run came back");
        self.change_run(id, turn, |run| {
            (run.state, run.cause, run.surplus) = (RunState::Running, None, surplus);
        });
    }

    pub fn report(
        &mut self,
        handle: &RunHandle,
        request: RequestId,
        report: Report,
        turn: &mut Turn,
    ) -> Result<Reply, Refusal> {
        let id = self.hear(handle, turn)?;
        let run = self.history.runs[id.0].clone();
        report.check(&run.config)?;
        let news = report.applied.iter().any(|(name, value)| run.applied.get(name) != Some(value));
        if news && report.step >= self.claims[id.0].applied_at {
            self.claims[id.0].applied_at = report.step;
            self.change_run(id, turn, |run| run.applied.extend(report.applied.clone()));
        }
        let policy = run.policy.map(|policy| &self.policies[policy.0]);
        let sent =
            policy.map(|policy| policy.decide(report.step, &report.metrics)).unwrap_or_default();
        let mut config = run.config.clone();
        config.extend(sent.clone());
        let exchange = Exchange { report, sent };
        turn.effects.push(Effect::Write(Write::Exchange(
            self.name().into(),
            id,
            request,
            exchange,
        )));
        Ok(Reply::Values { config, stop: run.state != RunState::Running })
    }

    pub fn end(
        &mut self,
        handle: &RunHandle,
        ending: Ending,
        turn: &mut Turn,
    ) -> Result<Reply, Refusal> {
        let id = self.hear(handle, turn)?;
        let before = self.history.runs[id.0].clone();
        let mut after = Run::clone(&before);
        conclude(&mut after, &ending);
        if (after.state, after.score) == (before.state, before.score) {
            return Ok(Reply::Done {});
        }
        if before.state.is_finished() {
            let message = format!("run {id} is {} already; its first result stands", before.state);
            return Err(RefusalKind::Conflict.because(message));
        }
        if before.state == RunState::Interrupted {
            self.revive(id, turn);
        }
        match &after.cause {
            Some(cause) => {
                tracing::info!(study = self.name(), run = id.0, ?cause, "run {}", after.state)
            }
            None => tracing::debug!(
                study = self.name(),
                run = id.0,
                score = after.score,
                "run complete"
            ),
        }
        self.change_run(id, turn, |run| conclude(run, &ending));
        Ok(Reply::Done {})
    }

    pub fn expire_leases(&mut self, turn: &mut Turn) {
        let lease = self.record.spec.lease;
        let silent = self.heard.iter().filter(|(_, heard)| turn.now.steady - **heard > lease);
        for id in silent.map(|(id, _)| *id).collect::<Vec<_>>() {
            tracing::warn!(study = self.name(), run = id.0, "run lost");
            self.change_run(id, turn, |run| {
                run.state = RunState::Lost;
                run.cause = Some(format!("its worker was silent for {lease} s"));
            });
        }
    }
}

fn conclude(run: &mut Run, ending: &Ending) {
    let (state, cause) = match ending {
        Ending::Finished { score, reward } => {
            run.reward = *reward;
            return run.finish(*score);
        }
        Ending::Failed { cause } => (RunState::Failed, cause),
        Ending::Interrupted { cause } => (RunState::Interrupted, cause),
    };
    // The end of a long traceback is what names the error.
    let start = cause.ceil_char_boundary(cause.len().saturating_sub(limits::CAUSE_BYTES));
    (run.state, run.score, run.cause) = (state, None, Some(cause[start..].into()));
}
