//! Writing a command's result to standard output.

use std::io::{ErrorKind, Write};

use anyhow::Result;
use serde::Serialize;

use crate::cli::Common;

impl Common {
    /// Prints a result as JSON, or as the text made from it. A reader that has had enough, such
    /// as `head`, is no error.
    pub fn print<T: Serialize>(&self, result: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        let text = if self.json { serde_json::to_string_pretty(result)? } else { text(result) };
        match writeln!(std::io::stdout().lock(), "{}", text.trim_end()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        }
    }
}
