//! Each arm's value in each leaf. A node starts from its parent's belief and moves towards its own
//! data as a Kalman filter would, so a deep tree smooths as much as the noise calls for.

use super::partition::{Grown, Tally};

/// A node's estimate of the noise counts its parent's as at least this many observations.
const LEAST_NOISE_PRIOR: f64 = 4.0;

/// A squared surprise is clear as far as it exceeds this many squared standard errors.
const CLEAR_SURPRISE: f64 = 6.0;

/// How far a node's true values are expected to lie from its parent's.
#[derive(Debug, Clone, Copy)]
pub struct Smoothing {
    /// How many observations it takes to outweigh the parent, where a node has half of its cells.
    strength: f64,
    /// Whether halving a small node changes values as much as halving the root does. If not, the
    /// variance of the change is in proportion to the cells left behind, as in Brownian motion.
    is_rough: bool,
}

impl Smoothing {
    /// Those that validation chooses from.
    pub(super) const ALL: [Self; 11] = {
        const fn rough(strength: f64) -> Smoothing {
            Smoothing { strength, is_rough: true }
        }
        const fn smooth(strength: f64) -> Smoothing {
            Smoothing { strength, is_rough: false }
        }
        [
            smooth(16384.0),
            smooth(2048.0),
            smooth(256.0),
            smooth(64.0),
            smooth(16.0),
            smooth(2.0),
            rough(256.0),
            rough(64.0),
            rough(16.0),
            rough(4.0),
            rough(0.5),
        ]
    };
}

/// For each leaf and arm, `mean + sds · sd`.
pub(super) fn leaf_values(tree: &Grown, arms: usize, smoothing: Smoothing, sds: f64) -> Vec<f32> {
    let nodes = tree.tallies.len() / arms;
    let tallies = |node: usize| &tree.tallies[node * arms..][..arms];
    let mut all = Tally::default();
    tallies(0).iter().for_each(|&tally| all.add(tally));
    let spread = ((all.squares - all.explained()) / all.count.max(1.0)).max(f64::MIN_POSITIVE);
    let Smoothing { strength, is_rough } = smoothing;

    // Each entry holds the parent's figures until its node's turn comes.
    let mut noises = vec![spread; nodes];
    let mut beliefs = vec![[all.sum / all.count.max(1.0), spread]; nodes * arms];
    let mut values = Vec::with_capacity(tree.partition.leaves() * arms);
    for node in 0..nodes {
        let errors: f64 = tallies(node).iter().map(|t| t.squares - t.explained()).sum();
        let freedom: f64 = tallies(node).iter().map(|t| (t.count - 1.0).max(0.0)).sum();
        let prior = strength.max(LEAST_NOISE_PRIOR);
        let noise = (errors.max(0.0) + prior * noises[node]) / (freedom + prior);
        let own = node * arms..(node + 1) * arms;
        for ([mean, variance], tally) in beliefs[own.clone()].iter_mut().zip(tallies(node)) {
            if tally.count > 0.0 {
                let (surprise, own_noise) = (
                    tally.sum / tally.count - *mean,
                    (tally.squares - tally.explained()) / tally.count,
                );
                // Most changes are small and a few are large, so a clear surprise is believed.
                let doubt = CLEAR_SURPRISE * noise.max(own_noise) / tally.count;
                *variance = variance.max(surprise * surprise - doubt);
                let gain = *variance / (*variance + noise / tally.count);
                *mean += gain * surprise;
                *variance *= 1.0 - gain;
            }
        }
        let Some(children) = tree.partition.children(node) else {
            let bound = |&[mean, variance]: &[f64; 2]| (mean + sds * variance.sqrt()) as f32;
            values.extend(beliefs[own].iter().map(bound));
            continue;
        };
        for child in children {
            noises[child] = noise;
            beliefs.copy_within(own.clone(), child * arms);
            let [root, parent, kept] = [0, node, child].map(|node| tree.sizes[node] as f64);
            let drift =
                2.0 * (parent - kept) / if is_rough { parent } else { root } * spread / strength;
            beliefs[child * arms..][..arms].iter_mut().for_each(|[_, variance]| *variance += drift);
        }
    }
    values
}
