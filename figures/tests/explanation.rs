//! The figures of awkward histories are well-formed and fit to be set into a page, and those of
//! plain ones do not mislead.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use dacd_figures::Figure;
use dacd_search::explain::{Options, examine, stream};
use dacd_search::{Outlook, sample};
use dacd_study::{Declaration, History, Run, RunId, SamplerName, Spec};

const MARKUP: &str = "<script>\"&'\u{ffff}";

fn figures(spec: &Spec, runs: usize, score: impl Fn(usize) -> f64) -> Vec<Figure> {
    scored_by(spec, runs, |run| score(run.id.0))
}

fn scored_by(spec: &Spec, runs: usize, score: impl Fn(&Run) -> f64) -> Vec<Figure> {
    let (mut history, mut random) =
        (History::new(spec.check().unwrap(), spec.direction), stream(0));
    for index in 0..runs {
        let outlook =
            Outlook { sampler: SamplerName::Random, seed: 0, seeds: 1, planned: 99, left: 99 };
        let config = sample(outlook, &history, &mut random).unwrap().config;
        let mut run = Run::new(RunId(index), 0, config);
        run.finish(score(&run));
        history.runs.push(Arc::new(run));
    }
    let examination = examine(&history, &Options::default(), &mut random).unwrap();
    let figures = dacd_figures::explanation(&examination);
    assert_eq!(figures.iter().map(|f| &f.name).collect::<BTreeSet<_>>().len(), figures.len());
    for Figure { name, svg, .. } in &figures {
        let document = roxmltree::Document::parse(svg).unwrap();
        assert!(document.root_element().has_attribute("viewBox"));
        let is_inert =
            |node: roxmltree::Node| !node.has_tag_name("script") && !node.has_attribute("style");
        assert!(document.descendants().all(is_inert) && !svg.contains("NaN"), "{name}");
        assert!(!svg.contains(" width=\"0\"") && !svg.contains(" height=\"0\""), "{name}");
    }
    figures
}

#[test]
fn short_flat_failed_and_extreme_histories_are_drawn_and_marked_as_unreliable() {
    let spec = Spec::new("s", 1)
        .with(MARKUP, Declaration::choice([MARKUP, "b", "c"]))
        .with("child", Declaration::float(0.0, 1.0).step(0.25).when(MARKUP, "b"))
        .with("fixed", Declaration::float(1.0, 1.0))
        .with("layers", Declaration::integer(8, 512).log().length(0, 3))
        .with("narrow", Declaration::float(1.0, 1.0 + 1e-15))
        .with("wide", Declaration::float(1e-99, 1e99).log());
    let scores: [fn(usize) -> f64; 4] =
        [|_| 0.5, |_| f64::NAN, |run| [1e300, -1e300, 0.0][run % 3], |run| run as f64 * 1e-200];
    for (runs, score) in [0, 1, 2, 5].into_iter().flat_map(|runs| scores.map(|score| (runs, score)))
    {
        let figures = figures(&spec, runs, score);
        assert!(
            runs == 0 && figures.is_empty() || runs == 1 || figures[0].svg.contains("Not reliable")
        );
    }
}

#[test]
fn one_parameter_needs_no_pairs_and_many_do_not_swamp_the_page() {
    let drawn = |count: usize| {
        let with = |spec: Spec, index| spec.with(format!("p{index}"), Declaration::float(0.0, 1.0));
        figures(&(0..count).fold(Spec::new("s", 1), with), 30, |run| run as f64)
    };
    let names: Vec<_> = drawn(1).into_iter().map(|figure| figure.name).collect();
    assert_eq!(
        names.join(" "),
        "importance shap-summary held-out dependence partial-dependence histograms score-correlation"
    );
    assert!(drawn(256).iter().map(|figure| figure.svg.len()).sum::<usize>() < 2_000_000);
}

/// All the text in a figure, in the order in which it was drawn.
fn texts(figures: &[Figure], name: &str) -> Vec<String> {
    let figure = figures.iter().find(|figure| figure.name == name).unwrap();
    let document = roxmltree::Document::parse(&figure.svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.filter_map(|node| Some(node.text()?.trim().into())).collect()
}

#[test]
fn parameters_with_no_effect_are_drawn_on_the_scale_of_the_strongest() {
    let with = |spec: Spec, name| spec.with(name, Declaration::float(0.0, 1.0));
    let spec = ["a", "b", "c", "strong"].into_iter().fold(Spec::new("s", 1), with);
    let figures = scored_by(&spec, 100, |run| 1000.0 * run.config["strong"].as_f64().unwrap());
    // The parameters' own axes end at 1, so the larger ticks are those of scores.
    let ticks = |name| {
        let mut counts = BTreeMap::<i64, usize>::new();
        let numbers = texts(&figures, name).into_iter().map(|text| text.replace('−', "-"));
        let large = numbers.filter_map(|text| text.parse::<i64>().ok()).filter(|n| n.abs() > 1);
        large.for_each(|tick| *counts.entry(tick).or_default() += 1);
        counts
    };
    // SHAP values run from -500 to 500, and scores from 0 to 1000.
    for (name, label, reach) in
        [("dependence", "SHAP value", [-200, 200]), ("surfaces", "score", [250, 750])]
    {
        let panels = texts(&figures, name).iter().filter(|text| *text == label).count();
        let ticks = ticks(name);
        assert!(panels >= 4 && ticks.values().all(|&count| count == panels), "{name}: {ticks:?}");
        let [low, high] = [ticks.keys().min(), ticks.keys().max()].map(|tick| *tick.unwrap());
        assert!(low <= reach[0] && high >= reach[1], "{name}: {ticks:?}");
    }
}

#[test]
fn figures_say_that_a_list_is_one_player_and_that_scores_are_levelled() {
    let spec = Spec::new("s", 1)
        .with("layers", Declaration::integer(8, 64).length(1, 4))
        .with("x (y)", Declaration::float(0.0, 1.0));
    let figures = scored_by(&spec, 60, |run| run.config["layers"].as_list().unwrap().len() as f64);
    let count = |name, start: &str| {
        texts(&figures, name).iter().filter(|text| text.starts_with(start)).count()
    };
    assert_eq!(count("shap-summary", "layers (colour: length)"), 1);
    assert_eq!(count("shap-summary", "x (y)"), 1);
    assert_eq!(count("dependence", "SHAP of the whole list"), 2);
    assert_eq!(count("held-out", "Scores are levelled"), 1);
}
