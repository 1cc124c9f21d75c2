//! A subscription over gRPC, as server-sent events, or on a WebSocket.
//!
//! Frames go out as the hub encoded them, with no work for each subscriber.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, Utf8Bytes, WebSocket, WebSocketUpgrade};
use axum::extract::{Extension, State};
use axum::http::header::{HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::{Extensions, HeaderMap, StatusCode};
use axum::response::Response;
use futures_util::SinkExt;
use futures_util::stream::{Empty, empty, unfold};
use http_body_util::StreamBody;
use tokio::time::timeout;
use tonic::Status;

use super::response::{ErrorResponse, NOT_BUFFERED, respond, trailers};
use super::{PeerConnection, query, requests};
use crate::daemon::{Daemon, Frame, Interest, Refusal, RejectReason, StreamKind, StreamPermit, Subscription};
use crate::events::Cursor;
use crate::lock::lock;
use crate::proto::{self, WatchClockRequest, WatchEventsRequest, WatchPlanRequest};
use crate::transport::LongLived;

/// A WebSocket's peer has nothing to send but pings and a close, and those have at most 125 bytes.
const MAX_RECEIVED_BYTES: usize = 256;
/// How long a WebSocket's peer has to close it, after the last message.
const CLOSE_GRACE: Duration = Duration::from_secs(1);

/// A request for a stream of any kind.
pub struct WatchRequest {
    kind: StreamKind,
    world: String,
    locales: Vec<String>,
    interval: Option<proto::Duration>,
    /// This is empty, unless a consumer of events has one.
    cursor: String,
}

impl From<WatchClockRequest> for WatchRequest {
    fn from(WatchClockRequest { world, locales, interval }: WatchClockRequest) -> Self {
        Self { kind: StreamKind::Clocks, world, locales, interval, cursor: String::new() }
    }
}

impl From<WatchPlanRequest> for WatchRequest {
    fn from(WatchPlanRequest { world, locales, interval }: WatchPlanRequest) -> Self {
        Self { kind: StreamKind::Plans, world, locales, interval, cursor: String::new() }
    }
}

impl From<WatchEventsRequest> for WatchRequest {
    fn from(WatchEventsRequest { world, locales, interval, cursor }: WatchEventsRequest) -> Self {
        Self { kind: StreamKind::Events, world, locales, interval, cursor }
    }
}

/// A subscription that also counts against its connection's limit.
struct OpenStream {
    subscription: Subscription,
    _permit: StreamPermit,
}

impl OpenStream {
    fn open(daemon: &Daemon, request: WatchRequest, extensions: &Extensions) -> Result<Self, Status> {
        let interest = Interest {
            kind: request.kind,
            world: requests::world(&request.world).to_owned(),
            locales: requests::locales(&request.locales)?,
            interval: requests::interval(request.interval)?,
        };
        let cursor = read_cursor(daemon, &request.cursor, &interest.world)?;
        let opened = PeerConnection::of(extensions)?
            .open_stream(daemon)
            .and_then(|permit| Ok(Self { subscription: daemon.subscribe(interest, cursor)?, _permit: permit }));
        if matches!(opened, Err(Refusal::Full { .. })) {
            daemon.metrics.count_refusal(RejectReason::subscribers);
        }
        Ok(opened?)
    }

    /// `end` makes the last frame, which says why the stream ends.
    fn into_body(
        self,
        encode: impl Fn(&Frame) -> Bytes + Copy + Send + 'static,
        end: impl Fn(Status) -> http_body::Frame<Bytes> + Copy + Send + 'static,
    ) -> Body {
        // `unfold` moves its state for each frame, and a box is cheap to move.
        let frames = unfold(Some(Box::new(self)), move |open| async move {
            let mut stream = open?;
            let (frame, still_open) = match stream.subscription.next().await {
                Ok(frame) => (http_body::Frame::data(encode(&frame)), Some(stream)),
                Err(refusal) => (end(refusal.into()), None),
            };
            Some((Ok::<_, Infallible>(frame), still_open))
        });
        Body::new(StreamBody::new(frames))
    }
}

fn read_cursor(daemon: &Daemon, text: &str, world: &str) -> Result<Option<Cursor>, Status> {
    if text.is_empty() {
        return Ok(None);
    }
    // An unknown world is the likelier mistake, so it is named first.
    daemon.snapshots.now().snapshot.state.settings_of(world).map_err(Refusal::from)?;
    Cursor::read(text, world).map(Some).map_err(|why| Status::invalid_argument(why.to_string()))
}

/// tonic would encode each message anew for each stream, so it is given none, and `attach_grpc_body` swaps in ours.
pub type NoMessages<T> = Empty<Result<T, Status>>;

/// Carries a stream through tonic. An extension must be `Clone`, and a stream is not.
#[derive(Clone)]
struct StreamExtension(Arc<Mutex<Option<OpenStream>>>);

/// Opens a stream for gRPC or gRPC-Web.
pub fn grpc<T>(
    daemon: &Daemon,
    request: tonic::Request<impl Into<WatchRequest>>,
) -> Result<tonic::Response<NoMessages<T>>, Status> {
    let (_, extensions, message) = request.into_parts();
    let stream = OpenStream::open(daemon, message.into(), &extensions)?;
    let mut response = tonic::Response::new(empty());
    response.extensions_mut().insert(StreamExtension(Arc::new(Mutex::new(Some(stream)))));
    Ok(response)
}

/// If tonic's response carries a stream, this makes that its body.
pub fn attach_grpc_body(mut response: Response) -> Response {
    let carried = response.extensions_mut().remove().and_then(|StreamExtension(stream)| lock(&stream).take());
    if let Some(stream) = carried {
        *response.body_mut() = stream.into_body(Frame::grpc_message, trailers);
        response.extensions_mut().insert(LongLived);
    }
    response
}

pub async fn server_sent_events<M: prost::Name + Default + Into<WatchRequest>>(
    State(daemon): State<Arc<Daemon>>,
    head: Parts,
) -> Result<Response, ErrorResponse> {
    let stream = OpenStream::open(&daemon, query::read::<M>(&head)?.into(), &head.extensions)?;
    let end = |status| http_body::Frame::data(format!("event: end\ndata: {}\n\n", ErrorResponse(status).json()).into());
    let events = stream.into_body(Frame::server_sent_event, end);
    Ok(respond(StatusCode::OK, "text/event-stream", (NOT_BUFFERED, Extension(LongLived), events)))
}

/// `WatchPlan` on a WebSocket.
///
/// Over HTTP/1.1 a browser opens six connections to a host for all its tabs, so a seventh stream of server-sent events
/// would block the site. WebSockets do not count toward the six.
pub async fn plan_socket(
    State(daemon): State<Arc<Daemon>>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
    head: Parts,
) -> Result<Response, ErrorResponse> {
    let upgrade = upgrade.map_err(|why| Status::invalid_argument(format!("want a WebSocket: {why}")))?;
    check_origin(&daemon, &head.headers)?;
    let connection = PeerConnection::of(&head.extensions)?.clone();
    let upgrade = upgrade
        .read_buffer_size(MAX_RECEIVED_BYTES)
        .max_frame_size(MAX_RECEIVED_BYTES)
        .max_message_size(MAX_RECEIVED_BYTES);
    // A browser hides the body of a refused upgrade from its page, so a refusal goes through the socket.
    let opened = query::read::<WatchPlanRequest>(&head)
        .and_then(|request| OpenStream::open(&daemon, request.into(), &head.extensions));
    Ok(upgrade.on_upgrade(async move |socket| {
        // An error is the peer's doing, and there is no one left to tell.
        _ = serve_socket(socket, opened).await;
        // Until here the connection counts as open.
        drop(connection);
    }))
}

/// Browsers apply no CORS to a WebSocket. They only say which page opens it.
fn check_origin(daemon: &Daemon, headers: &HeaderMap) -> Result<(), Status> {
    let Some(origin) = headers.get(ORIGIN) else { return Ok(()) };
    let origin = String::from_utf8_lossy(origin.as_bytes());
    let origin_host = origin.split_once("://").map(|(_, host)| host);
    let is_own = origin_host.zip(headers.get(HOST)).is_some_and(|(origin_host, host)| host == origin_host);
    if is_own || daemon.snapshots.files().config.server.allows_origin(&origin) {
        return Ok(());
    }
    Err(Status::permission_denied("the page's origin is not in server.allowed_origins"))
}

/// The last message says why the stream ends.
async fn serve_socket(mut socket: WebSocket, opened: Result<OpenStream, Status>) -> Result<(), axum::Error> {
    let end = match opened {
        Ok(stream) => send_frames(&mut socket, stream).await?,
        Err(refusal) => Some(refusal),
    };
    if let Some(status) = end {
        socket.send(Message::text(ErrorResponse(status).json())).await?;
        // Firefox drops the message if a close comes right behind it, so the peer gets time to close first.
        _ = timeout(CLOSE_GRACE, read_until_closed(&mut socket)).await;
    }
    socket.close().await
}

/// Returns why the daemon ends the stream, or `None` if the peer does.
async fn send_frames(socket: &mut WebSocket, mut stream: OpenStream) -> Result<Option<Status>, axum::Error> {
    loop {
        let next = tokio::select! {
            next = stream.subscription.next() => next,
            closed = read_until_closed(socket) => return closed.map(|()| None),
        };
        let json = match next {
            Ok(frame) => Utf8Bytes::try_from(frame.json()).map_err(axum::Error::new)?,
            Err(refusal) => return Ok(Some(refusal.into())),
        };
        socket.send(Message::Text(json)).await?;
    }
}

async fn read_until_closed(socket: &mut WebSocket) -> Result<(), axum::Error> {
    while socket.recv().await.transpose()?.is_some() {
        // Without this, pongs would pile up for a peer that pings and never reads.
        socket.flush().await?;
    }
    Ok(())
}
