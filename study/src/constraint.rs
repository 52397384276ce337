//! Order constraints between numbers, such as `q_lower < q_upper`: reading and restoring them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Config, Domain, Invalid, Parameter, Scale, require};

/// The gap a repair leaves between strictly ordered reals, relative to their size: small enough
/// not to matter, large enough to survive a cast to 32 bits.
const RELATIVE_GAP: f64 = 1e-6;

/// One parameter stays below another.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Constraint {
    pub lower: String,
    pub upper: String,
    pub strict: bool,
}

impl Constraint {
    pub fn parse(text: &str, parameters: &BTreeMap<String, Parameter>) -> Result<Self, Invalid> {
        let Some((left, right)) = text.split_once(['<', '>']) else {
            return Err(Invalid(r#"write it as "a < b" or "a <= b""#.into()));
        };
        require!(!right.contains(['<', '>']), "write one comparison in each constraint");
        let strict = !right.starts_with('=');
        let mut names = [left.trim(), right.strip_prefix('=').unwrap_or(right).trim()];
        if text.contains('>') {
            names.reverse();
        }
        for name in names {
            require!(parameters.contains_key(name), "the space has no parameter {name:?}");
            require!(
                matches!(parameters[name].domain, Domain::Number { .. }),
                "{name} is not a single number, so it has no order"
            );
        }
        Ok(Self { lower: names[0].into(), upper: names[1].into(), strict })
    }

    fn orders(&self, lower: f64, upper: f64) -> bool {
        if self.strict { lower < upper } else { lower <= upper }
    }

    pub fn holds(&self, config: &Config) -> bool {
        let number = |name| config.get(name)?.as_f64();
        number(&self.lower).zip(number(&self.upper)).is_some_and(|(a, b)| self.orders(a, b))
    }

    /// The nearest number of the scale's kind that this constraint allows above `number`, or with a
    /// `side` of −1 below it.
    fn beyond(&self, number: f64, scale: Scale, side: f64) -> f64 {
        if !scale.is_discrete() {
            let gap = if self.strict { (number.abs() * RELATIVE_GAP).max(1e-30) } else { 0.0 };
            return number + side * gap;
        }
        let nearest = scale.neighbour(number, 0.0);
        if self.orders(side * number, side * nearest) {
            nearest
        } else {
            scale.neighbour(number, side)
        }
    }
}

impl std::fmt::Display for Constraint {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {} {}", self.lower, if self.strict { "<" } else { "<=" }, self.upper)
    }
}

/// Orders constraints so that each comes after all that push its lower parameter up.
pub(crate) fn sorted(mut waiting: Vec<Constraint>) -> Result<Vec<Constraint>, Invalid> {
    waiting.sort();
    waiting.dedup();
    let mut sorted = Vec::new();
    while !waiting.is_empty() {
        let (ready, rest): (Vec<_>, Vec<_>) = waiting
            .iter()
            .cloned()
            .partition(|constraint| waiting.iter().all(|other| other.upper != constraint.lower));
        require!(!ready.is_empty(), "they form a circle, at {}", waiting[0]);
        sorted.extend(ready);
        waiting = rest;
    }
    Ok(sorted)
}

/// Makes [`sorted`] constraints hold, moving each number only within its `room`. It first works
/// out how high each number may go and still leave room for those above it, then lifts upwards.
pub(crate) fn repair(
    constraints: &[Constraint],
    config: &mut Config,
    room: impl Fn(&str) -> Scale,
) {
    let mut rooms: BTreeMap<&str, Scale> = constraints
        .iter()
        .flat_map(|constraint| [&*constraint.lower, &*constraint.upper])
        .map(|name| (name, room(name)))
        .collect();
    for constraint in constraints.iter().rev() {
        let (mut lower, ceiling) = (rooms[&*constraint.lower], rooms[&*constraint.upper].high);
        if !constraint.orders(lower.high, ceiling) {
            lower.high = constraint.beyond(ceiling, lower, -1.0).max(lower.low);
            rooms.insert(&constraint.lower, lower);
        }
    }
    let number = |config: &Config, name: &str| {
        let room = rooms[name];
        room.nearest(config.get(name).and_then(|value| value.as_f64()).unwrap_or(room.low))
    };
    for constraint in constraints {
        let (lower, mut upper) =
            (number(config, &constraint.lower), number(config, &constraint.upper));
        if !constraint.orders(lower, upper) {
            let room = rooms[&*constraint.upper];
            upper = room.nearest(constraint.beyond(lower, room, 1.0));
        }
        for (name, number) in [(&constraint.lower, lower), (&constraint.upper, upper)] {
            config.insert(name.clone(), rooms[&**name].value(number));
        }
    }
}
