//! A checked parameter space: what may be sampled, and how configurations look to a model.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::constraint::{self, Constraint};
use crate::{
    Config, Declaration, Domain, Invalid, Parameter, Part, Scale, Value, condition, limits, require,
};

/// Parameters in the order of their names, with the constraints between them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Space {
    parameters: BTreeMap<String, Parameter>,
    constraints: Vec<Constraint>,
}

impl Space {
    /// Checks declarations and constraints, and that some configuration satisfies them.
    pub fn new(
        declarations: &BTreeMap<String, Declaration>,
        constraints: &[String],
    ) -> Result<Self, Invalid> {
        require!(!declarations.is_empty(), "space: it has no parameters; declare at least one");
        for (key, count, limit) in [
            ("space", declarations.len(), limits::PARAMETERS),
            ("constraints", constraints.len(), limits::CONSTRAINTS),
        ] {
            require!(count <= limit, "{key}: {count} entries are more than the limit of {limit}");
        }
        let mut parameters = BTreeMap::new();
        for (name, declaration) in declarations {
            limits::check_name(name).map_err(|error| error.at("space"))?;
            let parameter = declaration.check().map_err(|e| e.at(format!("space.{name}")))?;
            parameters.insert(name.clone(), parameter);
        }
        for (name, declaration) in declarations {
            let when = condition::read(&declaration.when, &parameters);
            let when = when.map_err(|error| error.at(format!("space.{name}.when")))?;
            parameters.entry(name.clone()).and_modify(|parameter| parameter.when = when);
        }
        condition::check_depth(&parameters)?;
        let parse = |text: &String| {
            Constraint::parse(text, &parameters).map_err(|e| e.at(format!("constraint {text:?}")))
        };
        let constraints = constraints.iter().map(parse).collect::<Result<_, _>>()?;
        let constraints = constraint::sorted(constraints).map_err(|e| e.at("constraints"))?;
        let space = Self { parameters, constraints };
        space.check_room()?;
        Ok(space)
    }

    /// Checks that the bounds leave room for every constraint.
    pub fn check_room(&self) -> Result<(), Invalid> {
        let mut config = Config::new();
        constraint::repair(&self.constraints, &mut config, |name| bounds(&self.parameters[name]));
        for constraint in &self.constraints {
            require!(
                constraint.holds(&config),
                "constraints: no values inside the bounds satisfy {constraint}; widen the bounds"
            );
        }
        Ok(())
    }

    /// The parameters, by name.
    pub fn parameters(&self) -> &BTreeMap<String, Parameter> {
        &self.parameters
    }

    /// The parameters a policy may change.
    pub fn dynamic(&self) -> impl Iterator<Item = (&String, &Parameter)> {
        self.parameters.iter().filter(|(_, parameter)| parameter.dynamic)
    }

    /// The constraints, as they would stand in a study file.
    pub fn constraints(&self) -> Vec<String> {
        self.constraints.iter().map(Constraint::to_string).collect()
    }

    /// The constraints as indices of a lower and an upper parameter, in the order they are restored in.
    pub fn order(&self) -> Vec<[usize; 2]> {
        let index = |name: &String| self.parameters.range(..name.clone()).count();
        self.constraints
            .iter()
            .map(|constraint| [&constraint.lower, &constraint.upper].map(index))
            .collect()
    }

    /// Moves where the static search samples a parameter, as far as its limits allow. If that would
    /// leave no room for a constraint, nothing changes.
    pub fn set_range(&mut self, name: &str, part: Part, range: &[Value]) -> Result<(), Invalid> {
        let mut moved = self.clone();
        moved.parameters.entry(name.into()).and_modify(|p| p.set_range(part, range));
        moved.check_room().map(|()| *self = moved)
    }

    /// Whether the constraints hold.
    pub fn ordered(&self, config: &Config) -> bool {
        self.in_force(config).all(|constraint| constraint.holds(config))
    }

    /// The constraints between parameters that are active.
    fn in_force(&self, config: &Config) -> impl Iterator<Item = &Constraint> {
        let is_active = |name: &String| self.parameters[name].is_active(config);
        self.constraints.iter().filter(move |c| is_active(&c.lower) && is_active(&c.upper))
    }

    /// Takes out of a configuration the conditional parameters that are not active.
    pub fn prune(&self, config: &mut Config) {
        condition::prune(&self.parameters, config);
    }

    /// Whether a run may be given this configuration: complete, inside the limits and ordered.
    pub fn allows(&self, config: &Config) -> bool {
        let active = || self.parameters.iter().filter(|(_, p)| p.is_active(config));
        config.keys().eq(active().map(|(name, _)| name))
            && active().zip(config.values()).all(|((_, p), value)| p.allows(value))
            && self.ordered(config)
    }

    /// Gives numbers the types that their parameters have, where that leaves them equal. A table
    /// cannot tell 1 from 1.0.
    pub fn retype(&self, config: &mut Config) {
        for (name, value) in config {
            if let Some(parameter) = self.parameters.get(name).filter(|p| !p.allows(value)) {
                *value = parameter.retyped(value);
            }
        }
    }

    /// A configuration with the middle of the limits for each active parameter that it lacks, which
    /// is where models place it.
    pub fn completed(&self, config: &Config) -> Config {
        let mut config = config.clone();
        for (name, parameter) in &self.parameters {
            let middle = parameter.value(parameter.axis().number(0.5));
            config.entry(name.clone()).or_insert(match parameter.domain {
                Domain::List { length, .. } => {
                    Value::List(vec![middle; length.number(0.5) as usize])
                }
                _ => middle,
            });
        }
        self.prune(&mut config);
        config
    }

    /// Whether it allows every configuration and policy that `other` does.
    pub fn includes(&self, other: &Self) -> bool {
        self.parameters.keys().eq(other.parameters.keys())
            && self.parameters.values().zip(other.parameters.values()).all(|(a, b)| a.includes(b))
            && self.constraints.iter().all(|constraint| other.constraints.contains(constraint))
    }

    /// Restores the constraints of a sample, inside the bounds.
    pub fn repair_within_bounds(&self, config: &mut Config) {
        self.repair(config, |_, parameter| bounds(parameter));
    }

    /// Brings the values that a policy wants at a step within what is allowed: limits, warm-ups,
    /// the most change from the values `held` so far, and constraints. Parameters that are fixed
    /// or warming up keep the `incumbent`'s values.
    pub fn restrain(
        &self,
        wanted: &mut Config,
        incumbent: &Config,
        held: Option<&Config>,
        step: u64,
    ) {
        let room = |name: &str, parameter: &Parameter, held: Option<&Config>| {
            let number = |config: &Config| parameter.number(config.get(name)?);
            match number(incumbent) {
                Some(fixed) if !parameter.dynamic || step < parameter.warmup => {
                    parameter.axis().over([fixed; 2])
                }
                _ => held.and_then(number).map_or(parameter.axis(), |from| parameter.reach(from)),
            }
        };
        for (name, parameter) in self.dynamic() {
            if let Some(value) = wanted.get_mut(name)
                && let Some(number) = parameter.number(value)
            {
                *value = parameter.value(room(name, parameter, held).nearest(number));
            }
        }
        self.repair(wanted, |name, parameter| room(name, parameter, held));
        // A run may have applied values so far out of order that no capped change restores it.
        self.repair(wanted, |name, parameter| room(name, parameter, None));
    }

    /// Checks values that are to be pinned, and gives each its parameter's type.
    pub fn pinnable(&self, values: &Config) -> Result<Config, Invalid> {
        require!(!values.is_empty(), "there is no value to pin");
        self.typed(values, "dynamic parameter", |parameter| parameter.dynamic)
    }

    /// Checks some or all of a configuration's values, and gives each its parameter's type.
    pub fn triable(&self, values: &Config) -> Result<Config, Invalid> {
        require!(!values.is_empty(), "there is no value to try");
        let values = self.typed(values, "parameter", |_| true)?;
        for name in values.keys() {
            require!(
                self.parameters[name].is_active(&values),
                "{name} is conditional, so give values too with which it is active: {}",
                self.parameters[name]
            );
        }
        let mut whole = self.completed(&values);
        self.hold(&mut whole, &values);
        require!(
            self.allows(&whole),
            "these values break a constraint ({})",
            self.constraints().join(", ")
        );
        Ok(values)
    }

    fn typed(
        &self,
        values: &Config,
        kind: &str,
        is_of_kind: impl Fn(&Parameter) -> bool,
    ) -> Result<Config, Invalid> {
        let typed = |(name, value): (&String, &Value)| {
            let Some(parameter) = self.parameters.get(name).filter(|p| is_of_kind(p)) else {
                let names = self.parameters.iter().filter(|(_, p)| is_of_kind(p));
                let names: Vec<_> = names.map(|(name, _)| name.as_str()).collect();
                let names = if names.is_empty() { "none".into() } else { names.join(", ") };
                let name = &name[..name.floor_char_boundary(limits::NAME_BYTES)];
                return Err(Invalid(format!("{name:?} is no {kind} (there are: {names})")));
            };
            let typed = Some(parameter.retyped(value)).filter(|typed| parameter.allows(typed));
            let outside = || Invalid(format!("{name}: {value} is not allowed by {parameter}"));
            Ok((name.clone(), typed.ok_or_else(outside)?))
        };
        values.iter().map(typed).collect()
    }

    /// Lays some values over a sample. Its other values give way to the constraints.
    pub fn hold(&self, config: &mut Config, values: &Config) {
        config.extend(values.clone());
        *config = self.completed(config);
        self.repair(config, |name, parameter| {
            let number = values.get(name).and_then(|value| parameter.number(value));
            number.map_or(parameter.axis(), |number| parameter.axis().over([number; 2]))
        });
    }

    /// Lays pinned values over a configuration. Other dynamic values give way to the constraints.
    pub fn pin(&self, config: &mut Config, pins: &Config) {
        config.extend(pins.clone());
        let held = config.clone();
        self.repair(config, |name, parameter| {
            let number = held.get(name).and_then(|value| parameter.number(value));
            let fixed = number.filter(|_| !parameter.dynamic || pins.contains_key(name));
            fixed.map_or(parameter.axis(), |number| parameter.axis().over([number; 2]))
        });
    }

    /// Its parameters as they would be declared, with the bounds that they have now.
    pub fn declarations(&self) -> BTreeMap<String, Declaration> {
        self.parameters.iter().map(|(name, parameter)| (name.clone(), parameter.into())).collect()
    }

    /// Checks a space that was read back from a file, by declaring it again.
    pub fn check(&self) -> Result<(), Invalid> {
        let again = Self::new(&self.declarations(), &self.constraints())?;
        require!(again == *self, "space: it is not as dacd writes one");
        Ok(())
    }

    fn repair(&self, config: &mut Config, room: impl Fn(&str, &Parameter) -> Scale) {
        if !self.ordered(config) {
            let in_force: Vec<_> = self.in_force(config).cloned().collect();
            constraint::repair(&in_force, config, |name| room(name, &self.parameters[name]));
        }
    }

    /// A configuration as a point in the unit cube of the limits.
    pub fn encode(&self, config: &Config) -> Vec<f64> {
        let mut point = Vec::with_capacity(self.parameters.len());
        for (name, parameter) in &self.parameters {
            parameter.encode(config.get(name), &mut point);
        }
        point
    }

    /// For each coordinate of [`encode`](Self::encode), the index of its parameter.
    pub fn owners(&self) -> Vec<usize> {
        let columns = self.parameters.values().map(Parameter::columns);
        columns.enumerate().flat_map(|(index, count)| std::iter::repeat_n(index, count)).collect()
    }
}

fn bounds(parameter: &Parameter) -> Scale {
    parameter.scales().map_or(parameter.axis(), |(bounds, _)| bounds)
}
