//! Writing a command's result to standard output.

use std::io::{ErrorKind, Write};

use anyhow::Result;
use serde::Serialize;

use crate::cli::Common;

impl Common {
    /// Prints a result as JSON, or as the text made from it.
    pub fn print<T: Serialize>(&self, result: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        let text = if self.json { serde_json::to_string_pretty(result)? } else { text(result) };
        emit(format!("{}\n", text.trim_end()).as_bytes())
    }
}

/// Writes to standard output. A reader that has had enough, such as `head`, is no error.
pub fn emit(bytes: &[u8]) -> Result<()> {
    match std::io::stdout().lock().write_all(bytes) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
