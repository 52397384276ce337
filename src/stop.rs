//! Being asked to stop, so that work can end tidily.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};

/// Signals this close together are one request: wrappers such as `timeout` send theirs twice.
const ECHO: Duration = Duration::from_millis(500);

/// Ends the process at once on a Ctrl-C or SIGTERM that comes a while after the first.
pub fn end_when_asked_again() -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        let mut first = None;
        for signal in &mut signals {
            if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
                drop(low_level::emulate_default_handler(signal));
            }
        }
    });
    Ok(())
}

/// Whether a stop was asked for.
#[derive(Debug, Clone, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Listens for Ctrl-C and SIGTERM. Asked again later, the process ends at once.
    pub fn on_signals() -> Result<Self> {
        Self::noting_signals().and_then(|stop| end_when_asked_again().map(|()| stop))
    }

    /// Notes Ctrl-C and SIGTERM, which then no longer end the process.
    pub fn noting_signals() -> Result<Self> {
        let stop = Self::default();
        for signal in [SIGINT, SIGTERM] {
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
