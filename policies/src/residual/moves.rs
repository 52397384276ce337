//! Where candidate policies come from: common shapes, and small changes to good policies.

use dacd_models::Random;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand_distr::StandardNormal;

use crate::Policy;
use crate::policy::{Control, KNOTS};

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
/// The least and greatest height of a shape, in the unit interval of the limits.
const HEIGHTS: (f64, f64) = (0.1, 0.4);
/// The share of shapes that are feedback on one metric.
const FEEDBACK_SHARE: f64 = 0.2;
/// How many parameters a first policy moves, on average. Main effects are additive in the model,
/// so one run can test a shape for each of several.
const MOVED_AT_ONCE: f64 = 2.5;

/// A first policy: shapes for a few parameters.
pub(super) fn design(start: &Policy, random: &mut Random) -> Policy {
    let chance = (MOVED_AT_ONCE / start.controls.len() as f64).min(0.7);
    let mut policy = start.clone();
    let certain = any_name(start, random);
    for name in start.controls.keys() {
        if name == certain || random.random_bool(chance) {
            let control = shape(start, name, random);
            set(&mut policy, name, control);
        }
    }
    policy
}

/// A policy with one parameter's control changed.
pub(super) fn vary(parent: &Policy, peers: &[Policy], random: &mut Random) -> Policy {
    let name = any_name(parent, random);
    let mut control = parent.controls[name].clone();
    let step = random.sample::<f64, _>(StandardNormal) * height(parent, name, random) / 2.0;
    match random.random_range(0..10) {
        0 => control = Control::default(),
        1 => control = shape(parent, name, random),
        2 => control = peers.choose(random).unwrap_or(parent).controls[name].clone(),
        3 => {
            let factor = random.random_range(0.3..1.7);
            control
                .knots
                .iter_mut()
                .chain(control.feedback.values_mut())
                .for_each(|w| *w *= factor);
        }
        4 => control.knots.iter_mut().for_each(|knot| *knot += step / 2.0),
        5 => control.feedback.retain(|_, _| random.random()),
        6 if !parent.signals.is_empty() => {
            let signal = &parent.signals[random.random_range(0..parent.signals.len())];
            *control.feedback.entry(signal.name.clone()).or_default() += step / 2.0;
        }
        _ => control.knots[random.random_range(0..KNOTS)] += step,
    }
    let mut child = parent.clone();
    set(&mut child, name, control);
    child
}

fn any_name<'a>(policy: &'a Policy, random: &mut Random) -> &'a String {
    policy.controls.keys().choose(random).expect("a policy has a dynamic parameter")
}

/// A height that, for whole numbers and choices, reaches at least the next value.
fn height(policy: &Policy, name: &str, random: &mut Random) -> f64 {
    let axis = policy.space.parameters()[name].axis();
    let cell = if axis.integer { 1.0 / (axis.high - axis.low + 1.0) } else { 0.0 };
    random.random_range(HEIGHTS.0..HEIGHTS.1) + cell
}

fn shape(policy: &Policy, name: &str, random: &mut Random) -> Control {
    let height = height(policy, name, random) * if random.random() { 1.0 } else { -1.0 };
    let mut control = Control::default();
    match policy.signals.choose(random) {
        Some(signal) if random.random_bool(FEEDBACK_SHARE) => {
            control.feedback.insert(signal.name.clone(), height / 2.0);
        }
        _ => control.knots = SHAPES[random.random_range(0..SHAPES.len())].map(|k| k * height),
    }
    control
}

/// Installs a control, with its knots inside the limits.
fn set(policy: &mut Policy, name: &str, mut control: Control) {
    let origin = policy.origin(name);
    control.knots = control.knots.map(|knot| knot.max(-origin).min(1.0 - origin));
    policy.controls.insert(name.into(), control);
}
