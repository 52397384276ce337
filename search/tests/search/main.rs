//! The static search on problems with known answers.

mod explanation;
mod refinement;
mod samplers;

use std::sync::Arc;

use dacd_models::{Random, stream};
use dacd_search::sample;
use dacd_study::{Config, History, Run, RunId, SamplerName, Spec};
use rand::RngExt;
use rand_distr::StandardNormal;

/// An empty history for the TOML that follows a study's name and budget.
fn history(toml: &str) -> History {
    let spec = Spec::from_toml(&format!("name = 's'\nruns = 1\n{toml}")).unwrap();
    History::new(spec.check().unwrap(), spec.direction)
}

/// Adds a run: finished with a score, or else still running.
fn add(history: &mut History, config: Config, score: Option<f64>) {
    let mut run = Run::new(RunId(history.runs.len()), 0, config);
    score.into_iter().for_each(|score| run.finish(score));
    history.runs.push(Arc::new(run));
}

/// Searches on, observing `objective` through Gaussian noise.
fn search(
    history: &mut History,
    sampler: SamplerName,
    (runs, noise, seed): (usize, f64, u64),
    objective: impl Fn(&Config) -> f64,
) -> Random {
    let mut random = stream(seed, 0);
    for _ in 0..runs {
        let config = sample(sampler, history, &mut random);
        let score = objective(&config) + noise * random.sample::<f64, _>(StandardNormal);
        add(history, config, Some(score));
    }
    random
}

fn number(config: &Config, name: &str) -> f64 {
    config[name].as_f64().unwrap()
}
