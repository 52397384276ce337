//! The list of studies.

use dacd_protocol::{Overview, Request};
use dacd_study::{grouped, readable};
use maud::{Markup, html};
use serde::Serialize;

use super::{headings, pager, phase, progress, table};
use crate::Result;
use crate::address::Address;
use crate::source::inside;
use crate::visit::Visit;
use crate::words::duration;

const PAGE: usize = 50;

#[derive(Serialize)]
pub(crate) struct Studies {
    studies: Vec<Listed>,
    page: usize,
    has_next: bool,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    overview: Overview,
    /// The best score of any one run.
    best_score: Option<f64>,
    seconds_left: Option<f64>,
}

impl Studies {
    pub fn read(visit: &Visit) -> Result<Self> {
        let (site, page) = (visit.site, visit.address.number("page")?.unwrap_or(1).max(1));
        let request = Request::Studies { from: (page - 1).saturating_mul(PAGE) };
        let all = inside!(site.source.ask(request), Studies(page) => page.items)?;
        let has_next = all.len() > PAGE;
        let list = |overview: Overview| {
            let name = overview.name.as_str();
            let measure = || site.source.snapshot(name).map(|s| (s.best_score(), s.seconds_left()));
            let basis = site.source.stamp(Some(name)).records;
            // It fails only if the study has just been deleted.
            let (best_score, seconds_left) =
                *site.memo.exact(&format!("listed {name}"), basis, measure).ok()?;
            Some(Listed { overview, best_score, seconds_left })
        };
        Ok(Self { studies: all.into_iter().take(PAGE).filter_map(list).collect(), page, has_next })
    }

    pub fn draw(&self, visit: &Visit) -> Markup {
        let columns = [
            "Study",
            "Phase",
            "Progress",
            "Workers",
            "Time left",
            "Failed",
            "Best run",
            "Expected score",
        ];
        let rows = html! {
            @for Listed { overview, best_score, seconds_left } in &self.studies {
                tr {
                    th.name scope="row" { a href=(visit.link(Address::of("overview").with("study", &overview.name))) { (overview.name) } }
                    td { (phase(overview)) }
                    td { (progress(overview)) }
                    td { (grouped(overview.running)) }
                    td { (seconds_left.map(duration).unwrap_or_default()) }
                    td { (grouped(overview.failed)) }
                    @for score in [best_score, &overview.score] { td { (score.map(readable).unwrap_or_default()) } }
                }
            }
        };
        html! {
            h1 { "Studies" }
            @if self.studies.is_empty() && self.page == 1 {
                p.empty { "There are no studies yet. " code { "dacd demo" } " makes one, and it will appear here." }
            } @else {
                (table("Studies", headings(columns), rows))
            }
            @if self.has_next || self.page > 1 { (pager(visit, self.page, self.has_next, &format!("Page {}", self.page))) }
        }
    }
}
