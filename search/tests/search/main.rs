//! The static search on problems with known answers.

mod conformance;
mod examination;
mod explanation;
mod refinement;
mod samplers;

use std::sync::Arc;

use dacd_models::{Random, stream};
use dacd_search::{Outlook, Sample};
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

fn latest(history: &mut History) -> &mut Run {
    Arc::make_mut(history.runs.last_mut().unwrap())
}

/// The next configuration of a search that is far from its end.
fn sample(sampler: SamplerName, history: &History, random: &mut Random) -> Config {
    let outlook = Outlook { sampler, seed: 0, seeds: 1, planned: 100, left: 99 };
    dacd_search::sample(outlook, history, random).unwrap().config
}

fn set_bounds(history: &mut History, name: &str, ends: [f64; 2]) {
    history.space.set_range(name, dacd_study::Part::Value, &ends.map(Into::into)).unwrap();
}

/// Searches on, observing `objective` through Gaussian noise.
fn search(
    history: &mut History,
    sampler: SamplerName,
    (runs, noise, seed): (usize, f64, u64),
    objective: impl Fn(&Config) -> f64,
) -> Random {
    let mut random = stream(seed, 0);
    let planned = (history.runs.len() + runs) as u64;
    for left in (1..=runs).rev() {
        let outlook = Outlook { sampler, seed, seeds: 1, planned, left: left as u64 };
        let Some(Sample { config, repeats }) = dacd_search::sample(outlook, history, &mut random)
        else {
            break;
        };
        let score = objective(&config) + noise * random.sample::<f64, _>(StandardNormal);
        add(history, config, Some(score));
        latest(history).repeats = repeats;
    }
    random
}

fn number(config: &Config, name: &str) -> f64 {
    config[name].as_f64().unwrap()
}
