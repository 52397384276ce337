//! A run's scores over its steps, in brief.

use serde::{Deserialize, Serialize};

use crate::{Cost, limits};

/// Points kept of a run that has ended, and of one that trains, its latest aside.
const KEPT: [usize; 2] = [16, 48];

/// A few of a run's scores, each with its step, in order. The early ones lie closest.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Curve(Vec<(u64, f64)>);

impl Curve {
    /// Its steps and scores.
    pub fn points(&self) -> &[(u64, f64)] {
        &self.0
    }

    /// The step of its last score.
    pub fn end(&self) -> Option<u64> {
        self.0.last().map(|&(step, _)| step)
    }

    /// The score at a step, interpolated; `None` before its first and after its last.
    pub fn at(&self, step: u64) -> Option<f64> {
        let next = self.0.partition_point(|&(own, _)| own < step);
        let &(to, after) = self.0.get(next)?;
        if to == step {
            return Some(after);
        }
        let (from, before) = self.0[next.checked_sub(1)?];
        Some(before + (after - before) * ((step - from) as f64 / (to - from) as f64))
    }

    /// The point that would be missed least, the first and the `latest` aside.
    fn most_crowded(&self, latest: usize) -> usize {
        let root = |index: usize| (self.0[index].0 as f64).sqrt();
        let gap = |index: &usize| root(index + 1) - root(index - 1);
        (1..self.0.len() - latest).min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(1)
    }
}

/// The scores of a run that trains, with enough beside them to give its cost exactly.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trail {
    curve: Curve,
    /// The area under all its scores up to each point, those that were dropped included.
    areas: Vec<f64>,
}

impl Trail {
    /// Its scores so far.
    pub fn curve(&self) -> &Curve {
        &self.curve
    }

    /// Adds a score, unless it is not finite or its step has been passed.
    pub fn add(&mut self, step: u64, score: f64, cost: Cost) {
        if !score.is_finite() || self.curve.end() > Some(step) {
            return;
        }
        self.rewind(step);
        let score = score.clamp(-limits::MAGNITUDE, limits::MAGNITUDE);
        let last = self.curve.0.last().zip(self.areas.last());
        let area = |(&(from, before), area): (&(u64, f64), &f64)| {
            area + (step - from) as f64 * before.midpoint(score)
        };
        self.areas.push(last.map_or(0.0, area));
        self.curve.0.push((step, score));
        let latest = if let Cost::Last(count) = cost { count } else { 1 };
        if self.areas.len() > KEPT[1] + latest {
            let index = self.curve.most_crowded(latest);
            self.curve.0.remove(index);
            self.areas.remove(index);
        }
    }

    /// Forgets the scores from a step on.
    pub fn rewind(&mut self, step: u64) {
        let kept = self.curve.0.partition_point(|&(own, _)| own < step);
        self.curve.0.truncate(kept);
        self.areas.truncate(kept);
    }

    /// Adds the final score, at the run's `length`. If that is unknown it stands one interval after
    /// the last report, unless it repeats that.
    pub fn close(&mut self, score: f64, length: Option<u64>, cost: Cost) {
        let next = match self.curve.0[..] {
            [] => return,
            [.., (step, last)] if last == score && length.is_none_or(|end| step >= end) => return,
            [.., (before, _), (last, _)] => last.saturating_add(last - before),
            [(only, _)] => only.saturating_mul(2),
        };
        self.add(
            length.map_or(next, |length| length.max(self.curve.end().unwrap_or(0))),
            score,
            cost,
        );
    }

    /// What its scores amount to; `None` if the final score alone counts, or there are none.
    pub fn cost(&self, cost: Cost) -> Option<f64> {
        let (&(from, _), &(to, last)) = self.curve.0.first().zip(self.curve.0.last())?;
        match cost {
            Cost::Final => None,
            Cost::Auc if from == to => Some(last),
            Cost::Auc => Some(self.areas.last()? / (to - from) as f64),
            Cost::Last(count) => {
                let latest = self.curve.0.iter().rev().take(count);
                Some(latest.clone().map(|(_, score)| score).sum::<f64>() / latest.len() as f64)
            }
        }
    }

    /// What is kept once the run has ended.
    pub fn brief(&self) -> Curve {
        let mut curve = self.curve.clone();
        while curve.0.len() > KEPT[0] {
            curve.0.remove(curve.most_crowded(1));
        }
        curve.0.shrink_to_fit();
        curve
    }
}
