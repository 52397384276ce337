//! The history on disk.

mod blocks;
mod disk;
mod journal;
mod keys;

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use dacd_protocol::RequestId;
use dacd_study::{RunId, RunState};
use itertools::{EitherOrBoth, Itertools};
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

pub(crate) use self::disk::sync_path;
use self::disk::{Disk, Draft};
use self::journal::Journal;
use self::keys::Shelf;
use crate::engine::{Archive, Exchanges, Record, Write};
use crate::{Error, at, internal};

/// The version of everything that is stored, backups included. It is kept beside the database, so
/// that a store from a newer dacd is refused without being opened.
pub(crate) const FORMAT: u32 = 1;
/// The database's place in a data folder.
pub(crate) const HISTORY: &str = "history";
/// How the name of a database that a restore has moved aside begins.
pub(crate) const REPLACED: &str = "replaced-";
/// Bytes of a deleted study that one commit clears away.
const SWEEP_BYTES: usize = 256 << 10;

/// A report as it is stored: its step, its request, and its exchange in MessagePack.
pub(crate) type Stored = ((u64, RequestId), ByteBuf);

#[derive(Debug)]
pub(crate) struct Store {
    disk: Disk,
    /// Held while the database changes and while it is read, so that no reader sees half a commit.
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    commits: u64,
    shelves: BTreeMap<String, Shelf>,
    /// Those of deleted studies, which are still to be cleared.
    garbage: Vec<Shelf>,
    journal: Journal,
}

/// A study in the store. It goes on meaning that one if another takes its name.
#[derive(Debug, Clone)]
pub(crate) struct Shelved {
    pub name: String,
    shelf: Shelf,
}

impl Store {
    /// Opens the store in a folder whose lock the caller holds.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        mark_format(folder)?;
        let is_aside = |entry: fs::DirEntry| {
            entry.file_name().as_encoded_bytes().starts_with(REPLACED.as_bytes())
        };
        if !folder.join(HISTORY).exists()
            && fs::read_dir(folder).map_err(at(folder))?.flatten().any(is_aside)
        {
            let cause = "a restore was cut short, and left no history; run it again";
            return Err(at(folder)(io::Error::other(cause)));
        }
        Self::open_at(&folder.join(HISTORY))
    }

    /// Opens a database in a place of its own.
    pub fn open_at(path: &Path) -> Result<Self, Error> {
        let disk = Disk::open(path)?;
        let shelves_under = |prefix| {
            let read = |entry: disk::Entry| entry.and_then(|(_, value)| decode(&value));
            disk.range(keys::under(prefix)).map(read).collect::<Result<Vec<(String, Shelf)>, _>>()
        };
        let state = State {
            commits: disk.commits()?,
            shelves: shelves_under(keys::NAMES)?.into_iter().collect(),
            garbage: shelves_under(keys::GARBAGE)?.into_iter().map(|(_, shelf)| shelf).collect(),
            journal: Journal::read(&disk)?,
        };
        Ok(Self { disk, state: state.into() })
    }

    fn state(&self) -> Result<MutexGuard<'_, State>, Error> {
        self.state.lock().map_err(internal)
    }

    /// The bytes that it takes on the disk.
    pub fn bytes(&self) -> u64 {
        self.disk.bytes()
    }

    /// Reads all of it, and says whether it is just what was written.
    pub fn audit(&self) -> Result<bool, Error> {
        self.disk.audit()
    }

    pub fn studies(&self) -> Result<Vec<Shelved>, Error> {
        let shelved = |(name, &shelf): (&String, _)| Shelved { name: name.clone(), shelf };
        Ok(self.state()?.shelves.iter().map(shelved).collect())
    }

    fn state_with(&self, study: &Shelved) -> Result<MutexGuard<'_, State>, Error> {
        let (state, Shelved { name, shelf }) = (self.state()?, study);
        let deleted = || Error::Gone(name.clone());
        (state.shelves.get(name) == Some(shelf)).then_some(state).ok_or_else(deleted)
    }

    /// A study's records at one moment, in MessagePack.
    pub fn records(&self, study: &Shelved) -> Result<Vec<Vec<u8>>, Error> {
        let _state = self.state_with(study)?;
        self.disk.range(study.shelf.records()).map_ok(|(_, record)| record).collect()
    }

    /// A run's reports at one moment, in order.
    pub fn reports(
        &self,
        study: &Shelved,
        run: RunId,
    ) -> Result<impl Iterator<Item = Result<Stored, Error>> + use<>, Error> {
        let (state, slot) = (self.state_with(study)?, (study.shelf, run));
        let blocks: Vec<_> = self.disk.range(keys::blocks(slot, 0)).try_collect()?;
        let packed = blocks.into_iter().map(|(_, block)| blocks::unpack(&block)).flatten_ok();
        let both = packed.merge_join_by(state.journal.loose(slot), |packed, loose| {
            packed.as_ref().map_or(std::cmp::Ordering::Less, |packed| packed.0.cmp(&loose.0))
        });
        Ok(both.map(|report| match report {
            EitherOrBoth::Left(packed) | EitherOrBoth::Both(packed, _) => packed,
            EitherOrBoth::Right(loose) => Ok(loose),
        }))
    }

    /// Whether commits with no writes would still have something to do.
    pub fn has_garbage(&self) -> bool {
        self.state().is_ok_and(|state| !state.garbage.is_empty())
    }

    /// Makes writes durable, all or none of them. After an error it must not be written to again.
    pub fn commit(&self, writes: impl IntoIterator<Item = Write>) -> Result<(), Error> {
        let (mut state, mut draft) = (self.state()?, self.disk.draft());
        state.commits += 1;
        let commit = state.commits;
        for (index, write) in (0..).zip(writes) {
            state.write(write, Shelf(commit, index), &mut draft)?;
        }
        state.journal.finish(commit, &mut draft)?;
        state.sweep(&mut draft)?;
        draft.apply(commit)?;
        drop(state);
        self.disk.sync(commit)
    }
}

impl State {
    /// `spare` is a shelf for a new study.
    fn write(&mut self, write: Write, spare: Shelf, draft: &mut Draft) -> Result<(), Error> {
        let commit = self.commits;
        let mut shelf_of = |name: String| {
            *self.shelves.entry(name).or_insert_with_key(|name| {
                draft.put(keys::name(name), encode(&(name, spare)));
                spare
            })
        };
        match write {
            Write::Record(name, record) => {
                let shelf = shelf_of(name);
                draft.put(shelf.record(record.place()), encode(&record));
                if let Record::Run(run, _) = record
                    && run.state != RunState::Running
                {
                    self.journal.ripen((shelf, run.id));
                }
            }
            Write::Exchange(name, run, request, exchange) => {
                let (slot, position) = ((shelf_of(name), run), (exchange.report.step, request));
                self.journal.add(commit, slot, position, encode(&exchange));
            }
            Write::Rewind(name, run, step) => {
                let slot = (shelf_of(name), run);
                self.journal.rewind(commit, slot, step);
                blocks::rewind(draft, slot, step)?;
            }
            Write::Delete(name) => {
                let Some(shelf) = self.shelves.remove(&name) else { return Ok(()) };
                draft.remove(keys::name(&name));
                draft.put(shelf.garbage(), encode(&(name, shelf)));
                self.journal.clear(commit, shelf);
                self.garbage.push(shelf);
            }
        }
        Ok(())
    }

    /// Clears a little of what deleted studies left.
    fn sweep(&mut self, draft: &mut Draft) -> Result<(), Error> {
        let Some(&shelf) = self.garbage.last() else { return Ok(()) };
        let (mut left, mut bytes) = (shelf.all(), 0);
        while bytes < SWEEP_BYTES {
            let Some(value) = draft.take_first(&mut left)? else {
                draft.remove(shelf.garbage());
                self.garbage.pop();
                break;
            };
            bytes += value.len();
        }
        Ok(())
    }
}

impl Archive for Store {
    fn exchanges(&self, study: &str, run: RunId, from: usize) -> Exchanges {
        let read = || {
            let shelf = self.state()?.shelves.get(study).copied();
            let shelf = shelf.ok_or_else(|| Error::Gone(study.into()))?;
            self.reports(&Shelved { name: study.into(), shelf }, run)
        };
        let reports = std::iter::once(read()).flatten_ok().map(Result::flatten);
        let wanted = reports.enumerate().filter(move |(at, report)| *at >= from || report.is_err());
        Box::new(wanted.map(|(_, report)| {
            report.and_then(|(_, exchange)| decode(&exchange)).map_err(|error| error.to_string())
        }))
    }
}

fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("records are plain data")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    rmp_serde::from_slice(bytes)
        .map_err(|error| Error::Store(format!("a record is damaged: {error}")))
}

/// Refuses what was stored in another format than this one.
pub(crate) fn check_format(what: &Path, found: &str) -> Result<(), Error> {
    if found.trim() == FORMAT.to_string() {
        return Ok(());
    }
    Err(Error::Store(format!(
        "{} has format {:?}, and this dacd reads format {FORMAT}; upgrade dacd",
        what.display(),
        found.trim()
    )))
}

/// Whether a data folder has a format yet. It only reads.
pub(crate) fn has_format(folder: &Path) -> Result<bool, Error> {
    let path = folder.join("format");
    match fs::read_to_string(&path) {
        Ok(found) => check_format(folder, &found).map(|()| true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(at(&path)(error)),
    }
}

pub(crate) fn mark_format(folder: &Path) -> Result<(), Error> {
    if has_format(folder)? {
        return Ok(());
    }
    crate::folder::write_new(&folder.join("format"), format!("{FORMAT}\n").as_bytes())
}

#[cfg(test)]
mod tests;
