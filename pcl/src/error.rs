//! What can be wrong with a task or its settings.

use dacd_envs::MapError;

use crate::{Setting, Settings, Task};

/// A task or a setting that cannot be used. Training itself never fails.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("unknown task `{0}`; the tasks are {tasks}", tasks = Task::NAMES.join(", "))]
    UnknownTask(String),
    #[error("bad map: {0}")]
    Map(MapError),
    #[error("unknown setting `{0}`; the settings are {names}", names = Settings::names().join(", "))]
    UnknownSetting(String),
    #[error("{name}: got {value}, but it must be {expected}")]
    BadValue { name: &'static str, value: Setting, expected: String },
    #[error("q_lower ({lower}) is above q_upper ({upper}); lower the first or raise the second")]
    CrossedQuantiles { lower: f64, upper: f64 },
    #[error(
        "{name} cannot change while a run trains (from {from} to {to}); \
         keep it fixed, or start a new run"
    )]
    NotDynamic { name: &'static str, from: Setting, to: Setting },
}
