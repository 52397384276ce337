//! The values that a member's weights were trained with, through every checkpoint that it came from.

use dacd_study::{Config, Leg, Run};
use serde::{Deserialize, Serialize};

use crate::{Evidence, Policy};

/// A rule that goes by progress alone: stretches of training, in order, each with its values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lineage(Vec<(Leg, Config)>);

impl Lineage {
    pub(super) fn of(evidence: &Evidence, winner: &Run) -> Self {
        let instance = winner.instance.as_ref().and_then(|name| evidence.instances.get(name));
        let instance = instance.cloned().unwrap_or_default();
        let (mut run, mut before, mut legs) = (winner, u64::MAX, Vec::new());
        while let Some(generation) = run.generations.iter().rfind(|g| g.number < before) {
            let leg =
                Leg { progress: evidence.start.progress(generation.step, &instance), run: run.id };
            legs.push((leg, generation.values.clone()));
            before = generation.number;
            run = generation.loaded.map_or(run, |donor| &evidence.history.runs[donor.0]);
        }
        legs.push((Leg { progress: 0.0, run: run.id }, run.config.clone()));
        legs.reverse();
        Self(legs)
    }

    /// For each dynamic parameter its place on its axis.
    pub fn wanted(&self, policy: &Policy, progress: f64) -> Vec<Option<f64>> {
        let values =
            self.0.iter().rfind(|(leg, _)| leg.progress <= progress).map(|(_, values)| values);
        policy
            .space
            .dynamic()
            .map(|(name, parameter)| parameter.number(values?.get(name)?))
            .collect()
    }

    /// Where one member took over from another.
    pub fn legs(&self) -> Vec<Leg> {
        let mut legs: Vec<Leg> = self.0.iter().map(|(leg, _)| *leg).collect();
        legs.dedup_by_key(|leg| leg.run);
        legs
    }
}
