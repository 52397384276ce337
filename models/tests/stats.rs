//! Statistics against SciPy's answers and against simulation.

use dacd_models::stats::{self, Student};
use dacd_models::stream;
use rand::RngExt;
use rand_distr::StandardNormal;

const A: [f64; 5] = [0.61, 0.74, 0.52, 0.80, 0.66];
const B: [f64; 4] = [0.40, 0.58, 0.31, 0.69];

#[test]
fn welchs_interval_matches_scipy() {
    // scipy.stats.ttest_ind(A, B, equal_var=False).confidence_interval()
    let difference = Student::difference(&A, &B).unwrap();
    assert!((difference.mean - difference.margin(0.05) + 0.0849943).abs() < 1e-6);
    assert!((difference.statistic() - 1.7299223).abs() < 1e-6);
}

#[test]
fn quantiles_and_correlation_match_numpy() {
    assert!((stats::quantile(&stats::sorted(&A), 0.9) - 0.776).abs() < 1e-9);
    assert!((stats::correlation(&A[..4], &B) - 0.9947495).abs() < 1e-6);
}

#[test]
fn the_interquartile_mean_matches_scipy() {
    let values = [0.61, 0.74, 0.52, 0.80, 0.66, 0.12, 0.70, 0.77, 0.58, 0.69, 0.73, 0.64];
    // scipy.stats.trim_mean(values[:n], 0.25)
    for (n, expected) in [(1, 0.61), (3, 0.6233333), (4, 0.675), (7, 0.646), (12, 0.6716667)] {
        assert!((stats::iqm(&values[..n]) - expected).abs() < 1e-6, "{n}");
    }
    assert!(stats::iqm(&[]).is_nan());
}

#[test]
fn a_bootstrap_over_groups_adds_their_spread_to_that_within_them() {
    // Groups at ±2, each with values 1 to either side: the variances are 4/20 and 1/200.
    let groups: Vec<_> =
        [-2.0, 2.0].repeat(10).iter().map(|at| [at - 1.0, at + 1.0].repeat(5)).collect();
    for (groups_too, variance) in [(false, 0.005_f64), (true, 0.205)] {
        let draw = |random: &mut _| {
            stats::mean(&stats::resample_groups(&groups, groups_too, random).concat())
        };
        let [low, high] = stats::bootstrap(draw);
        assert!(((high - low) / (2.0 * 1.96 * variance.sqrt()) - 1.0).abs() < 0.04, "{low} {high}");
    }
}

#[test]
fn the_anytime_interval_survives_looking_after_every_value() {
    let mut random = stream(0, 0);
    let (mut anytime_misses, mut fixed_misses) = (0, 0);
    for _ in 0..1000 {
        let values: Vec<f64> = (0..60).map(|_| random.sample(StandardNormal)).collect();
        let looks = || (2..=60).filter_map(|n| Student::of(&values[..n]));
        let escapes =
            |look: Student| look.anytime_margin(0.05).is_some_and(|m| look.mean.abs() > m);
        anytime_misses += usize::from(looks().any(escapes));
        fixed_misses += usize::from(looks().any(|look| look.statistic().abs() > 2.6));
    }
    assert!((10..=50).contains(&anytime_misses), "{anytime_misses} of 1,000");
    assert!(fixed_misses > 100, "a fixed threshold does not: {fixed_misses} of 1,000");
}
