//! The learners on problems with known optima, through the real engine with default settings:
//! `cargo bench --bench white_box [-- PROBLEM [LEARNER [RUNS [SEEDS]]]]`.

#[path = "../tests/engine/problems.rs"]
mod problems;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/engine/simulator.rs"]
mod simulator;

use std::time::Instant;

use dacd_envs::dac::{LeadingOnes, Luby, Problem, Sigmoid, StepSize, Yardsticks, play};
use dacd_models::stats::{self, Student};
use dacd_study::{LearnerName, Spec};

use self::problems::{OUTSIDE, score, study, train, tune};
use self::simulator::Simulator;

const TUNING_SEEDS: u64 = 5;
const TEST_SEEDS: u64 = 1000;
const STEP_SIZE: StepSize = StepSize { dimensions: 10, steps: 20 };

/// Each problem, with the budgets that the default learner gets on it.
fn problems() -> Vec<(&'static str, Box<dyn Problem>, &'static [u64])> {
    let sigmoid = |dimensions, noise| Box::new(Sigmoid { dimensions, noise });
    vec![
        ("sigmoid", sigmoid(1, 0.0), &[64, 128, 256]),
        ("sigmoid-noisy", sigmoid(1, 0.25), &[128, 256]),
        ("sigmoid-2d", sigmoid(2, 0.0), &[256]),
        ("sigmoid-3d", sigmoid(3, 0.0), &[256]),
        ("sigmoid-5d", sigmoid(5, 0.0), &[256]),
        ("luby", Box::new(Luby { steps: 8 }), &[128]),
        ("luby-32", Box::new(Luby { steps: 32 }), &[128]),
        ("leading-ones", Box::new(LeadingOnes { bits: 50 }), &[128]),
        ("step-size", Box::new(STEP_SIZE), &[128]),
    ]
}

/// What the engine takes to answer a report of the winner's run, with the problem's own step included.
fn microseconds_per_report(simulator: &mut Simulator, problem: &dyn Problem) -> f64 {
    let (mut seconds, mut reports) = (0.0, 0);
    for seed in 0..20 {
        let (run, began) = (simulator.deploy(seed), Instant::now());
        train(simulator, problem, &run);
        seconds += began.elapsed().as_secs_f64();
        reports += simulator.reports(run.run.id).len();
    }
    1e6 * seconds / reports as f64
}

fn row(
    name: &str,
    problem: &dyn Problem,
    marks: &Yardsticks,
    learner: LearnerName,
    runs: u64,
    seeds: u64,
) {
    let (mut scores, mut seconds, mut slowest) = (Vec::new(), 0.0, 0f64);
    for seed in 0..seeds {
        let began = Instant::now();
        let mut simulator = tune(problem, &Spec { learner, ..study(problem, runs, seed) });
        seconds += began.elapsed().as_secs_f64() / seeds as f64;
        slowest = slowest.max(microseconds_per_report(&mut simulator, problem));
        scores.push(score(problem, simulator.winner(), OUTSIDE..OUTSIDE + TEST_SEEDS));
    }
    let Yardsticks { best_static, best_static_per_instance, reference } = marks;
    let closed = |score: f64| 100.0 * (score - best_static) / (reference - best_static);
    let (mean, worst) = (stats::mean(&scores), stats::sorted(&scores)[0]);
    let margin = Student::of(&scores).map_or(f64::NAN, |student| student.margin(0.05));
    println!(
        "| {name} | {learner} | {runs} | {best_static:.2} | {best_static_per_instance:.2} | {mean:.2} ± {margin:.2} | {reference:.2} | {:.0}% | {:.0}% | {seconds:.1} | {slowest:.0} |",
        closed(mean),
        closed(worst)
    );
}

fn one_fifth_rule() -> f64 {
    let score = |seed| {
        let mut sigma = 1.224 / STEP_SIZE.dimensions as f64;
        play(&STEP_SIZE, seed, |_, episode| {
            let success = episode.state().into_iter().find(|(name, _)| name == "success_rate");
            sigma = success.map_or(sigma, |(_, rate)| STEP_SIZE.one_fifth(sigma, rate));
            vec![sigma]
        })
    };
    stats::mean(&(OUTSIDE..OUTSIDE + TEST_SEEDS).map(score).collect::<Vec<_>>())
}

fn main() {
    use LearnerName::{Auto, Dqn, Fqi, OneStep, Residual, Tabular};
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let is_asked = |place: usize, name: &str| words.get(place).is_none_or(|word| word == name);
    let number = |place: usize| words.get(place).map(|word| word.parse::<u64>().expect("a number"));
    println!(
        "| Problem | Learner | Runs | Best static | Per instance | Winner | Optimum | Gap closed | Worst seed | Seconds | µs a report |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|---|");
    for (name, problem, budgets) in problems().into_iter().filter(|(name, ..)| is_asked(0, name)) {
        let marks = Yardsticks::of(&*problem, OUTSIDE..OUTSIDE + TEST_SEEDS);
        for learner in [Auto, Fqi, OneStep, Residual, Tabular, Dqn] {
            // Unless one is asked for, the other learners are shown on two problems, at one budget.
            let is_shown = learner == Auto
                || words.len() > 1
                || (learner != Fqi && ["sigmoid", "step-size"].contains(&name));
            let budgets = number(2)
                .map_or(if learner == Auto { budgets.to_vec() } else { vec![128] }, |runs| {
                    vec![runs]
                });
            for runs in
                budgets.into_iter().filter(|_| is_shown && is_asked(1, &learner.to_string()))
            {
                row(name, &*problem, &marks, learner, runs, number(3).unwrap_or(TUNING_SEEDS));
            }
        }
        if name == "step-size" {
            println!("\nThe one-fifth rule scores {:.2} on step-size.", one_fifth_rule());
        }
    }
}
