//! What the dashboard reads the daemon through. Asking whether anything has changed never reaches
//! the engine's thread.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use dacd_dashboard::{Snapshot, Source, Stamp};
use dacd_protocol::{Refusal, RefusalKind, Reply, Request};

use super::Handle;
use super::reactor::Message;
use crate::engine::Write;

/// Clones share the stamps.
#[derive(Clone)]
pub(super) struct Window {
    daemon: Handle,
    stamps: Arc<Mutex<Stamps>>,
}

/// The numbers of the commits that last changed any study, and each.
#[derive(Default)]
struct Stamps {
    any: Stamp,
    each: HashMap<String, Stamp>,
}

/// The most that a commit does to a study.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Touch {
    Reports,
    Records,
}

/// The studies that a commit changes.
pub(super) struct Touched(Vec<(String, Touch)>);

impl Touched {
    pub fn by<'a>(writes: impl Iterator<Item = &'a Write>) -> Self {
        let mut touched = BTreeMap::new();
        for write in writes {
            let (study, touch) = match write {
                Write::Exchange(study, ..) | Write::Rewind(study, ..) => (study, Touch::Reports),
                Write::Record(study, _) | Write::Delete(study) => (study, Touch::Records),
            };
            let most = touched.entry(study).or_insert(touch);
            *most = touch.max(*most);
        }
        Self(touched.into_iter().map(|(study, touch)| (study.clone(), touch)).collect())
    }
}

impl Window {
    pub fn new(daemon: Handle) -> Self {
        Self { daemon, stamps: Arc::default() }
    }

    /// Takes note of a commit. It has to be in the store, or a view could miss it for good.
    pub fn note(&self, Touched(touched): Touched) {
        let Stamps { any, each } = &mut *self.stamps.lock().unwrap_or_else(PoisonError::into_inner);
        let commit = any.reports + 1;
        for (study, touch) in touched {
            for stamp in [&mut *any, each.entry(study).or_default()] {
                stamp.reports = commit;
                if touch == Touch::Records {
                    stamp.records = commit;
                }
            }
        }
    }

    fn call<T>(&self, message: impl FnOnce(mpsc::Sender<T>) -> Message) -> Result<T, Refusal> {
        let (sender, reply) = mpsc::channel();
        self.daemon.send(message(sender));
        reply.recv().map_err(|_| RefusalKind::Internal.because("the daemon is stopping"))
    }
}

impl Source for Window {
    fn ask(&self, request: Request) -> Result<Reply, Refusal> {
        if request.demand().writes {
            return Err(RefusalKind::Denied.because("the dashboard only reads"));
        }
        match self.call(|reply| Message::Ask(request.into(), reply))? {
            Reply::Error(refusal) => Err(refusal),
            reply => Ok(reply),
        }
    }

    fn snapshot(&self, study: &str) -> Result<Snapshot, Refusal> {
        self.call(|reply| Message::Snapshot(study.into(), reply))?
    }

    fn stamp(&self, study: Option<&str>) -> Stamp {
        let stamps = self.stamps.lock().unwrap_or_else(PoisonError::into_inner);
        study.map_or(stamps.any, |study| stamps.each.get(study).copied().unwrap_or_default())
    }
}
