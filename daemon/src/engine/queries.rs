//! Questions about a study, and deploying its winner. Those that need a model become jobs.

use dacd_protocol::{Overview, Refusal, RefusalKind, Reply, Request, Stage, Summary, Terms};
use dacd_study::{
    Best, Confirmation, Mover, Phase, PolicyId, Run, RunState, Winner, limits, require,
};

use super::job::{Output, Purpose, Stream};
use super::lists::reports;
use super::meter::allowance;
use super::record::{Round, StudyRecord};
use super::study::Study;
use super::{Inquiry, Turn};

/// A summary has this many of the latest changes by hand, each of which may name every run.
const INTERVENTIONS: usize = 100;

impl Study {
    /// The latest finished round whose conclusions hold.
    pub fn standing_round(&self) -> Option<&Round> {
        let mut valid = self.record.rounds[self.record.first_valid_round..].iter().rev();
        valid.find(|round| round.stage == Stage::Done && round.best.is_some())
    }

    /// The round that every answer comes from, so that they agree with each other.
    pub fn answering_round(&self) -> &Round {
        self.standing_round().unwrap_or(self.round())
    }

    /// The incumbent, once a search has ended.
    fn best(&self) -> Option<Best> {
        let round = self.answering_round();
        let best = round.best.clone()?;
        // The stand-in scores of failed runs are no measurement.
        let is_measured = |c: &&Confirmation| c.incumbent.failed < c.incumbent.n;
        Some(match round.confirmation.as_ref().filter(is_measured).map(|c| c.incumbent) {
            Some(measured) => {
                Best { score: measured.mean, ci: measured.ci, confirmed: true, ..best }
            }
            None => best,
        })
    }

    /// The policy and its score, if it is the winner.
    pub fn winning_policy(&self) -> Option<(PolicyId, f64)> {
        let round = self.answering_round();
        let confirmation = round.confirmation.as_ref().filter(|c| c.winner == Winner::Dynamic)?;
        Some((round.policy?, confirmation.policy?.mean))
    }

    pub fn overview(&self) -> Overview {
        Overview {
            name: self.name().into(),
            phase: self.round().stage,
            paused: self.record.paused,
            created: self.record.created,
            budget: allowance(self.meter, &self.record.spec),
            finished: self.tally.spent - self.tally.running,
            failed: self.tally.failed,
            running: self.tally.running,
            score: self
                .winning_policy()
                .map(|(_, score)| score)
                .or_else(|| Some(self.best()?.score)),
        }
    }

    fn summary(&self, best: Option<Best>) -> Reply {
        let round = self.answering_round();
        let failure = self.history.runs.iter().rev().find(|run| run.state == RunState::Failed);
        let first = self.interventions.len().saturating_sub(INTERVENTIONS);
        Reply::Summary(Box::new(Summary {
            overview: self.overview(),
            spec: self.record.spec.clone(),
            space: self.record.space.clone(),
            best,
            confirmation: if round.stage == Stage::Confirm {
                self.judge()
            } else {
                round.confirmation.clone()
            },
            provisional: round.stage != Stage::Done,
            last_failure: failure.and_then(|run| run.cause.clone()),
            bound_changes: self.record.changes.clone(),
            interventions: self.interventions[first..]
                .iter()
                .map(|(_, made)| made.clone())
                .collect(),
        }))
    }

    /// Answers a request that needs the incumbent.
    fn with_best(
        &mut self,
        Inquiry { caller, call, .. }: Inquiry,
        best: Option<Best>,
        turn: &mut Turn,
    ) -> Result<Reply, Refusal> {
        let Request::Deploy { seed, instance, .. } = call.request else {
            return Ok(self.summary(best));
        };
        if let Some(repeat) = self.repeat(&call.id) {
            return Ok(repeat);
        }
        require!(seed <= i64::MAX as u64, "seed: {seed} is above 2^63");
        require!(
            self.history.runs.len() as u64 - self.tally.issued < limits::DEPLOYMENTS,
            "the study has {} deployments, which is the limit; export its policy instead",
            limits::DEPLOYMENTS
        );
        instance.as_ref().map(|name| self.named_instance(name)).transpose()?;
        let policy = self.winning_policy().map(|(policy, _)| policy);
        let config = policy.map(|policy| self.policies[policy.0].incumbent().clone());
        let Some(config) = config.or(best.map(|best| best.config)) else {
            let message =
                format!("{:?} has no complete run yet, so nothing to deploy", self.name());
            return Err(RefusalKind::NotReady.because(message));
        };
        let run = Run { phase: Phase::Deploy, policy, instance, ..self.next_run(seed, config) };
        Ok(self.begin_run(run, call.id, &caller, turn))
    }

    /// The reply, or `None` if a job will give it.
    pub fn query(&mut self, inquiry: Inquiry, turn: &mut Turn) -> Result<Option<Reply>, Refusal> {
        let (purpose, call) = (Purpose::Query(inquiry.clone().into()), inquiry.call.clone());
        match call.request {
            Request::Runs { from, deployed, .. } => self.spawn_runs(from, deployed, purpose, turn),
            Request::History { from, .. } => self.spawn_history(from, purpose, turn),
            Request::Terms { .. } => {
                let StudyRecord { spec, space, changes, .. } = &self.record;
                let (spec, space, bound_changes) = (spec.clone(), space.clone(), changes.clone());
                return Ok(Some(Reply::Terms(Terms { spec, space, bound_changes }.into())));
            }
            Request::Show { .. } | Request::Deploy { .. } => {
                if let best @ Some(_) = self.best() {
                    return self.with_best(inquiry, best, turn).map(Some);
                }
                self.spawn_fit(purpose, Stream::Incumbent, turn, |history, random| {
                    Ok(Output::Incumbent(dacd_search::incumbent(history, random), None))
                });
            }
            Request::Reports { study, run, from } => {
                self.run(run)?;
                self.spawn(purpose, turn, move |archive| {
                    Ok(Output::Reply(Reply::Reports(reports(archive, &study, run, from)?)))
                });
            }
            Request::Explain { .. } => {
                self.spawn_fit(purpose, Stream::Analysis, turn, |history, random| {
                    Ok(Output::Reply(Reply::Explanation(dacd_search::explain::explain(
                        history, random,
                    ))))
                });
            }
            Request::Refine { .. } => {
                if let reply @ Some(_) = self.applied_before(&call.id) {
                    return Ok(reply);
                }
                self.spawn_refinement(purpose, turn);
            }
            Request::Schedule { select, .. } => self.spawn_schedule(select, purpose, turn)?,
            Request::Versions { from, .. } => return Ok(Some(self.versions(from))),
            Request::Policy { version, .. } => return self.export(version).map(Some),
            _ => return Ok(Some(Reply::Overview(self.overview()))),
        }
        Ok(None)
    }

    /// Finishes a query with its job's result, which is `current` unless the terms changed meanwhile.
    pub fn query_finished(
        &mut self,
        inquiry: Inquiry,
        result: Result<Output, Refusal>,
        current: bool,
        turn: &mut Turn,
    ) {
        let (ticket, call) = (inquiry.ticket, inquiry.call.clone());
        let reply = result.and_then(|output| match output {
            Output::Reply(reply) => Ok(Some(reply)),
            _ if !current => self.query(inquiry, turn),
            Output::Incumbent(best, _) => self.with_best(inquiry, best, turn).map(Some),
            Output::Proposals(mut proposals, _) => {
                if let Request::Refine { apply: true, .. } = call.request {
                    proposals = self.move_bounds(proposals, Mover::Request);
                    self.record.last_applied = Some((call.id, proposals.clone()));
                    self.save(turn);
                }
                Ok(Some(Reply::Proposals(proposals)))
            }
            output => unreachable!("{call:?} gave {output:?}"),
        });
        if let Some(reply) = reply.transpose() {
            turn.reply(ticket, reply);
        }
    }
}
