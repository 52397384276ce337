//! A ball pushed through a maze, after Gymnasium-Robotics' PointMaze.
//!
//! In free space the motion is MuJoCo's. Walls are simpler: they stop the ball without bounce or
//! friction. Lengths are in cells, with the origin at the map's centre and y pointing up.

use std::sync::Arc;

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use crate::environment::{control, sparse_reward};
use crate::map::Cell;
use crate::{Environment, Map, Outcome, Reward, Sizes, Snapshot, Step};

const RADIUS: f64 = 0.1;
/// Of a ball of that radius and density 1000, in kg.
const MASS: f64 = 4.188_790_2;
const STEP_SECONDS: f64 = 0.01;
/// The joints' damping of 1 N·s/m times the step, which MuJoCo integrates implicitly.
const DAMPING: f64 = 0.01;
/// Each component of the velocity is clipped to this before a step.
const SPEED_LIMIT: f64 = 5.0;

/// Starts and goals lie up to this far from their cell's centre along each axis.
const NOISE: f64 = 0.25;
const SUCCESS_DISTANCE: f64 = 0.45;
/// A nearer goal would be reached almost without moving.
const MIN_GOAL_DISTANCE: f64 = 0.5;

type Point = [f64; 2];

/// The ball in a maze. The agent sees x and y, scaled so that the map spans ±1, and the velocity.
///
/// The dense reward is exp(−distance) − 1, plus 5 on reaching the goal.
#[derive(Clone, Debug)]
pub struct Maze {
    map: Arc<Map>,
    reward: Reward,
    /// Half the map's width and height.
    extent: Point,
    position: Point,
    velocity: Point,
    goal: Point,
    steps: u32,
}

impl Maze {
    /// A ball at rest in the centre of the map's first start.
    pub fn new(map: Arc<Map>, reward: Reward) -> Self {
        let extent = [map.width as f64 / 2.0, map.height as f64 / 2.0];
        let position = centre(extent, map.starts[0]);
        Self { map, reward, extent, position, velocity: [0.0; 2], goal: [0.0; 2], steps: 0 }
    }

    /// The centre of the ball.
    pub fn position(&self) -> [f64; 2] {
        self.position
    }

    /// In cells per second.
    pub fn velocity(&self) -> [f64; 2] {
        self.velocity
    }

    /// A point off the map, or NaN, gives a cell of the border or beyond it: a wall either way.
    fn cell(&self, [x, y]: Point) -> Cell {
        [(self.extent[1] - y) as u32 as usize, (x + self.extent[0]) as u32 as usize]
    }

    fn point_near(&self, cell: Cell, rng: &mut dyn Rng) -> Point {
        centre(self.extent, cell).map(|value| value + rng.random_range(-NOISE..NOISE))
    }

    fn scale(&self, point: Point, scaled: &mut [f32]) {
        scaled.copy_from_slice(&[0, 1].map(|axis| (point[axis] / self.extent[axis]) as f32));
    }

    fn unscale(&self, scaled: &[f32]) -> Point {
        [0, 1].map(|axis| f64::from(scaled[axis]) * self.extent[axis])
    }

    fn squared_distance(&self, [x, y]: Point) -> f64 {
        (x - self.position[0]).powi(2) + (y - self.position[1]).powi(2)
    }

    /// Pushes the ball out of any wall it overlaps, and takes away its speed into that wall.
    ///
    /// A step moves it less than its radius, so its centre is still in a free cell, and only the two
    /// sides and the corner of that cell which it is nearest to can be touched.
    fn collide(&mut self) {
        let middle = centre(self.extent, self.cell(self.position));
        let side = [0, 1].map(|axis| 1f64.copysign(self.position[axis] - middle[axis]));
        let corner = [0, 1].map(|axis| middle[axis] + 0.5 * side[axis]);
        let near = [0, 1].map(|axis| (self.position[axis] - corner[axis]).abs() < RADIUS);
        for axis in [0, 1] {
            let mut neighbour = middle;
            neighbour[axis] += side[axis];
            if near[axis] && self.map.is_wall(self.cell(neighbour)) {
                self.position[axis] = corner[axis] - RADIUS * side[axis];
                if self.velocity[axis] * side[axis] > 0.0 {
                    self.velocity[axis] = 0.0;
                }
            }
        }

        let diagonal = [middle[0] + side[0], middle[1] + side[1]];
        if near == [true; 2] && self.map.is_wall(self.cell(diagonal)) {
            let gap = self.squared_distance(corner).sqrt();
            if gap < RADIUS {
                let normal = [0, 1].map(|axis| (self.position[axis] - corner[axis]) / gap);
                let inward = (self.velocity[0] * normal[0] + self.velocity[1] * normal[1]).min(0.0);
                self.position = [0, 1].map(|axis| corner[axis] + RADIUS * normal[axis]);
                self.velocity = [0, 1].map(|axis| self.velocity[axis] - inward * normal[axis]);
            }
        }
    }
}

fn centre(extent: Point, [row, column]: Cell) -> Point {
    [column as f64 + 0.5 - extent[0], extent[1] - row as f64 - 0.5]
}

impl Environment for Maze {
    fn sizes(&self) -> Sizes {
        Sizes { state: 4, goal: 2, action: 2 }
    }

    fn reset(&mut self, rng: &mut dyn Rng) {
        let &start = self.map.starts.choose(rng).expect("a map has a start");
        self.position = self.point_near(start, rng);
        (self.velocity, self.steps) = ([0.0; 2], 0);
    }

    fn set_goal(&mut self, goal: &[f32]) {
        self.goal = self.unscale(goal);
    }

    fn observe(&self, state: &mut [f32]) {
        self.scale(self.position, &mut state[..2]);
        state[2..].copy_from_slice(&self.velocity.map(|speed| (speed / SPEED_LIMIT) as f32));
    }

    fn step(&mut self, action: &[f32]) -> Step {
        for axis in [0, 1] {
            let momentum = MASS * self.velocity[axis].clamp(-SPEED_LIMIT, SPEED_LIMIT);
            self.velocity[axis] = (momentum + control(action[axis])) / (MASS + DAMPING);
            self.position[axis] += STEP_SECONDS * self.velocity[axis];
        }
        self.collide();
        self.steps += 1;

        let squared_distance = self.squared_distance(self.goal);
        let reached = squared_distance <= SUCCESS_DISTANCE * SUCCESS_DISTANCE;
        let reward = match self.reward {
            Reward::Sparse => sparse_reward(reached),
            Reward::Dense => (-squared_distance.sqrt()).exp_m1() + if reached { 5.0 } else { 0.0 },
        };
        Step { reward, outcome: Outcome::of(reached, self.steps >= self.map.step_limit) }
    }

    fn admits(&self, goal: &[f32]) -> bool {
        !self.map.is_wall(self.cell(self.unscale(goal))) && self.distance(goal) >= MIN_GOAL_DISTANCE
    }

    fn distance(&self, goal: &[f32]) -> f64 {
        self.squared_distance(self.unscale(goal)).sqrt()
    }

    fn evaluation_goals(&self) -> usize {
        self.map.goals.len()
    }

    fn evaluation_goal(&self, index: usize, rng: &mut dyn Rng, goal: &mut [f32]) {
        self.scale(self.point_near(self.map.goals[index], rng), goal);
    }

    fn snapshot(&self) -> Snapshot {
        ([self.position, self.velocity, self.goal], [self.steps, 0])
    }

    fn restore(&mut self, snapshot: Snapshot) {
        ([self.position, self.velocity, self.goal], [self.steps, _]) = snapshot;
    }

    fn uniform_goal(&self, rng: &mut dyn Rng, goal: &mut [f32]) {
        self.evaluation_goal(rng.random_range(0..self.map.goals.len()), rng, goal);
    }
}
