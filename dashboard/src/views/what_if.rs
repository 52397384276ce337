//! The slider. The policy itself steers a run's reports again, once for each level of one metric.

use std::collections::BTreeMap;
use std::sync::Arc;

use dacd_policies::{Pilot, Policy};
use dacd_protocol::Request;
use dacd_study::{
    Instance, Metrics, PolicyId, Report, Run, RunId, Schedule, Selection, Value, readable, step_at,
};
use maud::{Markup, html};
use serde::Serialize;

use super::{headings, run::each_report};
use crate::charts::course::{course, training_axis};
use crate::charts::{Plot, card, snug};
use crate::source::inside;
use crate::thin::Sample;
use crate::visit::Visit;
use crate::words::shown;
use crate::{Result, Snapshot, Source};

/// The most metrics that get a slider, and parameters that are drawn for each.
const METRICS: usize = 6;
const CHARTS: usize = 6;
/// A slider's steps, and the intervals of training at which values are kept.
const STEPS: usize = 10;
const INTERVALS: usize = 20;

#[derive(Serialize)]
pub(super) struct WhatIf {
    version: PolicyId,
    /// Whose reports give every other metric.
    run: RunId,
    metrics: Vec<Slider>,
}

#[derive(Serialize)]
struct Slider {
    metric: String,
    levels: Vec<Level>,
}

#[derive(Serialize)]
struct Level {
    level: f64,
    /// Each dynamic parameter's values at even shares of training, from its start to its end.
    parameters: BTreeMap<String, Vec<Value>>,
}

/// A run to steer again.
struct Replay {
    policy: Arc<Policy>,
    instance: Instance,
    reports: Sample<Report>,
    length: u64,
}

impl Replay {
    fn with(&self, metric: &str, level: f64) -> Result<Level> {
        let mut instance = self.instance.clone();
        instance.features.get_mut(metric).into_iter().for_each(|feature| *feature = level);
        let mut pilot = Pilot::new(self.policy.clone(), instance)?;
        let mut reports = self.reports.items().iter().peekable();
        let mut parameters = BTreeMap::<_, Vec<_>>::new();
        for step in (0..=INTERVALS).map(|index| step_at(share(index), self.length)) {
            while let Some(report) = reports.next_if(|report| report.step <= step) {
                pilot.report(&report.clone().metric(metric, level))?;
            }
            for (name, _) in self.policy.space().dynamic() {
                parameters
                    .entry(name.clone())
                    .or_default()
                    .extend(pilot.config().get(name).cloned());
            }
        }
        Ok(Level { level, parameters })
    }
}

fn share(index: usize) -> f64 {
    index as f64 / INTERVALS as f64
}

impl Slider {
    fn moves(&self, name: &str) -> bool {
        self.levels.windows(2).any(|pair| pair[0].parameters[name] != pair[1].parameters[name])
    }

    fn moves_any(&self) -> bool {
        self.levels[0].parameters.keys().any(|name| self.moves(name))
    }
}

impl WhatIf {
    pub fn read(
        source: &dyn Source,
        study: &Snapshot,
        (schedule, select): (&Schedule, &Selection),
        version: PolicyId,
        run: &Run,
    ) -> Result<Self> {
        let request = Request::Policy { study: study.name().into(), version: Some(version) };
        let policy: Arc<Policy> =
            inside!(source.ask(request), Policy { policy, .. } => policy.into())?;
        let (mut reports, mut latest) = (Sample::default(), Metrics::new());
        each_report(source, study.name(), run.id, |exchange| {
            let Report { step, metrics, .. } = exchange.report;
            let is_watched = |name: &str| policy.watched().any(|(watched, _)| watched == name);
            latest.extend(metrics.into_iter().filter(|(name, v)| !v.is_nan() && is_watched(name)));
            reports.push(Report { metrics: latest.clone(), ..Report::at(step) });
        })?;
        let named = |name: &Option<String>| study.spec.instances.get(name.as_ref()?).cloned();
        let mut instance = named(&run.instance).unwrap_or_default();
        named(&select.instance).into_iter().for_each(|chosen| instance.features = chosen.features);
        let last = reports.items().last().map(|report| report.step);
        let length = instance.steps.or(policy.steps()).or(schedule.steps).or(last).unwrap_or(0);

        let reactions = |metric: &str| {
            schedule.reacts_to.values().flatten().filter(|r| r.metric == metric).collect::<Vec<_>>()
        };
        let strength =
            |metric| reactions(metric).iter().map(|reaction| reaction.strength).sum::<f64>();
        let mut watched: Vec<_> = policy.watched().filter(|(_, [low, high])| low < high).collect();
        watched.sort_by(|a, b| strength(b.0).total_cmp(&strength(a.0)));
        let replay = Replay { policy: policy.clone(), instance, reports, length };
        let slider = |(metric, seen): (&str, [f64; 2])| {
            // Its usual range, where that is known, since one spike can stretch all that was seen.
            let usual = reactions(metric)
                .first()
                .and_then(|r| Some([r.curve.first()?.0, r.curve.last()?.0]));
            let [low, high] = usual.unwrap_or(seen);
            let level =
                |index| replay.with(metric, low + (high - low) * index as f64 / STEPS as f64);
            Ok(Slider {
                metric: metric.into(),
                levels: (0..=STEPS).map(level).collect::<Result<_>>()?,
            })
        };
        let mut metrics =
            watched.into_iter().take(METRICS).map(slider).collect::<Result<Vec<_>>>()?;
        metrics.sort_by_key(|slider| !slider.moves_any());
        Ok(Self { version, run: run.id, metrics })
    }

    pub fn draw(&self, visit: &Visit, study: &Snapshot, schedule: &Schedule) -> Markup {
        html! {
            h2 { "What would the policy do?" }
            @if self.metrics.is_empty() {
                p.note { "It follows training progress alone, since runs report no metric that varies." }
            } @else {
                p.note {
                    "Hold one metric at a level, and version " (self.version)
                    @if schedule.version.is_none() { ", the latest that was tried," }
                    " steers " a href=(visit.run_link(self.run)) { "run " (self.run) } " again. Every other metric is as that run reported it."
                }
                .controls {
                    label { span { "Metric" } select #metric { @for Slider { metric, .. } in &self.metrics { option value=(metric) { (metric) } } } }
                    label.grow { span { "Level: " output #reading {} } input #level type="range" min="0" max=(STEPS) value=(STEPS / 2); }
                }
                @for slider in &self.metrics { div data-metric=(slider.metric) { (slider.draw(study)) } }
            }
        }
    }
}

impl Slider {
    fn draw(&self, study: &Snapshot) -> Markup {
        let quarters = || (0..=INTERVALS).step_by(INTERVALS / 4);
        let labels = quarters().map(|index| format!("{}%", readable(100.0 * share(index))));
        let moved = study.history.space.dynamic();
        let moved = moved
            .filter(|(name, _)| self.levels[0].parameters.contains_key(*name) && self.moves(name));
        let chart = |(name, parameter): (&String, _)| {
            let line = |level: &Level| {
                course(
                    parameter,
                    level.parameters[name].iter().enumerate().map(|(i, v)| (share(i), v)),
                )
            };
            let lines: Vec<_> = self.levels.iter().map(line).collect();
            let plot = Plot::new(
                training_axis(),
                snug("", parameter, lines.iter().flatten().map(|point| point.1)),
            );
            let marks = html! { @for (index, line) in lines.into_iter().enumerate() { g data-level=(index) { (plot.line("asked", line)) } } };
            let words = format!(
                "{name} over training at each level of {}. The table below has its values.",
                self.metric
            );
            card(
                name,
                plot.finish(&words, marks),
                &[("line dynamic", "at this level"), ("line asked", "at the others")],
                "",
            )
        };
        html! {
            @if !self.moves_any() { p.empty { "This policy does the same at every level of " (self.metric) "." } }
            .charts { @for parameter in moved.take(CHARTS) { (chart(parameter)) } }
            .scroll role="region" aria-label="The policy's values" tabindex="0" {
                table {
                    thead { tr { (headings(["At this share of training".to_string()].into_iter().chain(labels))) } }
                    @for (index, Level { level, parameters }) in self.levels.iter().enumerate() {
                        tbody data-level=(index) data-reading=(readable(*level)) {
                            @for (name, values) in parameters {
                                tr { th.name scope="row" { (name) } @for at in quarters() { td { (values.get(at).map(shown).unwrap_or_default()) } } }
                            }
                        }
                    }
                }
            }
        }
    }
}
