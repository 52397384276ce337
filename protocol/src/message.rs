//! Calls and their answers.

use dacd_policies::Policy;
use dacd_study::{
    Checkpoint, Config, Exchange, Explanation, Intervened, Invalid, Metrics, Phase, PolicyId,
    Proposal, Run, RunId, Schedule, Version,
};
use serde::{Deserialize, Serialize};

use crate::{Key, Overview, Page, PublicKey, Reported, Request, Status, Summary, Terms};

/// The protocol's version. Every call names it.
pub const VERSION: u32 = 1;

/// Names a request, uniquely across clients. Sending it again has no second effect.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RequestId(String);

impl RequestId {
    /// The longest id.
    pub const MOST_BYTES: usize = 64;

    /// The id of a client's `sequence`th request. `client` is a random number.
    pub fn new(client: u64, sequence: u64) -> Self {
        Self(format!("{client:016x}{sequence:012x}"))
    }

    /// The id as it travels.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for RequestId {
    type Error = &'static str;

    /// Short ids are refused because counters from two clients would collide.
    fn try_from(id: String) -> Result<Self, Self::Error> {
        let fits = (16..=Self::MOST_BYTES).contains(&id.len());
        fits.then_some(Self(id)).ok_or("it must be unique text of 16 to 64 bytes, such as a UUID")
    }
}

/// A message from a client.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    /// The [`VERSION`] it speaks.
    pub version: u32,
    /// Comes back with the answer.
    pub id: RequestId,
    /// What it wants.
    pub request: Request,
}

/// A message from the daemon.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The call's id, if it could be read.
    pub id: Option<RequestId>,
    /// The result.
    pub reply: Reply,
}

/// Identifies a run to the daemon that handed it out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunHandle {
    /// Its study.
    pub study: String,
    /// Its number.
    pub id: RunId,
    /// The request that started it. It keeps a delayed report out of a new study of the same name.
    pub key: RequestId,
}

/// How a run ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Ending {
    /// It trained to the end.
    Finished {
        /// Its final score. NaN or infinity marks it failed.
        score: f64,
        /// What it earned after its last report.
        #[serde(default)]
        reward: Option<f64>,
    },
    /// It crashed, which counts against its configuration.
    Failed {
        /// Why.
        cause: String,
    },
    /// It was stopped from outside, which says nothing about its configuration. The next worker
    /// to ask for a run gets it again.
    Interrupted {
        /// Why.
        cause: String,
    },
}

/// A run, as handed to a worker.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    /// What to quote when reporting.
    pub run: RunHandle,
    /// What the run is for.
    pub phase: Phase,
    /// The seed to train with.
    pub seed: u64,
    /// The instance to train on, if the study lists any.
    pub instance: Option<String>,
    /// That instance's features.
    pub features: Metrics,
    /// The version of the policy that steers it to its end, if any does.
    pub policy: Option<PolicyId>,
    /// The values to start with.
    pub config: Config,
    /// The parameters that may change while it trains.
    pub dynamic: Vec<String>,
    /// Whether it trains in a population, so that it should report scores and handle checkpoints.
    pub member: bool,
    /// Whether it was started before, so that there may be a checkpoint to load.
    pub resumed: bool,
    /// The run's length: its instance's, or else the study's.
    pub steps: Option<u64>,
    /// Seconds of silence after which the run counts as lost.
    pub lease: f64,
}

/// What the daemon can answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// The request took effect.
    Done {},
    /// No run can start yet; ask again.
    Wait {},
    /// The study is over.
    Over {},
    /// A run to train.
    Run(Assignment),
    /// The answer to a report.
    Values {
        /// Every parameter's current value.
        config: Config,
        /// Training on is of no use: the run is behind the others, or has ended already.
        stop: bool,
        /// What a member of a population has to do before it trains on.
        checkpoint: Option<Checkpoint>,
    },
    /// How far a study is.
    Overview(Overview),
    /// Studies, in the order of their names.
    Studies(Page<Overview>),
    /// What a study searches.
    Terms(Box<Terms>),
    /// A study's results.
    Summary(Box<Summary>),
    /// Runs, in starting order.
    Runs(Page<Run>),
    /// The same with their reports.
    History(Page<Reported>),
    /// Reports, in the order of their steps.
    Reports(Page<Exchange>),
    /// What matters.
    Explanation(Explanation),
    /// A proposal for each parameter's bounds.
    Proposals(Vec<Proposal>),
    /// A policy's schedule.
    Schedule(Schedule),
    /// Versions of a policy, oldest first.
    Versions(Page<Version>),
    /// A policy that runs with no daemon.
    Policy {
        /// Its version.
        version: PolicyId,
        /// All that it needs.
        policy: Box<Policy>,
    },
    /// A change by hand, as it was recorded.
    Intervened(Intervened),
    /// How the daemon is doing.
    Status(Box<Status>),
    /// Its metrics, in the OpenMetrics text format.
    Metrics(String),
    /// The dashboard's link, with its token.
    Dashboard(String),
    /// The keys that it accepts, in the order of their names.
    Keys(Vec<Key>),
    /// Its own public key.
    DaemonKey(PublicKey),
    /// Part of a backup. The last is empty.
    Part(#[serde(with = "serde_bytes")] Vec<u8>),
    /// The request had no effect.
    Error(Refusal),
}

/// The kinds of reason for refusing a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefusalKind {
    /// The request is malformed, too large or impossible.
    Invalid,
    /// There is no such study or run.
    NotFound,
    /// It contradicts what the daemon holds.
    Conflict,
    /// The study has no result yet.
    NotReady,
    /// The client's key does not allow it.
    Denied,
    /// The client asks too much at once. The same request may be sent again shortly.
    Busy,
    /// The daemon's disk is full. The same request may be sent again later.
    Full,
    /// The daemon failed; the request may be fine.
    Internal,
}

impl RefusalKind {
    /// Its name on the wire.
    pub fn name(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::NotFound => "not_found",
            Self::Conflict => "conflict",
            Self::NotReady => "not_ready",
            Self::Denied => "denied",
            Self::Busy => "busy",
            Self::Full => "full",
            Self::Internal => "internal",
        }
    }

    /// A refusal of this kind.
    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { kind: self, message: message.into() }
    }
}

/// Why a request had no effect.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// For programs.
    pub kind: RefusalKind,
    /// For people.
    pub message: String,
}

impl Refusal {
    /// Puts the place of the fault in front of the message.
    pub fn at(self, place: &str) -> Self {
        self.kind.because(format!("{place}: {}", self.message))
    }
}

impl From<Invalid> for Refusal {
    fn from(Invalid(message): Invalid) -> Self {
        RefusalKind::Invalid.because(message)
    }
}
