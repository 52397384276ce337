//! The register-blocked matrix product that does nearly all of a network's arithmetic.
//!
//! A tile of the result stays in vector registers while its sums run, and they skip every step at
//! which `left` is zero in all of the tile's rows. Each sum runs in order, and a skipped term would
//! have added nothing, so AVX2 and AVX-512 agree exactly while the numbers are finite.

#![allow(unsafe_code, reason = "bounds are checked once for a product, not for each of its loads")]

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::matrix::{Matrix, load};
use super::nonzeros::{self, Nonzeros};
use crate::batch::LINE;

/// `result = finish(left · right)`.
pub(super) struct Product<'a> {
    pub left: Matrix<&'a [f32]>,
    /// Whether to take the transpose of `left`.
    pub transposed: bool,
    pub right: Matrix<&'a [f32]>,
    pub result: Matrix<&'a mut [f32]>,
    pub finish: Finish<'a>,
    /// Room to work in.
    pub nonzeros: &'a mut Nonzeros,
}

/// What happens to a sum before it is stored.
#[derive(Clone, Copy)]
pub(super) enum Finish<'a> {
    Nothing,
    /// Adds each column's bias, then takes the positive part.
    BiasRelu(&'a [f32]),
    /// Zeroes it where this matrix, laid out like the result, is not positive: ReLU's derivative.
    Mask(&'a [f32]),
}

/// A part of `left`.
struct Block {
    rows: Range<usize>,
    steps: Range<usize>,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        self.check_bounds();
        let (rows, depth) = (self.result.rows, self.right.rows);
        // A network's few inputs and outputs are seldom zero. Narrow results have tall tiles, which
        // skip too little to repay a survey; less so on the way back, where whole samples can be zero.
        let fewest_vectors = if matches!(self.finish, Finish::Mask(_)) { 2 } else { 4 };
        if rows < LINE || depth < LINE || self.result.width() < fewest_vectors * S::F32_LANES {
            // SAFETY: the bounds are checked, and the block is the whole.
            return unsafe {
                self.add::<S, false>(simd, &Block { rows: 0..rows, steps: 0..depth })
            };
        }
        for rows in pieces(rows, nonzeros::ROWS) {
            for steps in pieces(depth, nonzeros::STEPS) {
                let block = Block { rows: rows.clone(), steps };
                let (down, across) = match self.transposed {
                    true => (&block.steps, &block.rows),
                    false => (&block.rows, &block.steps),
                };
                self.nonzeros.find(simd, self.left.part(down, across), self.transposed);
                // SAFETY: the bounds are checked, and the block lies within them and is surveyed.
                unsafe { self.add::<S, true>(simd, &block) };
            }
        }
    }
}

#[inline(always)]
fn pieces(len: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(most).map(move |start| start..len.min(start + most))
}

impl Product<'_> {
    #[inline(always)]
    fn check_bounds(&self) {
        let Self { left, right, result, .. } = self;
        assert!(left.size(self.transposed) == [result.rows, right.rows]);
        assert!(right.columns == result.columns);
        left.check_bounds();
        right.check_bounds();
        result.check_bounds();
        match self.finish {
            Finish::Nothing => {}
            Finish::BiasRelu(biases) => assert!(result.width() <= biases.len()),
            Finish::Mask(mask) => assert!(result.rows * result.stride <= mask.len()),
        }
    }

    /// Adds a block's terms to the result.
    ///
    /// # Safety
    /// `check_bounds` has passed, the block lies in `left`, and if `SPARSE`, `nonzeros` describes it.
    #[inline(always)]
    unsafe fn add<S: Simd, const SPARSE: bool>(&mut self, simd: S, block: &Block) {
        let column = &mut 0;
        // SAFETY: the caller's promise.
        unsafe {
            if S::F32_LANES == 1 {
                self.panels::<S, SPARSE, 2, 16>(simd, block, column);
            } else {
                // With nothing to skip, larger tiles take less setting up.
                if !SPARSE && S::REGISTER_COUNT >= 32 {
                    self.panels::<S, SPARSE, 4, 4>(simd, block, column);
                    self.panels::<S, SPARSE, 8, 2>(simd, block, column);
                }
                // Eight sums just keep the multipliers busy, and fewer rows skip more steps.
                self.panels::<S, SPARSE, 2, 4>(simd, block, column);
                self.panels::<S, SPARSE, 4, 2>(simd, block, column);
                self.panels::<S, SPARSE, 8, 1>(simd, block, column);
            }
        }
    }

    /// Works on as many panels of `VECTORS` vectors as fit from `column` on, and moves `column` past them.
    ///
    /// # Safety
    /// As for `add`.
    #[inline(always)]
    unsafe fn panels<S: Simd, const SPARSE: bool, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        block: &Block,
        column: &mut usize,
    ) {
        let width = VECTORS * S::F32_LANES;
        while *column + width <= self.result.width() {
            let row = &mut 0;
            // SAFETY: the panel ends within the padding.
            unsafe {
                self.tiles::<S, SPARSE, ROWS, VECTORS>(simd, block, row, *column);
                if ROWS > 4 {
                    self.tiles::<S, SPARSE, 4, VECTORS>(simd, block, row, *column);
                }
                if ROWS > 2 {
                    self.tiles::<S, SPARSE, 2, VECTORS>(simd, block, row, *column);
                }
                self.tiles::<S, SPARSE, 1, VECTORS>(simd, block, row, *column);
            }
            *column += width;
        }
    }

    /// Works on as many tiles of `ROWS` rows as fit from `row` on, and moves `row` past them.
    ///
    /// # Safety
    /// As for `add`, and `VECTORS` vectors from `column` end within the result's padding.
    #[inline(always)]
    unsafe fn tiles<S: Simd, const SPARSE: bool, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        block: &Block,
        row: &mut usize,
        column: usize,
    ) {
        while *row + ROWS <= block.rows.len() {
            let rows = std::array::from_fn(|r| *row + r);
            // SAFETY: the rows and steps are the block's.
            unsafe {
                if SPARSE {
                    let (rows, steps) = self.nonzeros.tile(rows);
                    self.tile::<S, ROWS, VECTORS>(simd, block, rows, steps, column);
                } else {
                    self.tile::<S, ROWS, VECTORS>(simd, block, rows, 0..block.steps.len(), column);
                }
            }
            *row += ROWS;
        }
    }

    /// Adds some `steps` to some `rows`, both counted from the block's start.
    ///
    /// # Safety
    /// `check_bounds` has passed, they lie in `left`, and `VECTORS` vectors from `column` in `result`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the indices also address the operands")]
    unsafe fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        block: &Block,
        rows: [usize; ROWS],
        steps: impl Iterator<Item = usize>,
        column: usize,
    ) {
        let (zero, lanes) = (simd.splat_f32s(0.0), S::F32_LANES);
        let [per_row, per_step] =
            if self.transposed { [1, self.left.stride] } else { [self.left.stride, 1] };
        let corner = block.rows.start * self.result.stride + column;
        let place = |r: usize, v: usize| corner + rows[r] * self.result.stride + v * lanes;
        let result = self.result.values.as_mut_ptr();
        // SAFETY: by the caller's promise, every access is in the ranges that `check_bounds` covers.
        unsafe {
            let mut sums = [[zero; VECTORS]; ROWS];
            if block.steps.start > 0 {
                for r in 0..ROWS {
                    for v in 0..VECTORS {
                        sums[r][v] = load(result.add(place(r, v)));
                    }
                }
            } else if let Finish::BiasRelu(biases) = self.finish {
                for r in 0..ROWS {
                    for v in 0..VECTORS {
                        sums[r][v] = load(biases.as_ptr().add(column + v * lanes));
                    }
                }
            }

            let left = block.rows.start * per_row + block.steps.start * per_step;
            let right = block.steps.start * self.right.stride + column;
            for step in steps {
                let left = self.left.values.as_ptr().add(left).add(step * per_step);
                let right = self.right.values.as_ptr().add(right).add(step * self.right.stride);
                for r in 0..ROWS {
                    let entry = simd.splat_f32s(*left.add(rows[r] * per_row));
                    for v in 0..VECTORS {
                        let right = load(right.add(v * lanes));
                        sums[r][v] = simd.mul_add_e_f32s(entry, right, sums[r][v]);
                    }
                }
            }

            match if block.steps.end == self.right.rows { self.finish } else { Finish::Nothing } {
                Finish::Nothing => {}
                Finish::BiasRelu(_) => {
                    for sum in sums.as_flattened_mut() {
                        *sum = match lanes {
                            // `f32::max` would keep the compiler from vectorising plain code.
                            1 => simd.select_f32s(simd.less_than_f32s(*sum, zero), zero, *sum),
                            _ => simd.max_f32s(zero, *sum),
                        };
                    }
                }
                Finish::Mask(mask) => {
                    for r in 0..ROWS {
                        for v in 0..VECTORS {
                            let mask = load(mask.as_ptr().add(place(r, v)));
                            let active = simd.greater_than_f32s(mask, zero);
                            sums[r][v] = simd.select_f32s(active, sums[r][v], zero);
                        }
                    }
                }
            }
            for r in 0..ROWS {
                for v in 0..VECTORS {
                    result.add(place(r, v)).cast::<S::f32s>().write_unaligned(sums[r][v]);
                }
            }
        }
    }
}
