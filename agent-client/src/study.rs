//! A study: its runs to train, and its results.

use std::sync::Arc;

use dacd_protocol::{Overview, Page, RefusalKind, Reply, Reported, Request, Summary, Terms};
use dacd_study::{
    Best, Exchange, Explanation, Intervened, Intervention, PastRun, Phase, PolicyId, Proposal,
    RunId, Schedule, Selection, Version,
};

use crate::link::Link;
use crate::{Error, Policy, Run, RunRecord, reply_as};

/// Each wait for a run takes about a second.
const WAITS_BEFORE_WARNING: u64 = 5;

/// A study on a daemon.
#[derive(Debug, Clone)]
pub struct Study {
    link: Arc<Link>,
    name: String,
}

impl Study {
    pub(crate) fn new(link: Arc<Link>, name: String) -> Self {
        Self { link, name }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The next run, or `None` once the study is over. It waits while open runs could still return
    /// budget or open a phase, and through a restart of the daemon.
    pub fn start(&self) -> Result<Option<Run>, Error> {
        let mut waits = 0;
        loop {
            waits += 1;
            match self.link.ask_patiently(Request::Start { study: self.name.clone() })? {
                Reply::Wait {} if waits == WAITS_BEFORE_WARNING => {
                    if let Some(run) = self.link.own_open_run(&self.name) {
                        tracing::warn!(
                            "the study cannot go on until run {run} ends, which was started here; does every path finish its run?"
                        );
                    } else if let Ok(Overview { paused, running, .. }) = self.overview() {
                        if paused {
                            tracing::warn!("{:?} is paused; waiting for `dacd resume`", self.name);
                        } else if running > 0 {
                            tracing::info!(
                                "{:?} is waiting for its open runs ({running}) to end, or their leases to",
                                self.name
                            );
                        }
                    }
                }
                Reply::Wait {} => {}
                Reply::Over {} => return Ok(None),
                reply => return Ok(Some(Run::new(self.link.clone(), reply_as!(reply, Run)?))),
            }
        }
    }

    /// Its runs, one after another, until it is over or a call fails.
    pub fn iter(&self) -> impl Iterator<Item = Result<Run, Error>> {
        let mut failed = false;
        std::iter::from_fn(move || {
            let next = if failed { None } else { self.start().transpose() };
            failed = !matches!(next, Some(Ok(_)));
            next
        })
    }

    /// A run of the winner, frozen, outside the budget.
    pub fn deploy(&self, seed: u64) -> Result<Run, Error> {
        self.deploy_on(None, seed)
    }

    /// Like [`deploy`](Self::deploy), on one of the study's instances. For any other instance,
    /// report its features as metrics.
    pub fn deploy_on(&self, instance: Option<&str>, seed: u64) -> Result<Run, Error> {
        let (study, instance) = (self.name.clone(), instance.map(String::from));
        let reply = self.link.ask(Request::Deploy { study, seed, instance })?;
        Ok(Run::new(self.link.clone(), reply_as!(reply, Run)?))
    }

    /// Takes over a run that has no result yet, such as one whose worker was killed. Interrupted
    /// runs need no such call: [`start`](Self::start) hands them out first.
    pub fn resume(&self, run: RunId) -> Result<Run, Error> {
        let reply = self.link.ask(Request::Resume { study: self.name.clone(), run })?;
        Ok(Run::new(self.link.clone(), reply_as!(reply, Run)?))
    }

    /// Changes it by hand: pauses or extends it, or stops or pins its runs.
    pub fn intervene(&self, action: Intervention) -> Result<Intervened, Error> {
        reply_as!(
            self.link.ask(Request::Intervene { study: self.name.clone(), action })?,
            Intervened
        )
    }

    /// Deletes it for good, with its runs, reports and policies. With `force`, runs may be training.
    pub fn delete(&self, force: bool) -> Result<(), Error> {
        let (study, created) = (self.name.clone(), self.overview()?.created);
        self.link.ask(Request::Delete { study, created, force }).map(drop)
    }

    /// How far it is.
    pub fn overview(&self) -> Result<Overview, Error> {
        reply_as!(self.link.ask(Request::Overview { study: self.name.clone() })?, Overview)
    }

    /// Its spec, and its bounds as they are now. Unlike a summary, this never waits for a model.
    pub fn terms(&self) -> Result<Terms, Error> {
        Ok(*reply_as!(self.link.ask(Request::Terms { study: self.name.clone() })?, Terms)?)
    }

    /// Its results.
    pub fn summary(&self) -> Result<Summary, Error> {
        Ok(*reply_as!(self.link.ask(Request::Show { study: self.name.clone() })?, Summary)?)
    }

    /// The recommended fixed values, and their expected score.
    pub fn best(&self) -> Result<Best, Error> {
        let none =
            || RefusalKind::NotReady.because(format!("{:?} has no complete run yet", self.name));
        Ok(self.summary()?.best.ok_or_else(none)?)
    }

    /// Its history, in starting order.
    pub fn runs(&self) -> Result<Vec<RunRecord>, Error> {
        Ok(self.records()?.into_iter().filter(|run| run.phase != Phase::Deploy).collect())
    }

    /// The same, each with its reports. It is far quicker than asking for those run by run.
    pub fn runs_with_reports(&self) -> Result<Vec<PastRun>, Error> {
        let all = all_pages(|from| {
            reply_as!(self.link.ask(Request::History { study: self.name.clone(), from })?, History)
        })?;
        let whole = |Reported { run, reports }| {
            Ok(PastRun { reports: read_on(reports, |from| self.reports_from(run.id, from))?, run })
        };
        all.into_iter().filter(|reported| reported.run.phase != Phase::Deploy).map(whole).collect()
    }

    /// The runs that [`deploy`](Self::deploy) gave.
    pub fn deployments(&self) -> Result<Vec<RunRecord>, Error> {
        self.list(true)
    }

    /// Every run, deployments too.
    pub(crate) fn records(&self) -> Result<Vec<RunRecord>, Error> {
        self.list(false)
    }

    fn list(&self, deployed: bool) -> Result<Vec<RunRecord>, Error> {
        all_pages(|from| {
            reply_as!(
                self.link.ask(Request::Runs { study: self.name.clone(), from, deployed })?,
                Runs
            )
        })
    }

    /// A run's reports, each with the values that were sent back.
    pub fn reports(&self, run: RunId) -> Result<Vec<Exchange>, Error> {
        all_pages(|from| self.reports_from(run, from))
    }

    fn reports_from(&self, run: RunId, from: usize) -> Result<Page<Exchange>, Error> {
        reply_as!(self.link.ask(Request::Reports { study: self.name.clone(), run, from })?, Reports)
    }

    /// Which parameters matter.
    pub fn explain(&self) -> Result<Explanation, Error> {
        reply_as!(self.link.ask(Request::Explain { study: self.name.clone() })?, Explanation)
    }

    /// A proposal for each parameter's bounds. With `apply` they are made, widenings too.
    pub fn refine(&self, apply: bool) -> Result<Vec<Proposal>, Error> {
        reply_as!(self.link.ask(Request::Refine { study: self.name.clone(), apply })?, Proposals)
    }

    /// Takes back the latest refinement, or that of one parameter, and returns the moves that made.
    /// The daemon then leaves those bounds alone until a refinement is applied by hand.
    pub fn undo_refinement(&self, parameter: Option<&str>) -> Result<Vec<Proposal>, Error> {
        let (study, parameter) = (self.name.clone(), parameter.map(String::from));
        reply_as!(self.link.ask(Request::Undo { study, parameter })?, Proposals)
    }

    /// Has the search try these values next. It chooses any that are left out.
    pub fn enqueue(&self, values: crate::Config) -> Result<(), Error> {
        self.intervene(Intervention::Enqueue { values }).map(drop)
    }

    /// What the best policy does over training, whether or not it won.
    pub fn schedule(&self) -> Result<Schedule, Error> {
        self.schedule_of(Selection::default())
    }

    /// The schedule of one version of the policy, one instance or one run.
    pub fn schedule_of(&self, select: Selection) -> Result<Schedule, Error> {
        reply_as!(self.link.ask(Request::Schedule { study: self.name.clone(), select })?, Schedule)
    }

    /// The stored versions of its policy, oldest first.
    pub fn versions(&self) -> Result<Vec<Version>, Error> {
        all_pages(|from| {
            reply_as!(
                self.link.ask(Request::Versions { study: self.name.clone(), from })?,
                Versions
            )
        })
    }

    /// A version of its policy with its number, to keep and to run with no daemon. By default it is
    /// the winner, which holds the incumbent if no policy beat that.
    pub fn policy(&self, version: Option<PolicyId>) -> Result<(PolicyId, Policy), Error> {
        match self.link.ask(Request::Policy { study: self.name.clone(), version })? {
            Reply::Policy { version, policy } => Ok((version, *policy)),
            other => Err(crate::odd(&other)),
        }
    }
}

pub(crate) fn all_pages<T>(
    read: impl Fn(usize) -> Result<Page<T>, Error>,
) -> Result<Vec<T>, Error> {
    read_on(read(0)?, read)
}

/// A page's items, and those of all the pages after it.
fn read_on<T>(
    Page { mut items, mut next }: Page<T>,
    read: impl Fn(usize) -> Result<Page<T>, Error>,
) -> Result<Vec<T>, Error> {
    while let Some(from) = next {
        let page = read(from)?;
        items.extend(page.items);
        next = page.next;
    }
    Ok(items)
}
