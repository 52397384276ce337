//! A Gaussian process of main effects and their products, for a few noisy runs of many parameters.
//!
//! So few runs leave it open which parameters matter. So predictions are averaged over draws of the
//! hyperparameters, under a prior by which most matter little and one or two a lot.

mod chain;
mod kernel;

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use self::chain::Hyper;
use self::kernel::{Column, LENGTHS, Shape};
use crate::{Prediction, Random, stats};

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

/// The observations, as the likelihood needs them.
struct Data {
    /// For each coordinate, a column for each length.
    columns: Vec<[Column; LENGTHS.len()]>,
    means: Vec<f64>,
    counts: Vec<f64>,
    /// The sum of squares within the points' repeats.
    scatter: f64,
}

impl Data {
    fn new<'a>(factors: &[Factor], rows: impl Iterator<Item = &'a Observed> + Clone) -> Self {
        let places = |index: usize| rows.clone().map(move |row| row.point[index]);
        let columns = factors.iter().enumerate().map(|(index, &factor)| {
            LENGTHS.map(|length| Column::new(Shape::new(factor, length), places(index)))
        });
        let scatter =
            |row: &Observed| stats::variance(&row.targets) * (row.targets.len() - 1) as f64;
        Self {
            columns: columns.collect(),
            means: rows.clone().map(|row| stats::mean(&row.targets)).collect(),
            counts: rows.clone().map(|row| row.targets.len() as f64).collect(),
            scatter: rows.clone().map(scatter).sum(),
        }
    }

    /// Writes the kernel's product between each point and those up to it, point after point.
    fn products(&self, hyper: &Hyper, products: &mut Vec<f64>) {
        products.clear();
        for row in 0..self.means.len() {
            let start = products.len();
            products.resize(start + row + 1, 1.0);
            for (columns, effect) in self.columns.iter().zip(&hyper.effects) {
                let column = &columns[effect.length];
                let terms = column.terms(hyper.mixing * effect.variance, column.at(row));
                products[start..].iter_mut().zip(terms).for_each(|(all, term)| *all *= term);
            }
        }
    }

    /// Writes the upper triangle of the observations' covariance.
    fn covariance(&self, hyper: &Hyper, mut products: &[f64], matrix: &mut Mat<f64>) {
        for (row, count) in self.counts.iter().enumerate() {
            let own = products.split_off(..=row).expect("there is a product for each pair");
            let column = matrix.col_as_slice_mut(row);
            column.iter_mut().zip(own).for_each(|(out, &product)| *out = hyper.covariance(product));
            column[row] += hyper.noise / count;
        }
    }

    fn targets(&self) -> Mat<f64> {
        Mat::from_fn(self.means.len(), 1, |row, _| self.means[row])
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
        let mut data = Data::new(factors, observed.iter());
        let draws = chain::draw(&data, random);
        if !assumed.is_empty() {
            data = Data::new(factors, observed.iter().chain(assumed));
        }
        Self::given(data, draws)
    }

    /// The process on at least one other point, with the hyperparameters that it has now.
    pub fn refitted(&self, factors: &[Factor], observed: &[Observed]) -> Self {
        let draws = self.members.iter().map(|member| member.hyper.clone()).collect();
        Self::given(Data::new(factors, observed.iter()), draws)
    }

    fn given(data: Data, draws: Vec<Hyper>) -> Self {
        let (rows, mut products) = (data.means.len(), Vec::new());
        let member = |mut hyper: Hyper| {
            let mut matrix = Mat::zeros(rows, rows);
            data.products(&hyper, &mut products);
            // Rounding can make a huge kernel with little noise indefinite.
            let factor = loop {
                data.covariance(&hyper, &products, &mut matrix);
                match matrix.llt(Side::Upper) {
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

    /// The belief at each point.
    pub fn predict(&self, points: &[Vec<f64>]) -> Vec<Prediction> {
        // The first two moments, summed over the members.
        let mut moments = vec![[0.0; 2]; points.len()];
        for Member { hyper, lower, weights } in &self.members {
            let mut cross = Mat::full(lower.nrows(), points.len(), 1.0);
            let mut priors = Vec::with_capacity(points.len());
            for (index, point) in points.iter().enumerate() {
                let (products, mut own) = (cross.col_as_slice_mut(index), 1.0);
                for (axis, (effect, &place)) in hyper.effects.iter().zip(point).enumerate() {
                    let column = &self.data.columns[axis][effect.length];
                    let (here, weight) = (column.shape.see(place), hyper.mixing * effect.variance);
                    products.iter_mut().zip(column.terms(weight, here)).for_each(|(p, t)| *p *= t);
                    own *= column.shape.term(weight, here, here);
                }
                products.iter_mut().for_each(|product| *product = hyper.covariance(*product));
                let mean: f64 = cross.col(index).transpose() * weights.col(0);
                priors.push((mean, hyper.covariance(own)));
            }
            lower.solve_lower_triangular_in_place(&mut cross);
            for (([first, second], (mean, prior)), explained) in
                moments.iter_mut().zip(priors).zip(cross.col_iter())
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
