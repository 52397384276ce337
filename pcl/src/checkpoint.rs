//! Checkpoint files: a heading, then an LZ4 frame with checksums. That holds, in MessagePack, what
//! the run trains on and then its state.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Settings, Task};

/// Its number rises with every change to what is saved.
const HEADING: &[u8] = b"dacd checkpoint 1\n";

/// Whose random numbers a run draws after loading a checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Streams {
    /// Its own, so that copies of one run part ways, as the members of a population should.
    Own,
    /// The checkpoint's, so that it goes on exactly as the saved run would have.
    Saved,
}

impl Streams {
    pub(crate) fn settle<T>(self, own: &mut T, saved: T) {
        if self == Self::Saved {
            *own = saved;
        }
    }
}

/// Why a checkpoint could not be saved or loaded.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum CheckpointError {
    #[error("cannot write the checkpoint {0}: {1}")]
    Unwritable(PathBuf, io::Error),
    #[error("cannot read the checkpoint {0}: {1}")]
    Unreadable(PathBuf, io::Error),
    #[error("{0} is no checkpoint of this version of dacd's trainer")]
    Foreign(PathBuf),
    #[error("the checkpoint {0} is damaged: {1}")]
    Damaged(PathBuf, String),
    #[error("the checkpoint {path} does not fit: its {name} is {saved}, but this run's is {own}")]
    Mismatched { path: PathBuf, name: String, saved: String, own: String },
}

/// What two runs must share for one to go on from the other: the task, and the fixed settings.
pub(crate) type Kind = BTreeMap<String, String>;

pub(crate) fn kind(task: &Task, settings: &Settings) -> Kind {
    let fixed = Settings::names().iter().filter(|name| !Settings::is_dynamic(name));
    let fixed = fixed.filter_map(|&name| Some((name.into(), settings.get(name)?.to_string())));
    let world = task.map().map_or("the motor".into(), |map| format!("the maze {map}"));
    fixed.chain([(TASK.into(), world)]).collect()
}

const TASK: &str = "task";

/// The file appears, or is replaced, only once it is whole.
pub(crate) fn write(
    path: &Path,
    kind: &Kind,
    state: &impl Serialize,
) -> Result<(), CheckpointError> {
    let write = || -> io::Result<()> {
        let path = std::path::absolute(path)?;
        let mut draft = tempfile::Builder::new();
        // The workers that read it may be other users', so the umask decides, as for any file.
        let mut draft = draft
            .prefix(".draft-")
            .make_in(path.parent().unwrap_or(&path), |path| File::create_new(path))?;
        draft.write_all(HEADING)?;
        let frame = FrameInfo::new().block_size(BlockSize::Max256KB).block_checksums(true);
        let encoder = FrameEncoder::with_frame_info(frame.content_checksum(true), &mut draft);
        let mut writer = BufWriter::new(encoder);
        rmp_serde::encode::write(&mut writer, &(kind, state)).map_err(io::Error::other)?;
        writer
            .into_inner()
            .map_err(io::IntoInnerError::into_error)?
            .finish()?
            .as_file()
            .sync_all()?;
        Ok(draft.persist(&path).map(drop)?)
    };
    write().map_err(|error| CheckpointError::Unwritable(path.into(), error))
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path, own: &Kind) -> Result<T, CheckpointError> {
    let unreadable = |error| CheckpointError::Unreadable(path.into(), error);
    let damaged = |cause: &dyn ToString| CheckpointError::Damaged(path.into(), cause.to_string());
    let (mut file, mut bytes) = (BufReader::new(File::open(path).map_err(unreadable)?), Vec::new());
    (&mut file).take(HEADING.len() as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes != HEADING {
        return Err(CheckpointError::Foreign(path.into()));
    }
    bytes.clear();
    FrameDecoder::new(file).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
    let (saved, state): (Kind, T) =
        rmp_serde::from_slice(&bytes).map_err(|error| damaged(&error))?;
    // Another task has other defaults too, and is the better explanation.
    let mut names = [TASK].into_iter().chain(own.keys().map(String::as_str));
    let Some(name) = names.find(|&name| saved.get(name) != own.get(name)) else { return Ok(state) };
    let [saved, own] = [&saved, own].map(|kind| kind.get(name).cloned().unwrap_or_default());
    Err(CheckpointError::Mismatched { path: path.into(), name: name.into(), saved, own })
}
