//! A model of the score of residual rules. Search runs inform it too, since constants are policies,
//! and so do the runs of an earlier study, as far as they turn out to agree with this one's.

use std::sync::Arc;

use dacd_models::{Linear, Random, stats};
use dacd_study::{History, Metrics, Outcome, Phase};

use super::features::Features;
use super::rule::Residual;
use crate::policy::Rule;
use crate::{Evidence, Policy};

/// The model's cost is cubic, so it sees only the latest runs of each phase.
const MOST_CONTROL_RUNS: usize = 400;
const MOST_SEARCH_RUNS: usize = 256;
/// An earlier study's runs fill this many places, less those that the study's own take.
const ROOM_FOR_EARLIER: usize = 500;
/// How much of an effect is, at first, expected to differ in the earlier study, in variance.
const DISAGREEMENT: f64 = 0.2;

/// What each course and each feedback weight must earn, in standard deviations of the noise. Without a price,
/// terms that do nothing ride along with those that help, and hide them from whoever reads the policy.
const PRICES: [f64; 2] = [0.01, 0.03];
/// Where there is next to no noise, this share of the scores' spread stands in for it.
const LEAST_NOISE: f64 = 0.1;

/// A finished run, with its residual policy unless it held constants.
#[derive(Clone, Copy)]
struct Lesson<'a> {
    outcome: Outcome<'a>,
    policy: Option<(&'a Policy, &'a Residual)>,
}

/// The latest control runs that followed a residual rule, and then the latest search runs.
fn lessons<'a>(history: &'a History, policies: &'a [Arc<Policy>]) -> Vec<Lesson<'a>> {
    let lesson = |&outcome: &Outcome<'a>| {
        let policy =
            outcome.run.policy.map(|id| &*policies[id.0]).and_then(|policy| match &policy.rule {
                Rule::Residual(rule) => Some((policy, rule)),
                _ => None,
            });
        Lesson { outcome, policy }
    };
    let outcomes = history.outcomes(&[Phase::Search, Phase::Control]);
    let all = outcomes.iter().rev().map(lesson);
    let control = all.clone().filter(|lesson| lesson.policy.is_some()).take(MOST_CONTROL_RUNS);
    let search = all.filter(|lesson| lesson.outcome.run.phase == Phase::Search);
    control.chain(search.take(MOST_SEARCH_RUNS)).collect()
}

pub(super) struct Surrogate<'a> {
    start: &'a Policy,
    lessons: Vec<Lesson<'a>>,
    features: Features<'a>,
    pub model: Linear,
}

impl<'a> Surrogate<'a> {
    /// `logs` are an earlier fit's hyperparameters to keep, if any. `None` until a run that followed
    /// a residual rule is complete.
    pub fn fit(evidence: &'a Evidence, logs: &[f64]) -> Option<Self> {
        let mut all = lessons(&evidence.history, &evidence.policies);
        all.iter().find(|lesson| lesson.policy.is_some() && lesson.outcome.run.score.is_some())?;
        let gains = |lessons: &[Lesson]| {
            stats::compress_low_tail(&lessons.iter().map(|l| l.outcome.gain).collect::<Vec<_>>())
        };
        let (own, mut targets) = (all.len(), gains(&all));
        let earlier = evidence.earlier.iter().flat_map(|e| lessons(&e.history, &e.policies));
        all.extend(earlier.take(ROOM_FOR_EARLIER.saturating_sub(own)));
        let features = Features::new(&evidence.start, &evidence.history.declared);
        let place = |(index, Lesson { outcome, policy }): (usize, &Lesson)| {
            let instance = outcome
                .run
                .instance
                .as_ref()
                .filter(|_| index < own)
                .and_then(|name| evidence.instances.get(name));
            features.of(
                &outcome.run.config,
                *policy,
                instance.map_or(&Metrics::new(), |instance| &instance.features),
            )
        };
        let (mut prior, mut points): (_, Vec<_>) =
            (features.prior(), all.iter().enumerate().map(place).collect());
        if all.len() > own {
            // The earlier study's scores may be on another scale.
            let theirs = gains(&all[own..]);
            let ratio = (stats::variance(&targets) / stats::variance(&theirs)).sqrt();
            let (ratio, to) = (if ratio.is_normal() { ratio } else { 1.0 }, stats::mean(&targets));
            let from = stats::mean(&theirs);
            targets.extend(theirs.iter().map(|gain| to + (gain - from) * ratio));
            // Its runs have a second set of weights, for what differs there.
            let disagreement = prior.add_trait(2.0);
            prior.add_copies(DISAGREEMENT, disagreement);
            for (index, point) in points.iter_mut().enumerate() {
                let copy: Vec<_> =
                    point.iter().map(|feature| feature * f64::from(index >= own)).collect();
                point.extend(copy);
            }
        }
        let model = Linear::fit(&prior, &points, &targets, logs);
        Some(Self { start: &evidence.start, lessons: all, features, model })
    }

    /// The rules that were tried, expressed as departures from the present incumbent.
    pub fn tried(&self) -> impl Iterator<Item = Residual> {
        let complete = self.lessons.iter().filter(|lesson| lesson.outcome.run.score.is_some());
        complete
            .filter_map(|lesson| lesson.policy)
            .map(|(policy, rule)| rule.rebased(policy, self.start))
    }

    /// The standard deviation of a score, in the units of [`guess`](Self::guess).
    pub fn noise(&self) -> f64 {
        self.model.noise().max(LEAST_NOISE)
    }

    /// One guess at what each rule is worth, less the price of its terms. With a `boldness` of 0 it
    /// is the best guess, and with 1 as far off that as the truth may be.
    pub fn guess(&self, boldness: f64, random: &mut Random) -> impl Fn(&Residual) -> f64 + use<'_> {
        let weights = self.model.weights(boldness, random);
        let prices = PRICES.map(|price| price * self.noise());
        move |rule| {
            let point =
                self.features.of(&self.start.incumbent, Some((self.start, rule)), &Metrics::new());
            point.iter().zip(&weights).map(|(feature, weight)| feature * weight).sum::<f64>()
                - rule
                    .terms()
                    .iter()
                    .zip(prices)
                    .map(|(&terms, price)| terms as f64 * price)
                    .sum::<f64>()
        }
    }
}
