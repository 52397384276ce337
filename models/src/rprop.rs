//! The climb that fits models' log hyperparameters.

/// Steps of the climb. Predictions have stopped changing well before the last.
const STEPS: usize = 20;

/// Climbs from `logs` to the most probable values within `range`, under normal `priors` of a mean and
/// a standard deviation each. Resilient propagation needs only the signs of the log likelihood's gradient, and no line search.
pub(crate) fn most_probable(
    mut logs: Vec<f64>,
    priors: &[(f64, f64)],
    range: (f64, f64),
    mut gradient: impl FnMut(&[f64]) -> Vec<f64>,
) -> Vec<f64> {
    let mut steps = vec![0.5f64; logs.len()];
    let mut last = vec![0.0; logs.len()];
    for _ in 0..STEPS {
        for (index, slope) in gradient(&logs).into_iter().enumerate() {
            let (mean, sd) = priors[index];
            let sign = (slope - (logs[index] - mean) / (sd * sd)).signum();
            let turned = sign * last[index] < 0.0;
            steps[index] = (steps[index] * if turned { 0.5 } else { 1.2 }).min(1.5);
            last[index] = if turned { 0.0 } else { sign };
            logs[index] = (logs[index] + sign * steps[index]).clamp(range.0, range.1);
        }
    }
    logs
}
