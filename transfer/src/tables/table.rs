//! CSV as people save it: any common separator, a title above the header, a row of units below it,
//! a total at the end, empty rows, decimal commas.

use std::sync::LazyLock;

use csv::{ReaderBuilder, StringRecord, Trim};
use dacd_study::{Invalid, Value, require};
use regex::Regex;

use crate::{invalid, json};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The rows by which the separator and the header are found.
const SAMPLE: usize = 50;
/// What stands for no value.
const BLANKS: [&str; 6] = ["", "-", "nan", "na", "n/a", "#n/a"];

static WITH_COMMA: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[-+]?\d*,\d+([eE][-+]?\d+)?$"));
/// Neither thousands nor a pair of widths or devices.
static SURELY_DECIMAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[-+]?(0,\d{2,}|\d+,\d{5,})$"));
/// Either a decimal mark or a thousands separator.
static UNCLEAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<StringRecord>,
    has_decimal_commas: bool,
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut builder = ReaderBuilder::new();
    let reader = builder
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes());
    reader.into_records().filter(|record| !record.as_ref().is_ok_and(|record| filled(record) == 0))
}

fn filled(record: &StringRecord) -> usize {
    record.iter().filter(|cell| !cell.is_empty()).count()
}

pub fn cell(row: &StringRecord, column: usize) -> &str {
    row.get(column).unwrap_or_default()
}

pub fn line(record: &StringRecord) -> u64 {
    record.position().map_or(0, csv::Position::line)
}

impl Table {
    pub fn read(text: &str) -> Result<Self, Invalid> {
        // The right separator gives the most rows of one width, and of those the widest.
        let fit = |separator| {
            let widths: Vec<_> = records(text, separator)
                .take(SAMPLE)
                .flatten()
                .map(|record| record.len())
                .collect();
            let rows =
                |width: &usize| (widths.iter().filter(|other| *other == width).count(), *width);
            Some((widths.iter().filter(|width| **width > 1).map(rows).max()?, separator))
        };
        let best = SEPARATORS.into_iter().filter_map(fit).max();
        let ((_, width), separator) =
            best.ok_or_else(|| invalid("it is no table of two columns or more"))?;
        let mut rows = records(text, separator).collect::<Result<Vec<_>, _>>().map_err(invalid)?;
        let fullest = rows.iter().take(SAMPLE).map(filled).max().unwrap_or(0);
        let is_header = |record: &StringRecord| {
            record.len() >= width && filled(record) + 1 >= fullest && filled(record) > 1
        };
        let first = rows.iter().position(is_header).ok_or_else(|| invalid("it has no header"))?;
        let header = rows.drain(..=first).next_back().unwrap_or_default();
        let is_number = |cell: &&str| cell.parse::<f64>().is_ok_and(f64::is_finite);
        require!(
            2 * header.iter().filter(is_number).count() < filled(&header),
            "line {}: the header has numbers, not names",
            line(&header)
        );
        rows.retain(|row| !row.iter().eq(&header));
        let is_total = |row: &StringRecord| {
            row.iter()
                .find(|cell| !cell.is_empty())
                .is_some_and(|cell| cell.eq_ignore_ascii_case("total"))
        };
        if rows.iter().position(is_total).is_some_and(|first| first + 1 == rows.len()) {
            rows.pop();
        }
        let is_unit = |cell: &str| {
            ["", "-"].contains(&cell)
                || (cell.starts_with(['(', '[']) && !cell.contains(char::is_numeric))
        };
        if rows.first().is_some_and(|row| row.iter().all(is_unit)) {
            rows.remove(0);
        }
        for row in &rows {
            let is_whole = row.len() >= width.min(header.len())
                && row.iter().skip(header.len()).all(str::is_empty);
            require!(
                is_whole,
                "line {} has {} cells, and the header {}",
                line(row),
                row.len(),
                header.len()
            );
        }
        let mut table = Self {
            header: header.iter().map(String::from).collect(),
            rows,
            has_decimal_commas: false,
        };
        table.has_decimal_commas = table.decimal_commas(separator)?;
        Ok(table)
    }

    /// Whether commas are decimal marks: some number can be read no other way, or none has a point.
    fn decimal_commas(&self, separator: u8) -> Result<bool, Invalid> {
        let cells = || self.rows.iter().flat_map(|row| row.iter().map(move |cell| (row, cell)));
        let has_point = |cell: &str| cell.contains('.') && cell.parse::<f64>().is_ok();
        let is_clear = |cell: &str| !UNCLEAR.is_match(cell);
        if cells().any(|(_, cell)| has_point(cell) && is_clear(cell)) {
            return Ok(cells().any(|(_, cell)| SURELY_DECIMAL.is_match(cell)));
        }
        let has_commas = cells().any(|(_, cell)| WITH_COMMA.is_match(cell) && is_clear(cell));
        let is_in_doubt = |cell: &str| {
            !is_clear(cell)
                && if cell.contains(',') { !has_commas } else { has_commas || separator == b';' }
        };
        match cells().find(|(_, cell)| is_in_doubt(cell)) {
            Some((row, cell)) => Err(Invalid(format!(
                "line {}: {cell} could have decimals or thousands; save the numbers with no thousands separator and with decimal points",
                line(row)
            ))),
            None => Ok(has_commas),
        }
    }

    /// The column of one of these names, in any letter case unless several differ only in that.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        let find = |is_it: &dyn Fn(&str) -> bool| self.header.iter().position(|own| is_it(own));
        names.iter().find_map(|name| {
            find(&|own| own == *name).or_else(|| find(&|own| own.eq_ignore_ascii_case(name)))
        })
    }

    pub fn number(&self, cell: &str) -> Option<f64> {
        let is_decimal = self.has_decimal_commas && WITH_COMMA.is_match(cell);
        cell.replace(',', if is_decimal { "." } else { "," }).replace('−', "-").parse().ok()
    }

    /// A cell as pandas and spreadsheets write values; `None` if it is blank.
    pub fn value(&self, cell: &str) -> Option<Value> {
        let word = cell.to_ascii_lowercase();
        let list = cell.strip_prefix(['[', '(']).and_then(|rest| rest.strip_suffix([']', ')']));
        let list =
            list.and_then(|inner| json::parse(&format!("[{}]", inner.trim_end_matches(','))).ok());
        Some(match self.number(cell).filter(|number| number.is_finite()) {
            Some(number) => Value::Float(number),
            None if is_blank(cell) => return None,
            None if let Ok(truth) = word.parse() => Value::Bool(truth),
            None => list.map_or_else(|| cell.into(), |list| json::value(&list)),
        })
    }
}

pub fn is_blank(cell: &str) -> bool {
    BLANKS.iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}
