//! The views of the dashboard and of a report.
//!
//! A view reads its data from a [`Source`], and then writes them as JSON or draws them as a page.
//! The daemon serves views one by one as a [`Dashboard`], and a [`report`] holds many in one file.

mod address;
mod charts;
mod memo;
mod page;
mod report;
mod site;
mod source;
mod thin;
mod views;
mod visit;
mod words;

pub use address::link_to;
pub use page::security_policy;
pub use report::report;
pub use site::{Dashboard, Document};
pub use source::{Snapshot, Source, Stamp};

type Result<T, E = dacd_protocol::Refusal> = std::result::Result<T, E>;
