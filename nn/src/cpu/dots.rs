//! Sums along the samples: the gradients of biases, and of layers too narrow for the product kernel.

use pulp::{Simd, WithSimd};

use crate::batch::{Batch, LINE};

/// `result[i·right.features() + j]` = row `i` of `left` · row `j` of `right`, whose padding is zero.
pub(super) struct Dots<'a> {
    pub left: &'a Batch,
    pub right: &'a Batch,
    pub result: &'a mut [f32],
}

impl WithSimd for Dots<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let outputs = self.right.features();
        for (j, right) in lines(self.right).enumerate() {
            for (i, left) in lines(self.left).enumerate() {
                let mut sums = [simd.splat_f32s(0.0); LINE];
                for (left, right) in left.iter().zip(right) {
                    let pairs = S::as_simd_f32s(left).0.iter().zip(S::as_simd_f32s(right).0);
                    for (sum, (&a, &b)) in sums.iter_mut().zip(pairs) {
                        *sum = simd.mul_add_e_f32s(a, b, *sum);
                    }
                }
                self.result[i * outputs + j] = total(simd, sums);
            }
        }
    }
}

/// `result[j]` = the sum of row `j` of `source`, whose padding is zero.
pub(super) struct RowSums<'a> {
    pub source: &'a Batch,
    pub result: &'a mut [f32],
}

impl WithSimd for RowSums<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for (result, row) in self.result.iter_mut().zip(lines(self.source)) {
            let mut sums = [simd.splat_f32s(0.0); LINE];
            for line in row {
                for (sum, &a) in sums.iter_mut().zip(S::as_simd_f32s(line).0) {
                    *sum = simd.add_f32s(*sum, a);
                }
            }
            *result = total(simd, sums);
        }
    }
}

/// Each row as whole cache lines.
#[inline(always)]
fn lines(batch: &Batch) -> impl Iterator<Item = &[[f32; LINE]]> {
    let (values, stride, samples) = (batch.raw(), batch.stride(), batch.padded_samples());
    (0..batch.features()).map(move |row| values[row * stride..][..samples].as_chunks().0)
}

/// Adds up one line's worth of partial sums by halving, so that the order is the same at every
/// vector width.
#[inline(always)]
fn total<S: Simd>(simd: S, mut sums: [S::f32s; LINE]) -> f32 {
    let mut vectors = LINE / S::F32_LANES;
    while vectors > 1 {
        vectors /= 2;
        for index in 0..vectors {
            sums[index] = simd.add_f32s(sums[index], sums[index + vectors]);
        }
    }
    simd.reduce_sum_f32s(sums[0])
}
