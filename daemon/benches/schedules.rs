//! Residual search on made-up problems whose noise is as large as their effects, as in RL. The
//! learner's constants are chosen on these: `cargo bench --bench schedules [-- gp]`, where
//! `gp` searches with the Gaussian process in place of the default.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/engine/simulator.rs"]
mod simulator;

use dacd_models::stats::{self, Student};
use dacd_models::{Random, stream};
use dacd_policies::Pilot;
use dacd_study::{Config, Declaration, Report, SamplerName, Spec};
use rand::RngExt;
use rand_distr::StandardNormal;

use self::simulator::{STUDY, Simulator, number};

const STEPS: u64 = 10;
const NOISE: f64 = 0.14;
/// The share of the score that each parameter can lose.
const WEIGHTS: [f64; 9] = [0.8, 0.35, 0.2, 0.1, 0.5, 0.3, 0.2, 0.1, 0.0];
const TOP: f64 = 0.7;
/// Metrics that wander, and mean nothing.
const METRICS: usize = 6;

fn normal(random: &mut Random) -> f64 {
    random.sample(StandardNormal)
}

/// How one parameter matters: a bump around a best value that drifts, and may lie past a bound.
struct Effect {
    name: String,
    weight: f64,
    width: f64,
    /// The best value's level, slope and bend.
    course: [f64; 3],
}

impl Effect {
    fn best(&self, step: u64) -> f64 {
        let (u, [level, slope, bend]) = (2.0 * step as f64 / (STEPS - 1) as f64 - 1.0, self.course);
        level + slope * u + bend * (0.4 - u * u)
    }

    fn factor(&self, value: impl Fn(u64) -> f64) -> f64 {
        let fit = |step| (-((value(step) - self.best(step)) / self.width).powi(2) / 2.0).exp();
        1.0 - self.weight * (1.0 - (0..STEPS).map(fit).sum::<f64>() / STEPS as f64)
    }
}

struct Problem(Vec<Effect>);

impl Problem {
    fn new(parameters: usize, seed: u64) -> Self {
        let mut random = stream(seed, 77);
        let effect = |index| Effect {
            name: format!("p{index}"),
            weight: WEIGHTS[index],
            width: random.random_range(0.15f64.ln()..0.6f64.ln()).exp(),
            course: [
                random.random_range(0.2..1.1),
                0.2 * normal(&mut random),
                0.2 * normal(&mut random),
            ],
        };
        Self((0..parameters).map(effect).collect())
    }

    fn score(&self, factor: impl Fn(&Effect) -> f64) -> f64 {
        TOP * self.0.iter().map(factor).product::<f64>()
    }

    /// A run's score without its noise.
    fn play(&self, seed: u64, mut steer: impl FnMut(Report) -> Config) -> f64 {
        let (mut random, mut metrics) = (stream(seed, 5), [0.0; METRICS]);
        let step = |step| {
            metrics = metrics.map(|metric| 0.8 * metric + normal(&mut random));
            let named = metrics.iter().enumerate().map(|(i, m)| (format!("m{i}"), m + step as f64));
            steer(Report { metrics: named.collect(), ..Report::at(step) })
        };
        let values: Vec<_> = (0..STEPS).map(step).collect();
        self.score(|effect| effect.factor(|step| number(&values[step as usize], &effect.name)))
    }

    /// The scores of the best constants, of a study's winner, and of the best schedule.
    fn tune(&self, sampler: SamplerName, runs: u64, seed: u64) -> [f64; 3] {
        let mut spec = Spec { sampler, seed, steps: Some(STEPS - 1), ..Spec::new(STUDY, runs) };
        let declare =
            |effect: &Effect| (effect.name.clone(), Declaration::float(0.0, 1.0).dynamic());
        spec.space.extend(self.0.iter().map(declare));
        let mut simulator = Simulator::default();
        simulator.open(&spec, false).expect("the spec is valid");
        simulator.work(usize::MAX, |simulator, run| {
            let luck = NOISE * normal(&mut stream(run.seed, 6));
            self.play(run.seed, |report| simulator.report(run, report)) + luck
        });
        let winner = simulator.winner();
        let deploy = |seed| {
            let mut pilot = Pilot::new(winner.clone(), Default::default()).expect("it is valid");
            self.play(seed, |report| pilot.report(&report).expect("it is valid").clone())
        };
        let held = |effect: &Effect| {
            (0..=100).map(|at| effect.factor(|_| f64::from(at) / 100.0)).fold(0.0, f64::max)
        };
        [
            self.score(held),
            stats::mean(&(0..20).map(deploy).collect::<Vec<_>>()),
            self.score(|effect| effect.factor(|step| effect.best(step).clamp(0.0, 1.0))),
        ]
    }
}

fn main() {
    let is_gp = std::env::args().any(|word| word == "gp");
    let sampler = if is_gp { SamplerName::Gp } else { SamplerName::Auto };
    println!(
        "| Parameters | Runs | Problems | Best constants | Winner | Best schedule |\n|---|---|---|---|---|---|"
    );
    for (parameters, runs, count) in [(4, 256, 100), (9, 512, 24)] {
        let results = dacd_models::at_once(0..count, |seed| {
            Problem::new(parameters, seed).tune(sampler, runs, seed)
        });
        let [held, winner, best] = [0, 1, 2]
            .map(|column| stats::mean(&results.iter().map(|row| row[column]).collect::<Vec<_>>()));
        let leads: Vec<_> = results.iter().map(|row| row[1] - row[0]).collect();
        let error = Student::of(&leads).map_or(f64::NAN, |lead| lead.error);
        println!(
            "| {parameters} | {runs} | {count} | {held:.3} | {winner:.3} ± {error:.3} | {best:.3} |"
        );
    }
}
