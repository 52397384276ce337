//! A study's plan: how the budget is divided, and what has to happen next.

use dacd_policies::confirmation;
use dacd_protocol::Stage;
use dacd_search::{Outlook, has_incumbent};
use dacd_study::{Confirmation, LearnerName, SamplerName, Shares, Spec, Verdict};

use super::meter::allowance;
use super::study::Study;

/// A round with fewer runs than this only searches.
pub(super) const FEWEST_TO_DIVIDE: u64 = 8;
/// Runs in each arm of the smallest confirmation: the fewest that give an interval.
const FEWEST_PER_ARM: u64 = 2;
/// Between refinements the finished search runs grow by this many, and by at least an eighth.
const REFINE_EVERY: u64 = 10;
/// With fewer search runs to come, new bounds would hardly be used, and a review save little.
const FEWEST_AFTER_REFINING: u64 = 5;

/// A search is reviewed each time it has made another of this many parts of its runs.
const REVIEW_PARTS: u64 = 3;
/// With fewer finished runs, it is too early to say that there is little to find.
const FEWEST_TO_REVIEW: u64 = 12;

/// Work that needs a model, and so a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    /// Choose a search run's configuration.
    Sample,
    /// Choose a control run's policy.
    Propose,
    /// Bring the advice to a population up to date.
    Advise,
    /// Judge whether the incumbent has reached the target.
    Aim,
    /// Move the bounds.
    Refine,
    /// Judge whether the rest of the search would be better spent on a policy.
    Review,
    /// Choose the incumbent, which ends the search.
    CloseSearch,
    /// Choose the policy, which ends the control phase.
    CloseControl,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Next {
    Work(Step),
    /// Start a confirmation run, of the policy or of the incumbent.
    Confirm {
        steered: bool,
    },
    CloseRound,
    BeginRound,
    /// Running runs will return budget or end the phase.
    Wait,
    Over,
}

impl Study {
    /// The current round's runs: its own share of the budget, and what earlier rounds left.
    fn round_budget(&self) -> u64 {
        let own = self.tally.search + self.tally.control + self.tally.fixed + self.tally.steered;
        let until = self.round().until.min(self.meter.map_or(u64::MAX, |meter| meter.allowance));
        until.saturating_sub(self.tally.spent - own)
    }

    /// The size of the confirmation behind the study's standing answer. No smaller one replaces it.
    fn standing_size(&self) -> u64 {
        let confirmation = self.standing_round().and_then(|round| round.confirmation.as_ref());
        confirmation.map_or(0, |c| (c.incumbent.n + c.policy.map_or(0, |policy| policy.n)) as u64)
    }

    /// Whether the round has too few runs to confirm anything, and so only searches.
    pub fn is_too_small(&self) -> bool {
        self.round_budget() < FEWEST_TO_DIVIDE.max(self.standing_size() + 1)
    }

    /// Whether the new round should only measure the standing answer again.
    pub fn only_confirms(&self) -> bool {
        let shares = self.record.spec.shares;
        let enough = self.round_budget() >= self.standing_size().max(2 * FEWEST_PER_ARM);
        shares.search == 0.0 && shares.control == 0.0 && enough
    }

    /// The round's planned search runs and confirmation runs. Control has what lies between.
    fn quotas(&self) -> (u64, u64) {
        let (budget, shares) = (self.round_budget(), self.record.spec.shares);
        let dynamic = self.record.space.dynamic().next().is_some();
        if self.is_too_small() || (!dynamic && shares.confirm == 0.0) {
            return (budget, 0);
        }
        // Shares are of whole runs, so what stopping early saves goes to the search alone.
        let saved = self.meter.map_or(0, |meter| meter.saved).min(budget - FEWEST_TO_DIVIDE);
        let (search, confirm) = self.divide(budget - saved, dynamic);
        // Where the budget covers every configuration, none is left out for the confirmation's sake.
        let all = self.combinations.map(|all| all * self.record.spec.seeds);
        match all.filter(|all| {
            !dynamic && self.round_index() == 0 && (search + saved..=budget).contains(all)
        }) {
            Some(all) if budget - all < FEWEST_PER_ARM => (budget, 0),
            Some(all) => (all, budget - all),
            None => (search + saved, confirm),
        }
    }

    fn divide(&self, budget: u64, dynamic: bool) -> (u64, u64) {
        let shares = self.record.spec.shares;
        let part =
            |share: f64| budget as f64 * share / (shares.search + shares.control + shares.confirm);
        let arms = if dynamic { 2 } else { 1 };
        let per_arm = (part(shares.confirm) / arms as f64).round() as u64;
        let confirm = (arms * per_arm.clamp(FEWEST_PER_ARM, budget / arms))
            .max(self.standing_size())
            .min(budget);
        let rest = budget - confirm;
        let tuning = shares.search + shares.control;
        let share = if dynamic && tuning > 0.0 { shares.search / tuning } else { 1.0 };
        // Where the confirmation takes more than its share, search and control both give way.
        let most = (rest as f64 * share).ceil().min(rest as f64);
        (if share < 1.0 { part(shares.search).round().min(most) as u64 } else { rest }, confirm)
    }

    /// The runs that the round has left once its search and control runs are counted.
    pub fn unspent(&self) -> u64 {
        self.round_budget().saturating_sub(self.tally.search + self.tally.control)
    }

    /// How many more runs the current phase may start.
    pub fn room(&self) -> u64 {
        let (search, confirm) = self.quotas();
        match self.round().stage {
            Stage::Search => {
                self.round().enough.unwrap_or(search).saturating_sub(self.tally.search)
            }
            Stage::Control if self.round().start.is_some() => {
                self.unspent().saturating_sub(confirm)
            }
            Stage::Confirm => {
                self.round().planned.saturating_sub(self.tally.fixed + self.tally.steered)
            }
            Stage::Control | Stage::Done => 0,
        }
    }

    pub fn next(&self) -> Next {
        let (room, round) = (self.room(), self.round());
        let once_all_have_ended = |next| if self.tally.running > 0 { Next::Wait } else { next };
        match round.stage {
            Stage::Search if room > 0 && self.aim_is_due() => Next::Work(Step::Aim),
            Stage::Search if self.refinement_is_due(room) => Next::Work(Step::Refine),
            Stage::Search if self.review_is_due(room) => Next::Work(Step::Review),
            Stage::Search if room > 0 => Next::Work(Step::Sample),
            // The later phases need an incumbent, so the search goes on until a run works.
            Stage::Search
                if self.unspent() > 0
                    && round.enough.is_none()
                    && !has_incumbent(&self.history) =>
            {
                once_all_have_ended(Next::Work(Step::Sample))
            }
            Stage::Search => once_all_have_ended(Next::Work(Step::CloseSearch)),
            Stage::Control if self.advice_is_due(room) => Next::Work(Step::Advise),
            Stage::Control if room > 0 => Next::Work(Step::Propose),
            Stage::Control => once_all_have_ended(Next::Work(Step::CloseControl)),
            Stage::Confirm if room > 0 && !self.is_decided() => Next::Confirm {
                steered: round.policy.is_some() && self.tally.steered < self.tally.fixed,
            },
            Stage::Confirm => once_all_have_ended(Next::CloseRound),
            Stage::Done if self.has_grown() => Next::BeginRound,
            Stage::Done => Next::Over,
        }
    }

    /// Whether there is budget that the last round did not have.
    fn has_grown(&self) -> bool {
        let (round, spec) = (self.round(), &self.record.spec);
        (round.until < spec.most_runs() || round.budget != spec.budget)
            && allowance(self.meter, spec) > self.tally.spent
    }

    /// A worker that waits for a run goes first, and brings new advice anyway.
    fn advice_is_due(&self, room: u64) -> bool {
        let has_model = matches!(self.record.spec.learner, LearnerName::Pb2 | LearnerName::BgPbt);
        has_model
            && self.is_advice_stale
            && self.tally.running > 0
            && (room == 0 || self.waiters.is_empty())
    }

    fn refinement_is_due(&self, room: u64) -> bool {
        let last = self.record.refined_at;
        let due = (last + REFINE_EVERY.max(last / 8)).max(dacd_search::explain::MIN_RUNS as u64);
        self.record.spec.refine
            && self.record.spec.sampler != SamplerName::Grid
            && room >= FEWEST_AFTER_REFINING
            && self.tally.searched >= due
    }

    /// Shares that the user chose are kept to, and so is the default share under a named learner.
    fn review_is_due(&self, room: u64) -> bool {
        let (spec, (search, confirm)) = (&self.record.spec, self.quotas());
        let is_free = spec.learner == LearnerName::Auto && spec.shares == Shares::default();
        let due = (self.round().reviews + 1) * (search / REVIEW_PARTS).max(FEWEST_TO_REVIEW);
        is_free
            && self.round().enough.is_none()
            && search + confirm < self.round_budget()
            && room >= FEWEST_AFTER_REFINING
            && self.tally.search.saturating_sub(self.tally.running) >= due
    }

    /// Whether a run has reached the target since the incumbent was last held against it.
    fn aim_is_due(&self) -> bool {
        let round = self.round();
        let due = (round.aimed_at + 1 + round.aimed_at / 32).max(FEWEST_TO_DIVIDE);
        let mut scores = self.history.runs.iter().rev().filter_map(|run| run.result());
        self.record.spec.budget.target.is_some()
            && !round.is_on_target
            && self.tally.searched >= due
            && scores.any(|score| self.reaches_target(score))
    }

    pub fn reaches_target(&self, score: f64) -> bool {
        let Spec { budget, direction, .. } = self.record.spec;
        budget.target.is_some_and(|target| direction.orient(score - target) >= 0.0)
    }

    /// The runs of a confirmation that opens now. A search that ended early with no control phase to
    /// follow leaves the rest of the budget unspent.
    pub fn confirmation_size(&self) -> u64 {
        let (round, shares) = (self.round(), self.record.spec.shares);
        if round.enough.is_none() || round.start.is_some() {
            return self.unspent();
        }
        let share = shares.confirm / (shares.search + shares.control);
        let least = if shares.confirm > 0.0 { FEWEST_TO_DIVIDE } else { 0 };
        ((share * self.tally.search as f64) as u64)
            .max(least)
            .max(self.standing_size())
            .min(self.unspent())
    }

    /// What the sampler needs to know of the plan.
    pub fn outlook(&self) -> Outlook {
        let Spec { sampler, seed, seeds, .. } = self.record.spec;
        let left = self.room().max(1);
        Outlook {
            sampler,
            seed,
            seeds,
            planned: self.tally.searched.max(self.tally.search) + left,
            left,
        }
    }

    /// Whether the confirmation may stop early. It only does so after a whole pair.
    fn is_decided(&self) -> bool {
        self.tally.fixed == self.tally.steered
            && self.judge().is_some_and(|confirmation| confirmation.verdict != Verdict::Undecided)
    }

    /// The current round's confirmation as it stands.
    pub fn judge(&self) -> Option<Confirmation> {
        let (index, round) = (self.round_index(), self.round());
        let earlier = self.record.rounds[..index].iter();
        let attempt = earlier.filter(|round| round.policy.is_some() && round.planned > 0).count();
        confirmation(&self.history, index, attempt, round.planned, round.policy.is_some())
    }
}
