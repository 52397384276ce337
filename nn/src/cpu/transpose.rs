//! Transposes a batch in registers, so that a weight gradient can use the product kernel too.

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use pulp::{Simd, WithSimd};

use crate::batch::{Batch, LINE};

/// Makes the samples of `source` the rows of `result`.
pub(super) struct Transpose<'a> {
    /// Has at least [`LINE`] features.
    pub source: &'a Batch,
    pub result: &'a mut Batch,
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
    fn squares<Vector: bytemuck::Pod, const N: usize>(self) {
        let (features, samples) = (self.source.features(), self.source.padded_samples());
        assert!(features >= LINE);
        self.result.resize(samples, features);
        let (source_stride, result_stride) = (self.source.stride(), self.result.stride());
        let (source, result) = (self.source.raw(), self.result.raw_mut());
        for sample in (0..samples).step_by(N) {
            for feature in (0..features).step_by(N) {
                // A ragged end overlaps the square before it.
                let feature = feature.min(features - N);
                let mut square = [Vector::zeroed(); N];
                for (index, vector) in square.iter_mut().enumerate() {
                    let start = (feature + index) * source_stride + sample;
                    *vector = pod_read_unaligned(cast_slice(&source[start..start + N]));
                }
                // log₂ N perfect shuffles swap the bits of the row index with those of the lane.
                for _ in 0..N.ilog2() {
                    square = perfect_shuffle(square);
                }
                for (index, vector) in square.iter().enumerate() {
                    let start = (sample + index) * result_stride + feature;
                    result[start..start + N].copy_from_slice(cast_slice(&[*vector]));
                }
            }
        }
    }
}

/// Interleaves the first half of all lanes with the second. Compiles to one shuffle a vector.
#[inline(always)]
fn perfect_shuffle<Vector: bytemuck::Pod, const N: usize>(square: [Vector; N]) -> [Vector; N] {
    let mut shuffled = square;
    let (first, second) = cast_slice::<Vector, f32>(&square).split_at(N * N / 2);
    let pairs = cast_slice_mut::<Vector, [f32; 2]>(&mut shuffled);
    for ((pair, &a), &b) in pairs.iter_mut().zip(first).zip(second) {
        *pair = [a, b];
    }
    shuffled
}
