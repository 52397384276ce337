//! Every analysis, on planted effects and on awkward histories.

use dacd_models::stats;
use dacd_search::explain::{Examination, Options, examine, explain, pool, stream};
use dacd_study::SamplerName::Random;
use dacd_study::{Config, History};
use rand::RngExt;

use crate::{add, history, number, search};

const CUBE: &str = "[space]
    idle = { low = 0, high = 1 }
    u = { low = -1, high = 1 }
    v = { low = -1, high = 1 }
    x = { low = 0, high = 1 }";

fn searched(toml: &str, runs: usize, objective: impl Fn(&Config) -> f64) -> History {
    let mut history = history(toml);
    search(&mut history, Random, (runs, 0.0, 0), objective);
    history
}

fn examined(history: &History) -> Examination {
    examine(history, &Options::default(), &mut stream(0)).unwrap()
}

fn twisted(config: &Config) -> f64 {
    4.0 * number(config, "x") + 3.0 * number(config, "u") * number(config, "v")
}

#[test]
fn a_planted_pair_is_found_by_interactions_correlation_and_its_surface() {
    let history = searched(CUBE, 800, twisted);
    let found = examined(&history);
    assert_eq!(found.explanation, explain(&history, &mut stream(0)));
    assert_eq!(found.profile("u").unwrap().partner.as_deref(), Some("v"));
    let pair = &found.best.strongest[0];
    assert!(pair.names.iter().all(|name| name == "u" || name == "v"), "{pair:?}");
    assert!(pair.significant && pair.correlation > 0.0 && found.best_runs == 200);
    assert!(found.all.strongest.iter().all(|pair| !pair.significant));
    let saddle = &found.surfaces[0].score;
    assert!(saddle[1][1] + saddle[14][14] - saddle[1][14] - saddle[14][1] > 3.0);
    let (products, values): (Vec<_>, Vec<_>) =
        found.surfaces[0].interaction.iter().map(|[u, v, value]| (u * v, *value)).unzip();
    assert!(stats::correlation(&products, &values) > 0.8);
    let line = found.profile("x").unwrap().partial.as_ref().unwrap();
    assert!(line.at.iter().zip(&line.score).all(|(x, score)| (score - 4.0 * x).abs() < 0.6));
}

#[test]
fn a_minimised_study_is_the_mirror_of_a_maximised_one() {
    let up = searched(CUBE, 100, twisted);
    let down = searched(&format!("direction = 'minimize'\n{CUBE}"), 100, |c| -twisted(c));
    let [up, down] = [(up, 3.0), (down, -3.0)].map(|(history, score)| {
        let options = Options { above: Some(score), pairs: Vec::new() };
        let found = examine(&history, &options, &mut stream(0)).unwrap();
        let reaching = history.runs.iter().filter(|run| history.gain(run).unwrap() >= 3.0);
        assert_eq!(found.best_runs, reaching.count());
        found
    });
    let signed = |found: &Examination| {
        let x = found.profile("x").unwrap();
        let (line, surface) = (&x.partial.as_ref().unwrap().score, &found.surfaces[0].score[0]);
        let all = [&found.scores, &found.predictions, &found.shap["x"], line, surface];
        all.into_iter().flatten().copied().chain(x.correlation).collect::<Vec<_>>()
    };
    assert!(signed(&up).iter().zip(signed(&down)).all(|(a, b)| (a + b).abs() < 1e-12));
    assert_eq!(up.profile("x").unwrap().histogram, down.profile("x").unwrap().histogram);
}

#[test]
fn histograms_count_on_the_parameters_own_scale_and_skew_has_its_closed_form() {
    let mut history = history("space.rate = { low = 1e-12, high = 1, log = true }");
    for (rate, score) in [(2e-12, 0.0), (2e-9, 1.0), (0.2, 1.0), (0.2, 1.0), (0.2, 1.0)] {
        add(&mut history, Config::from([("rate".into(), rate.into())]), Some(score));
    }
    let histogram = examined(&history).profiles.remove(0).histogram;
    assert_eq!([0, 3, 11].map(|bin| histogram.all[bin]), [1.0, 1.0, 3.0]);
    assert_eq!([0, 3, 11].map(|bin| histogram.best[bin]), [0.0, 1.0, 3.0]);
    // That of a coin which shows heads three times in four.
    assert!((histogram.skew.unwrap() + 2.0 / 3f64.sqrt()).abs() < 1e-9);
}

#[test]
fn a_list_is_two_dimensions_and_one_player() {
    let space =
        "space.layers = { low = 8, high = 512, integer = true, log = true, length = [1, 3] }
        space.kind = { choices = ['a', 'b', 'c'] }";
    let found = examined(&searched(space, 200, |config| {
        config["layers"].as_list().unwrap().len() as f64 + f64::from(config["kind"] == "b".into())
    }));
    assert!(found.shap.keys().eq(["kind", "layers"]));
    assert_eq!(found.all.matrix.names, ["layers (length)", "layers (width)"]);
    let [width, length, kind] =
        ["layers (width)", "layers (length)", "kind"].map(|name| found.profile(name).unwrap());
    assert!((width.histogram.all.iter().sum::<f64>() - 200.0).abs() < 1e-9);
    assert!(length.histogram.best[0] == 0.0 && kind.correlation.is_none());
    for (profile, steps) in [(length, [1.0, 1.0]), (kind, [1.0, -1.0])] {
        let score = &profile.partial.as_ref().unwrap().score;
        assert!((0..2).all(|i| (score[i + 1] - score[i] - steps[i]).abs() < 0.15), "{score:?}");
    }
}

#[test]
fn a_conditional_parameter_does_not_stand_in_for_its_switch() {
    let space = "space.on = { choices = [false, true] }
        space.child = { low = 0, high = 1, when.on = true }
        space.idle = { low = 0, high = 1 }";
    let (mut history, mut random) = (history(space), stream(1));
    for _ in 0..300 {
        let on = random.random_bool(0.5);
        let mut config = Config::from([
            ("on".into(), on.into()),
            ("idle".into(), random.random::<f64>().into()),
        ]);
        config.extend(on.then(|| ("child".into(), random.random_range(0.6..1.0).into())));
        add(&mut history, config, Some(f64::from(on) + 0.1 * random.random::<f64>()));
    }
    let found = examined(&history);
    let importance = &found.explanation.importance;
    assert!((importance["on"] - 0.5).abs() < 0.03 && importance["child"] < 0.02, "{importance:?}");
    let runs = found.profile("child").unwrap().values.iter().zip(&found.shap["child"]);
    let absent: Vec<_> = runs.filter(|(value, _)| value.is_none()).collect();
    assert!(absent.len() > 100 && absent.iter().all(|(_, effect)| **effect == 0.0));
}

#[test]
fn failures_and_a_catastrophe_are_named_and_stay_out_of_the_plots() {
    let mut history = searched(CUBE, 60, twisted);
    let config = history.runs[0].config.clone();
    [-1e9, f64::NAN].into_iter().for_each(|score| add(&mut history, config.clone(), Some(score)));
    let found = examined(&history);
    assert!(found.scores.len() == 62 && found.scores.iter().all(|&score| score > -5.0));
    for expected in ["1 of 62 runs failed", "1 of 62 scores were catastrophic", "may be chance"] {
        assert!(found.caveats.iter().any(|caveat| caveat.contains(expected)), "{expected}");
    }
}

#[test]
fn pooling_takes_each_studys_level_off_and_spans_their_bounds() {
    let study = |name: &str, space: &str, level: f64| {
        let toml = format!("{space}\nspace.x = {{ low = 0, high = 1 }}");
        (name.to_string(), searched(&toml, 100, |config| level + number(config, "x")))
    };
    let easy = study("easy", "space.idle = { low = 0, high = 1 }\nspace.own.choices = [1]", 100.0);
    let hard = study("hard", "space.idle = { low = 2, high = 3 }", 0.0);
    let pooled = pool(&[easy.clone(), hard]).unwrap();
    assert_eq!(pooled.left_out, ["own"]);
    let found = examined(&pooled.history);
    assert_eq!(found.profile("idle").unwrap().dimension.scale.ends(), [0.0, 3.0]);
    let importance = &found.explanation.importance;
    assert!((importance["x"] - 0.25).abs() < 0.04 && importance["idle"] < 0.03, "{importance:?}");

    let other = ("other".to_string(), history("space.x.choices = ['a']"));
    for (other, expected) in [
        (study("low", "direction = 'minimize'", 0.0), "to minimize"),
        (other, "no parameter"),
        (easy.clone(), "twice"),
    ] {
        assert!(pool(&[easy.clone(), other]).unwrap_err().0.contains(expected));
    }
}

#[test]
fn what_an_absent_parameter_earns_goes_to_its_switch_so_the_values_still_add_up() {
    let space = "space.on = { choices = [false, true] }
        space.child = { low = 0, high = 1, step = 0.25, when.on = true }
        space.idle = { low = 0, high = 1 }";
    let score = |config: &Config| config.get("child").map_or(0.0, |child| child.as_f64().unwrap());
    let history = searched(space, 300, score);
    let pooled = pool(&["a", "b"].map(|name| (name.into(), history.clone()))).unwrap().history;
    assert_eq!(examined(&history).profile("child").unwrap().histogram.all.len(), 5);
    for found in [examined(&history), examined(&pooled)] {
        let mean = stats::mean(&found.scores);
        for (run, score) in found.scores.iter().enumerate() {
            let total: f64 = found.shap.values().map(|values| values[run]).sum();
            assert!((mean + total - score).abs() < 0.04, "{total} {score}");
        }
    }
}

#[test]
fn it_says_when_the_search_crowded_a_parameter() {
    use dacd_study::SamplerName::{Auto, Sobol};
    for (sampler, is_crowded) in [(Auto, true), (Sobol, false)] {
        let mut history = crate::history("space.x = { low = 0, high = 1 }");
        let peak = |config: &dacd_study::Config| -(crate::number(config, "x") - 0.4).abs();
        let mut random = crate::search(&mut history, sampler, (80, 0.01, 0), peak);
        let caveats = examine(&history, &Default::default(), &mut random).unwrap().caveats;
        assert_eq!(caveats.iter().any(|caveat| caveat.contains("kept x in a narrow")), is_crowded);
    }
}

#[test]
fn only_a_studys_own_first_crashes_are_left_out_in_whichever_order_it_is_pooled() {
    let study = |crashes: std::ops::Range<usize>, round| {
        let first = crashes.start;
        let mut history = searched("space.x = { low = 0, high = 1 }", 40, |c| number(c, "x"));
        for run in history.runs[crashes].iter_mut().map(std::sync::Arc::make_mut) {
            (run.state, run.score, run.round) = (dacd_study::RunState::Failed, None, round);
        }
        (format!("from {first}"), history)
    };
    let [buggy, unlucky, imported] =
        [study(0..9, Some(0)), study(1..6, Some(0)), study(0..9, None)];
    let runs = |history| examined(history).explanation.runs;
    assert_eq!([&buggy.1, &unlucky.1, &imported.1].map(runs), [31, 40, 40]);
    assert!(examined(&buggy.1).caveats.iter().any(|caveat| caveat.contains("9 runs that crashed")));
    for pair in [[buggy.clone(), unlucky.clone()], [unlucky.clone(), buggy.clone()]] {
        assert_eq!(examined(&pool(&pair).unwrap().history).explanation.runs, 71);
    }
}
