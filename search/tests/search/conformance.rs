//! What every sampler must do.

use std::collections::HashSet;

use dacd_models::stream;
use dacd_study::SamplerName::{self, *};
use dacd_study::{Config, History, Part, RunState, Value};

use crate::samplers::{MIXED, mixed};
use crate::{add, history, latest, number, sample, search, set_bounds};

const ALL: [SamplerName; 9] = [Auto, Grid, Random, Sobol, Tpe, Gp, Forest, Es, Dehb];

fn distinct(history: &History) -> usize {
    history.runs.iter().map(|run| format!("{:?}", run.config)).collect::<HashSet<_>>().len()
}

#[test]
fn samples_keep_types_bounds_and_constraints_and_a_seed_repeats_them() {
    for sampler in ALL {
        let [first, again, other] = [0, 0, 1].map(|seed| {
            let mut history = history(MIXED);
            search(&mut history, sampler, (30, 0.1, seed), mixed);
            history.runs
        });
        assert!(first == again && first != other && first.len() == 30, "{sampler:?}");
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
fn values_lie_on_their_grids_and_conditional_ones_come_only_when_active() {
    for sampler in ALL {
        let mut history = history(
            "constraints = ['least < most']
            [space]
            batch = { low = 16, high = 1000, integer = true, log = true, step = 2 }
            odd = { low = 0.1, high = 1.0, step = 0.2 }
            optimizer = { choices = ['sgd', 'adam', 'lion'] }
            nesterov = { choices = [true, false], when = { optimizer = ['sgd', 'lion'] } }
            least = { low = 0, high = 30, integer = true, step = 7, when = { nesterov = true } }
            most = { low = 0, high = 1 }",
        );
        search(&mut history, sampler, (40, 0.1, 0), |config| {
            config.len() as f64 + number(config, "odd")
        });
        for config in history.runs.iter().map(|run| &run.config) {
            assert!([16, 32, 64, 128, 256, 512].contains(&config["batch"].as_i64().unwrap()));
            assert!([0.1, 0.3, 0.5, 0.7, 0.9].contains(&number(config, "odd")), "{config:?}");
            assert_eq!(config.contains_key("nesterov"), config["optimizer"] != "adam".into());
            let least = (config.get("nesterov") == Some(&true.into())).then_some(&Value::Int(0));
            assert!(
                config.get("least") == least && history.space.allows(config),
                "{sampler:?} {config:?}"
            );
        }
    }
}

#[test]
fn a_constraint_that_chance_seldom_meets_still_holds() {
    let names = ["a", "b", "c", "d", "e", "f", "g"];
    let chain: Vec<_> = names.windows(2).map(|pair| pair.join(" < ")).collect();
    let space = names.map(|name| format!("{name} = {{ low = 0, high = 6, integer = true }}"));
    for sampler in ALL {
        let mut history =
            history(&format!("constraints = {chain:?}\n[space]\n{}", space.join("\n")));
        search(&mut history, sampler, (if sampler == Grid { 1 } else { 3 }, 1.0, 0), |_| 0.0);
        assert!(!history.runs.is_empty());
        for run in &history.runs {
            assert_eq!(names.map(|name| run.config[name].as_i64().unwrap()), [0, 1, 2, 3, 4, 5, 6]);
        }
    }
}

#[test]
fn all_twelve_combinations_come_before_any_repeat_and_end_a_grid() {
    for (seed, sampler) in (0..).zip(ALL) {
        let mut history = history(
            "space = { a = { choices = ['x', 'y', 'z'] }, b = { low = 1, high = 4, integer = true } }",
        );
        search(&mut history, sampler, (12, 0.1, seed), |config| number(config, "b"));
        assert_eq!(distinct(&history), 12, "{sampler:?}");
        search(&mut history, sampler, (3, 0.1, seed), |config| number(config, "b"));
        assert_eq!(history.runs.len(), if sampler == Grid { 12 } else { 15 });
    }
}

#[test]
fn workers_that_ask_at_once_get_different_values() {
    for sampler in ALL {
        let mut history =
            history("space = { x = { low = 0, high = 1 }, y = { low = 0, high = 1 } }");
        let mut random = stream(0, 0);
        for turn in 0..40 {
            let config = sample(sampler, &history, &mut random);
            let score = number(&config, "x") + number(&config, "y");
            add(&mut history, config, (turn < 32).then_some(score));
        }
        history.runs.drain(..32);
        assert_eq!(distinct(&history), 8, "{sampler:?}");
    }
}

#[test]
fn changed_bounds_are_kept_to_and_a_new_parameter_is_searched() {
    for sampler in ALL {
        let mut old = history("space = { x = { low = 0, high = 1 }, c = { choices = [1, 2] } }");
        search(&mut old, sampler, (20, 0.0, 0), |config| number(config, "x"));
        let mut new = history(
            "space = { x = { low = 0.1, high = 0.4, limits = [0, 1] }, c = { choices = [1, 2, 3] }, y = { low = 5, high = 6 } }",
        );
        set_bounds(&mut new, "x", [0.05, 0.4]);
        new.space.set_range("c", Part::Value, &[1.into(), 3.into()]).unwrap();
        (new.declared, new.runs) = (new.space.clone(), old.runs.clone());
        search(&mut new, sampler, (8, 0.0, 1), |config| number(config, "x"));
        for config in new.runs[old.runs.len()..].iter().map(|run| &run.config) {
            let is_inside = (0.05..=0.4).contains(&number(config, "x")) && config["c"] != 2.into();
            assert!(is_inside && new.space.allows(config), "{sampler:?} {config:?}");
        }
    }
}

#[test]
fn runs_that_all_fail_or_all_tie_do_not_stop_the_search() {
    for sampler in ALL {
        for score in [f64::NAN, 0.0] {
            let mut history = history(MIXED);
            search(&mut history, sampler, (24, 0.0, 0), |_| score);
            assert!(distinct(&history) >= 20, "{sampler:?}");
        }
    }
}

#[test]
fn models_leave_the_region_where_runs_diverge() {
    let exponent = |config: &Config| number(config, "rate").log10();
    for (sampler, seed) in [Auto, Tpe].into_iter().flat_map(|s| (0..10).map(move |seed| (s, seed)))
    {
        let mut history = history("space.rate = { low = 1e-5, high = 1e-1, log = true }");
        search(&mut history, sampler, (60, 0.0, seed), |config| match exponent(config) {
            ..=-2.5 => -(exponent(config) + 3.0).powi(2),
            _ => f64::NAN,
        });
        let diverged = history.runs[30..].iter().filter(|run| run.score.is_none()).count();
        assert!(diverged <= 7, "{sampler:?}, seed {seed}: {diverged}");
    }
}

#[test]
fn a_configuration_that_kills_its_worker_is_not_tried_for_ever() {
    let spaces = ["{ low = 16, high = 1024, integer = true }", "{ choices = [32, 64, 128, 4096] }"];
    for (sampler, space) in
        [Auto, Tpe, Forest].into_iter().flat_map(|s| spaces.map(|space| (s, space)))
    {
        let (mut history, mut random) = (history(&format!("space.width = {space}")), stream(0, 0));
        for _ in 0..100 {
            let config = sample(sampler, &history, &mut random);
            let width = number(&config, "width");
            add(&mut history, config, (width <= 700.0).then_some(width));
            if width > 700.0 {
                latest(&mut history).state = RunState::Lost;
            }
        }
        let complete = history.runs.iter().filter(|run| run.score.is_some()).count();
        assert!(complete > 65, "{sampler:?} {space}: {complete}");
    }
}
