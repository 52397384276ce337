//! Finding where a model promises most.

use dacd_models::Random;
use rand::RngExt;

use crate::cube::{Cube, Point};

/// Uniform draws, of which the best is one start.
const DRAWS: usize = 96;
/// The width of the steps in each round.
const WIDTHS: [f64; 5] = [0.3, 0.2, 0.1, 0.04, 0.015];
/// The most axes that are moved in a round.
const MOST_AXES: usize = 24;

/// Every point that was looked at, best first. It climbs from the best of `starts`, and of some
/// uniform draws. Each round tries every axis alone, and then all the moves that helped at once.
pub(super) fn climb(
    cube: &Cube,
    starts: impl Iterator<Item = Point>,
    worth: impl Fn(&[Point]) -> Vec<f64>,
    random: &mut Random,
) -> Vec<Point> {
    let mut seen: Vec<(f64, Point)> = Vec::new();
    let mut look = |points: &[Point]| {
        let worths = worth(points);
        seen.extend(worths.iter().copied().zip(points.iter().cloned()));
        worths
    };
    let best_of = |points: &[Point], worths: &[f64]| {
        dacd_models::stats::argmax(worths.iter().copied()).map(|i| (worths[i], points[i].clone()))
    };
    let settled =
        |mut point: Point, random: &mut Random| cube.settle(&mut point, random).then_some(point);
    let starts: Vec<Point> = starts.filter_map(|point| settled(point, random)).collect();
    let draws: Vec<Point> = (0..DRAWS).map(|_| cube.uniform(random)).collect();
    for pool in [starts, draws] {
        let Some((mut height, mut here)) = best_of(&pool, &look(&pool)) else { continue };
        for width in WIDTHS {
            let (mut axes, mut moves) = (Vec::new(), Vec::new());
            for (index, axis) in cube.axes.iter().enumerate() {
                let is_skipped = random.random_range(0..cube.axes.len()) >= MOST_AXES;
                if is_skipped || here[index].is_nan() || axis.count() == Some(1.0) {
                    continue;
                }
                let step = width * (0.5 + random.random::<f64>());
                let near = [here[index] - step, here[index] + step];
                let near = near.into_iter().filter(|_| axis.is_ordered());
                for place in near.chain([axis.uniform(random)]) {
                    let mut point = here.clone();
                    point[index] = place;
                    if let Some(point) = settled(point, random).filter(|p| p[index] != here[index])
                    {
                        axes.push(index);
                        moves.push(point);
                    }
                }
            }
            let mut worths = look(&moves);
            let (mut joint, mut gains) = (here.clone(), vec![height; here.len()]);
            for ((&axis, point), &worth) in axes.iter().zip(&moves).zip(&worths) {
                if worth > gains[axis] {
                    (joint[axis], gains[axis]) = (point[axis], worth);
                }
            }
            if let Some(joint) = settled(joint, random) {
                worths.extend(look(std::slice::from_ref(&joint)));
                moves.push(joint);
            }
            if let Some(better) = best_of(&moves, &worths).filter(|(worth, _)| *worth > height) {
                (height, here) = better;
            }
        }
    }
    seen.sort_by(|a, b| b.0.total_cmp(&a.0));
    seen.into_iter().map(|(_, point)| point).collect()
}

/// The same without those that a run has had, where there are others. A model that is sure of a
/// corner would ask for it again and again.
pub(super) fn untried(scene: &super::Scene, mut ranked: Vec<Point>) -> Vec<Point> {
    if !scene.cube.is_discrete() {
        let latest: Vec<_> =
            scene.runs().rev().take(1024).map(|run| scene.cube.encode(&run.config)).collect();
        let is_same = |a: &Point, b: &Point| {
            a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-9 || (a.is_nan() && b.is_nan()))
        };
        let first =
            ranked.iter().position(|point| !latest.iter().any(|other| is_same(point, other)));
        ranked.drain(..first.unwrap_or(0));
    }
    ranked
}
