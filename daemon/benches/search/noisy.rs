//! Every sampler on made-up problems that are shaped and noisy like RL. The Gaussian process's
//! constants are chosen on these.

use dacd_models::{Random, at_once, stats, stream};
use dacd_study::{Config, Declaration, SamplerName, Spec};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::estimate;
use crate::simulator::{STUDY, Simulator, number};

/// How one parameter matters: the share of the score that it can lose, and where.
struct Effect {
    weight: f64,
    centre: f64,
    width: f64,
    shape: u8,
}

/// A score is the product of what each parameter leaves. A seed adds noise, and one in ten collapses.
pub struct Problem {
    effects: Vec<Effect>,
    noise: f64,
    /// The best and the median of 256 random configurations.
    marks: [f64; 2],
}

impl Problem {
    pub fn new(random: &mut Random) -> Self {
        let decay: f64 = random.random_range(0.45..0.8);
        let effect = |rank| Effect {
            weight: 0.9 * decay.powi(rank) * random.random_range(0.6..1.0),
            centre: random.random_range(0.05..0.95),
            width: random.random_range(0.2..0.6),
            shape: random.random_range(0..7),
        };
        let effects = (0..12).map(effect).collect();
        let mut problem = Self { effects, noise: random.random_range(0.1..0.5), marks: [0.0; 2] };
        let draw = |_| problem.quality(&(0..12).map(|_| random.random()).collect::<Vec<_>>());
        let sorted = stats::sorted(&(0..256).map(draw).collect::<Vec<_>>());
        problem.marks = [sorted[255], sorted[128]];
        problem
    }

    pub fn spec(&self, runs: u64, seed: u64) -> Spec {
        let declare = |spec: Spec, (index, effect): (usize, &Effect)| {
            let declaration = if effect.shape == 0 {
                Declaration::choice([0, 1])
            } else {
                Declaration::float(0.0, 1.0)
            };
            spec.with(format!("x{index:02}"), declaration)
        };
        self.effects.iter().enumerate().fold(Spec { seed, ..Spec::new(STUDY, runs) }, declare)
    }

    fn quality(&self, places: &[f64]) -> f64 {
        let left = |(effect, &place): (&Effect, &f64)| {
            let distance = (place - effect.centre) / effect.width;
            let loss = match effect.shape {
                0 => 0.6 * f64::from((place > 0.5) == (effect.centre > 0.5)),
                1 => place,
                2 => 1.0 - place,
                3 => 1.0 / (1.0 + (-4.0 * distance).exp()),
                4 => 1.0 / (1.0 + (4.0 * distance).exp()),
                _ => 1.0 - (-distance * distance).exp(),
            };
            1.0 - effect.weight * loss
        };
        self.effects.iter().zip(places).map(left).product()
    }

    pub fn truth(&self, config: &Config) -> f64 {
        self.quality(&config.keys().map(|name| number(config, name)).collect::<Vec<_>>())
    }

    pub fn observe(&self, config: &Config, seed: u64) -> f64 {
        let (quality, mut random) = (self.truth(config), stream(seed, 0));
        let luck = self.noise * quality.sqrt() * random.sample::<f64, _>(StandardNormal);
        if random.random_bool(0.1) { 0.0 } else { (quality + luck).max(0.0) / 0.9 }
    }

    /// 0 at the best of the random configurations, and 1 at their median.
    pub fn regret(&self, config: &Config) -> f64 {
        (self.marks[0] - self.truth(config)) / (self.marks[0] - self.marks[1])
    }
}

/// The regret on each of some problems. The constants were chosen on those before these.
fn regrets(sampler: SamplerName, runs: u64, problems: u64) -> Vec<f64> {
    let study = |seed| {
        let (problem, mut simulator) = (Problem::new(&mut stream(seed, 1)), Simulator::default());
        simulator.open(&Spec { sampler, ..problem.spec(runs, seed) }, false).unwrap();
        simulator.work(usize::MAX, |_, run| problem.observe(&run.config, run.seed));
        problem.regret(&simulator.summary().best.unwrap().config)
    };
    at_once(1000..1000 + problems, study)
}

pub fn run() {
    use SamplerName::*;
    println!("\n| Sampler | 16 runs | 32 runs | 64 runs | 128 runs |");
    for sampler in [Auto, Tpe, Forest, Es, Dehb, Sobol, Random] {
        let cells = [16, 32, 64, 128].map(|runs| estimate(&regrets(sampler, runs, 60)));
        println!("| {sampler:?} | {} |", cells.join(" | "));
    }
    let [auto, tpe] = [Auto, Tpe].map(|sampler| regrets(sampler, 400, 16));
    let lags: Vec<f64> = tpe.iter().zip(&auto).map(|(tpe, auto)| tpe - auto).collect();
    println!("\nWith 400 runs, on 16 problems, TPE is behind `auto` by {}", estimate(&lags));
}
