//! A Gaussian process over policies. Search runs inform it too, since constants are policies.

use dacd_models::{Gp, Layout, Prediction, stats};
use dacd_study::{Config, Metrics, Outcome, Phase, Run};

use crate::policy::KNOTS;
use crate::{Evidence, Policy};

/// The process's cost is cubic, so it sees only the latest runs of each phase.
const MOST_CONTROL_RUNS: usize = 300;
const MOST_SEARCH_RUNS: usize = 128;

/// What each term of a policy must earn, in standard deviations of the noise. Without a price,
/// terms that do nothing ride along with those that help, and hide them from whoever reads the policy.
const TERM_PRICE: f64 = 0.08;

pub(super) struct Surrogate<'a> {
    evidence: &'a Evidence,
    control: Vec<Outcome<'a>>,
    gp: Gp,
}

impl<'a> Surrogate<'a> {
    /// `None` until a control run is complete.
    pub fn fit(evidence: &'a Evidence) -> Option<Self> {
        let outcomes = evidence.history.outcomes(&[Phase::Search, Phase::Control]);
        let latest =
            |phase, most| outcomes.iter().rev().filter(move |o| o.run.phase == phase).take(most);
        let control: Vec<_> = latest(Phase::Control, MOST_CONTROL_RUNS).copied().collect();
        control.iter().find(|outcome| outcome.run.score.is_some())?;
        let seen = control.iter().chain(latest(Phase::Search, MOST_SEARCH_RUNS));
        let (points, gains): (Vec<_>, Vec<_>) =
            seen.map(|o| (place(evidence, o.run), o.gain)).unzip();
        let gp = Gp::fit(layout(&evidence.start), &points, &stats::compress_low_tail(&gains));
        Some(Self { evidence, control, gp })
    }

    /// Counts on the running runs, so that parallel workers try different policies.
    pub fn await_running(&mut self) {
        let running = self.evidence.history.unanswered(Phase::Control).take(MOST_SEARCH_RUNS);
        self.gp.await_results(&running.map(|run| place(self.evidence, run)).collect::<Vec<_>>());
    }

    /// The policies that were tried, expressed as departures from the present incumbent.
    pub fn tried(&self) -> Vec<Policy> {
        let start = &*self.evidence.start;
        let rebase = |old: &Policy| {
            let mut policy = start.clone();
            for (name, control) in &mut policy.controls {
                if let Some(earlier) = old.controls.get(name) {
                    let shift = old.origin(name) - start.origin(name);
                    control.knots = earlier.knots.map(|knot| knot + shift);
                    control.feedback = earlier.feedback.clone();
                    control
                        .feedback
                        .retain(|name, _| start.signals.iter().any(|s| s.name == *name));
                }
            }
            policy
        };
        let complete = self.control.iter().filter(|outcome| outcome.run.score.is_some());
        complete.filter_map(|o| Some(rebase(&self.evidence.policies[o.run.policy?.0]))).collect()
    }

    /// The `count` distinct policies with the highest `mean + sds · sd`, less the price of their
    /// terms, best first.
    pub fn best(&self, policies: Vec<Policy>, sds: f64, count: usize) -> Vec<Policy> {
        let start = &self.evidence.start;
        let points: Vec<_> =
            policies.iter().map(|p| features(start, &p.incumbent, Some(p))).collect();
        let price = TERM_PRICE * self.gp.noise().max(self.gp.spread() / 4.0);
        let worth = |(belief, policy): (Prediction, Policy)| {
            (belief.mean + sds * belief.sd - price * policy.terms() as f64, policy)
        };
        let mut ranked: Vec<_> =
            self.gp.predict(&points).into_iter().zip(policies).map(worth).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.dedup_by(|a, b| a.0 == b.0);
        ranked.into_iter().take(count).map(|(_, policy)| policy).collect()
    }
}

fn place(evidence: &Evidence, run: &Run) -> Vec<f64> {
    features(&evidence.start, &run.config, run.policy.map(|id| &*evidence.policies[id.0]))
}

/// A fixed parameter's value; a dynamic one's value at each knot, then its feedback weights.
fn features(start: &Policy, config: &Config, policy: Option<&Policy>) -> Vec<f64> {
    let at_knot = |knot| Some(policy?.decide_at(knot as f64 / (KNOTS - 1) as f64, &Metrics::new()));
    let course: [_; KNOTS] = std::array::from_fn(at_knot);
    let mut point = Vec::new();
    for (name, parameter) in start.space.parameters() {
        if !parameter.dynamic {
            parameter.encode(config.get(name), &mut point);
            continue;
        }
        for values in &course {
            let value = values.as_ref().and_then(|values| values.get(name)).or(config.get(name));
            let number = value.and_then(|value| parameter.number(value));
            point.push(number.map_or(0.5, |number| parameter.axis().unit(number)));
        }
        let weight = |signal: &String| policy?.controls.get(name)?.feedback.get(signal).copied();
        // A weight acts at every knot, which makes it count as √KNOTS times a move of one.
        let reach = (KNOTS as f64).sqrt();
        point.extend(start.signals.iter().map(|s| reach * weight(&s.name).unwrap_or(0.0)));
    }
    point
}

/// Each knot has a main effect of its own, and a parameter's knots and weights share a length scale.
fn layout(start: &Policy) -> Layout {
    let mut layout = Layout { blocks: Vec::new(), groups: Vec::new() };
    for (group, parameter) in start.space.parameters().values().enumerate() {
        let widths = match parameter.dynamic {
            true => [1; KNOTS].into_iter().chain([start.signals.len()]).collect(),
            false => vec![parameter.columns()],
        };
        for width in widths.into_iter().filter(|&width| width > 0) {
            layout.blocks.extend(std::iter::repeat_n(layout.groups.len(), width));
            layout.groups.push(group);
        }
    }
    layout
}
