//! The figures of awkward histories are well-formed, and fit to be set into a page.

use std::collections::BTreeSet;
use std::sync::Arc;

use dacd_figures::Figure;
use dacd_search::explain::{Options, examine, stream};
use dacd_search::{Outlook, sample};
use dacd_study::{Declaration, History, Run, RunId, SamplerName, Spec};

const MARKUP: &str = "<script>\"&'\u{ffff}";

fn figures(spec: &Spec, runs: usize, score: impl Fn(usize) -> f64) -> Vec<Figure> {
    let (mut history, mut random) =
        (History::new(spec.check().unwrap(), spec.direction), stream(0));
    for index in 0..runs {
        let outlook =
            Outlook { sampler: SamplerName::Random, seed: 0, seeds: 1, planned: 99, left: 99 };
        let config = sample(outlook, &history, &mut random).unwrap().config;
        let mut run = Run::new(RunId(index), 0, config);
        run.finish(score(index));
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
