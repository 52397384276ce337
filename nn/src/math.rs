//! Elementary functions without branches or library calls, so that loops over them vectorise.
//!
//! They use no fused multiply-add, and so give the same bits on every CPU. NaN passes through.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use crate::Instructions;

/// Runs `work` compiled for the best vector instructions that this CPU has.
///
/// Only inlined code gains, so mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    Instructions::default().run(work)
}

/// The polynomial with these coefficients, highest power first.
#[inline(always)]
fn horner<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    coefficients[1..].iter().fold(coefficients[0], |sum, coefficient| sum * x + coefficient)
}

/// eˣ to a relative error of 3e-7. `x` is clamped to ±87, which keeps the result a normal float.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding 1.5·2²³ rounds to a whole number, and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    // ln 2 in two parts, the first so short that its product with the exponent is exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;

    let x = x.clamp(-87.0, 87.0);
    let shifted = x * LOG2_E + ROUNDER;
    let exponent = shifted - ROUNDER;
    let rest = x - exponent * LN_2_HIGH - exponent * LN_2_LOW;
    let series = horner(rest, [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// The natural logarithm of a positive, normal, finite `x`, to a relative error of 3e-7.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    // x = 2ᵉ·m with m in [√½, √2), and ln m = 2·artanh((m − 1)/(m + 1)).
    let exponent = (x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32) >> 23;
    let mantissa = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let series = s * horner(s * s, [2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]);
    if x.is_nan() { x } else { exponent as f32 * LN_2 + series }
}

/// The hyperbolic tangent, to an absolute error of 3e-7.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    1.0 - 2.0 / (exp(2.0 * x) + 1.0)
}

/// The sine of an `x` within ±π/2, to an absolute error of 3e-7.
#[inline(always)]
pub fn sin(x: f32) -> f32 {
    let inverse_factorials = [-39_916_800.0, 362_880.0, -5040.0, 120.0, -6.0, 1.0].map(f32::recip);
    x * horner(x * x, inverse_factorials)
}
