//! The tasks: an environment, a run length and default settings under one name.

use std::sync::Arc;

use dacd_envs::{Environment, Map, Maze, Motor, Reward};

use crate::{Error, Settings};

/// Something to train on.
#[derive(Clone, Debug)]
pub struct Task {
    world: World,
    steps: u64,
    plain: Settings,
}

#[derive(Clone, Debug)]
enum World {
    Motor,
    Maze(Arc<Map>),
}

impl Task {
    /// The built-in tasks.
    pub const NAMES: [&str; 6] = ["motor", "u", "bidirectional", "spiral", "medium", "large"];

    /// The built-in task with this name.
    pub fn named(name: &str) -> Result<Self, Error> {
        let base = Settings::plain();
        if name == "motor" {
            let plain = Settings {
                target_entropy: -1.0,
                action_repeat: 1,
                sac_train_frequency: 2,
                dense_reward: true,
                ..base
            };
            return Ok(Self { world: World::Motor, steps: 40_000, plain });
        }
        let maze = Self::maze(Map::named(name).ok_or_else(|| Error::UnknownTask(name.into()))?);
        // Finer control makes a maze harder: these two would saturate at the usual action repeat.
        let fine = |action_repeat, sac_train_frequency| Settings {
            action_repeat,
            sac_train_frequency,
            gamma: 0.99,
            ..base.clone()
        };
        Ok(match name {
            "u" | "bidirectional" => Self { steps: 10_000, ..maze },
            "spiral" => Self { steps: 150_000, plain: fine(1, 4), ..maze },
            "medium" => {
                Self { steps: 60_000, plain: Settings { q_lower: 0.8, ..fine(2, 2) }, ..maze }
            }
            _ => maze,
        })
    }

    /// A maze on the user's own map, with the run length and settings of `large`.
    ///
    /// Rows are split by `/` or newlines: `#` is a wall, `.` is free, `r` a start and `g` a goal.
    pub fn from_map(map: &str) -> Result<Self, Error> {
        map.parse().map(Self::maze).map_err(Error::Map)
    }

    fn maze(map: Map) -> Self {
        Self { world: World::Maze(Arc::new(map)), steps: 20_000, plain: Settings::plain() }
    }

    /// The maze; `None` for the motor.
    pub fn map(&self) -> Option<&Map> {
        match &self.world {
            World::Motor => None,
            World::Maze(map) => Some(map),
        }
    }

    /// The default length of a run, in agent steps.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The default settings.
    pub fn settings(&self) -> Settings {
        let plain = self.plain_settings();
        match self.world {
            // The speed settles within a few steps, so a short horizon will do. A goal lasts for
            // up to 200 steps, so a run sees few, and they have to be spread out.
            World::Motor => Settings {
                gamma: 0.9,
                target_entropy: -2.0,
                q_lower: 0.5,
                uniform_share: 0.5,
                ..plain
            },
            // Fast targets carry a sparse reward down long corridors, and more entropy finds it.
            // With finer control, so much entropy costs more than it finds.
            World::Maze(_) => {
                let target_entropy = if plain.action_repeat < 10 { -1.0 } else { 0.0 };
                Settings { tau: 0.1, target_entropy, ..plain }
            }
        }
    }

    /// Settings with nothing added to SAC and the curriculum: a slow target update, the usual target
    /// entropy of −dim(A), and no uniform goals. They leave more for a tuner to find.
    pub fn plain_settings(&self) -> Settings {
        self.plain.clone()
    }

    pub(crate) fn environment(&self, settings: &Settings) -> Box<dyn Environment> {
        let reward = if settings.dense_reward { Reward::Dense } else { Reward::Sparse };
        match &self.world {
            World::Motor => Box::new(Motor::new(reward)),
            World::Maze(map) => Box::new(Maze::new(Arc::clone(map), reward)),
        }
    }
}
