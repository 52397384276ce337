//! Early stopping at an equal budget of steps, where early scores predict final ones and where not.

use dacd_models::stream;
use dacd_protocol::{Reply, Request};
use dacd_study::{Budget, Report, Spec, Stopping};
use rand::RngExt;

use crate::estimate;
use crate::noisy::Problem;
use crate::simulator::Simulator;

const STEPS: u64 = 18;
const WHOLE_RUNS: u64 = 48;

/// The regret, and the number of runs. A run's score goes from a start that has this `share` in
/// common with its end, to that end.
fn study(seed: u64, stopping: Stopping, share: f64) -> [f64; 2] {
    let (problem, mut simulator) = (Problem::new(&mut stream(seed, 1)), Simulator::default());
    let budget = Budget { steps: Some((WHOLE_RUNS * STEPS) as f64), ..Budget::default() };
    simulator
        .open(&Spec { stopping, budget, steps: Some(STEPS), ..problem.spec(0, seed) }, false)
        .unwrap();
    simulator.work(usize::MAX, |simulator, run| {
        let end = problem.observe(&run.config, run.seed);
        let start = share * end + (1.0 - share) * stream(run.seed, 1).random::<f64>();
        let score = |step: u64| start + (end - start) * (step as f64 / STEPS as f64).powi(3);
        let is_told = |&step: &u64| {
            let report = Report::at(step).score(score(step));
            matches!(
                simulator.ask(Request::Report { run: run.run.clone(), report }),
                Reply::Values { stop: true, .. }
            )
        };
        score((1..STEPS).find(is_told).unwrap_or(STEPS))
    });
    let summary = simulator.summary();
    [problem.regret(&summary.best.unwrap().config), summary.overview.finished as f64]
}

pub fn run() {
    println!("\n| Stopping | Predictive: regret | runs | Not predictive: regret | runs |");
    for stopping in [Stopping::Never, Stopping::Median, Stopping::Halving, Stopping::Hyperband] {
        let cells = [0.75, 0.0].map(|share| {
            let (regrets, runs): (Vec<_>, Vec<_>) =
                (0..40).map(|seed| study(seed, stopping, share).into()).unzip();
            format!("{} | {:.0}", estimate(&regrets), dacd_models::stats::mean(&runs))
        });
        println!("| {stopping:?} | {} |", cells.join(" | "));
    }
}
