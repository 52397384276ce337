//! A parameter as users write it, and the checks that turn it into a [`Parameter`].

use serde::{Deserialize, Serialize};

use crate::{Domain, Invalid, Parameter, Scale, Value, limits, readable, require};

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
    /// Makes the value a list, with this least and greatest length.
    pub length: Option<[usize; 2]>,
    /// The values to choose from, in place of bounds.
    pub choices: Option<Vec<Value>>,
    /// A policy may change the value while a run trains.
    pub dynamic: bool,
    /// The most that a policy may change it by at one report: a difference, a factor on a
    /// logarithmic scale, or places in the list of choices.
    pub max_change: Option<f64>,
    /// A policy holds it at the incumbent's value before this step.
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

    pub(crate) fn check(&self) -> Result<Parameter, Invalid> {
        let domain = match &self.choices {
            Some(choices) => self.check_choices(choices)?,
            None => self.check_numbers()?,
        };
        let (max_change, warmup) = (self.max_change, self.warmup);
        let parameter = Parameter { domain, dynamic: false, max_change, warmup };
        require!(
            self.dynamic || (max_change.is_none() && warmup == 0),
            "max_change and warmup restrain a policy, so they need dynamic = true"
        );
        if let Some(most) = max_change {
            let Scale { log, integer, low, .. } = parameter.axis();
            let least = if log { (low + 1.0) / low } else { 1.0 };
            require!(most.is_finite() && most > 0.0, "max_change ({most}) must be above 0");
            require!(
                !log || most > 1.0,
                "max_change ({most}) is a factor on a log scale, so it must be above 1"
            );
            require!(
                !integer || most >= least,
                "max_change ({most}) must be at least {least}, or the value could never change from its lowest"
            );
        }
        // A policy could do nothing with a single value.
        Ok(Parameter { dynamic: self.dynamic && !parameter.axis().is_point(), ..parameter })
    }

    fn check_choices(&self, choices: &[Value]) -> Result<Domain, Invalid> {
        let rest =
            Self { choices: None, dynamic: false, max_change: None, warmup: 0, ..self.clone() };
        require!(
            rest == Self::default(),
            "choices cannot be combined with low, high, limits, log, integer or length"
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
        let bounds = Scale { low, high, log: self.log, integer: self.integer };
        let limits = bounds.over([least, greatest]);
        let Some([shortest, longest]) = self.length else {
            return Ok(Domain::Number { bounds, limits });
        };
        require!(
            shortest <= longest && (1..=limits::LIST_LENGTH).contains(&longest),
            "length [{shortest}, {longest}] must be [shortest, longest], the longest from 1 to {}",
            limits::LIST_LENGTH
        );
        require!(!self.dynamic, "a list cannot be dynamic");
        Ok(Domain::List { bounds, limits, length: Scale::counting(shortest, longest) })
    }
}

impl From<&Parameter> for Declaration {
    fn from(parameter: &Parameter) -> Self {
        let Parameter { ref domain, dynamic, max_change, warmup } = *parameter;
        let dynamic = dynamic || max_change.is_some() || warmup > 0;
        let common = Self { dynamic, max_change, warmup, ..Self::default() };
        let numbers = |bounds: &Scale, limits: &Scale| Self {
            low: Some(bounds.low),
            high: Some(bounds.high),
            limits: Some(limits.ends()),
            log: bounds.log,
            integer: bounds.integer,
            ..common.clone()
        };
        match domain {
            Domain::Number { bounds, limits } => numbers(bounds, limits),
            Domain::List { bounds, limits, length } => {
                numbers(bounds, limits).length(length.low as usize, length.high as usize)
            }
            Domain::Choice(choices) => Self { choices: Some(choices.clone()), ..common },
        }
    }
}
