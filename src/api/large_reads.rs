//! Calls whose replies can be large.
//!
//! They take turns on threads apart from the streams', so they delay no boundary, and stop when their caller leaves.
//! The bytes that peers have not read yet are counted, and no reply is added to too many.

use std::convert::Infallible;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use axum::Router;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::CONTENT_LENGTH;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tokio::runtime::Handle;
use tokio::sync::{Mutex, Semaphore, oneshot};
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};
use tonic::Status;

use super::response::Protocol;
use super::{PeerConnection, grpc};
use crate::daemon::{Daemon, RejectReason};

const PATHS: [&str; 18] = [
    "/shichen.v1.ClockService/ListChanges",
    "/shichen.v1.ClockService/ListOccurrences",
    "/shichen.v1.ClockService/ListWeather",
    "/shichen.v1.ClockService/GetPlan",
    "/shichen.v1.ClockService/ListWorlds",
    "/shichen.v1.ClockService/ListLocales",
    "/shichen.v1.AdminService/GetStatus",
    "/shichen.v1.AdminService/ListHistory",
    "/shichen.v1.AdminService/ListCreatedWorlds",
    "/shichen.v1.AdminService/GetWorld",
    "/shichen.v1.AdminService/Preview",
    "/v1/changes",
    "/v1/occurrences",
    "/v1/weather",
    "/v1/plan",
    "/v1/worlds",
    "/v1/locales",
    "/metrics",
];
/// Over HTTP/1 hyper copies what it is given, and that copy is not counted. So it gets a reply in pieces.
const PIECE_BYTES: usize = 32 * 1024;
const MAX_PER_CONNECTION_MIB: usize = 24;
const MAX_PER_PORT_MIB: usize = 256;
/// Past this on a port, only connections with nothing unread are served, so a few that never read starve no others.
const MAX_PER_PORT_FOR_SLOW_READERS_MIB: usize = MAX_PER_PORT_MIB / 2;

/// Each port has its own, so that players cannot keep an operator waiting.
pub struct LargeReads {
    daemon: Arc<Daemon>,
    threads: Arc<Semaphore>,
    unread_bytes: Arc<AtomicUsize>,
}

/// One connection's share of the large reads.
#[derive(Default)]
pub struct ConnectionReads {
    /// This is held during each read, so that a connection with many of them waits its turn with the others.
    turn: Mutex<()>,
    unread_bytes: Arc<AtomicUsize>,
}

impl LargeReads {
    pub fn new(daemon: &Arc<Daemon>) -> Arc<Self> {
        // One core is left to the streams, if there are two.
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads = Arc::new(Semaphore::new((cores - 1).max(1)));
        Arc::new(Self { daemon: daemon.clone(), threads, unread_bytes: Arc::default() })
    }

    pub fn guard(self: &Arc<Self>, routes: Router) -> Router {
        routes.route_layer(from_fn_with_state(self.clone(), intercept))
    }

    async fn answer(&self, request: Request, next: Next) -> Result<Response, Status> {
        let connection = PeerConnection::of(request.extensions())?.clone();
        let max_wait = self.daemon.snapshots.files().config.server.handshake_timeout / 2;
        let deadline = Instant::now() + max_wait;
        let too_busy = |_| {
            let why = format!("too many large reads: no turn came in {max_wait:?}, half of server.handshake_timeout");
            Status::resource_exhausted(why)
        };
        let _turn = timeout_at(deadline, connection.large_reads.turn.lock()).await.map_err(too_busy)?;
        let thread = timeout_at(deadline, self.threads.clone().acquire_owned()).await.map_err(too_busy)?;
        let unread = UnreadBytes {
            on_connection: connection.large_reads.unread_bytes.clone(),
            on_port: self.unread_bytes.clone(),
        };
        unread.check()?;
        // The thread would not notice otherwise that this future is dropped.
        let (_caller, caller_has_left) = oneshot::channel::<Infallible>();
        let reply = spawn_blocking(move || {
            let _thread = thread;
            Handle::current().block_on(async {
                tokio::select! {
                    biased;
                    _ = caller_has_left => Err(Status::cancelled("the caller has left")),
                    reply = async { encode_whole(next.run(request).await, unread).await } => reply,
                }
            })
        });
        reply.await.map_err(|error| Status::internal(error.to_string()))?
    }
}

async fn intercept(State(reads): State<Arc<LargeReads>>, request: Request, next: Next) -> Response {
    if !PATHS.contains(&request.uri().path()) {
        return next.run(request).await;
    }
    let protocol = Protocol::of(request.uri(), request.headers());
    let deadline = grpc::deadline(request.headers());
    let answering = reads.answer(request, next);
    let answer = match deadline {
        Some(deadline) => timeout_at(deadline, answering).await.unwrap_or_else(|_| Err(grpc::deadline_exceeded())),
        None => answering.await,
    };
    answer.unwrap_or_else(|status| {
        reads.daemon.metrics.count_refusal(RejectReason::large_reads);
        protocol.refuse(status)
    })
}

/// Reads the whole body here, because tonic encodes a reply only when it is read.
async fn encode_whole(response: Response, unread: UnreadBytes) -> Result<Response, Status> {
    let (mut head, body) = response.into_parts();
    if body.is_end_stream() {
        return Ok(Response::from_parts(head, body));
    }
    if let Some(length) = body.size_hint().exact() {
        head.headers.insert(CONTENT_LENGTH, length.into());
    }
    let collected = body.collect().await.map_err(|error| Status::internal(error.to_string()))?;
    let trailers = collected.trailers().cloned().map(Frame::trailers);
    let mut rest = unread.count(&collected.to_bytes());
    let pieces = std::iter::from_fn(move || {
        let length = rest.len().min(PIECE_BYTES);
        (length > 0).then(|| Frame::data(rest.split_to(length)))
    });
    let frames = futures_util::stream::iter(pieces.chain(trailers).map(Ok::<_, Infallible>));
    Ok(Response::from_parts(head, Body::new(StreamBody::new(frames))))
}

/// The two counts that a reply adds to.
struct UnreadBytes {
    on_connection: Arc<AtomicUsize>,
    on_port: Arc<AtomicUsize>,
}

impl UnreadBytes {
    /// A reply's size is not known until it is made, so one reply may pass a limit.
    fn check(&self) -> Result<(), Status> {
        let on_connection = self.on_connection.load(Relaxed);
        let on_port = self.on_port.load(Relaxed);
        let (limit, scope) = if on_connection >= MAX_PER_CONNECTION_MIB << 20 {
            (MAX_PER_CONNECTION_MIB, "this connection")
        } else if on_port >= MAX_PER_PORT_MIB << 20 {
            (MAX_PER_PORT_MIB, "this port")
        } else if on_port >= MAX_PER_PORT_FOR_SLOW_READERS_MIB << 20 && on_connection > 0 {
            (MAX_PER_PORT_FOR_SLOW_READERS_MIB, "this port, and some are this connection's")
        } else {
            return Ok(());
        };
        Err(Status::resource_exhausted(format!("the limit of {limit} MiB of unread replies is reached on {scope}")))
    }

    /// Returns the same bytes, which count until the last slice of them is dropped.
    fn count(self, reply: &[u8]) -> Bytes {
        self.on_connection.fetch_add(reply.len(), Relaxed);
        self.on_port.fetch_add(reply.len(), Relaxed);
        // They are copied, because an encoder's buffer may be twice the size of what it holds.
        Bytes::from_owner(CountedReply { reply: reply.into(), unread: self })
    }
}

struct CountedReply {
    reply: Box<[u8]>,
    unread: UnreadBytes,
}

impl AsRef<[u8]> for CountedReply {
    fn as_ref(&self) -> &[u8] {
        &self.reply
    }
}

impl Drop for CountedReply {
    fn drop(&mut self) {
        self.unread.on_connection.fetch_sub(self.reply.len(), Relaxed);
        self.unread.on_port.fetch_sub(self.reply.len(), Relaxed);
    }
}
