//! What clients can ask, and what each request takes.

use dacd_study::{Intervention, PastRun, PolicyId, Report, RunId, Selection, Spec};
use serde::{Deserialize, Serialize};

use crate::{Access, Ending, Key, PublicKey, RequestId, RunHandle};

/// What a client can ask. `docs/protocol.md` describes each.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "the fields' names say what they are")]
pub enum Request {
    /// Creates a study, joins it, or with `update` changes it. Answered by `Overview`.
    Open {
        spec: Box<Spec>,
        #[serde(default)]
        update: bool,
    },
    /// Asks for a run. Answered by `Run`, `Wait` or `Over`.
    Start { study: String },
    /// Asks for a run of the winner. Answered by `Run`.
    Deploy {
        study: String,
        seed: u64,
        #[serde(default)]
        instance: Option<String>,
    },
    /// Takes over a run that has no result yet. Answered by `Run`.
    Resume { study: String, run: RunId },
    /// Reports progress. Answered by `Values`.
    Report { run: RunHandle, report: Report },
    /// Says that a member of a population has saved or loaded the checkpoint that the answer to its
    /// last report named. Answered by `Done`.
    Checkpointed { run: RunHandle, name: String },
    /// Renews a run's lease. Answered by `Done`.
    Heartbeat { run: RunHandle },
    /// Ends a run. Answered by `Done`.
    End { run: RunHandle, ending: Ending },
    /// Lists the studies. Answered by `Studies`.
    Studies {
        #[serde(default)]
        from: usize,
    },
    /// Asks how far a study is. Answered by `Overview`.
    Overview { study: String },
    /// Asks what a study searches, which needs no model. Answered by `Terms`.
    Terms { study: String },
    /// Asks for a study's results. Answered by `Summary`.
    Show { study: String },
    /// Lists a study's runs, or with `deployed` its deployments alone. Answered by `Runs`.
    Runs {
        study: String,
        #[serde(default)]
        from: usize,
        #[serde(default)]
        deployed: bool,
    },
    /// Lists a study's runs, each with its reports. Answered by `History`.
    History {
        study: String,
        #[serde(default)]
        from: usize,
    },
    /// Lists a run's reports. Answered by `Reports`.
    Reports {
        study: String,
        run: RunId,
        #[serde(default)]
        from: usize,
    },
    /// Asks what matters. Answered by `Explanation`.
    Explain { study: String },
    /// Asks for bound proposals, and with `apply` makes them. Answered by `Proposals`.
    Refine {
        study: String,
        #[serde(default)]
        apply: bool,
    },
    /// Takes back the latest refinement, or that of one parameter. Answered by `Proposals`.
    Undo {
        study: String,
        #[serde(default)]
        parameter: Option<String>,
    },
    /// Asks for a policy's schedule, by default the best one's. Answered by `Schedule`.
    Schedule {
        study: String,
        #[serde(default)]
        select: Selection,
    },
    /// Lists the versions of a study's policy. Answered by `Versions`.
    Versions {
        study: String,
        #[serde(default)]
        from: usize,
    },
    /// Asks for a version of the policy, by default the winner. Answered by `Policy`.
    Policy {
        study: String,
        #[serde(default)]
        version: Option<PolicyId>,
    },
    /// Adds runs that ended elsewhere, with a budget of their own, to the study of the spec's name.
    /// If there is none, it is created. Answered by `Overview`.
    Import { spec: Box<Spec>, runs: Vec<PastRun> },
    /// Changes a study by hand. Answered by `Intervened`.
    Intervene { study: String, action: Intervention },
    /// Deletes the study whose overview has this `created`, so never a later one of its name. With
    /// `force`, runs may be training. Answered by `Done`.
    Delete {
        study: String,
        created: f64,
        #[serde(default)]
        force: bool,
    },
    /// Asks how the daemon is doing. Answered by `Status`.
    Status {},
    /// Asks for its metrics. Answered by `Metrics`.
    Metrics {},
    /// Has it serve the dashboard, if it does not yet. Answered by `Dashboard`.
    Dashboard {},
    /// Lists the keys that it accepts. Answered by `Keys`.
    Keys {},
    /// Accepts a key. Answered by `DaemonKey`.
    AddKey { key: Key },
    /// Stops accepting a key, and closes its connections. Answered by `Done`.
    RevokeKey { public_key: PublicKey },
    /// Asks for the parts of a backup in order, from 0. The client makes up the backup's id.
    /// Answered by `Part`.
    Backup { backup: RequestId, part: u64 },
}

/// What a request asks of the daemon, by which it is limited.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Demand {
    /// Its name on the wire.
    pub name: &'static str,
    /// Who may make it.
    pub access: Access,
    /// Whether it needs room on the disk.
    pub writes: bool,
    /// Whether it may take a model fit or have a long answer.
    pub is_costly: bool,
}

impl Request {
    /// The study it is about.
    pub fn study(&self) -> Option<&str> {
        match self {
            Self::Studies { .. }
            | Self::Status {}
            | Self::Metrics {}
            | Self::Dashboard {}
            | Self::Keys {}
            | Self::AddKey { .. }
            | Self::RevokeKey { .. }
            | Self::Backup { .. } => None,
            Self::Open { spec, .. } | Self::Import { spec, .. } => Some(&spec.name),
            Self::Report { run, .. }
            | Self::Checkpointed { run, .. }
            | Self::Heartbeat { run }
            | Self::End { run, .. } => Some(&run.study),
            Self::Start { study }
            | Self::Deploy { study, .. }
            | Self::Resume { study, .. }
            | Self::Overview { study }
            | Self::Terms { study }
            | Self::Show { study }
            | Self::Runs { study, .. }
            | Self::History { study, .. }
            | Self::Reports { study, .. }
            | Self::Explain { study }
            | Self::Refine { study, .. }
            | Self::Undo { study, .. }
            | Self::Schedule { study, .. }
            | Self::Versions { study, .. }
            | Self::Policy { study, .. }
            | Self::Intervene { study, .. }
            | Self::Delete { study, .. } => Some(study),
        }
    }

    /// Whether it is about a study or the list of them, and not about the daemon itself.
    pub fn is_about_studies(&self) -> bool {
        self.study().is_some() || matches!(self, Self::Studies { .. })
    }

    /// What it asks of the daemon.
    pub fn demand(&self) -> Demand {
        let cheap = |name| Demand { name, access: Access::Worker, writes: false, is_costly: false };
        let costly = |name| Demand { is_costly: true, ..cheap(name) };
        let write = |name| Demand { writes: true, ..cheap(name) };
        let admin = |demand| Demand { access: Access::Admin, ..demand };
        match self {
            Self::Open { update: false, .. } => write("open"),
            Self::Open { update: true, .. } => admin(write("open")),
            Self::Start { .. } => write("start"),
            Self::Deploy { .. } => Demand { writes: true, ..costly("deploy") },
            Self::Resume { .. } => write("resume"),
            Self::Report { .. } => write("report"),
            Self::Heartbeat { .. } => write("heartbeat"),
            Self::Checkpointed { .. } => write("checkpointed"),
            Self::End { .. } => write("end"),
            Self::Studies { .. } => costly("studies"),
            Self::Overview { .. } => cheap("overview"),
            Self::Terms { .. } => cheap("terms"),
            Self::Show { .. } => costly("show"),
            Self::Runs { .. } => costly("runs"),
            Self::History { .. } => costly("history"),
            Self::Reports { .. } => costly("reports"),
            Self::Explain { .. } => costly("explain"),
            Self::Refine { apply: false, .. } => costly("refine"),
            Self::Refine { apply: true, .. } => admin(Demand { writes: true, ..costly("refine") }),
            Self::Schedule { .. } => costly("schedule"),
            Self::Versions { .. } => costly("versions"),
            Self::Policy { .. } => costly("policy"),
            Self::Undo { .. } => admin(write("undo")),
            Self::Import { .. } => admin(write("import")),
            Self::Intervene { .. } => admin(write("intervene")),
            Self::Delete { .. } => admin(write("delete")),
            Self::Status {} => cheap("status"),
            Self::Metrics {} => costly("metrics"),
            Self::Dashboard {} => admin(cheap("dashboard")),
            Self::Keys {} => admin(cheap("keys")),
            Self::AddKey { .. } => admin(write("add_key")),
            Self::RevokeKey { .. } => admin(cheap("revoke_key")),
            Self::Backup { .. } => admin(costly("backup")),
        }
    }
}
