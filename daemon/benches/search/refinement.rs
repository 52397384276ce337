//! What moving the bounds gains where they are wrong, and costs where they are right.

use dacd_models::{stats, stream};
use dacd_protocol::Summary;
use dacd_study::{Config, Declaration, SamplerName, Spec};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::estimate;
use crate::simulator::{STUDY, Simulator, number};

/// Of six parameters, two matter much, two a little, and two not at all.
const WEIGHTS: [f64; 6] = [1.0, 0.5, 0.2, 0.1, 0.0, 0.0];
const NOISE: f64 = 0.1;
const STUDIES: u64 = 30;

/// A bowl, whose loss grows with the square of the distance up to about 1, and slowly from there.
struct Bowl([f64; 6]);

impl Bowl {
    fn new(seed: u64) -> Self {
        let mut random = stream(seed, 2);
        Self(WEIGHTS.map(|_| random.random_range(-0.5..0.5)))
    }

    fn loss(&self, config: &Config) -> f64 {
        let term = |((name, centre), weight): ((&String, &f64), f64)| {
            weight * (number(config, name) - centre).powi(2).ln_1p()
        };
        config.keys().zip(&self.0).zip(WEIGHTS).map(term).sum()
    }

    /// A whole study with these bounds, as offsets from 0, for each parameter.
    fn study(&self, spec: Spec, bounds: impl Fn(usize) -> [f64; 2], signal: f64) -> Summary {
        let declare = |spec: Spec, index| {
            let [low, high] = bounds(index);
            spec.with(
                format!("x{index}"),
                Declaration::float(low, high).limits(low.min(-10.0), high.max(10.0)),
            )
        };
        let mut simulator = Simulator::default();
        simulator.open(&(0..WEIGHTS.len()).fold(spec, declare), false).unwrap();
        simulator.work(usize::MAX, |_, run| {
            NOISE * stream(run.seed, 0).sample::<f64, _>(StandardNormal)
                - signal * self.loss(&run.config)
        });
        simulator.summary()
    }
}

fn losses(
    sampler: SamplerName,
    runs: u64,
    refine: bool,
    bounds: impl Fn(usize) -> [f64; 2] + Sync,
) -> Vec<f64> {
    let study = |seed| {
        let (bowl, spec) =
            (Bowl::new(seed), Spec { sampler, seed, refine, ..Spec::new(STUDY, runs) });
        bowl.loss(&bowl.study(spec, &bounds, 1.0).best.unwrap().config)
    };
    dacd_models::at_once(0..STUDIES, study)
}

pub fn run() {
    for sampler in [SamplerName::Tpe, SamplerName::Auto] {
        println!("\n{sampler:?}, {STUDIES} studies");
        // The optimum of the first lies half a width to a whole one past its bounds, and of the second up to half.
        let outside = |index| [[-3.5, -1.5], [0.5, 2.5]].get(index).copied().unwrap_or([-1.0, 1.0]);
        for refine in [true, false] {
            let losses = losses(sampler, 150, refine, outside);
            let [near, nearer] =
                [NOISE, NOISE / 2.0].map(|most| losses.iter().filter(|&&loss| loss < most).count());
            let loss = estimate(&losses);
            println!(
                "optimum outside, refine {refine}: loss {loss}; {near} within the noise, {nearer} within half"
            );
        }
        for (runs, refine) in [(75, true), (150, true), (75, false), (150, false), (300, false)] {
            let losses = losses(sampler, runs, refine, |_| [-10.0, 10.0]);
            println!("10x too wide, {runs} runs, refine {refine}: loss {}", estimate(&losses));
        }
        let [with, without] =
            [true, false].map(|refine| losses(sampler, 150, refine, |_| [-1.0, 1.0]));
        let costs: Vec<f64> =
            with.iter().zip(&without).map(|(with, without)| with - without).collect();
        println!(
            "good bounds: loss {:.3} without; refining adds {}",
            stats::mean(&without),
            estimate(&costs)
        );
        let moves = |seed| {
            let spec = Spec { sampler, seed, ..Spec::new(STUDY, 150) };
            !Bowl::new(seed).study(spec, |_| [-1.0, 1.0], 0.0).bound_changes.is_empty()
        };
        let moved = dacd_models::at_once(0..100, moves).into_iter().filter(|&moved| moved).count();
        println!("pure noise: bounds move in {moved} of 100");
    }
}
