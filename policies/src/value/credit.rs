//! Tests of what an action affects. They use only actions that were drawn at random, and models
//! that did not see the run, so neither a good policy's habits nor overfitting pass for an effect.

use dacd_models::{ArmData, Random};

use super::advantage::most_leaves;
use super::transitions::Transitions;

/// How far predicted differences between levels were borne out.
#[derive(Default)]
pub(super) struct Effect {
    /// For each experiment its step, the drawn level's predicted lead over the mean level, and its
    /// target's lead over that mean's prediction.
    trials: Vec<(usize, f64, f64)>,
}

impl Effect {
    /// From each experiment's step, predicted values, drawn level and target.
    pub fn of<'a>(trials: impl Iterator<Item = (usize, &'a [f32], u8, f64)>) -> Self {
        let lead = |(step, values, level, target): (usize, &[f32], u8, f64)| {
            let mean = f64::from(values.iter().sum::<f32>()) / values.len() as f64;
            (step, f64::from(values[usize::from(level)]) - mean, target - mean)
        };
        Self { trials: trials.map(lead).collect() }
    }

    /// The effect of all parameters on a target.
    pub fn on(data: &Transitions, targets: &[f64], random: &mut Random) -> Self {
        let mut effect = Self::default();
        for (trials, &levels) in
            data.experiments.iter().zip(&data.levels).filter(|(t, _)| !t.is_empty())
        {
            let observations: Vec<_> = trials
                .iter()
                .map(|&(step, level)| data.observe(step, level, targets[step]))
                .collect();
            let arms = ArmData::new(
                &data.columns,
                &data.features,
                levels,
                most_leaves(data),
                &observations,
            );
            let validation = arms.validate(random);
            let trial = |(row, &(step, level)): (usize, &(usize, u8))| {
                (step, validation.values(row), level, targets[step])
            };
            effect.trials.extend(Self::of(trials.iter().enumerate().map(trial)).trials);
        }
        effect
    }

    /// The same predictions, held against another target that is about zero on average.
    pub fn against(&self, targets: &[f64]) -> Self {
        Self {
            trials: self
                .trials
                .iter()
                .map(|&(step, lead, _)| (step, lead, targets[step]))
                .collect(),
        }
    }

    /// The covariance of prediction and outcome, which is about the variance that levels cause.
    pub fn size(&self) -> f64 {
        self.trials.iter().map(|trial| trial.1 * trial.2).sum::<f64>()
            / self.trials.len().max(1) as f64
    }

    /// That covariance in standard errors.
    pub fn statistic(&self) -> f64 {
        let squares: f64 = self.trials.iter().map(|trial| (trial.1 * trial.2).powi(2)).sum();
        if squares > 0.0 { self.size() * self.trials.len() as f64 / squares.sqrt() } else { 0.0 }
    }
}
