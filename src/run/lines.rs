//! A program's output as lines of text, in bounded memory whatever it prints.

use console::{strip_ansi_codes, truncate_str};

/// Bytes kept of one line's end: more than the largest report needs.
const LINE_BYTES: usize = 1 << 20;
/// Characters of a line that a message quotes.
const QUOTED: usize = 200;

/// The end of a stream.
pub struct Tail {
    bytes: Vec<u8>,
    limit: usize,
}

impl Tail {
    pub fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), limit }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        self.bytes.drain(..self.bytes.len().saturating_sub(self.limit));
    }

    fn text(&self) -> String {
        strip_ansi_codes(&String::from_utf8_lossy(&self.bytes)).into_owned()
    }

    /// What a terminal would show: no colours, and only the last frame of a progress bar.
    pub fn shown(&self) -> String {
        let text = self.text();
        let lines: Vec<_> =
            text.trim().lines().filter_map(|line| frames(line).next_back()).collect();
        let shown = lines.join("\n");
        // Each invalid byte has become three.
        shown[shown.ceil_char_boundary(shown.len().saturating_sub(self.limit))..].into()
    }
}

/// The parts of a line that a progress bar draws over each other.
fn frames(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    line.trim_end().split('\r')
}

/// Cuts a stream into lines.
pub struct Lines(Tail);

impl Default for Lines {
    fn default() -> Self {
        Self(Tail::new(LINE_BYTES))
    }
}

impl Lines {
    /// The lines that these bytes complete.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Line> {
        let take = |piece: &[u8]| {
            self.0.push(piece);
            if piece.ends_with(b"\n") { self.rest() } else { None }
        };
        bytes.split_inclusive(|&byte| byte == b'\n').filter_map(take).collect()
    }

    /// The line begun so far, unless it is blank.
    pub fn rest(&mut self) -> Option<Line> {
        let text = self.0.text();
        self.0.bytes.clear();
        let text = text.trim_start_matches('\u{feff}').trim();
        (!text.is_empty()).then(|| Line(text.into()))
    }
}

/// A line that is not blank, without colours.
pub struct Line(String);

impl Line {
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &str> {
        frames(&self.0)
    }

    /// The number that is all it shows. A number drawn over another is a counter, not a result.
    pub fn number(&self) -> Option<f64> {
        // No float is this long, but the end of a huge line could pass for one.
        let read = |frame: &str| frame.trim().parse().ok().filter(|_| frame.len() < LINE_BYTES / 2);
        let mut numbers = self.frames().rev().map(read);
        numbers.next()?.filter(|_| numbers.all(|number| number.is_none()))
    }

    /// For a message.
    pub fn quoted(&self) -> String {
        let last = self.frames().next_back().unwrap_or_default();
        format!("{:?}", truncate_str(&last[..last.floor_char_boundary(4 * QUOTED)], QUOTED, "…"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_number(output: &[u8]) -> Option<f64> {
        let mut lines = Lines::default();
        let mut all: Vec<_> = output.chunks(4099).flat_map(|chunk| lines.push(chunk)).collect();
        all.extend(lines.rest());
        all.last()?.number()
    }

    #[test]
    fn a_last_number_is_read_however_it_is_dressed() {
        for output in [
            &b"0.25"[..],
            b"7\r\n  +2.5E-1 \r\n\r\n",
            b"\xef\xbb\xbf.25\n",
            b"\xff\xfe\n\x1b[32m0.25\x1b[0m\n",
            b" 50%|##  |\r          \r0.25\n",
        ] {
            assert_eq!(last_number(output), Some(0.25), "{}", output.escape_ascii());
        }
    }

    #[test]
    fn what_only_resembles_a_score_is_not_taken_for_one() {
        let huge = format!("id {}\n", "0".repeat(2 * LINE_BYTES));
        for output in ["0,25", "0.25\ndone\n", "loss 0.25", "1 2", "25%", "\r98\r99\r100\n", &huge]
        {
            assert_eq!(last_number(output.as_bytes()), None, "{output:.20}");
        }
    }
}
