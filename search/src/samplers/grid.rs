//! Grid search, and the number of configurations that a discrete space has.

use std::collections::HashSet;

use dacd_models::{Random, stream};
use dacd_study::{History, Parameter, Space};
use rand::RngExt;

use super::{Sampler, Scene};
use crate::cube::{Axis, Cube, Point, identity};

/// A larger grid is never finished, so it is only drawn from.
const LARGEST: u64 = 1 << 40;
/// Up to this many points, those that conditions and constraints leave are counted one by one.
const MOST_COUNTED: f64 = 4096.0;
/// Points that are passed over, for being tried or breaking a constraint, before a grid counts as finished.
const PATIENCE: usize = 1 << 17;

/// How many configurations a space has at most, if they are few enough to count.
pub fn combinations(space: &Space) -> Option<u64> {
    let count = |parameter: &Parameter| {
        let Some((bounds, _)) = parameter.scales() else {
            return Some(parameter.range().len() as f64);
        };
        let values = bounds.count().or(bounds.is_point().then_some(1.0))?;
        let lists = |(length, _): (dacd_study::Scale, _)| {
            (length.low as i32..=length.high as i32).map(|length| values.powi(length)).sum()
        };
        Some(parameter.lengths().map_or(values, lists))
    };
    let product: f64 = space.parameters().values().map(count).product::<Option<_>>()?;
    let is_plain =
        space.order().is_empty() && space.parameters().values().all(|p| p.when.is_empty());
    let history = History::new(space.clone(), Default::default());
    let cube = Cube::of(&history);
    if is_plain || cube.axes.iter().flat_map(Axis::count).product::<f64>() > MOST_COUNTED {
        return (product <= LARGEST as f64).then_some(product as u64);
    }
    Some(every_point(&cube, 0).map(|point| identity(&point)).collect::<HashSet<_>>().len() as u64)
}

/// The points of a grid with so many levels on each axis that keep the constraints, in an order of
/// which any first part is spread evenly.
fn points<'a>(cube: &'a Cube, levels: Vec<u64>, seed: u64) -> impl Iterator<Item = Point> + 'a {
    let size = levels
        .iter()
        .try_fold(1u64, |size, &count| size.checked_mul(count))
        .filter(|&size| size <= LARGEST);
    let mut random = stream(seed, LARGEST);
    let start = random.random_range(0..size.unwrap_or(1));
    // Steps of the golden ratio fall evenly, and visit every cell if they share no factor with the size.
    let stride = size.map_or(1, |size| {
        let is_coprime = |stride: &u64| {
            let (mut a, mut b) = (*stride, size);
            while b > 0 {
                (a, b) = (b, a % b);
            }
            a == 1
        };
        ((0.618 * size as f64) as u64..).find(is_coprime).unwrap_or(1)
    });
    let cells = (0..size.unwrap_or(u64::MAX)).scan(start, move |cell, _| {
        *cell = (*cell + stride) % size.unwrap_or(1);
        Some(*cell)
    });
    let settled = cells.map(move |mut cell| {
        let place = |(axis, &count): (&Axis, &u64)| {
            let level = if size.is_some() { cell % count } else { random.random_range(0..count) };
            cell /= count;
            match axis.count() {
                Some(all) if all == count as f64 && axis.is_ordered() => {
                    axis.place(axis.bounds.neighbour(axis.bounds.low, level as f64))
                }
                Some(all) if all == count as f64 => axis.quantile((level as f64 + 0.5) / all),
                _ => {
                    let [low, high] = axis.bounds.ends().map(|end| axis.place(end));
                    low + (high - low) * level as f64 / (count - 1) as f64
                }
            }
        };
        let mut point: Point = cube.axes.iter().zip(&levels).map(place).collect();
        cube.settle(&mut point, &mut random).then_some(point)
    });
    let mut broken = 0;
    settled
        .take_while(move |point| {
            broken = if point.is_some() { 0 } else { broken + 1 };
            broken < PATIENCE
        })
        .flatten()
}

/// Every point of a discrete space.
pub(super) fn every_point<'a>(cube: &'a Cube, seed: u64) -> impl Iterator<Item = Point> + 'a {
    points(cube, cube.axes.iter().map(|axis| axis.count().unwrap_or(1.0) as u64).collect(), seed)
}

/// Choices and steps have all their values. Other numbers have both bounds, and as many between as fit.
fn levels(cube: &Cube, budget: f64) -> Vec<u64> {
    let all = |axis: &Axis| axis.count().unwrap_or(f64::INFINITY);
    let is_given = |axis: &Axis| !axis.is_ordered() || axis.bounds.step.is_some();
    let least = |axis: &Axis| if is_given(axis) { all(axis) } else { all(axis).min(2.0) };
    let mut levels: Vec<f64> = cube.axes.iter().map(least).collect();
    loop {
        let size: f64 = levels.iter().product();
        let fits = |&axis: &usize| {
            levels[axis] < all(&cube.axes[axis])
                && size / levels[axis] * (levels[axis] + 1.0) <= budget
        };
        match (0..levels.len()).filter(fits).min_by_key(|&axis| levels[axis] as u64) {
            Some(axis) => levels[axis] += 1.0,
            None => return levels.into_iter().map(|count| count as u64).collect(),
        }
    }
}

pub(super) struct Grid;

impl Sampler for Grid {
    fn rank(&self, scene: &Scene, random: &mut Random) -> Vec<Point> {
        let Scene { cube, outlook, .. } = scene;
        let key = |point: &Point| identity(&cube.encode(&cube.config(point)));
        let (tried, levels) =
            (scene.tried(), levels(cube, (outlook.planned / outlook.seeds) as f64));
        let mut all = points(cube, levels, outlook.seed).take(PATIENCE + tried.len());
        let next = all.find(|point| !tried.contains(&key(point)));
        // Constraints may leave a coarse grid no point at all.
        next.or_else(|| tried.is_empty().then(|| cube.uniform(random))).into_iter().collect()
    }

    fn adapts(&self) -> bool {
        false
    }
}
