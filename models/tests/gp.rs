//! The Gaussian process against known functions and known noise.

use dacd_models::{Gp, stats, stream};
use rand::RngExt;
use rand_distr::StandardNormal;

fn truth(point: &[f64]) -> f64 {
    100.0 + (5.0 * point[0]).sin() + point[1] * point[2]
}

fn points(count: usize, seed: u64) -> Vec<Vec<f64>> {
    let mut random = stream(seed, 0);
    (0..count).map(|_| random.random::<[f64; 6]>().into()).collect()
}

/// A fit to observations whose errors have exactly this standard deviation.
fn fitted(noise: f64) -> Gp {
    let points = points(150, 0);
    let errors: Vec<f64> = stream(1, 0).sample_iter(StandardNormal).take(150).collect();
    let scale = noise / stats::variance(&errors).sqrt();
    let targets: Vec<_> = points.iter().zip(errors).map(|(p, e)| truth(p) + scale * e).collect();
    Gp::fit((0..6).collect(), &points, &targets)
}

#[test]
fn it_finds_the_noise_level_and_predicts_within_its_own_uncertainty() {
    for (noise, tolerance) in [(0.0, 0.03), (0.5, 0.25)] {
        let (gp, fresh) = (fitted(noise), points(300, 2));
        assert!((gp.noise() - noise).abs() < 0.05, "{} against {noise}", gp.noise());
        let beliefs = gp.predict(&fresh);
        let errors = || beliefs.iter().zip(&fresh).map(|(b, p)| (b.mean - truth(p), b.sd));
        let squares: Vec<_> = errors().map(|(error, _)| error * error).collect();
        assert!(stats::mean(&squares).sqrt() < tolerance);
        assert!(errors().filter(|(error, sd)| error.abs() < 2.0 * sd).count() > 260);
    }
}

#[test]
fn equal_targets_and_single_points_give_that_value() {
    for count in [1, 7] {
        let gp = Gp::fit((0..6).collect(), &points(count, 0), &vec![0.1; count]);
        assert!((gp.predict(&points(1, 1))[0].mean - 0.1).abs() < 1e-12);
    }
}

#[test]
fn the_process_of_main_effects_finds_few_among_many_and_their_product() {
    use dacd_models::anova::{Anova, Factor, Observed};
    let mut random = dacd_models::stream(7, 0);
    // The last coordinate is a label, and the one before it absent at times.
    let point = |random: &mut dacd_models::Random| {
        let mut point: Vec<f64> = random.random::<[f64; 10]>().into();
        point.extend([
            if random.random() { f64::NAN } else { random.random() },
            f64::from(random.random_range(0..3)),
        ]);
        point
    };
    let truth = |p: &[f64]| (3.0 * p[0]).sin() * (1.0 + 2.0 * p[1]) + f64::from(p[11] == 1.0) - 1.7;
    let observe = |_| {
        let point = point(&mut random);
        let targets = [(); 2]
            .map(|()| truth(&point) + 0.3 * 12f64.sqrt() * (random.random::<f64>() - 0.5))
            .into();
        Observed { point, targets }
    };
    let observed: Vec<_> = (0..70).map(observe).collect();
    let factors = [&[Factor::Ordered; 11][..], &[Factor::Unordered(3.0)]].concat();
    let model = Anova::fit(&factors, &observed, &[], &mut random);
    let fresh: Vec<_> = (0..400).map(|_| point(&mut random)).collect();
    let misses: Vec<_> = fresh
        .iter()
        .zip(model.predict(&fresh))
        .map(|(p, at)| ((at.mean - truth(p)).abs(), at.sd))
        .collect();
    let error = (misses.iter().map(|(miss, _)| miss * miss).sum::<f64>() / 400.0).sqrt();
    let held = misses.iter().filter(|(miss, sd)| *miss < 2.0 * sd).count();
    assert!(
        error < 0.2 && held > 360 && (model.noise() - 0.3).abs() < 0.06,
        "{error} {held} {}",
        model.noise()
    );
}
