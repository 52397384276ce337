//! What the daemon counts, and the listener that Prometheus scrapes it from.

use std::net::SocketAddr;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use dacd_protocol::{Overview, RefusalKind, Status};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Method, Response, StatusCode};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;
use tokio::sync::oneshot;

use super::reactor::Message;
use super::{Handle, web};
use crate::Error;

/// It asks for no key, so it gives little. The pause bounds the engine's time that scrapes take.
const TERMS: web::Terms = web::Terms {
    connections: 16,
    patience: Duration::from_secs(10),
    pause: Duration::from_millis(50),
};
const OPENMETRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Label = [(&'static str, &'static str); 1];

/// Clones share the counts.
#[derive(Debug, Clone)]
pub(super) struct Metrics {
    requests: Family<Label, Histogram, fn() -> Histogram>,
    refusals: Family<Label, Counter>,
    turned_away: Family<Label, Counter>,
    commits: Histogram,
}

/// From 0.25 ms to 16 s.
fn durations() -> Histogram {
    Histogram::new(exponential_buckets(0.000_25, 4.0, 9))
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            requests: Family::new_with_constructor(durations),
            refusals: Family::default(),
            turned_away: Family::default(),
            commits: durations(),
        }
    }

    pub fn answered(&self, request: &'static str, took: Duration) {
        self.requests.get_or_create(&[("request", request)]).observe(took.as_secs_f64());
    }

    pub fn refused(&self, kind: RefusalKind) {
        self.refusals.get_or_create(&[("kind", kind.name())]).inc();
    }

    pub fn turned_away(&self, reason: &'static str) {
        self.turned_away.get_or_create(&[("reason", reason)]).inc();
    }

    pub fn committed(&self, took: Duration) {
        self.commits.observe(took.as_secs_f64());
    }

    pub fn text(&self, status: &Status, studies: impl Iterator<Item = Overview>) -> String {
        let (mut all, own) = (Registry::with_prefix("dacd"), self.clone());
        all.register(
            "build",
            "The daemon's version",
            Info::new([("version", status.version.clone())]),
        );
        all.register("request_seconds", "Time from a request to its answer", own.requests);
        all.register("refusals", "Requests that were answered with an error", own.refusals);
        all.register("refused_connections", "Handshakes that were turned down", own.turned_away);
        all.register("commit_seconds", "Time to store and sync a group of writes", own.commits);
        for (name, help, value) in [
            ("healthy", "1 unless the disk is full or stuck", f64::from(status.healthy)),
            ("uptime_seconds", "Time since the daemon started", status.uptime),
            ("connections", "Clients that are connected", status.connections as f64),
            ("running_runs", "Runs that are training", status.running as f64),
            ("waiting_workers", "Workers that wait for a run", status.waiting as f64),
            ("history_bytes", "What the history takes on the disk", status.disk.history as f64),
            ("disk_free_bytes", "What is free on that disk", status.disk.free as f64),
        ] {
            all.register(name, help, ConstGauge::new(value));
        }
        let studies: Vec<_> = studies.collect();
        let mut by_study = |name, help, value: fn(&Overview) -> Option<f64>| {
            let family = Family::<_, Gauge<f64, AtomicU64>>::default();
            for (study, value) in studies.iter().filter_map(|study| Some((study, value(study)?))) {
                family.get_or_create(&[("study", study.name.clone())]).set(value);
            }
            all.register(name, help, family);
        };
        by_study("study_budget", "A study's budget of runs", |s| Some(s.budget as f64));
        by_study("study_finished", "Its runs that have ended", |s| Some(s.finished as f64));
        by_study("study_failed", "Those of them that failed", |s| Some(s.failed as f64));
        by_study("study_running", "Its runs that are training", |s| Some(s.running as f64));
        by_study("study_paused", "1 while it is paused", |s| Some(f64::from(s.paused)));
        by_study("study_score", "Its winner's expected score", |s| s.score);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &all)
            .expect("a string takes any text");
        text
    }
}

/// Starts listening, and returns the address to scrape.
pub(super) fn listen(address: SocketAddr, daemon: Handle) -> Result<String, Error> {
    let (listener, address) = web::bind(address)?;
    let url = format!("http://{address}/metrics");
    tracing::info!(endpoint = url, "listening");
    tokio::spawn(web::serve(listener, TERMS, move |request| scrape(request, daemon.clone())));
    Ok(url)
}

async fn scrape(request: web::Request, daemon: Handle) -> web::Response {
    let mut response = Response::default();
    if request.method != Method::GET || request.uri.path() != "/metrics" {
        *response.status_mut() = StatusCode::NOT_FOUND;
        return response;
    }
    let (reply, text) = oneshot::channel();
    daemon.send(Message::Scrape(reply));
    *response.body_mut() = text.await.unwrap_or_default().into();
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(OPENMETRICS));
    response
}
