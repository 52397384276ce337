//! A space as samplers see it: one axis for each number, choice, list length and list element.

use std::collections::BTreeMap;

use dacd_models::Random;
use dacd_models::anova::Factor;
use dacd_study::{Config, History, Parameter, Scale, Space, Value};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

/// Draws before a sample that breaks a constraint is repaired instead. Redrawing keeps samples
/// uniform; repair always succeeds.
const REDRAWS: usize = 64;
/// A run outside the bounds counts as at most this many of their widths away.
const FARTHEST: f64 = 4.0;

/// A place on every axis. It is NaN where a configuration has no value: past the end of a list, for
/// a parameter that is not active, or for one added after the run.
pub(crate) type Point = Vec<f64>;

/// One coordinate of a point.
#[derive(Debug, Clone)]
pub(crate) struct Axis {
    /// The part that is sampled; of a choice, all its places.
    pub bounds: Scale,
    /// The start and the inverse width of what maps to 0…1. That is the bounds, unless they are fixed.
    frame: (f64, f64),
    /// The choices that are sampled. It is empty for numbers, whose neighbours are alike.
    pub choices: Vec<f64>,
    /// It is active while each of these axes has one of these numbers.
    needs: Vec<(usize, Vec<f64>)>,
}

impl Axis {
    fn new(bounds: Scale, limits: Scale, needs: Vec<(usize, Vec<f64>)>) -> Self {
        let (start, width) = if bounds.is_point() { limits } else { bounds }.extent();
        let frame = (start, if width > 0.0 { width.recip() } else { 1.0 });
        Self { bounds, frame, choices: Vec::new(), needs }
    }

    pub fn is_ordered(&self) -> bool {
        self.choices.is_empty()
    }

    /// How many values are sampled, unless there is no end to them.
    pub fn count(&self) -> Option<f64> {
        match self.choices.len() {
            0 => self.bounds.count().or(self.bounds.is_point().then_some(1.0)),
            count => Some(count as f64),
        }
    }

    pub fn place(&self, number: f64) -> f64 {
        let place = (self.bounds.warp(number) - self.frame.0) * self.frame.1;
        place.clamp(-FARTHEST, 1.0 + FARTHEST)
    }

    pub fn number(&self, place: f64) -> f64 {
        self.bounds.number(place)
    }

    /// The place that lies this share of the way through what is sampled.
    pub fn quantile(&self, share: f64) -> f64 {
        let count = self.choices.len();
        match count {
            0 => share,
            _ => self.place(self.choices[((share * count as f64) as usize).min(count - 1)]),
        }
    }

    pub fn uniform(&self, random: &mut Random) -> f64 {
        self.quantile(random.random())
    }

    /// A normal step from a place, which stays inside the bounds.
    pub fn near(&self, place: f64, width: f64, random: &mut Random) -> f64 {
        let from = place.clamp(0.0, 1.0);
        let step = || from + width * random.sample::<f64, _>(StandardNormal);
        let mut steps = std::iter::repeat_with(step).take(REDRAWS);
        steps.find(|to| (0.0..=1.0).contains(to)).unwrap_or(from)
    }

    /// The nearest place that is sampled; any, for none or for a choice that was dropped.
    fn settle(&self, place: f64, random: &mut Random) -> f64 {
        let place = if place.is_nan() { self.uniform(random) } else { place };
        if self.count().is_none() {
            return place.clamp(0.0, 1.0);
        }
        let number = self.number(place);
        let other = (!self.choices.contains(&number)).then(|| self.choices.choose(random));
        self.place(*other.flatten().unwrap_or(&number))
    }
}

/// Converts between configurations and points.
pub(crate) struct Cube<'a> {
    space: &'a Space,
    pub axes: Vec<Axis>,
    /// The axes of each constraint's lower and upper parameter.
    order: Vec<[usize; 2]>,
}

fn width(parameter: &Parameter) -> usize {
    1 + parameter.lengths().map_or(0, |(length, _)| length.high as usize)
}

impl<'a> Cube<'a> {
    pub fn of(history: &'a History) -> Self {
        let space = &history.space;
        let mut next = 0;
        let start = |(name, parameter)| {
            next += width(parameter);
            (name, next - width(parameter))
        };
        let starts: BTreeMap<&String, usize> = space.parameters().iter().map(start).collect();
        let mut axes = Vec::new();
        for (name, parameter) in space.parameters() {
            let need = |(parent, values): (&String, &Vec<Value>)| {
                let number = |value| space.parameters()[parent].number(value);
                (starts[parent], values.iter().filter_map(number).collect())
            };
            let needs = parameter.when.iter().map(need).collect();
            let (bounds, limits) =
                parameter.scales().unwrap_or((parameter.axis(), parameter.axis()));
            if let Some((length, length_limits)) = parameter.lengths() {
                axes.push(Axis::new(length, length_limits, needs));
                for shortest in 1..=length.high as usize {
                    let lengths = (shortest..=length.high as usize).map(|n| n as f64).collect();
                    axes.push(Axis::new(bounds, limits, vec![(starts[name], lengths)]));
                }
            } else {
                let places = 0..parameter.choices().map_or(0, <[_]>::len);
                let searched = places.filter(|place| !parameter.dropped.contains(place));
                let choices = searched.map(|place| place as f64).collect();
                axes.push(Axis { choices, ..Axis::new(bounds, limits, needs) });
            }
        }
        let starts: Vec<usize> = starts.into_values().collect();
        let order = space.order().into_iter().map(|pair| pair.map(|index| starts[index])).collect();
        Self { space, axes, order }
    }

    pub fn factors(&self) -> Vec<Factor> {
        let factor = |axis: &Axis| match axis.is_ordered() {
            true => Factor::Ordered,
            false => Factor::Unordered(axis.bounds.high + 1.0),
        };
        self.axes.iter().map(factor).collect()
    }

    pub fn encode(&self, config: &Config) -> Point {
        let mut point = Vec::with_capacity(self.axes.len());
        let mut push = |number: Option<f64>| {
            point.push(number.map_or(f64::NAN, |number| self.axes[point.len()].place(number)));
        };
        // Both are in the order of their names, so most need no search.
        let mut values = config.iter().peekable();
        for (name, parameter) in self.space.parameters() {
            let value = values.next_if(|(own, _)| *own == name).map(|(_, value)| value);
            let value = value.or_else(|| config.get(name));
            if let Some((length, _)) = parameter.lengths() {
                let elements = value.and_then(Value::as_list);
                push(elements.map(|elements| elements.len() as f64));
                (0..length.high as usize)
                    .for_each(|i| push(elements.and_then(|e| e.get(i)?.as_f64())));
            } else {
                push(value.and_then(|value| parameter.number(value)));
            }
        }
        point
    }

    /// Makes a point one that can be sampled, and says whether it then keeps the constraints.
    pub fn settle(&self, point: &mut [f64], random: &mut Random) -> bool {
        for (place, axis) in point.iter_mut().zip(&self.axes) {
            *place = axis.settle(*place, random);
        }
        let number = |point: &[f64], axis: usize| self.axes[axis].number(point[axis]);
        while let Some(idle) = (0..point.len()).find(|&axis| {
            let is_unmet = |(parent, any): &(usize, Vec<f64>)| {
                point[*parent].is_nan() || !any.contains(&number(point, *parent))
            };
            !point[axis].is_nan() && self.axes[axis].needs.iter().any(is_unmet)
        }) {
            point[idle] = f64::NAN;
        }
        let is_crossed = |&[lower, upper]: &[usize; 2]| {
            !(point[lower] + point[upper]).is_nan() && number(point, lower) >= number(point, upper)
        };
        // Whether a tie is allowed, only the constraint itself knows.
        !self.order.iter().any(is_crossed) || self.space.ordered(&self.decode(point))
    }

    fn decode(&self, point: &[f64]) -> Config {
        let (mut config, mut start) = (Config::new(), 0);
        for (name, parameter) in self.space.parameters() {
            let number = |axis: usize| self.axes[axis].number(point[axis]);
            let elements = (start + 1..start + width(parameter)).filter(|&i| !point[i].is_nan());
            let value = match parameter.lengths() {
                _ if point[start].is_nan() => None,
                Some(_) => {
                    Some(Value::List(elements.map(|i| parameter.value(number(i))).collect()))
                }
                None => Some(parameter.value(number(start))),
            };
            config.extend(value.map(|value| (name.clone(), value)));
            start += width(parameter);
        }
        config
    }

    /// The configuration at a [settled](Self::settle) point, repaired if it breaks a constraint.
    pub fn config(&self, point: &[f64]) -> Config {
        let mut config = self.decode(point);
        self.space.repair_within_bounds(&mut config);
        config
    }

    /// A settled point that keeps the constraints, from a source of points.
    pub fn draw(&self, random: &mut Random, mut source: impl FnMut(&mut Random) -> Point) -> Point {
        let mut point = Vec::new();
        for _ in 0..REDRAWS {
            point = source(random);
            if self.settle(&mut point, random) {
                return point;
            }
        }
        self.encode(&self.config(&point))
    }

    pub fn uniform(&self, random: &mut Random) -> Point {
        self.draw(random, |random| self.axes.iter().map(|axis| axis.uniform(random)).collect())
    }

    /// Whether there are only finitely many configurations.
    pub fn is_discrete(&self) -> bool {
        self.axes.iter().all(|axis| axis.count().is_some())
    }
}

/// A point as something to hash, so that repeats can be found.
pub(crate) fn identity(point: &[f64]) -> Vec<u64> {
    point.iter().map(|coordinate| coordinate.to_bits()).collect()
}

/// Makes every column span the unit interval, since limits may be far wider than what was tried.
pub(crate) fn stretch(points: &mut [Vec<f64>]) {
    for column in 0..points[0].len() {
        let values = points.iter().map(|point| point[column]);
        let low = values.clone().fold(f64::INFINITY, f64::min);
        let width = (values.fold(low, f64::max) - low).max(f64::MIN_POSITIVE);
        points.iter_mut().for_each(|point| point[column] = (point[column] - low) / width);
    }
}
