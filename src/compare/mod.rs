//! `dacd compare`: studies side by side by their winners' test runs, with the record a paper needs.

mod caveats;
mod record;
mod result;

use clap::Args;
use dacd_client::{Client, Direction, Error, Overview, Study};
use serde::Serialize;

pub use self::record::Record;
use self::result::Bootstrap;
pub use self::result::{Interval, Scores};
use crate::cli::Common;
use crate::create::REPEAT_MARK;

#[derive(Debug, Args)]
pub struct Compare {
    /// The studies; the others are set against the first. NAME also stands for the repeats NAME@0,
    /// NAME@1 and so on
    #[arg(value_name = "STUDY", required = true)]
    studies: Vec<String>,
}

/// Studies side by side.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// The version of dacd that compared them.
    pub version: &'static str,
    /// One for each name given.
    pub entries: Vec<Entry>,
    /// What to keep in mind when reading the figures, in sentences.
    pub notes: Vec<String>,
}

/// One study, or the repeats of one.
#[derive(Debug, Serialize)]
pub struct Entry {
    /// The name given.
    pub name: String,
    /// The winners' scores on test seeds; `None` with no confirmation to go by.
    pub test: Option<Scores>,
    /// How far it is ahead of the first entry: positive is better, whatever the direction.
    pub difference: Option<Scores>,
    /// The runs of the budget that have ended, in all its studies.
    pub runs: u64,
    /// The time that all their runs took, added up.
    pub seconds: f64,
    /// At least one.
    pub studies: Vec<Record>,
}

impl Entry {
    fn direction(&self) -> Direction {
        self.studies[0].spec.direction
    }

    /// The studies that have a test result.
    pub fn tested(&self) -> impl Iterator<Item = &Record> {
        self.studies.iter().filter(|record| !record.test_scores.is_empty())
    }
}

impl Comparison {
    /// The tables and notes, as Markdown.
    pub fn markdown(&self) -> String {
        crate::text::comparison::markdown(self)
    }
}

pub fn compare(common: &Common, Compare { studies }: Compare) -> anyhow::Result<()> {
    common.print(&compare_studies(&common.connect()?, &studies)?, Comparison::markdown)
}

/// Compares studies by their winners' confirmation runs. A name that no study has, or one that ends
/// in `@`, stands for its repeats `NAME@0`, `NAME@1` and so on. The same histories give the same figures.
pub fn compare_studies(client: &Client, names: &[impl AsRef<str>]) -> Result<Comparison, Error> {
    let (all, mut entries, mut notes) = (client.studies()?, Vec::new(), Vec::new());
    let mut first = None;
    for name in names.iter().map(AsRef::as_ref) {
        let studies = members(client, &all, name, &mut notes)?;
        let studies = studies.iter().map(|study| Record::read(client, study));
        let studies = studies.collect::<Result<Vec<_>, _>>()?;
        let direction = studies[0].spec.direction;
        if studies.iter().any(|record| record.spec.direction != direction) {
            let cause =
                format!("the repeats of {name:?} differ in direction; name them one by one");
            return Err(Error::Client(cause));
        }
        let bootstrap = Bootstrap::of(&studies);
        let difference = match (&first, &bootstrap) {
            (Some((its, Some(first))), Some(own)) if *its == direction => {
                Some(own.lead_over(first, direction))
            }
            _ => None,
        };
        entries.push(Entry {
            name: name.into(),
            test: bootstrap.as_ref().map(Bootstrap::scores),
            difference,
            runs: studies.iter().map(|record| record.runs).sum(),
            seconds: studies.iter().map(|record| record.seconds).sum(),
            studies,
        });
        first.get_or_insert((direction, bootstrap));
    }
    notes.extend(caveats::about(&entries));
    Ok(Comparison { version: env!("CARGO_PKG_VERSION"), entries, notes })
}

/// The studies that a name stands for: at least one.
fn members(
    client: &Client,
    all: &[Overview],
    name: &str,
    notes: &mut Vec<String>,
) -> Result<Vec<Study>, Error> {
    let stem = name.strip_suffix(REPEAT_MARK).unwrap_or(name);
    let number =
        |study: &str| study.strip_prefix(stem)?.strip_prefix(REPEAT_MARK)?.parse::<u32>().ok();
    let mut repeats: Vec<_> =
        all.iter().filter_map(|study| Some((number(&study.name)?, &study.name))).collect();
    if repeats.is_empty() || all.iter().any(|study| study.name == name) {
        if !repeats.is_empty() {
            notes.push(format!(
                "{name} is the one study of that name. {name}{REPEAT_MARK} stands for its repeats."
            ));
        }
        return Ok(vec![client.join(name)?]);
    }
    repeats.sort();
    repeats.iter().map(|(_, name)| client.join(name)).collect()
}
