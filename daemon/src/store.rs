//! The history on disk, in sled.
//!
//! | Key | Value |
//! |---|---|
//! | `r`, study, 0, kind, id | a [`Record`]: the study (kind 0), then its policies (1), then its runs (2) |
//! | `x`, study, 0, run, step, request id, its length | an [`Exchange`] |
//!
//! Numbers are big-endian, so keys sort as the engine reads them. Values are MessagePack, cut into
//! chunks whose four-byte index ends the key.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::Path;
use std::time::{Duration, Instant};

use dacd_study::RunId;
use serde::de::DeserializeOwned;

use crate::engine::{Archive, Exchanges, Record, Write};
use crate::folder::create_private;
use crate::{Error, at};

/// The version of everything that is stored. It is kept beside the database, so that a store from
/// a newer dacd is refused without being opened.
const FORMAT: u32 = 1;
/// sled puts large pages into separate files that syncing the database does not cover.
const CHUNK_BYTES: usize = 4096;
/// Records are read once, at start-up, so the cache serves only writing and recent reports.
const CACHE_BYTES: u64 = 32 << 20;
/// sled's own lock outlives a closed database until its background threads let go.
const REOPEN_PATIENCE: Duration = Duration::from_secs(5);

impl From<sled::Error> for Error {
    fn from(error: sled::Error) -> Self {
        Self::Store(error.to_string())
    }
}

#[derive(Debug)]
pub(crate) struct Store {
    db: sled::Db,
    /// sled's data file, opened a second time in order to sync it.
    file: File,
}

impl Store {
    /// Opens the store in a folder whose lock the caller holds.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        check_format(folder)?;
        let path = folder.join("history");
        let is_new = !path.exists();
        create_private(&path)?;
        // A kill during a snapshot leaves a file on which sled's next start would fail.
        for entry in fs::read_dir(&path).into_iter().flatten().flatten() {
            if entry.path().extension().is_some_and(|extension| extension == "generating") {
                fs::remove_file(entry.path()).map_err(at(&entry.path()))?;
            }
        }
        let config =
            sled::Config::new().path(&path).cache_capacity(CACHE_BYTES).flush_every_ms(None);
        let began = Instant::now();
        let db = loop {
            match config.open() {
                Err(sled::Error::Io(error))
                    if error.to_string().contains("could not acquire lock")
                        && began.elapsed() < REOPEN_PATIENCE =>
                {
                    std::thread::sleep(Duration::from_millis(10));
                }
                result => break result?,
            }
        };
        if is_new {
            for created in [&path.join("conf"), &path, folder] {
                File::open(created).and_then(|file| file.sync_all()).map_err(at(created))?;
            }
        }
        Ok(Self { db, file: File::open(path.join("db")).map_err(at(&path))? })
    }

    /// Every record, with its study's name.
    pub fn records(&self) -> Result<Vec<(String, Record)>, Error> {
        let named = |entry: Result<(Vec<u8>, Record), Error>| {
            let (key, record) = entry?;
            let name = key[1..].split(|&byte| byte == 0).next().unwrap_or_default();
            Ok((String::from_utf8_lossy(name).into_owned(), record))
        };
        self.scan(b"r").map(named).collect()
    }

    /// Makes writes durable, all or none of them.
    pub fn commit(&self, writes: Vec<Write>) -> Result<(), Error> {
        let (mut values, mut batch) = (BTreeMap::<Vec<u8>, _>::new(), sled::Batch::default());
        for write in writes {
            match &write {
                Write::Record(study, record) => {
                    let (kind, id) = record.place();
                    let key =
                        [b"r", study.as_bytes(), &[0, kind], &(id as u64).to_be_bytes()].concat();
                    values.insert(key, encode(record));
                }
                Write::Rewind(study, run, step) => {
                    let from = [&exchanges_of(study, *run), &step.to_be_bytes()[..]].concat();
                    let dropped = from..exchanges_of(study, RunId(run.0 + 1));
                    values.retain(|key, _| !dropped.contains(key));
                    for key in self.db.range(dropped).keys() {
                        batch.remove(key?);
                    }
                }
                Write::Exchange(study, run, request, exchange) => {
                    let (step, request) =
                        (exchange.report.step.to_be_bytes(), request.as_str().as_bytes());
                    let key =
                        [&exchanges_of(study, *run), &step[..], request, &[request.len() as u8]]
                            .concat();
                    if !self.db.contains_key(chunk_key(&key, 0))? {
                        values.entry(key).or_insert_with(|| encode(exchange));
                    }
                }
            }
        }
        for (key, value) in values {
            let mut index = 0;
            for chunk in value.chunks(CHUNK_BYTES) {
                batch.insert(chunk_key(&key, index), chunk);
                index += 1;
            }
            // The value it replaces may have been longer.
            while self.db.contains_key(chunk_key(&key, index))? {
                batch.remove(chunk_key(&key, index));
                index += 1;
            }
        }
        self.db.apply_batch(batch)?;
        // sled's flush only starts the write-back, which would not survive a power cut.
        self.db.flush()?;
        self.file.sync_data().map_err(|error| Error::Store(error.to_string()))
    }

    /// The values under a prefix, with their chunks joined.
    fn scan<T: DeserializeOwned>(
        &self,
        prefix: &[u8],
    ) -> impl Iterator<Item = Result<(Vec<u8>, T), Error>> + use<T> {
        let mut chunks = self.db.scan_prefix(prefix).peekable();
        let continues = |chunk: &sled::Result<(sled::IVec, sled::IVec)>| !matches!(chunk, Ok((key, _)) if key.ends_with(&[0; 4]));
        std::iter::from_fn(move || {
            let first = chunks.next()?;
            let read = || {
                let (key, bytes) = first?;
                let mut bytes = bytes.to_vec();
                while let Some(chunk) = chunks.next_if(continues) {
                    bytes.extend_from_slice(&chunk?.1);
                }
                let value = rmp_serde::from_slice(&bytes);
                Ok((
                    key.to_vec(),
                    value.map_err(|error| Error::Store(format!("a record is damaged: {error}")))?,
                ))
            };
            Some(read())
        })
    }
}

impl Archive for Store {
    fn exchanges(&self, study: &str, run: RunId) -> Exchanges<'_> {
        let entries = self.scan(&exchanges_of(study, run));
        Box::new(
            entries.map(|entry| entry.map(|(_, exchange)| exchange).map_err(|e| e.to_string())),
        )
    }
}

fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("records are plain data")
}

fn exchanges_of(study: &str, run: RunId) -> Vec<u8> {
    [b"x", study.as_bytes(), &[0], &(run.0 as u64).to_be_bytes()].concat()
}

fn chunk_key(key: &[u8], index: u32) -> Vec<u8> {
    [key, &index.to_be_bytes()].concat()
}

fn check_format(folder: &Path) -> Result<(), Error> {
    let path = folder.join("format");
    match fs::read_to_string(&path) {
        Ok(found) if found.trim() == FORMAT.to_string() => Ok(()),
        Ok(found) => Err(Error::Store(format!(
            "{} has format {:?}, and this dacd reads format {FORMAT}; upgrade dacd",
            folder.display(),
            found.trim()
        ))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let draft = folder.join("format.new");
            let mut file = File::create(&draft).map_err(at(&draft))?;
            writeln!(file, "{FORMAT}").and_then(|()| file.sync_all()).map_err(at(&draft))?;
            fs::rename(&draft, &path).map_err(at(&path))
        }
        Err(error) => Err(at(&path)(error)),
    }
}
