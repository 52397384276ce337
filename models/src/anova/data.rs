//! The observations as the kernel sees them, and the loops over their pairs.
//!
//! Those loops are bound by division, so they run on the widest vectors that there are. They have no
//! sum across entries, so every instruction set gives the same bits.

use faer::Mat;

use super::chain::{Effect, Hyper};
use super::kernel::{Column, LENGTHS, Shape};
use super::{Factor, Observed};
use crate::stats;

const PAIRS: &str = "there is a product for each pair";

/// Runs a closure that is marked `#[inline(always)]` on the widest vectors. Only as an `FnOnce` is it
/// inlined into the function that may use them.
fn widest(work: impl FnOnce()) {
    pulp::Arch::new().dispatch(work);
}

pub(super) struct Data {
    /// For each coordinate, a column for each length.
    pub columns: Vec<[Column; LENGTHS.len()]>,
    pub means: Vec<f64>,
    pub counts: Vec<f64>,
    /// The sum of squares within the points' repeats.
    pub scatter: f64,
}

impl Data {
    pub fn new<'a>(factors: &[Factor], rows: impl Iterator<Item = &'a Observed> + Clone) -> Self {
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

    pub fn targets(&self) -> Mat<f64> {
        Mat::from_fn(self.means.len(), 1, |row, _| self.means[row])
    }

    /// A coordinate's column and weight under these hyperparameters.
    #[inline(always)]
    fn axis(&self, hyper: &Hyper, axis: usize) -> (&Column, f64) {
        let Effect { variance, length } = hyper.effects[axis];
        (&self.columns[axis][length], hyper.mixing * variance)
    }

    /// Writes the kernel's product between each point and those from it on, point after point.
    pub fn products(&self, hyper: &Hyper, products: &mut Vec<f64>) {
        let rows = self.means.len();
        products.clear();
        products.resize(rows * (rows + 1) / 2, 1.0);
        for axis in 0..self.columns.len() {
            let ((column, weight), mut rest) = (self.axis(hyper, axis), &mut products[..]);
            widest(
                #[inline(always)]
                || {
                    for row in 0..rows {
                        let own = rest.split_off_mut(..rows - row).expect(PAIRS);
                        for (all, term) in
                            own.iter_mut().zip(column.terms(weight, column.at(row), row))
                        {
                            *all *= term;
                        }
                    }
                },
            );
        }
    }

    /// Changes the products under one set of hyperparameters into those under another, which
    /// differs in one coordinate's effect.
    pub fn exchange(&self, axis: usize, hypers: [&Hyper; 2], mut products: &mut [f64]) {
        let (rows, [(old, was), (new, is)]) =
            (self.means.len(), hypers.map(|h| self.axis(h, axis)));
        widest(
            #[inline(always)]
            || {
                for row in 0..rows {
                    let own = products.split_off_mut(..rows - row).expect(PAIRS);
                    let terms =
                        old.terms(was, old.at(row), row).zip(new.terms(is, new.at(row), row));
                    for (all, (old, new)) in own.iter_mut().zip(terms) {
                        *all = *all * new / old;
                    }
                }
            },
        );
    }

    /// Writes the lower triangle of the observations' covariance.
    pub fn covariance(&self, hyper: &Hyper, mut products: &[f64], matrix: &mut Mat<f64>) {
        for (row, count) in self.counts.iter().enumerate() {
            let column = &mut matrix.col_as_slice_mut(row)[row..];
            let own = products.split_off(..column.len()).expect(PAIRS);
            column.iter_mut().zip(own).for_each(|(out, &product)| *out = hyper.covariance(product));
            column[0] += hyper.noise / count;
        }
    }

    /// A column for each of some other points, of its covariances with the observations; and each
    /// point's own variance.
    pub fn cross(&self, hyper: &Hyper, points: &[Vec<f64>]) -> (Mat<f64>, Vec<f64>) {
        let mut cross = Mat::full(self.means.len(), points.len(), 1.0);
        let mut variances = Vec::with_capacity(points.len());
        widest(
            #[inline(always)]
            || {
                for (index, point) in points.iter().enumerate() {
                    let (products, mut own) = (cross.col_as_slice_mut(index), 1.0);
                    for (axis, &place) in point.iter().enumerate() {
                        let (column, weight) = self.axis(hyper, axis);
                        let here = column.shape.see(place);
                        for (all, term) in products.iter_mut().zip(column.terms(weight, here, 0)) {
                            *all *= term;
                        }
                        own *= column.shape.term(weight, here, here);
                    }
                    products.iter_mut().for_each(|product| *product = hyper.covariance(*product));
                    variances.push(hyper.covariance(own));
                }
            },
        );
        (cross, variances)
    }
}
