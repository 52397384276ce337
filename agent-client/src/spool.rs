//! Requests that wait on disk, under `$XDG_STATE_HOME/dacd`, for a daemon that does not answer.
//!
//! A spool file is a MessagePack [`Target`] followed by requests. Its owner locks it, so a file
//! that can be locked was left by a process that has ended.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufReader, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use dacd_daemon::Folder;
use dacd_protocol::{Endpoint, RequestId};
use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};

use crate::courier::Letter;

const EXTENSION: &str = "spool";

/// The daemon that a client talks to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Target {
    pub endpoint: Endpoint,
    /// The folder to serve if nobody else does.
    pub folder: Option<Folder>,
    /// The key file, for TCP.
    pub key: Option<PathBuf>,
    /// Runs the `dacd` command, if the folder is to be served by a process of its own.
    #[serde(skip)]
    pub program: Option<Vec<OsString>>,
}

pub(crate) struct Spool {
    target: Target,
    /// The file that this process writes to.
    own: Option<(PathBuf, File)>,
    /// Files of ended processes, whose requests this one is delivering.
    adopted: Vec<(PathBuf, File)>,
    has_complained: bool,
}

fn folder() -> io::Result<PathBuf> {
    let state = dirs::state_dir().or_else(dirs::data_local_dir);
    Ok(state.ok_or_else(|| io::Error::other("there is no home folder"))?.join("dacd"))
}

/// The spool files of ended processes, locked, and read up to their first request.
fn abandoned(
    wanted: impl Fn(&Target) -> bool,
) -> impl Iterator<Item = (PathBuf, Target, BufReader<File>)> {
    let entries = folder().and_then(fs::read_dir).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter_map(move |path| {
        path.extension().filter(|extension| *extension == EXTENSION)?;
        let mut reader = BufReader::new(File::options().read(true).write(true).open(&path).ok()?);
        let target = rmp_serde::from_read(&mut reader).ok().filter(&wanted)?;
        reader.get_ref().try_lock().ok()?;
        Some((path, target, reader))
    })
}

impl Spool {
    pub fn new(target: Target) -> Self {
        Self { target, own: None, adopted: Vec::new(), has_complained: false }
    }

    /// The daemons for which ended processes left requests.
    pub fn abandoned_targets() -> Vec<Target> {
        let mut targets: Vec<Target> = abandoned(|_| true).map(|(_, target, _)| target).collect();
        // A folder that is gone must not be made anew; one that is there can be served.
        for target in &mut targets {
            target.folder.take_if(|folder| !Folder::exists(folder.path()));
        }
        targets.sort_by_key(|target| (target.endpoint.to_string(), target.folder.is_none()));
        targets.dedup_by(|a, b| a.endpoint == b.endpoint);
        targets
    }

    /// Takes on what ended processes left for the same daemon.
    pub fn adopt(&mut self) -> Vec<Letter> {
        let mut letters = Vec::new();
        let endpoint = &self.target.endpoint;
        for (path, _, mut reader) in abandoned(|target| target.endpoint == *endpoint) {
            // The last request is cut short if its process was killed while writing it.
            while let Ok((id, bytes)) = rmp_serde::from_read::<_, (RequestId, ByteBuf)>(&mut reader)
            {
                letters.push(Letter::new(id, bytes.into_vec(), false));
            }
            self.adopted.push((path, reader.into_inner()));
        }
        letters
    }

    /// Keeps a request. If the disk refuses, training still goes on, with the request in memory.
    pub fn append(&mut self, letter: &Letter) {
        if let Err(error) = self.write(letter)
            && !std::mem::replace(&mut self.has_complained, true)
        {
            tracing::warn!(
                "reports cannot be kept on disk ({error}); they are lost if this process ends first"
            );
        }
    }

    fn write(&mut self, letter: &Letter) -> io::Result<()> {
        let file = match &mut self.own {
            Some((_, file)) => file,
            own => &mut own.insert(create(&self.target, &letter.id)?).1,
        };
        file.write_all(
            &rmp_serde::to_vec(&(&letter.id, Bytes::new(&letter.bytes)))
                .map_err(io::Error::other)?,
        )?;
        if letter.is_ending { file.sync_data() } else { Ok(()) }
    }

    /// Deletes the files, once all that is in them has been answered.
    pub fn clear(&mut self) {
        for (path, _lock) in self.adopted.drain(..).chain(self.own.take()) {
            // A file that stays is delivered again, which has no second effect.
            drop(fs::remove_file(path));
        }
    }
}

impl Drop for Spool {
    /// Closing the files would not unlock them while a forked child has them open too.
    fn drop(&mut self) {
        self.adopted.iter().chain(&self.own).for_each(|(_, file)| drop(file.unlock()));
    }
}

/// A new spool file, named after its first request. It gets that name only once it is locked, so that nobody adopts it.
fn create(target: &Target, first: &RequestId) -> io::Result<(PathBuf, File)> {
    let folder = folder()?;
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
    draft.as_file().try_lock()?;
    draft.write_all(&rmp_serde::to_vec_named(target).map_err(io::Error::other)?)?;
    let path = folder.join(first.as_str()).with_extension(EXTENSION);
    let file = draft.persist(&path)?;
    File::open(folder)?.sync_all()?;
    Ok((path, file))
}
