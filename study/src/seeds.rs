//! Telling a run's seed from the 0 that is stored for an imported run with none.

use crate::Run;

/// Which of a study's runs have a seed. Its imported runs have none if all of theirs are 0, since
/// a 0 among other seeds is most likely a real one.
#[derive(Debug, Clone, Copy)]
pub struct Seeds {
    were_imported: bool,
}

impl Seeds {
    /// Goes by all of a study's runs.
    pub fn among<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Self {
        Self { were_imported: runs.into_iter().any(|run| run.round.is_none() && run.seed != 0) }
    }

    /// A run's seed, if it has one.
    pub fn of(self, run: &Run) -> Option<u64> {
        (self.were_imported || run.round.is_some()).then_some(run.seed)
    }
}
