//! A Gaussian process of main effects and their products, for a few noisy runs of many parameters.
//!
//! So few runs leave it open which parameters matter. So predictions are averaged over draws of the
//! hyperparameters, under a prior by which most matter little and one or two a lot.

mod chain;
mod data;
mod kernel;

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use self::chain::Hyper;
use self::data::Data;
use crate::{Random, stats};

/// What kind of coordinate a column is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Factor {
    /// A place in or near the unit interval.
    Ordered,
    /// One of this many labels.
    Unordered(f64),
}

/// A point, and what was observed there. A coordinate that is NaN is absent, and has no effect.
#[derive(Debug, Clone)]
pub struct Observed {
    /// The point.
    pub point: Vec<f64>,
    /// At least one observation, on a scale whose standard deviation is about 1.
    pub targets: Vec<f64>,
}

/// What the process believes about the noise-free value at a point.
#[derive(Debug, Clone, Copy)]
pub struct Prediction {
    /// The posterior mean.
    pub mean: f64,
    /// The posterior standard deviation.
    pub sd: f64,
}

/// Draws of the hyperparameters, for fitting several processes with the same ones.
pub struct Draws {
    factors: Vec<Factor>,
    hypers: Vec<Hyper>,
}

impl Draws {
    /// Learns them from at least one point.
    pub fn of(factors: &[Factor], observed: &[Observed], random: &mut Random) -> Self {
        let hypers = chain::draw(&Data::new(factors, observed.iter()), random);
        Self { factors: factors.into(), hypers }
    }

    /// The process on at least one point.
    pub fn given<'a>(&self, observed: impl Iterator<Item = &'a Observed> + Clone) -> Anova {
        Anova::given(Data::new(&self.factors, observed), self.hypers.clone())
    }
}

/// The process under one draw of the hyperparameters.
struct Member {
    hyper: Hyper,
    /// The covariance's Cholesky factor, and its inverse times the targets.
    lower: Mat<f64>,
    weights: Mat<f64>,
}

/// A fitted process. Its cost is cubic in the number of points, so callers keep to 200 or so.
pub struct Anova {
    data: Data,
    members: Vec<Member>,
}

impl Anova {
    /// Fits at least one point. `assumed` ones count too, but have no say in the hyperparameters.
    pub fn fit(
        factors: &[Factor],
        observed: &[Observed],
        assumed: &[Observed],
        random: &mut Random,
    ) -> Self {
        Draws::of(factors, observed, random).given(observed.iter().chain(assumed))
    }

    fn given(data: Data, draws: Vec<Hyper>) -> Self {
        let (rows, mut products) = (data.means.len(), Vec::new());
        let member = |mut hyper: Hyper| {
            let mut matrix = Mat::zeros(rows, rows);
            data.products(&hyper, &mut products);
            // Rounding can make a huge kernel with little noise indefinite.
            let factor = loop {
                data.covariance(&hyper, &products, &mut matrix);
                match matrix.llt(Side::Lower) {
                    Ok(factor) => break factor,
                    Err(_) if hyper.noise.is_finite() => hyper.noise *= 10.0,
                    Err(_) => return None,
                }
            };
            let weights = factor.solve(data.targets());
            Some(Member { hyper, lower: factor.L().to_owned(), weights })
        };
        let members = draws.into_iter().filter_map(member).collect();
        Self { data, members }
    }

    /// The standard deviation of an observation around the noise-free value.
    pub fn noise(&self) -> f64 {
        stats::mean(&self.members.iter().map(|member| member.hyper.noise).collect::<Vec<_>>())
            .sqrt()
    }

    /// The mean at each point, for half of what a whole belief costs.
    pub fn means(&self, points: &[Vec<f64>]) -> Vec<f64> {
        let mut sums = Mat::<f64>::zeros(points.len(), 1);
        for Member { hyper, weights, .. } in &self.members {
            sums += self.data.cross(hyper, points).0.transpose() * weights;
        }
        sums.col(0).iter().map(|sum| sum / self.members.len() as f64).collect()
    }

    /// The belief at each point.
    pub fn predict(&self, points: &[Vec<f64>]) -> Vec<Prediction> {
        // The first two moments, summed over the members.
        let mut moments = vec![[0.0; 2]; points.len()];
        for Member { hyper, lower, weights } in &self.members {
            let (mut cross, priors) = self.data.cross(hyper, points);
            let means: Vec<f64> =
                cross.col_iter().map(|c| c.transpose() * weights.col(0)).collect();
            lower.solve_lower_triangular_in_place(&mut cross);
            for (([first, second], (mean, prior)), explained) in
                moments.iter_mut().zip(means.into_iter().zip(priors)).zip(cross.col_iter())
            {
                *first += mean;
                *second += mean * mean + prior - explained.squared_norm_l2();
            }
        }
        let belief = |moments: [f64; 2]| {
            let [mean, square] = moments.map(|sum| sum / self.members.len() as f64);
            Prediction { mean, sd: (square - mean * mean).max(0.0).sqrt() }
        };
        moments.into_iter().map(belief).collect()
    }
}
