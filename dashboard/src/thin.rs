//! Keeping what is drawn to a size that can be drawn quickly.

use serde::{Serialize, Serializer};

/// At most so many items, evenly spaced, with the first and the last among them.
pub(crate) fn evenly<T: Clone>(items: &[T], most: usize) -> Vec<T> {
    let Some((last, rest)) = items.split_last().filter(|_| most > 0) else { return Vec::new() };
    dacd_models::evenly(rest.len(), most - 1).map(|at| &rest[at]).chain([last]).cloned().collect()
}

/// An even sample of a stream of unknown length, with its latest item.
#[derive(Debug, Clone)]
pub(crate) struct Sample<T> {
    kept: Vec<T>,
    /// Whether the last of them is there only because it is the latest.
    has_extra: bool,
    stride: usize,
    pub seen: usize,
}

impl<T> Default for Sample<T> {
    fn default() -> Self {
        Self { kept: Vec::new(), has_extra: false, stride: 1, seen: 0 }
    }
}

impl<T> Sample<T> {
    /// More would not show on a chart.
    const MOST: usize = 512;

    pub fn push(&mut self, item: T) {
        self.kept.pop_if(|_| self.has_extra);
        if self.kept.len() == Self::MOST {
            self.kept = std::mem::take(&mut self.kept).into_iter().step_by(2).collect();
            self.stride *= 2;
        }
        self.kept.push(item);
        self.has_extra = !self.seen.is_multiple_of(self.stride);
        self.seen += 1;
    }

    pub fn items(&self) -> &[T] {
        &self.kept
    }
}

impl<T: Serialize> Serialize for Sample<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.kept.serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_both_ends_and_even_gaps() {
        let mut sample = Sample::default();
        for last in 0..3000_usize {
            sample.push(last);
            let all: Vec<_> = (0..=last).collect();
            for kept in [sample.items(), &evenly(&all, 512)] {
                assert_eq!((kept[0], kept[kept.len() - 1]), (0, last));
                assert!(kept.len() <= 512 && (kept.len() > 256 || kept == all));
                assert!(
                    kept.windows(2).all(|pair| (1..=last / 256 + 1).contains(&(pair[1] - pair[0])))
                );
            }
        }
    }
}
