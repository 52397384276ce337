//! Keeps a broken command from spending the budget.
//!
//! Crashes come sooner than scores, so the first results say little while other runs are open.
//! Too many crashes therefore only hold new runs back, until a score releases them or no run is
//! left that could give one.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub struct Crashes {
    limit: u64,
    tally: Mutex<Tally>,
    changed: Condvar,
}

#[derive(Default)]
struct Tally {
    open: u64,
    crashed: u64,
    last_cause: Option<String>,
    scored: bool,
}

/// Leave to do one run.
pub struct Permit<'a>(&'a Crashes);

impl Crashes {
    pub fn new(limit: u64) -> Self {
        Self { limit, tally: Mutex::default(), changed: Condvar::new() }
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until another run is worth starting. `None` means that none is.
    pub fn permit(&self) -> Option<Permit<'_>> {
        // After a first crash, the open runs count as if they would crash too.
        let is_held = |t: &Tally| !t.scored && t.crashed > 0 && t.crashed + t.open >= self.limit;
        let waited = self.changed.wait_while(self.tally(), |t| is_held(t) && t.open > 0);
        let mut tally = waited.unwrap_or_else(PoisonError::into_inner);
        (!is_held(&tally)).then(|| {
            tally.open += 1;
            Permit(self)
        })
    }

    /// How many runs crashed, and why the last did, if none gave a score.
    pub fn unbroken(&self) -> Option<(u64, String)> {
        let tally = self.tally();
        tally.last_cause.clone().filter(|_| !tally.scored).map(|cause| (tally.crashed, cause))
    }
}

impl Permit<'_> {
    pub fn scored(&self) {
        self.0.tally().scored = true;
    }

    pub fn crashed(&self, cause: String) {
        let mut tally = self.0.tally();
        tally.crashed += 1;
        tally.last_cause = Some(cause);
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.tally().open -= 1;
        self.0.changed.notify_all();
    }
}
