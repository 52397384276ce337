//! What every sampler must do, what TPE does better, and the choice of the incumbent.

use std::collections::HashSet;

use dacd_models::{stats, stream};
use dacd_search::{incumbent, sample};
use dacd_study::SamplerName::{Random, Tpe};
use dacd_study::{Config, Value};

use crate::{add, history, number, search};

const MIXED: &str = "constraints = ['lower < upper']
    [space]
    lower = { low = 0.0, high = 0.9 }
    upper = { low = 0.1, high = 1.0 }
    rate = { low = 1e-5, high = 1e-1, log = true }
    batch = { low = 1, high = 512, integer = true, log = true }
    layers = { low = 16, high = 64, integer = true, length = [1, 3] }
    activation = { choices = ['relu', 'tanh', 'gelu'] }
    fixed = { low = 2.5, high = 2.5 }";

/// At most 0, which it reaches with two layers of 48.
fn mixed(config: &Config) -> f64 {
    let layers = config["layers"].as_list().unwrap();
    let misses = [
        2.0 * (number(config, "lower") - 0.6),
        2.0 * (number(config, "upper") - 0.7),
        (number(config, "rate").log10() + 3.0) / 2.0,
        (number(config, "batch").log2() - 6.0) / 4.0,
        (layers.len() as f64 - 2.0) / 2.0,
        (layers[0].as_f64().unwrap() - 48.0) / 32.0,
        f64::from(config["activation"] != "tanh".into()) / 2.0,
    ];
    -misses.iter().map(|miss| miss * miss).sum::<f64>()
}

#[test]
fn samples_keep_types_bounds_and_constraints_and_a_seed_repeats_them() {
    for sampler in [Tpe, Random] {
        let [first, again, other] = [0, 0, 1].map(|seed| {
            let mut history = history(MIXED);
            search(&mut history, sampler, (60, 0.1, seed), mixed);
            history.runs
        });
        assert_eq!(first, again);
        assert_ne!(first, other);
        for config in first.iter().map(|run| &run.config) {
            assert!(number(config, "lower") < number(config, "upper"));
            assert!((1e-5..=1e-1).contains(&number(config, "rate")));
            assert!((1..=512).contains(&config["batch"].as_i64().unwrap()));
            let layers = config["layers"].as_list().unwrap();
            assert!((1..=3).contains(&layers.len()));
            assert!(layers.iter().all(|width| (16..=64).contains(&width.as_i64().unwrap())));
            assert_eq!(config["fixed"], Value::Float(2.5));
        }
    }
}

#[test]
fn a_constraint_that_chance_seldom_meets_still_holds() {
    let names = ["a", "b", "c", "d", "e", "f", "g"];
    let chain: Vec<_> = names.windows(2).map(|pair| pair.join(" < ")).collect();
    let space = names.map(|name| format!("{name} = {{ low = 0, high = 6, integer = true }}"));
    let mut history = history(&format!("constraints = {chain:?}\n[space]\n{}", space.join("\n")));
    search(&mut history, Tpe, (12, 1.0, 0), |_| 0.0);
    for run in &history.runs {
        assert_eq!(names.map(|name| run.config[name].as_i64().unwrap()), [0, 1, 2, 3, 4, 5, 6]);
    }
}

#[test]
fn all_twelve_combinations_come_before_any_repeat() {
    for (sampler, seed) in [(Tpe, 0), (Tpe, 1), (Random, 2)] {
        let mut history = history(
            "space = { a = { choices = ['x', 'y', 'z'] }, b = { low = 1, high = 4, integer = true } }",
        );
        search(&mut history, sampler, (12, 0.0, seed), |config| number(config, "b"));
        let distinct: HashSet<_> = history.runs.iter().map(|r| format!("{:?}", r.config)).collect();
        assert_eq!(distinct.len(), 12);
    }
}

#[test]
fn tpe_beats_random_search_with_half_the_runs() {
    let regret = |sampler, runs| {
        let best = |seed| {
            let mut history = history(MIXED);
            search(&mut history, sampler, (runs, 0.0, seed), mixed);
            history.runs.iter().map(|run| -run.score.unwrap()).fold(f64::MAX, f64::min)
        };
        stats::mean(&(0..12).map(best).collect::<Vec<_>>())
    };
    let (tpe, random) = (regret(Tpe, 80), regret(Random, 160));
    assert!(tpe < 0.6 * random, "{tpe} against {random}");
}

#[test]
fn tpe_leaves_the_region_where_runs_diverge() {
    for seed in 0..10 {
        let mut history = history("space.rate = { low = 1e-5, high = 1e-1, log = true }");
        search(&mut history, Tpe, (60, 0.0, seed), |config| match number(config, "rate").log10() {
            ..=-2.5 => -(number(config, "rate").log10() + 3.0).powi(2),
            _ => f64::NAN,
        });
        let diverged = history.runs[30..].iter().filter(|run| run.score.is_none()).count();
        assert!(diverged <= 7, "seed {seed}: {diverged}");
    }
}

#[test]
fn running_runs_push_the_next_samples_apart() {
    let spread = |tell: bool| {
        let gaps = (0..20).map(|seed| {
            let mut history = history("space.x = { low = 0, high = 1 }");
            let mut random = search(&mut history, Tpe, (20, 0.0, seed), |c| -number(c, "x"));
            let mut batch = Vec::new();
            for _ in 0..8 {
                let config = sample(Tpe, &history, &mut random);
                batch.push(number(&config, "x"));
                if tell {
                    add(&mut history, config, None);
                }
            }
            stats::variance(&batch).sqrt()
        });
        stats::mean(&gaps.collect::<Vec<_>>())
    };
    assert!(spread(true) > 1.5 * spread(false), "{} against {}", spread(true), spread(false));
}

#[test]
fn a_few_samples_fall_where_refinement_cut() {
    let mut history = history("space.x = { low = 0, high = 1 }");
    history.space.set_bounds("x", [0.7, 0.9]);
    search(&mut history, Tpe, (300, 0.0, 0), |config| -(number(config, "x") - 0.8).abs());
    let outside = history.runs.iter().filter(|r| !(0.7..=0.9).contains(&number(&r.config, "x")));
    assert!((15..50).contains(&outside.count()));
}

#[test]
fn under_noise_the_incumbent_beats_the_luckiest_run_and_its_score_is_honest() {
    let (mut model, mut luckiest, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for seed in 0..16 {
        let mut history = history(MIXED);
        let mut random = search(&mut history, Tpe, (80, 0.6, seed), mixed);
        let best = incumbent(&history, &mut random).unwrap();
        let lucky = stats::argmax(history.runs.iter().map(|run| run.score.unwrap())).unwrap();
        model.push(-mixed(&best.config));
        luckiest.push(-mixed(&history.runs[lucky].config));
        errors.push(best.score - mixed(&best.config));
    }
    let [model, luckiest, bias] = [model, luckiest, errors].map(|values| stats::mean(&values));
    assert!(model < 0.85 * luckiest, "regret {model} against {luckiest}");
    assert!(bias.abs() < 0.25, "the luckiest score is about 1.3 too high; this is {bias}");
}

#[test]
fn one_lucky_seed_does_not_make_an_incumbent() {
    let mut history = history("space.x = { low = 0, high = 1 }");
    let mut random = search(&mut history, Random, (40, 20.0, 0), |c| 120.0 * number(c, "x") - 40.0);
    for score in [208.0, -75.0, -70.0, -80.0, -73.0] {
        add(&mut history, Config::from([("x".into(), 0.2.into())]), Some(score));
    }
    let best = incumbent(&history, &mut random).unwrap();
    assert!(number(&best.config, "x") > 0.75 && (40.0..100.0).contains(&best.score), "{best:?}");
}

#[test]
fn without_noise_the_incumbent_is_about_the_best_run_in_short_and_long_histories() {
    for runs in [40, 900] {
        let mut history = history("direction = 'minimize'\nspace.x = { low = -2, high = 2 }");
        let mut random =
            search(&mut history, Random, (runs, 0.0, 0), |c| number(c, "x").powi(2) + 5.0);
        let best = incumbent(&history, &mut random).unwrap();
        assert!(number(&best.config, "x").abs() < 4.0 / runs as f64 + 0.01, "{best:?}");
        assert!((best.score - 5.0).abs() < 0.01);
    }
}

#[test]
fn failed_runs_are_never_the_incumbent() {
    let mut history = history("space.x = { low = 0, high = 1 }");
    search(&mut history, Tpe, (15, 0.0, 0), |_| f64::INFINITY);
    assert_eq!(incumbent(&history, &mut stream(0, 0)), None);
    search(&mut history, Tpe, (1, 0.0, 1), |_| -3.0);
    assert_eq!(incumbent(&history, &mut stream(0, 0)).unwrap().config, history.runs[15].config);
}

#[test]
fn a_configuration_that_kills_its_worker_is_not_tried_for_ever() {
    for space in ["{ low = 16, high = 1024, integer = true }", "{ choices = [32, 64, 128, 4096] }"]
    {
        let (mut history, mut random) = (history(&format!("space.width = {space}")), stream(0, 0));
        for _ in 0..100 {
            let config = sample(Tpe, &history, &mut random);
            let width = number(&config, "width");
            add(&mut history, config, (width <= 700.0).then_some(width));
            let run = std::sync::Arc::make_mut(history.runs.last_mut().unwrap());
            if run.score.is_none() {
                run.state = dacd_study::RunState::Lost;
            }
        }
        assert!(history.runs.iter().filter(|run| run.score.is_some()).count() > 65, "{space}");
    }
}

#[test]
fn huge_finite_losses_hide_neither_the_optimum_nor_its_score() {
    for (sampler, seed) in [(Tpe, 0), (Tpe, 1), (Random, 2)] {
        let mut history = history("direction = 'minimize'\nspace.x = { low = -5, high = -1 }");
        let loss = |c: &Config| {
            if number(c, "x") > -2.5 { 1e4 } else { 0.1 + (number(c, "x") + 3.0).powi(2) }
        };
        let mut random = search(&mut history, sampler, (40, 0.01, seed), loss);
        let best = incumbent(&history, &mut random).unwrap();
        assert!(loss(&best.config) < 0.15 && (best.score - 0.11).abs() < 0.04, "{best:?}");
    }
}
