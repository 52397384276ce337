//! What a policy does over training, beside the static values, with the scores of both.

use std::sync::Arc;

use dacd_models::stats;
use dacd_protocol::{RefusalKind, Request, Stage, Summary};
use dacd_study::{
    Phase, PolicyId, Reaction, Role, Run, RunId, Schedule, Selection, Trend, Version, counted,
    file_name, readable, step_at,
};
use maud::{Markup, html};
use serde::Serialize;

use super::population::{Standing, lineage, population, standings};
use super::what_if::WhatIf;
use super::{OfStudy, answer, headings, pending, table};
use crate::address::Address;
use crate::charts::course::{self, Scores, Spread, groups};
use crate::source::{each, inside};
use crate::thin::evenly;
use crate::visit::Visit;
use crate::words::shown;
use crate::{Result, Snapshot, Source};

/// The most versions and runs in a list to choose from. An address may name any.
const OFFERED: usize = 200;
/// The most runs whose scores are drawn for each side, and the intervals between their points.
const SCORED: usize = 256;
const INTERVALS: u64 = 40;

#[derive(Serialize)]
pub(crate) struct Schedules {
    #[serde(flatten)]
    found: Option<Arc<Found>>,
    generations: Vec<Standing>,
    #[serde(skip)]
    summary: Option<Arc<Summary>>,
}

#[derive(Serialize)]
struct Found {
    schedule: Schedule,
    static_scores: Scores,
    dynamic_scores: Scores,
    what_if: Option<WhatIf>,
    offered: Offered,
}

/// What there is to choose from, the most telling first.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Offered {
    pub versions: Vec<Version>,
    pub instances: Vec<String>,
    pub runs: Vec<RunId>,
}

fn selection(address: &Address) -> Result<Selection> {
    Ok(Selection {
        version: address.number("version")?.map(PolicyId),
        run: address.number("run")?.map(RunId),
        instance: address.text("instance").map(String::from),
    })
}

fn scores<'a>(study: &Snapshot, steps: Option<u64>, runs: impl Iterator<Item = &'a Run>) -> Scores {
    let runs: Vec<_> = runs.filter(|run| run.curve.points().len() > 1).take(SCORED).collect();
    let intervals = steps.map_or(INTERVALS, |steps| steps.clamp(1, INTERVALS));
    let spread = |index| {
        let progress = index as f64 / intervals as f64;
        let at = |run: &&Run| {
            let own = run.instance.as_ref().and_then(|name| study.spec.instances.get(name)?.steps);
            run.curve.at(step_at(progress, own.or(steps).or(run.curve.end())?))
        };
        let scores = stats::sorted(&runs.iter().filter_map(at).collect::<Vec<_>>());
        let quantiles = || [0.1, 0.5, 0.9].map(|share| stats::quantile(&scores, share));
        let [low, median, high] = (!scores.is_empty()).then(quantiles)?;
        Some(Spread { progress, low, median, high })
    };
    Scores { runs: runs.len(), points: (0..=intervals).filter_map(spread).collect() }
}

impl Found {
    fn read(source: &dyn Source, study: &Snapshot, select: &Selection) -> Result<Self> {
        let request = Request::Schedule { study: study.name().into(), select: select.clone() };
        let schedule = inside!(source.ask(request), Schedule(schedule) => schedule)?;
        let page = |from| inside!(source.ask(Request::Versions { study: study.name().into(), from }), Versions(page) => page);
        let mut versions = Vec::new();
        each(page, |version| versions.push(version))?;

        let is_there = |run: &&Run| select.instance.is_none() || run.instance == select.instance;
        let complete = || study.runs().rev().filter(|run| run.result().is_some()).filter(is_there);
        let is_holding = |id: PolicyId| versions.get(id.0).is_some_and(|v| v.learner.is_none());
        let is_static = |run: &&Run| {
            let starts_alike =
                schedule.incumbent.iter().all(|(name, v)| run.config.get(name) == Some(v));
            run.policy.map_or(run.phase == Phase::Confirm, is_holding) && starts_alike
        };
        let is_shown = |run: &&Run| match (select.run, schedule.version) {
            (Some(id), _) => run.id == id,
            (None, None) => run.policy.is_some() && !is_static(run),
            (None, version) => run.policy == version,
        };
        let steps = study.spec.steps.or(schedule.steps);
        let static_scores = scores(study, steps, complete().filter(is_static));
        let dynamic_scores = scores(study, steps, complete().filter(is_shown));

        // While the best policy is still being learned, it has no number to be fetched by.
        let tried = versions.last().map(|latest| latest.version).filter(|_| select.run.is_none());
        let example = select.run.map(|id| study.run(id)).transpose()?;
        let example = example.or_else(|| complete().find(is_shown)).or_else(|| complete().next());
        let example = example.or_else(|| study.runs().rev().find(|run| run.result().is_some()));
        let probed = schedule.version.or(tried).zip(example);
        let probe = |(version, run)| WhatIf::read(source, study, (&schedule, select), version, run);
        let what_if = probed.map(probe).transpose()?;

        let is_chosen = |v: &Version| Some(v.version) == select.version;
        versions.reverse();
        versions
            .sort_by_key(|v| (!is_chosen(v), v.role != Role::Winner, v.role == Role::Candidate));
        versions.truncate(OFFERED);
        let steered = study.all_runs().rev().filter(|run| run.policy.is_some()).map(|run| run.id);
        let runs = select.run.into_iter().chain(steered.filter(|&id| Some(id) != select.run));
        let (runs, instances) =
            (runs.take(OFFERED).collect(), study.spec.instances.keys().cloned().collect());
        let offered = Offered { versions, instances, runs };
        Ok(Self { schedule, static_scores, dynamic_scores, what_if, offered })
    }
}

impl OfStudy for Schedules {
    fn read(visit: &Visit, study: &Snapshot) -> Result<Self> {
        let select = selection(&visit.address)?;
        let training =
            select.run.filter(|&id| study.run(id).is_ok_and(|run| !run.state.has_ended()));
        let reports = training.map(|_| visit.stamp.reports);
        let basis = study.basis((study.settled(|_| true), study.overview.phase as u8, reports));
        let generations = match select.run {
            Some(_) => Vec::new(),
            None => standings(study, select.instance.as_deref()),
        };
        let (what, own) = (format!("{select:?}"), study.clone());
        let found = visit
            .analysis(study, (&what, basis), move |source| Found::read(source, &own, &select))?;
        Ok(Self { found, generations, summary: visit.summary(study)? })
    }

    fn draw(&self, visit: &Visit, study: &Snapshot) -> Markup {
        html! {
            (answer(self.summary.as_deref()))
            @match self.found.as_deref() {
                None => (pending("Working out the schedule…")),
                Some(found) if found.schedule.parameters.is_empty() => p.empty { (absence(study)) },
                Some(found) => (self.draw_found(found, visit, study)),
            }
            section { (population(visit, &self.generations)) }
        }
    }
}

fn absence(study: &Snapshot) -> &'static str {
    match (study.history.space.dynamic().next(), study.overview.phase) {
        (None, _) => {
            "No parameter of this study is dynamic, so it has no schedule. Give one dynamic = true to learn how to change it during training."
        }
        (_, Stage::Done) if !study.runs().any(|run| run.phase == Phase::Control) => {
            "The study ended without a policy, as it started no control run."
        }
        (_, Stage::Done) => "The study ended without a policy, as none of its control runs worked.",
        _ => "The schedule appears here once the search has ended and a control run is complete.",
    }
}

impl Schedules {
    pub fn offered(&self) -> Offered {
        self.found.as_ref().map(|found| found.offered.clone()).unwrap_or_default()
    }

    pub fn schedule(&self) -> Result<&Schedule> {
        let schedule = self.found.as_ref().map(|found| &found.schedule);
        let none = || RefusalKind::NotReady.because("the study has no schedule");
        schedule.filter(|schedule| !schedule.parameters.is_empty()).ok_or_else(none)
    }

    /// The addresses of the CSV file and of the policy's, if there are such.
    pub fn downloads(&self, visit: &Visit) -> [Option<Address>; 2] {
        let schedule = self.schedule().ok();
        let policy = |version| visit.to("policy.json").with("version", version);
        [
            schedule.map(|_| visit.address.at("schedule.csv")),
            schedule.and_then(|s| s.version).map(policy),
        ]
    }

    fn draw_found(&self, found: &Found, visit: &Visit, study: &Snapshot) -> Markup {
        let Found { schedule, static_scores, dynamic_scores, what_if, offered } = found;
        let best = self.summary.as_ref().and_then(|summary| summary.best.as_ref());
        let fixed = best
            .filter(|_| schedule.incumbent.is_empty())
            .map_or(&schedule.incumbent, |best| &best.config);
        let shown = match (visit.address.text("run"), schedule.version) {
            (Some(_), _) => "this run",
            (None, Some(_)) => "the policy",
            (None, None) => "the policies tried",
        };
        let arms =
            [("static", "the static values", static_scores), ("dynamic", shown, dynamic_scores)];
        let files = [("-schedule.csv", "Download CSV"), ("-policy.json", "Download policy")];
        html! {
            .controls {
                (choices(visit, offered))
                .downloads {
                    @for (address, (ending, label)) in self.downloads(visit).into_iter().zip(files) {
                        @if let Some(address) = address {
                            a.button href=(visit.link(address)) download=(file_name(study.name()) + ending) { (label) }
                        }
                    }
                }
            }
            p.note { (origin(visit, schedule)) (lineage(visit, &schedule.lineage)) }
            .charts {
                @for group in groups(&study.history.space, schedule) { (course::schedule(schedule, &group, fixed)) }
                (course::scores(arms, "Medians, with 10–90% of runs."))
            }
            details { summary { "The schedule as a table" } (medians(schedule)) }
            section { @if let Some(what_if) = what_if { (what_if.draw(visit, study, schedule)) } }
            section { (reactions(schedule)) }
        }
    }
}

fn choices(visit: &Visit, Offered { versions, instances, runs }: &Offered) -> Markup {
    let version = |Version { version, role, score, .. }: &Version| {
        let score = score.map(|score| format!(", scored {}", readable(score)));
        (version.to_string(), format!("{version}: {role}{}", score.unwrap_or_default()))
    };
    let policy = html! {
        (visit.select(("version", "Policy version"), "the best", versions.iter().map(version)))
        @if !instances.is_empty() {
            (visit.select(("instance", "Instance"), "all", instances.iter().map(|name| (name.clone(), name.clone()))))
        }
    };
    let run = visit.select(
        ("run", "Single run"),
        "none",
        runs.iter().map(|id| (id.to_string(), format!("run {id}"))),
    );
    // A run has its own version and instance, so choosing in one form clears the other.
    html! { (visit.form(&[], policy)) (visit.form(&[], run)) }
}

fn origin(visit: &Visit, schedule: &Schedule) -> Markup {
    html! {
        @match (schedule.version, schedule.learner) {
            (Some(version), Some(learner)) => { "Version " (version) " of the policy, from the learner " code { (learner) } }
            (Some(version), None) => { "Version " (version) ", which only holds the static values" }
            (None, Some(learner)) => { "The best policy so far, from the learner " code { (learner) } }
            (None, None) => "No policy",
        }
        @match visit.address.number("run").ok().flatten() {
            Some(id) => { ". These are the values that " a href=(visit.run_link(RunId(id))) { "run " (id) } " applied." }
            None if schedule.replayed => { ". It has no such runs of its own, so it is replayed over the metrics of " (counted(schedule.runs, "other run", "other runs")) "." }
            None => { ", as it steered " (counted(schedule.runs, "run", "runs")) "." }
        }
    }
}

fn medians(schedule: &Schedule) -> Markup {
    let longest = schedule.parameters.values().max_by_key(|bands| bands.len());
    let shares: Vec<_> = longest.into_iter().flatten().map(|band| band.progress).collect();
    let rows = html! {
        @for share in evenly(&shares, 11) {
            tr {
                th scope="row" { (readable(100.0 * share)) "%" }
                @for bands in schedule.parameters.values() {
                    td { @if let Some(band) = bands.iter().find(|band| band.progress == share) {
                        (shown(&band.median))
                        @if band.low != band.high { " " small { (shown(&band.low)) " to " (shown(&band.high)) } }
                    } }
                }
            }
        }
    };
    let names = schedule.parameters.keys().map(String::as_str);
    table("The schedule", headings(["Training"].into_iter().chain(names)), rows)
}

fn reactions(schedule: &Schedule) -> Markup {
    let all =
        || schedule.reacts_to.iter().flat_map(|(name, all)| all.iter().map(move |one| (name, one)));
    let rows = html! {
        @for (name, Reaction { metric, strength, trend, .. }) in all() {
            tr {
                th.name scope="row" { (name) }
                td { (metric) }
                td { @match trend { Trend::Rises => "rises", Trend::Falls => "falls", Trend::Mixed => "moves either way" } }
                td { (format!("{:.0}%", 100.0 * strength)) " of its limits" }
            }
        }
    };
    html! {
        @if all().next().is_some() {
            h2 { "What it reacts to" }
            (table("Reactions", headings(["Parameter", "As this rises", "It", "By"]), rows))
        }
    }
}
