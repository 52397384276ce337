//! Changes to a study's terms: a new spec from its user.

use dacd_protocol::{Refusal, RefusalKind, Reply, Stage};
use dacd_study::{Phase, Run, Spec};

use super::Turn;
use super::meter::allowance;
use super::plan::FEWEST_TO_DIVIDE;
use super::study::Study;

impl Study {
    pub fn open(
        &mut self,
        mut spec: Spec,
        update: bool,
        turn: &mut Turn,
    ) -> Result<Reply, Refusal> {
        let declared = spec.check()?;
        let declared_runs = spec.runs;
        if update && spec.runs > 0 {
            spec.runs = spec.runs.max(self.record.spec.runs);
        }
        let differences = self.record.spec.differences(&spec)?;
        let was_declared = || {
            let latest = Spec { runs: self.record.declared_runs, ..self.record.spec.clone() };
            [&self.record.first, &latest].iter().any(|was| was.differences(&spec) == Ok(Vec::new()))
        };
        if differences.is_empty() || (!update && was_declared()) {
            return Ok(Reply::Overview(self.overview()));
        }
        if !update {
            return Err(RefusalKind::Conflict.because(format!(
                "the study {:?} exists with another spec; update it (--update, or update=True), or choose another name:\n  {}",
                spec.name,
                differences.join("\n  ")
            )));
        }
        self.check_sources(&spec)?;
        // What was found under the old terms still holds if the new ones only allow more.
        let reshaped = self.tally.spent > 0
            && (!declared.includes(&self.history.declared)
                || spec.direction != self.history.direction
                || (self.record.spec.steps.is_some()
                    && spec.steps != self.record.spec.steps
                    && !self.policies.is_empty())
                || self.instances.iter().any(|(name, was)| spec.instances.get(name) != Some(was)));
        let allowance = allowance(self.measure(&spec, turn.now.wall), &spec);
        if reshaped && allowance < self.tally.spent + FEWEST_TO_DIVIDE {
            return Err(RefusalKind::Conflict.because(format!(
                "this update outdates what {:?} has found, and leaves too few runs to find it again; \
                 raise runs to at least {}{}, or choose another name",
                spec.name,
                self.tally.spent + FEWEST_TO_DIVIDE,
                if spec.budget.is_metered() { " and the budget to match" } else { "" }
            )));
        }
        tracing::info!(study = spec.name, ?differences, "study updated");
        self.redeclare(&declared, spec.direction != self.history.direction);
        self.heritage = self.heritage.as_ref().map(|heritage| heritage.with_space(&declared));
        self.instances = spec.instances.clone().into();
        self.combinations = dacd_search::combinations(&declared);
        (self.history.declared, self.history.direction) = (declared, spec.direction);
        self.history.aggregate = spec.aggregate;
        (self.record.spec, self.record.declared_runs) = (spec, declared_runs);
        self.revision += 1;
        if reshaped {
            self.round_mut().stage = Stage::Done;
            self.begin_round();
            self.record.first_valid_round = self.round_index();
        }
        self.take_up_budget();
        self.save(turn);
        self.advance(turn);
        Ok(Reply::Overview(self.overview()))
    }

    /// Checks that an update keeps to what the study has already learned from.
    fn check_sources(&self, spec: &Spec) -> Result<(), Refusal> {
        if spec.start_from != self.record.spec.start_from {
            return Err(RefusalKind::Conflict
                .because("start_from: it is set when a study is created, and cannot change"));
        }
        if spec.cost != self.record.spec.cost && !self.history.runs.is_empty() {
            return Err(RefusalKind::Conflict
                .because("cost: the runs so far were judged by another; choose another name"));
        }
        let inherited = self.heritage.iter().flat_map(|heritage| &heritage.earlier.history.runs);
        check_untouched(spec, self.history.runs.iter().chain(inherited).map(|run| &**run))
    }
}

/// Checks that none of a spec's test instances was tuned on, by runs that the study learns from.
pub(super) fn check_untouched<'a>(
    spec: &Spec,
    runs: impl Iterator<Item = &'a Run>,
) -> Result<(), Refusal> {
    let mut tuned = runs.filter(|run| run.phase <= Phase::Control).flat_map(|run| &run.instance);
    let Some(name) = tuned.find(|name| spec.instances.get(*name).is_some_and(|i| i.test)) else {
        return Ok(());
    };
    Err(RefusalKind::Conflict.because(format!(
        "instances.{name}: it has been tuned on, so it cannot be a test instance"
    )))
}
