//! The tree-structured Parzen estimator: draw near good runs, and prefer what is unlike the rest.

use dacd_models::Random;
use dacd_study::{Outcome, Phase, Run, RunState};
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;

use super::parzen::{Kernel, Parzen};
use super::sobol::Sobol;
use super::{Sampler, Scene};
use crate::cube::{Axis, Point};
use crate::trials::noise;

/// Configurations from a Sobol sequence, before the model takes over.
pub(super) const DESIGN: usize = 10;
/// Draws from the good density for each proposal.
const CANDIDATES: usize = 24;
/// The share of runs that count as good (Watanabe, arXiv 2304.11127), and the most that do.
const GOOD_SHARE: f64 = 0.15;
const MOST_GOOD: usize = 25;
/// Only the latest of the other runs are modelled, so that long histories cost no more.
const MOST_OTHERS: usize = 80;
/// No kernel is narrower than this share of the bounds: with noise, and with next to none. With
/// narrow ones under noise, the search closes in on lucky seeds and stays there.
const NARROWEST: [f64; 2] = [0.15, 0.02];
/// Otherwise it has this share of the good runs' spread, or this over two more than their number.
const SPREAD: f64 = 0.8;
const FEW: f64 = 0.6;
/// Without noise, weights are steep and the first good choice would stay for good. So other choices
/// are then drawn this many times as often, up to this share of the draws.
const QUIET_CHOICES: (f64, f64) = (3.0, 0.7);
/// Noise is next to none below this share of the range of the good runs' scores.
const QUIET: f64 = 0.1;
/// The power of the chance that a run works by which a candidate's ratio is multiplied. The ratio
/// alone would spend half the runs past a cliff that the best runs lie next to.
const RISK_AVERSION: f64 = 4.0;

/// Where runs fail or lose their workers. Losses that strike at random raise it everywhere
/// alike, and so change nothing.
struct Risk<'a> {
    broke: Parzen<'a>,
    worked: Parzen<'a>,
}

impl<'a> Risk<'a> {
    fn of(scene: &Scene, kernels: &'a [Kernel]) -> Option<Self> {
        let is_false_start = scene.history.false_starts();
        let side = |states: &[RunState]| {
            let runs = scene
                .runs()
                .rev()
                .take(2 * MOST_OTHERS)
                .filter(|run| states.contains(&run.state) && !is_false_start(run));
            let points: Vec<_> = runs.map(|run| scene.cube.encode(&run.config)).collect();
            (!points.is_empty()).then(|| Parzen::new(kernels, &points, |_| 1.0))
        };
        let broke = side(&[RunState::Failed, RunState::Lost])?;
        Some(Self { broke, worked: side(&[RunState::Complete, RunState::Stopped])? })
    }

    fn penalty(&self, point: &[f64]) -> f64 {
        let [broke, worked] =
            [&self.broke, &self.worked].map(|p| p.total.ln() + p.log_density(point));
        RISK_AVERSION * (broke - worked).exp().ln_1p()
    }
}

/// As wide as the good runs are spread, within limits.
fn kernel(axis: &Axis, places: impl Iterator<Item = (f64, f64)>, is_quiet: bool) -> Kernel {
    let [mut count, mut total, mut sum, mut squares] = [0.0; 4];
    for (place, weight) in places.filter(|(place, _)| !place.is_nan()) {
        (count, total) = (count + 1.0, total + weight);
        (sum, squares) = (sum + weight * place, squares + weight * place * place);
    }
    let values = axis.count().unwrap_or(f64::INFINITY);
    if !axis.is_ordered() {
        let (usual, (boost, most)) = (values / (values + count), QUIET_CHOICES);
        return Kernel::new(
            axis,
            if is_quiet { (boost * usual).min(most).max(usual) } else { usual },
        );
    }
    let spread = (squares / total - (sum / total).powi(2)).max(0.0).sqrt();
    let least = NARROWEST[usize::from(is_quiet)].max(FEW / (count + 2.0)).max(0.4 / values);
    Kernel::new(axis, (SPREAD * spread).max(least).min(0.4))
}

pub(super) struct Tpe;

impl Sampler for Tpe {
    fn rank(&self, scene: &Scene, random: &mut Random) -> Vec<Point> {
        let Scene { history, cube, outcomes, .. } = scene;
        // Failed runs are never good, so their regions are avoided even when nothing worked yet.
        let mut best: Vec<Outcome> =
            outcomes.iter().filter(|o| o.run.state != RunState::Failed).copied().collect();
        if scene.known < DESIGN {
            return Sobol.rank(scene, random);
        }
        let good = ((GOOD_SHARE * outcomes.len() as f64).ceil() as usize).min(MOST_GOOD);
        let by_gain =
            |a: &Outcome, b: &Outcome| b.gain.total_cmp(&a.gain).then(b.run.id.cmp(&a.run.id));
        if best.len() > good {
            best.select_nth_unstable_by(good, by_gain);
        }
        best.truncate(good + 1);
        best.sort_unstable_by(by_gain);
        let range =
            best.first().zip(best.last()).map_or(0.0, |(first, last)| first.gain - last.gain);
        let is_quiet = noise(history).is_some_and(|noise| noise < QUIET * range);
        best.truncate(good);

        // Runs without a result count as bad, which sends parallel workers to different places.
        let rest = outcomes.iter().rev().map(|outcome| outcome.run);
        let rest = rest.filter(|run| best.iter().all(|good| !std::ptr::eq(good.run, *run)));
        let latest = history.runs.iter().rev().take(8 * MOST_OTHERS).map(|run| &**run);
        let unanswered = latest.filter(|run| run.phase == Phase::Search && !run.informs());
        let encode = |run: &Run| cube.encode(&run.config);
        let others: Vec<_> =
            unanswered.take(MOST_OTHERS / 2).chain(rest).take(MOST_OTHERS).map(encode).collect();
        let best: Vec<_> = best.iter().map(|outcome| encode(outcome.run)).collect();

        // Weights fall with rank, not with score, so that one lucky seed cannot take them all.
        // Without noise they fall steeply.
        let weight = |rank: usize| {
            let share = (rank as f64 + 0.5) / good as f64;
            if is_quiet { 6.0 * (1.0 - share).powi(5) + 0.05 } else { 1.5 - share }
        };
        let weights: Vec<f64> = (0..best.len()).map(weight).chain([1.0]).collect();
        let along = |(index, axis)| {
            let places = best.iter().map(|point: &Point| point[index]).zip(weights.iter().copied());
            kernel(axis, places, is_quiet)
        };
        let kernels: Vec<_> = cube.axes.iter().enumerate().map(along).collect();
        let like_best = Parzen::new(&kernels, &best, |rank| weights[rank]);
        let like_others = Parzen::new(&kernels, &others, |_| 1.0);
        let risk = Risk::of(scene, &kernels);
        let pick = WeightedIndex::new(&weights).expect("weights are positive");
        let draw = |random: &mut Random| {
            let centre = best.get(random.sample(&pick));
            let place = |(index, (axis, kernel)): (usize, (&Axis, &Kernel))| {
                kernel.draw(axis, centre.map_or(f64::NAN, |centre| centre[index]), random)
            };
            cube.axes.iter().zip(&kernels).enumerate().map(place).collect()
        };
        let candidate = |_| {
            let point = cube.draw(random, draw);
            let promise = like_best.log_density(&point) - like_others.log_density(&point);
            (promise - risk.as_ref().map_or(0.0, |risk| risk.penalty(&point)), point)
        };
        let mut candidates: Vec<_> = (0..CANDIDATES).map(candidate).collect();
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        candidates.into_iter().map(|(_, point)| point).collect()
    }
}
