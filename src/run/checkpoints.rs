//! The folder in which the members of a study's population exchange checkpoints.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use dacd_client::{Checkpoint, Run};

/// One study's checkpoints. The folder is made only once one is saved.
pub struct Checkpoints {
    folder: PathBuf,
    /// The option that chooses another folder.
    option: &'static str,
}

/// What a member has to do before it trains on.
#[derive(Debug)]
pub enum Handover {
    /// Save its state here.
    Save(PathBuf),
    /// Load another member's from here.
    Load(PathBuf),
}

/// The folder does not serve, through no fault of any run's configuration.
#[derive(Debug, thiserror::Error)]
#[error("{0}; give all workers a folder that they share and can write to, with {1}")]
pub struct Unusable(pub String, pub &'static str);

impl Checkpoints {
    pub fn new(folder: PathBuf, option: &'static str) -> Self {
        Self { folder, option }
    }

    pub fn handover(&self, run: &Run) -> Result<Option<Handover>> {
        let Some(checkpoint) = run.checkpoint() else { return Ok(None) };
        let (name, folder) = (checkpoint.name(), &self.folder);
        ensure!(
            Path::new(name).file_name().is_some_and(|file| file == name),
            "the daemon named a checkpoint {name:?}, which is no file name"
        );
        let path = folder.join(name);
        Ok(match checkpoint {
            Checkpoint::Save(_) => {
                let cannot =
                    || Unusable(format!("cannot create {}", folder.display()), self.option);
                fs::create_dir_all(folder).with_context(cannot)?;
                Some(Handover::Save(path))
            }
            Checkpoint::Load(_) => {
                let missing =
                    format!("another member's checkpoint {} is not there", path.display());
                ensure!(path.exists(), Unusable(missing, self.option));
                Some(Handover::Load(path))
            }
        })
    }

    /// Removes them all, once the study is over. Another worker may be doing the same.
    pub fn clear(&self) {
        if let Err(error) = fs::remove_dir_all(&self.folder)
            && error.kind() != std::io::ErrorKind::NotFound
        {
            tracing::warn!("cannot remove the checkpoints in {}: {error}", self.folder.display());
        }
    }
}
