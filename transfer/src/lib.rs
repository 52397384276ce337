//! Histories in and out: the files of Optuna, Ray Tune and W&B, plain tables, and dacd's own exports.

mod conditions;
mod export;
mod infer;
mod json;
mod optuna;
mod ray;
mod tables;
mod trial;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use dacd_study::{Direction, Invalid, require};

pub use export::{to_csv, to_json_lines};
pub use trial::Found;

/// The most bytes of a text file, after decompression. It is all read into memory.
const MOST_BYTES: u64 = 512 << 20;
const SQLITE: &[u8] = b"SQLite format 3\0";

/// What a file may leave open. Errors name the flag of `dacd import` that sets each.
#[derive(Debug, Clone, Default, serde::Deserialize)]
pub struct Hints {
    /// The column or metric that is the score; of several objectives, its number.
    pub objective: Option<String>,
    /// Which way scores are better.
    pub direction: Option<Direction>,
    /// The study to take, from a file that has several.
    pub from_study: Option<String>,
    /// The only columns or parameters to take.
    pub parameters: Vec<String>,
    /// Whether runs that are shorter than the longest are complete, and not stopped early.
    pub any_length: bool,
}

/// Reads a history from a file, which may be gzipped, or from a folder of Ray Tune's.
pub fn read(path: &Path, hints: &Hints) -> Result<Found, Invalid> {
    let read = || {
        if path.is_dir() {
            return ray::read(path, hints);
        }
        let mut start = Vec::new();
        File::open(path).and_then(|file| file.take(16).read_to_end(&mut start)).map_err(invalid)?;
        if start == SQLITE {
            optuna::read_database(path, hints)
        } else {
            read_text(&text_of(path)?, hints)
        }
    };
    read().map_err(|error| error.at(path.display()))
}

/// Reads a history from the text of a table, a journal or an export.
pub fn read_text(text: &str, hints: &Hints) -> Result<Found, Invalid> {
    if !text.trim_start().starts_with('{') {
        return tables::read(text, hints);
    }
    let lines = json::lines(text)?;
    let has = |key| lines.first().is_some_and(|(_, line)| line.get(key).is_some());
    if has("op_code") {
        return optuna::read_journal(&lines, hints);
    }
    require!(!has("config"), "this is one trial of Ray Tune's; give the folder of its experiment");
    require!(
        has(export::SPEC),
        "these JSON lines are neither a journal of Optuna's nor an export of dacd's"
    );
    export::from_json_lines(lines, hints)
}

fn invalid(error: impl ToString) -> Invalid {
    Invalid(error.to_string())
}

fn text_of(path: &Path) -> Result<String, Invalid> {
    let (file, mut bytes) = (File::open(path).map_err(invalid)?, Vec::new());
    let source: Box<dyn Read> = match path.extension().is_some_and(|extension| extension == "gz") {
        true => Box::new(flate2::read::MultiGzDecoder::new(file)),
        false => Box::new(file),
    };
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(invalid)?;
    require!(bytes.len() as u64 <= MOST_BYTES, "it is above the limit of {} MiB", MOST_BYTES >> 20);
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    require!(!is_garbled && !text.contains('\0'), "it is not text in UTF-8; save it as that");
    Ok(text.into_owned())
}

/// A few names, for a message.
fn some_of(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let short = |name: &str| name.chars().take(60).flat_map(char::escape_debug).collect::<String>();
    let mut names: Vec<_> = names.into_iter().take(41).map(|name| short(name.as_ref())).collect();
    names.iter_mut().skip(40).for_each(|name| *name = "…".into());
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
