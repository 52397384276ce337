//! The Rust client of dacd.
//!
//! ```
//! use dacd_client::{Client, Declaration, Report, Spec};
//!
//! # let folder = tempfile::tempdir()?;
//! let client = Client::local(folder.path())?;
//! let spec = Spec::new("demo", 12).with("rate", Declaration::float(1e-4, 1e-1).log());
//! let study = client.study(&spec)?;
//! while let Some(mut run) = study.start()? {
//!     let values = run.report(Report::at(0))?;
//!     let rate = values["rate"].as_f64().unwrap();
//!     run.finish(-(rate.log10() + 3.0).abs())?;
//! }
//! println!("{:?}", study.best()?.config);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Losing the daemon never stalls training: a run keeps its last values, and its reports wait on
//! disk until they can be delivered.

mod admin;
mod client;
mod connection;
mod courier;
mod host;
mod import;
mod link;
mod place;
mod run;
mod spool;
mod status;
mod study;

pub use client::{Client, Flushed, flush};
pub use dacd_daemon::backup::Inventory;
pub use dacd_policies::{Pilot, Policy};
pub use dacd_protocol::{
    Access, Assignment, Endpoint, Key, Overview, Refusal, RefusalKind, Stage, Status, Summary,
    Terms,
};
pub use dacd_study::{
    Aggregate, Best, Budget, Checkpoint, Config, Cost, Declaration, Direction, Exchange,
    Explanation, Instance, Intervened, Intervention, LearnerName, Metrics, PastRun, Phase,
    PolicyId, Proposal, Report, Run as RunRecord, RunId, RunState, SamplerName, Schedule,
    Selection, Spec, Stopping, Value, Version,
};
pub use link::interrupt_when;
pub use place::{Place, SERVICE_SOCKET, default_folder};
pub use run::Run;
pub use study::Study;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request was refused, and had no effect.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// No daemon answers.
    #[error("no daemon answers at {0}; start its service, or `dacd serve`")]
    Unreachable(Endpoint),
    /// A daemon is there, but takes too long.
    #[error("the daemon at {0} does not answer")]
    Silent(Endpoint),
    /// The daemon needs a key, or does not accept this one.
    #[error("{0}")]
    Denied(String),
    /// A daemon could not be embedded.
    #[error(transparent)]
    Daemon(#[from] dacd_daemon::Error),
    /// The folder's daemon runs on another machine.
    #[error(
        "the data folder is in use by {0}, and only one machine can use it; there, run `dacd keys add \
         NAME` and `dacd serve --listen tcp://HOST:PORT`, and connect to that"
    )]
    OtherHost(dacd_daemon::Holder),
    /// The wait was given up, as [`interrupt_when`] asked.
    #[error("interrupted")]
    Interrupted,
    /// The client itself cannot work.
    #[error("{0}")]
    Client(String),
}

impl From<dacd_study::Invalid> for Error {
    fn from(invalid: dacd_study::Invalid) -> Self {
        Self::Refused(invalid.into())
    }
}

/// The value inside the expected kind of reply.
macro_rules! reply_as {
    ($reply:expr, $kind:ident) => {
        match $reply {
            dacd_protocol::Reply::$kind(value) => Ok(value),
            other => Err($crate::odd(&other)),
        }
    };
}
use reply_as;

fn odd(reply: &dacd_protocol::Reply) -> Error {
    Error::Client(format!("the daemon gave an odd reply: {reply:?}"))
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
struct Manual;
