//! A space as samplers see it: one axis for each number, choice, list length and list element.

use dacd_models::Random;
use dacd_study::{Config, Domain, Scale, Space, Value};
use rand::RngExt;

/// Draws before a sample that breaks a constraint is repaired instead. Redrawing keeps samples
/// uniform; repair always succeeds.
const REDRAWS: usize = 64;

/// One coordinate of a point.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Axis {
    /// The interval that maps to 0…1. It spans declared and refined bounds, so that runs which
    /// refinement has cut off still count.
    frame: Scale,
    /// The part of it that is sampled.
    bounds: Scale,
    /// Whether neighbours are alike, which choices are not.
    pub ordered: bool,
}

impl Axis {
    /// The sampled part, in the frame's unit interval.
    pub fn window(&self) -> [f64; 2] {
        let pad = if self.bounds.integer { 0.5 } else { 0.0 };
        [self.bounds.low - pad, self.bounds.high + pad].map(|end| self.frame.unit(end))
    }

    /// How many values there are, if they are whole numbers.
    pub fn count(&self) -> Option<f64> {
        self.frame.integer.then_some(self.frame.high - self.frame.low + 1.0)
    }

    pub fn is_fixed(&self) -> bool {
        self.bounds.is_point()
    }

    pub fn uniform(&self, random: &mut Random) -> f64 {
        let [low, high] = self.window();
        low + (high - low) * random.random::<f64>()
    }

    fn number(&self, unit: f64) -> f64 {
        self.bounds.nearest(self.frame.number(unit))
    }
}

/// Converts between configurations and points. A coordinate is NaN where a configuration has no
/// value: past the end of a list, or for a parameter added after the run.
pub(crate) struct Cube<'a> {
    space: &'a Space,
    pub axes: Vec<Axis>,
}

impl<'a> Cube<'a> {
    pub fn new(space: &'a Space, declared: &Space) -> Self {
        let whole = |scale, ordered| Axis { frame: scale, bounds: scale, ordered };
        let mut axes = Vec::new();
        for (parameter, declared) in space.parameters().values().zip(declared.parameters().values())
        {
            let (Some((bounds, _)), Some((first, _))) = (parameter.scales(), declared.scales())
            else {
                axes.push(whole(parameter.axis(), false));
                continue;
            };
            let frame = bounds.over([bounds.low.min(first.low), bounds.high.max(first.high)]);
            let axis = Axis { frame, bounds, ordered: true };
            if let Domain::List { length, .. } = parameter.domain {
                axes.push(whole(length, true));
                axes.extend(std::iter::repeat_n(axis, length.high as usize));
            } else {
                axes.push(axis);
            }
        }
        Self { space, axes }
    }

    pub fn encode(&self, config: &Config) -> Vec<f64> {
        let mut numbers = Vec::with_capacity(self.axes.len());
        for (name, parameter) in self.space.parameters() {
            let value = config.get(name);
            if let Domain::List { length, .. } = parameter.domain {
                let elements = value.and_then(Value::as_list);
                numbers.push(elements.map(|elements| elements.len() as f64));
                numbers.extend((0..length.high as usize).map(|i| elements?.get(i)?.as_f64()));
            } else {
                numbers.push(value.and_then(|value| parameter.number(value)));
            }
        }
        let unit = |(number, axis): (Option<f64>, &Axis)| {
            number.map_or(f64::NAN, |number| axis.frame.unit(number).clamp(0.0, 1.0))
        };
        numbers.into_iter().zip(&self.axes).map(unit).collect()
    }

    fn decode(&self, point: &[f64]) -> Config {
        let mut numbers = self.axes.iter().zip(point).map(|(axis, &unit)| axis.number(unit));
        let mut next = || numbers.next().expect("a point has a coordinate for each axis");
        let mut config = Config::new();
        for (name, parameter) in self.space.parameters() {
            let value = if let Domain::List { length, .. } = parameter.domain {
                let count = next() as usize;
                let all = (0..length.high as usize).map(|_| parameter.value(next()));
                Value::List(all.collect::<Vec<_>>()[..count].to_vec())
            } else {
                parameter.value(next())
            };
            config.insert(name.clone(), value);
        }
        config
    }

    /// A configuration that keeps the constraints, from a source of points.
    pub fn draw(&self, mut point: impl FnMut() -> Vec<f64>) -> Config {
        let mut draws = std::iter::repeat_with(|| self.decode(&point()));
        let ordered = draws.by_ref().take(REDRAWS).find(|config| self.space.ordered(config));
        let mut config = ordered.or_else(|| draws.next()).expect("draws never end");
        self.space.repair_within_bounds(&mut config);
        config
    }

    pub fn uniform(&self, random: &mut Random) -> Config {
        self.draw(|| self.axes.iter().map(|axis| axis.uniform(random)).collect())
    }

    /// Whether there are only finitely many configurations.
    pub fn is_discrete(&self) -> bool {
        self.axes.iter().all(|axis| axis.count().is_some() || axis.is_fixed())
    }
}

/// A point as something to hash, so that repeats can be found.
pub(crate) fn identity(point: &[f64]) -> Vec<u64> {
    point.iter().map(|coordinate| coordinate.to_bits()).collect()
}
