//! A residual rule: the incumbent, plus a course over training, plus feedback on metrics.

use std::collections::BTreeMap;

use dacd_study::Metrics;
use serde::{Deserialize, Serialize};

use crate::Policy;
use crate::policy::Situation;
use crate::signal::Signal;

/// Points of a course, evenly spaced from the start of a run to its end. Four can rise, hold and
/// fall; more would cost runs that studies do not have.
pub(super) const KNOTS: usize = 4;
/// Each metric adds a weight to learn for every parameter, so only this many are used.
const MOST_FEEDBACK: usize = 8;

/// The signals that a residual rule may react to.
pub(super) fn feedback_signals(policy: &Policy) -> impl Iterator<Item = &Signal> {
    policy.signals.iter().filter(|signal| signal.spread.is_some()).take(MOST_FEEDBACK)
}

/// One parameter's departure from the incumbent, in the unit interval of its limits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Control {
    pub knots: [f64; KNOTS],
    /// The weight of each signal it reacts to.
    pub feedback: BTreeMap<String, f64>,
}

impl Control {
    /// Its departure in answer to metrics.
    pub fn reaction(&self, policy: &Policy, progress: f64, metrics: &Metrics) -> f64 {
        let reaction = |signal: &Signal| {
            Some(self.feedback.get(&signal.name)? * signal.surprise(progress, metrics))
        };
        policy.signals.iter().filter_map(reaction).sum()
    }

    /// Its departure at a share of training, feedback aside.
    pub fn course(&self, progress: f64) -> f64 {
        let position = progress.min(1.0) * (KNOTS - 1) as f64;
        let [before, after] = [position.floor(), position.ceil()].map(|k| self.knots[k as usize]);
        before + position.fract() * (after - before)
    }
}

/// The controls of the parameters that depart from the incumbent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Residual(pub(super) BTreeMap<String, Control>);

impl Residual {
    /// For each dynamic parameter its place on its axis; none for the incumbent's.
    pub fn wanted(&self, policy: &Policy, now: Situation) -> Vec<Option<f64>> {
        let wanted = |(name, parameter): (&String, &dacd_study::Parameter)| {
            let control = self.0.get(name)?;
            let offset =
                control.course(now.progress) + control.reaction(policy, now.progress, now.metrics);
            (offset != 0.0).then(|| parameter.axis().number(policy.origin(name) + offset))
        };
        policy.space.dynamic().map(wanted).collect()
    }

    /// The rule of the policy `old`, expressed as departures from the incumbent of `new`.
    pub fn rebased(&self, old: &Policy, new: &Policy) -> Self {
        let rebase = |(name, parameter): (&String, &dacd_study::Parameter)| {
            let before = old.space.parameters().get(name).filter(|before| before.dynamic)?;
            let mut control = self.0.get(name).cloned().unwrap_or_default();
            control.feedback.retain(|name, _| feedback_signals(new).any(|s| s.name == *name));
            for knot in &mut control.knots {
                let unit = old.origin(name) + *knot;
                let moved = || parameter.number(&before.value(before.axis().number(unit)));
                *knot = match before.axis() == parameter.axis()
                    && before.choices() == parameter.choices()
                {
                    true => *knot + (old.origin(name) - new.origin(name)),
                    false => {
                        parameter.axis().unit(parameter.axis().nearest(moved()?)) - new.origin(name)
                    }
                };
            }
            Some((name.clone(), control))
        };
        Self(new.space.dynamic().filter_map(rebase).collect())
    }

    /// How many courses and how many feedback weights it has. With none it holds the incumbent.
    pub(super) fn terms(&self) -> [usize; 2] {
        let courses = self.0.values().filter(|control| control.knots != [0.0; KNOTS]);
        [courses.count(), self.0.values().map(|control| control.feedback.len()).sum()]
    }

    pub(super) fn without_feedback(&self) -> Self {
        let bare = |(name, control): (&String, &Control)| {
            (name.clone(), Control { knots: control.knots, ..Control::default() })
        };
        Self(self.0.iter().map(bare).collect())
    }

    pub(super) fn control(&self, name: &str) -> Control {
        self.0.get(name).cloned().unwrap_or_default()
    }
}
