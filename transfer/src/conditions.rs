//! Finding out what a parameter that some runs lack depends on. Other tuners do not record that.

use std::collections::BTreeMap;

use dacd_study::{Config, Declaration, Value, limits};

/// A parameter's values must come this often each, on average, for it to be taken as a switch. With
/// rarer ones, any pattern of absences would fit by chance.
const REPEATS: usize = 3;

/// A parameter that others could depend on: all its values, and which of them each run has.
struct Switch {
    name: String,
    values: Vec<Value>,
    codes: Vec<Option<usize>>,
}

impl Switch {
    fn of(name: &str, declaration: &Declaration, configs: &[&Config]) -> Option<Self> {
        let Declaration { low, high, step, integer, length, choices, .. } = declaration;
        let whole = low.zip(*high).filter(|_| *integer && length.is_none()).map(|(low, high)| {
            let all = (low as i64..=high as i64).step_by(step.unwrap_or(1.0).max(1.0) as usize);
            all.take(limits::LIST_LENGTH + 1).map(Value::Int).collect()
        });
        let values: Vec<Value> = choices.clone().or(whole)?;
        let code = |config: &&Config| {
            config.get(name).and_then(|own| values.iter().position(|v| v == own))
        };
        let codes: Vec<_> = configs.iter().map(code).collect();
        let fits =
            values.len() <= limits::LIST_LENGTH && values.iter().all(|v| v.as_list().is_none());
        (fits && REPEATS * values.len() <= codes.iter().flatten().count()).then(|| Self {
            name: name.into(),
            values,
            codes,
        })
    }

    /// The values with which a parameter is `present`, if they tell that in every run.
    fn explains(&self, present: &[bool]) -> Option<Value> {
        let mut verdicts = vec![None; self.values.len()];
        let mut runs = self.codes.iter().zip(present);
        let is_sound = runs.all(|(code, &is_there)| {
            code.map_or(!is_there, |code| *verdicts[code].get_or_insert(is_there) == is_there)
        });
        // With a value that no complete run had, a parameter too many does less harm than one too few.
        let active =
            self.values.iter().zip(&verdicts).filter(|(_, verdict)| **verdict != Some(false));
        let active: Vec<Value> = active.map(|(value, _)| value.clone()).collect();
        (is_sound && [true, false].iter().all(|&verdict| verdicts.contains(&Some(verdict))))
            .then(|| if active.len() == 1 { active[0].clone() } else { Value::List(active) })
    }
}

/// Makes conditional every parameter whose absences one other explains. `configs` are those of
/// complete runs, since others may have ended before they asked for all their values.
pub fn infer(space: &mut BTreeMap<String, Declaration>, configs: &[&Config]) {
    let mut switches: Vec<_> =
        space.iter().filter_map(|(name, d)| Switch::of(name, d, configs)).collect();
    switches.sort_by_key(|switch| switch.values.len());
    for (name, declaration) in space {
        let present: Vec<bool> = configs.iter().map(|config| config.contains_key(name)).collect();
        let mut found = switches
            .iter()
            .filter_map(|switch| Some((switch.name.clone(), switch.explains(&present)?)));
        declaration.when.extend(found.next());
    }
}
