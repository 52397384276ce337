//! Two operations across a vector's lanes that `Simd` lacks, and that the compiler does not find.

#![allow(unsafe_code, reason = "vectors of 16 and 8 lanes imply AVX-512 and AVX2, but not by type")]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use bytemuck::{cast, cast_slice, cast_slice_mut};
use pulp::Simd;

/// A bit for each lane that is not zero.
#[inline(always)]
pub(super) fn nonzero<S: Simd>(_: S, vector: S::f32s) -> u64 {
    match S::F32_LANES {
        // SAFETY: `Instructions` runs kernels at this width only with AVX-512.
        #[cfg(target_arch = "x86_64")]
        16 => unsafe { _mm512_cmpneq_ps_mask(cast(vector), _mm512_setzero_ps()).into() },
        // SAFETY: and at this width, only with AVX2.
        #[cfg(target_arch = "x86_64")]
        8 => unsafe {
            _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_NEQ_UQ>(cast(vector), _mm256_setzero_ps()))
                as u64
        },
        _ => cast_slice::<_, f32>(&[vector])
            .iter()
            .rfold(0, |bits, &lane| bits << 1 | u64::from(lane != 0.0)),
    }
}

/// The lanes of `a` and `b` in turn: their first halves, then their second.
#[inline(always)]
pub(super) fn interleave<S: Simd>(_: S, a: S::f32s, b: S::f32s) -> [S::f32s; 2] {
    match S::F32_LANES {
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        16 => unsafe {
            let first = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let second = _mm512_add_epi32(first, _mm512_set1_epi32(8));
            let (a, b) = (cast(a), cast(b));
            cast([_mm512_permutex2var_ps(a, first, b), _mm512_permutex2var_ps(a, second, b)])
        },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        8 => unsafe {
            let (a, b) = (cast(a), cast(b));
            let (a, b) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            cast([_mm256_permute2f128_ps::<0x20>(a, b), _mm256_permute2f128_ps::<0x31>(a, b)])
        },
        _ => {
            let (vectors, mut result) = ([a, b], [a, b]);
            let (a, b) = cast_slice::<_, f32>(&vectors).split_at(S::F32_LANES);
            for ((pair, &a), &b) in cast_slice_mut(&mut result).iter_mut().zip(a).zip(b) {
                *pair = [a, b];
            }
            result
        }
    }
}
