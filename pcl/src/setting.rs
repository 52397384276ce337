//! One setting's value as users give it, and its conversion to the type the trainer uses.

use std::fmt;
use std::ops::RangeInclusive;

/// The paper's deepest networks have 8 hidden layers.
const MAX_LAYERS: usize = 10;

/// The value of a setting.
#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    /// A real number, a whole number, or 0 or 1 for a switch.
    Number(f64),
    /// The widths of hidden layers.
    List(Vec<f64>),
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `Debug` gives very large and very small numbers an exponent.
        let show = |number: &f64| format!("{number:?}").trim_end_matches(".0").to_owned();
        match self {
            Self::Number(number) => f.write_str(&show(number)),
            Self::List(list) => {
                write!(f, "[{}]", list.iter().map(show).collect::<Vec<_>>().join(","))
            }
        }
    }
}

pub(crate) type Limits = RangeInclusive<f64>;

/// The type of a field of [`Settings`](crate::Settings).
pub(crate) trait Field: Sized {
    /// `None` if the value is of another kind, or outside the limits.
    fn read(value: &Setting, limits: &Limits) -> Option<Self>;

    /// `None` if the field is unset.
    fn write(&self) -> Option<Setting>;

    /// What `read` accepts, to follow "it must be".
    fn expected(limits: &Limits) -> String;
}

fn span(limits: &Limits) -> String {
    match (limits.start(), limits.end()) {
        (low, &f64::MAX) => format!("from {low} up"),
        (low, high) => format!("from {low} to {high}"),
    }
}

impl Field for f64 {
    fn read(value: &Setting, limits: &Limits) -> Option<Self> {
        match value {
            Setting::Number(number) if limits.contains(number) => Some(*number),
            _ => None,
        }
    }

    fn write(&self) -> Option<Setting> {
        Some(Setting::Number(*self))
    }

    fn expected(limits: &Limits) -> String {
        format!("a finite number {}", span(limits))
    }
}

impl Field for usize {
    fn read(value: &Setting, limits: &Limits) -> Option<Self> {
        f64::read(value, limits).filter(|number| number.fract() == 0.0).map(|number| number as Self)
    }

    fn write(&self) -> Option<Setting> {
        Some(Setting::Number(*self as f64))
    }

    fn expected(limits: &Limits) -> String {
        format!("a whole number {}", span(limits))
    }
}

impl Field for bool {
    fn read(value: &Setting, limits: &Limits) -> Option<Self> {
        usize::read(value, limits).map(|number| number != 0)
    }

    fn write(&self) -> Option<Setting> {
        usize::from(*self).write()
    }

    fn expected(_: &Limits) -> String {
        "0 (off) or 1 (on)".into()
    }
}

impl Field for Option<f64> {
    fn read(value: &Setting, limits: &Limits) -> Option<Self> {
        f64::read(value, limits).map(Some)
    }

    fn write(&self) -> Option<Setting> {
        self.map(Setting::Number)
    }

    fn expected(limits: &Limits) -> String {
        f64::expected(limits)
    }
}

impl Field for Vec<usize> {
    fn read(value: &Setting, limits: &Limits) -> Option<Self> {
        match value {
            Setting::List(widths) if (1..=MAX_LAYERS).contains(&widths.len()) => {
                widths.iter().map(|&width| usize::read(&Setting::Number(width), limits)).collect()
            }
            _ => None,
        }
    }

    fn write(&self) -> Option<Setting> {
        Some(Setting::List(self.iter().map(|&width| width as f64).collect()))
    }

    fn expected(limits: &Limits) -> String {
        format!("a list of 1 to {MAX_LAYERS} whole numbers {}, such as [64,64]", span(limits))
    }
}
