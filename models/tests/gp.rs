//! The Gaussian process against known functions and known noise.

use dacd_models::anova::{Anova, Draws, Factor, Observed};
use dacd_models::{stats, stream};
use rand::RngExt;
use rand_distr::StandardNormal;

fn truth(point: &[f64]) -> f64 {
    (5.0 * point[0]).sin() + point[1] * point[2]
}

fn points(count: usize, seed: u64) -> Vec<Vec<f64>> {
    let mut random = stream(seed, 0);
    (0..count).map(|_| random.random::<[f64; 6]>().into()).collect()
}

/// Observations whose errors have exactly this standard deviation.
fn observed(noise: f64) -> Vec<Observed> {
    let errors: Vec<f64> = stream(1, 0).sample_iter(StandardNormal).take(150).collect();
    let scale = noise / stats::variance(&errors).sqrt();
    let observe = |(point, error): (Vec<f64>, f64)| Observed {
        targets: vec![truth(&point) + scale * error],
        point,
    };
    points(150, 0).into_iter().zip(errors).map(observe).collect()
}

#[test]
fn it_finds_the_noise_level_and_predicts_within_its_own_uncertainty() {
    for (noise, tolerance) in [(0.2, 0.12), (0.5, 0.25)] {
        let model = Anova::fit(&[Factor::Ordered; 6], &observed(noise), &[], &mut stream(3, 0));
        assert!((model.noise() - noise).abs() < 0.05, "{} against {noise}", model.noise());
        let fresh = points(300, 2);
        let beliefs = model.predict(&fresh);
        let errors = || beliefs.iter().zip(&fresh).map(|(b, p)| (b.mean - truth(p), b.sd));
        let squares: Vec<_> = errors().map(|(error, _)| error * error).collect();
        assert!(stats::mean(&squares).sqrt() < tolerance);
        assert!(errors().filter(|(error, sd)| error.abs() < 2.0 * sd).count() > 260);
    }
}

#[test]
fn the_means_alone_are_those_of_the_whole_belief() {
    let (observed, fresh) = (observed(0.2), points(37, 2));
    let draws = Draws::of(&[Factor::Ordered; 6], &observed[..40], &mut stream(3, 0));
    for count in [1, 7, 150] {
        let model = draws.given(observed[..count].iter());
        let both = model.means(&fresh).into_iter().zip(model.predict(&fresh));
        assert!(both.into_iter().all(|(mean, belief)| (mean - belief.mean).abs() < 1e-9));
    }
}

#[test]
fn it_finds_few_effects_among_many_and_their_product() {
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
