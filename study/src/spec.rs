//! A study as users declare it. TOML files and client messages share this schema.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Declaration, Instances, Invalid, Space, instance, limits, require};

/// Which way scores are better.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// Higher is better.
    #[default]
    #[serde(alias = "maximise", alias = "Maximize", alias = "MAXIMIZE", alias = "max")]
    Maximize,
    /// Lower is better.
    #[serde(alias = "minimise", alias = "Minimize", alias = "MINIMIZE", alias = "min")]
    Minimize,
}

impl Direction {
    /// Turns a score into a gain, which is always maximised, and a gain back into a score.
    pub fn orient(self, number: f64) -> f64 {
        if self == Self::Maximize { number } else { -number }
    }
}

/// How the search phase picks configurations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SamplerName {
    /// The tree-structured Parzen estimator.
    #[default]
    Tpe,
    /// Uniform draws.
    Random,
}

/// How the control phase learns a policy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LearnerName {
    /// Whichever of residual search and fitted Q iteration the study's reports and results favour.
    #[default]
    Auto,
    /// Residual policy search, which needs only final scores.
    Residual,
    /// Fitted Q iteration on trees. It looks only as far ahead as actions are seen to matter.
    Fqi,
    /// Its one-step variant, which maximises each step's own reward.
    OneStep,
    /// Tabular Q-learning.
    Tabular,
    /// Double DQN.
    Dqn,
}

impl std::fmt::Display for LearnerName {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::OneStep => f.pad("one_step"),
            _ => f.pad(&format!("{self:?}").to_lowercase()),
        }
    }
}

/// How the budget is divided among the phases. Only the ratios matter.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shares {
    /// For the static search.
    pub search: f64,
    /// For learning a policy; it goes to the search if no parameter is dynamic.
    pub control: f64,
    /// For the confirmation.
    pub confirm: f64,
}

impl Default for Shares {
    fn default() -> Self {
        Self { search: 0.40, control: 0.45, confirm: 0.15 }
    }
}

/// A study's declaration, not yet [checked](Self::check).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    /// The study's name.
    pub name: String,
    /// Which way scores are better.
    #[serde(default)]
    pub direction: Direction,
    /// The budget.
    pub runs: u64,
    /// The length of one run, in the steps it reports.
    #[serde(default)]
    pub steps: Option<u64>,
    /// Seeds the sampler, the learner and the runs.
    #[serde(default)]
    pub seed: u64,
    /// The parameters.
    pub space: BTreeMap<String, Declaration>,
    /// Order constraints, such as `q_lower < q_upper`.
    #[serde(default)]
    pub constraints: Vec<String>,
    /// The problems to tune and test on; none if runs choose their own.
    #[serde(default)]
    pub instances: Instances,
    /// Another study, whose policy and history this one starts from.
    #[serde(default)]
    pub start_from: Option<String>,
    /// How the search phase picks configurations.
    #[serde(default)]
    pub sampler: SamplerName,
    /// How the control phase learns a policy.
    #[serde(default)]
    pub learner: LearnerName,
    /// Whether the daemon moves the bounds by itself.
    #[serde(default = "refine_by_default")]
    pub refine: bool,
    /// How the budget is divided among the phases.
    #[serde(default)]
    pub shares: Shares,
    /// Seconds of silence after which a run counts as lost.
    #[serde(default = "default_lease")]
    pub lease: f64,
}

fn refine_by_default() -> bool {
    true
}

/// Long enough to outlast a swapping host, short against a run of hours.
fn default_lease() -> f64 {
    60.0
}

impl Spec {
    /// A study with default settings and, so far, no parameters.
    pub fn new(name: impl Into<String>, runs: u64) -> Self {
        Self {
            name: name.into(),
            direction: Direction::default(),
            runs,
            steps: None,
            seed: 0,
            space: BTreeMap::new(),
            constraints: Vec::new(),
            instances: Instances::new(),
            start_from: None,
            sampler: SamplerName::default(),
            learner: LearnerName::default(),
            refine: refine_by_default(),
            shares: Shares::default(),
            lease: default_lease(),
        }
    }

    /// Adds a parameter.
    pub fn with(mut self, name: impl Into<String>, declaration: Declaration) -> Self {
        self.space.insert(name.into(), declaration);
        self
    }

    /// Reads a study file.
    pub fn from_toml(text: &str) -> Result<Self, Invalid> {
        toml::from_str(text).map_err(|error| Invalid(error.to_string().trim_end().into()))
    }

    /// Checks everything, and returns the space.
    pub fn check(&self) -> Result<Space, Invalid> {
        limits::check_name(&self.name).map_err(|error| error.at("name"))?;
        require!(
            (1..=limits::RUNS).contains(&self.runs),
            "runs: {} is not between 1 and {}",
            self.runs,
            limits::RUNS
        );
        require!(self.steps != Some(0), "steps: it must be above 0; leave it out if unknown");
        require!(
            (0.1..=1e7).contains(&self.lease),
            "lease: {} is not between 0.1 and 10,000,000 seconds",
            self.lease
        );
        let shares = [self.shares.search, self.shares.control, self.shares.confirm];
        require!(
            shares.iter().all(|share| (0.0..=1e6).contains(share)) && shares != [0.0; 3],
            "shares: each must be between 0 and 1,000,000, and one above 0"
        );
        instance::check(&self.instances)?;
        if let Some(other) = &self.start_from {
            limits::check_name(other).map_err(|error| error.at("start_from"))?;
            require!(*other != self.name, "start_from: a study cannot start from itself");
        }
        Space::new(&self.space, &self.constraints)
    }

    /// What `other` changes, a line for each key. Spelling out a default changes nothing.
    pub fn differences(&self, other: &Self) -> Result<Vec<String>, Invalid> {
        let (old, new) = (self.describe()?, other.describe()?);
        let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
        let changed = keys.into_iter().filter(|key| old.get(*key) != new.get(*key));
        let line = |key: &String| {
            let [old, new] = [&old, &new].map(|side| side.get(key).map_or("absent", |text| text));
            format!("{key}: was {old}, now {new}")
        };
        let mut lines: Vec<_> = changed.map(line).collect();
        if lines.is_empty() && self.check()? != other.check()? {
            lines.push("space: a choice differs in its type or its last digits".into());
        }
        Ok(lines)
    }

    fn describe(&self) -> Result<BTreeMap<String, String>, Invalid> {
        let space = self.check()?;
        let Shares { search, control, confirm } = self.shares;
        let lowercase = |name: &dyn std::fmt::Debug| format!("{name:?}").to_lowercase();
        let settings = [
            ("direction", lowercase(&self.direction)),
            ("runs", self.runs.to_string()),
            ("steps", self.steps.map_or("absent".into(), |steps| steps.to_string())),
            ("seed", self.seed.to_string()),
            ("constraints", format!("{:?}", space.constraints())),
            ("sampler", lowercase(&self.sampler)),
            ("learner", self.learner.to_string()),
            ("start_from", self.start_from.as_ref().map_or("absent".into(), |s| format!("{s:?}"))),
            ("refine", self.refine.to_string()),
            ("shares", format!("{search}:{control}:{confirm}")),
            ("lease", self.lease.to_string()),
        ];
        let parameters = space.parameters().iter();
        let parameters = parameters.map(|(name, p)| (format!("space.{name}"), p.to_string()));
        let instances = self.instances.iter().map(|(name, instance)| {
            let steps = instance.steps.map_or(String::new(), |steps| format!(", {steps} steps"));
            let role = if instance.test { "test" } else { "tuning" };
            (format!("instances.{name}"), format!("{role}{steps}, {:?}", instance.features))
        });
        let settings = settings.map(|(key, text)| (key.into(), text));
        Ok(settings.into_iter().chain(parameters).chain(instances).collect())
    }
}
