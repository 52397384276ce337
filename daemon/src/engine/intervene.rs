//! Changes made by hand: pausing and extending a study, and stopping or pinning its runs.

use dacd_protocol::{Refusal, RefusalKind, Reply, RequestId, Stage};
use dacd_study::{Config, Intervened, Intervention, Phase, Run, RunId, RunState, limits, require};

use super::record::{Queued, Record, Round};
use super::study::Study;
use super::{Caller, Turn};

impl Study {
    pub fn intervene(
        &mut self,
        action: Intervention,
        id: RequestId,
        caller: &Caller,
        turn: &mut Turn,
    ) -> Result<Reply, Refusal> {
        if let Some((_, made)) = self.interventions.iter().rfind(|(made_by, _)| *made_by == id) {
            return Ok(Reply::Intervened(made.clone()));
        }
        let runs = match &action {
            Intervention::Pause {} | Intervention::Unpause {} => {
                self.record.paused = action == Intervention::Pause {};
                self.save(turn);
                Vec::new()
            }
            Intervention::Extend { runs } => self.extend(*runs, turn).map(|()| Vec::new())?,
            Intervention::Enqueue { values } => self.enqueue(values, turn).map(|()| Vec::new())?,
            Intervention::Stop { run } => self.stop(*run, turn)?,
            Intervention::Pin { run, values } => self.pin(*run, values, turn)?,
            Intervention::Unpin { run } => self.unpin(*run, turn)?,
        };
        let what = serde_json::json!(action);
        tracing::info!(study = self.name(), action = %what, key = caller.key, "changed by hand");
        let made = Intervened { action, runs, at: turn.now.wall, key: caller.key.clone() };
        self.write(Record::Intervention(self.interventions.len(), id.clone(), made.clone()), turn);
        self.interventions.push((id, made.clone()));
        Ok(Reply::Intervened(made))
    }

    fn extend(&mut self, runs: u64, turn: &mut Turn) -> Result<(), Refusal> {
        require!(self.record.spec.runs > 0, "its budget is not in runs; update `budget` instead");
        let room = limits::RUNS - self.record.spec.runs;
        require!((1..=room).contains(&runs), "runs: {runs} is not between 1 and {room}");
        self.record.spec.runs += runs;
        self.take_up_budget();
        self.save(turn);
        Ok(())
    }

    fn enqueue(&mut self, values: &Config, turn: &mut Turn) -> Result<(), Refusal> {
        let values = self.record.space.triable(values)?;
        let has_ended = |id: &RunId| self.history.runs[id.0].state.has_ended();
        let mut queue = self.record.queue.clone();
        queue.retain(|queued| !queued.runs.iter().any(has_ended));
        require!(
            queue.len() < limits::QUEUE,
            "{} configurations wait, which is the limit",
            limits::QUEUE
        );
        queue.push(Queued { values, runs: Vec::new() });
        (self.record.queue, self.revision) = (queue, self.revision + 1);
        self.save(turn);
        Ok(())
    }

    /// The first of the queue that is still to be tried. A lost run is made up for, once.
    pub fn next_in_queue(&self) -> Option<(usize, Config)> {
        let is_lost = |id: &RunId| self.history.runs[id.0].state == RunState::Lost;
        let waits = |queued: &Queued| queued.runs.len() < 2 && queued.runs.iter().all(is_lost);
        let mut waiting = self.record.queue.iter().enumerate().filter(|(_, queued)| waits(queued));
        waiting.find_map(|(place, queued)| {
            Some((place, self.record.space.triable(&queued.values).ok()?))
        })
    }

    /// Gives a raised budget to the current round. Once that has only its confirmation left, the
    /// budget goes to a round after it.
    pub fn take_up_budget(&mut self) {
        let Round { stage, start, .. } = *self.round();
        if stage == Stage::Search || stage == Stage::Control && start.is_some() {
            let (until, budget) = (self.record.spec.most_runs(), self.record.spec.budget);
            (self.round_mut().until, self.round_mut().budget) = (until, budget);
        }
    }

    /// The run that was named, or else all that are training.
    fn chosen(&self, run: Option<RunId>) -> Result<Vec<RunId>, Refusal> {
        let conflict = |message| Err(RefusalKind::Conflict.because(message));
        match run.map(|id| self.run(id)).transpose()? {
            Some(run) if run.state.has_ended() => {
                conflict(format!("run {} is {} already", run.id, run.state))
            }
            Some(run) => Ok(vec![run.id]),
            None if self.heard.is_empty() => {
                conflict(format!("no run of {:?} is training just now", self.name()))
            }
            None => Ok(self.heard.keys().copied().collect()),
        }
    }

    fn stop(&mut self, run: Option<RunId>, turn: &mut Turn) -> Result<Vec<RunId>, Refusal> {
        let runs = self.chosen(run)?;
        for &id in &runs {
            let curve = self.claims[id.0].trail.as_ref().map(|trail| trail.brief());
            self.change_run(id, turn, |run| {
                run.curve = curve.unwrap_or_default();
                // One that was lost or interrupted has given its place in the budget back already.
                run.surplus |= run.state != RunState::Running || run.phase == Phase::Confirm;
                (run.state, run.cause) = (RunState::Stopped, Some("it was stopped by hand".into()));
            });
        }
        Ok(runs)
    }

    fn pin(
        &mut self,
        run: Option<RunId>,
        values: &Config,
        turn: &mut Turn,
    ) -> Result<Vec<RunId>, Refusal> {
        let (values, runs) = (self.record.space.pinnable(values)?, self.chosen(run)?);
        let pins_of = |id: RunId| {
            let (Run { config, .. }, mut pins) = (self.run(id)?, self.claims[id.0].pins.clone());
            require!(
                self.record.space.allows(config),
                "run {id} started before the study's space changed, so it cannot be pinned"
            );
            pins.extend(values.clone());
            let (space, mut config) = (&self.record.space, config.clone());
            space.pin(&mut config, &pins);
            require!(
                space.ordered(&config),
                "in run {id}, that would break a constraint ({})",
                space.constraints().join(", ")
            );
            Ok(pins)
        };
        let all: Vec<_> = runs.iter().map(|&id| pins_of(id)).collect::<Result<_, Refusal>>()?;
        for (&id, pins) in runs.iter().zip(all) {
            self.claims[id.0].pins = pins;
            self.change_run(id, turn, |run| {
                run.pinned.extend(values.clone());
                run.surplus |= run.phase == Phase::Confirm;
            });
        }
        Ok(runs)
    }

    fn unpin(&mut self, run: Option<RunId>, turn: &mut Turn) -> Result<Vec<RunId>, Refusal> {
        let mut runs = self.chosen(run)?;
        runs.retain(|id| !self.claims[id.0].pins.is_empty());
        if runs.is_empty() {
            return Err(RefusalKind::Conflict.because("no value is pinned there"));
        }
        for &id in &runs {
            self.claims[id.0].pins.clear();
            self.save_run(id, turn);
        }
        Ok(runs)
    }
}
