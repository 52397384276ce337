//! The problems that a study's runs train on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Invalid, Metrics, limits, require};

/// A study's instances, by name.
pub type Instances = BTreeMap<String, Instance>;

/// One problem of a family, such as one maze. The default stands for a problem of which nothing
/// is known.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Instance {
    /// Numbers that describe it. A policy sees them as metrics.
    pub features: Metrics,
    /// The length of a run on it, if that is not the study's.
    #[serde(deserialize_with = "crate::reading::whole_if_any")]
    pub steps: Option<u64>,
    /// It is kept for the confirmation, and never tuned on.
    pub test: bool,
}

impl Instance {
    /// Checks names, numbers and sizes.
    pub fn check(&self) -> Result<(), Invalid> {
        require!(self.steps != Some(0), "steps: it must be above 0; leave it out if unknown");
        require!(
            self.features.len() <= limits::METRICS,
            "features: {} are more than the limit of {}",
            self.features.len(),
            limits::METRICS
        );
        for (name, value) in &self.features {
            limits::check_name(name).map_err(|error| error.at("features"))?;
            require!(value.is_finite(), "features.{name}: {value} is not a finite number");
        }
        Ok(())
    }
}

pub(crate) fn check(instances: &Instances) -> Result<(), Invalid> {
    let Some((first_name, first)) = instances.first_key_value() else { return Ok(()) };
    require!(
        instances.len() <= limits::INSTANCES,
        "instances: {} are more than the limit of {}",
        instances.len(),
        limits::INSTANCES
    );
    for (name, instance) in instances {
        limits::check_name(name).map_err(|error| error.at("instances"))?;
        instance.check().map_err(|error| error.at(format!("instances.{name}")))?;
        for ((has, one), (lacks, other)) in
            [((first_name, first), (name, instance)), ((name, instance), (first_name, first))]
        {
            if let Some(feature) = one.features.keys().find(|f| !other.features.contains_key(*f)) {
                return Err(Invalid(format!(
                    "instances.{lacks}: it lacks the feature {feature:?}, which {has} has"
                )));
            }
        }
    }
    require!(
        instances.values().any(|instance| !instance.test),
        "instances: all have test = true, which leaves none to tune on"
    );
    Ok(())
}
