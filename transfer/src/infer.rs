//! A parameter's type, scale and bounds, from nothing but the values that were tried.

use dacd_study::{Declaration, Invalid, Value, limits, require};

use crate::some_of;

/// Up to this many numbers that keep coming back are a menu, such as 32, 64 and 128.
const MENU: usize = 8;
/// How often each comes, on average, at the least.
const REPEATS: usize = 3;
/// Over a smaller ratio, a logarithmic scale is much like a linear one.
const LEAST_RATIO: f64 = 10.0;
/// Of n linear draws from 0, the least is this many times nearer to 0 than usual once in as many tables.
const UNLIKELY: f64 = 100.0;
/// The log of the likelihood ratio that it takes.
const LEAST_EVIDENCE: f64 = 2.0;
/// With more distinct values than this, a column of mostly numbers is no list of choices.
const MOST_MIXED: usize = 16;

/// Declares a parameter, and gives its values the declared type.
pub fn declare(values: &mut [&mut Value]) -> Result<Declaration, Invalid> {
    let parts = |value: &Value| value.as_list().map_or_else(|| vec![value.clone()], <[_]>::to_vec);
    let parts: Vec<Value> = values.iter().flat_map(|value| parts(value)).collect();
    let numbers: Vec<f64> = parts.iter().filter_map(Value::as_f64).collect();
    let integer = numbers.iter().all(|n| n.fract() == 0.0 && n.abs() <= limits::INTEGER);
    let typed = |value: &Value| {
        value
            .as_f64()
            .map_or(value.clone(), |n| if integer { Value::Int(n as i64) } else { Value::Float(n) })
    };
    let mut choices: Vec<Value> = Vec::new();
    for value in values.iter_mut() {
        **value = value
            .as_list()
            .map_or(typed(value), |list| Value::List(list.iter().map(typed).collect()));
        if choices.len() <= limits::CHOICES && !choices.contains(value) {
            choices.push((*value).clone());
        }
    }
    let lengths: Vec<usize> =
        values.iter().filter_map(|value| Some(value.as_list()?.len())).collect();
    let is_numeric = numbers.len() == parts.len()
        && !numbers.is_empty()
        && [0, values.len()].contains(&lengths.len());
    let (low, high) =
        numbers.iter().fold((f64::MAX, f64::MIN), |(low, high), &n| (low.min(n), high.max(n)));
    let is_counted = integer && lengths.is_empty() && high - low + 1.0 == choices.len() as f64;
    let is_menu = choices.len() == 1
        || (choices.len() <= MENU && values.len() >= REPEATS * choices.len() && !is_counted);
    if is_numeric && !is_menu {
        let length =
            lengths.iter().min().zip(lengths.iter().max()).map(|(&least, &most)| [least, most]);
        let log = is_logarithmic(&numbers, low, high);
        return Ok(Declaration { log, integer, length, ..Declaration::float(low, high) });
    }
    let mut odd = parts.iter().filter(|part| part.as_f64().is_none()).map(Value::to_string);
    // A word such as `auto` may stand beside a few numbers. Anything else is a spoilt number.
    let is_word = |text: String| text.chars().all(|c| c.is_alphabetic() || "_-".contains(c));
    let is_mixed_menu = choices.len() <= MOST_MIXED && odd.clone().all(is_word);
    require!(
        is_mixed_menu || 2 * numbers.len() <= parts.len(),
        "most of its values are numbers, but not {}; correct that, or leave it out with --parameters",
        some_of(odd.by_ref().take(3))
    );
    require!(
        choices.len() <= limits::CHOICES,
        "it has more than {} different values that are no numbers; leave it out with --parameters",
        limits::CHOICES
    );
    choices.sort_by(|a, b| {
        a.as_f64()
            .unwrap_or(f64::MAX)
            .total_cmp(&b.as_f64().unwrap_or(f64::MAX))
            .then_with(|| a.to_string().cmp(&b.to_string()))
    });
    Ok(Declaration::choice(choices))
}

/// Whether the numbers are likelier as uniform draws on a logarithmic scale than on a linear one, or
/// the least lies too near 0 for the latter. A tuner may have crowded the rest anywhere.
fn is_logarithmic(numbers: &[f64], low: f64, high: f64) -> bool {
    let (count, ratio) = (numbers.len() as f64, high / low);
    let mean_log = numbers.iter().map(|number| number.ln()).sum::<f64>() / count;
    let is_likelier = count * ((high - low).ln() - mean_log - ratio.ln().ln()) > LEAST_EVIDENCE;
    low > 0.0 && ratio >= LEAST_RATIO && (is_likelier || ratio > UNLIKELY * count)
}
