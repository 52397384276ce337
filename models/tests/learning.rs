//! The models behind policy learning, against closed forms.

use dacd_models::{
    ArmData, FOLDS, Linear, Move, Observation, WeightPrior, chain_values, stats, stream,
};
use rand::RngExt;
use rand_distr::StandardNormal;

#[test]
fn a_random_walk_is_worth_its_expected_length() {
    // From k, a fair walk leaves 1..n after k·(n − k) steps on average.
    let n = 40;
    let state = |k: usize| (1..n).contains(&k).then_some(k);
    let moves = (1..n).flat_map(|from| {
        [from - 1, from + 1].map(|to| Move { from, to: state(to), reward: 1.0, weight: 3.0 })
    });
    for (k, value) in chain_values(n, moves).into_iter().enumerate() {
        assert!((value - (k * (n - k)) as f64).abs() < 1e-8, "{k}: {value}");
    }
}

#[test]
fn arm_forests_find_the_best_arm_the_input_that_decides_it_and_the_noise() {
    let best = |bin: u8| usize::from(bin / 20);
    let columns = [
        (0..3600).map(|state| (state % 60) as u8).collect::<Vec<_>>(),
        (0..3600).map(|state| (state / 60) as u8).collect(),
    ];
    for noise in [0.0, 1.0] {
        let mut random = stream(0, 0);
        let observe = |_| {
            let (state, arm) = (random.random_range(0..3600), random.random_range(0..3));
            let target = f64::from(usize::from(arm) == best(columns[0][state]))
                + noise * random.sample::<f64, _>(StandardNormal);
            Observation { state: state as u32, arm, fold: random.random_range(0..FOLDS), target }
        };
        let data =
            ArmData::new(&columns, &[0, 1], 3, 256, &(0..3000).map(observe).collect::<Vec<_>>());
        let validation = data.validate(&mut random);
        assert!((validation.error - noise * noise).abs() < 0.11, "{}", validation.error);
        assert!(validation.importance[0] > validation.importance[1]);
        let forest = data.fit(32, validation.smoothing, 0.0, &mut random);
        let is_right = |&bin: &u8| {
            let mut values = [0.0; 3];
            forest.add_values(&[bin, 59 - bin], &mut values);
            stats::argmax(values.map(f64::from)) == Some(best(bin))
        };
        assert!(
            (0..60).filter(is_right).count() >= 57
                && forest.is_sound(2, 3)
                && !forest.is_sound(2, 4)
        );
    }
}

#[test]
fn linear_weights_have_the_textbook_posterior() {
    // Targets of mean 0 and variance 1, one weight of prior variance 2, and noise of variance ½.
    let (mut prior, mut random) = (WeightPrior::default(), stream(0, 0));
    prior.add_weight(2.0, Vec::new());
    let model =
        Linear::fit(&prior, &[vec![-2.0], vec![1.0], vec![1.0]], &[-1.0, 0.0, 1.0], &[0.5f64.ln()]);
    let precision = 1.0 / 2.0 + 6.0 / 0.5;
    assert!((model.weights(0.0, &mut random)[0] - 3.0 / 0.5 / precision).abs() < 1e-12);
    let draws: Vec<f64> = (0..4000).map(|_| model.weights(1.0, &mut random)[0]).collect();
    assert!((stats::variance(&draws) * precision - 1.0).abs() < 0.07);
}

#[test]
fn linear_regression_learns_the_noise_and_which_weights_matter() {
    let (mut prior, mut random) = (WeightPrior::default(), stream(1, 0));
    let traits = [prior.add_trait(2.0), prior.add_trait(2.0)];
    (0..40).for_each(|index| prior.add_weight(0.02, vec![(traits[index / 20], 1.0)]));
    let mut normal = || random.sample::<f64, _>(StandardNormal);
    let points: Vec<Vec<f64>> = (0..150).map(|_| (0..40).map(|_| normal()).collect()).collect();
    let targets: Vec<f64> =
        points.iter().map(|point| point[..20].iter().sum::<f64>() + 2.0 * normal()).collect();
    let model = Linear::fit(&prior, &points, &targets, &[]);
    assert!((model.noise() * stats::variance(&targets).sqrt() - 2.0).abs() < 0.4);
    assert!(model.logs()[0] > model.logs()[1] + 2.0, "{:?}", model.logs());
}
