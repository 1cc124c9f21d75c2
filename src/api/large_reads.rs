//! Calls whose replies can be large. They take turns on threads apart from the streams', so they delay no boundary.

use std::convert::Infallible;
use std::num::NonZero;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::header::CONTENT_LENGTH;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};
use tonic::Status;

use super::errors::Protocol;
use super::grpc::deadline;
use super::peer::Peer;
use super::requests::MAX_REQUEST_BYTES;
use super::unread::{Counters, UnreadBytes};
use crate::daemon::{Daemon, RejectReason};

const PATHS: [&str; 13] = [
    "/shichen.v1.ClockService/ListChanges",
    "/shichen.v1.ClockService/ListOccurrences",
    "/shichen.v1.ClockService/GetPlan",
    "/shichen.v1.ClockService/ListWorlds",
    "/shichen.v1.ClockService/ListLocales",
    "/shichen.v1.AdminService/GetStatus",
    "/shichen.v1.AdminService/ListHistory",
    "/v1/changes",
    "/v1/occurrences",
    "/v1/plan",
    "/v1/worlds",
    "/v1/locales",
    "/metrics",
];
/// Over HTTP/1 hyper copies what it is given, and that copy is not counted. So it gets a reply in pieces.
const PIECE_BYTES: usize = 32 * 1024;

/// Each port has its own, so that players cannot keep an operator waiting.
pub struct LargeReads {
    daemon: Arc<Daemon>,
    threads: Arc<Semaphore>,
    unread: UnreadBytes,
}

impl LargeReads {
    pub fn new(daemon: &Arc<Daemon>) -> Arc<Self> {
        // One core is left to the streams, if there are two.
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads = Arc::new(Semaphore::new((cores - 1).max(1)));
        Arc::new(Self { daemon: daemon.clone(), threads, unread: UnreadBytes::default() })
    }

    pub fn guard(self: &Arc<Self>, routes: Router) -> Router {
        routes.route_layer(from_fn_with_state(self.clone(), intercept))
    }

    async fn answer(&self, peer: &Peer, request: Request, next: Next) -> Result<Response, Status> {
        // Before any turn is taken, which a slow sender could otherwise keep.
        let request = receive_whole(request).await?;
        let max_wait = self.daemon.snapshots.files().config.server.handshake_timeout / 2;
        let deadline = Instant::now() + max_wait;
        let too_busy = |_| {
            let why = format!("too many large reads: no turn came in {max_wait:?}, half of server.handshake_timeout");
            Status::resource_exhausted(why)
        };
        let _turn = timeout_at(deadline, peer.large_read.lock()).await.map_err(too_busy)?;
        let thread = timeout_at(deadline, self.threads.clone().acquire_owned()).await.map_err(too_busy)?;
        let counters = Counters { connection: peer.unread.clone(), port: self.unread.clone() };
        counters.check()?;
        let reply = spawn_blocking(move || {
            let _thread = thread;
            Handle::current().block_on(async { encode_whole(next.run(request).await, counters).await })
        });
        reply.await.map_err(|error| Status::internal(error.to_string()))?
    }
}

async fn intercept(State(reads): State<Arc<LargeReads>>, request: Request, next: Next) -> Response {
    let is_large = PATHS.contains(&request.uri().path());
    let Some(peer) = Peer::of(request.extensions()).filter(|_| is_large).cloned() else {
        return next.run(request).await;
    };
    let protocol = Protocol::of(request.headers());
    let deadline = deadline::of(request.headers());
    let answering = reads.answer(&peer, request, next);
    let answer = match deadline {
        Some(deadline) => timeout_at(deadline, answering).await.unwrap_or_else(|_| Err(deadline::exceeded())),
        None => answering.await,
    };
    answer.unwrap_or_else(|status| {
        reads.daemon.metrics.count_refusal(RejectReason::LargeRead);
        protocol.refuse(status)
    })
}

async fn receive_whole(request: Request) -> Result<Request, Status> {
    let (head, body) = request.into_parts();
    // There is room for gRPC-Web's base64. The exact limit is applied to the message.
    match to_bytes(body, 2 * MAX_REQUEST_BYTES).await {
        Ok(bytes) => Ok(Request::from_parts(head, bytes.into())),
        Err(_) => Err(Status::out_of_range(format!("the request is cut off, or over {MAX_REQUEST_BYTES} bytes"))),
    }
}

/// tonic encodes a reply only when its body is read.
async fn encode_whole(response: Response, counters: Counters) -> Result<Response, Status> {
    let (mut head, body) = response.into_parts();
    if body.is_end_stream() {
        return Ok(Response::from_parts(head, body));
    }
    if let Some(length) = body.size_hint().exact() {
        head.headers.insert(CONTENT_LENGTH, length.into());
    }
    let collected = body.collect().await.map_err(|error| Status::internal(error.to_string()))?;
    let trailers = collected.trailers().cloned().map(Frame::trailers);
    let mut rest = counters.count(&collected.to_bytes());
    let pieces = std::iter::from_fn(move || {
        let length = rest.len().min(PIECE_BYTES);
        (length > 0).then(|| Frame::data(rest.split_to(length)))
    });
    let frames = futures_util::stream::iter(pieces.chain(trailers).map(Ok::<_, Infallible>));
    Ok(Response::from_parts(head, Body::new(StreamBody::new(frames))))
}
