//! Parameters that some runs lack, such as one that counts only while a switch is on.
//!
//! With one fixed value for all those runs, a forest could read the switch off the parameter. So
//! they borrow values that say nothing, and what those still earn goes to the switch.

use dacd_models::Random;
use dacd_study::{Config, Domain, Parameter, Space, Value};
use rand::seq::IndexedRandom;

/// Whether a value is of the parameter's kind. An earlier form of the space may have left another.
pub(super) fn fits(parameter: &Parameter, value: &Value) -> bool {
    let is_empty_list = matches!(parameter.domain, Domain::List { .. })
        && value.as_list().is_some_and(<[Value]>::is_empty);
    is_empty_list || parameter.number(value).is_some()
}

/// Which runs have each parameter.
pub(super) struct Presence {
    parameters: Vec<Entry>,
}

struct Entry {
    columns: std::ops::Range<usize>,
    in_run: Vec<bool>,
    /// In each run, the parent that switches it off, if one does.
    switch: Vec<Option<usize>>,
}

impl Presence {
    pub fn of<'a>(space: &Space, configs: impl Iterator<Item = &'a Config> + Clone) -> Self {
        let mut end = 0;
        let entry = |(name, parameter): (&String, &Parameter)| {
            let has = |config: &Config| config.get(name).is_some_and(|v| fits(parameter, v));
            let switch = |config: &Config| {
                let is_off = |(parent, any): &(&String, &Vec<Value>)| {
                    !config.get(*parent).is_some_and(|value| any.contains(value))
                };
                let (parent, _) = parameter.when.iter().find(is_off)?;
                space.parameters().keys().position(|name| name == parent)
            };
            end += parameter.columns();
            Entry {
                columns: end - parameter.columns()..end,
                in_run: configs.clone().map(has).collect(),
                switch: configs.clone().map(switch).collect(),
            }
        };
        Self { parameters: space.parameters().iter().map(entry).collect() }
    }

    /// Gives each run's point, for a parameter that it lacks, the value of a random run that has it.
    pub fn fill(&self, points: &mut [Vec<f64>], random: &mut Random) {
        for Entry { columns, in_run, .. } in &self.parameters {
            let (lenders, borrowers): (Vec<_>, Vec<_>) =
                (0..points.len()).partition(|&r| in_run[r]);
            for borrower in borrowers {
                let Some(&lender) = lenders.choose(random) else { break };
                columns.clone().for_each(|c| points[borrower][c] = points[lender][c]);
            }
        }
    }

    /// For each player, who gets its credit in a run: itself if the run has its parameter, or else
    /// the nearest ancestor that the run has, if there is one.
    pub fn heirs(&self, run: usize, owners: &[usize]) -> Vec<Option<usize>> {
        let mut heirs: Vec<_> = (0..=owners.iter().copied().max().unwrap_or(0)).map(Some).collect();
        for entry in self.parameters.iter().filter(|entry| !entry.in_run[run]) {
            let parent = |entry: &&Entry| Some(&self.parameters[entry.switch[run]?]);
            let heir = std::iter::successors(Some(entry), parent).find(|entry| entry.in_run[run]);
            for column in entry.columns.clone() {
                heirs[owners[column]] = heir.map(|heir| owners[heir.columns.start]);
            }
        }
        heirs
    }
}

/// Each player's credit, once it has all gone to the [heirs](Presence::heirs).
pub(super) fn bequeath(credits: &[f64], heirs: &[Option<usize>]) -> Vec<f64> {
    let mut moved = vec![0.0; credits.len()];
    for (credit, heir) in credits.iter().zip(heirs) {
        heir.iter().for_each(|&heir| moved[heir] += credit);
    }
    moved
}
