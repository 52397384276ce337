//! Moving a study's bounds, keeping the record of that, and taking moves back.

use dacd_protocol::{Refusal, RefusalKind, Reply, RequestId};
use dacd_study::{Action, BoundChange, Mover, Proposal, Space};

use super::Turn;
use super::job::{Output, Purpose, Stream};
use super::study::Study;

impl Study {
    pub fn spawn_refinement(&self, purpose: Purpose, turn: &mut Turn) {
        let searched = self.tally.searched;
        self.spawn_fit(purpose, Stream::Analysis, turn, move |history, random| {
            Ok(Output::Proposals(dacd_search::refine(history, random), searched))
        });
    }

    /// Makes the proposals that move something. Returns them with any that would break a constraint
    /// turned into `keep`. The caller saves the study.
    pub fn move_bounds(&mut self, mut proposals: Vec<Proposal>, by: Mover) -> Vec<Proposal> {
        let batch = self.next_batch();
        for proposal in &mut proposals {
            // By itself the daemon never widens, and keeps off what a user has put back.
            let latest =
                self.record.changes.iter().rfind(|c| c.proposal.parameter == proposal.parameter);
            let is_held =
                proposal.action == Action::Widen || latest.is_some_and(|c| c.by == Mover::Undo);
            if !(by == Mover::Daemon && is_held) && proposal.make(&mut self.record.space) {
                self.note(proposal.clone(), by, batch);
            }
        }
        proposals
    }

    fn next_batch(&self) -> u64 {
        self.record.changes.last().map_or(0, |change| change.batch + 1)
    }

    fn note(&mut self, proposal: Proposal, by: Mover, batch: u64) {
        let Proposal { action, to, .. } = &proposal;
        tracing::info!(study = self.name(), parameter = proposal.subject(), %action, ?to, "bounds moved");
        self.record.changes.push(BoundChange {
            proposal,
            after_runs: self.tally.spent,
            by,
            batch,
            undone: false,
        });
        self.revision += 1;
    }

    /// The answer that this request got before, if it changed bounds.
    pub fn applied_before(&self, id: &RequestId) -> Option<Reply> {
        let (_, proposals) = self.record.last_applied.as_ref().filter(|(own, _)| own == id)?;
        Some(Reply::Proposals(proposals.clone()))
    }

    /// Takes back the latest refinement that stands: all that moved with it, or one parameter's part.
    pub fn undo(
        &mut self,
        parameter: Option<&str>,
        id: RequestId,
        turn: &mut Turn,
    ) -> Result<Reply, Refusal> {
        if let Some(reply) = self.applied_before(&id) {
            return Ok(reply);
        }
        let changes = &self.record.changes;
        let stands = |&index: &usize| {
            let BoundChange { proposal, by, undone, .. } = &changes[index];
            let name = &proposal.parameter;
            let is_updated = |later: &BoundChange| {
                later.by == Mover::Update && later.proposal.parameter == *name
            };
            matches!(by, Mover::Daemon | Mover::Request)
                && !undone
                && parameter.is_none_or(|asked| asked == name)
                && self.record.space.parameters().contains_key(name)
                && !changes[index..].iter().any(is_updated)
        };
        let mut standing = (0..changes.len()).rev().filter(stands).peekable();
        let Some(batch) = standing.peek().map(|&index| changes[index].batch) else {
            let of = if parameter.is_some() { " of that parameter" } else { "" };
            return Err(RefusalKind::Conflict
                .because(format!("{:?} has no refinement{of} to undo", self.name())));
        };
        let undone: Vec<usize> =
            standing.take_while(|&index| changes[index].batch == batch).collect();
        let (mut space, mut proposals) = (self.record.space.clone(), Vec::new());
        for BoundChange { proposal, after_runs, .. } in undone.iter().map(|&index| &changes[index])
        {
            space.set_range(&proposal.parameter, proposal.part, &proposal.from).map_err(
                |error| {
                    RefusalKind::Conflict
                        .because(format!("undo the later refinements first; {error}"))
                },
            )?;
            let action = match proposal.action {
                Action::Contract | Action::Fix => Action::Widen,
                Action::Widen => Action::Contract,
                other => other,
            };
            let (from, to) = (proposal.to.clone(), proposal.from.clone());
            let reason = format!("the move after {after_runs} runs was undone");
            proposals.push(Proposal { action, from, to, reason, ..proposal.clone() });
        }
        self.record.space = space;
        undone.into_iter().for_each(|index| self.record.changes[index].undone = true);
        let batch = self.next_batch();
        proposals.iter().for_each(|proposal| self.note(proposal.clone(), Mover::Undo, batch));
        self.record.last_applied = Some((id, proposals.clone()));
        self.save(turn);
        Ok(Reply::Proposals(proposals))
    }

    /// Takes over a newly declared space. Refined ranges stay where the declared ones are as before.
    pub fn redeclare(&mut self, declared: &Space, turned_around: bool) {
        let range = |space: &Space, name: &str, part| {
            space
                .parameters()
                .get(name)?
                .ranges()
                .find(|(own, _)| *own == part)
                .map(|(_, range)| range)
        };
        let (mut space, before) = (declared.clone(), self.record.space.clone());
        for (name, parameter) in before.parameters().iter().filter(|_| !turned_around) {
            let is_alike = declared
                .parameters()
                .get(name)
                .is_some_and(|now| now.scales().is_some() == parameter.scales().is_some());
            for (part, refined) in parameter.ranges().filter(|_| is_alike) {
                if range(declared, name, part) == range(&self.history.declared, name, part) {
                    // Where it no longer fits the limits or the constraints, the declared range holds.
                    let mut moved = space.clone();
                    let fits = moved.set_range(name, part, &refined).is_ok();
                    if fits && range(&moved, name, part) == Some(refined) {
                        space = moved;
                    }
                }
            }
        }
        let batch = self.next_batch();
        for (name, parameter) in space.parameters() {
            for (part, to) in parameter.ranges() {
                let from = range(&before, name, part).unwrap_or_default();
                if from != to {
                    let (parameter, reason) = (name.clone(), "the study was updated".into());
                    self.note(
                        Proposal { parameter, part, action: Action::Shift, from, to, reason },
                        Mover::Update,
                        batch,
                    );
                }
            }
        }
        self.record.space = space;
    }
}
