//! Where candidate policies come from: common shapes, and small changes to good policies.

use dacd_models::Random;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand_distr::StandardNormal;

use super::rule::{Control, KNOTS, Residual, feedback_signals};
use crate::Policy;

/// Courses that schedules commonly take. Each is as likely to be tried upside down.
const SHAPES: [[f64; KNOTS]; 5] = [
    // A slow rise past the incumbent.
    [-1.0, -1.0 / 3.0, 1.0 / 3.0, 1.0],
    // Annealing away from it.
    [0.0, -1.0 / 3.0, -2.0 / 3.0, -1.0],
    // A warm-up to beyond it.
    [-1.0, 0.5, 0.5, 0.5],
    // A rise and a fall.
    [-1.0, 0.5, 0.5, -1.0],
    // A late change.
    [0.0, 0.0, 0.0, -1.0],
];
/// Changes of a course's level, slope and bend.
const DIRECTIONS: [[f64; KNOTS]; 3] =
    [[1.0; KNOTS], [-1.5, -0.5, 0.5, 1.5], [-1.5, 0.75, 0.75, -1.5]];
/// The usual step along each, at its widest, in the unit interval of the limits.
const SHAKE: f64 = 0.12;
/// The step of a feedback weight, in multiples of that.
const FEEDBACK_SHAKE: f64 = 1.3;
/// How many ever shorter steps are tried.
const SHORTENINGS: i32 = 10;
/// The least and greatest height of a shape, in the unit interval of the limits.
const HEIGHTS: (f64, f64) = (0.1, 0.4);
/// The share of shapes, and of random steps, that try feedback.
const FEEDBACK_SHARE: f64 = 0.25;
/// How many parameters a first policy moves, on average. Main effects are additive in the model,
/// so one run can test a shape for each of several.
const MOVED_AT_ONCE: f64 = 2.5;

/// A first policy: shapes for a few parameters.
pub(super) fn design(start: &Policy, random: &mut Random) -> Residual {
    let chance = (MOVED_AT_ONCE / start.space.dynamic().count() as f64).min(0.7);
    let mut rule = Residual::default();
    let certain = any_name(start, random);
    for (name, _) in start.space.dynamic() {
        if name == certain || random.random_bool(chance) {
            let control = shape(start, name, random);
            set(start, &mut rule, name, control);
        }
    }
    rule
}

/// A policy with one parameter's control changed.
pub(super) fn vary(
    start: &Policy,
    parent: &Residual,
    peers: &[Residual],
    random: &mut Random,
) -> Residual {
    let name = any_name(start, random);
    let mut control = parent.control(name);
    let step = random.sample::<f64, _>(StandardNormal)
        * height(start, name, random)
        * random.random_range(-2.5..0.5f64).exp();
    match random.random_range(0..10) {
        0 => control = Control::default(),
        1 => control = shape(start, name, random),
        2 => control = peers.choose(random).unwrap_or(parent).control(name),
        3 => {
            let factor = random.random_range(0.3..1.7);
            control
                .knots
                .iter_mut()
                .chain(control.feedback.values_mut())
                .for_each(|w| *w *= factor);
        }
        4 | 7 => {
            let direction = DIRECTIONS[random.random_range(0..DIRECTIONS.len())];
            control.knots.iter_mut().zip(direction).for_each(|(knot, share)| *knot += step * share);
        }
        5 => control.feedback.retain(|_, _| random.random()),
        6 if let Some(signal) = feedback_signals(start).choose(random) => {
            *control.feedback.entry(signal.name.clone()).or_default() += step / 2.0;
        }
        _ => control.knots[random.random_range(0..KNOTS)] += step,
    }
    let mut child = parent.clone();
    set(start, &mut child, name, control);
    child
}

/// A rule with every control moved at random, in level, slope, bend and feedback. Around a peak,
/// wide steps teach more than narrow ones, and one run can test a step for every parameter. Each is
/// shortened until it is expected to `cost` no more than 1.
pub(super) fn shake(
    start: &Policy,
    rule: &Residual,
    cost: impl Fn(&Residual) -> f64,
    random: &mut Random,
) -> Residual {
    let mut shaken = rule.clone();
    for (name, _) in start.space.dynamic() {
        let signal =
            feedback_signals(start).choose(random).filter(|_| random.random_bool(FEEDBACK_SHARE));
        let weight = if random.random() { FEEDBACK_SHAKE } else { -FEEDBACK_SHAKE };
        let steps =
            DIRECTIONS.map(|direction| (random.sample::<f64, _>(StandardNormal), direction));
        let with_size = |size: f64| {
            let (mut control, mut rule) = (rule.control(name), rule.clone());
            for (step, direction) in steps {
                control
                    .knots
                    .iter_mut()
                    .zip(direction)
                    .for_each(|(knot, share)| *knot += size * step * share);
            }
            if let Some(signal) = signal {
                *control.feedback.entry(signal.name.clone()).or_default() += size * weight;
            }
            set(start, &mut rule, name, control);
            rule
        };
        let widest = SHAKE + cell(start, name) / 4.0;
        let sizes = (0..SHORTENINGS).map(|times| widest * 0.7f64.powi(times));
        if let Some(moved) = sizes.map(with_size).find(|moved| cost(moved) <= 1.0) {
            shaken.0.insert(name.clone(), moved.control(name));
        }
    }
    shaken
}

fn any_name<'a>(policy: &'a Policy, random: &mut Random) -> &'a String {
    policy.space.dynamic().choose(random).expect("a policy has a dynamic parameter").0
}

/// The share of a parameter's limits that one whole number or choice takes.
fn cell(policy: &Policy, name: &str) -> f64 {
    policy.space.parameters()[name].axis().count().map_or(0.0, f64::recip)
}

/// A height that, for whole numbers and choices, reaches at least the next value.
fn height(policy: &Policy, name: &str, random: &mut Random) -> f64 {
    random.random_range(HEIGHTS.0..HEIGHTS.1) + cell(policy, name)
}

fn shape(policy: &Policy, name: &str, random: &mut Random) -> Control {
    let height = height(policy, name, random) * if random.random() { 1.0 } else { -1.0 };
    let mut control = Control::default();
    match feedback_signals(policy).choose(random) {
        Some(signal) if random.random_bool(FEEDBACK_SHARE) => {
            control.feedback.insert(signal.name.clone(), height / 2.0);
        }
        _ => control.knots = SHAPES[random.random_range(0..SHAPES.len())].map(|k| k * height),
    }
    control
}

/// Installs a control, with its knots inside the limits.
fn set(start: &Policy, rule: &mut Residual, name: &str, mut control: Control) {
    let origin = start.origin(name);
    control.knots = control.knots.map(|knot| knot.max(-origin).min(1.0 - origin));
    rule.0.insert(name.into(), control);
}
