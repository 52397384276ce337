//! A report: a study's views and downloads in one file, each in a template under its address.

use std::sync::Arc;

use dacd_study::{Phase, RunState};
use maud::{Markup, html};

use crate::address::Address;
use crate::memo::Memo;
use crate::site::{Content, content};
use crate::views::OfStudy;
use crate::views::runs::whole_table;
use crate::views::schedule::Schedules;
use crate::visit::Visit;
use crate::{Dashboard, Result, Snapshot, Source, Stamp, page};

/// Beyond its four main views, a report takes in no more once it has this many bytes.
const BYTES: usize = 8 << 20;
/// Of each kind of further view: versions, instances, pairs of those, best runs, and so on.
const OF_A_KIND: usize = 12;

/// A source that keeps to one snapshot, so that the views agree while the study goes on.
struct Still(Arc<dyn Source>, Snapshot);

impl Source for Still {
    fn ask(&self, request: dacd_protocol::Request) -> Result<dacd_protocol::Reply> {
        self.0.ask(request)
    }

    fn snapshot(&self, _: &str) -> Result<Snapshot> {
        Ok(self.1.clone())
    }

    fn stamp(&self, _: Option<&str>) -> Stamp {
        Stamp::default()
    }
}

/// The text of a study's report, which needs no network and no other file.
pub fn report(source: Arc<dyn Source>, name: &str) -> Result<String> {
    let study = source.snapshot(name)?;
    let source = Arc::new(Still(source, study.clone()));
    let site = Dashboard { source, memo: Memo::default(), token: None };
    let visit = |address: Address| Visit::new(&site, address.with("study", name), true);
    let main = ["overview", "schedule", "explain", "runs"].map(Address::of);
    let schedules = Schedules::read(&visit(Address::of("schedule")), &study)?;

    let (mut parts, mut bytes) = (Vec::<(Address, Markup)>::new(), 0);
    let mut waiting: Vec<_> =
        main.iter().cloned().chain(further(&study, &schedules)).rev().collect();
    while let Some(address) = waiting.pop() {
        let is_main = main.contains(&address);
        if parts.iter().any(|(other, _)| *other == address) || (bytes > BYTES && !is_main) {
            continue;
        }
        let visit = visit(address.clone());
        if address.path == "schedule" {
            let downloads = Schedules::read(&visit, &study)?.downloads(&visit);
            waiting.extend(downloads.into_iter().flatten().map(|file| file.without("study")));
        }
        let part = match content(&visit)? {
            Content::View(view) => view,
            Content::Other(file) => html! { (file.body) },
        };
        bytes += part.0.len();
        parts.push((address, part));
    }
    let rest = html! {
        // The first view is in the page already.
        @for (address, part) in &parts[1..] { template data-address=(address) { (part) } }
        template #table { (whole_table(&study)) }
        footer.report { "This file holds the pages of some runs and schedules only. The live dashboard has them all." }
    };
    Ok(page::report(name, &parts[0].1, rest))
}

/// The further views that are worth their room, taking turns by kind.
fn further(study: &Snapshot, schedules: &Schedules) -> Vec<Address> {
    let schedule = |key, value: &dyn ToString| Address::of("schedule").with(key, value.to_string());
    let run = |run: &dacd_study::Run| Address::of("run").with("run", run.id);
    let offered = schedules.offered();
    let instances = || offered.instances.iter().map(|name| schedule("instance", name));
    let versions = offered.versions.iter().map(|version| schedule("version", &version.version));
    let pairs =
        offered.versions.iter().flat_map(|v| instances().map(|a| a.with("version", v.version)));
    let latest = || study.runs().rev();
    let kinds: [&mut dyn Iterator<Item = Address>; _] = [
        &mut { versions },
        &mut instances(),
        &mut { pairs },
        &mut offered.runs.iter().map(|id| schedule("run", id)),
        &mut study.ranked().into_iter().map(run),
        &mut latest().filter(|run| run.state == RunState::Failed).map(run),
        &mut latest().filter(|run| run.phase == Phase::Confirm || !run.state.has_ended()).map(run),
    ];
    let mut all: Vec<_> =
        kinds.into_iter().flat_map(|kind| kind.take(OF_A_KIND).enumerate()).collect();
    all.sort_by_key(|(rank, _)| *rank);
    all.into_iter().map(|(_, address)| address).collect()
}
