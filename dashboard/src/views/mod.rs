//! The views, and the parts that several have. A view's fields are its JSON source.

pub mod explain;
pub mod overview;
mod population;
pub mod run;
pub mod runs;
pub mod schedule;
pub mod studies;
mod table;
mod what_if;

use dacd_protocol::{Overview, Stage, Summary};
use dacd_study::{grouped, limits};
use maud::{Markup, html};
use serde::Serialize;

use crate::visit::Visit;
use crate::words::{self, duration};
use crate::{Result, Snapshot};

/// A view of one study.
pub(crate) trait OfStudy: Serialize + Sized {
    fn read(visit: &Visit, study: &Snapshot) -> Result<Self>;

    fn draw(&self, visit: &Visit, study: &Snapshot) -> Markup;
}

/// A study's name, how far it is, and the ways to its views.
pub(crate) fn heading(visit: &Visit, study: &Snapshot) -> Markup {
    let Overview { running, failed, .. } = study.overview;
    let tabs = [
        ("overview", "Overview"),
        ("schedule", "Schedule"),
        ("explain", "Explain"),
        ("runs", "Runs"),
    ];
    html! {
        header.study {
            h1 { (study.name()) }
            p.facts {
                (phase(&study.overview))
                (progress(&study.overview))
                @if failed > 0 { span { (grouped(failed)) " failed" } }
                @if running > 0 { span { (grouped(running)) " training" } }
                @if let Some(seconds) = study.seconds_left() { span { "about " (duration(seconds)) " left" } }
            }
        }
        nav.tabs aria-label="Views of the study" {
            @for (path, label) in tabs {
                a href=(visit.link(visit.to(path))) aria-current=[(visit.address.path == path).then_some("page")] { (label) }
            }
        }
    }
}

fn phase(study: &Overview) -> Markup {
    html! { span.badge.(study.phase) { (study.phase) @if study.paused { ", paused" } } }
}

fn progress(study: &Overview) -> Markup {
    let whole = if study.phase == Stage::Done { study.finished.max(1) } else { study.budget };
    html! {
        span.progress {
            progress max=(whole) value=(study.finished) aria-label="Progress" {}
            // The limit stands in while a budget in steps or seconds cannot be told in runs.
            (grouped(study.finished)) @if study.budget != limits::RUNS { " of " (grouped(study.budget)) } " runs"
        }
    }
}

fn answer(summary: Option<&Summary>) -> Markup {
    html! {
        section.answer aria-label="The answer" {
            @if let Some([advice, evidence]) = summary.map(words::answer) {
                p { strong { (advice) } " " span { (evidence) } }
            } @else {
                (pending("Looking for the best values…"))
            }
        }
    }
}

/// Stands in for what is still being worked out.
fn pending(what: &str) -> Markup {
    html! { p.note aria-busy="true" { (what) } }
}

/// A table that scrolls sideways if it must, by keyboard too.
fn table(label: &str, headings: Markup, rows: Markup) -> Markup {
    html! {
        .scroll role="region" aria-label=(label) tabindex="0" {
            table { thead { tr { (headings) } } tbody { (rows) } }
        }
    }
}

fn headings(labels: impl IntoIterator<Item = impl maud::Render>) -> Markup {
    html! { @for label in labels { th scope="col" { (label) } } }
}

/// Links to the pages either side of this one, which are counted from 1.
fn pager(visit: &Visit, page: usize, has_next: bool, place: &str) -> Markup {
    let link = |page: usize| visit.link(visit.address.clone().with("page", page));
    html! {
        nav.pager aria-label="Pages" {
            a #previous href=[(page > 1).then(|| link(page - 1))] { "Previous" }
            span #place { (place) }
            a #next href=[has_next.then(|| link(page + 1))] { "Next" }
        }
    }
}
