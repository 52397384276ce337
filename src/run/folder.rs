//! A run's own folder: its log, its live values, and whatever its program keeps there.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use dacd_client::Run;
use serde_json::json;

use super::Handover;

const LOG: &str = "output.log";
const VALUES: &str = "values.json";
/// Says which run the folder belongs to, for as long as that run may come back.
const CLAIM: &str = ".unfinished";

fn cannot_write(path: &Path) -> impl FnOnce() -> String {
    move || format!("cannot write {}; --out chooses another folder", path.display())
}

/// Creates the folder that holds a study's runs. Its path is absolute, since programs change
/// their directory.
pub fn for_study(root: &Path, name: &str) -> Result<PathBuf> {
    let path = root.join(dacd_study::file_name(name));
    fs::create_dir_all(&path).and_then(|()| path.canonicalize()).with_context(cannot_write(&path))
}

pub struct RunFolder {
    path: PathBuf,
    log: File,
}

impl RunFolder {
    /// Opens the folder as the run left it, or else a new one.
    pub fn open(study: &Path, run: &Run) -> Result<Self> {
        let path = study.join(run.id().to_string());
        let claim = json!({ "seed": run.seed(), "config": run.config() }).to_string();
        let open = || {
            // Another history may have a study of this name, whose checkpoints must not be loaded.
            if path.exists() && !fs::read_to_string(path.join(CLAIM)).is_ok_and(|old| old == claim)
            {
                let mut names = (1_u64..).map(|count| path.with_extension(format!("old{count}")));
                fs::rename(&path, names.find(|name| !name.exists()).unwrap_or_default())?;
            }
            fs::create_dir_all(&path)?;
            fs::write(path.join(CLAIM), &claim)?;
            File::options().create(true).append(true).open(path.join(LOG))
        };
        let log = open().with_context(cannot_write(&path))?;
        Ok(Self { path, log })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn log_path(&self) -> PathBuf {
        self.path.join(LOG)
    }

    pub fn values_path(&self) -> PathBuf {
        self.path.join(VALUES)
    }

    pub fn log(&mut self, bytes: &[u8]) -> Result<()> {
        self.log.write_all(bytes).with_context(cannot_write(&self.path))
    }

    /// Logs the command line, ready to paste.
    pub fn log_start(&mut self, command: &Command) -> Result<()> {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let quoter = shlex::bytes::Quoter::new().allow_nul(true);
        let line = quoter.join(words.map(|word| word.as_encoded_bytes()))?;
        self.log(&[b"$ ", &line[..], b"\n"].concat())
    }

    /// Replaces the live values in one step, so that a reader never sees half of them.
    pub fn publish(&self, run: &Run, reports: u64, handover: Option<&Handover>) -> Result<()> {
        let [save, load] = match handover {
            Some(Handover::Save(path)) => [Some(path), None],
            Some(Handover::Load(path)) => [None, Some(path)],
            None => [None, None],
        }
        .map(serde_json::to_value);
        let values = json!({
            "reports": reports,
            "config": run.config(),
            "stop": run.should_stop(),
            "member": run.is_member(),
            "save": save.with_context(cannot_write(&self.path))?,
            "load": load.with_context(cannot_write(&self.path))?,
        });
        let draft = self.path.join(".values.json");
        fs::write(&draft, format!("{values}\n"))
            .and_then(|()| fs::rename(&draft, self.values_path()))
            .with_context(cannot_write(&self.path))
    }

    /// Notes that the run has its result. Its program may have cleared the folder itself.
    pub fn close(&self) {
        fs::remove_file(self.path.join(CLAIM)).ok();
    }
}
