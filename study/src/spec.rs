//! A study as users declare it. TOML files and client messages share this schema.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::writing::inline;
use crate::{
    Aggregate, Budget, Cost, Declaration, Instances, Invalid, LearnerName, SamplerName, Shares,
    Space, Stopping, instance, limits, require,
};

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

/// A study's declaration, not yet [checked](Self::check).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    /// The study's name.
    pub name: String,
    /// Which way scores are better.
    #[serde(default)]
    pub direction: Direction,
    /// The budget, in runs. With one in steps or time it may be 0, for as many as fit.
    #[serde(default)]
    pub runs: u64,
    /// Other budgets.
    #[serde(default)]
    pub budget: Budget,
    /// The length of one run, in the steps it reports.
    #[serde(default, deserialize_with = "crate::reading::whole_if_any")]
    pub steps: Option<u64>,
    /// Seeds the sampler, the learner and the runs.
    #[serde(default)]
    pub seed: u64,
    /// How many seeds the search tries each configuration on.
    #[serde(default = "one")]
    pub seeds: u64,
    /// What a run is judged by.
    #[serde(default)]
    pub cost: Cost,
    /// How the scores of one configuration's seeds are summed up.
    #[serde(default)]
    pub aggregate: Aggregate,
    /// The parameters.
    #[serde(deserialize_with = "crate::reading::space")]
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
    /// When search runs are told to stop early.
    #[serde(default)]
    pub stopping: Stopping,
    /// How the control phase learns a policy.
    #[serde(default)]
    pub learner: LearnerName,
    /// The parts that population training cuts a run into.
    #[serde(default = "default_generations")]
    pub generations: u64,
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

fn one() -> u64 {
    1
}

fn default_generations() -> u64 {
    10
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
            budget: Budget::default(),
            seed: 0,
            seeds: one(),
            cost: Cost::default(),
            aggregate: Aggregate::default(),
            stopping: Stopping::default(),
            generations: default_generations(),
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

    /// The most runs that it may spend.
    pub fn most_runs(&self) -> u64 {
        if self.runs == 0 && self.budget.is_metered() { limits::RUNS } else { self.runs }
    }

    /// The rule that `stopping` stands for.
    pub fn stopping_rule(&self) -> Stopping {
        match self.stopping {
            Stopping::Auto if self.sampler == SamplerName::Dehb => Stopping::Hyperband,
            Stopping::Auto if self.budget.is_metered() => Stopping::Halving,
            Stopping::Auto => Stopping::Never,
            rule => rule,
        }
    }

    /// Checks everything, and returns the space.
    pub fn check(&self) -> Result<Space, Invalid> {
        limits::check_name(&self.name).map_err(|error| error.at("name"))?;
        require!(
            (1..=limits::RUNS).contains(&self.most_runs()),
            "runs: {} is not between 1 and {}; give a number, or a budget in steps or seconds",
            self.runs,
            limits::RUNS
        );
        self.budget.check(self.steps)?;
        let last = if let Cost::Last(count) = self.cost { count as u64 } else { 1 };
        for (key, count, least) in
            [("seeds", self.seeds, 1), ("cost.last", last, 1), ("generations", self.generations, 2)]
        {
            require!(
                (least..=limits::REPEATS).contains(&count),
                "{key}: {count} is not between {least} and {}",
                limits::REPEATS
            );
        }
        require!(
            self.aggregate == Aggregate::Mean || self.seeds >= 4,
            "aggregate: the interquartile mean needs several runs of each configuration; set seeds to 4 or more"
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
        let space = Space::new(&self.space, &self.constraints)?;
        require!(
            !self.learner.is_population()
                || (self.steps.is_some() && space.dynamic().next().is_some()),
            "learner: {} needs `steps`, and a parameter with dynamic = true",
            self.learner
        );
        Ok(space)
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
        Ok(changed.map(line).collect())
    }

    fn describe(&self) -> Result<BTreeMap<String, String>, Invalid> {
        let space = self.check()?;
        let plain =
            Self { runs: self.most_runs(), constraints: space.constraints(), ..self.clone() };
        let parameters = space.parameters().iter();
        let parameters = parameters.map(|(name, p)| (format!("space.{name}"), p.to_string()));
        let instances = self.instances.iter();
        let instances = instances.map(|(name, one)| (format!("instances.{name}"), inline(one)));
        let settings = plain.settings().into_iter().map(|(key, text)| (key.into(), text));
        Ok(settings.chain(parameters).chain(instances).collect())
    }
}
