//! Steering one run by a policy. The daemon and exported policies share this, so both act alike.

use std::sync::Arc;

use dacd_study::{Config, Instance, Invalid, Metrics, Report};
use serde::{Deserialize, Serialize};

use crate::Policy;
use crate::policy::Situation;

/// What a policy remembers of a run between its reports.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Helm {
    /// Every parameter's current value.
    pub values: Config,
    /// The latest value of each metric that the policy watches.
    metrics: Metrics,
}

impl Helm {
    /// At the start of a run, when only its instance is known.
    pub fn new(policy: &Policy, instance: &Instance, seed: u64) -> Self {
        let mut helm = Self::default();
        helm.watch(policy, &instance.features);
        let start = Situation { step: 0, progress: 0.0, metrics: &helm.metrics, seed };
        Self { values: policy.decide(start, None), ..helm }
    }

    fn watch(&mut self, policy: &Policy, metrics: &Metrics) {
        let known = policy.signals.iter().filter_map(|signal| metrics.get_key_value(&signal.name));
        self.metrics.extend(known.filter(|(_, v)| !v.is_nan()).map(|(name, v)| (name.clone(), *v)));
    }

    /// Moves the values in answer to a report. A metric that it leaves out keeps its last value, and
    /// a cap on change counts from what the run says it applied.
    pub fn steer(&mut self, policy: &Policy, instance: &Instance, seed: u64, report: &Report) {
        self.watch(policy, &report.metrics);
        self.values.extend(report.applied.clone());
        let (step, progress) = (report.step, policy.progress(report.step, instance));
        let now = Situation { step, progress, metrics: &self.metrics, seed };
        self.values = policy.decide(now, Some(&self.values));
    }
}

/// One run under a policy, with no daemon.
#[derive(Debug, Clone)]
pub struct Pilot {
    policy: Arc<Policy>,
    instance: Instance,
    helm: Helm,
}

impl Pilot {
    /// Starts a run on an instance, which may be one that the policy has never seen, or the default.
    pub fn new(policy: impl Into<Arc<Policy>>, instance: Instance) -> Result<Self, Invalid> {
        instance.check()?;
        let policy = policy.into();
        Ok(Self { helm: Helm::new(&policy, &instance, 0), policy, instance })
    }

    /// Every parameter's current value.
    pub fn config(&self) -> &Config {
        &self.helm.values
    }

    /// Reports progress, and returns every parameter's current value.
    pub fn report(&mut self, report: &Report) -> Result<&Config, Invalid> {
        report.check(self.config())?;
        self.helm.steer(&self.policy, &self.instance, 0, report);
        Ok(self.config())
    }
}
