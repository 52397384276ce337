//! A comparison of studies as Markdown, lined up so that it reads well in a terminal too.

use std::collections::BTreeSet;

use comfy_table::Table;
use comfy_table::presets::ASCII_MARKDOWN;
use dacd_models::stats;
use dacd_study::Winner;
use serde_json::Value;

use super::alike;
use crate::compare::{Comparison, Entry, Interval, Record, Scores};

const NONE: &str = "–";
/// Test seeds that are listed for a study. `--json` has all seeds.
const SEEDS: usize = 32;

pub fn markdown(Comparison { version, entries, notes }: &Comparison) -> String {
    let notes: String = notes.iter().map(|note| format!("- {}\n", escape(note))).collect();
    let number = scores(entries);
    let mut parts = vec![
        "## Test results\n".into(),
        results(entries, &number),
        format!(
            "Scores are the winners', on test seeds. In brackets are 95% percentile bootstrap \
             intervals, over the test runs and any tuning seeds. Compared by dacd {version}.\n"
        ),
        notes,
        "## Settings\n".into(),
        settings(entries),
    ];
    for entry in entries {
        parts.extend([
            format!("## {}\n", escape(&entry.name)),
            space(entry),
            studies(entry, &number),
            seeds(entry),
        ]);
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// Writes scores with three digits, or up to three more if an interval would hardly show.
fn scores(entries: &[Entry]) -> impl Fn(f64) -> String {
    let means = entries.iter().filter_map(|entry| Some(entry.test?.mean));
    let size = means.clone().map(|mean| mean.value.abs()).fold(0.0, f64::max);
    let widths = means.filter_map(|mean| mean.ci).map(|[low, high]| high - low);
    let finest =
        widths.filter(|&width| width > 1e-9 * size).map(|width| 10.0 * width).fold(size, f64::min);
    alike(finest.max(size / 1000.0))
}

fn results(entries: &[Entry], number: impl Fn(f64) -> String) -> String {
    let cell = |Interval { value, ci }| match ci {
        Some([low, high]) => format!("{} ({} to {})", number(value), number(low), number(high)),
        None => number(value),
    };
    let cells = |scores: Option<Scores>| {
        scores.map_or([NONE; 2].map(String::from), |scores| [scores.mean, scores.iqm].map(cell))
    };
    let rows = entries.iter().map(|entry| {
        let tested: usize = entry.tested().map(|record| record.test_scores.len()).sum();
        let counts = [entry.tested().count(), tested, entry.runs as usize].map(|n| n.to_string());
        [&[entry.name.clone()][..], &cells(entry.test), &counts, &[time(entry.seconds)]].concat()
    });
    let headings = ["Study", "Mean", "IQM", "Tuning seeds", "Test runs", "Runs spent", "Run time"];
    let mut text = table(headings, rows);
    if let [first, rest @ ..] = entries
        && rest.iter().any(|entry| entry.difference.is_some())
    {
        let rows =
            rest.iter().map(|entry| [&[entry.name.clone()][..], &cells(entry.difference)].concat());
        let heading = format!("Ahead of {}", first.name);
        text += &format!("\n{}", table([&heading, "In the mean", "In the IQM"], rows));
    }
    text
}

/// Every key of the study files that has no table of its own.
fn settings(entries: &[Entry]) -> String {
    let all: Vec<Vec<_>> =
        entries.iter().map(|entry| entry.studies.iter().map(Record::settings).collect()).collect();
    let keys: BTreeSet<_> = all.iter().flatten().flat_map(|settings| settings.keys()).collect();
    let keys = keys.into_iter().filter(|key| !["name", "space"].contains(&key.as_str()));
    let rows = keys.map(|key| {
        let cells = all.iter().map(|repeats| {
            let mut values: Vec<_> =
                repeats.iter().map(|s| s.get(key).map_or(NONE.into(), plain)).collect();
            values.dedup();
            values.join("; ")
        });
        [key.clone()].into_iter().chain(cells).collect::<Vec<_>>()
    });
    let rows = rows.filter(|row| row[1..].iter().any(|cell| cell != NONE));
    table(["Key"].into_iter().chain(entries.iter().map(|entry| &entry.name[..])), rows)
}

/// A setting's value, without what is unset.
fn plain(value: &Value) -> String {
    let nested = |value: &Value| match (value, plain(value)) {
        (Value::Object(_) | Value::Array(_), text) if text != NONE => format!("({text})"),
        (_, text) => text,
    };
    let parts: Vec<_> = match value {
        Value::Null => vec![],
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().map(nested).collect(),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, value)| (key, nested(value)));
            fields
                .filter(|(_, text)| text != NONE)
                .map(|(key, text)| format!("{key} {text}"))
                .collect()
        }
        other => vec![other.to_string()],
    };
    if parts.is_empty() { NONE.into() } else { parts.join(", ") }
}

/// The space as declared, and each study's incumbent.
fn space(entry: &Entry) -> String {
    let Ok(space) = entry.studies[0].spec.check() else { return String::new() };
    let rows = space.parameters().iter().map(|(name, parameter)| {
        let value = |record: &Record| Some(record.config.as_ref()?.get(name)?.to_string());
        let values = entry.studies.iter().map(|record| value(record).unwrap_or(NONE.into()));
        vec![name.clone(), parameter.to_string(), values.collect::<Vec<_>>().join("; ")]
    });
    table(["Parameter", "Space", "Incumbent"], rows)
}

fn studies(entry: &Entry, number: impl Fn(f64) -> String) -> String {
    let rows = entry.studies.iter().map(|record| {
        let mean = stats::mean(&record.test_scores);
        let winner =
            record.winner.map(|w| if w == Winner::Dynamic { "policy" } else { "incumbent" });
        vec![
            record.spec.name.clone(),
            record.spec.seed.to_string(),
            winner.unwrap_or(NONE).into(),
            if mean.is_nan() { NONE.into() } else { number(mean) },
            record.test_failures.to_string(),
            record.runs.to_string(),
            time(record.seconds),
        ]
    });
    let headings =
        ["Study", "Tuning seed", "Winner", "Test mean", "Failed tests", "Runs spent", "Run time"];
    table(headings, rows)
}

fn seeds(entry: &Entry) -> String {
    let line = |record: &Record| {
        let on = |instances: &BTreeSet<String>| match instances.is_empty() {
            true => String::new(),
            false => format!(" of {}", Vec::from_iter(instances.iter().cloned()).join(", ")),
        };
        let (test, tuning) = (&record.test_seeds, &record.tuning_seeds);
        let mut listed: Vec<_> = test.iter().take(SEEDS).map(u64::to_string).collect();
        listed.extend((test.len() > SEEDS).then(|| "…".into()));
        let shared = test.iter().filter(|seed| tuning.contains(seed)).count();
        let line = format!(
            "{} was tuned on {} seeds{} and tested on {}{}, with {} in common: {}.",
            record.spec.name,
            tuning.len(),
            on(&record.tuning_instances),
            test.len(),
            on(&record.test_instances),
            if shared == 0 { "none".into() } else { shared.to_string() },
            listed.join(", ")
        );
        format!("- {}\n", escape(&line))
    };
    entry.tested().map(line).collect()
}

fn time(seconds: f64) -> String {
    match seconds as u64 {
        0..120 => format!("{seconds:.1} s"),
        120..7200 => format!("{:.1} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

fn table<'a>(
    headings: impl IntoIterator<Item = &'a str>,
    rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(headings.into_iter().map(escape));
    table.add_rows(rows.map(|row| Vec::from_iter(row.iter().map(|cell| escape(cell)))));
    format!("{table}\n")
}

/// Text that Markdown shows as it is, on one line.
fn escape(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let is = |at: usize, kind: fn(char) -> bool| letters.get(at).copied().is_some_and(kind);
    let mut escaped = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let is_between = |kind| is(at.wrapping_sub(1), kind) && is(at + 1, kind);
        let is_markup = match letter {
            '_' => !is_between(char::is_alphanumeric),
            '<' | '>' => !is_between(char::is_whitespace),
            // Brackets make a link only with one of these behind them.
            '(' | ':' => is(at.wrapping_sub(1), |before| before == ']'),
            _ => "\\`*|&~$#".contains(letter),
        };
        escaped.extend(is_markup.then_some('\\'));
        escaped.push(if letter.is_control() { ' ' } else { letter });
    }
    escaped
}
