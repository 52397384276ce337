//! Population training. Each member is a whole run. At the end of a generation it is ranked among
//! all that have got that far, now or earlier, so any number of workers will do.

mod advice;
mod lineage;

use dacd_models::{Random, stats};
use dacd_study::{Config, Generation, History, LearnerName, Phase, Run, RunId};
use rand::RngExt;
use rand::seq::IndexedRandom;

pub use self::advice::Advice;
pub(crate) use self::lineage::Lineage;
use crate::policy::Rule;
use crate::{Evidence, Learner, Policy, Proposed, Traces, Unreadable};

/// The best of this share save checkpoints, and those below the other load one.
const DONORS: f64 = 0.25;
const LAGGARDS: f64 = 0.5;
/// PBT draws a value anew with this chance, and otherwise moves it by this share of its limits.
const RESAMPLE: f64 = 0.2;
const PERTURB: f64 = 0.12;
/// Only the latest runs are looked at, since ranking is done while a report waits.
const MOST_RUNS: usize = 512;

/// Whether a run trains in a population.
pub fn is_member(run: &Run) -> bool {
    run.phase == Phase::Control && run.policy.is_none()
}

/// The members of a round, latest first.
fn members(history: &History, round: Option<usize>) -> impl Iterator<Item = &Run> + Clone {
    let latest = history.runs.iter().rev().take(MOST_RUNS).map(|run| &**run);
    latest.filter(move |run| is_member(run) && run.round == round && run.pinned.is_empty())
}

/// The dynamic values that a member has at a step.
pub fn values_at(run: &Run, step: u64) -> &Config {
    let latest = run.generations.iter().rfind(|generation| generation.step <= step);
    latest.map_or(&run.config, |generation| &generation.values)
}

/// What a member should do at the end of a generation.
#[derive(Debug, Clone, PartialEq)]
pub enum Turn {
    /// Save a checkpoint.
    Save,
    /// Load this member's, and go on with these values.
    Load(RunId, Config),
}

/// Ranks a member by the generation that it has just ended. `start` is the policy that holds the incumbent.
pub fn turn(
    history: &History,
    start: &Policy,
    run: &Run,
    advice: &Advice,
    random: &mut Random,
) -> Option<Turn> {
    let own = run.generations.last().filter(|_| run.pinned.is_empty())?;
    let gain = |generation: &Generation| history.direction.orient(generation.score);
    let peers = members(history, run.round)
        .filter(|peer| peer.instance == run.instance && peer.id != run.id);
    let mut peers: Vec<_> = peers
        .filter_map(|peer| {
            Some((peer.id, peer.generations.iter().find(|g| g.number == own.number)?))
        })
        .collect();
    peers.sort_by(|a, b| gain(b.1).total_cmp(&gain(a.1)));
    let (ahead, count) =
        (peers.partition_point(|peer| gain(peer.1) > gain(own)), (peers.len() + 1) as f64);
    let places = (DONORS * count).ceil() as usize;
    if ahead < places {
        return Some(Turn::Save);
    }
    let donors: Vec<_> = peers[..ahead].iter().filter(|peer| peer.1.saved).take(places).collect();
    let &&(donor, theirs) = donors.choose(random).filter(|_| ahead as f64 >= LAGGARDS * count)?;
    let places = advice
        .places(own.number, random)
        .unwrap_or_else(|| perturbed(start, &theirs.values, random));
    Some(Turn::Load(donor, config_at(start, &places, own.step)))
}

/// Each dynamic parameter's place in the unit interval of its limits.
fn places(start: &Policy, values: &Config) -> Vec<f64> {
    let place = |(name, parameter): (&String, &dacd_study::Parameter)| {
        values.get(name).and_then(|v| parameter.number(v)).map_or(0.5, |n| parameter.axis().unit(n))
    };
    start.space.dynamic().map(place).collect()
}

/// The dynamic values at these places, or as near as is allowed at a step.
fn config_at(start: &Policy, places: &[f64], step: u64) -> Config {
    let wanted =
        start.space.dynamic().zip(places).map(|((_, p), &place)| Some(p.axis().number(place)));
    let mut values = start.allowed(wanted.collect(), None, step);
    values.retain(|name, _| start.space.parameters()[name].dynamic);
    values
}

fn perturbed(start: &Policy, values: &Config, random: &mut Random) -> Vec<f64> {
    let perturb = |((_, parameter), place): ((&String, &dacd_study::Parameter), f64)| {
        let step = parameter.axis().count().map_or(PERTURB, |count| PERTURB.max(count.recip()));
        match random.random_bool(RESAMPLE) {
            true => random.random(),
            false => place + step * f64::from(random.random_range(-1..=1)),
        }
    };
    start.space.dynamic().zip(places(start, values)).map(perturb).collect()
}

/// PBT, PB2 or BG-PBT.
pub(crate) struct Population(pub LearnerName);

impl Learner for Population {
    fn propose(
        &self,
        evidence: &Evidence,
        _: Traces,
        random: &mut Random,
    ) -> Result<Proposed, Unreadable> {
        let (start, advice) = (&evidence.start, Advice::new(self.0, evidence, random));
        let mut config = Config::clone(&start.incumbent);
        if members(&evidence.history, Some(evidence.round)).next().is_some() {
            let places =
                advice.places(0, random).unwrap_or_else(|| perturbed(start, &config, random));
            config.extend(config_at(start, &places, 0));
        }
        Ok(Proposed::Member(config, advice))
    }

    fn recommend(
        &self,
        evidence: &Evidence,
        _: Traces,
        _: &mut Random,
    ) -> Result<Option<Policy>, Unreadable> {
        let outcomes = evidence.history.outcomes(&[Phase::Control]);
        let is_candidate =
            |run: &Run| is_member(run) && run.round == Some(evidence.round) && run.score.is_some();
        let ended: Vec<_> = outcomes.iter().filter(|outcome| is_candidate(outcome.run)).collect();
        let winner =
            stats::argmax(ended.iter().map(|outcome| outcome.gain)).map(|best| ended[best].run);
        Ok(winner.map(|run| evidence.policy(self.0, Rule::Lineage(Lineage::of(evidence, run)))))
    }
}
