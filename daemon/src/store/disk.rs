//! sled, with the precautions that make it durable: values in chunks, and a real sync. sled passes
//! over damage in its log without a word, so a count of commits and a checksum are kept as well.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::ops::{Range, RangeBounds};
use std::os::unix::fs::FileExt;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use twox_hash::XxHash64;

use crate::folder::create_private;
use crate::{Error, at, internal};

/// sled puts large pages into separate files that syncing the database does not cover.
const CHUNK_BYTES: usize = 4096;
/// Records are read once, at start-up, so the cache serves only writing and recent reports.
const CACHE_BYTES: u64 = 16 << 20;
/// sled's own lock outlives a closed database until its background threads let go.
const REOPEN_PATIENCE: Duration = Duration::from_secs(5);
/// Chunks that an audit reads at a time, while commits wait.
const AUDIT_CHUNKS: usize = 256;
/// The key of the checksum and the number of commits, and the file that repeats the latter.
const COMMITS: &[u8] = b"#";
const RECEIPT: &str = "acknowledged";

pub(super) type Key = Vec<u8>;
pub(super) type Entry = Result<(Key, Vec<u8>), Error>;

type Chunk = sled::Result<(sled::IVec, sled::IVec)>;

impl From<sled::Error> for Error {
    fn from(error: sled::Error) -> Self {
        Self::Store(error.to_string())
    }
}

/// No key may begin with another, since a chunk's four-byte index is put after it.
#[derive(Debug)]
pub(super) struct Disk {
    db: sled::Db,
    /// sled's data file, opened a second time in order to sync it.
    file: File,
    receipt: File,
    sums: Mutex<Sums>,
    /// Held by the audit that is under way.
    auditor: Mutex<()>,
}

/// Checksums: the exclusive or of the hashes of chunks, which each change can keep up to date.
#[derive(Debug, Default)]
struct Sums {
    /// Of all that should be there.
    all: u64,
    /// During an audit, the key it has reached, and the sum of what is really there before that.
    audit: Option<(Key, u64)>,
}

impl Sums {
    /// Notes that a chunk has come or gone.
    fn toggle(&mut self, key: &[u8], chunk: &[u8]) {
        let hash = hash(key, chunk);
        self.all ^= hash;
        if let Some((_, seen)) = self.audit.as_mut().filter(|(reached, _)| key < &reached[..]) {
            *seen ^= hash;
        }
    }
}

fn hash(key: &[u8], chunk: &[u8]) -> u64 {
    XxHash64::oneshot(XxHash64::oneshot(0, key), chunk)
}

/// Changes that have not been made yet, and the disk as it would be with them.
pub(super) struct Draft<'a> {
    disk: &'a Disk,
    values: BTreeMap<Key, Option<Vec<u8>>>,
}

impl Disk {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let is_new = !path.join(RECEIPT).exists();
        create_private(path)?;
        // A kill during a snapshot leaves a file on which sled's next start would fail.
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            if entry.path().extension().is_some_and(|extension| extension == "generating") {
                fs::remove_file(entry.path()).map_err(at(&entry.path()))?;
            }
        }
        let config =
            sled::Config::new().path(path).cache_capacity(CACHE_BYTES).flush_every_ms(None);
        let began = Instant::now();
        let db = loop {
            // Some damage makes it panic.
            let opened = std::panic::catch_unwind(AssertUnwindSafe(|| config.open()));
            match opened.map_err(|_| Error::Store("it is damaged; restore a backup".into()))? {
                Err(sled::Error::Io(error))
                    if error.to_string().contains("could not acquire lock")
                        && began.elapsed() < REOPEN_PATIENCE =>
                {
                    std::thread::sleep(Duration::from_millis(10));
                }
                result => break result?,
            }
        };
        let receipt = path.join(RECEIPT);
        let all = db.get(chunk_key(COMMITS, 0))?.and_then(|bytes| bytes.first_chunk().copied());
        let disk = Self {
            sums: Sums { all: all.map_or(0, u64::from_be_bytes), audit: None }.into(),
            auditor: Mutex::default(),
            db,
            file: File::open(path.join("db")).map_err(at(path))?,
            receipt: (File::options().create(true).truncate(false).write(true).open(&receipt))
                .map_err(at(&receipt))?,
        };
        if is_new {
            [&path.join("conf"), path].into_iter().chain(path.parent()).try_for_each(sync_path)?;
        }
        // This finds a loss at the log's end. One further back takes an audit.
        let (acknowledged, found) =
            (number(&fs::read(&receipt).map_err(at(&receipt))?), disk.commits()?);
        if found < acknowledged {
            return Err(Error::Store(format!(
                "it is damaged, and holds {found} of {acknowledged} acknowledged commits; restore a \
                 backup, or delete history/{RECEIPT} to go on with what is left"
            )));
        }
        Ok(disk)
    }

    /// How many commits there have been.
    pub fn commits(&self) -> Result<u64, Error> {
        Ok(self.db.get(chunk_key(COMMITS, 0))?.map_or(0, |bytes| number(&bytes)))
    }

    /// sled trims a part of its cache only at every 64th use, and a scan uses each page once, so
    /// one alone would bring the whole history into memory. Looking each chunk up again counts.
    fn chunks<R: RangeBounds<Key>>(&self, keys: R) -> impl Iterator<Item = Chunk> + use<R> {
        let db = self.db.clone();
        self.db
            .range(keys)
            .map(move |chunk| chunk.and_then(|chunk| db.contains_key(&chunk.0).map(|_| chunk)))
    }

    /// The values in a range of keys, with their chunks joined.
    pub fn range(&self, keys: Range<Key>) -> impl Iterator<Item = Entry> + use<> {
        let mut chunks = self.chunks(keys).peekable();
        let continues = |chunk: &Chunk| !matches!(chunk, Ok((key, _)) if key.ends_with(&[0; 4]));
        std::iter::from_fn(move || {
            let first = chunks.next()?;
            let read = || {
                let (key, bytes) = first?;
                let mut bytes = bytes.to_vec();
                while let Some(chunk) = chunks.next_if(continues) {
                    bytes.extend_from_slice(&chunk?.1);
                }
                Ok((key[..key.len().saturating_sub(4)].to_vec(), bytes))
            };
            Some(read())
        })
    }

    fn sums(&self) -> Result<MutexGuard<'_, Sums>, Error> {
        self.sums.lock().map_err(internal)
    }

    /// Reads everything, while commits go on, and says whether it is just what was written.
    pub fn audit(&self) -> Result<bool, Error> {
        let _turn = self.auditor.lock().map_err(internal)?;
        self.sums()?.audit = Some((chunk_key(COMMITS, 1), 0));
        loop {
            let mut sums = self.sums()?;
            let Some((mut reached, mut seen)) = sums.audit.take() else { return Ok(false) };
            let chunks =
                self.chunks(reached.clone()..).take(AUDIT_CHUNKS).collect::<Result<Vec<_>, _>>()?;
            for (key, chunk) in &chunks {
                (reached, seen) = ([key, &[0][..]].concat(), seen ^ hash(key, chunk));
            }
            if chunks.len() < AUDIT_CHUNKS {
                return Ok(seen == sums.all);
            }
            sums.audit = Some((reached, seen));
            drop(sums);
            // A lock that is taken again at once would starve the commits.
            std::thread::sleep(Duration::from_micros(100));
        }
    }

    pub fn draft(&self) -> Draft<'_> {
        Draft { disk: self, values: BTreeMap::new() }
    }

    /// Makes what has been applied, up to this commit, survive a power cut.
    pub fn sync(&self, commit: u64) -> Result<(), Error> {
        // sled's flush only starts the write-back.
        self.db.flush()?;
        // The receipt needs no sync of its own: if it lags, it only notices less.
        let synced = self.file.sync_data();
        let noted = synced.and_then(|()| self.receipt.write_all_at(&commit.to_be_bytes(), 0));
        noted.map_err(|error| Error::Store(error.to_string()))
    }

    /// The bytes that its data file takes on the disk.
    pub fn bytes(&self) -> u64 {
        use std::os::unix::fs::MetadataExt;
        self.file.metadata().map_or(0, |found| found.len().min(512 * found.blocks()))
    }
}

impl Draft<'_> {
    pub fn put(&mut self, key: Key, value: Vec<u8>) {
        self.values.insert(key, Some(value));
    }

    pub fn remove(&mut self, key: Key) {
        self.values.insert(key, None);
    }

    /// Removes the first value in a range, returns it, and moves the range's start past it.
    pub fn take_first(&mut self, keys: &mut Range<Key>) -> Result<Option<Vec<u8>>, Error> {
        let is_current =
            |entry: &Entry| !matches!(entry, Ok((key, _)) if self.values.contains_key(key));
        let stored = self.disk.range(keys.clone()).find(is_current).transpose()?;
        let mut drafted = self.values.range(keys.clone());
        let drafted = drafted.find_map(|(key, value)| Some((key.clone(), value.clone()?)));
        let Some((key, value)) = stored.into_iter().chain(drafted).min() else { return Ok(None) };
        keys.start = chunk_key(&key, u32::MAX);
        self.remove(key);
        Ok(Some(value))
    }

    /// Makes the changes, all or none of them, as the commit with this number.
    pub fn apply(self, commit: u64) -> Result<(), Error> {
        let (db, mut sums, mut batch) = (&self.disk.db, self.disk.sums()?, sled::Batch::default());
        for (key, value) in self.values {
            let mut chunks = value.iter().flat_map(|value| value.chunks(CHUNK_BYTES));
            for key in (0..).map(|index| chunk_key(&key, index)) {
                let (old, new) = (db.get(&key)?, chunks.next());
                old.as_deref().into_iter().chain(new).for_each(|chunk| sums.toggle(&key, chunk));
                match (old, new) {
                    (_, Some(chunk)) => batch.insert(key, chunk),
                    (Some(_), None) => batch.remove(key),
                    (None, None) => break,
                }
            }
        }
        batch
            .insert(chunk_key(COMMITS, 0), [sums.all, commit].map(u64::to_be_bytes).as_flattened());
        Ok(db.apply_batch(batch)?)
    }
}

fn chunk_key(key: &[u8], index: u32) -> Key {
    [key, &index.to_be_bytes()].concat()
}

/// The big-endian number that some bytes end with; 0 if they are too few.
pub(super) fn number(bytes: &[u8]) -> u64 {
    bytes.last_chunk().map_or(0, |bytes| u64::from_be_bytes(*bytes))
}

/// Makes a file, or a folder's list of files, survive a power cut.
pub(crate) fn sync_path(path: &Path) -> Result<(), Error> {
    File::open(path).and_then(|file| file.sync_all()).map_err(at(path))
}
