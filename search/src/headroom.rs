//! Whether a static search has anything left to find.

use dacd_models::Random;
use dacd_models::anova::{Anova, Observed};
use dacd_models::stats::{self, Standard};
use dacd_study::{History, Phase};

use crate::cube::{Cube, Point};

/// The Gaussian process's cost is cubic, so it sees only the latest runs.
const MOST_RUNS: usize = 200;
/// Configurations drawn from the bounds, to look for room beside those tried.
const DRAWS: usize = 256;
/// A lead below this share of the noise would take far more runs to find than a search has.
const NEGLIGIBLE: f64 = 0.35;
/// Where there is next to no noise, this share of the scores' spread stands in for it.
const LEAST_NOISE: f64 = 0.05;

/// Whether no configuration could plausibly be better than the best known by enough to matter.
pub fn is_exhausted(history: &History, random: &mut Random) -> bool {
    let outcomes = history.outcomes(&[Phase::Search]);
    let latest = &outcomes[outcomes.len().saturating_sub(MOST_RUNS)..];
    if latest.iter().all(|outcome| outcome.run.score.is_none()) {
        return false;
    }
    let gains = stats::compress_low_tail(&latest.iter().map(|o| o.gain).collect::<Vec<_>>());
    // Scores that are all alike show nothing: the good region may be yet to be hit.
    if gains.iter().all(|&gain| gain == gains[0]) {
        return false;
    }
    let (cube, standard) = (Cube::of(history), Standard::of(&gains));
    let mut points: Vec<_> = latest.iter().map(|o| cube.encode(&o.run.config)).collect();
    let observe = |(point, &gain): (&Point, _)| Observed {
        point: point.clone(),
        targets: vec![standard.score(gain)],
    };
    let observed: Vec<_> = points.iter().zip(&gains).map(observe).collect();
    let model = Anova::fit(&cube.factors(), &observed, &[], random);
    points.extend((0..DRAWS).map(|_| cube.uniform(random)));
    let beliefs = model.predict(&points);
    let best = beliefs[..gains.len()].iter().map(|belief| belief.mean).fold(f64::MIN, f64::max);
    let hope = beliefs.iter().map(|belief| belief.mean + belief.sd).fold(f64::MIN, f64::max);
    hope - best < NEGLIGIBLE * model.noise().max(LEAST_NOISE)
}
