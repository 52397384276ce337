//! What a person does to a study by hand, and the record of it.

use serde::{Deserialize, Serialize};

use crate::{Config, RunId};

/// A change by hand. Where `run` is left out, it is made to every run that is training.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "the fields' names say what they are")]
pub enum Intervention {
    /// Starts no more runs. Those that are training go on.
    Pause {},
    /// Ends a pause.
    Unpause {},
    /// Adds runs to the budget.
    Extend { runs: u64 },
    /// Has the search try these values next. It chooses any that are left out.
    Enqueue { values: Config },
    /// Ends a run, and tells its worker to stop.
    Stop {
        #[serde(default)]
        run: Option<RunId>,
    },
    /// Holds dynamic parameters at these values until the run ends.
    Pin {
        #[serde(default)]
        run: Option<RunId>,
        values: Config,
    },
    /// Lets go of a run's pinned values.
    Unpin {
        #[serde(default)]
        run: Option<RunId>,
    },
}

/// An intervention that was made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Intervened {
    /// What was asked.
    pub action: Intervention,
    /// The runs that it changed.
    pub runs: Vec<RunId>,
    /// When, in seconds since 1970.
    pub at: f64,
    /// The name of the key it came with; none if it came over a local socket.
    pub key: Option<String>,
}
