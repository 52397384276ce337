//! Transposes a matrix in registers.

#![allow(unsafe_code, reason = "bounds are checked once for a matrix, not for each of its loads")]

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use super::matrix::{Matrix, load};

/// Makes the columns of `source` the rows of `result`, and pads those with zeros.
pub(super) struct Transpose<'a> {
    pub source: Matrix<&'a [f32]>,
    pub result: Matrix<&'a mut [f32]>,
}

impl WithSimd for Transpose<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        match S::F32_LANES {
            16 => self.squares::<S::f32s, 16>(),
            8 => self.squares::<S::f32s, 8>(),
            4 => self.squares::<S::f32s, 4>(),
            _ => self.squares::<f32, 1>(),
        }
    }
}

impl Transpose<'_> {
    /// Works in squares of `N` vectors of `N` lanes.
    #[inline(always)]
    fn squares<Vector: Pod, const N: usize>(self) {
        let Self { source, result } = self;
        assert_eq!((source.rows, source.columns), (result.columns, result.rows));
        source.check_bounds();
        result.check_bounds();
        for column in (0..source.columns).step_by(N) {
            for row in (0..result.width()).step_by(N) {
                let mut square = [Vector::zeroed(); N];
                for (index, vector) in square.iter_mut().enumerate() {
                    if row + index < source.rows {
                        let start = (row + index) * source.stride + column;
                        // SAFETY: the row exists, and the vector ends within its padding.
                        *vector = unsafe { load(source.values.as_ptr().add(start)) };
                    }
                }
                // log₂ N perfect shuffles swap the bits of the row index with those of the lane.
                for _ in 0..N.ilog2() {
                    square = perfect_shuffle(square);
                }
                for (index, &vector) in square.iter().enumerate() {
                    if column + index < result.rows {
                        let start = (column + index) * result.stride + row;
                        // SAFETY: as for the load.
                        unsafe {
                            let address = result.values.as_mut_ptr().add(start);
                            address.cast::<Vector>().write_unaligned(vector);
                        }
                    }
                }
            }
        }
    }
}

/// Interleaves the first half of all lanes with the second. Compiles to one shuffle a vector.
#[inline(always)]
fn perfect_shuffle<Vector: Pod, const N: usize>(vectors: [Vector; N]) -> [Vector; N] {
    let mut shuffled = vectors;
    let lanes = cast_slice::<Vector, f32>(&vectors);
    let (first, second) = lanes.split_at(lanes.len() / 2);
    let pairs = cast_slice_mut::<Vector, [f32; 2]>(&mut shuffled);
    for ((pair, &a), &b) in pairs.iter_mut().zip(first).zip(second) {
        *pair = [a, b];
    }
    shuffled
}
