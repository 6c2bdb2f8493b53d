//! Serves HTTP, and drops a caller who stalls. `axum::serve` would wait for ever, until no socket was left for others.

use std::{convert::Infallible, time::Duration};

use axum::{Router, serve::Listener};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::net::TcpListener;
use tower_http::timeout::RequestBodyTimeout;

/// How long a socket may be idle or take over a request's head, and how long a body may pause.
const PATIENCE: Duration = Duration::from_secs(10);

/// Answers the requests that come to `listener`, until the future is dropped.
pub async fn serve(mut listener: TcpListener, router: Router) -> Infallible {
    let service = TowerToHyperService::new(RequestBodyTimeout::new(router, PATIENCE));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    loop {
        let (stream, _) = Listener::accept(&mut listener).await;
        // A reply may be several small writes, which Nagle's algorithm would hold back.
        _ = stream.set_nodelay(true);
        tokio::spawn(http.serve_connection(TokioIo::new(stream), service.clone()));
    }
}
