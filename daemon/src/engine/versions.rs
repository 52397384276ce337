//! Questions about a study's policies: their versions, their files and their schedules.

use std::sync::Arc;

use dacd_policies::{Policy, learner, own_schedule, replayed_schedule};
use dacd_protocol::{Refusal, RefusalKind, Reply, Stage, page};
use dacd_study::{Phase, PolicyId, Role, Run, Schedule, Selection, Version, require};

use super::Turn;
use super::job::{Output, Purpose, Stream};
use super::reading::{Archive, refusal};
use super::study::Study;

impl Study {
    pub fn versions(&self, from: usize) -> Reply {
        let mut scores = vec![(0, 0.0); self.policies.len()];
        for run in self.history.runs.iter().filter(|run| run.phase != Phase::Deploy) {
            if let (Some(id), Some(score)) = (run.policy, run.result()) {
                let (runs, mean) = &mut scores[id.0];
                *runs += 1;
                *mean += score / *runs as f64 - *mean / *runs as f64;
            }
        }
        let winner = self.winner();
        let version = |(index, (policy, (runs, mean))): (usize, (&Arc<Policy>, (usize, f64)))| {
            let version = PolicyId(index);
            let role = match policy.learner() {
                _ if winner == Some(version) => Role::Winner,
                None => Role::Holding,
                _ if self.record.rounds.iter().any(|round| round.policy == Some(version)) => {
                    Role::Recommended
                }
                _ => Role::Candidate,
            };
            let (learner, learned_from) = (policy.learner(), policy.learned_from());
            Version {
                version,
                role,
                learner,
                learned_from,
                runs,
                score: (runs > 0).then_some(mean),
            }
        };
        Reply::Versions(page(
            from,
            self.policies.iter().zip(scores).enumerate().skip(from).map(version),
        ))
    }

    /// The version that acts as deployments do, once a round has ended.
    fn winner(&self) -> Option<PolicyId> {
        let round = self.answering_round();
        self.winning_policy()
            .map(|(id, _)| id)
            .or(round.start.filter(|_| round.stage == Stage::Done))
    }

    fn version(&self, id: PolicyId) -> Result<&Arc<Policy>, Refusal> {
        self.policies.get(id.0).ok_or_else(|| {
            let known = self
                .policies
                .len()
                .checked_sub(1)
                .map_or("none".into(), |last| format!("0 to {last}"));
            RefusalKind::NotFound.because(format!(
                "{:?} has no policy version {id} (versions: {known})",
                self.name()
            ))
        })
    }

    /// A version, or else the winner.
    pub fn export(&self, version: Option<PolicyId>) -> Result<Reply, Refusal> {
        let Some(version) = version.or(self.winner()) else {
            let why = match self.record.space.dynamic().next() {
                None => "no parameter is dynamic, so it has no policy",
                Some(_) if self.policies.is_empty() => "it has no policy yet",
                Some(_) => "it has no winner yet; wait for it, or name a version",
            };
            return Err(RefusalKind::NotReady.because(format!("{:?}: {why}", self.name())));
        };
        Ok(Reply::Policy { version, policy: self.version(version)?.frozen().into() })
    }

    pub fn spawn_schedule(
        &self,
        select: Selection,
        purpose: Purpose,
        turn: &mut Turn,
    ) -> Result<(), Refusal> {
        require!(
            select.run.is_none() || (select.version.is_none() && select.instance.is_none()),
            "a run has one version and one instance, so give either the run or those"
        );
        let instance =
            select.instance.as_ref().map(|name| self.named_instance(name).cloned()).transpose()?;
        let version = match select.run {
            Some(run) => self.run(run)?.policy,
            None => select.version.or(self.answering_round().policy),
        };
        let policy = version.map(|id| self.version(id).cloned()).transpose()?;
        let evidence = self.evidence(turn).filter(|_| policy.is_none());
        let (mut reader, learner, mut random) =
            (self.reader(), learner(self.record.spec.learner), self.random(Stream::Policy));
        if let Some(policy) = &policy {
            reader.history.space = policy.space().clone();
        }
        let schedule = move |archive: &dyn Archive| {
            if let Some(id) = select.run {
                return Ok(own_schedule(
                    &reader.history.space,
                    policy.as_deref(),
                    &reader.few(archive, |run| run.id == id)?,
                ));
            }
            let recommended =
                evidence.map(|e| learner.recommend(&e, &|| reader.lessons(archive), &mut random));
            let Some(policy) = policy.or(recommended.transpose()?.flatten().map(Arc::new)) else {
                return Ok(Schedule::default());
            };
            let is_complete = |run: &Run| run.result().is_some();
            let fits = |run: &Run| {
                is_complete(run) && (select.instance.is_none() || run.instance == select.instance)
            };
            let own = reader
                .few(archive, |run| fits(run) && version.is_some() && run.policy == version)?;
            if !own.is_empty() {
                return Ok(own_schedule(policy.space(), Some(&policy), &own));
            }
            let mut others = reader.few(archive, |run| fits(run) && run.phase <= Phase::Control)?;
            if others.is_empty() {
                others = reader.few(archive, is_complete)?;
            }
            Ok(replayed_schedule(&policy, &others, instance.as_ref()))
        };
        self.spawn(purpose, turn, move |archive| {
            Ok(Output::Reply(Reply::Schedule(Schedule {
                version,
                ..schedule(archive).map_err(refusal)?
            })))
        });
        Ok(())
    }
}
