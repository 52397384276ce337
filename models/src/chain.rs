//! The expected total reward from each state of a Markov chain, given moves that were observed.

use faer::Mat;
use faer::linalg::solvers::Solve;

/// One observed move.
#[derive(Debug, Clone, Copy)]
pub struct Move {
    /// The state it left.
    pub from: usize,
    /// The state it reached; none if the episode ended.
    pub to: Option<usize>,
    /// What it earned.
    pub reward: f64,
    /// How much it counts, above 0.
    pub weight: f64,
}

/// The undiscounted values at which temporal-difference learning would settle, found by solving
/// for them, so long episodes cost no more than short ones. The moves must be whole episodes.
pub fn chain_values(states: usize, moves: impl IntoIterator<Item = Move>) -> Vec<f64> {
    let (mut flows, mut rewards) = (Mat::<f64>::zeros(states, states), Mat::zeros(states, 1));
    for Move { from, to, reward, weight } in moves {
        rewards[(from, 0)] += weight * reward;
        flows[(from, from)] += weight;
        if let Some(to) = to {
            flows[(from, to)] -= weight;
        }
    }
    // A state that was never visited is worth nothing.
    for state in 0..states {
        if flows[(state, state)] == 0.0 {
            flows[(state, state)] = 1.0;
        }
    }
    flows.partial_piv_lu().solve(&rewards).col_as_slice(0).to_vec()
}
