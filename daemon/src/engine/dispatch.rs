//! Carrying out the plan: starting jobs, taking in their results, and handing runs to workers.

use dacd_models::stream;
use dacd_policies::{Helm, Proposed, is_member};
use dacd_protocol::{Assignment, Refusal, Reply, RequestId, RunHandle, Stage};
use dacd_search::Sample;
use dacd_study::{
    Config, Invalid, Mover, Phase, PolicyId, Run, RunId, RunState, SEED_BITS, limits,
};
use rand::RngExt;

use super::job::{Finished, Output, Purpose, Stream};
use super::plan::{Next, Step};
use super::record::{Claim, Round};
use super::study::Study;
use super::{Caller, Ticket, Turn};

/// Seconds a worker's request waits for a run before the worker is told to ask again. It is
/// short so that few runs go to workers that have died meanwhile.
const PATIENCE: f64 = 1.0;

/// A worker that asked for a run.
#[derive(Debug, Clone)]
pub(super) struct Waiter {
    ticket: Ticket,
    key: RequestId,
    caller: Caller,
    since: f64,
}

impl Study {
    pub fn start(
        &mut self,
        ticket: Ticket,
        key: RequestId,
        caller: Caller,
        turn: &mut Turn,
    ) -> Option<Reply> {
        let repeat = self.repeat(&key);
        if repeat.is_none() && self.tally.issued >= limits::STARTS {
            let message = format!(
                "{:?} has started {} runs, which is the limit",
                self.name(),
                limits::STARTS
            );
            return Some(Reply::Error(Invalid(message).into()));
        }
        if repeat.is_none() {
            self.waiters.push_back(Waiter { ticket, key, caller, since: turn.now.steady });
            self.stirred = true;
        }
        repeat
    }

    /// The run that this request got before. If that was left, the worker never had it.
    pub fn repeat(&self, key: &RequestId) -> Option<Reply> {
        let id = *self.started.get(key)?;
        let is_left =
            matches!(self.history.runs[id.0].state, RunState::Lost | RunState::Interrupted);
        (!is_left).then(|| self.assignment(id))
    }

    /// Takes every step that is possible now.
    pub fn advance(&mut self, turn: &mut Turn) {
        while !self.busy && std::mem::take(&mut self.stirred) {
            self.meter = self.measure(&self.record.spec, turn.now.wall);
            let wanted = !self.waiters.is_empty() && !self.record.paused;
            match self.next() {
                Next::Work(Step::Sample | Step::Propose) | Next::Confirm { .. } if !wanted => {}
                Next::Work(Step::Sample | Step::Propose) | Next::Confirm { .. }
                    if let Some(id) = self.resumable() =>
                {
                    self.serve_waiter(turn, |study, key, caller, turn| {
                        study.resume(id, key, caller, turn)
                    });
                }
                Next::Work(step) => self.work(step, turn),
                Next::Confirm { steered } => {
                    let policy = self.round().policy.filter(|_| steered);
                    self.hand_out(Phase::Confirm, self.incumbent_config(), policy, None, turn);
                }
                Next::CloseRound => {
                    self.round_mut().confirmation = self.judge();
                    self.enter(Stage::Done, turn);
                }
                Next::BeginRound => {
                    self.begin_round();
                    let mut stage = Stage::Search;
                    if let Some(standing) = self.standing_round().filter(|_| self.only_confirms()) {
                        let (Round { until, budget, .. }, planned) =
                            (self.round().clone(), self.unspent());
                        *self.round_mut() = Round {
                            until,
                            budget,
                            planned,
                            confirmation: None,
                            ..standing.clone()
                        };
                        stage = Stage::Confirm;
                    }
                    self.enter(stage, turn);
                }
                Next::Wait => {}
                Next::Over => self.dismiss(Ok(Reply::Over {}), turn),
            }
        }
    }

    pub fn expire_waiters(&mut self, turn: &mut Turn) {
        // While a job is at work, its run may be moments away.
        if self.busy {
            return;
        }
        let now = turn.now.steady;
        while let Some(waiter) = self.waiters.pop_front_if(|waiter| now - waiter.since >= PATIENCE)
        {
            turn.reply(waiter.ticket, Ok(Reply::Wait {}));
        }
    }

    pub fn dismiss(&mut self, reply: Result<Reply, Refusal>, turn: &mut Turn) {
        self.waiters.drain(..).for_each(|waiter| turn.reply(waiter.ticket, reply.clone()));
    }

    fn enter(&mut self, stage: Stage, turn: &mut Turn) {
        tracing::info!(study = self.name(), phase = %stage, "phase entered");
        self.round_mut().stage = stage;
        self.save(turn);
    }

    fn incumbent_config(&self) -> Config {
        self.round().best.as_ref().map(|best| best.config.clone()).unwrap_or_default()
    }

    pub fn job_finished(&mut self, finished: Finished, turn: &mut Turn) {
        let current = finished.revision == self.revision;
        let step = match finished.purpose {
            Purpose::Step(step) => step,
            Purpose::Query(inquiry) => {
                return self.query_finished(*inquiry, finished.result, current, turn);
            }
        };
        (self.busy, self.stirred) = (false, true);
        // A lost run may have come back, the spec changed or a pause begun while the job was at work.
        let is_held = self.record.paused && matches!(step, Step::Sample | Step::Propose);
        if !current || is_held || self.next() != Next::Work(step) {
            return;
        }
        match finished.result {
            Ok(output) => self.take(step, output, turn),
            Err(refusal) => {
                // The next request tries again.
                self.stirred = false;
                self.dismiss(Err(refusal), turn);
            }
        }
    }

    fn take(&mut self, step: Step, output: Output, turn: &mut Turn) {
        match (step, output) {
            (Step::Sample, Output::Sample(Some(Sample { config, repeats }), queued)) => {
                let id = RunId(self.history.runs.len());
                self.hand_out(Phase::Search, config, None, repeats, turn);
                if let Some(place) = queued.filter(|_| self.history.runs.len() > id.0) {
                    self.record.queue[place].runs.push(id);
                    self.save(turn);
                }
            }
            (Step::Sample, Output::Sample(None, _)) => {
                self.round_mut().enough = Some(self.tally.search);
                self.save(turn);
            }
            (Step::Advise, Output::Advice(advice)) => {
                (self.advice, self.is_advice_stale) = (advice, false)
            }
            (Step::Aim, Output::Incumbent(best, _)) => {
                self.round_mut().aimed_at = self.tally.searched;
                if best.is_some_and(|best| self.reaches_target(best.score)) {
                    self.round_mut().is_on_target = true;
                    self.round_mut().enough = Some(self.tally.search);
                }
                self.save(turn);
            }
            (Step::Propose, Output::Proposed(proposed)) => {
                let (config, policy) = match proposed {
                    Proposed::New(policy) => {
                        (self.incumbent_config(), Some(self.add_policy(*policy, turn)))
                    }
                    Proposed::Again(id) => (self.incumbent_config(), Some(id)),
                    Proposed::Member(config, advice) => {
                        (self.advice, self.is_advice_stale) = (advice, false);
                        (config, None)
                    }
                };
                self.hand_out(Phase::Control, config, policy, None, turn);
            }
            (Step::Refine, Output::Proposals(proposals, searched)) => {
                self.record.refined_at = searched;
                self.move_bounds(proposals, Mover::Daemon);
                self.save(turn);
            }
            (Step::Review, Output::Enough(is_enough)) => {
                self.round_mut().reviews += 1;
                self.round_mut().enough = is_enough.then_some(self.tally.search);
                self.save(turn);
            }
            (Step::CloseSearch, Output::Incumbent(best, start)) => {
                // What could not be confirmed does not replace what was.
                let outranked = self.is_too_small()
                    && self.standing_round().is_some_and(|round| round.confirmation.is_some());
                let (best, start) = if outranked { (None, None) } else { (best, start) };
                let start = start.filter(|_| !self.round().is_on_target);
                let stage = if best.is_some() { Stage::Control } else { Stage::Done };
                self.round_mut().start = start.map(|start| self.add_policy(start, turn));
                self.round_mut().best = best;
                self.enter(stage, turn);
            }
            (Step::CloseControl, Output::Policy(policy)) => {
                self.round_mut().planned = self.confirmation_size();
                // A policy that cannot be confirmed would only hide the last one that was.
                let policy = policy.filter(|_| self.round().planned > 0);
                self.round_mut().policy = policy.map(|policy| self.add_policy(policy, turn));
                self.enter(Stage::Confirm, turn);
            }
            (step, output) => unreachable!("{step:?} gave {output:?}"),
        }
    }

    fn hand_out(
        &mut self,
        phase: Phase,
        config: Config,
        policy: Option<PolicyId>,
        repeats: Option<RunId>,
        turn: &mut Turn,
    ) {
        let seed = run_seed(self.record.spec.seed, self.tally.issued);
        let instance = self.next_instance(phase, policy.is_some());
        let run = Run { phase, policy, instance, repeats, ..self.next_run(seed, config) };
        self.serve_waiter(turn, |study, key, caller, turn| {
            Ok(study.begin_run(run, key, caller, turn))
        });
    }

    /// Answers the worker that has waited longest, and any repeats of its request.
    fn serve_waiter(
        &mut self,
        turn: &mut Turn,
        give: impl FnOnce(&mut Self, RequestId, &Caller, &mut Turn) -> Result<Reply, Refusal>,
    ) {
        let Some(Waiter { key, caller, .. }) = self.waiters.front().cloned() else { return };
        let reply = give(self, key.clone(), &caller, turn);
        for waiter in self.waiters.iter().filter(|waiter| waiter.key == key) {
            turn.reply(waiter.ticket, reply.clone());
        }
        self.waiters.retain(|waiter| waiter.key != key);
    }

    /// A run with the next id, to be filled in and [begun](Self::begin_run).
    pub fn next_run(&self, seed: u64, config: Config) -> Run {
        Run {
            round: Some(self.round_index()),
            ..Run::new(RunId(self.history.runs.len()), seed, config)
        }
    }

    pub fn begin_run(
        &mut self,
        mut run: Run,
        key: RequestId,
        caller: &Caller,
        turn: &mut Turn,
    ) -> Reply {
        let Run { id, phase, seed, .. } = run;
        if let Some(policy) = run.policy {
            let instance = self.instance(run.instance.as_deref());
            run.config = Helm::new(&self.policies[policy.0], instance, seed).values;
        }
        tracing::debug!(study = self.name(), run = id.0, %phase, seed, "run started");
        self.add_run(Run { started: turn.now.wall, ..run }, Claim::new(key, caller, false), turn);
        self.assignment(id)
    }

    pub fn assignment(&self, id: RunId) -> Reply {
        let (run, spec) = (&self.history.runs[id.0], &self.record.spec);
        let instance = self.instance(run.instance.as_deref());
        Reply::Run(Assignment {
            run: RunHandle { study: spec.name.clone(), id, key: self.claims[id.0].key.clone() },
            phase: run.phase,
            seed: run.seed,
            instance: run.instance.clone(),
            features: instance.features.clone(),
            policy: run.policy,
            config: run.config.clone(),
            dynamic: self.record.space.dynamic().map(|(name, _)| name.clone()).collect(),
            member: is_member(run),
            resumed: self.claims[id.0].resumed,
            steps: instance.steps.or(spec.steps),
            lease: spec.lease,
        })
    }
}

/// The seed of a study's `ordinal`th run. Every step here is a bijection on 31 bits, so no seed
/// comes twice, and no test seed was ever tuned on.
fn run_seed(study_seed: u64, ordinal: u64) -> u64 {
    let mut keys = stream(study_seed, Stream::Seeds.index());
    (0..3).fold(ordinal, |seed, _| {
        let [offset, factor]: [u64; 2] = keys.random();
        let mixed = seed.wrapping_add(offset).wrapping_mul(factor | 1) % (1 << SEED_BITS);
        mixed ^ (mixed >> 15)
    })
}
