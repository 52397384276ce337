//! Lettering, and fitting it into the room there is.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::colours::INK;

/// The size of tick labels, legends and notes, in pixels.
pub const SMALL: u32 = 11;
/// The size of axis labels and headings.
pub const NORMAL: u32 = 12;

/// Ink-coloured lettering of a size in pixels, anchored at the middle of its left end.
pub fn font(size: u32) -> TextStyle<'static> {
    // plotters divides sizes by 1.24 as it writes SVG.
    let font = ("DejaVu Sans, Verdana, sans-serif", f64::from(size) * 1.24).into_font();
    font.color(&INK).pos(Pos::new(HPos::Left, VPos::Center))
}

/// The same, anchored at its centre.
pub fn centred(size: u32) -> TextStyle<'static> {
    font(size).pos(Pos::new(HPos::Center, VPos::Center))
}

/// The same, anchored at the middle of its right end.
pub fn right_aligned(size: u32) -> TextStyle<'static> {
    font(size).pos(Pos::new(HPos::Right, VPos::Center))
}

/// About how many pixels wide text is. The viewer picks the font, so it cannot be measured.
pub fn width(text: &str, size: u32) -> u32 {
    let ems = |c: char| match c {
        'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' | ' ' | '.' | ',' | '(' | ')' | '-' | '|' => 0.38,
        'm' | 'w' | 'M' | 'W' | '%' | '…' | '\u{2e80}'.. => 1.0,
        'A'..='Z' | '−' | '+' | '×' => 0.76,
        _ => 0.63,
    };
    (text.chars().map(ems).sum::<f64>() * f64::from(size)).ceil() as u32
}

/// Text cut to fit some pixels. The middle goes, since related names differ at their ends.
pub fn shorten(text: &str, size: u32, room: u32) -> String {
    if width(text, size) <= room {
        return text.into();
    }
    let letters: Vec<char> = text.chars().collect();
    let keeping = |count: usize| -> String {
        let (head, tail) = (&letters[..count.div_ceil(2)], &letters[letters.len() - count / 2..]);
        head.iter().chain(&['…']).chain(tail).collect()
    };
    let cuts = (1..letters.len()).map(keeping).take_while(|cut| width(cut, size) <= room);
    cuts.last().unwrap_or_else(|| "…".into())
}
