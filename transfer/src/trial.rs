//! What every reader produces, and how that becomes a study.

use std::collections::{BTreeMap, BTreeSet};

use dacd_study::{
    Config, Declaration, Direction, Exchange, Invalid, PastRun, Report, Run, RunId, RunState, Spec,
    limits, require,
};

use crate::{Hints, conditions, infer, some_of};

/// A history that is ready to be imported.
#[derive(Debug, Clone, PartialEq)]
pub struct Found {
    /// The kind of file.
    pub source: &'static str,
    /// Its study, which is yet to be named. The budget is the number of its runs.
    pub spec: Spec,
    /// The parameters whose type, scale and bounds were inferred from their values.
    pub inferred: BTreeSet<String>,
    /// Its runs that have ended, in order.
    pub runs: Vec<PastRun>,
    /// How many were left out because they had not.
    pub unfinished: usize,
}

/// One run of another tuner.
#[derive(Debug, Clone)]
pub struct Trial {
    pub state: RunState,
    pub config: Config,
    pub score: Option<f64>,
    pub seed: Option<u64>,
    /// Its scores along the way, by step.
    pub curve: BTreeMap<u64, f64>,
}

impl Trial {
    pub fn new(state: RunState) -> Self {
        Self { state, config: Config::new(), score: None, seed: None, curve: BTreeMap::new() }
    }

    fn into_run(self, id: usize) -> PastRun {
        let mut run = Run::new(RunId(id), self.seed.unwrap_or(0), self.config);
        let last = self.curve.last_key_value().map(|(_, score)| *score);
        match (self.state, self.score) {
            (RunState::Complete, Some(score)) => run.finish(score),
            (RunState::Complete, None) => {
                (run.state, run.cause) = (RunState::Failed, Some("it has no score".into()))
            }
            (RunState::Stopped, score) => {
                (run.state, run.score) = (self.state, score.or(last).filter(|s| s.is_finite()))
            }
            (state, _) => run.state = state,
        }
        let report =
            |(step, score)| Exchange { report: Report::at(step).score(score), sent: Config::new() };
        PastRun { run, reports: self.curve.into_iter().map(report).collect() }
    }
}

/// What a reader found, before the hints fill the gaps.
#[derive(Debug, Default)]
pub struct Draft {
    pub trials: Vec<Trial>,
    /// The parameters that the file itself describes.
    pub space: BTreeMap<String, Declaration>,
    pub direction: Option<Direction>,
}

impl Draft {
    /// For files that do not say which runs a scheduler stopped: those that end before the longest.
    pub fn mark_short_runs(&mut self, hints: &Hints) {
        let end = |trial: &Trial| trial.curve.last_key_value().map(|(step, _)| *step);
        let longest = self.trials.iter().filter_map(end).max();
        let is_sound = |trial: &Trial| {
            trial.state == RunState::Complete && trial.score.is_some_and(f64::is_finite)
        };
        for trial in self.trials.iter_mut().filter(|trial| is_sound(trial) && !hints.any_length) {
            if end(trial) < longest {
                trial.state = RunState::Stopped;
            }
        }
    }

    pub fn finish(mut self, source: &'static str, hints: &Hints) -> Result<Found, Invalid> {
        let all = self.trials.len();
        self.trials.retain(|trial| trial.state != RunState::Running);
        require!(!self.trials.is_empty(), "it has no run that has ended");
        let mut names: BTreeSet<String> =
            self.trials.iter().flat_map(|trial| trial.config.keys().cloned()).collect();
        if let Some(absent) = hints.parameters.iter().find(|name| !names.contains(*name)) {
            return Err(Invalid(format!(
                "--parameters: it has no {absent:?}; it has {}",
                some_of(&names)
            )));
        }
        names.retain(|name| hints.parameters.is_empty() || hints.parameters.contains(name));
        require!(!names.is_empty(), "it has no parameters");
        require!(
            names.len() <= limits::PARAMETERS,
            "its {} parameters are more than the limit of {}; choose some with --parameters",
            names.len(),
            limits::PARAMETERS
        );
        self.trials
            .iter_mut()
            .for_each(|trial| trial.config.retain(|name, _| names.contains(name)));
        self.space.retain(|name, _| names.contains(name));
        names.retain(|name| !self.space.contains_key(name));
        for name in &names {
            let mut values: Vec<_> =
                self.trials.iter_mut().filter_map(|trial| trial.config.get_mut(name)).collect();
            self.space
                .insert(name.clone(), infer::declare(&mut values).map_err(|error| error.at(name))?);
        }
        let complete = self.trials.iter().filter(|trial| trial.state == RunState::Complete);
        conditions::infer(
            &mut self.space,
            &complete.map(|trial| &trial.config).collect::<Vec<_>>(),
        );
        let spec = Spec { space: self.space, ..Spec::new("imported", 1) };
        let unfinished = all - self.trials.len();
        let runs =
            self.trials.into_iter().enumerate().map(|(id, trial)| trial.into_run(id)).collect();
        Found { source, spec, inferred: names, runs, unfinished }.settle(self.direction, hints)
    }
}

impl Found {
    /// Sets the direction and the budget, and checks everything that a daemon would.
    pub(crate) fn settle(mut self, own: Option<Direction>, hints: &Hints) -> Result<Self, Invalid> {
        if let Some((own, given)) = own.zip(hints.direction) {
            require!(own == given, "its scores are to {own}, and not to {given}");
        }
        let unknown = "it does not say which way scores are better; add --direction maximize or --direction minimize";
        self.spec.direction = own.or(hints.direction).ok_or_else(|| Invalid(unknown.into()))?;
        self.spec.runs =
            self.runs.iter().filter(|past| past.run.spends_budget()).count().max(1) as u64;
        self.spec.check()?;
        for past in &self.runs {
            past.check().map_err(|error| error.at(format!("run {}", past.run.id)))?;
        }
        Ok(self)
    }
}
