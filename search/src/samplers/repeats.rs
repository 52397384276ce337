//! Trying a configuration again, on a new seed.

use std::collections::HashMap;

use dacd_models::{Random, stats};
use dacd_study::{Phase, Run, SamplerName};

use super::{LONG, Sample, Scene};
use crate::belief::Belief;
use crate::trials::{Trial, is_exact, trials};

/// In this last share of a search every other run repeats a leader, up to so many times.
const CLOSING_SHARE: f64 = 0.25;
const MOST_REPEATS: u64 = 12;
/// The Gaussian process ends its search beside the leaders anyway, and learns as much of them from
/// their neighbours. It keeps to this share, but for the two repeats that can show there is no noise.
const GP_CLOSING_SHARE: f64 = 0.1;
const FEWEST_REPEATS: u64 = 2;
/// The standard deviations by which a leader that is less well known goes first.
const OPTIMISM: f64 = 1.0;
/// TPE repeats its best run once it has this many, or has taken over under `auto`, to learn
/// how finely it may search.
const FIRST_REPEAT: usize = 12;
/// Runs that are looked at for configurations that are short of seeds.
const RECENT: usize = 4096;

fn again(run: &Run) -> Sample {
    Sample { config: run.config.clone(), repeats: Some(run.repeats.unwrap_or(run.id)) }
}

/// A configuration that has not yet had all its seeds. One that was stopped early gets no more.
pub(super) fn further_seed(scene: &Scene) -> Option<Sample> {
    if scene.outlook.seeds == 1 {
        return None;
    }
    let mut counts = HashMap::new();
    let spent =
        scene.runs().rev().take(RECENT).filter(|run| run.round.is_some() && run.spends_budget());
    let mut short = spent.filter(|run| {
        let count = counts.entry(run.repeats.unwrap_or(run.id)).or_insert(0);
        *count += if run.forecast.is_some() { scene.outlook.seeds } else { 1 };
        run.repeats.is_none() && *count < scene.outlook.seeds
    });
    short.find(|run| scene.history.space.allows(&run.config)).map(again)
}

/// The last runs of the search, of which every other one is a repeat.
fn closing(scene: &Scene) -> u64 {
    let runs = |share: f64| (share * scene.outlook.planned as f64) as u64;
    let usual = runs(CLOSING_SHARE).min(2 * MOST_REPEATS);
    match scene.method() {
        SamplerName::Gp => runs(GP_CLOSING_SHARE).max(2 * FEWEST_REPEATS).min(usual),
        _ => usual,
    }
}

/// A leading configuration, if it is time to repeat one.
pub(super) fn leader(scene: &Scene, random: &mut Random) -> Option<Sample> {
    let Scene { history, cube, outcomes, outlook, known } = scene;
    let is_sound = |run: &Run| run.result().is_some() && history.space.allows(&run.config);
    let closing = closing(scene);
    if outlook.left > closing || outlook.left % 2 == 1 {
        let has_just_passed = |count: usize| (count..count + FIRST_REPEAT).contains(known);
        let is_due = scene.method() == SamplerName::Tpe
            && !scene.teaches()
            && [FIRST_REPEAT, LONG].into_iter().any(has_just_passed)
            && outlook.left > FIRST_REPEAT as u64
            && scene.runs().all(|run| run.repeats.is_none());
        let sound = outcomes.iter().filter(|outcome| is_due && is_sound(outcome.run));
        return sound.max_by(|a, b| a.gain.total_cmp(&b.gain)).map(|outcome| again(outcome.run));
    }
    let trials = trials(history, cube, outcomes);
    if *known < FIRST_REPEAT / 2 || is_exact(history, &trials) {
        return None;
    }
    // Workers that ask at once get different leaders.
    let training: Vec<_> =
        history.unanswered(Phase::Search).take(RECENT).flat_map(|run| run.repeats).collect();
    let is_settled = |trial: &Trial| trial.gains.len() > 1 && stats::variance(&trial.gains) == 0.0;
    let is_free = |trial: &Trial| {
        is_sound(trial.run) && !is_settled(trial) && !training.contains(&trial.run.id)
    };
    let belief = Belief::fit(cube, &trials, is_free, &[], random);
    belief.leader(OPTIMISM, is_free).map(|trial| again(trial.run))
}
