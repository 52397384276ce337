//! The values that a model would have members try: PB2 (Parker-Holder et al., 2020), and BG-PBT's
//! trust region with restarts (Wan et al., 2022). It is worked out ahead, since no report waits for a fit.

use std::collections::BTreeMap;

use dacd_models::Random;
use dacd_models::anova::{Anova, Factor, Observed};
use dacd_models::stats::{self, NormalScores};
use dacd_study::{LearnerName, Run};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{members, places};
use crate::Evidence;

/// The latest stretches of training that the model learns from.
const MOST_STRETCHES: usize = 160;
/// Members that have to have ended a generation before it is advised on.
const FEWEST_MEMBERS: usize = 4;
/// Values that are drawn for each generation, and the best that are kept, so that members differ.
const DRAWS: usize = 96;
const KEPT: usize = 3;
/// The standard deviations that values are credited with.
const OPTIMISM: f64 = 1.0;
/// The trust region's half-width: at first, and where it begins anew.
const RADIUS: (f64, f64) = (0.4, 0.05);
/// It halves after this many members in a row that set no record.
const PATIENCE: usize = 3;

/// For each generation that a member may go on from, places for its dynamic parameters.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Advice(BTreeMap<u64, Vec<Vec<f64>>>);

/// One member's training from the end of one generation to the next.
struct Stretch {
    places: Vec<f64>,
    from: f64,
    to: f64,
}

/// The trust region's half-width, and the members since it last began anew, oldest first.
fn trust_region<'a>(evidence: &Evidence, mut all: Vec<&'a Run>) -> (f64, Vec<&'a Run>) {
    let (mut radius, mut since, mut record, mut misses) = (RADIUS.0, 0, f64::NEG_INFINITY, 0);
    for (index, run) in all.iter().enumerate().filter(|(_, run)| run.is_evidence()) {
        match evidence.history.gain(run).filter(|&gain| gain > record) {
            Some(gain) => (record, misses, radius) = (gain, 0, RADIUS.0.min(1.5 * radius)),
            None if misses + 1 == PATIENCE => (misses, radius) = (0, radius / 2.0),
            None => misses += 1,
        }
        if radius < RADIUS.1 {
            (radius, since) = (RADIUS.0, index + 1);
        }
    }
    (radius, all.split_off(since))
}

/// The members' stretches, by the generation that they start from.
fn stretches(evidence: &Evidence, runs: &[&Run]) -> BTreeMap<u64, Vec<Stretch>> {
    let (history, mut all) = (&evidence.history, BTreeMap::<u64, Vec<Stretch>>::new());
    for run in runs {
        let (mut number, mut values, mut from) = (0, &run.config, 0.0);
        let last = run.result().and(run.curve.points().last()).map(|&(_, score)| score);
        for (score, next) in
            run.generations.iter().map(|g| (g.score, Some(g))).chain(last.map(|s| (s, None)))
        {
            let [from_gain, to] = [from, score].map(|score| history.direction.orient(score));
            all.entry(number).or_default().push(Stretch {
                places: places(&evidence.start, values),
                from: from_gain,
                to,
            });
            let Some(next) = next else { break };
            let donor = next.loaded.map(|donor| &history.runs[donor.0].generations);
            let theirs = donor.and_then(|all| all.iter().find(|g| g.number == next.number));
            (number, values, from) = (next.number, &next.values, theirs.unwrap_or(next).score);
        }
    }
    all.retain(|_, stretches| stretches.len() >= FEWEST_MEMBERS);
    all
}

impl Advice {
    /// The advice of a learner on a round's members so far. PBT has none.
    pub fn new(learner: LearnerName, evidence: &Evidence, random: &mut Random) -> Self {
        let mut runs: Vec<_> = members(&evidence.history, Some(evidence.round)).collect();
        runs.reverse();
        let (radius, runs) = match learner {
            LearnerName::Pb2 => (1.0, runs),
            LearnerName::BgPbt => trust_region(evidence, runs),
            _ => return Self::default(),
        };
        let all = stretches(evidence, &runs);
        let Some(&last) = all.keys().next_back() else { return Self::default() };
        let point = |number: u64, standing: f64, places: &[f64]| {
            [&[(number as f64 + 0.5) / (last + 1) as f64, standing], places].concat()
        };
        let mut observed = Vec::new();
        for (&number, stretches) in &all {
            let scores = |of: fn(&Stretch) -> f64| {
                NormalScores::of(&stretches.iter().map(of).collect::<Vec<_>>())
            };
            let (standings, gains) = (scores(|s| s.from), scores(|s| s.to - s.from));
            let latest = stretches.iter().rev().take((MOST_STRETCHES / all.len()).max(1));
            observed.extend(latest.map(|s| Observed {
                point: point(number, stats::normal_cdf(standings.score(s.from)), &s.places),
                targets: vec![gains.score(s.to - s.from)],
            }));
        }
        let model =
            Anova::fit(&vec![Factor::Ordered; observed[0].point.len()], &observed, &[], random);
        let advise = |(&number, stretches): (&u64, &Vec<Stretch>)| {
            let best = &stretches[stats::argmax(stretches.iter().map(|s| s.to)).unwrap_or(0)];
            let mut near = |&centre: &f64| {
                let centre = centre.clamp(0.0, 1.0);
                random.random_range((centre - radius).max(0.0)..=(centre + radius).min(1.0))
            };
            let draws: Vec<Vec<f64>> =
                (0..DRAWS).map(|_| best.places.iter().map(&mut near).collect()).collect();
            // A member goes on from one of the best checkpoints.
            let standing = if number == 0 { 0.5 } else { 0.9 };
            let beliefs = model.predict(
                &draws.iter().map(|draw| point(number, standing, draw)).collect::<Vec<_>>(),
            );
            let mut ranked: Vec<_> =
                beliefs.iter().map(|at| at.mean + OPTIMISM * at.sd).zip(draws).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            (number, ranked.into_iter().take(KEPT).map(|(_, places)| places).collect())
        };
        Self(all.iter().map(advise).collect())
    }

    pub(super) fn places(&self, number: u64, random: &mut Random) -> Option<Vec<f64>> {
        self.0.get(&number)?.choose(random).cloned()
    }
}
