//! `WatchPlan` over a WebSocket.
//!
//! Over HTTP/1.1 a browser opens six connections to a host for all its tabs, so a seventh stream of server-sent events
//! would block the site. WebSockets do not count toward the six.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, Utf8Bytes, WebSocket, WebSocketUpgrade};
use axum::extract::{Extension, State};
use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::get;
use futures_util::SinkExt;
use tokio::time::timeout;
use tonic::Status;

use super::clock::open_stream;
use crate::api::errors::ErrorResponse;
use crate::api::peer::Peer;
use crate::api::streaming::Stream;
use crate::daemon::{Daemon, StreamKind};

/// A peer has nothing to send but pings and a close, and those have at most 125 bytes.
const MAX_RECEIVED_BYTES: usize = 256;
const CLOSE_GRACE: Duration = Duration::from_secs(1);

pub fn routes(daemon: &Arc<Daemon>) -> Router {
    Router::new().route("/v1/plan/socket", get(watch_plan)).with_state(daemon.clone())
}

async fn watch_plan(
    State(daemon): State<Arc<Daemon>>,
    Extension(peer): Extension<Arc<Peer>>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
    request: Parts,
) -> Result<Response, ErrorResponse> {
    let upgrade = upgrade.map_err(|why| Status::invalid_argument(format!("want a WebSocket: {why}")))?;
    check_origin(&daemon, &request.headers)?;
    let upgrade = upgrade
        .read_buffer_size(MAX_RECEIVED_BYTES)
        .max_frame_size(MAX_RECEIVED_BYTES)
        .max_message_size(MAX_RECEIVED_BYTES);
    // A browser hides the body of a refused upgrade from its page, so a refusal goes through the socket.
    let opened = open_stream(StreamKind::Plans, "", &daemon, &request);
    Ok(upgrade.on_upgrade(async move |socket| {
        // An error is the peer's doing, and there is no one left to tell.
        _ = serve(socket, opened).await;
        // Until here the connection counts as open.
        drop(peer);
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
async fn serve(mut socket: WebSocket, opened: Result<Stream, Status>) -> Result<(), axum::Error> {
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
async fn send_frames(socket: &mut WebSocket, mut stream: Stream) -> Result<Option<Status>, axum::Error> {
    loop {
        let next = tokio::select! {
            next = stream.next() => next,
            closed = read_until_closed(socket) => return closed.map(|()| None),
        };
        let json = match next {
            Ok(frame) => Utf8Bytes::try_from(frame.json()).map_err(axum::Error::new)?,
            Err(status) => return Ok(Some(status)),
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
