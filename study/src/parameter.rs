//! A checked parameter, and how its values look to a model.

use serde::{Deserialize, Serialize};

use crate::{Condition, Part, Scale, Value};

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
        /// How many elements the static search gives it.
        length: Scale,
        /// How far refinement may take that.
        length_limits: Scale,
    },
    /// One of several values.
    Choice(Vec<Value>),
}

/// One dimension of a space.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// Its values.
    pub domain: Domain,
    /// The places of the choices that the static search leaves out, in rising order.
    pub dropped: Vec<usize>,
    /// What it depends on. A run gets it only while that holds.
    pub when: Condition,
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

    /// The two bounds, or the choices that are searched.
    pub fn range(&self) -> Vec<Value> {
        match &self.domain {
            Domain::Number { bounds, .. } | Domain::List { bounds, .. } => {
                bounds.ends().map(|end| bounds.value(end)).into()
            }
            Domain::Choice(choices) => {
                let searched =
                    choices.iter().enumerate().filter(|(i, _)| !self.dropped.contains(i));
                searched.map(|(_, choice)| choice.clone()).collect()
            }
        }
    }

    /// All its choices, searched or not.
    pub fn choices(&self) -> Option<&[Value]> {
        if let Domain::Choice(choices) = &self.domain { Some(choices) } else { None }
    }

    /// The bounds and limits of a list's length.
    pub fn lengths(&self) -> Option<(Scale, Scale)> {
        let Domain::List { length, length_limits, .. } = self.domain else { return None };
        Some((length, length_limits))
    }

    /// Each of its parts, with where the static search samples it.
    pub fn ranges(&self) -> impl Iterator<Item = (Part, Vec<Value>)> + use<> {
        let length = self.lengths().map(|(length, _)| length.ends().map(|end| length.value(end)));
        [(Part::Value, self.range())]
            .into_iter()
            .chain(length.map(|ends| (Part::Length, ends.into())))
    }

    /// Moves where the static search samples, as far as the limits allow.
    pub(crate) fn set_range(&mut self, part: Part, range: &[Value]) {
        let (bounds, limits) = match (&mut self.domain, part) {
            (Domain::Choice(choices), _) => {
                let dropped = (0..choices.len()).filter(|&place| !range.contains(&choices[place]));
                let dropped: Vec<_> = dropped.collect();
                self.dropped = if dropped.len() < choices.len() { dropped } else { Vec::new() };
                return;
            }
            (Domain::List { length, length_limits, .. }, Part::Length) => (length, length_limits),
            (Domain::Number { bounds, limits } | Domain::List { bounds, limits, .. }, _) => {
                (bounds, limits)
            }
        };
        if let [Some(low), Some(high)] = [0, 1].map(|end| range.get(end)?.as_f64()) {
            *bounds = limits.over([low, high].map(|end| limits.nearest(end)));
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
        let ends = [axis.snap(low, f64::ceil), axis.snap(high, f64::floor)];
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
            _ => value.as_f64().and_then(|number| {
                // Another program's grid may differ in the last digits, as 3 · 0.1 does from 0.3.
                let (axis, on_grid) = (self.axis(), self.axis().neighbour(number, 0.0));
                let is_near =
                    axis.step.is_some() && (axis.unit(on_grid) - axis.unit(number)).abs() < 1e-10;
                Some(axis.value(on_grid)).filter(|typed| is_near || is_equal(typed))
            }),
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
            Domain::List { limits, length_limits: length, .. } => {
                value.as_list().is_some_and(|elements| {
                    within(length, &Value::Int(elements.len() as i64))
                        && elements.iter().all(|element| within(limits, element))
                })
            }
        }
    }

    /// Whether it allows all that `other` does.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        let covers = |a: &Scale, b: &Scale| {
            let spacing = |scale: &Scale| scale.step.map(|step| (step.size, scale.log));
            let is_as_fine = a.step.is_none() || spacing(a) == spacing(b);
            a.integer == b.integer
                && is_as_fine
                && b.ends().iter().all(|&end| a.nearest(end) == end)
        };
        let cap = |parameter: &Self| parameter.max_change.unwrap_or(f64::INFINITY);
        let is_as_free = self.dynamic && cap(self) >= cap(other) && self.warmup <= other.warmup;
        (is_as_free || !other.dynamic)
            && self.when == other.when
            && match (&self.domain, &other.domain) {
                (Domain::Number { limits: a, .. }, Domain::Number { limits: b, .. }) => {
                    covers(a, b)
                }
                (
                    Domain::List { limits: a, length_limits: m, .. },
                    Domain::List { limits: b, length_limits: n, .. },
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
            Domain::List { limits, length_limits: length, .. } => {
                let count = value.and_then(Value::as_list).map(|elements| elements.len() as f64);
                point.extend([unit(limits, number), unit(length, count)]);
            }
            Domain::Choice(choices) => {
                point.extend((0..choices.len()).map(|i| f64::from(number == Some(i as f64))));
            }
        }
    }
}
