//! The samplers, and what they all share: repeats on purpose and none by accident, and a look now
//! and then outside refined bounds.

mod climb;
mod dehb;
mod es;
mod forest;
mod gp;
mod grid;
mod parzen;
mod probe;
mod repeats;
mod sobol;
mod tpe;

use std::collections::HashSet;

use dacd_models::Random;
use dacd_study::{Config, History, Outcome, Phase, Run, RunId, RunState, SamplerName};
use rand::RngExt;

pub use self::grid::combinations;
use crate::cube::{Cube, Point, identity};
use crate::incumbent::incumbent_config;

/// Uniform draws spent looking for a configuration not yet tried, in a discrete space.
const UNTRIED_DRAWS: usize = 512;
/// An earlier study's history counts as much as this many runs of a study's own.
const EARLIER_WORTH: f64 = 12.0;
/// With more axes than this, a Gaussian process is slow and learns too little of each.
const MOST_AXES: usize = 64;
/// A search with more configurations has cheap runs, and `auto` then takes the quicker sampler.
const LONG: usize = 400;

/// What a sampler knows of the search that it is part of.
#[derive(Debug, Clone, Copy)]
pub struct Outlook {
    /// The sampler.
    pub sampler: SamplerName,
    /// The study's seed, for what has to stay the same from run to run.
    pub seed: u64,
    /// The runs that each configuration gets.
    pub seeds: u64,
    /// The runs that the search is to have.
    pub planned: u64,
    /// Those of them that are still to start, this one included.
    pub left: u64,
}

/// What the next search run should try.
#[derive(Debug, Clone, PartialEq)]
pub struct Sample {
    /// Its values.
    pub config: Config,
    /// The first run that had them, if they are repeated on purpose.
    pub repeats: Option<RunId>,
}

/// All that a sampler goes by.
pub(crate) struct Scene<'a> {
    history: &'a History,
    cube: Cube<'a>,
    outcomes: Vec<Outcome<'a>>,
    outlook: Outlook,
    /// How many configurations have results.
    known: usize,
}

impl<'a> Scene<'a> {
    fn new(outlook: Outlook, history: &'a History) -> Self {
        let outcomes = history.outcomes(&[Phase::Search]);
        let known = outcomes.iter().filter(|outcome| outcome.run.repeats.is_none()).count();
        Self { history, cube: Cube::of(history), outcomes, outlook, known }
    }

    /// The search's runs, oldest first.
    fn runs(&self) -> impl DoubleEndedIterator<Item = &'a Run> + Clone + use<'a> {
        self.history.runs.iter().map(|run| &**run).filter(|run| run.phase == Phase::Search)
    }

    /// Whether a policy will be learned from the search's runs too. They should then be spread
    /// widely, as TPE spreads them under noise.
    fn teaches(&self) -> bool {
        self.history.space.dynamic().next().is_some()
    }

    /// The sampler, with `auto` as the one that it stands for now.
    fn method(&self) -> SamplerName {
        let is_long = self.cube.axes.len() > MOST_AXES || self.known >= LONG;
        match self.outlook.sampler {
            SamplerName::Auto if self.teaches() || is_long => SamplerName::Tpe,
            SamplerName::Auto => SamplerName::Gp,
            named => named,
        }
    }

    /// The configurations that need no run. One whose worker was lost gets a second chance.
    fn tried(&self) -> HashSet<Vec<u64>> {
        let mut lost = HashSet::new();
        let key = |run: &Run| {
            let key = identity(&self.cube.encode(&run.config));
            (run.state != RunState::Lost || !lost.insert(key.clone())).then_some(key)
        };
        self.runs().filter_map(key).collect()
    }
}

/// A way to choose configurations.
trait Sampler {
    /// Settled points for the next run, best first. None means that it has nothing more to try.
    fn rank(&self, scene: &Scene, random: &mut Random) -> Vec<Point>;

    /// Whether it goes by results. If not, it is a design, and is kept to exactly.
    fn adapts(&self) -> bool {
        true
    }
}

/// Random search.
struct Uniform;

impl Sampler for Uniform {
    fn rank(&self, scene: &Scene, random: &mut Random) -> Vec<Point> {
        vec![scene.cube.uniform(random)]
    }

    fn adapts(&self) -> bool {
        false
    }
}

fn sampler(scene: &Scene) -> &'static dyn Sampler {
    match scene.method() {
        SamplerName::Auto | SamplerName::Gp => &gp::GaussianProcess,
        SamplerName::Grid => &grid::Grid,
        SamplerName::Random => &Uniform,
        SamplerName::Sobol => &sobol::Sobol,
        SamplerName::Tpe => &tpe::Tpe,
        SamplerName::Forest => &forest::RandomForest,
        SamplerName::Es => &es::EvolutionStrategy,
        SamplerName::Dehb => &dehb::Dehb,
    }
}

/// The configuration that the next run should try again, if one is due.
fn repeat(scene: &Scene, random: &mut Random) -> Option<Sample> {
    let Scene { history, cube, outlook, .. } = scene;
    repeats::further_seed(scene).or_else(|| {
        let fits = |all: u64| all * outlook.seeds <= outlook.planned;
        let is_covered = cube.is_discrete() && combinations(&history.space).is_some_and(fits);
        (sampler(scene).adapts() && !is_covered).then(|| repeats::leader(scene, random))?
    })
}

/// What the next search run should try; `None` once a grid is finished.
pub fn sample(outlook: Outlook, history: &History, random: &mut Random) -> Option<Sample> {
    let scene = Scene::new(outlook, history);
    if let repeat @ Some(_) = repeat(&scene, random) {
        return repeat;
    }
    let (sampler, cube) = (sampler(&scene), &scene.cube);
    let ranked = sampler.rank(&scene, random);
    let mut point = ranked.first()?.clone();
    let mut repeats = None;
    if cube.is_discrete() {
        let tried = scene.tried();
        let fresh = std::iter::repeat_with(|| cube.uniform(random)).take(UNTRIED_DRAWS);
        let all =
            ranked.into_iter().chain(fresh).chain(grid::every_point(cube, scene.outlook.seed));
        let mut all = all.take(2 * UNTRIED_DRAWS + 8 * tried.len());
        match all.find(|point| !tried.contains(&identity(point))) {
            Some(untried) => point = untried,
            None => {
                repeats =
                    scene.runs().find(|run| identity(&cube.encode(&run.config)) == identity(&point))
            }
        }
    }
    let config = cube.config(&point);
    Some(
        match probe::outside(&scene, &config, random)
            .filter(|_| outlook.sampler != SamplerName::Grid)
        {
            Some(config) => Sample { config, repeats: None },
            None => Sample { config, repeats: repeats.map(|run| run.id) },
        },
    )
}

/// Like [`sample`], for a study that starts from the runs of an `earlier` one. It first tries their
/// incumbent, and then goes by them less and less often as it gathers its own.
pub fn sample_after(
    outlook: Outlook,
    history: &History,
    earlier: &History,
    random: &mut Random,
) -> Option<Sample> {
    let own = history.runs.iter().filter(|run| run.phase == Phase::Search).count() as f64;
    let earlier = History { space: history.space.clone(), ..earlier.clone() };
    if own == 0.0
        && let Some(config) = incumbent_config(&earlier, random)
    {
        return Some(Sample { config, repeats: None });
    }
    let scene = Scene::new(outlook, &earlier);
    // A discrete space's untried configurations are known only to the study's own history.
    let is_led = sampler(&scene).adapts()
        && scene.known >= tpe::DESIGN
        && !scene.cube.is_discrete()
        && random.random_bool(EARLIER_WORTH / (EARLIER_WORTH + own));
    if !is_led {
        return sample(outlook, history, random);
    }
    repeat(&Scene::new(outlook, history), random).or_else(|| {
        // TPE's draws differ from call to call, though the earlier history never does.
        let point = tpe::Tpe.rank(&scene, random).swap_remove(0);
        Some(Sample { config: scene.cube.config(&point), repeats: None })
    })
}
