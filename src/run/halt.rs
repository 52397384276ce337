//! Why all workers have to stop before the study is over: a signal, or a fault that is no run's own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use dacd_client::Error;
use rustix::process::Signal;

use crate::stop::Stop;

#[derive(Clone)]
pub struct Halt {
    stop: Stop,
    ctrl_c: Arc<AtomicBool>,
    fault: Arc<OnceLock<anyhow::Error>>,
}

impl Halt {
    pub fn on_signals() -> Result<Self> {
        // Registered first, so that it is already set when the stop is seen.
        let ctrl_c = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(signal_hook::consts::SIGINT, ctrl_c.clone())?;
        Ok(Self { stop: Stop::on_signals()?, ctrl_c, fault: Arc::default() })
    }

    /// Stops every worker. Later faults follow from the first, so only that is kept.
    pub fn because(&self, fault: anyhow::Error) {
        self.fault.get_or_init(|| fault);
    }

    pub fn is_signalled(&self) -> bool {
        self.stop.is_asked()
    }

    pub fn is_asked(&self) -> bool {
        self.is_signalled() || self.fault.get().is_some()
    }

    /// The signal to pass on to the programs, which a terminal's Ctrl-C does not reach.
    pub fn signal(&self) -> Signal {
        if self.ctrl_c.load(Ordering::Relaxed) { Signal::INT } else { Signal::TERM }
    }

    /// The error that the command ends with, if it was halted.
    pub fn result(&self) -> Result<()> {
        if self.is_signalled() {
            eprintln!("Stopped. The same command continues from here.");
            bail!(Error::Interrupted);
        }
        self.fault.get().map_or(Ok(()), |fault| bail!("{fault:#}"))
    }
}
