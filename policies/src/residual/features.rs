//! A run as features of a linear model of its score.
//!
//! The score is taken to be a sum over training of smooth functions of each parameter, which change
//! slowly with progress. So what constants teach about a parameter holds at every point of a
//! schedule, and only its drift is left to learn. Each function is a sum of cosines, each times a
//! polynomial of progress. Feedback blurs a parameter's value, which damps the cosines, and has a
//! linear effect of its own. Random waves over the parameters' mean values stand for interactions.

use std::f64::consts::{PI, TAU};

use dacd_models::{WeightPrior, stream};
use dacd_study::{Config, Metrics, Parameter, Scale, Space};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::rule::{Residual, feedback_signals};
use crate::Policy;
use crate::signal::Signal;

/// The points of training at which a course is looked at.
const TIMES: usize = 9;
/// Cosines for each parameter. Their period reaches past the limits by `MARGIN` on each side, so
/// that a function can still be rising there.
const COSINES: usize = 10;
const MARGIN: f64 = 0.2;
/// How fast the variance of the cosines falls with their frequency, at first: as for a Matérn
/// process whose ν is a half less.
const SMOOTHNESS: f64 = 3.5;
/// The variance of a parameter's effect that goes with each polynomial of progress, at first.
const DRIFTS: [f64; 4] = [1.0, 0.6, 0.4, 0.1];
/// The same for the effect of a feedback weight of 1.
const FEEDBACK: f64 = 0.3;
/// Waves for interactions, and their variance in all.
const WAVES: usize = 48;
const INTERACTIONS: f64 = 0.2;

/// A parameter's axis, mapped to 0 to 1. Where limits are much wider than the declared bounds, it
/// spends most of its resolution on the bounds.
struct Lens {
    axis: Scale,
    centre: f64,
    width: f64,
    ends: [f64; 2],
}

impl Lens {
    fn new(parameter: &Parameter) -> Self {
        let axis = parameter.axis();
        let [low, high] =
            parameter.scales().map_or(axis, |(bounds, _)| bounds).ends().map(|end| axis.unit(end));
        let (centre, width) = (low.midpoint(high), (high - low).max(1e-3));
        Self {
            axis,
            centre,
            width,
            ends: [0.0, 1.0].map(|end: f64| ((end - centre) / width).asinh()),
        }
    }

    /// A number's place, and how much that moves with the unit interval of the limits.
    fn place(&self, number: f64) -> (f64, f64) {
        let (away, [low, high]) =
            ((self.axis.unit(number).clamp(0.0, 1.0) - self.centre) / self.width, self.ends);
        ((away.asinh() - low) / (high - low), 1.0 / (self.width * away.hypot(1.0) * (high - low)))
    }
}

pub(super) struct Features<'a> {
    start: &'a Policy,
    lenses: Vec<Lens>,
    signals: Vec<&'a Signal>,
    /// Each wave's frequency along every parameter, and its phase.
    waves: Vec<(Vec<f64>, f64)>,
    /// The orthonormal Legendre polynomials, at each time.
    polynomials: [[f64; DRIFTS.len()]; TIMES],
    /// The constraints, as the indices of a lower and an upper parameter.
    order: Vec<[usize; 2]>,
}

fn progress(time: usize) -> f64 {
    (time as f64 + 0.5) / TIMES as f64
}

impl<'a> Features<'a> {
    pub fn new(start: &'a Policy, declared: &Space) -> Self {
        let parameters = start.space.parameters();
        let lens = |(name, own): (&String, &Parameter)| {
            Lens::new(
                declared.parameters().get(name).filter(|p| p.axis() == own.axis()).unwrap_or(own),
            )
        };
        // A wave's length grows with the number of parameters, as distances do.
        let (mut random, sd) = (stream(0, 0), 6.0 / (parameters.len() as f64).sqrt());
        let wave = |_| {
            let frequencies =
                parameters.iter().map(|_| sd * random.sample::<f64, _>(StandardNormal));
            (frequencies.collect(), TAU * random.random::<f64>())
        };
        let legendre = |time| {
            let u = 2.0 * progress(time) - 1.0;
            [
                1.0,
                3f64.sqrt() * u,
                5f64.sqrt() * (1.5 * u * u - 0.5),
                7f64.sqrt() * u * (2.5 * u * u - 1.5),
            ]
        };
        Self {
            start,
            lenses: parameters.iter().map(lens).collect(),
            signals: feedback_signals(start).collect(),
            waves: (0..WAVES).map(wave).collect(),
            polynomials: std::array::from_fn(legendre),
            order: start.space.order(),
        }
    }

    /// The prior of the weights, in the order of [`of`](Self::of).
    pub fn prior(&self) -> WeightPrior {
        let mut prior = WeightPrior::default();
        let [scale, drift, feedback, joint] = [1.5, 1.0, 1.5, 1.5].map(|sd| prior.add_trait(sd));
        let by_signal: Vec<_> = self.signals.iter().map(|_| prior.add_trait(1.0)).collect();
        let share = 1.0 / self.lenses.len() as f64;
        prior.add_weight(4.0, Vec::new());
        self.signals.iter().for_each(|_| prior.add_weight(1.0, Vec::new()));
        for parameter in self.start.space.parameters().values() {
            let [size, roughness, own_drift] = [0.8, 0.7, 0.7].map(|sd| prior.add_trait(sd));
            let orders = if parameter.dynamic { &DRIFTS[..] } else { &DRIFTS[..1] };
            for cosine in 1..=COSINES {
                let spectrum = (1.0 + (cosine as f64 / 3.0).powi(2)).powf(-SMOOTHNESS);
                for (order, variance) in orders.iter().enumerate() {
                    let mut traits =
                        vec![(scale, 1.0), (size, 1.0), (roughness, (cosine as f64 / 2.0).ln())];
                    traits
                        .extend([(drift, 1.0), (own_drift, 1.0)].into_iter().filter(|_| order > 0));
                    prior.add_weight(share * spectrum * variance, traits);
                }
            }
            for &signal in by_signal.iter().filter(|_| parameter.dynamic) {
                let own = prior.add_rare_trait(2.5);
                prior.add_weight(
                    share * FEEDBACK,
                    [scale, feedback, signal, own].map(|t| (t, 1.0)).into(),
                );
            }
        }
        (0..WAVES)
            .for_each(|_| prior.add_weight(2.0 * INTERACTIONS / WAVES as f64, vec![(joint, 1.0)]));
        prior
    }

    /// Each parameter's numbers over a run of these constants, or of this policy's rule.
    fn courses(
        &self,
        config: &Config,
        steered: Option<(&Policy, &Residual)>,
        known: &Metrics,
    ) -> Vec<[f64; TIMES]> {
        let course = |(name, parameter): (&String, &Parameter)| {
            let values = steered.map_or(config, |(policy, _)| &policy.incumbent);
            let held = values.get(name).and_then(|value| parameter.number(value));
            let held = held.unwrap_or_else(|| parameter.axis().number(0.5));
            let Some((policy, control)) =
                steered.and_then(|(policy, rule)| Some((policy, rule.0.get(name)?)))
            else {
                return [held; TIMES];
            };
            let (own, origin) = (
                &policy.space.parameters()[name],
                policy.origin(name) + control.reaction(policy, 0.0, known),
            );
            let warm = policy.horizon.map_or(0.0, |horizon| own.warmup as f64 / horizon as f64);
            std::array::from_fn(|time| match progress(time) < warm {
                true => held,
                false => {
                    let number = own.axis().number(origin + control.course(progress(time)));
                    // An earlier space may have listed other choices, or had numbers in their place.
                    if own.scales().is_some() && parameter.scales().is_some() {
                        number
                    } else {
                        parameter.number(&own.value(number)).unwrap_or(held)
                    }
                }
            })
        };
        let mut courses: Vec<_> = self.start.space.parameters().iter().map(course).collect();
        for (&[lower, upper], time) in
            self.order.iter().flat_map(|pair| (0..TIMES).map(move |time| (pair, time)))
        {
            let is_free =
                self.start.space.parameters().values().nth(upper).is_some_and(|p| p.dynamic);
            if is_free {
                courses[upper][time] = courses[upper][time]
                    .max(courses[lower][time])
                    .min(self.lenses[upper].axis.high);
            }
            courses[lower][time] = courses[lower][time].min(courses[upper][time]);
        }
        courses
    }

    /// The features of a run of these constants, or of this policy's rule, on an instance with the
    /// `known` features. For signals that are not among those, it is the mean over their surprises.
    pub fn of(
        &self,
        config: &Config,
        steered: Option<(&Policy, &Residual)>,
        known: &Metrics,
    ) -> Vec<f64> {
        let (mut point, mut means) = (vec![1.0], Vec::with_capacity(self.lenses.len()));
        point.extend(self.signals.iter().map(|signal| signal.surprise(0.0, known)));
        let parameters = self.start.space.parameters().iter().zip(&self.lenses);
        for (((name, parameter), lens), course) in
            parameters.zip(self.courses(config, steered, known))
        {
            let weights = steered.and_then(|(_, rule)| Some(&rule.0.get(name)?.feedback));
            let jitter: f64 = weights
                .into_iter()
                .flatten()
                .filter(|(name, _)| !known.contains_key(*name))
                .map(|(_, weight)| weight * weight)
                .sum();
            let (mut sums, mut mean, mut stretch) = ([[0.0; DRIFTS.len()]; COSINES], 0.0, 0.0);
            for (number, polynomials) in course.into_iter().zip(&self.polynomials) {
                let (place, slope) = lens.place(number);
                (mean, stretch) = (mean + place / TIMES as f64, stretch + slope / TIMES as f64);
                let first = (PI * (place + MARGIN) / (1.0 + 2.0 * MARGIN)).cos();
                let (mut before, mut cosine) = (1.0, first);
                for sums in &mut sums {
                    sums.iter_mut()
                        .zip(polynomials)
                        .for_each(|(sum, polynomial)| *sum += cosine * polynomial);
                    (before, cosine) = (cosine, 2.0 * first * cosine - before);
                }
            }
            let orders = if parameter.dynamic { DRIFTS.len() } else { 1 };
            for (sums, cosine) in sums.iter().zip(1..) {
                let frequency = PI * f64::from(cosine) / (1.0 + 2.0 * MARGIN) * stretch;
                let damping =
                    if jitter > 0.0 { (-frequency * frequency * jitter / 2.0).exp() } else { 1.0 };
                point.extend(sums[..orders].iter().map(|sum| damping * sum / TIMES as f64));
            }
            let effect = |signal: &&Signal| {
                // Large weights run into the limits, so their effect levels off.
                let weight = weights
                    .and_then(|weights| weights.get(&signal.name))
                    .map_or(0.0, |w| stretch * w);
                let weight = weight * (-4.0 * jitter * stretch * stretch).exp();
                // What pays is a value that goes with the signal. On a known instance, constants show that too.
                match known.contains_key(&signal.name) {
                    true => signal.surprise(0.0, known) * (mean - 0.5),
                    false => weight,
                }
            };
            point.extend(self.signals.iter().filter(|_| parameter.dynamic).map(effect));
            means.push(mean);
        }
        let wave = |(frequencies, phase): &(Vec<f64>, f64)| {
            (phase
                + frequencies
                    .iter()
                    .zip(&means)
                    .map(|(frequency, mean)| frequency * mean)
                    .sum::<f64>())
            .cos()
        };
        point.extend(self.waves.iter().map(wave));
        point
    }
}
