//! The HTTP listener that Prometheus scrapes.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};

use super::Handle;
use super::reactor::Message;
use crate::Error;

/// Connections at once, and how long each may last. It asks for no key, so it gives little.
const CONNECTIONS: usize = 16;
const PATIENCE: Duration = Duration::from_secs(10);
/// The wait after each connection, which bounds the engine's time that scrapes can take.
const PAUSE: Duration = Duration::from_millis(50);
const OPENMETRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Starts listening, and returns the address to scrape.
pub(super) async fn listen(address: SocketAddr, daemon: Handle) -> Result<String, Error> {
    let failed = |error| Error::Listen(format!("{address}: {error}"));
    let listener = TcpListener::bind(address).await.map_err(failed)?;
    let url = format!("http://{}/metrics", listener.local_addr().map_err(failed)?);
    tracing::info!(endpoint = url, "listening");
    tokio::spawn(async move {
        let places = Arc::new(Semaphore::new(CONNECTIONS));
        while let Ok(place) = places.clone().acquire_owned().await {
            if let Ok((stream, _)) = listener.accept().await {
                let daemon = daemon.clone();
                let service = service_fn(move |request| respond(request, daemon.clone()));
                let serve = http1::Builder::new()
                    .keep_alive(false)
                    .serve_connection(TokioIo::new(stream), service);
                tokio::spawn(
                    async move { drop((tokio::time::timeout(PATIENCE, serve).await, place)) },
                );
            }
            tokio::time::sleep(PAUSE).await;
        }
    });
    Ok(url)
}

async fn respond(
    request: Request<Incoming>,
    daemon: Handle,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let mut response = Response::default();
    if request.method() != Method::GET || request.uri().path() != "/metrics" {
        *response.status_mut() = StatusCode::NOT_FOUND;
        return Ok(response);
    }
    let (reply, text) = oneshot::channel();
    daemon.send(Message::Scrape(reply));
    *response.body_mut() = text.await.unwrap_or_default().into();
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(OPENMETRICS));
    Ok(response)
}
