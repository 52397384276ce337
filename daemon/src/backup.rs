//! Backups: writing a store out, checking what was written, and making a store from it.
//!
//! A dump is a stream of MessagePack [`Entry`] values. A backup file is the line `dacd backup`, with
//! the storage format, and then a dump in an LZ4 frame with checksums.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dacd_protocol::RequestId;
use dacd_study::{Exchange, RunId};
use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::engine::{Engine, Record, Time, Write};
use crate::store::{self, FORMAT, HISTORY, REPLACED, Shelved, Store, decode, sync_path};
use crate::{Error, Folder, at};

const HEADING: &str = "dacd backup ";
/// Writes in each commit of a restore.
const WRITES_AT_ONCE: usize = 2048;
/// After this many problems, more would tell nothing new.
const MOST_PROBLEMS: usize = 100;

#[derive(Debug, Serialize, Deserialize)]
enum Entry {
    /// The study that the following entries are of.
    Study(String),
    Record(ByteBuf),
    Report(RunId, RequestId, ByteBuf),
    /// What could not be read, or is missing.
    Problem(String),
    End,
}

/// What a history holds, and what is wrong with it.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize)]
pub struct Inventory {
    /// Its studies.
    pub studies: u64,
    /// Their runs.
    pub runs: u64,
    /// Their reports.
    pub reports: u64,
    /// Damage that a daemon could start with, in sentences. Any other is an error.
    pub problems: Vec<String>,
}

type Entries = Box<dyn Iterator<Item = Result<Entry, Error>> + Send>;

fn of_run(run: RunId, study: &str, cause: &str) -> String {
    format!("run {run} of {study:?}: {cause}")
}

/// A study's records as they were at one moment, and then its runs' reports as they are when read.
/// So a run that had ended has all of its reports.
fn entries_of(store: Arc<Store>, study: Shelved) -> Entries {
    let records = match store.records(&study) {
        Ok(records) => records,
        Err(error) => return Box::new(std::iter::once(Err(error))),
    };
    let is_run = |record: &&Vec<u8>| matches!(decode(record), Ok(Record::Run(..)));
    let (runs, name) = (records.iter().filter(is_run).count(), study.name.clone());
    let reports = (0..runs).map(RunId).flat_map(move |run| {
        let reports = itertools::Itertools::flatten_ok(std::iter::once(store.reports(&study, run)));
        let name = study.name.clone();
        reports.map(move |report| match report.flatten() {
            Ok(((_, request), exchange)) => Ok(Entry::Report(run, request, exchange)),
            Err(Error::Store(cause)) => Ok(Entry::Problem(of_run(run, &name, &cause))),
            Err(error) => Err(error),
        })
    });
    let records = records.into_iter().map(|record| Entry::Record(record.into()));
    Box::new([Entry::Study(name)].into_iter().chain(records).map(Ok).chain(reports))
}

/// A store's dump, made as it is read, while the store stays in use.
pub(crate) struct Dump {
    entries: Entries,
    unread: io::Cursor<Vec<u8>>,
}

impl Dump {
    pub fn of(store: Arc<Store>) -> Result<Self, Error> {
        let (studies, audited) = (store.studies()?.into_iter(), store.clone());
        let mismatch = || {
            Entry::Problem("the store's checksum is wrong, so some of what it held is lost".into())
        };
        let audit = std::iter::once_with(move || {
            audited.audit().map(|is_sound| (!is_sound).then(mismatch))
        });
        let entries = studies.flat_map(move |study| entries_of(store.clone(), study));
        Ok(Self {
            entries: Box::new(
                entries.chain(audit.filter_map(Result::transpose)).chain([Ok(Entry::End)]),
            ),
            unread: Default::default(),
        })
    }
}

impl Read for Dump {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.fill_buf()?.is_empty()
            && let Some(entry) = self.entries.next()
        {
            let bytes = rmp_serde::to_vec(&entry.map_err(io::Error::other)?);
            self.unread = io::Cursor::new(bytes.map_err(io::Error::other)?);
        }
        self.unread.read(buffer)
    }
}

/// Reads a whole dump, checks that a daemon could start from it, and hands on what is sound.
/// Were it generic, each caller's crate would compile the records' decoder again.
fn read(
    dump: &mut dyn Read,
    keep: &mut dyn FnMut(Write) -> Result<(), Error>,
) -> Result<Inventory, Error> {
    let (mut dump, mut found) = (BufReader::new(dump), Inventory::default());
    let (mut study, mut records, mut runs) = (String::new(), Vec::new(), 0);
    loop {
        let entry = rmp_serde::from_read(&mut dump).map_err(|error| {
            let cause =
                std::error::Error::source(&error).map_or(error.to_string(), |e| e.to_string());
            Error::Store(format!("it cannot be read to its end: {cause}"))
        })?;
        let problem = match entry {
            Entry::Study(name) => {
                (study, runs, found.studies) = (name, 0, found.studies + 1);
                continue;
            }
            Entry::Record(bytes) => {
                let record: Record = decode(&bytes).map_err(|error| error.of_study(&study))?;
                let is_run = u64::from(matches!(record, Record::Run(..)));
                (runs, found.runs) = (runs + is_run, found.runs + is_run);
                records.push((study.clone(), record.clone()));
                keep(Write::Record(study.clone(), record))?;
                continue;
            }
            Entry::Report(run, request, bytes) => match decode::<Exchange>(&bytes) {
                Ok(exchange) if (run.0 as u64) < runs => {
                    found.reports += 1;
                    keep(Write::Exchange(study.clone(), run, request, exchange))?;
                    continue;
                }
                Ok(_) => of_run(run, &study, "it has reports, but no record"),
                Err(error) => of_run(run, &study, &error.to_string()),
            },
            Entry::Problem(problem) => problem,
            Entry::End => break,
        };
        if found.problems.len() < MOST_PROBLEMS {
            found.problems.push(problem);
        }
    }
    // The last checksum comes after the last entry.
    io::copy(&mut dump, &mut io::sink()).map_err(|error| Error::Store(error.to_string()))?;
    Engine::restore(Time { wall: 0.0, steady: 0.0 }, records).map_err(Error::Store)?;
    Ok(found)
}

/// Checks a dump, as a client reads one from a daemon.
pub fn check(mut dump: impl Read) -> Result<Inventory, Error> {
    read(&mut dump, &mut |_| Ok(()))
}

/// Checks the history of a folder that no daemon holds.
pub fn check_folder(folder: &Folder) -> Result<Inventory, Error> {
    let _lock = folder.lock(false)?;
    look_at_copy(folder, |store| check(Dump::of(store.into())?))
}

/// Reads a copy of a locked folder's store, since opening a damaged database cuts it off at the damage.
fn look_at_copy<T>(
    folder: &Folder,
    look: impl FnOnce(Store) -> Result<T, Error>,
) -> Result<T, Error> {
    let history = folder.path().join(HISTORY);
    let copy =
        tempfile::TempDir::with_prefix_in("checking-", folder.path()).map_err(at(folder.path()))?;
    let copy_files = |from: &Path, to: &Path| {
        fs::create_dir_all(to)?;
        let mut files = fs::read_dir(from)?
            .filter(|file| !file.as_ref().is_ok_and(|file| file.path().is_dir()));
        files.try_for_each(|file| {
            file.and_then(|file| fs::copy(file.path(), to.join(file.file_name()))).map(drop)
        })
    };
    for part in ["", "blobs"] {
        copy_files(&history.join(part), &copy.path().join(part)).map_err(at(&history))?;
    }
    look(Store::open_at(copy.path())?)
}

/// Checks a backup file.
pub fn check_file(file: &Path) -> Result<Inventory, Error> {
    check(open(file)?).map_err(|error| error.of_backup(file))
}

fn open(path: &Path) -> Result<impl Read, Error> {
    let (mut file, mut line) = (BufReader::new(File::open(path).map_err(at(path))?), Vec::new());
    (&mut file).take(64).read_until(b'\n', &mut line).map_err(at(path))?;
    let format = line.strip_prefix(HEADING.as_bytes());
    let format = format.ok_or_else(|| at(path)(io::Error::other("it is no backup of dacd's")))?;
    store::check_format(path, &String::from_utf8_lossy(format))?;
    Ok(FrameDecoder::new(file))
}

/// Writes a dump to a file that only its owner can read. The file appears, or is replaced, only
/// once it has been read back and checked.
pub fn save(mut dump: impl Read, path: &Path) -> Result<Inventory, Error> {
    let path = &std::path::absolute(path).map_err(at(path))?;
    let folder = path.parent().unwrap_or(path);
    let mut draft = tempfile::NamedTempFile::new_in(folder).map_err(at(folder))?;
    let mut write = || {
        writeln!(draft, "{HEADING}{FORMAT}")?;
        let frame = FrameInfo::new().block_size(BlockSize::Max256KB).block_checksums(true);
        let mut encoder = FrameEncoder::with_frame_info(frame.content_checksum(true), &mut draft);
        io::copy(&mut dump, &mut encoder)?;
        encoder.finish()?.as_file().sync_all()
    };
    write().map_err(at(path))?;
    let found = check(open(draft.path())?)?;
    draft.persist(path).map_err(|error| at(path)(error.error))?;
    sync_path(folder).map(|()| found)
}

/// Makes a folder's history from a backup. One that has studies, or cannot be read, is moved aside
/// if it is to be `replace`d; the place is returned.
pub fn restore(
    file: &Path,
    folder: &Folder,
    replace: bool,
) -> Result<(Inventory, Option<PathBuf>), Error> {
    let (mut dump, _lock) = (open(file)?, folder.lock(false)?);
    let history = folder.path().join(HISTORY);
    let is_empty = || look_at_copy(folder, |store| store.studies()).is_ok_and(|s| s.is_empty());
    let is_kept = history.exists() && (replace || !is_empty());
    if is_kept && !replace {
        let cause = "it has a history already; restore into another folder, or add --replace to move that aside";
        return Err(at(folder.path())(io::Error::other(cause)));
    }
    let beside = |prefix| tempfile::TempDir::with_prefix_in(prefix, folder.path());
    let draft = beside("restoring-").map_err(at(folder.path()))?;
    let (store, mut writes) = (Store::open_at(draft.path())?, Vec::new());
    let mut keep = |write| {
        writes.push(write);
        if writes.len() < WRITES_AT_ONCE { Ok(()) } else { store.commit(writes.drain(..)) }
    };
    let found = read(&mut dump, &mut keep).map_err(|error| error.of_backup(file))?;
    store.commit(writes)?;
    drop(store);
    store::mark_format(folder.path())?;
    let mut aside = beside(REPLACED).map_err(at(folder.path()))?;
    if history.exists() {
        fs::rename(&history, aside.path()).map_err(at(&history))?;
        aside.disable_cleanup(is_kept);
    }
    fs::rename(draft.path(), &history).map_err(at(&history))?;
    sync_path(folder.path())?;
    Ok((found, is_kept.then(|| aside.path().into())))
}
