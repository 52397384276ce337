//! Taking in runs that ended elsewhere. They come with their own budget.

use dacd_protocol::{Refusal, RefusalKind, Reply, RequestId, Stage};
use dacd_study::{Cost, PastRun, Run, RunId, Spec, limits, require};

use super::record::{Claim, Write};
use super::revise::check_untouched;
use super::scores::curve_of;
use super::study::Study;
use super::{Caller, Effect, Engine, Turn};

impl Engine {
    /// Adds runs to the study of the spec's name, which is created from the spec if there is none.
    pub(super) fn import(
        &mut self,
        spec: &Spec,
        runs: &[PastRun],
        id: &RequestId,
        turn: &mut Turn,
    ) -> Result<Reply, Refusal> {
        let is_new = !self.studies.contains_key(&spec.name);
        require!(!(is_new && runs.is_empty()), "there is no run to import");
        runs.iter().try_for_each(PastRun::check)?;
        check_untouched(spec, runs.iter().map(|past| &past.run))?;
        if is_new {
            self.create(&Spec { runs: 1, ..spec.clone() }, turn)?;
        }
        let study = self.studies.get_mut(&spec.name).expect("it is there, or was just created");
        if is_new {
            (study.record.first.runs, study.record.declared_runs) = (spec.runs, spec.runs);
            (study.record.spec.runs, study.round_mut().until) = (0, 0);
        }
        if !study.started.contains_key(id) {
            study.import(spec, runs, id, is_new, turn)?;
            study.advance(turn);
        }
        Ok(Reply::Overview(study.overview()))
    }
}

impl Study {
    fn import(
        &mut self,
        spec: &Spec,
        runs: &[PastRun],
        id: &RequestId,
        is_new: bool,
        turn: &mut Turn,
    ) -> Result<(), Refusal> {
        let (name, own) = (self.name().to_string(), &self.record.spec);
        let conflict = |message| Err(RefusalKind::Conflict.because(message));
        if spec.direction != own.direction {
            return conflict(format!(
                "{name:?} is to {}, and these scores are to {}",
                own.direction, spec.direction
            ));
        }
        if let Some(unknown) = spec.space.keys().find(|key| !own.space.contains_key(*key)) {
            return conflict(format!(
                "{name:?} has no parameter {unknown:?}; update it first, or choose another name"
            ));
        }
        // A file that adds nothing is still held against the study.
        if runs.is_empty() {
            return Ok(());
        }
        let spent = runs.iter().filter(|past| past.run.spends_budget()).count() as u64;
        require!(
            own.runs + spent <= limits::RUNS
                && self.tally.issued + runs.len() as u64 <= limits::STARTS,
            "{name:?} would have more than {} runs, which is the limit",
            limits::RUNS
        );
        check_untouched(own, runs.iter().map(|past| &past.run))?;
        let is_open_ended = own.runs == 0 && !is_new;
        self.record.spec.runs = if is_open_ended { 0 } else { (own.runs + spent).max(1) };
        // They are in no round, so the current one keeps the runs that it had left.
        self.round_mut().until += if is_open_ended { 0 } else { spent };
        // An answer that no run was spent on confirming is chosen again.
        let is_unconfirmed = self.standing_round().is_none_or(|round| round.confirmation.is_none());
        let is_spent = self.round().until <= self.tally.spent + spent && self.tally.running == 0;
        let is_idle = self.round().stage == Stage::Done || self.round().planned == 0 && is_spent;
        if self.round().stage != Stage::Search && is_idle && is_unconfirmed {
            self.round_mut().stage = Stage::Done;
            self.begin_round();
        }
        self.revision += 1;
        for PastRun { run, reports } in runs {
            let number = RunId(self.history.runs.len());
            let started = if run.started > 0.0 { run.started } else { turn.now.wall };
            let is_same = |first: &RunId| {
                self.history.runs.get(first.0).is_some_and(|first| first.config == run.config)
            };
            let last = run.result().filter(|_| self.record.spec.cost == Cost::Final);
            let run = Run {
                id: number,
                repeats: run.repeats.filter(is_same),
                curve: curve_of(
                    reports.iter().map(|exchange| &exchange.report),
                    last,
                    self.length(run),
                ),
                generations: Vec::new(),
                round: None,
                started,
                ended: run.ended.or(Some(started)),
                ..run.clone()
            };
            for (exchange, index) in reports.iter().zip(0..) {
                let write = Write::Exchange(
                    name.clone(),
                    number,
                    RequestId::new(0, index),
                    exchange.clone(),
                );
                turn.effects.push(Effect::Write(write));
            }
            self.add_run(run, Claim::new(id.clone(), &Caller::LOCAL, false), turn);
        }
        self.save(turn);
        Ok(())
    }
}
