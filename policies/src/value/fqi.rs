//! Fitted Q iteration. An action is credited with its own reward, with the worth of the state it
//! leads to, and with rewards that come later for no reason that the state shows. The last two
//! bring noise, so each counts only where held-out experiments show that actions affect it. With
//! neither, this is the one-step variant.

use std::ops::Range;

use dacd_models::{ArmData, Move, Random, chain_values, stats};

use super::Aim;
use super::advantage::Advantages;
use super::credit::Effect;
use super::greedy::Values;
use super::inputs::PROGRESS;
use super::transitions::Transitions;

/// Standard errors by which an effect on the next state must stand out. Folds predict each other,
/// which widens the statistic's distribution by up to √2.
const SIGNIFICANT: f64 = 3.5;
/// The same for delayed effects, of which many are tested at every fit.
const SIGNIFICANT_DELAY: f64 = 4.5;
/// With no more evidence than this, an effect is taken to be absent. A recommendation then leaves
/// the parameter at the incumbent's value.
const LEAST_EVIDENCE: f64 = 0.5;
/// An effect on the next state's worth is ignored below this share of the effect on the reward.
const NEGLIGIBLE: f64 = 0.1;
/// The delays at which rewards are looked for, in reports.
const DELAYS: [Range<usize>; 6] = [1..2, 2..3, 3..4, 4..5, 5..9, 9..17];
/// Rounds of valuing states under the best actions and then choosing the best actions again. Each
/// round solves for the values, so it carries rewards back over a whole run.
const ITERATIONS: usize = 2;
/// The groupings of states that values are averaged over, and the groups in each.
const GROUPINGS: usize = 16;
const GROUPS: usize = 96;
/// What the worst action still counts for when states are valued.
const LEAST_WEIGHT: f64 = 0.02;
/// What a step of the static search counts for there.
const CONSTANT_WEIGHT: f64 = 0.05;

/// The model, and the strongest evidence that a parameter's levels make a difference.
pub(super) fn fit(
    data: &Transitions,
    looks_ahead: bool,
    aim: Aim,
    random: &mut Random,
) -> (Values, f64) {
    let (mut targets, mut advantages) =
        (data.rewards.clone(), Advantages::fit(data, &data.rewards, random));
    let now = Effect::on(data, &data.rewards, random);
    if looks_ahead && acts_through_state(data, &advantages, &now, random) {
        let groupings = groupings(data, &data.rewards, random);
        let mut weights = vec![1.0; data.steps.len()];
        for _ in 0..ITERATIONS {
            targets = add(&data.rewards, &rises(data, &groupings, &data.rewards, &weights));
            advantages = Advantages::fit(data, &targets, random);
            let regrets = advantages.regrets();
            let usual = stats::mean(&regrets).max(f64::MIN_POSITIVE);
            weights =
                regrets.iter().map(|regret| (-regret / usual).exp().max(LEAST_WEIGHT)).collect();
        }
    } else if now.statistic() < LEAST_EVIDENCE {
        targets.fill(0.0);
    }
    if looks_ahead && let Some(delayed) = delayed(data, &advantages.residuals, random) {
        advantages = Advantages::fit(data, &add(&targets, &delayed), random);
    }
    let heads = advantages.heads(aim, random);
    let evidence = heads.iter().map(|(_, evidence)| *evidence).fold(now.statistic(), f64::max);
    let keep =
        |(head, evidence)| (aim == Aim::Explore || evidence >= LEAST_EVIDENCE).then_some(head);
    (Values::Forests(heads.into_iter().map(keep).collect()), evidence)
}

fn add(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

/// Whether actions lead to states of different worth, given their effect `now` on the reward.
fn acts_through_state(
    data: &Transitions,
    one_step: &Advantages,
    now: &Effect,
    random: &mut Random,
) -> bool {
    // A metric that echoes the last action would seem to have a worth, since runs that chose well
    // go on to choose well. So states are valued as if every step had earned its best.
    let best = add(&data.rewards, &one_step.regrets());
    let rises = rises(data, &groupings(data, &best, random), &best, &vec![1.0; best.len()]);
    let ahead = Effect::on(data, &rises, random);
    // What such a worth still promises, the next steps take back.
    let taken_back = ahead.against(&data.later(&add(&best, &rises), 1..9));
    let is_refuted = taken_back.statistic() < -2.0 && taken_back.size() < -ahead.size() / 2.0;
    match now.statistic() < SIGNIFICANT {
        // With no clear effect on the reward there is little to lose.
        true => {
            ahead.statistic() >= now.statistic().max(2.0) || stats::variance(&data.rewards) == 0.0
        }
        false => {
            ahead.statistic() >= SIGNIFICANT
                && ahead.size() >= NEGLIGIBLE * now.size()
                && !is_refuted
        }
    }
}

/// For each step, the unexplained rewards at the delays that its action is seen to reach, if any.
fn delayed(data: &Transitions, residuals: &[f64], random: &mut Random) -> Option<Vec<f64>> {
    let longest = data.runs.iter().map(Range::len).max()?;
    let mut test = |lags: Range<usize>| {
        let later = data.later(residuals, lags);
        (Effect::on(data, &later, random).statistic(), later)
    };
    let (for_all, all) = test(0..longest);
    let mut found: Vec<_> =
        DELAYS.into_iter().filter(|lags| lags.start < longest).map(test).collect();
    found.retain(|(evidence, _)| *evidence >= SIGNIFICANT_DELAY);
    if for_all >= SIGNIFICANT_DELAY && found.iter().all(|(evidence, _)| *evidence < for_all) {
        return Some(all.iter().zip(residuals).map(|(all, own)| all - own).collect());
    }
    let sum = |step: usize| found.iter().map(|(_, later)| later[step]).sum();
    (!found.is_empty()).then(|| (0..residuals.len()).map(sum).collect())
}

/// Several ways of grouping states that have about the same reward still to come.
fn groupings(data: &Transitions, rewards: &[f64], random: &mut Random) -> Vec<Vec<usize>> {
    let to_come = data.regress(&data.later(rewards, 0..usize::MAX));
    let features =
        data.features.iter().copied().filter(|&feature| data.is_timed || feature != PROGRESS);
    let features: Vec<_> = features.collect();
    let trees = ArmData::new(&data.columns, &features, 1, GROUPS, &to_come);
    (0..GROUPINGS).map(|_| trees.group_states(random)).collect()
}

/// For each step, how much more the next state is worth than its own, when steps count by `weights`.
fn rises(
    data: &Transitions,
    groupings: &[Vec<usize>],
    rewards: &[f64],
    weights: &[f64],
) -> Vec<f64> {
    let mut worth = vec![0.0; data.columns[0].len()];
    for groups in groupings {
        let moves =
            data.steps.iter().zip(rewards).zip(weights).map(|((step, &reward), &weight)| {
                // What follows a state in a run that holds constants is not what a policy would do.
                let weight = if step.is_constant { weight * CONSTANT_WEIGHT } else { weight };
                Move {
                    from: groups[step.state as usize],
                    to: step.next.map(|next| groups[next as usize]),
                    reward,
                    weight,
                }
            });
        let values = chain_values(GROUPS, moves);
        worth
            .iter_mut()
            .zip(groups)
            .for_each(|(sum, &group)| *sum += values[group] / GROUPINGS as f64);
    }
    let rise = |step: &super::transitions::Step| {
        step.next.map_or(0.0, |next| worth[next as usize]) - worth[step.state as usize]
    };
    data.steps.iter().map(rise).collect()
}
