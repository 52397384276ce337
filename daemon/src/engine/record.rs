//! What the engine needs to have stored. A change here is a change of the storage format.

use std::sync::Arc;

use dacd_policies::{Helm, Policy, Variant};
use dacd_protocol::{RequestId, Stage};
use dacd_search::Halt;
use dacd_study::{
    Aggregate, Best, BoundChange, Budget, Config, Confirmation, Direction, Exchange, Intervened,
    Invalid, PolicyId, Proposal, Run, RunId, Space, Spec, Trail,
};
use serde::{Deserialize, Serialize};

use super::Caller;
use super::population::Errand;

/// Something to store for a study.
#[derive(Debug, Clone)]
pub enum Write {
    /// Replaces the record of the same thing. [`Engine::restore`](super::Engine::restore) needs these.
    Record(String, Record),
    /// Adds a report, unless that request's is there already. Only an [`Archive`](super::Archive)
    /// reads these, so they cost nothing at start-up.
    Exchange(String, RunId, RequestId, Exchange),
    /// Drops a run's reports from a step on, because it has gone back to a checkpoint before them.
    Rewind(String, RunId, u64),
    /// Drops all that is stored for a study.
    Delete(String),
}

/// Part of a study's state.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    /// All but its policies and runs.
    Study(Box<StudyRecord>),
    /// One policy, which never changes.
    Policy(PolicyId, Arc<Policy>),
    /// One policy, as a variant of an earlier one.
    Variant(PolicyId, PolicyId, Variant),
    /// One run.
    Run(Arc<Run>, Claim),
    /// A change by hand: its number, and the request that made it.
    Intervention(usize, RequestId, Intervened),
}

impl Record {
    /// Its kind and its id. A study's records are restored in this order.
    pub fn place(&self) -> (u8, usize) {
        match self {
            Self::Study(_) => (0, 0),
            Self::Policy(id, _) | Self::Variant(id, ..) => (1, id.0),
            Self::Run(run, _) => (2, run.id.0),
            Self::Intervention(index, ..) => (3, *index),
        }
    }
}

/// What ties a run to its worker.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Claim {
    /// The request that started it.
    pub(super) key: RequestId,
    /// The name of the key that this came with; none on a local socket.
    pub(super) owner: Option<String>,
    /// The values that are pinned now.
    pub(super) pins: Config,
    /// The step of the report that its `applied` values last came from.
    pub(super) applied_at: u64,
    /// Whether another worker had the run before.
    pub(super) resumed: bool,
    /// Whether it is yet to say, by its first report, where it resumes.
    pub(super) rewind_is_due: bool,
    /// What its policy remembers of it, with the report that this came from. It is stored at
    /// every report only where a cap on change depends on it.
    pub(super) helm: Option<Box<(RequestId, Helm)>>,
    /// Its scores so far. They are stored at every report only where its cost depends on them.
    pub(super) trail: Option<Box<Trail>>,
    /// Why it has been told to stop.
    pub(super) halt: Option<Box<Halt>>,
    pub(super) errand: Option<Box<Errand>>,
    /// The score that it finished with, by which a repeat of that is known.
    pub(super) given: Option<f64>,
}

impl Claim {
    pub(super) fn new(key: RequestId, caller: &Caller, resumed: bool) -> Self {
        let (owner, rewind_is_due) = (caller.key.clone(), resumed);
        let (pins, applied_at, helm, trail, halt, errand, given) = Default::default();
        Self {
            key,
            owner,
            pins,
            applied_at,
            resumed,
            rewind_is_due,
            helm,
            trail,
            halt,
            errand,
            given,
        }
    }
}

/// A study, less its policies and runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StudyRecord {
    /// The spec first declared, with which workers can always join.
    pub(super) first: Spec,
    /// The spec in force.
    pub(super) spec: Spec,
    /// That spec's budget before any extension by hand, with which workers can join too.
    pub(super) declared_runs: u64,
    /// When, in seconds since 1970.
    pub(super) created: f64,
    pub(super) paused: bool,
    /// Its space, with refined bounds.
    pub(super) space: Space,
    pub(super) changes: Vec<BoundChange>,
    /// How many search runs had finished at the last automatic refinement.
    pub(super) refined_at: u64,
    /// The last refinement asked for, kept to answer a repeat of the request.
    pub(super) last_applied: Option<(RequestId, Vec<Proposal>)>,
    /// What the search was asked to try, oldest first.
    pub(super) queue: Vec<Queued>,
    /// Never empty.
    pub(super) rounds: Vec<Round>,
    /// Earlier rounds had another space or direction, so their conclusions no longer hold.
    pub(super) first_valid_round: usize,
    pub(super) bequest: Option<Bequest>,
}

/// Values that a user wants tried.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Queued {
    pub values: Config,
    /// The runs that have had them.
    pub runs: Vec<RunId>,
}

/// What a study got from the one that its spec starts from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Bequest {
    pub runs: Vec<RunId>,
    pub policy: Option<PolicyId>,
    /// Which way their scores are better.
    pub direction: Direction,
    /// How the seeds of one configuration were summed up.
    pub aggregate: Aggregate,
}

impl StudyRecord {
    pub(super) fn new(spec: &Spec, created: f64) -> Result<Self, Invalid> {
        Ok(Self {
            space: spec.check()?,
            first: spec.clone(),
            spec: spec.clone(),
            declared_runs: spec.runs,
            created,
            paused: false,
            changes: Vec::new(),
            refined_at: 0,
            last_applied: None,
            queue: Vec::new(),
            rounds: vec![Round::new(spec)],
            first_valid_round: 0,
            bequest: None,
        })
    }
}

/// One pass through the phases.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Round {
    /// It may start runs until the study has spent this many.
    pub until: u64,
    /// The other budgets that it has.
    pub budget: Budget,
    pub stage: Stage,
    /// How many times its search has been asked whether it is still worth its runs.
    pub reviews: u64,
    /// The runs at which its search was cut short.
    pub enough: Option<u64>,
    /// How many search runs had finished when the incumbent was last held against the target.
    pub aimed_at: u64,
    /// Whether it has reached the target.
    pub is_on_target: bool,
    /// The incumbent, from the end of the search on.
    pub best: Option<Best>,
    /// The policy that holds the incumbent, if any parameter is dynamic.
    pub start: Option<PolicyId>,
    /// The recommended policy, from the end of the control phase on.
    pub policy: Option<PolicyId>,
    /// The size of the confirmation, fixed when it opens.
    pub planned: u64,
    /// Its result, once it has ended.
    pub confirmation: Option<Confirmation>,
}

impl Round {
    pub fn new(spec: &Spec) -> Self {
        let stage = Stage::Search;
        Self {
            until: spec.most_runs(),
            budget: spec.budget,
            aimed_at: 0,
            is_on_target: false,
            stage,
            reviews: 0,
            enough: None,
            best: None,
            start: None,
            policy: None,
            planned: 0,
            confirmation: None,
        }
    }
}
