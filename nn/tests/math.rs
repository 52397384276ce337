//! The vectorisable functions against the standard library's, in double precision.

use dacd_nn::math::{exp, ln, sin, tanh};

fn grid(low: f32, high: f32) -> impl Iterator<Item = f32> {
    (0..=200_000).map(move |step| low + (high - low) * step as f32 / 200_000.0)
}

#[test]
fn exp_has_a_small_relative_error_and_saturates() {
    for x in grid(-87.0, 87.0) {
        assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 3e-7, "{x}");
    }
    assert_eq!([exp(f32::NEG_INFINITY), exp(f32::INFINITY)], [exp(-87.0), exp(87.0)]);
}

#[test]
fn ln_has_a_small_relative_error() {
    for x in grid(-87.0, 87.0).map(f32::exp).chain(grid(0.5, 2.0)) {
        let expected = f64::from(x).ln();
        assert!((f64::from(ln(x)) - expected).abs() <= 3e-7 * expected.abs(), "{x}");
    }
}

#[test]
fn tanh_has_a_small_error_and_stays_within_one() {
    for x in grid(-12.0, 12.0).chain([f32::NEG_INFINITY, f32::INFINITY]) {
        assert!(
            (f64::from(tanh(x)) - f64::from(x).tanh()).abs() < 3e-7 && tanh(x).abs() <= 1.0,
            "{x}"
        );
    }
}

#[test]
fn sin_has_a_small_error_on_the_half_circle() {
    for x in grid(-1.0, 1.0).map(|x| x * std::f32::consts::FRAC_PI_2) {
        assert!((f64::from(sin(x)) - f64::from(x).sin()).abs() < 3e-7, "{x}");
    }
}

#[test]
fn nan_passes_through() {
    assert!([exp, ln, sin, tanh].iter().all(|function| function(f32::NAN).is_nan()));
}
