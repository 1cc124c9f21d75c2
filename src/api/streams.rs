//! A subscription over gRPC, over gRPC-Web, or as server-sent events.
//!
//! Frames go out as the hub encoded them, with no work and no copy for each subscriber.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::extract::{Extension, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::{Extensions, StatusCode};
use axum::response::Response;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::stream::{Empty, empty, unfold};
use http_body_util::StreamBody;
use tokio::time::Instant;
use tonic::Status;

use super::response::{EVENT_STREAM, NOT_BUFFERED, Protocol, end_event, respond, trailers};
use super::{PeerConnection, grpc, query, requests};
use crate::daemon::{Daemon, Frame, Interest, Refusal, RejectReason, StreamKind, StreamPermit, Subscription};
use crate::events::Cursor;
use crate::lock::lock;
use crate::proto::{self, WatchClockRequest, WatchEventsRequest, WatchPlanRequest};
use crate::transport::LongLived;

/// Makes a stream's last frame, which says why it ends.
type End = fn(Status) -> http_body::Frame<Bytes>;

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
pub struct OpenStream {
    pub subscription: Subscription,
    _permit: StreamPermit,
}

impl OpenStream {
    pub fn open(daemon: &Daemon, request: WatchRequest, extensions: &Extensions) -> Result<Self, Status> {
        let world = requests::world(&request.world);
        let interest = Interest {
            kind: request.kind,
            world: world.to_owned(),
            locales: requests::locales(&request.locales)?,
            interval: requests::interval(request.interval)?,
            world_id: daemon.snapshots.now().id_of(world)?,
        };
        let cursor = requests::given(&request.cursor).map(|text| Cursor::read(text, interest.world_id)).transpose();
        let cursor = cursor.map_err(|why| Status::invalid_argument(why.to_string()))?;
        let opened = PeerConnection::of(extensions)?
            .open_stream(daemon)
            .and_then(|permit| Ok(Self { subscription: daemon.subscribe(interest, cursor)?, _permit: permit }));
        if matches!(opened, Err(Refusal::Full { .. })) {
            daemon.metrics.count_refusal(RejectReason::subscribers);
        }
        Ok(opened?)
    }

    fn into_body(self, encode: fn(&Frame) -> Bytes, end: End) -> Body {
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

/// tonic would encode each message anew for each stream, so it is given none, and `attach_grpc_body` swaps in ours.
pub type NoMessages<T> = Empty<Result<T, Status>>;

/// Carries a stream through tonic. An extension must be `Clone`, and a stream is not.
#[derive(Clone)]
struct StreamExtension {
    stream: Arc<Mutex<Option<OpenStream>>>,
    deadline: Option<Instant>,
}

/// Opens a stream for gRPC or gRPC-Web.
pub fn grpc<T>(
    daemon: &Daemon,
    request: tonic::Request<impl Into<WatchRequest>>,
) -> Result<tonic::Response<NoMessages<T>>, Status> {
    let (metadata, extensions, message) = request.into_parts();
    let stream = OpenStream::open(daemon, message.into(), &extensions)?;
    let mut response = tonic::Response::new(empty());
    let deadline = grpc::deadline(metadata.as_ref());
    response.extensions_mut().insert(StreamExtension { stream: Arc::new(Mutex::new(Some(stream))), deadline });
    Ok(response)
}

/// If tonic's response carries a stream, this makes that its body. It comes after tonic-web, which would encode each
/// message anew too.
pub fn attach_grpc_body(mut response: Response) -> Response {
    let Some(StreamExtension { stream, deadline }) = response.extensions_mut().remove() else { return response };
    let Some(stream) = lock(&stream).take() else { return response };
    let content_type = response.headers().get(CONTENT_TYPE).map_or(&[][..], |value| value.as_bytes());
    let (encode, end): (fn(&Frame) -> Bytes, End) = if content_type.starts_with(b"application/grpc-web-text") {
        (Frame::grpc_web_text, |status| http_body::Frame::data(BASE64_STANDARD.encode(web_trailers(status)).into()))
    } else if content_type.starts_with(b"application/grpc-web") {
        (Frame::grpc_message, |status| http_body::Frame::data(web_trailers(status).into()))
    } else {
        (Frame::grpc_message, |status| http_body::Frame::trailers(trailers(status)))
    };
    let body = stream.into_body(encode, end);
    *response.body_mut() = match deadline {
        Some(deadline) => grpc::end_at(deadline, body, end),
        None => body,
    };
    response.extensions_mut().insert(LongLived);
    response
}

/// gRPC-Web sends its trailers as a last message.
fn web_trailers(status: Status) -> Vec<u8> {
    const IS_TRAILERS: u8 = 0x80;
    let trailers = trailers(status);
    let lines = trailers.iter().flat_map(|(name, value)| [name.as_str().as_bytes(), b":", value.as_bytes(), b"\r\n"]);
    let text = Vec::from_iter(lines).concat();
    [&[IS_TRAILERS][..], &(text.len() as u32).to_be_bytes(), &text].concat()
}

pub async fn server_sent_events<M: prost::Name + Default + Into<WatchRequest>>(
    State(daemon): State<Arc<Daemon>>,
    head: Parts,
) -> Response {
    match query::read::<M>(&head).and_then(|request| OpenStream::open(&daemon, request.into(), &head.extensions)) {
        Ok(stream) => {
            let events =
                stream.into_body(Frame::server_sent_event, |status| http_body::Frame::data(end_event(status).into()));
            respond(StatusCode::OK, EVENT_STREAM, (NOT_BUFFERED, Extension(LongLived), events))
        }
        Err(status) => Protocol::of(&head.uri, &head.headers).refuse(status),
    }
}
