//! The quantile curriculum: draws candidate goals from the density model, and picks one from a band of
//! their difficulty.

mod regions;
#[cfg(test)]
mod tests;

use dacd_envs::{Environment, Sizes};
use dacd_nn::{Batch, Network};
use rand::RngExt;
use rand::seq::IndexedRandom;
use regions::Regions;
use serde::{Deserialize, Serialize};

use crate::mdn::Mdn;
use crate::{Settings, Stream, Streams};

pub(crate) struct Curriculum {
    regions: Regions,
    rng: Stream,

    // Buffers, kept so that an episode's start allocates nothing.
    action: Vec<f32>,
    goals: Batch,
    candidates: Vec<Candidate>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Candidate {
    /// Its place among the drawn goals.
    index: usize,
    /// −log p.
    difficulty: f32,
    /// Uncertainty, learning progress and novelty.
    appeal: [f64; 3],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    regions: Regions,
    rng: Stream,
}

impl Curriculum {
    pub fn new(sizes: Sizes, settings: &Settings, rng: Stream) -> Self {
        Self {
            regions: Regions::new(sizes.goal),
            rng,
            action: vec![0.0; sizes.action],
            goals: Batch::new(sizes.goal, settings.samples),
            candidates: Vec::with_capacity(settings.samples),
        }
    }

    /// Writes the goal for an episode that starts in `state`, and returns its difficulty.
    pub fn choose<N: Network>(
        &mut self,
        mdn: &mut Mdn<N>,
        environment: &dyn Environment,
        settings: &Settings,
        state: &[f32],
        goal: &mut [f32],
    ) -> f32 {
        self.action.fill_with(|| self.rng.random_range(-1.0..1.0));
        mdn.condition(state, &self.action);

        self.candidates.clear();
        if !self.rng.random_bool(settings.uniform_share) {
            mdn.sample(&mut self.rng, &mut self.goals);
            for (index, log_density) in mdn.score(&self.goals).iter().enumerate() {
                self.goals.get_sample(index, goal);
                if log_density.is_finite() && environment.admits(goal) {
                    let appeal = self.regions.appeal(goal);
                    self.candidates.push(Candidate { index, difficulty: -log_density, appeal });
                }
            }
        }

        let band = band(&mut self.candidates, settings.q_lower, settings.q_upper);
        if let Some(chosen) =
            pick(band, [settings.beta1, settings.beta2, settings.beta3], &mut self.rng)
        {
            self.goals.get_sample(chosen.index, goal);
            return chosen.difficulty;
        }
        // Either it is a uniform goal's turn, or no candidate was usable.
        environment.uniform_goal(&mut self.rng, goal);
        self.goals.set_sample(0, &*goal);
        -mdn.score(&self.goals)[0]
    }

    pub fn save(&self) -> Saved {
        Saved { regions: self.regions.clone(), rng: self.rng.clone() }
    }

    pub fn load(&mut self, saved: Saved, streams: Streams) {
        self.regions = saved.regions;
        streams.settle(&mut self.rng, saved.rng);
    }

    /// Notes how an episode ended.
    pub fn record(&mut self, goal: &[f32], reached: bool) {
        self.regions.record(goal, reached);
    }
}

/// The candidates from the rank nearest to quantile `lower` to the one nearest to `upper`, where 0 is
/// the easiest and 1 the hardest. Empty only if there are no candidates.
fn band(candidates: &mut [Candidate], lower: f64, upper: f64) -> &[Candidate] {
    let Some(last) = candidates.len().checked_sub(1) else { return &[] };
    candidates
        .sort_unstable_by(|a, b| a.difficulty.total_cmp(&b.difficulty).then(a.index.cmp(&b.index)));
    let rank = |quantile: f64| (quantile * last as f64).round() as usize;
    &candidates[rank(lower)..=rank(upper)]
}

/// One candidate, with a chance in proportion to Σ β·appeal; uniform if that is 0 for all.
///
/// Each kind of appeal is divided by its sum over the band, so that equal βs have an equal say.
fn pick<'a>(band: &'a [Candidate], betas: [f64; 3], rng: &mut Stream) -> Option<&'a Candidate> {
    let totals =
        [0, 1, 2].map(|kind| band.iter().map(|candidate| candidate.appeal[kind]).sum::<f64>());
    // Drawing a kind by its β, then a candidate by that kind's appeal, gives those chances.
    let say = |&kind: &usize| if totals[kind] > 0.0 { betas[kind] } else { 0.0 };
    match weighted(&[0, 1, 2], say, rng) {
        Some(&kind) => weighted(band, |candidate| candidate.appeal[kind], rng),
        None => band.choose(rng),
    }
}

/// An item with a chance in proportion to its weight, or `None` if all weigh 0. Unlike `rand`'s
/// `choose_weighted`, it does not allocate.
fn weighted<'a, T>(items: &'a [T], weight: impl Fn(&T) -> f64, rng: &mut Stream) -> Option<&'a T> {
    let point = rng.random::<f64>() * items.iter().map(&weight).sum::<f64>();
    let mut passed = 0.0;
    items.iter().find(|item| {
        passed += weight(item);
        passed > point
    })
}
