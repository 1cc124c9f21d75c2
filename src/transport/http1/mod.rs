//! HTTP/1, by hyper.

use std::pin::Pin;

use axum::body::Body;
use axum::extract::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1::Builder;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};

use super::closer::Closer;
use super::service::{Answer, Limits, Service};
use super::socket::Socket;

/// The most that a request's head may have, and that may wait for a reader that has stopped.
const BUFFER_BYTES: usize = 64 * 1024;

pub async fn serve(
    socket: Socket,
    answer: impl Fn(Request) -> Answer,
    limits: Limits,
    closer: &Closer<'_, impl Service>,
) {
    let service = service_fn(|request: Request<Incoming>| answer(request.map(Body::new)));
    let mut connection = Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(limits.handshake_timeout)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(socket), service)
        .with_upgrades();

    if closer.before_due(&mut connection).await.is_none() {
        Pin::new(&mut connection).graceful_shutdown();
        tokio::select! {
            _ = connection => {}
            () = closer.overdue() => {}
        }
    }
}
