//! The configuration benchmarks, against published figures, brute force and plain simulations.

use dacd_envs::dac::{
    Episode, Knob, LeadingOnes, Luby, Problem, Sigmoid, StepSize, Yardsticks, play,
};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

const SPHERE: StepSize = StepSize { dimensions: 10, steps: 20 };

fn mean(seeds: u64, score: impl FnMut(u64) -> f64) -> f64 {
    (0..seeds).map(score).sum::<f64>() / seeds as f64
}

fn metric(episode: &dyn Episode, name: &str) -> Option<f64> {
    episode.state().into_iter().find(|(key, _)| key == name).map(|(_, value)| value)
}

fn allows(knob: &Knob, value: f64) -> bool {
    match knob {
        Knob::Choices(choices) => choices.iter().any(|&choice| choice as f64 == value),
        Knob::LogRange(low, high) => (*low..=*high).contains(&value),
    }
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected} ± {tolerance}");
}

#[test]
fn every_problem_repeats_its_episodes_and_keeps_to_its_knobs_and_length() {
    let problems: [&dyn Problem; 6] = [
        &Sigmoid { dimensions: 5, noise: 0.0 },
        &Luby { steps: 32 },
        &LeadingOnes { bits: 5 },
        &LeadingOnes { bits: 30 },
        &SPHERE,
        &StepSize { dimensions: 30, steps: 5 },
    ];
    for (problem, seed) in problems.into_iter().flat_map(|p| (0..20).map(move |seed| (p, seed))) {
        let (knobs, mut episode) = (problem.knobs(), problem.start(seed));
        let (mut steps, mut total) = (0, 0.0);
        while !episode.is_over() {
            let action = episode.reference();
            assert_eq!(action.len(), knobs.len());
            assert!(knobs.iter().zip(&action).all(|((_, knob), &value)| allows(knob, value)));
            total += episode.step(&action);
            steps += 1;
        }
        assert!(problem.steps().is_none_or(|length| length == steps));
        assert_near(episode.score(), total, 1e-9);
        assert_eq!(play(problem, seed, |_, episode| episode.reference()), episode.score());
    }
}

#[test]
fn one_sigmoid_has_the_known_best_constant_and_optimum() {
    let yardsticks = Yardsticks::of(&Sigmoid { dimensions: 1, noise: 0.0 }, 0..20_000);
    // By quadrature over slope and shift.
    assert_near(yardsticks.best_static, 6.702, 0.02);
    assert_near(yardsticks.best_static_per_instance, 7.496, 0.02);
    assert_near(yardsticks.reference, 9.212, 0.01);
}

#[test]
fn two_sigmoids_have_the_yardsticks_that_brute_force_finds_from_the_state() {
    let problem = Sigmoid { dimensions: 2, noise: 0.3 };
    for seed in 0..20 {
        let episode = problem.start(seed);
        let pay = |curve: u8, t: u8, level: u8| {
            let [slope, shift] = ["slope", "shift"]
                .map(|name| metric(&*episode, &format!("{name}{curve}")).unwrap());
            let height = 0.5 + 0.5 * (slope * (f64::from(t) - shift) / 2.0).tanh();
            1.0 - (height - f64::from(level) / 2.0).abs()
        };
        let reward = |t, pair: u8| pay(0, t, pair / 3) * pay(1, t, pair % 3);
        let held = (0..9).map(|pair| (0..10).map(|t| reward(t, pair)).sum()).fold(0.0, f64::max);
        let optimum = (0..10).map(|t| (0..9).map(|pair| reward(t, pair)).fold(0.0, f64::max)).sum();

        let yardsticks = Yardsticks::of(&problem, seed..seed + 1);
        assert_near(yardsticks.best_static_per_instance, held, 1e-9);
        assert_near(yardsticks.reference, optimum, 1e-9);
    }
}

#[test]
fn sigmoid_noise_is_in_the_reward_and_not_in_the_score() {
    let variance = mean(5_000, |seed| {
        let mut episode = Sigmoid { dimensions: 1, noise: 0.3 }.start(seed);
        (episode.step(&[1.0]) - episode.score()).powi(2)
    });
    assert_near(variance.sqrt(), 0.3, 0.01);
}

#[test]
fn luby_pays_for_its_sequence_and_offers_the_exponents_in_it() {
    let terms = [1_u8, 1, 2, 1, 1, 2, 4, 1, 1, 2, 1, 1, 2, 4, 8, 1, 1, 2];
    let exponents = terms.map(|term| i64::from(term.ilog2()));
    for steps in 1..=terms.len() {
        let problem = Luby { steps: steps as u64 };
        assert_eq!(play(&problem, 0, |step, _| vec![exponents[step as usize] as f64]), 0.0);
        let highest = *exponents[..steps].iter().max().unwrap();
        assert_eq!(problem.knobs()[0].1, Knob::Choices((0..=highest).collect()));
    }
    assert_eq!(
        Yardsticks::of(&Luby { steps: 8 }, 0..2),
        Yardsticks { best_static: -3.0, best_static_per_instance: -3.0, reference: 0.0 }
    );
}

#[test]
fn luby_shows_the_last_five_actions_right_or_wrong() {
    let mut episode = Luby { steps: 8 }.start(0);
    let mut after = |actions: &[f64]| -> Vec<f64> {
        for &action in actions {
            episode.step(&[action]);
        }
        episode.state().into_iter().map(|(_, value)| value).collect()
    };
    assert_eq!(after(&[2.0, 0.0]), [0.0, 2.0, -1.0, -1.0, -1.0]);
    assert_eq!(after(&[1.0, 1.0, 0.0, 2.0]), [2.0, 0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn leading_ones_takes_the_known_times_by_formula_and_in_simulation() {
    let problem = LeadingOnes { bits: 50 };
    // The optimal policy halves its flips at these fitnesses.
    let optimal = |fitness| 16 >> [4, 8, 14, 25].iter().filter(|&&from| fitness >= from).count();
    assert_near(problem.expected_evaluations(|_| 1), 1250.0, 1e-9);
    assert_near(problem.expected_evaluations(optimal), 974.88, 0.005);
    assert_eq!(problem.expected_evaluations(|_| 2), f64::INFINITY);

    // Three standard errors: one run's time has a deviation of about 300.
    assert_near(mean(1_000, |seed| play(&problem, seed, |_, _| vec![1.0])), -1250.0, 30.0);
    assert_near(mean(1_000, |seed| play(&problem, seed, |_, at| at.reference())), -974.88, 30.0);
    play(&problem, 0, |_, episode| {
        let flips = optimal(metric(episode, "fitness").unwrap() as usize);
        assert_eq!(episode.reference(), [flips as f64]);
        episode.reference()
    });
}

#[test]
fn a_stuck_search_is_cut_off() {
    assert_eq!(play(&LeadingOnes { bits: 50 }, 0, |_, _| vec![16.0]), -2000.0);
}

#[test]
fn a_lucky_start_is_not_an_instance() {
    let yardsticks = Yardsticks::of(&LeadingOnes { bits: 16 }, 0..50);
    assert_eq!(yardsticks.best_static_per_instance, yardsticks.best_static);
}

#[test]
fn a_step_matches_an_evolution_strategy_on_whole_vectors() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let length = |point: &[f64]| point.iter().map(|x| x * x).sum::<f64>().sqrt();
    for dimensions in [1, 2, 10] {
        let sigma = 1.224 / dimensions as f64;
        let (mut progress, mut successes) = (0.0, 0.0);
        for _ in 0..4_000 {
            let mut parent = vec![(dimensions as f64).sqrt().recip(); dimensions];
            for _ in 0..10 {
                let mutate = |x| x + sigma * rng.sample::<f64, _>(StandardNormal);
                let offspring: Vec<f64> = parent.iter().map(mutate).collect();
                if length(&offspring) <= length(&parent) {
                    (parent, successes) = (offspring, successes + 1.0);
                }
            }
            progress -= length(&parent).log10();
        }
        let stepped = |seed| {
            let mut episode = StepSize { dimensions, steps: 1 }.start(seed);
            assert_eq!(metric(&*episode, "success_rate"), None);
            episode.step(&episode.reference());
            episode
        };
        let rate = mean(4_000, |seed| metric(&*stepped(seed), "success_rate").unwrap());
        assert_near(rate, successes / 40_000.0, 0.01);
        assert_near(mean(4_000, |seed| stepped(seed).score()) / (progress / 4_000.0), 1.0, 0.05);
    }
}

#[test]
fn the_step_size_per_instance_scores_what_the_best_multiple_of_the_distance_does() {
    // The sphere has no scale, so the best constant is a fixed multiple of the starting distance.
    let scaled = |multiple: f64| {
        mean(300, |seed| {
            let sigma = multiple * 10_f64.powf(SPHERE.start(seed).state()[0].1);
            play(&SPHERE, seed, |_, _| vec![sigma])
        })
    };
    let best = [0.012, 0.016, 0.02, 0.025, 0.03, 0.04].map(scaled).into_iter().fold(0.0, f64::max);
    let yardsticks = Yardsticks::of(&SPHERE, 0..64);
    assert_near(yardsticks.best_static_per_instance, best, 0.04);
    assert!(yardsticks.best_static < best && best < yardsticks.reference);
}

#[test]
fn the_one_fifth_rule_beats_every_constant_and_trails_the_reference() {
    assert_eq!(SPHERE.one_fifth(0.1, 0.2), 0.1);
    let adapted = mean(500, |seed| {
        let mut sigma = 0.1224;
        play(&SPHERE, seed, |_, episode| {
            if let Some(rate) = metric(episode, "success_rate") {
                sigma = SPHERE.one_fifth(sigma, rate);
            }
            vec![sigma]
        })
    });
    let yardsticks = Yardsticks::of(&SPHERE, 0..32);
    assert!(yardsticks.best_static_per_instance < adapted, "{adapted} against {yardsticks:?}");
    assert_near(adapted / yardsticks.reference, 2.0 / 3.0, 0.06);
}
