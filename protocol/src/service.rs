//! The daemon itself, as it is described to those who run it.

use dacd_study::RunId;
use serde::{Deserialize, Serialize};

use crate::PublicKey;

/// What the holder of a key may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// Create and read studies, and train runs of its own.
    Worker,
    /// Everything.
    Admin,
}

dacd_study::display_in_lowercase!(Access);

/// A key that a daemon accepts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    /// Whose it is. Runs belong to the name, so they outlast a change of key.
    pub name: String,
    /// What it allows.
    pub access: Access,
    /// Its public half.
    pub public_key: PublicKey,
}

/// How a daemon is doing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// Whether there are no problems.
    pub healthy: bool,
    /// What keeps it from working, in sentences.
    pub problems: Vec<String>,
    /// Its version.
    pub version: String,
    /// Its process id.
    pub pid: u32,
    /// Seconds since it started.
    pub uptime: f64,
    /// Its data folder.
    pub data: String,
    /// Where it listens.
    pub endpoints: Vec<String>,
    /// The disk that the data folder is on.
    pub disk: DiskUse,
    /// How many studies it holds.
    pub studies: usize,
    /// How many clients are connected.
    pub connections: usize,
    /// Workers that wait for a run.
    pub waiting: usize,
    /// Runs that are training, deployments included.
    pub running: usize,
    /// Those runs, or the thousand that have been silent longest.
    pub workers: Vec<Worker>,
}

/// Room on a disk, in bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DiskUse {
    /// What the history takes.
    pub history: u64,
    /// What the daemon may still use.
    pub free: u64,
    /// The disk's size.
    pub total: u64,
}

/// A run that is training.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Worker {
    /// Its study.
    pub study: String,
    /// Its number.
    pub run: RunId,
    /// The name of its worker's key; none on a local socket.
    pub key: Option<String>,
    /// Seconds since its last report or heartbeat.
    pub silent: f64,
}
