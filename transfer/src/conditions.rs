//! Finding out what a parameter that some runs lack depends on. Other tuners do not record that.

use std::collections::BTreeMap;

use dacd_study::{Config, Declaration, Value, limits};

/// A parameter's values must come this often each, on average, for it to be taken as a switch. With
/// rarer ones, any pattern of absences would fit by chance.
const REPEATS: usize = 3;

/// A parameter that others could depend on: its distinct values, and which of them each run has.
struct Switch<'a> {
    name: &'a str,
    values: Vec<&'a Value>,
    codes: Vec<Option<usize>>,
}

impl<'a> Switch<'a> {
    fn of(name: &'a str, configs: &[&'a Config]) -> Option<Self> {
        let mut values = Vec::new();
        let mut code = |value: &'a Value| {
            let known = values.iter().position(|&other| other == value);
            values.extend(known.is_none().then_some(value));
            let fits = values.len() <= limits::LIST_LENGTH && value.as_list().is_none();
            fits.then_some(known.unwrap_or(values.len() - 1))
        };
        let codes =
            configs.iter().map(|config| config.get(name).map_or(Some(None), |v| code(v).map(Some)));
        let codes: Vec<_> = codes.collect::<Option<_>>()?;
        (REPEATS * values.len() <= codes.iter().flatten().count()).then_some(Self {
            name,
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
        let active =
            self.values.iter().zip(&verdicts).filter(|(_, verdict)| **verdict == Some(true));
        let active: Vec<Value> = active.map(|(&value, _)| value.clone()).collect();
        (is_sound && verdicts.contains(&Some(false)) && !active.is_empty())
            .then(|| if active.len() == 1 { active[0].clone() } else { Value::List(active) })
    }
}

/// Makes conditional every parameter whose absences one other explains. `configs` are those of
/// complete runs, since others may have ended before they asked for all their values.
pub fn infer(space: &mut BTreeMap<String, Declaration>, configs: &[&Config]) {
    let can_switch = |d: &Declaration| d.length.is_none() && (d.choices.is_some() || d.integer);
    let names: Vec<_> =
        space.iter().filter(|(_, d)| can_switch(d)).map(|(name, _)| name.clone()).collect();
    let mut switches: Vec<_> = names.iter().filter_map(|name| Switch::of(name, configs)).collect();
    switches.sort_by_key(|switch| switch.values.len());
    for (name, declaration) in space {
        let present: Vec<bool> = configs.iter().map(|config| config.contains_key(name)).collect();
        let mut found = switches
            .iter()
            .filter_map(|switch| Some((switch.name.into(), switch.explains(&present)?)));
        declaration.when.extend(found.next());
    }
}
