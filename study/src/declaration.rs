//! A parameter as users write it, and the checks that turn it into a [`Parameter`].

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Domain, Invalid, Parameter, Part, Scale, Value, limits, readable, require};

/// One entry of a study's `space`, not yet checked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Declaration {
    /// Where the search starts from, below.
    pub low: Option<f64>,
    /// Where the search starts from, above.
    pub high: Option<f64>,
    /// How far refinement and policies may go; the bounds themselves by default.
    pub limits: Option<[f64; 2]>,
    /// Search on a logarithmic scale.
    pub log: bool,
    /// Whole numbers only.
    pub integer: bool,
    /// Only values this far apart, from `low` on: a difference, or a factor on a logarithmic scale.
    pub step: Option<f64>,
    /// Makes the value a list, with this least and greatest length.
    pub length: Option<[usize; 2]>,
    /// How far refinement may take the length; `length` itself by default.
    pub length_limits: Option<[usize; 2]>,
    /// The values to choose from, in place of bounds.
    pub choices: Option<Vec<Value>>,
    /// Those of the choices that the search starts from; all by default.
    pub search: Option<Vec<Value>>,
    /// Runs get it only while each of these parameters has this value, or one of these.
    pub when: BTreeMap<String, Value>,
    /// A policy may change the value while a run trains.
    pub dynamic: bool,
    /// The most that a policy may change it by at one report: a difference, a factor on a
    /// logarithmic scale, or places in the list of choices.
    pub max_change: Option<f64>,
    /// A policy holds it at the incumbent's value before this step.
    #[serde(deserialize_with = "crate::reading::whole")]
    pub warmup: u64,
}

impl Declaration {
    /// A real number between two bounds.
    pub fn float(low: f64, high: f64) -> Self {
        Self { low: Some(low), high: Some(high), ..Self::default() }
    }

    /// A whole number between two bounds, both included.
    pub fn integer(low: i64, high: i64) -> Self {
        Self { integer: true, ..Self::float(low as f64, high as f64) }
    }

    /// One of several values.
    pub fn choice(choices: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self { choices: Some(choices.into_iter().map(Into::into).collect()), ..Self::default() }
    }

    /// On a logarithmic scale.
    pub fn log(self) -> Self {
        Self { log: true, ..self }
    }

    /// With room for refinement and policies beyond the bounds.
    pub fn limits(self, low: f64, high: f64) -> Self {
        Self { limits: Some([low, high]), ..self }
    }

    /// On a grid with steps of this size.
    pub fn step(self, size: f64) -> Self {
        Self { step: Some(size), ..self }
    }

    /// Only while another parameter has this value, or one of a list.
    pub fn when(mut self, parameter: impl Into<String>, value: impl Into<Value>) -> Self {
        self.when.insert(parameter.into(), value.into());
        self
    }

    /// As a list of such numbers.
    pub fn length(self, least: usize, greatest: usize) -> Self {
        Self { length: Some([least, greatest]), ..self }
    }

    /// Open to change while a run trains.
    pub fn dynamic(self) -> Self {
        Self { dynamic: true, ..self }
    }

    /// Changing by at most this much at one report.
    pub fn max_change(self, most: f64) -> Self {
        Self { max_change: Some(most), ..self }
    }

    /// Held at the incumbent's value before this step.
    pub fn warmup(self, warmup: u64) -> Self {
        Self { warmup, ..self }
    }

    /// Checks all but `when`, which takes the other parameters.
    pub(crate) fn check(&self) -> Result<Parameter, Invalid> {
        let domain = match &self.choices {
            Some(choices) => self.check_choices(choices)?,
            None => self.check_numbers()?,
        };
        let (max_change, warmup) = (self.max_change, self.warmup);
        let (dropped, when) = Default::default();
        let mut parameter = Parameter { domain, dropped, when, dynamic: false, max_change, warmup };
        if let Some(search) = &self.search {
            let choices = parameter.choices().unwrap_or_default();
            require!(
                !search.is_empty() && search.iter().all(|value| choices.contains(value)),
                "search must list one or more of the choices"
            );
            parameter.set_range(Part::Value, search);
        }
        require!(
            !self.dynamic || self.when.is_empty(),
            "a conditional parameter cannot be dynamic"
        );
        require!(
            self.dynamic || (max_change.is_none() && warmup == 0),
            "max_change and warmup restrain a policy, so they need dynamic = true"
        );
        if let Some(most) = max_change {
            let Scale { log, low, .. } = parameter.axis();
            let least = self.step.unwrap_or(if log { (low + 1.0) / low } else { 1.0 });
            require!(most.is_finite() && most > 0.0, "max_change ({most}) must be above 0");
            require!(
                !log || most > 1.0,
                "max_change ({most}) is a factor on a log scale, so it must be above 1"
            );
            require!(
                !parameter.axis().is_discrete() || most >= least,
                "max_change ({most}) must be at least {least}, or the value could never change from its lowest"
            );
        }
        // A policy could do nothing with a single value.
        Ok(Parameter { dynamic: self.dynamic && !parameter.axis().is_point(), ..parameter })
    }

    fn check_choices(&self, choices: &[Value]) -> Result<Domain, Invalid> {
        let Self { low, high, limits, log, integer, step, length, length_limits, .. } = *self;
        require!(
            (low, high, limits, log, integer, step, length, length_limits) == Default::default(),
            "choices cannot be combined with low, high, limits, log, integer, step or length"
        );
        require!(!choices.is_empty(), "choices is empty; give at least one");
        require!(
            choices.len() <= limits::CHOICES,
            "{} choices are more than the limit of {}",
            choices.len(),
            limits::CHOICES
        );
        for (index, choice) in choices.iter().enumerate() {
            require!(!choices[..index].contains(choice), "the choice {choice} is listed twice");
        }
        Ok(Domain::Choice(choices.to_vec()))
    }

    fn check_numbers(&self) -> Result<Domain, Invalid> {
        let (Some(low), Some(high)) = (self.low, self.high) else {
            return Err(Invalid("give both low and high, or choices".into()));
        };
        let [least, greatest] = self.limits.unwrap_or([low, high]);
        for (key, number) in [("low", low), ("high", high), ("limits", least), ("limits", greatest)]
        {
            let largest = if self.integer { limits::INTEGER } else { limits::MAGNITUDE };
            require!(
                number.abs() <= largest,
                "{key} ({}) must be a finite number within ±{}",
                readable(number),
                readable(largest)
            );
            require!(!self.log || number > 0.0, "{key} ({number}) must be above 0 on a log scale");
            require!(
                !self.integer || number.fract() == 0.0,
                "{key} ({number}) must be a whole number when integer is true"
            );
        }
        require!(low <= high, "low ({low}) is above high ({high})");
        require!(
            least <= low && high <= greatest,
            "limits [{least}, {greatest}] must contain low ({low}) and high ({high})"
        );
        let bounds = Scale { low, high, log: self.log, integer: self.integer, step: None };
        let (bounds, limits) = match self.step {
            None => (bounds, bounds.over([least, greatest])),
            Some(size) => {
                let floor = f64::from(self.log);
                require!(
                    size > floor && size <= limits::MAGNITUDE,
                    "step ({size}) must be above {floor}{}",
                    if self.log { ", since it is a factor on a log scale" } else { "" }
                );
                require!(
                    !self.integer || size.fract() == 0.0,
                    "step ({size}) must be a whole number when integer is true"
                );
                let reach = [least, greatest].map(|end| bounds.warp(end).abs());
                require!(
                    self.integer || reach[0].max(reach[1]) / bounds.warp(size) <= limits::STEPS,
                    "step ({size}) is too small for numbers of this size; leave it out"
                );
                bounds.on_grid([least, greatest], size)
            }
        };
        let Some([shortest, longest]) = self.length else {
            require!(self.length_limits.is_none(), "length_limits needs length");
            return Ok(Domain::Number { bounds, limits });
        };
        require!(
            shortest <= longest
                && (usize::from(self.length_limits.is_none())..=limits::LIST_LENGTH)
                    .contains(&longest),
            "length [{shortest}, {longest}] must be [shortest, longest], the longest from 1 to {}",
            limits::LIST_LENGTH
        );
        require!(!self.dynamic, "a list cannot be dynamic");
        let [fewest, most] = self.length_limits.unwrap_or([shortest, longest]);
        require!(
            fewest <= shortest && (longest..=limits::LIST_LENGTH).contains(&most),
            "length_limits [{fewest}, {most}] must contain length, and end at {} at most",
            limits::LIST_LENGTH
        );
        let (length, length_limits) =
            (Scale::counting(shortest, longest), Scale::counting(fewest, most));
        Ok(Domain::List { bounds, limits, length, length_limits })
    }
}

impl From<&Parameter> for Declaration {
    fn from(parameter: &Parameter) -> Self {
        let Parameter { ref domain, dynamic, max_change, warmup, .. } = *parameter;
        let dynamic = dynamic || max_change.is_some() || warmup > 0;
        let any = |(name, values): (&String, &Vec<Value>)| match &values[..] {
            [only] => (name.clone(), only.clone()),
            _ => (name.clone(), Value::List(values.clone())),
        };
        let when = parameter.when.iter().map(any).collect();
        let common = Self { when, dynamic, max_change, warmup, ..Self::default() };
        let numbers = |bounds: &Scale, limits: &Scale| Self {
            low: Some(bounds.low),
            high: Some(bounds.high),
            limits: Some(limits.ends()),
            log: bounds.log,
            integer: bounds.integer,
            step: bounds.step.map(|step| step.size),
            ..common.clone()
        };
        match domain {
            Domain::Number { bounds, limits } => numbers(bounds, limits),
            Domain::List { bounds, limits, length, length_limits } => {
                let ends = |scale: &Scale| Some(scale.ends().map(|end| end as usize));
                Self {
                    length: ends(length),
                    length_limits: ends(length_limits),
                    ..numbers(bounds, limits)
                }
            }
            Domain::Choice(choices) => {
                let search = (!parameter.dropped.is_empty()).then(|| parameter.range());
                Self { choices: Some(choices.clone()), search, ..common }
            }
        }
    }
}
