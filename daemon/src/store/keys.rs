//! Where things are in the database. Numbers are big-endian, so keys sort as they are read.
//!
//! | Key | Value |
//! |---|---|
//! | `n`, a study's name, 0 | its [`Shelf`] |
//! | `s`, shelf, `r`, kind, id | a record, in MessagePack |
//! | `s`, shelf, `x`, run, the step and request of its last report | a block of reports |
//! | `j`, commit | that commit's page of the journal |
//! | `g`, shelf | the shelf of a deleted study, which is still to be cleared |

use std::ops::Range;

use dacd_protocol::RequestId;
use dacd_study::RunId;
use serde::{Deserialize, Serialize};

use super::disk::Key;

/// Stands for a study in keys. None is used twice, so a deleted study's can be cleared at leisure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Shelf(pub u64, pub u64);

/// A run of a study.
pub(super) type Slot = (Shelf, RunId);
/// A report's place among those of its run.
pub(super) type Position = (u64, RequestId);

pub(super) const NAMES: &[u8] = b"n";
pub(super) const JOURNAL: &[u8] = b"j";
pub(super) const GARBAGE: &[u8] = b"g";

/// The keys that go on from a prefix with a number, a letter or a name.
pub(super) fn under(prefix: &[u8]) -> Range<Key> {
    prefix.into()..[prefix, &[0xff; 16]].concat()
}

pub(super) fn name(study: &str) -> Key {
    [NAMES, study.as_bytes(), &[0]].concat()
}

pub(super) fn page(commit: u64) -> Key {
    [JOURNAL, &commit.to_be_bytes()].concat()
}

impl Shelf {
    fn after(self, prefix: &[u8]) -> Key {
        [prefix, &self.0.to_be_bytes(), &self.1.to_be_bytes()].concat()
    }

    pub fn garbage(self) -> Key {
        self.after(GARBAGE)
    }

    pub fn all(self) -> Range<Key> {
        under(&self.after(b"s"))
    }

    pub fn records(self) -> Range<Key> {
        under(&[&self.after(b"s"), &b"r"[..]].concat())
    }

    pub fn record(self, (kind, id): (u8, usize)) -> Key {
        [&self.records().start, &[kind][..], &(id as u64).to_be_bytes()].concat()
    }
}

/// A run's blocks that have reports from this step on.
pub(super) fn blocks((shelf, run): Slot, step: u64) -> Range<Key> {
    let of = |run: usize| [&shelf.after(b"s"), &b"x"[..], &(run as u64).to_be_bytes()].concat();
    [&of(run.0), &step.to_be_bytes()[..]].concat()..of(run.0 + 1)
}

/// The block that ends at a position. Ids are padded, so that keys sort as positions do.
pub(super) fn block(slot: Slot, (step, request): &Position) -> Key {
    let id = request.as_str().as_bytes();
    let padding = &[0; RequestId::MOST_BYTES][id.len()..];
    [&blocks(slot, *step).start, id, padding, &[id.len() as u8]].concat()
}
