//! White-box problems as studies: tuning on them through the engine, and scoring the winner.

use std::ops::Range;
use std::sync::Arc;

use dacd_envs::dac::{Episode, Knob, Problem, play};
use dacd_policies::{Pilot, Policy};
use dacd_protocol::{Assignment, Ending, Reply};
use dacd_study::{Config, Declaration, Instance, Report, Spec};

use crate::simulator::{STUDY, Simulator, number};

/// Above every seed that a study hands out.
pub const OUTSIDE: u64 = 1 << 31;

/// A study with default settings, in which every knob is dynamic.
pub fn study(problem: &dyn Problem, runs: u64, seed: u64) -> Spec {
    let declare = |spec: Spec, (name, knob): (String, Knob)| {
        let declaration = match knob {
            Knob::Choices(choices) => Declaration::choice(choices),
            Knob::LogRange(low, high) => Declaration::float(low, high).log(),
        };
        spec.with(name, declaration.dynamic())
    };
    problem
        .knobs()
        .into_iter()
        .fold(Spec { steps: problem.steps(), seed, ..Spec::new(STUDY, runs) }, declare)
}

fn report(step: u64, episode: &dyn Episode) -> Report {
    Report { metrics: episode.state().into_iter().collect(), ..Report::at(step) }
}

fn action(knobs: &[(String, Knob)], values: &Config) -> Vec<f64> {
    knobs.iter().map(|(name, _)| number(values, name)).collect()
}

/// Plays a run's episode, reporting state and reward at every step.
pub fn train(simulator: &mut Simulator, problem: &dyn Problem, run: &Assignment) {
    let (mut episode, knobs) = (problem.start(run.seed), problem.knobs());
    let (mut step, mut reward) = (0, None);
    while !episode.is_over() {
        let values = simulator.report(run, Report { reward, ..report(step, &*episode) });
        reward = Some(episode.step(&action(&knobs, &values)));
        step += 1;
    }
    assert_eq!(
        simulator.end(run, Ending::Finished { score: episode.score(), reward }),
        Reply::Done {}
    );
}

/// Runs a whole study with one worker.
pub fn tune(problem: &dyn Problem, spec: &Spec) -> Simulator {
    let mut simulator = Simulator::default();
    simulator.open(spec, false).unwrap();
    while let Reply::Run(run) = simulator.try_start() {
        train(&mut simulator, problem, &run);
    }
    simulator
}

/// A policy's mean score over some seeds.
pub fn score(problem: &dyn Problem, policy: Policy, seeds: Range<u64>) -> f64 {
    let (policy, knobs, count) = (Arc::new(policy), problem.knobs(), seeds.end - seeds.start);
    let score = |seed| {
        let mut pilot = Pilot::new(policy.clone(), Instance::default()).unwrap();
        play(problem, seed, |step, episode| {
            action(&knobs, pilot.report(&report(step, episode)).unwrap())
        })
    };
    seeds.map(score).sum::<f64>() / count as f64
}
