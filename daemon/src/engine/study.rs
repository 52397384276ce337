//! One study's state in memory, and the few ways in which it changes.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use dacd_policies::{Advice, Policy};
use dacd_protocol::{Call, Refusal, Reply, Request, RequestId};
use dacd_study::{
    History, Instances, Intervened, Invalid, Phase, PolicyId, Run, RunId, RunState, require,
};

use super::dispatch::Waiter;
use super::heritage::Heritage;
use super::meter::Meter;
use super::record::{Claim, Record, Round, StudyRecord, Write};
use super::{Effect, Inquiry, Time, Turn};

/// Counts of runs, kept up to date so that no request has to scan the history.
#[derive(Debug, Default)]
pub(super) struct Tally {
    /// Runs ever handed out, deployments aside.
    pub issued: u64,
    /// Finished search runs.
    pub searched: u64,
    /// Runs that take up budget: all, those that are running, and those that failed.
    pub spent: u64,
    pub running: u64,
    pub failed: u64,
    /// Those of the current round, by phase; confirmation runs by arm.
    pub search: u64,
    pub control: u64,
    pub fixed: u64,
    pub steered: u64,
}

impl Tally {
    fn count(&mut self, run: &Run, round: usize, sign: i64) {
        let spends = run.spends_budget();
        let current = |phase| spends && run.round == Some(round) && run.phase == phase;
        for (counter, applies) in [
            (&mut self.issued, run.phase != Phase::Deploy),
            (
                &mut self.searched,
                run.phase == Phase::Search && (run.state.is_finished() || run.forecast.is_some()),
            ),
            (&mut self.spent, spends),
            (&mut self.running, spends && run.state == RunState::Running),
            (&mut self.failed, spends && run.state == RunState::Failed),
            (&mut self.search, current(Phase::Search)),
            (&mut self.control, current(Phase::Control)),
            (&mut self.fixed, current(Phase::Confirm) && run.policy.is_none()),
            (&mut self.steered, current(Phase::Confirm) && run.policy.is_some()),
        ] {
            *counter = counter.saturating_add_signed(sign * i64::from(applies));
        }
    }
}

#[derive(Debug)]
pub(super) struct Study {
    /// Tells it from a deleted study of its name, whose jobs may still be at work.
    pub serial: u64,
    pub record: StudyRecord,
    /// Its spaces and direction follow the record's.
    pub history: History,
    /// The spec's, to share with jobs.
    pub instances: Arc<Instances>,
    pub heritage: Option<Heritage>,
    pub policies: Vec<Arc<Policy>>,
    /// One for each run.
    pub claims: Vec<Claim>,
    /// The run that each starting request got.
    pub started: HashMap<RequestId, RunId>,
    /// When each running run was last heard from.
    pub heard: BTreeMap<RunId, f64>,
    /// The runs that wait to be resumed.
    pub interrupted: BTreeSet<RunId>,
    /// Changes by hand, each with the request that made it.
    pub interventions: Vec<(RequestId, Intervened)>,
    pub tally: Tally,
    pub meter: Option<Meter>,
    /// How many configurations the declared space has, if they can be counted.
    pub combinations: Option<u64>,
    /// What the members of a population should try, and whether there has been news since.
    pub advice: Advice,
    pub is_advice_stale: bool,
    /// Workers that asked for a run, oldest first.
    pub waiters: VecDeque<Waiter>,
    /// Whether a job is working out the next step. Steps are taken one at a time, each seeing
    /// the last, so parallel workers never get the same proposal.
    pub busy: bool,
    /// Whether anything happened that could allow a next step.
    pub stirred: bool,
    /// Rises when the spec or the bounds change, which outdates the jobs under way.
    pub revision: u64,
}

impl Study {
    pub fn new(record: StudyRecord, serial: u64) -> Result<Self, Invalid> {
        require!(record.first_valid_round < record.rounds.len(), "one of its rounds is missing");
        let history = History::of(&record.spec, record.space.clone(), Vec::new())?;
        Ok(Self {
            instances: record.spec.instances.clone().into(),
            combinations: dacd_search::combinations(&history.declared),
            heritage: None,
            serial,
            interventions: Vec::new(),
            record,
            history,
            policies: Vec::new(),
            claims: Vec::new(),
            started: HashMap::new(),
            heard: BTreeMap::new(),
            interrupted: BTreeSet::new(),
            tally: Tally::default(),
            meter: None,
            advice: Advice::default(),
            is_advice_stale: false,
            waiters: VecDeque::new(),
            busy: false,
            stirred: true,
            revision: 0,
        })
    }

    /// Takes in a stored record. Those of each kind come once each, in the order of their ids.
    pub fn restore(&mut self, record: Record) -> Result<(), String> {
        let policies = self.policies.len();
        match record {
            Record::Policy(id, policy) if id.0 == policies => self.policies.push(policy),
            Record::Variant(id, base, variant) if id.0 == policies && base.0 < policies => {
                self.policies.push(self.policies[base.0].with(variant).into());
            }
            Record::Run(run, claim) if run.id.0 == self.claims.len() => self.push_run(run, claim),
            Record::Intervention(index, id, made) if index == self.interventions.len() => {
                self.interventions.push((id, made));
            }
            _ => return Err("its records have a gap".into()),
        }
        Ok(())
    }

    pub fn finish_restoring(&mut self, now: Time) -> Result<(), &'static str> {
        let of_rounds = self.record.rounds.iter().flat_map(|round| [round.start, round.policy]);
        let mut used = self.history.runs.iter().map(|run| run.policy).chain(of_rounds).flatten();
        if used.any(|id| id.0 >= self.policies.len()) {
            return Err("one of its policies is missing");
        }
        let in_state = |state| self.history.runs.iter().filter(move |run| run.state == state);
        self.heard = in_state(RunState::Running).map(|run| (run.id, now.steady)).collect();
        self.interrupted = in_state(RunState::Interrupted).map(|run| run.id).collect();
        self.meter = self.measure(&self.record.spec, now.wall);
        Ok(())
    }

    pub fn call(&mut self, inquiry: Inquiry, turn: &mut Turn) -> Result<Option<Reply>, Refusal> {
        let Inquiry { ticket, caller, call: Call { version, id, request } } = inquiry;
        let reply = match request {
            Request::Open { spec, update } => self.open(*spec, update, turn),
            Request::Start { .. } => return Ok(self.start(ticket, id, caller, turn)),
            Request::Resume { run, .. } => self.resume(run, id, &caller, turn),
            Request::Report { run, report } => {
                self.hear(&run, &caller, turn).and_then(|run| self.report(run, id, report, turn))
            }
            Request::Heartbeat { run } => self.hear(&run, &caller, turn).map(|_| Reply::Done {}),
            Request::Checkpointed { run, name } => {
                self.hear(&run, &caller, turn).and_then(|run| self.checkpointed(run, &name, turn))
            }
            Request::Undo { parameter, .. } => self.undo(parameter.as_deref(), id, turn),
            Request::End { run, ending } => {
                self.hear(&run, &caller, turn).and_then(|run| self.end(run, ending, turn))
            }
            Request::Intervene { action, .. } => self.intervene(action, id, &caller, turn),
            request => {
                let call = Call { version, id, request };
                return self.query(Inquiry { ticket, caller, call }, turn);
            }
        };
        reply.map(Some)
    }

    pub fn name(&self) -> &str {
        &self.record.spec.name
    }

    pub fn round_index(&self) -> usize {
        self.record.rounds.len() - 1
    }

    pub fn round(&self) -> &Round {
        &self.record.rounds[self.round_index()]
    }

    pub fn round_mut(&mut self) -> &mut Round {
        let index = self.round_index();
        &mut self.record.rounds[index]
    }

    pub fn begin_round(&mut self) {
        self.record.rounds.push(Round::new(&self.record.spec));
        self.advice = Advice::default();
        self.tally = Tally { search: 0, control: 0, fixed: 0, steered: 0, ..self.tally };
    }

    /// Stores a record whose change could allow a next step.
    pub fn write(&mut self, record: Record, turn: &mut Turn) {
        self.stirred = true;
        self.write_quietly(record, turn);
    }

    /// Stores a record without looking for a next step, which can mean reading the history.
    pub fn write_quietly(&self, record: Record, turn: &mut Turn) {
        turn.effects.push(Effect::Write(Write::Record(self.name().into(), record)));
    }

    /// Stores the study's record after a change to it.
    pub fn save(&mut self, turn: &mut Turn) {
        self.history.space = self.record.space.clone();
        self.write(Record::Study(Box::new(self.record.clone())), turn);
    }

    pub fn add_policy(&mut self, policy: Policy, turn: &mut Turn) -> PolicyId {
        let (id, policy) = (PolicyId(self.policies.len()), Arc::new(policy));
        let variant = |base: PolicyId| {
            Some(Record::Variant(id, base, policy.variant_of(&self.policies[base.0])?))
        };
        let variant = self.round().start.and_then(variant);
        self.policies.push(policy.clone());
        self.write(variant.unwrap_or(Record::Policy(id, policy)), turn);
        id
    }

    fn push_run(&mut self, run: Arc<Run>, claim: Claim) {
        self.tally.count(&run, self.round_index(), 1);
        self.started.insert(claim.key.clone(), run.id);
        self.claims.push(claim);
        self.history.runs.push(run);
    }

    pub fn add_run(&mut self, run: Run, claim: Claim, turn: &mut Turn) {
        let id = run.id;
        self.push_run(Arc::new(run), claim);
        self.save_run(id, turn);
    }

    pub fn change_run(&mut self, id: RunId, turn: &mut Turn, change: impl FnOnce(&mut Run)) {
        let round = self.round_index();
        let run = Arc::make_mut(&mut self.history.runs[id.0]);
        self.tally.count(run, round, -1);
        change(run);
        run.ended = (run.state != RunState::Running).then(|| run.ended.unwrap_or(turn.now.wall));
        self.tally.count(run, round, 1);
        self.save_run(id, turn);
    }

    pub fn save_run(&mut self, id: RunId, turn: &mut Turn) {
        let run = self.history.runs[id.0].clone();
        if run.state.has_ended() {
            let claim = &mut self.claims[id.0];
            (claim.helm, claim.trail, claim.halt, claim.errand) = Default::default();
        }
        match run.state {
            RunState::Running => Some(*self.heard.entry(id).or_insert(turn.now.steady)),
            _ => self.heard.remove(&id),
        };
        match run.state {
            RunState::Interrupted => self.interrupted.insert(id),
            _ => self.interrupted.remove(&id),
        };
        self.write(Record::Run(run, self.claims[id.0].clone()), turn);
    }
}
