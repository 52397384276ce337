//! Coverage: the share of evaluation episodes in which a policy reaches its goal.

use dacd_envs::{Environment, Outcome};
use dacd_nn::Batch;
use serde::{Deserialize, Serialize};

use crate::{Settings, Stream, Task};

const EPISODES_PER_GOAL: usize = 4;

/// The successes at each evaluation goal.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Coverage(Vec<usize>);

impl Coverage {
    pub fn overall(&self) -> f64 {
        self.0.iter().sum::<usize>() as f64 / (self.0.len() * EPISODES_PER_GOAL) as f64
    }

    pub fn by_goal(&self) -> Vec<f64> {
        self.0.iter().map(|&successes| successes as f64 / EPISODES_PER_GOAL as f64).collect()
    }
}

/// Plays all episodes side by side, so that `policy` sees whole batches of observations.
pub(crate) fn coverage(
    task: &Task,
    settings: &Settings,
    mut rng: Stream,
    mut policy: impl FnMut(&Batch) -> Batch,
) -> Coverage {
    let template = task.environment(settings);
    let (sizes, episodes) = (template.sizes(), template.evaluation_goals() * EPISODES_PER_GOAL);
    let start = |episode: usize| {
        let (mut environment, mut goal) = (task.environment(settings), vec![0.0; sizes.goal]);
        environment.reset(&mut rng);
        environment.evaluation_goal(episode / EPISODES_PER_GOAL, &mut rng, &mut goal);
        environment.set_goal(&goal);
        (environment, goal, episode / EPISODES_PER_GOAL)
    };
    let mut running: Vec<(Box<dyn Environment>, Vec<f32>, usize)> =
        (0..episodes).map(start).collect();

    let (mut state, mut action) = (vec![0.0; sizes.state], vec![0.0; sizes.action]);
    let (mut observations, mut successes) =
        (Batch::default(), vec![0; template.evaluation_goals()]);
    while !running.is_empty() {
        observations.resize(sizes.state + sizes.goal, running.len());
        for (sample, (environment, goal, _)) in running.iter().enumerate() {
            environment.observe(&mut state);
            observations.set_sample(sample, state.iter().chain(goal));
        }
        let (actions, mut sample) = (policy(&observations), 0);
        running.retain_mut(|(environment, _, goal)| {
            actions.get_sample(sample, &mut action);
            sample += 1;
            let outcome = environment.hold(&action, settings.action_repeat).outcome;
            successes[*goal] += usize::from(outcome == Outcome::Reached);
            outcome == Outcome::Running
        });
    }
    Coverage(successes)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    /// The motor's coverage under a policy that maps the goal to a voltage.
    fn motor_coverage(voltage: fn(f32) -> f32) -> Coverage {
        let task = Task::named("motor").unwrap();
        let policy = |seen: &Batch| Batch::from_fn(1, seen.samples(), |_, i| voltage(seen[1][i]));
        coverage(&task, &task.settings(), Stream::seed_from_u64(0), policy)
    }

    #[test]
    fn coverage_is_the_share_of_goals_that_a_known_policy_reaches() {
        assert_eq!(motor_coverage(|goal| goal).overall(), 1.0);
        assert_eq!(motor_coverage(f32::abs).overall(), 11.0 / 21.0);
        assert_eq!(motor_coverage(f32::abs).by_goal(), [&[0.0; 10][..], &[1.0; 11]].concat());
        assert_eq!(motor_coverage(|_| 0.3).overall(), 1.0 / 21.0);
    }
}
