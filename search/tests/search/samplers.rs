//! What adaptive samplers do better than chance, and the choice of the incumbent.

use dacd_models::{stats, stream};
use dacd_search::incumbent;
use dacd_study::SamplerName::{Auto, Dehb, Es, Forest, Random, Sobol, Tpe};
use dacd_study::{Config, Phase};

use crate::{add, history, latest, number, sample, search, set_bounds};

pub const MIXED: &str = "constraints = ['lower < upper']
    [space]
    lower = { low = 0.0, high = 0.9 }
    upper = { low = 0.1, high = 1.0 }
    rate = { low = 1e-5, high = 1e-1, log = true }
    batch = { low = 1, high = 512, integer = true, log = true }
    layers = { low = 16, high = 64, integer = true, length = [1, 3] }
    activation = { choices = ['relu', 'tanh', 'gelu'] }
    fixed = { low = 2.5, high = 2.5 }";

/// At most 0, which it reaches with two layers of 48.
pub fn mixed(config: &Config) -> f64 {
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
fn adaptive_samplers_beat_random_search_with_half_the_runs() {
    let regret = |sampler, runs| {
        let best = |seed| {
            let mut history = history(MIXED);
            search(&mut history, sampler, (runs, 0.0, seed), mixed);
            history.runs.iter().map(|run| -run.score.unwrap()).fold(f64::MAX, f64::min)
        };
        stats::mean(&(0..12).map(best).collect::<Vec<_>>())
    };
    let random = regret(Random, 160);
    for (sampler, runs, share) in
        [(Auto, 40, 0.6), (Tpe, 80, 0.6), (Forest, 80, 1.0), (Es, 80, 1.0), (Dehb, 80, 1.0)]
    {
        let own = regret(sampler, runs);
        assert!(own < share * random, "{sampler:?}: {own} against {random}");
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
    set_bounds(&mut history, "x", [0.7, 0.9]);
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
    assert!(model < 0.9 * luckiest, "regret {model} against {luckiest}");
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
        assert!((best.score - 5.0).abs() < 0.01, "{best:?}");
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

#[test]
fn a_sobol_sequence_has_one_point_in_every_cell() {
    let mut history = history("space = { x = { low = 0, high = 1 }, y = { low = 0, high = 1 } }");
    search(&mut history, Sobol, (64, 0.0, 5), |_| 0.0);
    let cell = |config| ["x", "y"].map(|name| (8.0 * number(config, name)) as u8);
    let cells: std::collections::HashSet<_> =
        history.runs.iter().map(|run| cell(&run.config)).collect();
    assert_eq!(cells.len(), 64);
}

#[test]
fn leaders_are_repeated_under_noise_and_twice_without_it() {
    for (noise, expected) in [(0.3, 4..=4), (0.0, 2..=2)] {
        let mut history = history(MIXED);
        let mut random = search(&mut history, Auto, (80, noise, 0), mixed);
        let typical =
            stats::mean(&history.runs[..12].iter().map(|r| mixed(&r.config)).collect::<Vec<_>>());
        let repeats: Vec<_> = history.runs.iter().filter(|run| run.repeats.is_some()).collect();
        assert!(expected.contains(&repeats.len()), "{}", repeats.len());
        for run in repeats {
            assert_eq!(run.config, history.runs[run.repeats.unwrap().0].config);
            assert!(mixed(&run.config) > typical / 2.0);
        }
        let (best, top) =
            (incumbent(&history, &mut random).unwrap(), history.runs.iter().flat_map(|r| r.score));
        assert_eq!(best.score == top.fold(f64::MIN, f64::max), noise == 0.0);
    }
}

#[test]
fn the_incumbents_interval_holds_its_true_score() {
    let held = (0..40).filter(|&seed| {
        let mut history = history(MIXED);
        let mut random = search(&mut history, Tpe, (40, 0.5, seed), mixed);
        let best = incumbent(&history, &mut random).unwrap();
        let [low, high] = best.ci.unwrap();
        assert!(high - low < 2.0, "{best:?}");
        (low..=high).contains(&mixed(&best.config))
    });
    let held = held.count();
    assert!(held >= 36, "{held} of 40");
}

#[test]
fn a_search_is_exhausted_once_its_best_region_is_known_and_never_while_all_scores_tie() {
    let exhausted = |dimensions: usize, runs, noise, height: f64| {
        let axis =
            |index| format!("space.x{index} = {{ low = 0.0, high = 1.0, dynamic = true }}\n");
        let bowl = |config: &Config| {
            -height * config.values().map(|x| (x.as_f64().unwrap() - 0.3).powi(2)).sum::<f64>()
        };
        let is_exhausted = |&seed: &u64| {
            let mut history = history(&(0..dimensions).map(axis).collect::<String>());
            let mut random = search(&mut history, Tpe, (runs, noise, seed), bowl);
            dacd_search::is_exhausted(&history, &mut random)
        };
        (0..8).filter(is_exhausted).count()
    };
    assert!(exhausted(1, 80, 0.05, 1.0) >= 7 && exhausted(1, 80, 0.0, 1.0) >= 7);
    assert_eq!((exhausted(9, 20, 0.05, 1.0), exhausted(1, 80, 0.0, 0.0)), (0, 0));
}

#[test]
fn crashes_before_the_first_score_do_not_keep_the_search_from_their_values() {
    for (sampler, cause, is_avoided) in
        [(Auto, Some("NameError"), false), (Tpe, Some("NameError"), false), (Auto, None, true)]
    {
        let error = |seed| {
            let mut history = history("space.x = { low = 0.0, high = 1.0 }");
            for x in [0.2, 0.25, 0.3, 0.35, 0.4] {
                add(&mut history, [("x".into(), x.into())].into(), Some(f64::NAN));
                cause.into_iter().for_each(|cause| latest(&mut history).cause = Some(cause.into()));
            }
            let bowl = |config: &Config| -(number(config, "x") - 0.3).powi(2);
            let mut random = search(&mut history, sampler, (30, 0.002, seed), bowl);
            assert_eq!(history.outcomes(&[Phase::Search]).len(), if is_avoided { 35 } else { 30 });
            (number(&incumbent(&history, &mut random).unwrap().config, "x") - 0.3).abs()
        };
        let error = stats::mean(&(0..8).map(error).collect::<Vec<_>>());
        assert!(is_avoided || error < 0.03, "{sampler:?}: {error}");
    }
}
