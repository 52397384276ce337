//! Dot products of rows. They give a network's few outputs feature by feature, where the product
//! kernel would leave most of its lanes idle.

#![allow(unsafe_code, reason = "bounds are checked once for a matrix, not for each of its loads")]

use pulp::{Simd, WithSimd};

use super::lanes::interleave;
use super::matrix::{Matrix, load};
use crate::batch::LINE;

/// `result[i][j]` = `biases[i]` + row `i` of `left` · row `j` of `right`.
pub(super) struct Dots<'a> {
    pub left: Matrix<&'a [f32]>,
    /// Has room for a row for each column of `result`'s padding too.
    pub right: Matrix<&'a [f32]>,
    pub biases: Option<&'a [f32]>,
    pub result: Matrix<&'a mut [f32]>,
}

impl WithSimd for Dots<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match S::F32_LANES {
            16 => self.vectors::<S, 16, 1>(simd),
            8 => self.vectors::<S, 8, 2>(simd),
            4 => self.vectors::<S, 4, 4>(simd),
            _ => self.vectors::<S, 1, 16>(simd),
        }
    }
}

impl Dots<'_> {
    /// Works out one vector of `N` results at a time. A line is `PARTS` vectors.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the indices also address the operands")]
    fn vectors<S: Simd, const N: usize, const PARTS: usize>(self, simd: S) {
        let Self { left, right, biases, result } = self;
        assert!(N == S::F32_LANES && left.columns == right.columns);
        left.check_bounds();
        Matrix { rows: result.width(), ..right }.check_bounds();
        for j in (0..result.columns).step_by(N) {
            for i in 0..left.rows {
                let mut sums = [[simd.splat_f32s(0.0); N]; PARTS];
                for line in (0..left.columns).step_by(LINE) {
                    for part in 0..PARTS {
                        let column = line + part * N;
                        // SAFETY: the rows are checked, and the vectors end within their padding.
                        unsafe {
                            let a = load(left.values.as_ptr().add(i * left.stride + column));
                            let b = right.values.as_ptr().add(j * right.stride + column);
                            for n in 0..N {
                                let b = load(b.add(n * right.stride));
                                sums[part][n] = simd.mul_add_e_f32s(a, b, sums[part][n]);
                            }
                        }
                    }
                }
                let bias = simd.splat_f32s(biases.map_or(0.0, |biases| biases[i]));
                let totals = [simd.add_f32s(totals(simd, sums), bias)];
                result.values[i * result.stride + j..][..N]
                    .copy_from_slice(bytemuck::cast_slice(&totals));
            }
        }
    }
}

/// Adds up `N` lines of partial sums, each into one lane. It does so by halving, so that the order
/// is the same at every vector width.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "each index pairs two entries of one array")]
fn totals<S: Simd, const N: usize, const PARTS: usize>(
    simd: S,
    mut sums: [[S::f32s; N]; PARTS],
) -> S::f32s {
    for round in 1..=PARTS.ilog2() {
        let half = PARTS >> round;
        for part in 0..half {
            for n in 0..N {
                sums[part][n] = simd.add_f32s(sums[part][n], sums[part + half][n]);
            }
        }
    }
    let mut sums = sums[0];
    for round in 0..N.ilog2() {
        let half = N >> (round + 1);
        for n in 0..N / 2 {
            if n < half {
                let [low, high] = interleave(simd, sums[n], sums[n + half]);
                sums[n] = simd.add_f32s(low, high);
            }
        }
    }
    sums[0]
}
