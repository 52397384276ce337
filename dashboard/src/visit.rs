//! One reading of a view: its address, how long it may wait, and where its links lead.

use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;

use dacd_protocol::{Request, Summary};
use dacd_study::{Invalid, RunId};
use maud::{Markup, html};

use crate::address::Address;
use crate::source::inside;
use crate::{Dashboard, Result, Snapshot, Source, Stamp};

pub(crate) struct Visit<'a> {
    pub site: &'a Dashboard,
    pub address: Address,
    /// Taken before anything is read, so that no later change goes unnoticed.
    pub stamp: Stamp,
    /// Whether it waits for analyses. A live page does not, since it is drawn again.
    is_patient: bool,
    /// Whether it has made do with an outdated analysis, or none.
    pub is_behind: Cell<bool>,
}

/// A study that takes a deleted one's name shows nothing of that one.
fn key(study: &Snapshot, what: &str) -> String {
    format!("{what} {} {}", study.overview.created, study.name())
}

impl<'a> Visit<'a> {
    pub fn new(site: &'a Dashboard, address: Address, is_patient: bool) -> Self {
        let stamp = site.source.stamp(address.text("study"));
        Self { site, address, stamp, is_patient, is_behind: false.into() }
    }

    pub fn study(&self) -> Result<Snapshot> {
        let missing = || Invalid("study: the address names none".into());
        self.site.source.snapshot(self.address.text("study").ok_or_else(missing)?)
    }

    /// Something costly about a study; none while it is being made for the first time.
    pub fn analysis<T: Any + Send + Sync>(
        &self,
        study: &Snapshot,
        (what, basis): (&str, u64),
        make: impl FnOnce(&dyn Source) -> Result<T> + Send + 'static,
    ) -> Result<Option<Arc<T>>> {
        let key = key(study, what);
        let source = self.site.source.clone();
        if self.is_patient {
            return self.site.memo.exact(&key, basis, || make(&*source)).map(Some);
        }
        let (value, is_current) = self.site.memo.latest(&key, basis, move || make(&*source));
        self.is_behind.set(self.is_behind.get() || !is_current);
        value.transpose()
    }

    /// What an analysis gave when it was last made.
    pub fn previous<T: Any + Send + Sync>(&self, study: &Snapshot, what: &str) -> Option<Arc<T>> {
        self.site.memo.previous(&key(study, what))
    }

    pub fn summary(&self, study: &Snapshot) -> Result<Option<Arc<Summary>>> {
        let request = Request::Show { study: study.name().into() };
        let ask = |source: &dyn Source| inside!(source.ask(request), Summary(summary) => *summary);
        self.analysis(study, ("summary", self.stamp.records), ask)
    }

    pub fn is_live(&self) -> bool {
        self.site.token.is_some()
    }

    /// Another view of the same study.
    pub fn to(&self, path: &str) -> Address {
        Address::of(path).with("study", self.address.text("study").unwrap_or_default())
    }

    /// What leads to an address: with the token, or in a report to a part of the file.
    pub fn link(&self, address: Address) -> String {
        match &self.site.token {
            Some(token) => format!("./{}", address.with("token", token)),
            None => format!("#{}", address.without("study")),
        }
    }

    pub fn run_link(&self, run: RunId) -> String {
        self.link(self.to("run").with("run", run))
    }

    /// A form that leads to this view with its own fields, and with those named in `kept`.
    pub fn form(&self, kept: &[&str], fields: Markup) -> Markup {
        let kept = kept.iter().chain(self.is_live().then_some(&"study"));
        let kept = kept.filter_map(|&key| Some((key, self.address.text(key)?)));
        html! {
            form {
                (fields)
                @for (key, value) in kept.chain(self.site.token.as_deref().map(|t| ("token", t))) {
                    input type="hidden" name=(key) value=(value);
                }
                @if self.is_live() { noscript { button { "Show" } } }
            }
        }
    }

    /// A list to choose one of the address's values from. Each option is a value and its label.
    pub fn select(
        &self,
        (key, label): (&str, &str),
        unset: &str,
        options: impl IntoIterator<Item = (String, String)>,
    ) -> Markup {
        html! {
            label {
                span { (label) }
                select name=(key) {
                    option value="" { (unset) }
                    @for (value, text) in options {
                        option value=(value) selected[self.address.text(key) == Some(&value)] { (text) }
                    }
                }
            }
        }
    }
}
