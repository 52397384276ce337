//! dacd's side of `benches/explain.py`: it times a forest and its SHAP values on one core, and
//! prints them as JSON with the trees, so that the `shap` package can explain the same forest.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Duration;

use dacd_models::{Forest, Node, shap_interactions, shap_values, stream};
use dacd_search::explain::{Options, examine};
use dacd_study::{Declaration, History, Run, RunId, Spec};
use rand::RngExt;
use rand_distr::StandardNormal;
use rustix::time::{ClockId, clock_gettime};
use serde_json::json;

const RUNS: usize = 800;
const LONG_RUNS: usize = 10_000;
const PARAMETERS: usize = 18;
const TREES: usize = 100;
/// The runs whose interactions the peer checks. It is too slow for all.
const CHECKED: usize = 24;

/// Friedman's first function of five parameters, the rest idle, with noise. The points are exact in
/// single precision, to which scikit-learn rounds.
fn problem(runs: usize) -> (Vec<Vec<f64>>, Vec<f64>) {
    let mut random = stream(0, 0);
    let run = |_| {
        let p: Vec<f64> = (0..PARAMETERS).map(|_| random.random::<f32>().into()).collect();
        let curved =
            10.0 * (std::f64::consts::PI * p[0] * p[1]).sin() + 20.0 * (p[2] - 0.5).powi(2);
        let score = curved + 10.0 * p[3] + 5.0 * p[4] + random.sample::<f64, _>(StandardNormal);
        (p, score)
    };
    (0..runs).map(run).unzip()
}

/// A result, and the least processor time of three tries.
fn timed<T>(work: impl Fn() -> T) -> (T, f64) {
    let now = || Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap().as_secs_f64();
    let once = |_| {
        let began = now();
        (black_box(work()), now() - began)
    };
    (0..3).map(once).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
}

fn history(points: &[Vec<f64>], scores: &[f64]) -> History {
    let names = || (0..PARAMETERS).map(|index| format!("p{index}"));
    let spec =
        names().fold(Spec::new("s", 1), |s, name| s.with(name, Declaration::float(0.0, 1.0)));
    let mut history = History::new(spec.check().unwrap(), spec.direction);
    for (index, (point, &score)) in points.iter().zip(scores).enumerate() {
        let mut run =
            Run::new(RunId(index), 0, names().zip(point.iter().map(|&x| x.into())).collect());
        run.finish(score);
        history.runs.push(Arc::new(run));
    }
    history
}

fn main() {
    let ((long_points, long_scores), owners) = (problem(LONG_RUNS), Vec::from_iter(0..PARAMETERS));
    let (points, scores) = (&long_points[..RUNS], &long_scores[..RUNS]);
    let (forest, fitting) = timed(|| Forest::fit(points, scores, TREES, &mut stream(0, 1)));
    let (values, explaining) = timed(|| shap_values(&forest, points, &owners));
    let (interactions, pairing) = timed(|| shap_interactions(&forest, points, &owners));
    let long = history(&long_points, &long_scores);
    let (_, examining) = timed(|| examine(&long, &Options::default(), &mut stream(0, 1)).unwrap());
    let node = |n: &Node| (n.column, n.threshold, n.right, n.value, n.cover);
    let trees: Vec<Vec<_>> =
        forest.trees.iter().map(|t| t.nodes.iter().map(node).collect()).collect();
    let report = json!({
        "seconds": { "fit": fitting, "values": explaining, "interactions": pairing },
        "examine": examining,
        "points": long_points,
        "scores": long_scores,
        "trees": trees,
        "values": values,
        "interactions": interactions[..CHECKED],
    });
    println!("{report}");
}
