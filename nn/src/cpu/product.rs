//! The register-blocked matrix product that does nearly all of a network's arithmetic.
//!
//! A tile of the result stays in vector registers while its sums run, and the bias, the ReLU or its
//! mask is applied before the one store. Each sum runs in order, so AVX2 and AVX-512 agree exactly.

#![allow(unsafe_code, reason = "bounds are checked once for a product, not for each of its loads")]

use pulp::{Simd, WithSimd};

use crate::batch::LINE;

/// `result = finish(left · right)`, where `left` is `rows`×`depth` and `right` is `depth`×`columns`.
pub(super) struct Product<'a> {
    pub rows: usize,
    pub depth: usize,
    /// At least [`LINE`].
    pub columns: usize,
    /// Read one entry at a time, so either way round will do.
    pub left: &'a [f32],
    pub left_row_stride: usize,
    pub left_depth_stride: usize,
    pub right: &'a [f32],
    pub right_stride: usize,
    pub result: &'a mut [f32],
    pub result_stride: usize,
    pub finish: Finish<'a>,
}

/// What happens to a sum before it is stored.
#[derive(Clone, Copy)]
pub(super) enum Finish<'a> {
    Nothing,
    /// Adds each row's bias.
    Bias(&'a [f32]),
    /// Adds each row's bias, then takes the positive part.
    BiasRelu(&'a [f32]),
    /// Zeroes it where this matrix, laid out like the result, is not positive: ReLU's derivative.
    Mask(&'a [f32]),
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        if self.rows == 0 || self.depth == 0 || self.columns == 0 {
            return;
        }
        self.check_bounds();
        let lanes = S::F32_LANES;
        let mut column = 0;
        // A tile's sums, one row of `right` and one entry of `left` have to fit in the registers.
        // SAFETY: the bounds are checked, and each panel ends at or before `columns`.
        unsafe {
            if lanes == 1 {
                self.panels::<S, 4, 8>(simd, &mut column);
            } else if S::REGISTER_COUNT >= 32 {
                self.panels::<S, 6, 4>(simd, &mut column);
                self.panels::<S, 8, 2>(simd, &mut column);
            } else {
                self.panels::<S, 6, 2>(simd, &mut column);
            }
            while column < self.columns {
                // A ragged end overlaps the panel before it, and stores the same values again.
                column = column.min(self.columns - lanes);
                self.panels::<S, 8, 1>(simd, &mut column);
            }
        }
    }
}

impl Product<'_> {
    #[inline(always)]
    fn check_bounds(&self) {
        let (last_row, last_step) = (self.rows - 1, self.depth - 1);
        let result_len = last_row * self.result_stride + self.columns;
        assert!(self.columns >= LINE);
        assert!(
            last_row * self.left_row_stride + last_step * self.left_depth_stride < self.left.len()
        );
        assert!(last_step * self.right_stride + self.columns <= self.right.len());
        assert!(result_len <= self.result.len());
        match self.finish {
            Finish::Nothing => {}
            Finish::Bias(biases) | Finish::BiasRelu(biases) => assert!(self.rows <= biases.len()),
            Finish::Mask(mask) => assert!(result_len <= mask.len()),
        }
    }

    /// Fills as many panels of `VECTORS` vectors as fit from `column` on, and moves `column` past them.
    ///
    /// # Safety
    /// `check_bounds` has passed.
    #[inline(always)]
    unsafe fn panels<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        column: &mut usize,
    ) {
        let width = VECTORS * S::F32_LANES;
        while *column + width <= self.columns {
            let mut row = 0;
            // SAFETY: the panel ends at or before `columns`.
            unsafe {
                self.tiles::<S, ROWS, VECTORS>(simd, &mut row, *column);
                if ROWS > 4 {
                    self.tiles::<S, 4, VECTORS>(simd, &mut row, *column);
                }
                self.tiles::<S, 2, VECTORS>(simd, &mut row, *column);
                self.tiles::<S, 1, VECTORS>(simd, &mut row, *column);
            }
            *column += width;
        }
    }

    /// Fills as many tiles of `ROWS` rows as fit from `row` on, and moves `row` past them.
    ///
    /// # Safety
    /// `check_bounds` has passed, and `VECTORS` vectors from `column` end at or before `columns`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the indices also address the operands")]
    unsafe fn tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        row: &mut usize,
        column: usize,
    ) {
        let zero = simd.splat_f32s(0.0);
        while *row + ROWS <= self.rows {
            // SAFETY: every row is below `rows`, every step below `depth` and every vector inside
            // `columns`, which are the ranges that `check_bounds` covers.
            unsafe {
                let mut sums = [[zero; VECTORS]; ROWS];
                if let Finish::Bias(biases) | Finish::BiasRelu(biases) = self.finish {
                    for r in 0..ROWS {
                        sums[r] = [simd.splat_f32s(*biases.get_unchecked(*row + r)); VECTORS];
                    }
                }

                let left = self.left.as_ptr().add(*row * self.left_row_stride);
                let right = self.right.as_ptr().add(column);
                for step in 0..self.depth {
                    let left = left.add(step * self.left_depth_stride);
                    let right: [S::f32s; VECTORS] = load(right.add(step * self.right_stride));
                    for r in 0..ROWS {
                        let entry = simd.splat_f32s(*left.add(r * self.left_row_stride));
                        for v in 0..VECTORS {
                            sums[r][v] = simd.mul_add_e_f32s(entry, right[v], sums[r][v]);
                        }
                    }
                }

                let start = *row * self.result_stride + column;
                match self.finish {
                    Finish::Nothing | Finish::Bias(_) => {}
                    Finish::BiasRelu(_) => {
                        for sum in sums.as_flattened_mut() {
                            *sum = simd.max_f32s(zero, *sum);
                        }
                    }
                    Finish::Mask(mask) => {
                        for r in 0..ROWS {
                            let mask: [S::f32s; VECTORS] =
                                load(mask.as_ptr().add(start + r * self.result_stride));
                            for v in 0..VECTORS {
                                let active = simd.greater_than_f32s(mask[v], zero);
                                sums[r][v] = simd.select_f32s(active, sums[r][v], zero);
                            }
                        }
                    }
                }
                for r in 0..ROWS {
                    let result = self.result.as_mut_ptr().add(start + r * self.result_stride);
                    for v in 0..VECTORS {
                        result.cast::<S::f32s>().add(v).write_unaligned(sums[r][v]);
                    }
                }
            }
            *row += ROWS;
        }
    }
}

/// # Safety
/// `N` vectors from `address` are readable.
#[inline(always)]
unsafe fn load<Vector: bytemuck::Pod, const N: usize>(address: *const f32) -> [Vector; N] {
    let mut vectors = [Vector::zeroed(); N];
    for (index, vector) in vectors.iter_mut().enumerate() {
        // SAFETY: the caller's promise; any bits are a valid `Pod`.
        *vector = unsafe { address.cast::<Vector>().add(index).read_unaligned() };
    }
    vectors
}
