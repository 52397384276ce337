//! A sampler's own time for one run, on 18 parameters. `benches/search/speed.py` sets it beside Rustuna's.

use std::time::Instant;

use dacd_models::{stats, stream};
use dacd_search::{Outlook, sample};
use dacd_study::{Declaration, History, Run, RunId, SamplerName, Spec};

const SIZES: [usize; 3] = [200, 1000, 5000];

pub fn run() {
    let spec = (0..18).fold(Spec::new("s", 1), |spec, i| {
        spec.with(format!("x{i:02}"), Declaration::float(0.0, 1.0))
    });
    let (mut history, mut random) =
        (History::new(spec.check().unwrap(), spec.direction), stream(0, 0));
    // Adds a run, and gives the milliseconds that its values took.
    let mut step = |history: &mut History, sampler, left| {
        let outlook =
            Outlook { sampler, seed: 0, seeds: 1, planned: history.runs.len() as u64 + left, left };
        let began = Instant::now();
        let next = sample(outlook, history, &mut random).unwrap();
        let took = began.elapsed().as_secs_f64() * 1e3;
        let terms = next
            .config
            .values()
            .zip(1..)
            .map(|(x, rank)| (x.as_f64().unwrap() - 0.3).powi(2) / f64::from(rank));
        let score = -terms.sum::<f64>();
        let mut run =
            Run { repeats: next.repeats, ..Run::new(RunId(history.runs.len()), 0, next.config) };
        run.finish(score);
        history.runs.push(run.into());
        took
    };
    println!("\n| Runs | TPE, median ms | auto, longest ms |");
    for size in [150].into_iter().chain(SIZES) {
        let missing = size - history.runs.len();
        let times: Vec<f64> =
            (0..missing).map(|_| step(&mut history, SamplerName::Tpe, 1000)).collect();
        let median = stats::quantile(&stats::sorted(&times[missing - 50..]), 0.5);
        // The last runs of a search are its slowest, since they choose leaders to repeat.
        let mut copy = history.clone();
        copy.runs.iter_mut().for_each(|run| std::sync::Arc::make_mut(run).repeats = None);
        let longest = (1..=8)
            .rev()
            .map(|left| step(&mut copy.clone(), SamplerName::Auto, left))
            .fold(0.0, f64::max);
        println!("| {size} | {median:.3} | {longest:.0} |");
    }
}
