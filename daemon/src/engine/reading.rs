//! Reading reports in a job. The engine does not keep them in memory.

use std::sync::Arc;

use dacd_policies::{Earlier, Policy, Trace, Unreadable};
use dacd_protocol::{Refusal, RefusalKind};
use dacd_study::{Exchange, History, Instances, Phase, Run, RunId};

use super::study::Study;

/// A learner reads the latest runs until it has this many, or this many numbers.
const MOST_TRACES: usize = 1024;
const MOST_NUMBERS: usize = 1 << 20;
/// However long runs are, it reads at least this many. It is also enough to show a spread.
const FEW_TRACES: usize = 32;

/// One run's stored reports, in the order of their steps.
pub type Exchanges = Box<dyn Iterator<Item = Result<Exchange, String>>>;

/// Where jobs read reports.
pub trait Archive {
    /// A run's reports, less the first so many.
    fn exchanges(&self, study: &str, run: RunId, from: usize) -> Exchanges;
}

pub(super) fn refusal(Unreadable(cause): Unreadable) -> Refusal {
    RefusalKind::Internal.because(cause)
}

/// A snapshot of all that it takes to read a study's runs.
#[derive(Debug, Clone)]
pub(super) struct Reader {
    pub study: String,
    pub instances: Arc<Instances>,
    pub history: History,
    pub policies: Vec<Arc<Policy>>,
    /// For the study that this one started from.
    pub earlier: Option<Arc<Reader>>,
}

impl Study {
    pub fn reader(&self) -> Reader {
        Reader {
            study: self.name().into(),
            instances: self.instances.clone(),
            history: self.history.clone(),
            policies: self.policies.clone(),
            earlier: self.heritage.as_ref().map(|heritage| heritage.reader.clone()),
        }
    }
}

impl Reader {
    /// The runs that are `wanted` with their reports, latest first.
    fn traces<'a>(
        &'a self,
        archive: &'a dyn Archive,
        wanted: impl Fn(&Run) -> bool + 'a,
    ) -> impl Iterator<Item = Result<Trace, Unreadable>> + 'a {
        let read = move |run: &Arc<Run>| {
            let instance = run.instance.as_ref().and_then(|name| self.instances.get(name));
            let (instance, exchanges) =
                (instance.cloned().unwrap_or_default(), archive.exchanges(&self.study, run.id, 0));
            let mut trace =
                Trace::read(&self.history, run.clone(), instance, exchanges).map_err(Unreadable)?;
            trace.policy = run.policy.map(|id| self.policies[id.0].clone());
            Ok(trace)
        };
        self.history.runs.iter().rev().filter(move |run| wanted(run)).map(read)
    }

    /// Enough of the latest of them to show a spread.
    pub fn few(
        &self,
        archive: &dyn Archive,
        wanted: impl Fn(&Run) -> bool,
    ) -> Result<Vec<Trace>, Unreadable> {
        self.traces(archive, wanted).take(FEW_TRACES).collect()
    }

    /// What a learner learns from: see [`dacd_policies::Traces`].
    pub fn lessons(&self, archive: &dyn Archive) -> Result<Vec<Trace>, Unreadable> {
        let is_lesson = |run: &Run| run.phase <= Phase::Control && run.is_evidence();
        let earlier = self.earlier.iter().flat_map(|earlier| earlier.traces(archive, is_lesson));
        let earlier = earlier.map(|trace| trace.map(Trace::inherit));
        let (mut traces, mut numbers) = (Vec::new(), 0);
        for trace in self.traces(archive, is_lesson).chain(earlier).take(MOST_TRACES) {
            let trace = trace?;
            numbers += trace.size();
            traces.push(trace);
            if numbers >= MOST_NUMBERS && traces.len() >= FEW_TRACES {
                break;
            }
        }
        Ok(traces)
    }

    /// The same study, as learners see it.
    pub fn as_earlier(&self, policy: Option<Arc<Policy>>) -> Earlier {
        Earlier { history: self.history.clone(), policies: self.policies.clone(), policy }
    }
}
