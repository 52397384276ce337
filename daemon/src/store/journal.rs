//! Reports on their way into blocks. A commit writes all of its reports as one page of a journal,
//! which is cheap however many runs they come from. They stay in memory until their run has a
//! block's worth or ends, and a page is dropped once all its reports are in blocks.

use std::collections::{BTreeSet, HashMap, VecDeque};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::blocks::{self, BLOCK_BYTES, Reports};
use super::disk::{Disk, Draft, number};
use super::keys::{self, Position, Shelf, Slot};
use super::{decode, encode};
use crate::Error;

/// Past this size, the oldest reports go into blocks however few their runs have. It bounds the
/// memory they take, and what a start has to read.
const MOST_BYTES: usize = 16 << 20;
/// What a page is taken to cost besides its bytes.
const PAGE_OVERHEAD: usize = 1024;

#[derive(Debug, Serialize, Deserialize)]
enum Note {
    Report(Slot, Position, ByteBuf),
    /// The run's earlier reports from this step on are no longer the journal's to keep.
    Forget(Slot, u64),
}

/// A run's reports that are in no block yet.
#[derive(Debug)]
struct Loose {
    /// The commit that wrote the first of them.
    since: u64,
    bytes: usize,
    reports: Reports,
}

#[derive(Debug, Default)]
pub(super) struct Journal {
    loose: HashMap<Slot, Loose>,
    /// The same runs, by their `since`.
    ages: BTreeSet<(u64, Slot)>,
    /// Those of them that are ready for a block.
    ripe: BTreeSet<(u64, Slot)>,
    /// The stored pages with their sizes, oldest first, and the sum of those.
    pages: VecDeque<(u64, usize)>,
    bytes: usize,
    /// The page that the commit under way will write.
    page: Vec<Note>,
}

impl Journal {
    pub fn read(disk: &Disk) -> Result<Self, Error> {
        let mut journal = Self::default();
        for entry in disk.range(keys::under(keys::JOURNAL)) {
            let (key, page) = entry?;
            journal.count_page(number(&key), &page);
            for note in decode::<Vec<Note>>(&page)? {
                journal.note(number(&key), note);
            }
            journal.page.clear();
        }
        Ok(journal)
    }

    fn count_page(&mut self, commit: u64, page: &[u8]) {
        self.pages.push_back((commit, page.len() + PAGE_OVERHEAD));
        self.bytes += page.len() + PAGE_OVERHEAD;
    }

    /// Acts on a note and adds it to the page. Returns the reports that it forgets.
    fn note(&mut self, commit: u64, note: Note) -> Reports {
        let mut forgotten = Reports::new();
        match &note {
            Note::Report(slot, position, report) => {
                let fresh = || Loose { since: commit, bytes: 0, reports: Reports::new() };
                let loose = self.loose.entry(*slot).or_insert_with(fresh);
                self.ages.insert((loose.since, *slot));
                loose.bytes += report.len();
                loose.reports.entry(position.clone()).or_insert_with(|| report.clone());
                if loose.bytes >= BLOCK_BYTES {
                    self.ripen(*slot);
                }
            }
            Note::Forget(slot, step) => {
                let Some(loose) = self.loose.get_mut(slot) else { return forgotten };
                forgotten = loose.reports.extract_if(.., |(at, _), _| at >= step).collect();
                if loose.reports.is_empty() {
                    self.ages.remove(&(loose.since, *slot));
                    self.ripe.remove(&(loose.since, *slot));
                    self.loose.remove(slot);
                }
            }
        }
        self.page.push(note);
        forgotten
    }

    pub fn add(&mut self, commit: u64, slot: Slot, position: Position, report: Vec<u8>) {
        self.note(commit, Note::Report(slot, position, report.into()));
    }

    /// Drops a run's loose reports from a step on.
    pub fn rewind(&mut self, commit: u64, slot: Slot, step: u64) {
        self.note(commit, Note::Forget(slot, step));
    }

    /// Drops all of a study's.
    pub fn clear(&mut self, commit: u64, shelf: Shelf) {
        let slots: Vec<_> = self.loose.keys().filter(|slot| slot.0 == shelf).copied().collect();
        slots.into_iter().for_each(|slot| self.rewind(commit, slot, 0));
    }

    /// Notes that a run's reports should go into a block soon.
    pub fn ripen(&mut self, slot: Slot) {
        self.ripe.extend(self.loose.get(&slot).map(|loose| (loose.since, slot)));
    }

    pub fn loose(&self, slot: Slot) -> Reports {
        self.loose.get(&slot).map(|loose| loose.reports.clone()).unwrap_or_default()
    }

    /// Whether the oldest page has no report that is still loose.
    fn can_drop_page(&self) -> bool {
        let is_spent = |page| self.ages.first().is_none_or(|&(since, _)| page < since);
        self.pages.front().is_some_and(|&(page, _)| is_spent(page))
    }

    /// Does some of what is due, and writes the commit's page. The work is in proportion to the
    /// page, so it keeps up with any load and holds no commit up for long.
    pub fn finish(&mut self, commit: u64, draft: &mut Draft) -> Result<(), Error> {
        let size = |note: &Note| if let Note::Report(.., report) = note { report.len() } else { 0 };
        let allowance = 2 * self.page.iter().map(size).sum::<usize>() + BLOCK_BYTES;
        let mut done = 0;
        while done < allowance {
            let is_crowded = self.bytes > MOST_BYTES && !self.can_drop_page();
            let oldest = self.ages.first().filter(|_| is_crowded);
            let Some(&(_, slot)) = oldest.or(self.ripe.first()) else { break };
            done += self.loose[&slot].bytes;
            blocks::add(draft, slot, self.note(commit, Note::Forget(slot, 0)))?;
        }
        let mut done = 0;
        while done < 2 * allowance
            && self.can_drop_page()
            && let Some((page, bytes)) = self.pages.pop_front()
        {
            draft.remove(keys::page(page));
            (self.bytes, done) = (self.bytes - bytes, done + bytes);
        }
        if !self.page.is_empty() {
            let page = encode(&std::mem::take(&mut self.page));
            self.count_page(commit, &page);
            draft.put(keys::page(commit), page);
        }
        Ok(())
    }
}
