//! The ball's motion against MuJoCo's figures and the geometry of walls.

use std::sync::Arc;

use dacd_envs::{Environment, Map, Maze, Outcome, Reward};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

/// 20 by 3 cells, with the ball at rest at (−8.5, 0) and the goal at (`goal`, 0).
fn corridor(reward: Reward, goal: f32) -> Maze {
    let text = format!("{0}/#{1}#/{0}", "#".repeat(20), ".".repeat(18));
    let mut maze = Maze::new(Arc::new(text.parse().unwrap()), reward);
    maze.set_goal(&[goal / 10.0, 0.0]);
    maze
}

#[test]
fn free_motion_matches_mujoco() {
    let mut maze = corridor(Reward::Sparse, 8.0);
    maze.hold(&[1.0, 0.0], 10);
    assert!((maze.position()[0] + 8.5 - 0.13005864).abs() < 1e-8);
    assert!((maze.velocity()[0] - 2.35627493).abs() < 1e-8);
    maze.hold(&[7.0, f32::NAN], 100);
    assert!((maze.velocity()[0] - 5.22626).abs() < 1e-5);
    assert_eq!(maze.position()[1], 0.0);
}

#[test]
fn a_wall_stops_the_ball_and_lets_it_slide() {
    let (mut free, mut pressed) = (corridor(Reward::Sparse, 8.0), corridor(Reward::Sparse, 8.0));
    free.hold(&[1.0, 0.0], 100);
    pressed.hold(&[1.0, 1.0], 100);
    assert_eq!(pressed.position(), [free.position()[0], 0.4]);
    assert_eq!(pressed.velocity(), [free.velocity()[0], 0.0]);
}

#[test]
fn rewards_follow_their_formulas_up_to_the_goal() {
    let (mut sparse, mut dense) = (corridor(Reward::Sparse, -5.0), corridor(Reward::Dense, -5.0));
    loop {
        let (step, dense_step) = (sparse.step(&[1.0, 0.0]), dense.step(&[1.0, 0.0]));
        let distance = -5.0 - sparse.position()[0];
        let reached = f64::from(distance <= 0.45);
        assert_eq!(step.reward, 10.0 * reached);
        assert!((dense_step.reward - ((-distance).exp() - 1.0 + 5.0 * reached)).abs() < 1e-9);
        assert_eq!(step.outcome == Outcome::Reached, distance <= 0.45);
        if step.outcome != Outcome::Running {
            break;
        }
    }
}

#[test]
fn an_episode_times_out_at_the_step_limit() {
    let mut maze = Maze::new(Arc::new(Map::named("large").unwrap()), Reward::Sparse);
    assert_eq!(maze.hold(&[0.0, 0.0], 799).outcome, Outcome::Running);
    assert_eq!(maze.step(&[0.0, 0.0]).outcome, Outcome::TimedOut);
}

#[test]
fn goals_in_walls_off_the_map_or_at_the_start_are_not_admitted() {
    let maze = corridor(Reward::Sparse, 0.0);
    assert!(maze.admits(&[0.0, 0.0]) && maze.admits(&[-0.79, 0.0]));
    let refused = [
        [-0.81, 0.0],
        [0.0, 0.5],
        [0.95, 0.0],
        [-3.0, 0.0],
        [0.0, -9.0],
        [f32::NAN, 0.0],
        [1e30, 0.0],
    ];
    assert!(!refused.iter().any(|goal| maze.admits(goal)));
}

/// The distance from a point to the nearest wall of the 12 by 9 map `large`, by brute force.
fn clearance(map: &Map, [x, y]: [f64; 2]) -> f64 {
    let walls = (0..9).flat_map(|row| (0..12).map(move |column| [row, column]));
    let distances = walls.filter(|&cell| map.is_wall(cell)).map(|[row, column]| {
        let gaps = [x - (column as f64 + 0.5 - 6.0), y - (4.5 - row as f64 - 0.5)];
        let [dx, dy] = gaps.map(|gap| (gap.abs() - 0.5).max(0.0));
        dx.hypot(dy)
    });
    distances.fold(f64::INFINITY, f64::min)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_ball_never_enters_a_wall_or_jumps(
        seed: u64,
        pushes in prop::collection::vec(([-1.5..1.5_f32, -1.5..1.5], 1..60_usize), 60),
    ) {
        let map = Arc::new(Map::named("large").unwrap());
        let mut maze = Maze::new(Arc::clone(&map), Reward::Sparse);
        maze.reset(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let mut state = [0.0; 4];
        for action in pushes.iter().flat_map(|(action, steps)| std::iter::repeat_n(action, *steps)) {
            let [x, y] = maze.position();
            maze.step(action);
            maze.observe(&mut state);
            prop_assert!(clearance(&map, maze.position()) > 0.1 - 1e-9);
            prop_assert!((maze.position()[0] - x).hypot(maze.position()[1] - y) < 0.1);
            prop_assert!(state.iter().all(|value| value.abs() < 1.5));
        }
    }

    #[test]
    fn starts_and_goals_lie_near_the_centres_of_their_cells(seed: u64) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut maze = Maze::new(Arc::new(Map::named("bidirectional").unwrap()), Reward::Sparse);
        let near = |[x, y]: [f64; 2], centre: [f64; 2]| (x - centre[0]).abs().max((y - centre[1]).abs()) < 0.2501;
        let unscale = |[x, y]: [f32; 2]| [f64::from(x) * 2.5, f64::from(y) * 3.5];
        let mut goal = [0.0; 2];

        maze.reset(&mut rng);
        prop_assert!(near(maze.position(), [-1.0, 0.0]));
        maze.evaluation_goal(0, &mut rng, &mut goal);
        prop_assert!(near(unscale(goal), [-1.0, 2.0]));
        maze.uniform_goal(&mut rng, &mut goal);
        prop_assert!(near(unscale(goal), [-1.0, 2.0]) || near(unscale(goal), [-1.0, -2.0]));
    }
}
