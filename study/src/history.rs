//! A snapshot of a study, which is all that samplers and learners see of it.

use std::sync::Arc;

use crate::{Direction, Phase, Run, Space, limits};

/// A score is an outlier when it lies this many 10–90% ranges below the 10th percentile.
const OUTLIER_RANGES: f64 = 3.0;

/// A study's space and runs at one moment.
#[derive(Debug, Clone)]
pub struct History {
    /// The space, with its bounds as refinement left them.
    pub space: Space,
    /// The space as the user declared it.
    pub declared: Space,
    /// Which way scores are better.
    pub direction: Direction,
    /// Every run, in starting order.
    pub runs: Vec<Arc<Run>>,
}

/// A finished run, with its result as models should see it.
#[derive(Debug, Clone, Copy)]
pub struct Outcome<'a> {
    /// The run.
    pub run: &'a Run,
    /// Its score, oriented so that higher is better, and always finite.
    pub gain: f64,
}

impl History {
    /// A study that has not started.
    pub fn new(space: Space, direction: Direction) -> Self {
        Self { declared: space.clone(), space, direction, runs: Vec::new() }
    }

    /// The runs of a phase that have no result, latest first. They say nothing about scores, but
    /// are places not to go again: some still train, and a lost one may have killed its worker.
    pub fn unanswered(&self, phase: Phase) -> impl Iterator<Item = &Run> {
        let runs = self.runs.iter().rev().map(Arc::as_ref);
        runs.filter(move |run| run.phase == phase && !run.state.is_finished())
    }

    /// A run's score, oriented so that higher is better and small enough to square.
    pub fn gain(&self, run: &Run) -> Option<f64> {
        Some(self.direction.orient(run.score?).clamp(-limits::MAGNITUDE, limits::MAGNITUDE))
    }

    /// The finished runs of some phases. A catastrophic score counts as the worst ordinary one,
    /// so that it cannot swamp a least-squares fit, and a failed run as a little worse still.
    pub fn outcomes(&self, phases: &[Phase]) -> Vec<Outcome<'_>> {
        let runs = self.runs.iter().map(Arc::as_ref);
        let runs = runs.filter(|run| phases.contains(&run.phase) && run.state.is_finished());
        let mut gains: Vec<f64> = runs.clone().filter_map(|run| self.gain(run)).collect();
        gains.sort_by(f64::total_cmp);
        let worst = worst_ordinary(&gains);
        let range = gains.last().map_or(0.0, |best| best - worst);
        let failed = worst - if range > 0.0 { 0.1 * range } else { 1.0 };
        let gain = |run| self.gain(run).map_or(failed, |gain| gain.max(worst));
        runs.map(|run| Outcome { run, gain: gain(run) }).collect()
    }
}

fn worst_ordinary(sorted: &[f64]) -> f64 {
    let Some(&least) = sorted.first() else { return 0.0 };
    if sorted.len() < 8 {
        return least;
    }
    let tail = (sorted.len() / 10).max(1);
    let (low, high) = (sorted[tail], sorted[sorted.len() - 1 - tail]);
    let fence = if high > low { low - OUTLIER_RANGES * (high - low) } else { least };
    sorted[sorted.partition_point(|&gain| gain < fence)]
}
