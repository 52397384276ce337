//! Being asked to stop, so that work can end tidily.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Whether a stop was asked for.
#[derive(Debug, Clone, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Listens for Ctrl-C and SIGTERM. A second one ends the process at once.
    pub fn on_signals() -> Result<Self> {
        let (stop, signalled) = (Self::default(), Arc::new(AtomicBool::new(false)));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, signalled.clone())?;
            flag::register(signal, signalled.clone())?;
            flag::register(signal, stop.0.clone())?;
        }
        Ok(stop)
    }

    /// Also stops when standard input has a line or closes, as it does however the parent process ends.
    pub fn on_end_of_input(&self) {
        let asked = self.0.clone();
        std::thread::spawn(move || {
            drop(std::io::stdin().read_line(&mut String::new()));
            asked.store(true, Ordering::Relaxed);
        });
    }

    pub fn is_asked(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
