//! What the dashboard reads of a study. Runs are shared, so taking it copies only pointers.

use dacd_dashboard::Snapshot;
use dacd_protocol::Refusal;

use super::Engine;

impl Engine {
    /// A study as it is now.
    pub fn snapshot(&self, name: &str) -> Result<Snapshot, Refusal> {
        let study = self.studies.get(name).ok_or_else(|| self.unknown(name))?;
        Ok(Snapshot {
            overview: study.overview(),
            spec: study.record.spec.clone(),
            history: study.history.clone(),
            bound_changes: study.record.changes.clone(),
        })
    }
}
