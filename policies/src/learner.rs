//! The seam between the daemon and a way of learning policies.

use std::sync::Arc;

use dacd_models::Random;
use dacd_study::{History, LearnerName};

use crate::Policy;
use crate::residual::ResidualSearch;

/// All that a learner knows.
#[derive(Debug, Clone)]
pub struct Evidence {
    /// The study so far.
    pub history: History,
    /// The policies its runs followed, by [`PolicyId`](dacd_study::PolicyId).
    pub policies: Vec<Arc<Policy>>,
    /// The policy that holds the incumbent.
    pub start: Arc<Policy>,
    /// How many control runs are still to start.
    pub runs_left: u64,
}

/// A way of learning policies.
pub trait Learner: Sync {
    /// The policy for the next control run.
    fn propose(&self, evidence: &Evidence, random: &mut Random) -> Policy;

    /// The policy expected to do best; `None` until a control run is complete.
    fn recommend(&self, evidence: &Evidence, random: &mut Random) -> Option<Policy>;
}

/// The learner that a study names.
pub fn learner(name: LearnerName) -> &'static dyn Learner {
    match name {
        LearnerName::Residual => &ResidualSearch,
    }
}
