//! The dashboard's listener, and who gets past it.
//!
//! The token travels in every link and never in a cookie, which a browser would also hand to any
//! other user's server on the same host.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use dacd_dashboard::{Dashboard, Document};
use hyper::header::{self, HeaderName};
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};
use subtle::ConstantTimeEq;
use tokio::sync::{Semaphore, oneshot, watch};

use super::window::Window;
use super::{spawn, web};
use crate::{Error, internal};

pub(super) const ANY_PORT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// A JSON source waits for its analysis, and a page may cross a slow tunnel.
const TERMS: web::Terms =
    web::Terms { connections: 128, patience: Duration::from_secs(120), pause: Duration::ZERO };
/// Views that are drawn at once.
const THREADS: usize = 4;
/// How many of them may be JSON sources or downloads. Those wait for analyses, and pages must not.
const FILES: usize = THREADS / 2;

/// Serves the dashboard until it is dropped.
pub(super) struct Listener {
    host: String,
    window: Window,
    door: watch::Sender<Arc<Door>>,
    _stop: oneshot::Sender<()>,
}

impl Listener {
    pub fn open(address: SocketAddr, window: Window) -> Result<Self, Error> {
        let (listener, address) = web::bind(address)?;
        // Beyond loopback, other machines know it by its name.
        let name = (!address.ip().is_loopback())
            .then(|| rustix::system::uname().nodename().to_string_lossy().into_owned());
        let host = match &name {
            Some(name) if address.ip().is_unspecified() => format!("{name}:{}", address.port()),
            _ => address.to_string(),
        };
        tracing::info!(%address, "serving the dashboard; `dacd dashboard` prints its link");
        if name.is_some() {
            tracing::warn!(
                "the dashboard is not encrypted, so its token crosses the network in the open"
            );
        }
        let (door, current) = watch::channel(Door::new(window.clone(), name)?);
        let (_stop, stopped) = oneshot::channel();
        spawn("dacd-dashboard", move || {
            let mut builder = tokio::runtime::Builder::new_current_thread();
            let runtime = builder.enable_all().max_blocking_threads(THREADS).build();
            let runtime = runtime.map_err(internal)?;
            let files = Arc::new(Semaphore::new(FILES));
            let respond =
                move |request| Arc::clone(&current.borrow()).respond(request, files.clone());
            runtime.spawn(web::serve(listener, TERMS, respond));
            _ = runtime.block_on(stopped);
            runtime.shutdown_background();
            Ok(())
        })?;
        Ok(Self { host, window, door, _stop })
    }

    /// It holds the token, so it is never logged.
    pub fn link(&self) -> String {
        format!("http://{}/?token={}", self.host, self.door.borrow().token)
    }

    /// Draws a new token, so that no link from before works.
    pub fn renew(&self) -> Result<(), Error> {
        let name = self.door.borrow().name.clone();
        self.door.send_replace(Door::new(self.window.clone(), name)?);
        Ok(())
    }
}

struct Door {
    dashboard: Dashboard,
    token: String,
    /// The machine's name, if it listens beyond loopback.
    name: Option<String>,
}

fn text(request: &web::Request, name: HeaderName) -> Option<&str> {
    request.headers.get(name)?.to_str().ok()
}

impl Door {
    fn new(window: Window, name: Option<String>) -> Result<Arc<Self>, Error> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(internal)?;
        let token = format!("{:032x}", u128::from_le_bytes(secret));
        Ok(Arc::new(Self { dashboard: Dashboard::new(Arc::new(window), &token), token, name }))
    }

    /// A page of another site can point its own name at this machine, but cannot send ours. The
    /// port is free, since a tunnel may have another.
    fn is_own(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let host = authority.host().trim_matches(['[', ']']);
        let mut names = self.name.as_deref().into_iter().chain(["localhost"]);
        match host.parse::<IpAddr>() {
            _ if authority.as_str().contains('@') => false,
            Ok(address) => address.is_loopback() || self.name.is_some(),
            Err(_) => names.any(|name| name.eq_ignore_ascii_case(host)),
        }
    }

    fn has_token(&self, request: &web::Request) -> bool {
        let query = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
        let linked = query.filter(|(key, _)| key == "token").map(|(_, token)| token).next();
        let bearer = text(request, header::AUTHORIZATION).and_then(|v| v.strip_prefix("Bearer "));
        let given = linked.as_deref().or(bearer).unwrap_or_default();
        given.as_bytes().ct_eq(self.token.as_bytes()).into()
    }

    fn refusal(&self, request: &web::Request) -> Option<(StatusCode, &'static str)> {
        if !text(request, header::HOST).is_some_and(|host| self.is_own(host)) {
            Some((
                StatusCode::FORBIDDEN,
                "The dashboard does not answer to this host name. Use localhost, or its address.\n",
            ))
        } else if ![Method::GET, Method::HEAD].contains(&request.method) {
            Some((StatusCode::METHOD_NOT_ALLOWED, "The dashboard only reads.\n"))
        } else if !self.has_token(request) {
            Some((
                StatusCode::FORBIDDEN,
                "The link has no token, or an old one. `dacd dashboard` prints the right link.\n",
            ))
        } else {
            None
        }
    }

    async fn respond(
        self: Arc<Self>,
        request: web::Request,
        files: Arc<Semaphore>,
    ) -> web::Response {
        if let Some((status, why)) = self.refusal(&request) {
            return response(Document::plain(status.as_u16(), why));
        }
        let is_file = request.uri.path().contains('.');
        let turn = if is_file { files.acquire_owned().await.ok() } else { None };
        let drawn = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let (path, query) = (request.uri.path(), request.uri.query().unwrap_or_default());
            self.dashboard.get(path, query, text(&request, header::IF_NONE_MATCH))
        });
        let crashed =
            |_| Document::plain(500, "The view crashed; the daemon's log has the cause.\n");
        response(drawn.await.unwrap_or_else(crashed))
    }
}

fn response(Document { status, media, body, tag, file }: Document) -> web::Response {
    let policy = format!("{}; frame-ancestors 'none'", dacd_dashboard::security_policy(true));
    let encoded =
        |file: String| form_urlencoded::byte_serialize(file.as_bytes()).collect::<String>();
    let attachment = file.map(|file| format!("attachment; filename*=UTF-8''{}", encoded(file)));
    let always = [
        ("allow", "GET, HEAD"),
        ("cache-control", "no-store"),
        ("content-security-policy", &policy),
        ("content-type", media),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "no-referrer"),
        ("x-content-type-options", "nosniff"),
        ("x-frame-options", "DENY"),
    ];
    let sometimes = [("etag", &tag), ("content-disposition", &attachment)];
    let sometimes =
        sometimes.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?)));
    let headers = always.into_iter().chain(sometimes);
    let builder = hyper::Response::builder().status(status);
    let builder = headers.fold(builder, |builder, (name, value)| builder.header(name, value));
    builder.body(body.into()).expect("no header holds a user's text")
}
