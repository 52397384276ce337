//! The runs as a table of numbers that people can read: a column for each parameter that varied,
//! and for a list one of its widths and one of its length.

use dacd_models::Sweep;
use dacd_study::{Config, Domain, History, Outcome, Parameter, Scale, Value, limits};
use serde::Serialize;

/// Up to this many steps each get a bin, since fewer bins would hold unequal numbers of them.
const MOST_STEPS: f64 = 24.0;

/// What a column holds.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Dimension {
    /// The parameter's name, followed for a list by `(width)` or `(length)`.
    pub name: String,
    /// The parameter.
    pub parameter: String,
    /// Its scale, over its bounds and all that was tried. A choice is its position.
    pub scale: Scale,
    /// Its choices, if it is one.
    pub choices: Vec<Value>,
    /// Whether its values have an order: numbers, two choices, or choices that are rising numbers.
    pub ordered: bool,
}

impl Dimension {
    /// The edges of at most `most` bins that are even on its scale; or of one for each choice,
    /// or for each of a few steps.
    pub(super) fn edges(&self, most: usize) -> Vec<f64> {
        let Scale { low, high, integer, .. } = self.scale;
        let grid = self.scale.step.and(self.scale.count());
        let most = grid.map_or(most, |count| {
            if count <= MOST_STEPS { count as usize } else { most.min(count as usize) }
        });
        let count = high - low + 1.0;
        let is_whole = integer && grid.is_none() && (!self.scale.log || count <= most as f64);
        if !self.choices.is_empty() || is_whole {
            // Bins that held unequal numbers of whole values would show a sawtooth.
            let width = if self.choices.is_empty() { (count / most as f64).ceil() } else { 1.0 };
            let edge = |bin: usize| low + (bin as f64 * width).min(count) - 0.5;
            return (0..=(count / width).ceil() as usize).map(edge).collect();
        }
        let edge = |step| self.scale.extrapolate(step as f64 / most as f64);
        let between_whole =
            |edge: f64| if integer && grid.is_none() { (edge - 0.5).round() + 0.5 } else { edge };
        let mut edges: Vec<f64> = (0..=most).map(edge).map(between_whole).collect();
        edges.dedup();
        // Bounds that differ only in their last digits.
        if edges.len() < 2 { vec![low, high] } else { edges }
    }

    /// The value in the middle of each bin.
    pub(super) fn middles(&self, edges: &[f64]) -> Vec<f64> {
        let unit = |edge: f64| self.scale.unit(edge);
        edges.windows(2).map(|bin| self.scale.number(unit(bin[0]).midpoint(unit(bin[1])))).collect()
    }
}

/// The bin that a value falls into. The outer ones take in all that lies beyond them.
pub(super) fn bin(edges: &[f64], value: f64) -> usize {
    edges[1..edges.len() - 1].partition_point(|&edge| edge <= value)
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Whole,
    Width,
    Length,
}

pub(super) struct Column<'a> {
    pub dimension: Dimension,
    /// Its parameter's place in the space.
    pub player: usize,
    /// Each run's value, if it has one; for widths, their mean.
    pub values: Vec<Option<f64>>,
    /// The same, from 0 to 1 along the scale.
    pub places: Vec<Option<f64>>,
    parameter: &'a Parameter,
    part: Part,
    /// Where its parameter starts in [`Space::encode`](dacd_study::Space::encode).
    start: usize,
}

impl Column<'_> {
    /// Whether a run's value is the mean of several, which gathers in the middle by itself.
    pub fn is_mean(&self) -> bool {
        self.part == Part::Width
    }

    /// A run's value, or each of its widths.
    pub fn numbers(&self, config: &Config) -> Vec<f64> {
        let Some(value) = config.get(&self.dimension.parameter) else { return Vec::new() };
        let mut numbers: Vec<f64> = match (self.part, value.as_list()) {
            (Part::Whole, _) => self.parameter.number(value).into_iter().collect(),
            (Part::Width, Some(list)) => list.iter().filter_map(Value::as_f64).collect(),
            (Part::Length, Some(list)) => vec![list.len() as f64],
            (_, None) => Vec::new(),
        };
        let is_log = self.dimension.scale.log;
        numbers.retain(|&number| number.abs() <= limits::MAGNITUDE && (number > 0.0 || !is_log));
        numbers
    }

    /// Some of its values, as the forests see them.
    pub fn sweep(&self, numbers: &[f64]) -> Sweep {
        let skipped = usize::from(self.part == Part::Length);
        let setting = |&number: &f64| {
            let value = match self.part {
                Part::Whole => self.dimension.choices.get(number as usize).cloned(),
                Part::Width => Some(Value::List(vec![number.into()])),
                Part::Length => Some(Value::List(vec![Value::Int(1); number as usize])),
            };
            let mut point = Vec::new();
            self.parameter.encode(Some(&value.unwrap_or(number.into())), &mut point);
            if self.part == Part::Whole { point } else { vec![point[skipped]] }
        };
        Sweep { column: self.start + skipped, settings: numbers.iter().map(setting).collect() }
    }

    /// With the runs' values, unless they are all the same.
    fn filled(mut self, outcomes: &[Outcome]) -> Option<Self> {
        let mut tried = [f64::INFINITY, f64::NEG_INFINITY];
        for outcome in outcomes {
            let numbers = self.numbers(&outcome.run.config);
            tried = numbers.iter().fold(tried, |[low, high], &n| [low.min(n), high.max(n)]);
            self.values.push((!numbers.is_empty()).then(|| dacd_models::stats::mean(&numbers)));
        }
        let scale = &mut self.dimension.scale;
        *scale = scale.over([scale.low.min(tried[0]), scale.high.max(tried[1])]);
        self.places = self.values.iter().map(|value| value.map(|v| scale.unit(v))).collect();
        (tried[0] < tried[1]).then_some(self)
    }
}

/// The columns, in the order of the space.
pub(super) fn columns<'a>(history: &'a History, outcomes: &[Outcome]) -> Vec<Column<'a>> {
    let (mut columns, mut start) = (Vec::new(), 0);
    for (player, (name, parameter)) in history.space.parameters().iter().enumerate() {
        let (parts, choices) = match &parameter.domain {
            Domain::Number { bounds, .. } => (vec![(Part::Whole, "", *bounds)], &[][..]),
            Domain::Choice(choices) => (vec![(Part::Whole, "", parameter.axis())], &choices[..]),
            Domain::List { bounds, length, .. } => (
                vec![(Part::Width, " (width)", *bounds), (Part::Length, " (length)", *length)],
                &[][..],
            ),
        };
        let rises =
            |pair: &[Value]| pair[0].as_f64().zip(pair[1].as_f64()).is_some_and(|(a, b)| a < b);
        for (part, suffix, scale) in parts {
            let dimension = Dimension {
                name: format!("{name}{suffix}"),
                parameter: name.clone(),
                scale,
                choices: choices.to_vec(),
                ordered: choices.len() <= 2 || choices.windows(2).all(rises),
            };
            let (values, places) = (Vec::new(), Vec::new());
            let column = Column { dimension, player, values, places, parameter, part, start };
            columns.extend(column.filled(outcomes));
        }
        start += parameter.columns();
    }
    columns
}
