//! Steering the members of a population, and their checkpoints.

use dacd_policies::{Helm, Turn as Order, is_member, turn as rank, values_at};
use dacd_protocol::{Refusal, Reply, RequestId};
use dacd_study::{Checkpoint, Config, Generation, Report, Run, RunId};
use serde::{Deserialize, Serialize};

use super::Turn;
use super::job::Stream;
use super::study::Study;

/// What a member was told to do, and has not yet said that it has done.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Errand {
    /// The report that it answers.
    report: RequestId,
    pub checkpoint: Checkpoint,
    /// The member that it loads from, and the values to go on with.
    load: Option<(RunId, Config)>,
}

impl Study {
    /// Unique across studies and data folders, and safe as a file's name.
    fn checkpoint_name(&self, run: RunId, generation: u64) -> String {
        let study = format!("{} {}", self.record.created, self.name());
        let study = uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, study.as_bytes());
        format!("{}-run{run}-generation{generation}", &study.simple().to_string()[..16])
    }

    /// Ranks a member if this report ends a generation. An errand that it never heard of lapses.
    pub fn end_generation(
        &mut self,
        id: RunId,
        request: &RequestId,
        report: &Report,
        turn: &mut Turn,
    ) {
        let run = self.history.runs[id.0].clone();
        self.claims[id.0].errand.take_if(|errand| errand.report != *request);
        let (spec, is_current) = (&self.record.spec, run.round == Some(self.round_index()));
        let length =
            self.length(&run).filter(|_| is_member(&run) && is_current && !run.state.has_ended());
        let (Some(length), Some(start), Some(score)) = (length, self.round().start, report.score)
        else {
            return;
        };
        let number = (u128::from(report.step) * u128::from(spec.generations) / u128::from(length))
            .min(u128::from(spec.generations)) as u64;
        let is_new = (run.generations.last().map_or(0, |last| last.number) + 1..spec.generations)
            .contains(&number);
        if !is_new || !score.is_finite() {
            return;
        }
        let mut values = values_at(&run, report.step).clone();
        values
            .retain(|name, _| self.record.space.parameters().get(name).is_some_and(|p| p.dynamic));
        let score = score.clamp(-dacd_study::limits::MAGNITUDE, dacd_study::limits::MAGNITUDE);
        let mut ended = Run::clone(&run);
        ended.generations.push(Generation {
            number,
            step: report.step,
            score,
            values,
            saved: false,
            loaded: None,
        });
        let mut random = self.random(Stream::Generation(id, number));
        let order = rank(&self.history, &self.policies[start.0], &ended, &self.advice, &mut random);
        let errand = |order| {
            let (checkpoint, load) = match order {
                Order::Save => (Checkpoint::Save(self.checkpoint_name(id, number)), None),
                Order::Load(donor, values) => {
                    (Checkpoint::Load(self.checkpoint_name(donor, number)), Some((donor, values)))
                }
            };
            Box::new(Errand { report: request.clone(), checkpoint, load })
        };
        self.claims[id.0].errand = order.map(errand);
        // With one worker, the advice from a run's start holds to its end, so a seed repeats a study.
        self.is_advice_stale |= self.tally.running > 1;
        self.change_run(id, turn, |run| *run = ended);
    }

    /// Forgets a resumed run's generations from a step on, but none that others have gone on from.
    pub fn rewind_generations(&mut self, id: RunId, step: u64, turn: &mut Turn) {
        if self.history.runs[id.0].generations.is_empty() {
            return self.save_run(id, turn);
        }
        let later =
            self.history.runs.iter().filter(|run| is_member(run)).flat_map(|run| &run.generations);
        let used = later.filter(|g| g.loaded == Some(id)).map(|g| g.number).max();
        self.change_run(id, turn, |run| {
            run.generations.retain(|g| g.step < step || Some(g.number) <= used)
        });
    }

    /// A member's values at a step, within reach of those it `held`.
    pub fn member_helm(&self, run: &Run, step: u64, held: Option<&Helm>) -> Option<Helm> {
        let start = self.record.rounds.get(run.round?)?.start.filter(|_| is_member(run))?;
        let (start, mut helm) = (&self.policies[start.0], Helm::default());
        let loaded = self.claims[run.id.0].errand.as_ref().and_then(|errand| errand.load.as_ref());
        // Loaded weights were trained with their donor's values, so a cap on change counts from those.
        let from = loaded.map(|(donor, _)| values_at(&self.history.runs[donor.0], step));
        helm.values = run.config.clone();
        helm.values.extend(loaded.map_or(values_at(run, step), |(_, values)| values).clone());
        let held = from.or(held.map(|helm| &helm.values));
        start.space().restrain(&mut helm.values, start.incumbent(), held, step);
        Some(helm)
    }

    /// Notes that a member has saved or loaded a checkpoint.
    pub fn checkpointed(
        &mut self,
        id: RunId,
        name: &str,
        turn: &mut Turn,
    ) -> Result<Reply, Refusal> {
        if let Some(errand) =
            self.claims[id.0].errand.take_if(|errand| errand.checkpoint.name() == name)
        {
            self.change_run(id, turn, |run| match (run.generations.last_mut(), errand.load) {
                (Some(last), Some((donor, values))) => {
                    (last.loaded, last.values) = (Some(donor), values)
                }
                (Some(last), None) => last.saved = true,
                (None, _) => {}
            });
        }
        Ok(Reply::Done {})
    }
}
