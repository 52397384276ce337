//! Starting a study from another. The new one refers to the other's runs and policy as they stood
//! then; finished runs and policies never change, so nothing is copied.

use std::sync::Arc;

use dacd_policies::Earlier;
use dacd_protocol::{Refusal, RefusalKind};
use dacd_study::{History, Phase, Space, require};

use super::reading::Reader;
use super::record::Bequest;
use super::study::Study;

/// The latest runs of each phase that are handed down. Models would not use more.
const MOST_RUNS: usize = 512;

/// A [`Bequest`], looked up.
#[derive(Debug)]
pub(super) struct Heritage {
    pub reader: Arc<Reader>,
    pub earlier: Arc<Earlier>,
}

impl Study {
    /// What a study with this space would get from this one now.
    pub fn bequest(&self, space: &Space) -> Result<Bequest, Refusal> {
        let own = self.record.space.parameters();
        require!(
            space.parameters().keys().any(|name| own.contains_key(name)),
            "start_from: {:?} has none of these parameters; it has {}",
            self.name(),
            own.keys().cloned().collect::<Vec<_>>().join(", ")
        );
        let finished = self.history.runs.iter().rev().filter(|run| run.is_evidence());
        let latest = |phase| finished.clone().filter(move |run| run.phase == phase).take(MOST_RUNS);
        let mut runs: Vec<_> =
            latest(Phase::Search).chain(latest(Phase::Control)).map(|run| run.id).collect();
        runs.sort_unstable();
        if runs.is_empty() {
            let message = format!("start_from: {:?} has no finished run yet", self.name());
            return Err(RefusalKind::NotReady.because(message));
        }
        Ok(Bequest {
            runs,
            policy: self.answering_round().policy,
            direction: self.history.direction,
            aggregate: self.history.aggregate,
        })
    }

    /// The heritage of a study with this space; `None` if the bequest names what this one lacks.
    pub fn heritage_for(&self, bequest: &Bequest, space: &Space) -> Option<Heritage> {
        let mut history = History::new(space.clone(), bequest.direction);
        history.aggregate = bequest.aggregate;
        history.runs = bequest
            .runs
            .iter()
            .map(|id| self.history.runs.get(id.0).cloned())
            .collect::<Option<_>>()?;
        let policy = match bequest.policy {
            Some(id) => Some(self.policies.get(id.0)?.clone()),
            None => None,
        };
        let reader = Reader { history, earlier: None, ..self.reader() };
        Some(Heritage { earlier: reader.as_earlier(policy).into(), reader: reader.into() })
    }
}

impl Heritage {
    /// The same, for a study whose space has changed.
    pub fn with_space(&self, space: &Space) -> Self {
        let mut reader = Reader::clone(&self.reader);
        (reader.history.space, reader.history.declared) = (space.clone(), space.clone());
        Self {
            earlier: reader.as_earlier(self.earlier.policy.clone()).into(),
            reader: reader.into(),
        }
    }
}
