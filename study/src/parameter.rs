//! A checked parameter, and how its values look to a model.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Scale, Value};

/// The values a parameter can take.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Domain {
    /// One number.
    Number {
        /// Where the static search samples.
        bounds: Scale,
        /// How far refinement and policies may go.
        limits: Scale,
    },
    /// A list of numbers.
    List {
        /// Where the static search samples each element.
        bounds: Scale,
        /// How far refinement may go.
        limits: Scale,
        /// How many elements there are.
        length: Scale,
    },
    /// One of several values.
    Choice(Vec<Value>),
}

/// One dimension of a space.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// Its values.
    pub domain: Domain,
    /// Whether a policy may change it while a run trains.
    pub dynamic: bool,
    /// The most that it may change by at one report, along its [axis](Self::axis).
    pub max_change: Option<f64>,
    /// The step before which a policy leaves it alone.
    pub warmup: u64,
}

impl Parameter {
    /// The bounds and limits of a number, or of a list's elements.
    pub fn scales(&self) -> Option<(Scale, Scale)> {
        match self.domain {
            Domain::Number { bounds, limits } | Domain::List { bounds, limits, .. } => {
                Some((bounds, limits))
            }
            Domain::Choice(_) => None,
        }
    }

    /// The two bounds, or the choices.
    pub fn range(&self) -> Vec<Value> {
        match &self.domain {
            Domain::Number { bounds, .. } | Domain::List { bounds, .. } => {
                bounds.ends().map(|end| bounds.value(end)).into()
            }
            Domain::Choice(choices) => choices.clone(),
        }
    }

    /// Moves the bounds, as far as the limits allow.
    pub fn set_bounds(&mut self, ends: [f64; 2]) {
        if let Domain::Number { bounds, limits } | Domain::List { bounds, limits, .. } =
            &mut self.domain
        {
            *bounds = bounds.over(ends.map(|end| limits.nearest(end)));
        }
    }

    /// The one axis along which this parameter's values are ordered: its limits, or the
    /// positions of its choices.
    pub fn axis(&self) -> Scale {
        match &self.domain {
            Domain::Number { limits, .. } | Domain::List { limits, .. } => *limits,
            Domain::Choice(choices) => Scale::counting(0, choices.len() - 1),
        }
    }

    /// A value's place on the [axis](Self::axis); for a list, the mean of its elements. `None`
    /// for a value of another kind, left by an earlier form of the space.
    pub fn number(&self, value: &Value) -> Option<f64> {
        match &self.domain {
            Domain::Number { .. } => value.as_f64(),
            Domain::Choice(choices) => choices.iter().position(|c| c == value).map(|i| i as f64),
            Domain::List { .. } => {
                let elements = value.as_list().filter(|elements| !elements.is_empty())?;
                let sum: Option<f64> = elements.iter().map(Value::as_f64).sum();
                Some(sum? / elements.len() as f64)
            }
        }
    }

    /// The number or choice at a place on the [axis](Self::axis).
    pub fn value(&self, number: f64) -> Value {
        let number = self.axis().nearest(number);
        match &self.domain {
            Domain::Choice(choices) => choices[number as usize].clone(),
            _ => self.axis().value(number),
        }
    }

    /// The part of the [axis](Self::axis) that one report's change can reach from a number.
    pub(crate) fn reach(&self, from: f64) -> Scale {
        let axis = self.axis();
        let (Some(most), from) = (self.max_change, axis.nearest(from)) else { return axis };
        let [low, high] =
            if axis.log { [from / most, from * most] } else { [from - most, from + most] };
        let ends = if axis.integer { [low.ceil(), high.floor()] } else { [low, high] };
        axis.over(ends.map(|end| axis.nearest(end)))
    }

    /// A value with its numbers in this parameter's type, where that leaves them equal.
    pub(crate) fn retyped(&self, value: &Value) -> Value {
        let is_equal = |typed: &Value| typed.as_f64().is_some_and(|n| value.as_f64() == Some(n));
        let typed = match (&self.domain, value) {
            (Domain::Choice(choices), _) if choices.contains(value) => None,
            (Domain::Choice(choices), _) => choices.iter().find(|choice| is_equal(choice)).cloned(),
            (_, Value::List(all)) => {
                Some(Value::List(all.iter().map(|v| self.retyped(v)).collect()))
            }
            _ => value.as_f64().map(|number| self.axis().value(number)).filter(is_equal),
        };
        typed.unwrap_or_else(|| value.clone())
    }

    /// Whether a run may be given this value.
    pub fn allows(&self, value: &Value) -> bool {
        let within = |scale: &Scale, value: &Value| {
            value.as_f64().is_some_and(|number| scale.value(scale.nearest(number)) == *value)
        };
        match &self.domain {
            Domain::Number { limits, .. } => within(limits, value),
            Domain::Choice(choices) => choices.contains(value),
            Domain::List { limits, length, .. } => value.as_list().is_some_and(|elements| {
                within(length, &Value::Int(elements.len() as i64))
                    && elements.iter().all(|element| within(limits, element))
            }),
        }
    }

    /// Whether it allows all that `other` does.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        let covers =
            |a: &Scale, b: &Scale| a.integer == b.integer && a.low <= b.low && b.high <= a.high;
        let cap = |parameter: &Self| parameter.max_change.unwrap_or(f64::INFINITY);
        let is_as_free = self.dynamic && cap(self) >= cap(other) && self.warmup <= other.warmup;
        (is_as_free || !other.dynamic)
            && match (&self.domain, &other.domain) {
                (Domain::Number { limits: a, .. }, Domain::Number { limits: b, .. }) => {
                    covers(a, b)
                }
                (
                    Domain::List { limits: a, length: m, .. },
                    Domain::List { limits: b, length: n, .. },
                ) => covers(a, b) && covers(m, n),
                // A policy knows choices by their places.
                (Domain::Choice(a), Domain::Choice(b)) if other.dynamic => a.starts_with(b),
                (Domain::Choice(a), Domain::Choice(b)) => b.iter().all(|choice| a.contains(choice)),
                _ => false,
            }
    }

    /// How many columns [`encode`](Self::encode) writes.
    pub fn columns(&self) -> usize {
        match &self.domain {
            Domain::Number { .. } => 1,
            Domain::List { .. } => 2,
            Domain::Choice(choices) => choices.len(),
        }
    }

    /// Appends a value's coordinates in the unit cube of the limits: one for a number, mean and
    /// length for a list, one indicator for each choice. A missing value sits in the middle.
    pub fn encode(&self, value: Option<&Value>, point: &mut Vec<f64>) {
        let number = value.and_then(|value| self.number(value));
        let unit = |scale: &Scale, number: Option<f64>| number.map_or(0.5, |n| scale.unit(n));
        match &self.domain {
            Domain::Number { limits, .. } => point.push(unit(limits, number)),
            Domain::List { limits, length, .. } => {
                let count = value.and_then(Value::as_list).map(|elements| elements.len() as f64);
                point.extend([unit(limits, number), unit(length, count)]);
            }
            Domain::Choice(choices) => {
                point.extend((0..choices.len()).map(|i| f64::from(number == Some(i as f64))));
            }
        }
    }
}

/// Writes the parameter as it would stand in a study file.
impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut keys = Vec::new();
        if let Some((bounds, limits)) = self.scales() {
            keys.push(format!("low = {}, high = {}", bounds.low, bounds.high));
            keys.extend((limits != bounds).then(|| format!("limits = {:?}", limits.ends())));
            keys.extend(bounds.log.then(|| "log = true".into()));
            keys.extend(bounds.integer.then(|| "integer = true".into()));
        }
        match &self.domain {
            Domain::Number { .. } => {}
            Domain::List { length, .. } => {
                keys.push(format!("length = [{}, {}]", length.low, length.high));
            }
            Domain::Choice(choices) => {
                keys.push(format!("choices = {}", Value::List(choices.clone())));
            }
        }
        keys.extend(self.dynamic.then(|| "dynamic = true".into()));
        keys.extend(self.max_change.map(|most| format!("max_change = {most}")));
        keys.extend((self.warmup > 0).then(|| format!("warmup = {}", self.warmup)));
        write!(f, "{{ {} }}", keys.join(", "))
    }
}
