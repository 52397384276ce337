//! JSON lines as Python writes them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use dacd_study::{Invalid, Value};
use regex::{Captures, Regex};
use serde_json::Value as Json;

/// A string, or else one of the words that Python writes for numbers that JSON lacks.
static NOT_FINITE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"|(NaN|-?Infinity)"#).expect("the pattern is valid")
});

/// Those words become strings, which [`number`] reads.
pub fn parse(text: &str) -> serde_json::Result<Json> {
    serde_json::from_str(text).or_else(|_| {
        let quote = |found: &Captures| {
            found.get(1).map_or(found[0].to_string(), |word| format!("\"{}\"", word.as_str()))
        };
        serde_json::from_str(&NOT_FINITE.replace_all(text, quote))
    })
}

/// Each line with its number. A last one that its writer did not finish is left out.
pub fn lines(text: &str) -> Result<Vec<(usize, Json)>, Invalid> {
    let mut lines = Vec::new();
    for (line, number) in
        text.split_inclusive('\n').zip(1..).filter(|(line, _)| !line.trim().is_empty())
    {
        match parse(line) {
            Ok(json) => lines.push((number, json)),
            Err(_) if !line.ends_with('\n') && !lines.is_empty() => {}
            Err(error) => return Err(Invalid(format!("line {number} is no JSON: {error}"))),
        }
    }
    Ok(lines)
}

pub fn number(json: &Json) -> Option<f64> {
    json.as_f64().or_else(|| json.as_str()?.parse().ok().filter(|n: &f64| !n.is_finite()))
}

/// What dacd has no kind of value for becomes its text.
pub fn value(json: &Json) -> Value {
    serde::Deserialize::deserialize(json).unwrap_or_else(|_| Value::Text(json.to_string()))
}

/// The leaves of nested objects, named by their paths.
pub fn flatten(json: &Json) -> BTreeMap<String, &Json> {
    let mut leaves = BTreeMap::new();
    for (key, inner) in json.as_object().into_iter().flatten() {
        match inner.is_object() {
            true => leaves.extend(
                flatten(inner).into_iter().map(|(rest, leaf)| (format!("{key}/{rest}"), leaf)),
            ),
            false => drop(leaves.insert(key.clone(), inner)),
        }
    }
    leaves
}
