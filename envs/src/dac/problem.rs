//! What every benchmark offers, and how an episode is played.

/// The values that one parameter may take.
#[derive(Clone, Debug, PartialEq)]
pub enum Knob {
    /// One of these, in ascending order.
    Choices(Vec<i64>),
    /// From the first to the second, on a logarithmic scale.
    LogRange(f64, f64),
}

/// Why the same actions score differently from seed to seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chance {
    /// The seed draws an instance, and with that the score is settled.
    Instance,
    /// There is one instance, so any difference is luck.
    Luck,
    /// The seed draws an instance, and luck that [`Episode::reseed`] can draw again.
    Both,
}

/// An algorithm whose parameters are set step by step, with the instances that it runs on.
pub trait Problem: Sync {
    /// The parameters. An action has one value for each, in this order; a choice is given as the
    /// value itself, not as its position.
    fn knobs(&self) -> Vec<(String, Knob)>;

    /// The length of an episode, or `None` if lengths differ.
    fn steps(&self) -> Option<u64>;

    /// A new episode. The seed draws the instance and the noise.
    fn start(&self, seed: u64) -> Box<dyn Episode>;

    /// What the seed does to the score.
    fn chance(&self) -> Chance;
}

/// One run of the algorithm on one instance.
pub trait Episode {
    /// What a policy may see, without the step counter.
    fn state(&self) -> Vec<(String, f64)>;

    /// Advances an episode that is not over. The reward includes noise, and more is better.
    fn step(&mut self, action: &[f64]) -> f64;

    /// Whether the last step has been taken.
    fn is_over(&self) -> bool;

    /// The sum of the rewards so far, without their noise.
    fn score(&self) -> f64;

    /// The optimal action now, or that of the best known rule.
    fn reference(&self) -> Vec<f64>;

    /// Keeps the instance and draws the luck to come from `seed`. Only [`Chance::Both`] needs it.
    fn reseed(&mut self, _seed: u64) {}
}

/// The score of one episode in which `rule` picks each action, given the number of steps taken.
pub fn play(
    problem: &dyn Problem,
    seed: u64,
    rule: impl FnMut(u64, &dyn Episode) -> Vec<f64>,
) -> f64 {
    finish(problem.start(seed), rule)
}

/// [`play`] for an episode at hand. A rule may lend its action, which saves allocating each step.
pub(super) fn finish<Action: AsRef<[f64]>>(
    mut episode: Box<dyn Episode>,
    mut rule: impl FnMut(u64, &dyn Episode) -> Action,
) -> f64 {
    let mut step = 0;
    while !episode.is_over() {
        let action = rule(step, episode.as_ref());
        episode.step(action.as_ref());
        step += 1;
    }
    episode.score()
}
