//! Reports at rest: sorted, and compressed many to a value. sled keeps some memory for every
//! dozen keys, so a key for each report would soon take more than the machine has.

use std::collections::BTreeMap;

use serde_bytes::ByteBuf;

use super::disk::Draft;
use super::keys::{self, Position, Slot};
use super::{decode, encode};
use crate::Error;

/// A block ends once its reports take this many bytes before compression.
pub(super) const BLOCK_BYTES: usize = 32 << 10;

/// Encoded reports of one run.
pub(super) type Reports = BTreeMap<Position, ByteBuf>;

pub(super) fn unpack(block: &[u8]) -> Result<Vec<(Position, ByteBuf)>, Error> {
    let bytes = lz4_flex::block::decompress_size_prepended(block);
    decode(&bytes.map_err(|error| Error::Store(format!("a block of reports is damaged: {error}")))?)
}

/// Writes reports that no stored block lies between.
fn put(draft: &mut Draft, slot: Slot, reports: impl IntoIterator<Item = (Position, ByteBuf)>) {
    let (mut reports, mut block, mut bytes) = (reports.into_iter().peekable(), Vec::new(), 0);
    while let Some(report) = reports.next() {
        bytes += report.1.len();
        let is_last = bytes >= BLOCK_BYTES || reports.peek().is_none();
        let key = is_last.then(|| keys::block(slot, &report.0));
        block.push(report);
        if let Some(key) = key {
            draft.put(key, lz4_flex::block::compress_prepend_size(&encode(&block)));
            (block, bytes) = (Vec::new(), 0);
        }
    }
}

/// Adds reports to a run's blocks, but for those that are there already.
pub(super) fn add(draft: &mut Draft, slot: Slot, mut reports: Reports) -> Result<(), Error> {
    // Only a late or repeated report falls inside a stored block.
    while let Some((first, _)) = reports.first_key_value()
        && let Some(block) =
            draft.take_first(&mut (keys::block(slot, first)..keys::blocks(slot, 0).end))?
    {
        let mut merged: Reports = unpack(&block)?.into_iter().collect();
        let last = merged.last_key_value().map(|(position, _)| position.clone());
        while let Some(entry) = reports.first_entry().filter(|e| Some(e.key()) <= last.as_ref()) {
            let (position, report) = entry.remove_entry();
            merged.entry(position).or_insert(report);
        }
        put(draft, slot, merged);
    }
    put(draft, slot, reports);
    Ok(())
}

/// Drops a run's reports from a step on.
pub(super) fn rewind(draft: &mut Draft, slot: Slot, step: u64) -> Result<(), Error> {
    let mut later = keys::blocks(slot, step);
    let Some(first) = draft.take_first(&mut later)? else { return Ok(()) };
    while draft.take_first(&mut later)?.is_some() {}
    put(draft, slot, unpack(&first)?.into_iter().filter(|((at, _), _)| *at < step));
    Ok(())
}
