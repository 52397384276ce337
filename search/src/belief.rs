//! What a Gaussian process makes of the search's results.

use dacd_models::anova::{Anova, Observed, Prediction};
use dacd_models::stats::{self, NormalScores, Standard};
use dacd_models::{Forest, Random};

use crate::cube::{Cube, Point};
use crate::trials::Trial;

/// The process's cost is cubic, so it sees only this many of the most promising configurations.
const MOST_TRIALS: usize = 160;
/// The fewest that an expected score is taken from, where there are so many.
const FEWEST_FOR_SCORE: usize = 12;
const SHORTLIST_TREES: usize = 16;
/// Standard deviations taken off an estimate before it is recommended. Luck has heavier tails than
/// the model assumes, so of two that look equal, the one with good neighbours is the safer.
pub(crate) const CAUTION: f64 = 0.5;

pub(crate) struct Belief<'a> {
    pub model: Anova,
    /// The configurations that it has seen, each with the belief there.
    pub seen: Vec<(&'a Trial<'a>, Prediction)>,
}

impl<'a> Belief<'a> {
    /// Fits at least one trial. It sees the best of those that are `wanted`, however many there are.
    pub fn fit(
        cube: &Cube,
        trials: &'a [Trial<'a>],
        wanted: impl Fn(&Trial) -> bool,
        assumed: &[Observed],
        random: &mut Random,
    ) -> Self {
        let mut seen: Vec<&Trial> = trials.iter().collect();
        if seen.len() > MOST_TRIALS {
            seen = shortlist(trials, wanted, random);
        }
        // The model sees ranks, since scores may span many orders of magnitude.
        let ranks = NormalScores::of(
            &seen.iter().flat_map(|trial| trial.gains.clone()).collect::<Vec<_>>(),
        );
        let observe = |trial: &&Trial| {
            let mut targets: Vec<f64> = trial.gains.iter().map(|&gain| ranks.score(gain)).collect();
            // Ranks alone would hide how deep a collapse is, where the mean is what counts.
            let hidden = (stats::mean(&targets) - ranks.score(trial.gain())).max(0.0);
            targets.iter_mut().for_each(|target| *target -= hidden);
            Observed { point: trial.point.clone(), targets }
        };
        let observed: Vec<_> = seen.iter().map(observe).collect();
        let model = Anova::fit(&cube.factors(), &observed, assumed, random);
        let points: Vec<_> = observed.into_iter().map(|observed| observed.point).collect();
        Self { seen: seen.into_iter().zip(model.predict(&points)).collect(), model }
    }

    /// The `wanted` trial that is best when each is credited with so many standard deviations.
    pub fn leader(&self, optimism: f64, wanted: impl Fn(&Trial) -> bool) -> Option<&'a Trial<'a>> {
        let mut seen = self.seen.clone();
        let worth = |belief: &Prediction| belief.mean + optimism * belief.sd;
        seen.sort_by(|a, b| worth(&b.1).total_cmp(&worth(&a.1)));
        seen.into_iter().map(|(trial, _)| trial).find(|trial| wanted(trial))
    }

    /// The mean gain at a point, and the ends of its 95% interval. Ranks say nothing of means, so a
    /// second process is fitted to the gains themselves, of the more promising half.
    pub fn gains(&self, cube: &Cube, point: &Point, random: &mut Random) -> [f64; 3] {
        let mut seen = self.seen.clone();
        seen.sort_by(|a, b| b.1.mean.total_cmp(&a.1.mean));
        seen.truncate(seen.len().div_ceil(2).max(FEWEST_FOR_SCORE));
        let all: Vec<f64> = seen.iter().flat_map(|(trial, _)| trial.gains.clone()).collect();
        let standard = Standard::of(&all);
        let observe = |(trial, _): &(&Trial, _)| Observed {
            point: trial.point.clone(),
            targets: trial.gains.iter().map(|&gain| standard.score(gain)).collect(),
        };
        let model =
            Anova::fit(&cube.factors(), &seen.iter().map(observe).collect::<Vec<_>>(), &[], random);
        let at = model.predict(std::slice::from_ref(point))[0];
        // It is never above the best that was seen.
        let mean = standard.value(at.mean).min(all.iter().copied().fold(f64::MIN, f64::max));
        // Both the point and the half were chosen by these runs, so the model is surer than it should be.
        let sd = at.sd.hypot(model.noise() / 3.0);
        [0.0, -1.96, 1.96].map(|sds| mean + sds * standard.spread * sd)
    }
}

fn shortlist<'a>(
    trials: &'a [Trial<'a>],
    wanted: impl Fn(&Trial) -> bool,
    random: &mut Random,
) -> Vec<&'a Trial<'a>> {
    let points: Vec<_> = trials.iter().map(|trial| Trial::filled(&trial.point)).collect();
    let gains: Vec<f64> = trials.iter().map(Trial::gain).collect();
    let ranks = NormalScores::of(&gains);
    let scores: Vec<f64> = gains.iter().map(|&gain| ranks.score(gain)).collect();
    // Out-of-bag predictions ignore a run's own luck, so choosing by them biases nothing.
    let promise = Forest::out_of_bag(&points, &scores, SHORTLIST_TREES, random);
    let by = |key: &[f64]| {
        let mut rows: Vec<usize> = (0..trials.len()).collect();
        rows.sort_by(|&a, &b| key[b].total_cmp(&key[a]));
        rows.into_iter()
    };
    // A lone good run is invisible out of bag, and leaders have been repeated to be looked at.
    let luckiest = by(&gains).filter(|&row| wanted(&trials[row])).take(1);
    let repeated = by(&gains).filter(|&row| trials[row].gains.len() > 1).take(MOST_TRIALS / 16);
    let mut rows: Vec<usize> =
        by(&promise).take(MOST_TRIALS).chain(luckiest).chain(repeated).collect();
    rows.sort_unstable();
    rows.dedup();
    rows.into_iter().map(|row| &trials[row]).collect()
}
