//! A run after its start: reports, its lease, and its end.

use dacd_policies::Helm;
use dacd_protocol::{Access, Ending, Refusal, RefusalKind, Reply, RequestId, RunHandle, Stage};
use dacd_study::{Config, Exchange, Phase, Report, Run, RunId, RunState};

use super::record::{Claim, Record, Write};
use super::study::Study;
use super::{Caller, Effect, Turn};

impl Study {
    /// Notes that a run's worker is alive, which renews its lease or takes back its loss.
    pub fn hear(
        &mut self,
        handle: &RunHandle,
        caller: &Caller,
        turn: &mut Turn,
    ) -> Result<RunId, Refusal> {
        let id = handle.id;
        if self.claims.get(id.0).is_none_or(|claim| claim.key != handle.key) {
            let message = format!(
                "{:?} has no run {id} with this key; was it resumed by another worker?",
                self.name()
            );
            return Err(RefusalKind::NotFound.because(message));
        }
        self.check_owner(id, caller)?;
        if self.history.runs[id.0].state == RunState::Lost {
            self.revive(id, turn);
        }
        self.heard.entry(id).and_modify(|heard| *heard = turn.now.steady);
        Ok(id)
    }

    fn check_owner(&self, id: RunId, caller: &Caller) -> Result<(), Refusal> {
        if caller.access == Access::Admin || self.claims[id.0].owner == caller.key {
            return Ok(());
        }
        Err(RefusalKind::Denied.because(format!("run {id} belongs to another key than this one")))
    }

    /// Whether the place in the budget that a run gave up is still free.
    fn has_place(&self, run: &Run) -> bool {
        let round = self.round();
        let arm = if run.policy.is_some() { self.tally.steered } else { self.tally.fixed };
        let open = match (run.phase, round.stage) {
            (Phase::Search, Stage::Search) | (Phase::Control, Stage::Control) => true,
            (Phase::Confirm, Stage::Confirm) => round.policy.is_none() || 2 * arm < round.planned,
            _ => false,
        };
        open && run.round == Some(self.round_index()) && self.room() > 0 && !run.surplus
    }

    /// The interrupted run that the next worker should get.
    pub fn resumable(&self) -> Option<RunId> {
        let fits = |run: &Run| self.has_place(run) && self.record.space.allows(&run.config);
        self.interrupted.iter().copied().find(|id| fits(&self.history.runs[id.0]))
    }

    /// Gives a run without a result to the worker that asked with `key`. Its last worker's
    /// messages are refused from now on.
    pub fn resume(
        &mut self,
        id: RunId,
        key: RequestId,
        caller: &Caller,
        turn: &mut Turn,
    ) -> Result<Reply, Refusal> {
        if let Some(repeat) = self.repeat(&key) {
            return Ok(repeat);
        }
        let state = self.run(id)?.state;
        if state.has_ended() {
            return Err(RefusalKind::Conflict
                .because(format!("run {id} is {state}, so it cannot be resumed")));
        }
        // Only a run that `start` would hand out is anyone's.
        if state != RunState::Interrupted || self.record.paused || !self.has_place(self.run(id)?) {
            self.check_owner(id, caller)?;
        }
        let claim = Claim::new(key.clone(), caller, true);
        let earlier = std::mem::replace(&mut self.claims[id.0], claim);
        let claim = &mut self.claims[id.0];
        (claim.helm, claim.pins, claim.trail) = (earlier.helm, earlier.pins, earlier.trail);
        self.heard.remove(&id);
        self.started.remove(&earlier.key);
        self.started.insert(key, id);
        if state == RunState::Running {
            self.save_run(id, turn)
        } else {
            self.revive(id, turn)
        }
        Ok(self.assignment(id))
    }

    pub fn run(&self, id: RunId) -> Result<&Run, Refusal> {
        let missing =
            || RefusalKind::NotFound.because(format!("{:?} has no run {id}", self.name()));
        self.history.runs.get(id.0).map(|run| &**run).ok_or_else(missing)
    }

    /// Takes a run back in. It counts again if its place is free.
    fn revive(&mut self, id: RunId, turn: &mut Turn) {
        let run = &self.history.runs[id.0];
        let surplus = run.phase != Phase::Deploy && !self.has_place(run);
        tracing::info!(study = self.name(), run = id.0, surplus, "run came back");
        self.change_run(id, turn, |run| {
            (run.state, run.cause, run.surplus) = (RunState::Running, None, surplus);
        });
    }

    pub fn report(
        &mut self,
        id: RunId,
        request: RequestId,
        report: Report,
        turn: &mut Turn,
    ) -> Result<Reply, Refusal> {
        let run = self.history.runs[id.0].clone();
        report.check(&run.config)?;
        if std::mem::take(&mut self.claims[id.0].rewind_is_due) {
            turn.effects.push(Effect::Write(Write::Rewind(self.name().into(), id, report.step)));
            self.claims[id.0].helm.take_if(|_| report.step == 0);
            self.claims[id.0].trail.iter_mut().for_each(|trail| trail.rewind(report.step));
            self.rewind_generations(id, report.step, turn);
        }
        let news = report.applied.iter().any(|(name, value)| run.applied.get(name) != Some(value));
        if news && report.step >= self.claims[id.0].applied_at {
            self.claims[id.0].applied_at = report.step;
            self.change_run(id, turn, |run| run.applied.extend(report.applied.clone()));
        }
        self.follow(id, &report, turn);
        self.end_generation(id, &request, &report, turn);
        let run = self.history.runs[id.0].clone();
        let (config, sent) = self.steer(&run, &request, &report, turn);
        let exchange = Exchange { report, sent };
        turn.effects.push(Effect::Write(Write::Exchange(
            self.name().into(),
            id,
            request,
            exchange,
        )));
        let Claim { halt, errand, .. } = &self.claims[id.0];
        let checkpoint = errand.as_ref().map(|errand| errand.checkpoint.clone());
        Ok(Reply::Values {
            config,
            stop: run.state != RunState::Running || halt.is_some(),
            checkpoint,
        })
    }

    /// Every value for a report, and those of them that its policy or a pin may have changed.
    fn steer(
        &mut self,
        run: &Run,
        request: &RequestId,
        report: &Report,
        turn: &mut Turn,
    ) -> (Config, Config) {
        let policy = run.policy.map(|policy| self.policies[policy.0].clone());
        let before = self.claims[run.id.0].helm.take();
        let instance = self.instance(run.instance.as_deref());
        let mut helm = match (before.map(|before| *before), &policy) {
            (Some((answered, helm)), _) if answered == *request => Some(helm),
            (before, None) => self.member_helm(run, report.step, before.as_ref().map(|b| &b.1)),
            (before, Some(policy)) => {
                let mut helm =
                    before.map_or_else(|| Helm::new(policy, instance, run.seed), |b| b.1);
                helm.steer(policy, instance, run.seed, report);
                Some(helm)
            }
        };
        let is_steered = helm.is_some();
        let mut held = run.config.clone();
        let values = helm.as_mut().map_or(&mut held, |helm| &mut helm.values);
        let pins = &self.claims[run.id.0].pins;
        if !pins.is_empty() {
            self.record.space.pin(values, pins);
        }
        let space = policy.as_ref().map_or(&self.record.space, |policy| policy.space());
        let moved = space.dynamic().filter(|_| is_steered || !run.pinned.is_empty());
        let sent: Config =
            moved.filter_map(|(name, _)| Some((name.clone(), values.get(name)?.clone()))).collect();
        held.extend(sent.clone());
        if let Some(helm) = helm.filter(|_| !run.state.has_ended()) {
            let claim = &mut self.claims[run.id.0];
            claim.helm = Some((request.clone(), helm).into());
            if space.dynamic().any(|(_, parameter)| parameter.max_change.is_some()) {
                let record = Record::Run(self.history.runs[run.id.0].clone(), claim.clone());
                self.write_quietly(record, turn);
            }
        }
        (held, sent)
    }

    pub fn end(&mut self, id: RunId, ending: Ending, turn: &mut Turn) -> Result<Reply, Refusal> {
        let before = self.history.runs[id.0].clone();
        let after = self.concluded(id, &ending);
        let given = if let Ending::Finished { score, .. } = ending { Some(score) } else { None };
        if before.state == RunState::Stopped {
            if before.score.is_none() && after.score.is_some() {
                self.change_run(id, turn, |run| {
                    (run.score, run.reward) = (after.score, after.reward)
                });
            }
            return Ok(Reply::Done {});
        }
        let given = given.filter(|score| score.is_finite());
        if (after.state, given) == (before.state, self.claims[id.0].given) {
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
        self.claims[id.0].given = given;
        self.change_run(id, turn, |run| {
            *run = Run { surplus: run.surplus, ended: run.ended, ..after }
        });
        Ok(Reply::Done {})
    }

    pub fn expire_leases(&mut self, turn: &mut Turn) {
        let lease = self.record.spec.lease;
        let silent = self.heard.iter().filter(|(_, heard)| turn.now.steady - **heard > lease);
        for id in silent.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.leave(id, RunState::Lost, format!("its worker was silent for {lease} s"), turn);
        }
    }

    pub fn undelivered(&mut self, handle: &RunHandle, turn: &mut Turn) {
        if self.heard.contains_key(&handle.id) && self.claims[handle.id.0].key == handle.key {
            // A run with a past may have a checkpoint, so it goes on waiting for a worker.
            let state = if self.claims[handle.id.0].resumed {
                RunState::Interrupted
            } else {
                RunState::Lost
            };
            self.leave(handle.id, state, "its worker left before it could start".into(), turn);
        }
    }

    fn leave(&mut self, id: RunId, state: RunState, cause: String, turn: &mut Turn) {
        tracing::info!(study = self.name(), run = id.0, cause, "run {state}");
        self.change_run(id, turn, |run| (run.state, run.cause) = (state, Some(cause)));
    }
}
