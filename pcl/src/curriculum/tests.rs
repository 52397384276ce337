//! The band, the weighted pick and the regions, against cases worked out by hand.

use dacd_nn::{Cpu, Instructions};
use rand::SeedableRng;

use super::*;
use crate::Task;

#[test]
fn the_band_runs_between_the_ranks_nearest_to_its_quantiles() {
    let difficulties = |lower, upper| {
        let shuffled = (0..11).map(|index| Candidate {
            index,
            difficulty: (index * 7 % 11) as f32,
            ..Candidate::default()
        });
        let mut candidates: Vec<Candidate> = shuffled.collect();
        band(&mut candidates, lower, upper)
            .iter()
            .map(|kept| kept.difficulty as u8)
            .collect::<Vec<_>>()
    };
    assert_eq!(difficulties(0.0, 1.0), (0..11).collect::<Vec<_>>());
    assert_eq!(difficulties(0.58, 0.82), [6, 7, 8]);
    assert_eq!(difficulties(0.3, 0.3), [3]);
    assert_eq!(difficulties(1.0, 1.0), [10]);
    assert!(band(&mut [], 0.2, 0.8).is_empty());
}

#[test]
fn chances_follow_the_weighted_sum_of_appeals() {
    let band = [(0, [0.3, 0.0, 1.0]), (1, [0.1, 0.0, 0.0])].map(|(index, appeal)| Candidate {
        index,
        difficulty: 0.0,
        appeal,
    });
    let mut rng = Stream::seed_from_u64(0);
    let cases = [
        ([0.0, 0.0, 0.0], 0.5),
        ([2.0, 0.0, 0.0], 0.75),
        ([0.0, 1.0, 0.0], 0.5),
        ([0.0, 1.0, 0.1], 1.0),
        ([3.0, 0.0, 1.0], (3.0 * 0.75 + 1.0) / 4.0),
    ];
    for (betas, chance) in cases {
        let firsts =
            (0..20_000).filter(|_| pick(&band, betas, &mut rng).unwrap().index == 0).count();
        assert!((firsts as f64 / 20_000.0 - chance).abs() < 0.015, "{betas:?}: {firsts}");
    }
}

#[test]
fn regions_tell_mastered_improving_and_unseen_goals_apart() {
    let (mastered, improving, unseen) = ([-0.9, -0.9], [0.9, -0.9], [-0.9, 0.9]);
    let mut regions = Regions::new(2);
    for episode in 0..99 {
        regions.record(&mastered, true);
        regions.record(&improving, episode >= 92);
    }
    let [mastered, improving, unseen] =
        [mastered, improving, unseen].map(|goal| regions.appeal(&goal));
    assert_eq!(unseen, [1.0, 0.0, 1.0]);
    assert!(mastered[0] < 0.01 && mastered[1] < 0.01 && mastered[2] == 0.1, "{mastered:?}");
    assert!(improving[0] > 0.8 && improving[1] > 0.4, "{improving:?}");
}

#[test]
fn chosen_goals_are_admissible_and_harder_in_a_higher_band() {
    let task = Task::named("large").unwrap();
    let mean_difficulty = |q_lower, q_upper| {
        let settings = Settings { q_lower, q_upper, ..task.plain_settings() };
        let (environment, rng) = (task.environment(&settings), Stream::seed_from_u64(0));
        let mut mdn =
            Mdn::<Cpu>::new(Instructions::default(), environment.sizes(), &settings, rng.clone());
        let mut curriculum = Curriculum::new(environment.sizes(), &settings, rng);
        let mut goal = [0.0; 2];
        let draws = (0..100).map(|_| {
            let difficulty =
                curriculum.choose(&mut mdn, &*environment, &settings, &[0.0; 4], &mut goal);
            assert!(environment.admits(&goal), "{goal:?}");
            difficulty
        });
        draws.sum::<f32>() / 100.0
    };
    let means =
        [(0.0, 0.2), (0.4, 0.6), (0.8, 1.0)].map(|(lower, upper)| mean_difficulty(lower, upper));
    assert!(means[0] + 0.2 < means[1] && means[1] + 0.2 < means[2], "{means:?}");
}
