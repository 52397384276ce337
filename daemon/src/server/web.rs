//! HTTP, as the metrics and the dashboard serve it: one request a connection, and no bodies.

use std::convert::Infallible;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::Error;

/// The most that a request's headers may take. Other servers on localhost add their cookies.
const HEADER_BYTES: usize = 64 << 10;
const HEADER_TIME: Duration = Duration::from_secs(5);
/// The wait after a failure to accept, as when file descriptors run out.
const RETRY: Duration = Duration::from_millis(50);

pub(super) type Request = hyper::http::request::Parts;
pub(super) type Response = hyper::Response<Full<Bytes>>;

/// What a listener gives its clients.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    /// Connections at once, and how long each may last.
    pub connections: usize,
    pub patience: Duration,
    /// The wait after each connection.
    pub pause: Duration,
}

/// A listener, and the address that it got.
pub(super) fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr), Error> {
    let bind = || {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        listener.local_addr().map(|address| (listener, address))
    };
    bind().map_err(|error| Error::Listen(format!("{address}: {error}")))
}

/// Answers requests until it is dropped.
pub(super) async fn serve<F: Future<Output = Response> + Send + 'static>(
    listener: TcpListener,
    terms: Terms,
    respond: impl Fn(Request) -> F + Clone + Send + 'static,
) {
    let listener = match tokio::net::TcpListener::from_std(listener) {
        Ok(listener) => listener,
        Err(error) => return tracing::error!("cannot listen: {error}"),
    };
    let places = Arc::new(Semaphore::new(terms.connections));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(RETRY).await;
            continue;
        };
        let respond = respond.clone();
        let service = service_fn(move |request: hyper::Request<Incoming>| {
            let response = respond(request.into_parts().0);
            async { Ok::<_, Infallible>(response.await) }
        });
        let connection = http1::Builder::new()
            .keep_alive(false)
            .max_buf_size(HEADER_BYTES)
            .timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIME)
            .serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move { drop((timeout(terms.patience, connection).await, place)) });
        sleep(terms.pause).await;
    }
}
