//! From an address to what is there: a page, its JSON source, or a file.

use std::sync::Arc;

use dacd_policies::schedule_csv;
use dacd_protocol::{Refusal, RefusalKind, Request};
use dacd_study::PolicyId;
use maud::{Markup, html};

use crate::address::Address;
use crate::memo::Memo;
use crate::source::inside;
use crate::views::{self, OfStudy, explain, overview, run, runs, schedule, studies};
use crate::visit::Visit;
use crate::{Result, Source, page};

const HTML: &str = "text/html; charset=utf-8";
const JSON: &str = "application/json";
const CSV: &str = "text/csv; charset=utf-8";

/// The views of a daemon's studies.
pub struct Dashboard {
    pub(crate) source: Arc<dyn Source>,
    pub(crate) memo: Memo,
    /// What its links carry; none in a report.
    pub(crate) token: Option<String>,
}

/// What is at an address.
#[derive(Debug)]
pub struct Document {
    /// As HTTP numbers it.
    pub status: u16,
    /// Its media type.
    pub media: &'static str,
    /// Its text.
    pub body: String,
    /// Its entity tag, unless it is known to be out of date already.
    pub tag: Option<String>,
    /// The name to save it under, if it is a download.
    pub file: Option<String>,
}

impl Document {
    /// A message in plain text.
    pub fn plain(status: u16, message: &str) -> Self {
        Self { status, ..Self::of("text/plain; charset=utf-8", message.into()) }
    }

    fn of(media: &'static str, body: String) -> Self {
        Self { status: 200, media, body, tag: None, file: None }
    }
}

/// A view, drawn or as its source, or else a file.
pub(crate) enum Content {
    View(Markup),
    Other(Document),
}

impl Dashboard {
    /// Its links carry the token. Checking that requests do is for whoever serves it.
    pub fn new(source: Arc<dyn Source>, token: &str) -> Self {
        Self { source, memo: Memo::default(), token: Some(token.into()) }
    }

    /// What is at an address. If its tag is the `known` one, nothing is read and the status is 304.
    pub fn get(&self, path: &str, query: &str, known: Option<&str>) -> Document {
        let address = Address::parse(path, query);
        let is_page = !address.path.contains('.');
        let visit = Visit::new(self, address, !is_page);
        let follows_reports = visit.address.text("run").is_some();
        let tag = format!(
            "\"{}\"",
            if follows_reports { visit.stamp.reports } else { visit.stamp.records }
        );
        if known == Some(&tag) {
            return Document { tag: Some(tag), ..Document::plain(304, "") };
        }
        let content = content(&visit);
        let tag = Some(tag).filter(|_| !visit.is_behind.get());
        let page = |view| Document::of(HTML, page::live(&visit, tag.as_deref(), view));
        let document = match content {
            Ok(Content::View(view)) => page(view),
            Ok(Content::Other(document)) => document,
            Err(refusal) if is_page => {
                Document { status: status(&refusal), ..page(fault(&refusal)) }
            }
            Err(refusal) => {
                let body = serde_json::json!({ "error": refusal }).to_string();
                Document { status: status(&refusal), ..Document::of(JSON, body) }
            }
        };
        Document { tag, ..document }
    }
}

fn status(refusal: &Refusal) -> u16 {
    match refusal.kind {
        RefusalKind::Invalid => 400,
        RefusalKind::NotFound | RefusalKind::NotReady => 404,
        _ => 500,
    }
}

fn fault(refusal: &Refusal) -> Markup {
    html! { h1 { "There is nothing to show here" } p role="alert" { (refusal.message) } }
}

fn json(data: &impl serde::Serialize) -> Content {
    Content::Other(Document::of(JSON, serde_json::to_string(data).expect("views are plain data")))
}

pub(crate) fn content(visit: &Visit) -> Result<Content> {
    let file = |media, ending, body| {
        let file = visit.address.text("study").map(|study| dacd_study::file_name(study) + ending);
        Content::Other(Document { file, ..Document::of(media, body) })
    };
    match visit.address.path.as_str() {
        "" => Ok(Content::View(studies::Studies::read(visit)?.draw(visit))),
        "studies.json" => Ok(json(&studies::Studies::read(visit)?)),
        "overview" | "overview.json" => of_study::<overview::Overview>(visit),
        "schedule" | "schedule.json" => of_study::<schedule::Schedules>(visit),
        "explain" | "explain.json" => of_study::<explain::Explain>(visit),
        "runs" | "runs.json" => of_study::<runs::Runs>(visit),
        "run" | "run.json" => of_study::<run::OneRun>(visit),
        "schedule.csv" => {
            let view = schedule::Schedules::read(visit, &visit.study()?)?;
            Ok(file(CSV, "-schedule.csv", schedule_csv(view.schedule()?)))
        }
        "policy.json" => {
            let version = visit.address.number("version")?.map(PolicyId);
            let reply = visit
                .site
                .source
                .ask(Request::Policy { study: visit.study()?.overview.name, version });
            Ok(file(
                JSON,
                "-policy.json",
                inside!(reply, Policy { policy, .. } => policy.to_json())?,
            ))
        }
        path => Err(RefusalKind::NotFound.because(format!("there is no view {path:?}"))),
    }
}

fn of_study<V: OfStudy>(visit: &Visit) -> Result<Content> {
    let study = visit.study()?;
    let view = V::read(visit, &study)?;
    Ok(match visit.address.path.ends_with(".json") {
        true => json(&view),
        false => {
            Content::View(html! { (views::heading(visit, &study)) (view.draw(visit, &study)) })
        }
    })
}
