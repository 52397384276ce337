//! The set of studies: restoring, creating and deleting them.

use dacd_protocol::{Refusal, RefusalKind, Reply};
use dacd_study::{Spec, limits, require};

use super::record::{Record, StudyRecord, Write};
use super::study::Study;
use super::{Effect, Engine, Time, Turn, revise, some_of};

impl Engine {
    /// Continues from stored records. Open runs get whole leases, since their workers had no
    /// daemon to talk to.
    pub fn restore(
        now: Time,
        records: impl IntoIterator<Item = (String, Record)>,
    ) -> Result<Self, String> {
        let mut engine = Self::default();
        for (name, record) in records {
            let named = |cause: String| format!("the study {name:?} is damaged: {cause}");
            match (engine.studies.get_mut(&name), record) {
                (Some(study), record) => study.restore(record).map_err(named)?,
                (None, Record::Study(record)) if record.spec.name == name => {
                    engine.enrol(*record).map_err(|refusal| named(refusal.message))?;
                }
                (None, _) => return Err(named("its first record is missing".into())),
            }
        }
        for (name, study) in &mut engine.studies {
            study
                .finish_restoring(now)
                .map_err(|e| format!("the study {name:?} is damaged: {e}"))?;
        }
        for name in engine.studies.keys().cloned().collect::<Vec<_>>() {
            engine.inherit(&name).map_err(|refusal| refusal.message)?;
        }
        Ok(engine)
    }

    fn enrol(&mut self, record: StudyRecord) -> Result<&mut Study, Refusal> {
        self.enrolled += 1;
        let (name, study) = (record.spec.name.clone(), Study::new(record, self.enrolled)?);
        Ok(self.studies.entry(name).or_insert(study))
    }

    pub(super) fn create(&mut self, spec: &Spec, turn: &mut Turn) -> Result<(), Refusal> {
        require!(
            self.studies.len() < limits::STUDIES,
            "the daemon holds {} studies, which is the limit; delete some",
            limits::STUDIES
        );
        let mut record = StudyRecord::new(spec, turn.now.wall)?;
        if let Some(name) = &spec.start_from {
            let earlier =
                self.studies.get(name).ok_or_else(|| self.unknown(name).at("start_from"))?;
            let bequest = record.bequest.insert(earlier.bequest(&record.space)?);
            let runs = bequest.runs.iter().map(|id| &*earlier.history.runs[id.0]);
            revise::check_untouched(spec, runs).map_err(|refusal| refusal.at("start_from"))?;
        }
        self.enrol(record)?.save(turn);
        tracing::info!(study = spec.name, runs = spec.runs, "study created");
        self.inherit(&spec.name)
    }

    /// Deletes the study that was `created` then. If it is gone, so is the need to.
    pub(super) fn delete(
        &mut self,
        name: &str,
        created: f64,
        force: bool,
        turn: &mut Turn,
    ) -> Result<Reply, Refusal> {
        let Some(study) = self.studies.get(name).filter(|study| study.record.created == created)
        else {
            return Ok(Reply::Done {});
        };
        let is_heir = |study: &&Study| study.record.spec.start_from.as_deref() == Some(name);
        let heirs: Vec<_> =
            self.studies.values().filter(is_heir).map(|heir| &heir.record.spec.name).collect();
        if !heirs.is_empty() {
            return Err(RefusalKind::Conflict.because(format!(
                "other studies started from {name:?} and use its runs; delete them first: {}",
                some_of(heirs.into_iter())
            )));
        }
        if !force && !study.heard.is_empty() {
            return Err(RefusalKind::Conflict.because(format!(
                "{name:?} has runs that are training ({}); pause it and let them end, or force it",
                study.heard.len()
            )));
        }
        if let Some(mut study) = self.studies.remove(name) {
            study.dismiss(Err(deleted(name)), turn);
        }
        tracing::info!(study = name, "study deleted");
        turn.effects.push(Effect::Write(Write::Delete(name.into())));
        Ok(Reply::Done {})
    }

    /// Looks up what a study got from the one it started from.
    fn inherit(&mut self, name: &str) -> Result<(), Refusal> {
        let Study { record, history, .. } = &self.studies[name];
        let (Some(from), Some(bequest)) = (&record.spec.start_from, &record.bequest) else {
            return Ok(());
        };
        let heritage =
            self.studies.get(from).and_then(|from| from.heritage_for(bequest, &history.declared));
        let missing = || {
            RefusalKind::Internal
                .because(format!("{name:?} started from runs of {from:?} that are gone"))
        };
        let heritage = Some(heritage.ok_or_else(missing)?);
        self.studies.entry(name.into()).and_modify(|study| study.heritage = heritage);
        Ok(())
    }

    pub(super) fn unknown(&self, name: &str) -> Refusal {
        let known = some_of(self.studies.keys());
        let name = &name[..name.floor_char_boundary(limits::NAME_BYTES)];
        RefusalKind::NotFound.because(format!("there is no study {name:?} (studies: {known})"))
    }
}

pub(super) fn deleted(name: &str) -> Refusal {
    RefusalKind::NotFound.because(format!("the study {name:?} has been deleted"))
}
