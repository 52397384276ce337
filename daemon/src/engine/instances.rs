//! Which instance each run trains on.

use std::collections::HashMap;

use dacd_protocol::{Refusal, RefusalKind};
use dacd_study::{Instance, Phase, Run};
use rand::seq::SliceRandom;

use super::job::Stream;
use super::study::Study;

/// For runs of studies that list no instances.
static UNKNOWN: Instance =
    Instance { features: dacd_study::Metrics::new(), steps: None, test: false };

impl Study {
    pub fn instance(&self, name: Option<&str>) -> &Instance {
        name.and_then(|name| self.instances.get(name)).unwrap_or(&UNKNOWN)
    }

    /// The instance that a user named.
    pub fn named_instance(&self, name: &str) -> Result<&Instance, Refusal> {
        self.instances.get(name).ok_or_else(|| {
            let name = &name[..name.floor_char_boundary(dacd_study::limits::NAME_BYTES)];
            let known = super::some_of(self.instances.keys());
            RefusalKind::NotFound
                .because(format!("{:?} has no instance {name:?} (instances: {known})", self.name()))
        })
    }

    /// The tuning or the test instances, in the order of one pass through them.
    fn shuffled(&self, test: bool, pass: u64) -> Vec<&String> {
        let names = self.instances.iter().filter(|(_, instance)| instance.test == test);
        let mut names: Vec<_> = names.map(|(name, _)| name).collect();
        names.shuffle(&mut self.random(Stream::Instances(pass)));
        names
    }

    /// The instance for the next run. Tuning passes through its instances in ever new orders. Both
    /// arms of a confirmation take the test instances in one order, so their runs pair up.
    pub fn next_instance(&self, phase: Phase, steered: bool) -> Option<String> {
        let tuning = self.instances.values().filter(|instance| !instance.test).count() as u64;
        let pass = self.tally.issued.checked_div(tuning)?;
        if phase != Phase::Confirm {
            return Some(self.shuffled(false, pass)[(self.tally.issued % tuning) as usize].clone());
        }
        let is_peer = |run: &Run| {
            (run.round, run.phase, run.policy.is_some())
                == (Some(self.round_index()), phase, steered)
                && run.spends_budget()
        };
        let mut uses = HashMap::<&String, u64>::new();
        let peers = self.history.runs.iter().filter(|run| is_peer(run));
        peers.flat_map(|run| &run.instance).for_each(|name| *uses.entry(name).or_default() += 1);
        let names = self.shuffled(self.instances.len() as u64 > tuning, self.round_index() as u64);
        names.into_iter().min_by_key(|name| uses.get(name)).cloned()
    }
}
