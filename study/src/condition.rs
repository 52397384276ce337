//! Conditional parameters, which a run gets only while others have certain values.

use std::collections::BTreeMap;

use crate::{Config, Domain, Invalid, Parameter, Value, require};

/// For each of the parameters that one depends on, the values with which it is active.
pub type Condition = BTreeMap<String, Vec<Value>>;

/// The most parameters between one and an unconditional one, which bounds the work of a check.
const DEEPEST: usize = 8;

/// Checks `when` as it was written. A list stands for any of its values, unless it is itself a choice.
pub(crate) fn read(
    when: &BTreeMap<String, Value>,
    parameters: &BTreeMap<String, Parameter>,
) -> Result<Condition, Invalid> {
    let read = |(name, value): (&String, &Value)| {
        let parent =
            parameters.get(name).ok_or(Invalid(format!("the space has no parameter {name:?}")))?;
        require!(
            parent.axis().is_discrete() && !matches!(parent.domain, Domain::List { .. }),
            "{name} must be a choice or a whole number"
        );
        require!(!parent.dynamic, "{name} is dynamic, so nothing can depend on it");
        let listed = value.as_list().filter(|_| !parent.allows(value));
        let values = listed.unwrap_or(std::slice::from_ref(value));
        require!(!values.is_empty(), "give at least one value of {name}");
        let typed = |value| {
            let typed = parent.retyped(value);
            require!(parent.allows(&typed), "{name} is never {value}");
            Ok::<_, Invalid>(typed)
        };
        Ok((name.clone(), values.iter().map(typed).collect::<Result<_, _>>()?))
    };
    when.iter().map(read).collect()
}

/// Checks that no parameter depends on itself, or on a long chain of others.
pub(crate) fn check_depth(parameters: &BTreeMap<String, Parameter>) -> Result<(), Invalid> {
    let mut waiting: BTreeMap<_, _> = parameters.iter().collect();
    for _ in 0..=DEEPEST {
        let before = waiting.clone();
        waiting.retain(|_, parameter| parameter.when.keys().any(|name| before.contains_key(name)));
    }
    waiting.keys().next().map_or(Ok(()), |name| {
        let fault = format!("conditions form a circle, or a chain of more than {DEEPEST}");
        Err(Invalid(fault).at(format!("space.{name}.when")))
    })
}

impl Parameter {
    /// Whether a configuration has the values that it depends on.
    pub fn is_active(&self, config: &Config) -> bool {
        self.when.iter().all(|(name, any)| config.get(name).is_some_and(|v| any.contains(v)))
    }
}

/// Takes out the parameters that are not active.
pub(crate) fn prune(parameters: &BTreeMap<String, Parameter>, config: &mut Config) {
    let mut before = usize::MAX;
    while std::mem::replace(&mut before, config.len()) > config.len() {
        for (name, parameter) in parameters {
            if !parameter.is_active(config) {
                config.remove(name);
            }
        }
    }
}
