//! What all samplers share: no needless repeats, and a look now and then outside refined bounds.

use std::collections::HashSet;

use dacd_models::Random;
use dacd_study::{Config, History, Phase, SamplerName, Space};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::cube::{Cube, identity};
use crate::tpe::Tpe;

/// The share of runs that put one parameter where refinement cut it off, so that a wrong cut
/// shows up and is undone.
const PROBE_SHARE: f64 = 0.1;
/// Uniform draws spent looking for a configuration not yet tried, in a discrete space.
const UNTRIED_DRAWS: usize = 512;

/// An earlier study's history counts as much as this many runs of a study's own.
const EARLIER_WORTH: f64 = 12.0;

/// A way to choose configurations.
pub(crate) trait Sampler {
    /// At least one candidate for the next run, best first.
    fn rank(&self, history: &History, cube: &Cube, random: &mut Random) -> Vec<Config>;
}

/// Random search.
pub(crate) struct Uniform;

impl Sampler for Uniform {
    fn rank(&self, _: &History, cube: &Cube, random: &mut Random) -> Vec<Config> {
        vec![cube.uniform(random)]
    }
}

/// The configuration for the next search run.
pub fn sample(name: SamplerName, history: &History, random: &mut Random) -> Config {
    let sampler: &dyn Sampler = match name {
        SamplerName::Tpe => &Tpe,
        SamplerName::Random => &Uniform,
    };
    let probe = if random.random_bool(PROBE_SHARE) { cut_off(history, random) } else { None };
    let cube = Cube::new(probe.as_ref().unwrap_or(&history.space), &history.declared);
    let mut candidates = sampler.rank(history, &cube, random);
    if cube.is_discrete() {
        let runs = history.runs.iter().filter(|r| r.phase == Phase::Search);
        let key = |config: &Config| identity(&cube.encode(config));
        let tried: HashSet<_> = runs.map(|run| key(&run.config)).collect();
        let fresh = std::iter::repeat_with(|| cube.uniform(random)).take(UNTRIED_DRAWS);
        if let Some(config) =
            candidates.iter().cloned().chain(fresh).find(|c| !tried.contains(&key(c)))
        {
            return config;
        }
    }
    candidates.swap_remove(0)
}

/// Like [`sample`], for a study that starts from the runs of an `earlier` one. It first tries their
/// incumbent, and then goes by them less and less often as it gathers its own.
pub fn sample_after(
    name: SamplerName,
    history: &History,
    earlier: &History,
    random: &mut Random,
) -> Config {
    let own = history.runs.iter().filter(|run| run.phase == Phase::Search).count() as f64;
    let earlier = History { space: history.space.clone(), ..earlier.clone() };
    if own == 0.0
        && let Some(best) = crate::incumbent(&earlier, random)
    {
        return best.config;
    }
    // A discrete space's untried configurations are known only to the study's own history.
    let is_led = !Cube::new(&history.space, &history.declared).is_discrete()
        && random.random_bool(EARLIER_WORTH / (EARLIER_WORTH + own));
    sample(name, if is_led { &earlier } else { history }, random)
}

/// The space with one parameter held at a random place of its declared bounds that was cut off.
fn cut_off(history: &History, random: &mut Random) -> Option<Space> {
    let mut parts = Vec::new();
    for (name, parameter) in history.space.parameters() {
        let declared = history.declared.parameters()[name].scales();
        if let Some(((now, _), (first, _))) = parameter.scales().zip(declared) {
            let step = f64::from(now.integer);
            parts.extend((first.low < now.low).then_some((name, [first.low, now.low - step])));
            parts.extend((now.high < first.high).then_some((name, [now.high + step, first.high])));
        }
    }
    let &(name, ends) = parts.choose(random)?;
    let mut space = history.space.clone();
    let part = space.parameters()[name].axis().over(ends);
    space.set_bounds(name, [part.number(random.random()); 2]);
    space.check_room().is_ok().then_some(space)
}
