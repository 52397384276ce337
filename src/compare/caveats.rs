//! What a reader of a comparison has to be told, so that its figures do not mislead.

use std::collections::BTreeSet;

use dacd_client::Stage;
use dacd_study::readable;

use super::result::FEWEST_RUNS;
use super::{Entry, Record};

/// Below these counts, a percentile interval misses the truth twice as often as it claims to.
const AMPLE_RUNS: usize = 10;
const AMPLE_REPEATS: usize = 5;

/// Settings that have to agree for a fair comparison, and what follows if they do not.
const FAIRNESS: [(&[&str], &str); 2] = [
    (&["runs", "budget"], "they did not get the same budget"),
    (&["steps", "cost", "instances"], "their scores may not measure the same thing"),
];

pub fn about(entries: &[Entry]) -> Vec<String> {
    let mut notes = Vec::new();
    for entry in entries {
        notes.extend(entry.studies.iter().flat_map(about_study));
        notes.extend(about_entry(entry));
    }
    if let [first, rest @ ..] = entries {
        notes.extend(rest.iter().flat_map(|entry| about_pair(first, entry)));
    }
    let named = |applies: fn(&Entry) -> bool| {
        let names = entries.iter().filter(|entry| applies(entry)).map(|entry| &entry.name[..]);
        Some(names.collect::<Vec<_>>().join(", ")).filter(|names| !names.is_empty())
    };
    notes.extend(named(|entry| entry.tested().any(|record| record.picked_on_test)).map(|names| {
        format!(
            "{names}: the winner is whichever of the incumbent and the policy had the better mean \
             on these test runs, so its result is slightly favoured."
        )
    }));
    notes.extend(named(|entry| entry.tested().count() == 1).map(|names| {
        format!(
            "{names}: with one tuning seed, the result is that of this winner, and leaves out the \
             luck of tuning. To judge a method, use --repeat."
        )
    }));
    notes
}

fn about_study(record: &Record) -> Vec<String> {
    let (name, runs) = (&record.spec.name, record.test_seeds.len());
    let mut notes = Vec::new();
    let missing = match (record.winner, record.phase) {
        (Some(_), _) if record.test_scores.is_empty() => {
            Some(format!("all {runs} of its test runs failed"))
        }
        (Some(_), _) => None,
        (None, Stage::Done) => Some("it ended with no confirmation; raise its `runs`".into()),
        (None, phase) => Some(format!("it is still in its {phase} phase")),
    };
    match missing {
        Some(why) => {
            notes.push(format!("{name} has no test result, and counts in no mean: {why}."))
        }
        None if record.phase != Stage::Done => notes.push(format!(
            "{name} is being continued. Its result is that of its last confirmation, but its runs \
             and time are all so far."
        )),
        None => {}
    }
    notes.extend(record.failure_score.map(|score| {
        format!(
            "{name}: {} of {runs} test runs failed. Each counts as {}, a little worse than the \
             study's worst ordinary score.",
            record.test_failures,
            readable(score)
        )
    }));
    if !record.disjoint {
        notes.push(format!(
            "{name} was tested on seeds that were tuned on, so its result may be too good."
        ));
    }
    notes.extend(
        record.spec.start_from.as_ref().map(|other| {
            format!("{name} starts from {other}, whose runs and time are not counted.")
        }),
    );
    notes
}

fn about_entry(entry: &Entry) -> Vec<String> {
    let (name, repeats) = (&entry.name, entry.tested().count());
    let runs: usize = entry.tested().map(|record| record.test_scores.len()).sum();
    let mut notes = Vec::from_iter(match (runs, repeats) {
        (1..FEWEST_RUNS, _) => {
            Some(format!("{name} has too few test runs ({runs}) for an interval."))
        }
        (_, 2..AMPLE_REPEATS) => Some(format!(
            "{name} has only {repeats} tuning seeds, so its intervals may be too narrow."
        )),
        (FEWEST_RUNS..AMPLE_RUNS, _) => {
            Some(format!("{name} has only {runs} test runs, so its intervals are too narrow."))
        }
        _ => None,
    });
    let keys = entry.studies.iter().flat_map(|record| differences(&entry.studies[0], record));
    let keys: BTreeSet<_> = keys.filter(|key| key != "name" && key != "seed").collect();
    if !keys.is_empty() {
        notes.push(format!(
            "The repeats of {name} differ in {}, so they are not one method.",
            Vec::from_iter(keys).join(", ")
        ));
    }
    let seeds: BTreeSet<_> = entry.studies.iter().map(|record| record.spec.seed).collect();
    if seeds.len() < entry.studies.len() {
        notes.push(format!(
            "Some repeats of {name} share a tuning seed, so they are not independent."
        ));
    }
    notes
}

fn about_pair(first: &Entry, other: &Entry) -> Vec<String> {
    let both = format!("{} and {}", first.name, other.name);
    if first.direction() != other.direction() {
        return vec![format!("{both} have opposite directions, so neither can be ahead.")];
    }
    let differing = differences(&first.studies[0], &other.studies[0]);
    let note = |(keys, consequence): (&[&str], &str)| {
        let keys: Vec<_> =
            keys.iter().copied().filter(|&key| differing.iter().any(|k| k == key)).collect();
        (!keys.is_empty())
            .then(|| format!("{both} differ in {}, so {consequence}.", keys.join(" and ")))
    };
    FAIRNESS.into_iter().filter_map(note).collect()
}

/// The keys of the study file in which two studies differ.
fn differences(one: &Record, other: &Record) -> Vec<String> {
    let [one, other] = [one, other].map(Record::settings);
    let keys: BTreeSet<_> = one.keys().chain(other.keys()).collect();
    keys.into_iter().filter(|&key| one.get(key) != other.get(key)).cloned().collect()
}
