//! The incumbent: the configuration a model expects most of, which is seldom the luckiest run's.

use dacd_models::Random;
use dacd_study::{Best, Config, History, Parameter, Phase, Run, RunId};

use crate::belief::{Belief, CAUTION};
use crate::cube::Cube;
use crate::trials::{Trial, is_exact, trials};

/// With fewer configurations than this, the scores seen say too little of their own spread.
const FEWEST_FOR_INTERVAL: usize = 8;

/// Which runs can be recommended, and as what.
pub(crate) struct Candidates<'a> {
    history: &'a History,
    /// From this run on, every parameter had been used. One that then lacks a parameter had no use
    /// for it, as in an imported conditional space. Before, its value is unknown.
    since: Option<RunId>,
}

impl<'a> Candidates<'a> {
    pub fn of(history: &'a History) -> Self {
        let first_use = |name: &String| {
            history.runs.iter().position(|run| run.config.contains_key(name)).unwrap_or(usize::MAX)
        };
        let always = history.space.parameters().iter().filter(|(_, p)| p.when.is_empty());
        let place = always.map(|(name, _)| first_use(name)).max();
        Self { history, since: place.and_then(|place| history.runs.get(place)).map(|run| run.id) }
    }

    /// A run's configuration, if it is complete and the space allows it.
    pub fn config(&self, run: &Run) -> Option<Config> {
        run.result()?;
        let space = &self.history.space;
        let is_whole = self.since.is_some_and(|since| run.id >= since);
        let config = if is_whole { space.completed(&run.config) } else { run.config.clone() };
        let is_made_up = |(name, p): (&String, &Parameter)| {
            !p.when.is_empty() && config.contains_key(name) && !run.config.contains_key(name)
        };
        (space.allows(&config) && !space.parameters().iter().any(is_made_up)).then_some(config)
    }
}

/// Whether there is an [`incumbent`].
pub fn has_incumbent(history: &History) -> bool {
    let candidates = Candidates::of(history);
    let mut search = history.runs.iter().rev().filter(|run| run.phase == Phase::Search);
    search.any(|run| candidates.config(run).is_some())
}

/// The best of the configurations tried; `None` until one that the space allows is complete.
pub fn incumbent(history: &History, random: &mut Random) -> Option<Best> {
    let cube = Cube::of(history);
    let trials = trials(history, &cube, &history.outcomes(&[Phase::Search]));
    let (config, trial, belief) = choose(history, &cube, &trials, random)?;
    let gains = belief.map_or([trial.gain(); 3], |b| b.gains(&cube, &trial.point, random));
    let [score, one, other] = gains.map(|gain| history.direction.orient(gain));
    let ci = (trials.len() >= FEWEST_FOR_INTERVAL).then(|| [one.min(other), one.max(other)]);
    Some(Best { config, score, ci, confirmed: false })
}

/// Its values alone, which spares the model of its score.
pub(crate) fn incumbent_config(history: &History, random: &mut Random) -> Option<Config> {
    let cube = Cube::of(history);
    let trials = trials(history, &cube, &history.outcomes(&[Phase::Search]));
    choose(history, &cube, &trials, random).map(|(config, ..)| config)
}

/// The best trial, with the model that chose it. Without noise there is none.
fn choose<'a>(
    history: &History,
    cube: &Cube,
    trials: &'a [Trial<'a>],
    random: &mut Random,
) -> Option<(Config, &'a Trial<'a>, Option<Belief<'a>>)> {
    let candidates = Candidates::of(history);
    let is_eligible = |trial: &Trial| candidates.config(trial.run).is_some();
    let mut ranked: Vec<&Trial> = trials.iter().collect();
    ranked.sort_by(|a, b| b.gain().total_cmp(&a.gain()));
    let luckiest = ranked.into_iter().find(|trial| is_eligible(trial))?;
    let belief =
        (!is_exact(history, trials)).then(|| Belief::fit(cube, trials, is_eligible, &[], random));
    let trial = belief.as_ref().map_or(Some(luckiest), |b| b.leader(-CAUTION, is_eligible))?;
    Some((candidates.config(trial.run)?, trial, belief))
}
