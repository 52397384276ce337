//! An entry's test result: its mean and IQM, with bootstrap intervals.

use dacd_client::Direction;
use dacd_models::{stats, stream};
use serde::Serialize;
use uuid::Uuid;

use super::Record;

/// With fewer test runs, a bootstrap has next to nothing to draw from.
pub const FEWEST_RUNS: usize = 3;
/// A bootstrap draws about this many scores at most, so that a huge confirmation is quick too.
const MOST_DRAWS: usize = 20_000_000;
const FEWEST_RESAMPLES: usize = 1000;

/// A figure, and how sure it is.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Interval {
    /// The figure.
    pub value: f64,
    /// Its 95% percentile bootstrap interval, if there are enough runs for one.
    pub ci: Option<[f64; 2]>,
}

/// Two summaries of test scores, or of a lead in them.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Scores {
    /// The mean, in which each tuning seed weighs the same.
    pub mean: Interval,
    /// The interquartile mean of all test runs.
    pub iqm: Interval,
}

/// The mean and the IQM of an entry's test runs, and of resamples of them.
pub struct Bootstrap {
    observed: [f64; 2],
    resampled: Vec<[f64; 2]>,
}

impl Bootstrap {
    /// Draws the studies, and then the test runs of each. `None` if none has a test result.
    pub fn of(studies: &[Record]) -> Option<Self> {
        let groups = studies.iter().map(|record| record.test_scores.clone());
        let groups: Vec<_> = groups.filter(|scores| !scores.is_empty()).collect();
        let runs: usize = groups.iter().map(Vec::len).sum();
        let count = MOST_DRAWS.checked_div(runs)?.clamp(FEWEST_RESAMPLES, stats::RESAMPLES);
        // Seeded by name: entries are drawn independently, and their order changes no interval.
        let name = Uuid::new_v5(&Uuid::NAMESPACE_OID, studies[0].spec.name.as_bytes());
        let mut random = stream(name.as_u64_pair().0, 0);
        let resampled = (0..if runs < FEWEST_RUNS { 0 } else { count })
            .map(|_| summaries(&stats::resample_groups(&groups, true, &mut random)));
        Some(Self { resampled: resampled.collect(), observed: summaries(&groups) })
    }

    pub fn scores(&self) -> Scores {
        let [mean, iqm] = [0, 1].map(|which| {
            let draws: Vec<_> = self.resampled.iter().map(|draw| draw[which]).collect();
            let ci = (!draws.is_empty()).then(|| stats::percentile_interval(&draws));
            Interval { value: self.observed[which], ci }
        });
        Scores { mean, iqm }
    }

    pub fn lead_over(&self, other: &Self, direction: Direction) -> Scores {
        let lead = |(own, others): (&[f64; 2], &[f64; 2])| {
            [0, 1].map(|which| direction.orient(own[which]) - direction.orient(others[which]))
        };
        let resampled = self.resampled.iter().zip(&other.resampled).map(lead).collect();
        Self { observed: lead((&self.observed, &other.observed)), resampled }.scores()
    }
}

fn summaries(groups: &[Vec<f64>]) -> [f64; 2] {
    let means: Vec<_> = groups.iter().map(|scores| stats::mean(scores)).collect();
    [stats::mean(&means), stats::iqm(&groups.concat())]
}
