//! Sums over the samples: the gradients of biases.

use pulp::{Simd, WithSimd};

use super::matrix::Matrix;

/// `result[j]` = the sum of column `j` of `source`, padding included.
pub(super) struct ColumnSums<'a> {
    pub source: Matrix<&'a [f32]>,
    pub result: &'a mut [f32],
}

impl WithSimd for ColumnSums<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Matrix { values, rows, stride, .. } = self.source;
        let (values, stride) = (S::as_simd_f32s(&values[..rows * stride]).0, stride / S::F32_LANES);
        let results = &mut S::as_mut_simd_f32s(self.result).0.iter_mut();
        for (column, result) in (0..stride).zip(results) {
            // Four sums take turns, so that none waits for its last addition.
            let [mut a, mut b, mut c, mut d] = [simd.splat_f32s(0.0); 4];
            for row in values.chunks_exact(stride) {
                [a, b, c, d] = [b, c, d, simd.add_f32s(a, row[column])];
            }
            *result = simd.add_f32s(simd.add_f32s(a, b), simd.add_f32s(c, d));
        }
    }
}
