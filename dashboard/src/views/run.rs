//! One run, as it trains: its scores and metrics, and the values that it was sent and applied.

use std::collections::BTreeMap;
use std::sync::Arc;

use dacd_figures::Axis;
use dacd_protocol::{Page, Request};
use dacd_study::{
    Config, Exchange, Invalid, Parameter, Report, Run, RunId, Seeds, Value, counted, grouped,
    limits, readable,
};
use maud::{Markup, html};
use serde::Serialize;

use super::population::member;
use super::{OfStudy, headings, pending, table};
use crate::charts::{Plot, card, in_words, snug, stairs};
use crate::source::{each, inside};
use crate::thin::Sample;
use crate::visit::Visit;
use crate::words::{duration, shown};
use crate::{Result, Snapshot, Source};

/// The most metrics that are drawn.
const CHARTS: usize = 48;

#[derive(Serialize)]
pub(crate) struct OneRun {
    run: Run,
    #[serde(flatten)]
    course: Option<Arc<Course>>,
}

/// Values, each with its step.
type Series<T> = Sample<(u64, T)>;

#[derive(Clone, Default, Serialize)]
struct Course {
    reports: usize,
    step: Option<u64>,
    score: Series<f64>,
    reward: Series<f64>,
    metrics: BTreeMap<String, Series<f64>>,
    /// Each dynamic parameter's value from a step on: as it was sent, and as it took effect, which
    /// only the next report tells.
    sent: BTreeMap<String, Series<Value>>,
    applied: BTreeMap<String, Series<Value>>,
    /// The values in force and the last report, to read on from.
    #[serde(skip)]
    values: Config,
    #[serde(skip)]
    last: Option<Exchange>,
}

fn reports(source: &dyn Source, study: &str, run: RunId, from: usize) -> Result<Page<Exchange>> {
    inside!(source.ask(Request::Reports { study: study.into(), run, from }), Reports(page) => page)
}

pub(super) fn each_report(
    source: &dyn Source,
    study: &str,
    run: RunId,
    take: impl FnMut(Exchange),
) -> Result<()> {
    each(|from| reports(source, study, run, from), take)
}

fn note<T>(all: &mut BTreeMap<String, Series<T>>, name: &str, point: (u64, T)) {
    let has_room = all.len() < limits::METRICS;
    match all.get_mut(name) {
        Some(series) => series.push(point),
        None if has_room => all.entry(name.into()).or_default().push(point),
        None => {}
    }
}

impl Course {
    /// It reads on from an earlier course, unless the run has resumed from before that one's end.
    fn read(
        source: &dyn Source,
        (study, run): (&str, RunId),
        values: Config,
        earlier: Option<Arc<Self>>,
    ) -> Result<Self> {
        let still_holds = |course: &Arc<Self>| {
            let page = course.reports.checked_sub(1).map(|last| reports(source, study, run, last));
            matches!(page, Some(Ok(page)) if page.items.first() == course.last.as_ref())
        };
        let mut course =
            earlier.filter(still_holds).map_or_else(|| Self::start(values), Arc::unwrap_or_clone);
        let known = course.reports;
        let rest = |from: usize| reports(source, study, run, from.max(known));
        each(rest, |exchange| course.take(exchange))?;
        Ok(course)
    }

    fn start(values: Config) -> Self {
        let mut sent = BTreeMap::new();
        values.iter().for_each(|(name, value)| note(&mut sent, name, (0, value.clone())));
        Self { sent, values, ..Self::default() }
    }

    fn take(&mut self, exchange: Exchange) {
        let Report { step, score, reward, ref metrics, ref applied } = exchange.report;
        let before = self.step.replace(step).unwrap_or(0);
        self.reports += 1;
        for (series, number) in [(&mut self.score, score), (&mut self.reward, reward)] {
            number.filter(|n| n.is_finite()).into_iter().for_each(|n| series.push((step, n)));
        }
        for (name, &number) in metrics.iter().filter(|(_, number)| number.is_finite()) {
            note(&mut self.metrics, name, (step, number));
        }
        for (name, value) in &mut self.values {
            note(&mut self.applied, name, (before, applied.get(name).unwrap_or(value).clone()));
            exchange.sent.get(name).into_iter().for_each(|new| value.clone_from(new));
            note(&mut self.sent, name, (step, value.clone()));
        }
        self.last = Some(exchange);
    }

    fn steps(&self, length: Option<u64>) -> Axis {
        Axis::between("step", [0.0, length.max(self.step).unwrap_or(1).max(1) as f64]).whole()
    }

    fn numbers(&self, name: &str, series: &Series<f64>, length: Option<u64>) -> Markup {
        let points: Vec<_> =
            series.items().iter().map(|&(step, number)| (step as f64, number)).collect();
        let Some(&(_, latest)) = points.last() else { return html! {} };
        let plot =
            Plot::new(self.steps(length), Axis::spanning("", points.iter().map(|point| point.1)));
        let chart =
            plot.finish(&in_words(name, &points), plot.line("dynamic", points.iter().copied()));
        let thinned = (points.len() < series.seen).then(|| {
            format!("{} of {} are drawn.", points.len(), counted(series.seen, "value", "values"))
        });
        card(&format!("{name}: {}", readable(latest)), chart, &[], &thinned.unwrap_or_default())
    }

    fn values(&self, name: &str, parameter: &Parameter, length: Option<u64>) -> Markup {
        let [sent, applied] = [&self.sent, &self.applied].map(|all| {
            let points = all.get(name).into_iter().flat_map(Sample::items);
            let mut points: Vec<_> =
                points.filter_map(|(step, v)| Some((*step as f64, parameter.number(v)?))).collect();
            points.extend(self.step.zip(points.last()).map(|(step, last)| (step as f64, last.1)));
            points
        });
        let plot = Plot::new(
            self.steps(length),
            snug("", parameter, sent.iter().chain(&applied).map(|point| point.1)),
        );
        let marks = html! { (plot.line("applied", stairs(&applied))) (plot.line("dynamic", stairs(&sent))) };
        let words = format!(
            "{} {}",
            in_words(&format!("As sent, {name}"), &sent),
            in_words("As applied, it", &applied)
        );
        card(
            name,
            plot.finish(&words, marks),
            &[("line dynamic", "sent"), ("line applied", "applied")],
            "",
        )
    }
}

impl OfStudy for OneRun {
    fn read(visit: &Visit, study: &Snapshot) -> Result<Self> {
        let id = visit
            .address
            .number("run")?
            .ok_or_else(|| Invalid("run: the address names none".into()))?;
        let (run, name) = (study.run(RunId(id))?.clone(), study.name().to_string());
        let dynamic =
            study.history.space.dynamic().filter_map(|(name, _)| run.config.get_key_value(name));
        let values = dynamic.map(|(name, value)| (name.clone(), value.clone())).collect();
        let basis = study.basis((!run.state.has_ended()).then_some(visit.stamp.reports));
        let what = format!("run {id}");
        let earlier = visit.previous(study, &what).filter(|_| !run.state.has_ended());
        let read =
            move |source: &dyn Source| Course::read(source, (&name, RunId(id)), values, earlier);
        Ok(Self { course: visit.analysis(study, (&what, basis), read)?, run })
    }

    fn draw(&self, visit: &Visit, study: &Snapshot) -> Markup {
        let Self { run, course } = self;
        let instance = run.instance.as_ref().and_then(|name| study.spec.instances.get(name));
        let length = instance.and_then(|instance| instance.steps).or(study.spec.steps);
        html! {
            h2 { "Run " (run.id) " " span.badge.(run.state) { (run.state) } }
            p.facts {
                span { (run.phase) " phase" }
                @if let Some(score) = run.score { span { "score " b { (readable(score)) } } }
                @if let Some(step) = course.as_ref().and_then(|course| course.step) {
                    span { "step " (grouped(step)) @if let Some(length) = length { " of " (grouped(length)) } }
                }
                @if let Some(ended) = run.ended { span { "took " (duration(ended - run.started)) } }
                @if let Some(seed) = Seeds::among(study.all_runs()).of(run) { span { "seed " (seed) } }
                @if let Some(instance) = &run.instance { span { "instance " (instance) } }
                @if let Some(policy) = run.policy {
                    a href=(visit.link(visit.to("schedule").with("run", run.id))) { "policy version " (policy) }
                }
            }
            section { @if let Some(cause) = &run.cause { pre tabindex="0" aria-label="The cause" { (cause) } } }
            section {
                @match course.as_deref() {
                    None => (pending("Reading its reports…")),
                    Some(Course { reports: 0, .. }) => p.empty { "It has sent no report." },
                    Some(course) => {
                        .charts.small {
                            (course.numbers("score", &course.score, length))
                            (course.numbers("reward", &course.reward, length))
                            @for (name, series) in course.metrics.iter().take(CHARTS) { (course.numbers(name, series, length)) }
                        }
                        @if course.metrics.len() > CHARTS {
                            p.note { "The first " (CHARTS) " of " (course.metrics.len()) " metrics are drawn." }
                        }
                    }
                }
            }
            section { h2 { "Its values" } (self.values(study, length)) }
            section { (member(visit, study, run)) }
        }
    }
}

impl OneRun {
    fn values(&self, study: &Snapshot, length: Option<u64>) -> Markup {
        let (run, course) = (&self.run, self.course.as_deref().filter(|course| course.reports > 0));
        let latest = |all: &BTreeMap<String, Series<Value>>, name: &str| {
            Some(all.get(name)?.items().last()?.1.clone())
        };
        let rows = html! {
            @for (name, first) in &run.config {
                @let sent = course.and_then(|course| latest(&course.sent, name));
                @let applied = course.and_then(|course| latest(&course.applied, name)).or(run.applied.get(name).cloned());
                tr {
                    th.name scope="row" { (name) @if run.pinned.contains_key(name) { " " small { "pinned by hand" } } }
                    @for value in [Some(first.clone()), sent, applied] { td { (value.as_ref().map(shown).unwrap_or_default()) } }
                }
            }
        };
        html! {
            @if let Some(course) = course {
                .charts.small { @for (name, parameter) in study.history.space.dynamic() { (course.values(name, parameter, length)) } }
            }
            (table("The run's values", headings(["Parameter", "At the start", "Last sent", "Last applied"]), rows))
        }
    }
}
