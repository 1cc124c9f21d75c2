//! HTTP/1, by hyper until the head of a long-lived response is sent.

mod stream;

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::Poll;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::header::CONNECTION;
use axum::http::{HeaderValue, Version};
use axum::response::Response;
use futures_util::TryFutureExt;
use hyper::body::Incoming;
use hyper::server::conn::http1::Builder;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};

use self::stream::{ResponseBody, ResponseStream};
use super::closer::Closer;
use super::service::{Answer, Limits, LongLived, Service};
use super::socket::Socket;
use crate::lock::lock;

/// The most that a request's head may have, and that hyper queues for a reader that has stopped.
const BUFFER_BYTES: usize = 64 * 1024;

/// Answers requests until the connection ends, or until only the body of a long-lived response is left to send.
pub async fn serve(
    mut socket: Socket,
    answer: impl Fn(Request) -> Answer,
    limits: Limits,
    closer: &Closer<'_, impl Service>,
) -> Option<ResponseStream> {
    let handover = &Handover { body: Mutex::default(), has_flushed: socket.watch_flushes() };
    let service = service_fn(|request: Request<Incoming>| {
        let version = request.version();
        answer(request.map(Body::new)).map_ok(move |response| handover.keep_long_lived_body(response, version))
    });
    let mut connection = Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(limits.handshake_timeout)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(socket), service)
        .with_upgrades();

    let body = tokio::select! {
        biased;
        body = handover.run(&mut connection) => body,
        () = closer.wait_until_due() => {
            Pin::new(&mut connection).graceful_shutdown();
            tokio::select! {
                body = handover.run(&mut connection) => body,
                () = closer.wait_until_overdue() => None,
            }
        }
    };
    Some(ResponseStream { body: body?, socket: connection.into_parts()?.io.into_inner() })
}

/// hyper's buffers would be most of a subscriber's memory, so a long-lived body is sent without it.
struct Handover {
    body: Mutex<Option<ResponseBody>>,
    has_flushed: Arc<AtomicBool>,
}

impl Handover {
    /// In that body's place hyper gets one that never has a frame, so it sends only the head.
    fn keep_long_lived_body(&self, mut response: Response, version: Version) -> Response {
        if response.extensions().get::<LongLived>().is_none() || response.body().is_end_stream() {
            return response;
        }
        // Otherwise hyper would grant the keep-alive that an HTTP/1.0 peer asks for.
        *response.version_mut() = version;
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        let no_frames = Body::from_stream(futures_util::stream::pending::<Result<Bytes, axum::Error>>());
        let frames = std::mem::replace(response.body_mut(), no_frames);
        *lock(&self.body) = Some(ResponseBody { frames, is_chunked: version == Version::HTTP_11 });
        self.has_flushed.store(false, Relaxed);
        response
    }

    /// Returns the kept body once its head is sent. `None` if the connection ends first.
    async fn run(&self, connection: &mut (impl Future + Unpin)) -> Option<ResponseBody> {
        poll_fn(|context| {
            if Pin::new(&mut *connection).poll(context).is_ready() {
                return Poll::Ready(None);
            }
            match lock(&self.body).take_if(|_| self.has_flushed.load(Relaxed)) {
                Some(body) => Poll::Ready(Some(body)),
                None => Poll::Pending,
            }
        })
        .await
    }
}
