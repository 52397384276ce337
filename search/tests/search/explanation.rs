//! Importances, on planted effects and on none.

use dacd_search::explain::explain;
use dacd_search::refine;
use dacd_study::SamplerName::{Auto, Random, Tpe};
use dacd_study::{Action, Config};
use rand::RngExt;

use crate::{add, history, number, search};

pub const SPACE: &str = "[space]
    idle = { low = 0, high = 1, limits = [-5, 5] }
    x = { low = 0.5, high = 0.8, limits = [0, 0.99] }
    rate = { low = 1e-5, high = 1e-1, log = true }";

pub fn planted(config: &Config) -> f64 {
    5.0 * number(config, "x") - (number(config, "rate").log10() + 3.0).powi(2) / 2.0
}

#[test]
fn importance_is_the_mean_absolute_effect_of_each_whole_parameter() {
    let mut history = history(
        "[space]
        idle = { low = 0, high = 1 }
        kind = { choices = ['a', 'b', 'c', 'd'] }
        layers = { low = 1, high = 9, integer = true, length = [1, 2] }
        x = { low = 0, high = 1 }",
    );
    let mut random = search(&mut history, Random, (500, 0.1, 0), |config| {
        let kind = f64::from(["a", "d"].contains(&config["kind"].as_str().unwrap()));
        let depth = config["layers"].as_list().unwrap().len() as f64;
        8.0 * number(config, "x") + 3.0 * kind + 2.0 * depth
    });
    let explanation = explain(&history, &mut random);
    assert!(explanation.reliable && explanation.test_mse.unwrap() < 0.5);
    for (name, expected) in [("x", 2.0), ("kind", 1.5), ("layers", 1.0), ("idle", 0.0)] {
        assert!((explanation.importance[name] - expected).abs() < 0.2, "{explanation:?}");
    }
}

#[test]
fn noise_equal_scores_and_short_histories_are_not_reliable_and_move_nothing() {
    let cases = [(100, 1.0, "chance"), (100, 0.0, "same score"), (19, 1.0, "20"), (0, 0.0, "20")];
    for (runs, noise, reason) in cases {
        let mut history = history(SPACE);
        let mut random = search(&mut history, Tpe, (runs, noise, 0), |_| 0.3);
        let explanation = explain(&history, &mut random);
        assert!(!explanation.reliable && explanation.reason.unwrap().contains(reason));
        assert_eq!(explanation.importance.len(), 3);
        assert!(explanation.importance.values().all(|value| value.is_finite()));
        assert!(
            refine(&history, &mut random)
                .iter()
                .all(|p| p.action == Action::Keep && p.to == p.from)
        );
    }
}

#[test]
fn pure_noise_is_seldom_called_reliable() {
    let fooled = (0..200).filter(|&seed| {
        let mut history = history(SPACE);
        let mut random = search(&mut history, Tpe, (20 + seed as usize / 4, 1.0, seed), |_| 0.0);
        explain(&history, &mut random).reliable
    });
    let fooled = fooled.count();
    assert!(fooled <= 5, "{fooled}");
}

#[test]
fn one_catastrophic_run_does_not_decide_the_ranking() {
    let mut history = history(SPACE);
    let mut random = search(&mut history, Random, (80, 0.1, 0), planted);
    let config = Config::from(
        [("idle", 1.0), ("x", 0.6), ("rate", 1e-3)].map(|(n, v)| (n.into(), v.into())),
    );
    add(&mut history, config, Some(-1e9));
    let explanation = explain(&history, &mut random);
    assert!(explanation.reliable);
    assert!(explanation.importance["idle"] < explanation.importance["x"] / 3.0);
}

#[test]
fn importances_and_the_other_measures_are_near_their_closed_forms_and_intervals_cover_sampling() {
    let mut found = [Vec::new(), Vec::new()];
    for seed in 0..20 {
        let mut history =
            history("space.x = { low = 0, high = 1 }\nspace.y = { low = 0, high = 1 }");
        let mut random = search(&mut history, Random, (200, 0.5, seed), |config| {
            8.0 * number(config, "x") - 4.0 * number(config, "y")
        });
        let explanation = explain(&history, &mut random);
        assert_eq!(explanation.disagreements, [""; 0]);
        for (found, (name, share, correlation)) in
            found.iter_mut().zip([("x", 0.8, 0.88), ("y", 0.2, -0.44)])
        {
            let measures = explanation.measures[name];
            let [low, high] = measures.ci.unwrap();
            found.push((explanation.importance[name], low..high));
            assert!(high - low < 0.9 && (measures.fanova - share).abs() < 0.12, "{measures:?}");
            assert!((measures.correlation.unwrap() - correlation).abs() < 0.2, "{measures:?}");
        }
    }
    // Trees flatten the weaker of two effects, by about a tenth.
    for (found, truth, bias) in [(&found[0], 2.0, 0.05), (&found[1], 1.0, 0.15)] {
        let usual = found.iter().map(|(importance, _)| importance).sum::<f64>() / 20.0;
        let held = found.iter().filter(|(_, interval)| interval.contains(&usual)).count();
        assert!((usual / truth - 1.0).abs() < bias && held >= 17, "{usual}: {held} of 20");
    }
}

#[test]
fn it_says_where_shap_fanova_and_correlation_disagree() {
    let names = ["bowl", "echo", "slope", "u", "v"];
    let space = names.map(|name| format!("space.{name} = {{ low = -1, high = 1 }}")).join("\n");
    let (mut history, mut random) = (history(&space), dacd_models::stream(0, 0));
    for _ in 0..1000 {
        let [bowl, noise, slope, u, v] = [(); 5].map(|()| random.random_range(-1.0..1.0f64));
        let values = [bowl, 0.6 * slope + 0.4 * noise, slope, u, v].map(Into::into);
        let score = slope - 2.0 * bowl * bowl + 1.2 * (u * v).signum();
        add(&mut history, names.map(String::from).into_iter().zip(values).collect(), Some(score));
    }
    let explanation = explain(&history, &mut random);
    let expected = [
        "bowl matters but does not correlate",
        "echo correlates with the score but does not matter",
        "u matters",
        "v matters",
    ];
    let found = &explanation.disagreements;
    assert!(
        found.len() == 4 && found.iter().zip(expected).all(|(a, b)| a.starts_with(b)),
        "{explanation:?}"
    );
    assert!(
        found.iter().any(|sentence| sentence.contains("together with others")),
        "{explanation:?}"
    );
}

#[test]
fn the_strongest_parameter_comes_first_although_the_search_soon_holds_it_still() {
    let space: String = ["strong", "weak", "idle", "spare"]
        .map(|name| format!("space.{name} = {{ low = 0, high = 1 }}\n"))
        .concat();
    // Over the whole space, their mean absolute SHAP values are 0.51 and 0.25.
    let objective = |c: &Config| number(c, "weak") - 8.0 * (number(c, "strong") - 0.5).powi(2);
    for (sampler, runs) in [(Auto, 50), (Tpe, 50), (Tpe, 200)] {
        let comes_first = |&seed: &u64| {
            let mut history = history(&space);
            let mut random = search(&mut history, sampler, (runs, 0.2, seed), objective);
            let importance = explain(&history, &mut random).importance;
            importance.values().all(|&other| other <= importance["strong"])
        };
        let count = (0..10).filter(comes_first).count();
        assert!(count >= 9, "{sampler:?}: {count} of 10");
    }
}

#[test]
fn after_a_search_a_switch_still_gets_the_credit_for_what_it_turns_off() {
    let space = "constraints = ['low < high']
        [space]
        low = { low = 0, high = 1 }
        high = { low = 0, high = 1 }
        extra = { choices = [false, true] }
        size = { low = 0, high = 1, when = { extra = true } }";
    let objective =
        |config: &Config| f64::from(config.contains_key("size")) + number(config, "low");
    for seed in 0..3 {
        let mut history = history(space);
        let mut random = search(&mut history, Tpe, (80, 0.1, seed), objective);
        let found = explain(&history, &mut random).importance;
        // Half the switch's effect, and the mean distance of the lower of two numbers from its mean.
        for (name, truth) in [("extra", 0.5), ("low", 0.2), ("size", 0.0), ("high", 0.0)] {
            assert!((found[name] - truth).abs() < 0.09, "{found:?}");
        }
    }
}
