//! `WatchPlan` on a WebSocket.
//!
//! Over HTTP/1.1 a browser opens six connections to a host for all its tabs, so a seventh stream of server-sent events
//! would block the site. WebSockets do not count toward the six.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use axum::response::Response;
use futures_util::{SinkExt, TryStreamExt};
use hyper::upgrade::OnUpgrade;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Result;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tonic::Status;

use super::response::ErrorResponse;
use super::streams::OpenStream;
use super::{PeerConnection, query};
use crate::daemon::Daemon;
use crate::proto::WatchPlanRequest;
use crate::transport::{Socket, upgraded_socket, write_joined};

/// A peer has nothing to send but pings and a close, and those have at most 125 bytes.
const MAX_RECEIVED_BYTES: usize = 256;
/// How long a peer has to close the socket, after the last message.
const CLOSE_GRACE: Duration = Duration::from_secs(1);
/// Each ping costs a write, so a flood of them would delay other subscribers.
const GAP_BETWEEN_PINGS: Duration = Duration::from_millis(100);

type WebSocket = WebSocketStream<Socket>;

pub async fn plan_socket(State(daemon): State<Arc<Daemon>>, mut request: Request) -> Result<Response, ErrorResponse> {
    let response = create_response_with_body(&request, Body::empty)
        .map_err(|why| Status::invalid_argument(format!("want a WebSocket: {why}")))?;
    let upgrade = hyper::upgrade::on(&mut request);
    let (head, _) = request.into_parts();
    check_origin(&daemon, &head.headers)?;
    let connection = PeerConnection::of(&head.extensions)?.clone();
    // A browser hides the body of a refused upgrade from its page, so a refusal goes through the socket.
    let opened = query::read::<WatchPlanRequest>(&head)
        .and_then(|request| OpenStream::open(&daemon, request.into(), &head.extensions).map(Box::new));
    tokio::spawn(async move {
        // An error is the peer's doing, and there is no one left to tell.
        if let Some(socket) = accept(upgrade).await {
            _ = serve_socket(socket, opened).await;
        }
        // Until here the connection counts as open.
        drop(connection);
    });
    Ok(response)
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

async fn accept(upgrade: OnUpgrade) -> Option<Box<WebSocket>> {
    let (socket, read_ahead) = upgraded_socket(upgrade.await.ok()?)?;
    let config = WebSocketConfig::default()
        .read_buffer_size(MAX_RECEIVED_BYTES)
        .max_frame_size(Some(MAX_RECEIVED_BYTES))
        .max_message_size(Some(MAX_RECEIVED_BYTES));
    // It is boxed, as the stream is, because each future that it passes through would have room for it.
    Some(Box::new(WebSocket::from_partially_read(socket, read_ahead, Role::Server, Some(config)).await))
}

/// The last message says why the stream ends.
async fn serve_socket(mut socket: Box<WebSocket>, opened: Result<Box<OpenStream>, Status>) -> Result<()> {
    let end = match opened {
        Ok(stream) => send_frames(&mut socket, stream).await?,
        Err(refusal) => Some(refusal),
    };
    if let Some(status) = end {
        send_text(&mut socket, ErrorResponse(status).json().as_bytes()).await?;
        // Firefox drops the message if a close comes right behind it, so the peer gets time to close first.
        _ = timeout(CLOSE_GRACE, read_until_closed(&mut socket)).await;
    }
    SinkExt::close(&mut socket).await
}

/// Returns why the daemon ends the stream, or `None` if the peer does.
async fn send_frames(socket: &mut WebSocket, mut stream: Box<OpenStream>) -> Result<Option<Status>> {
    loop {
        let next = tokio::select! {
            next = stream.subscription.next() => next,
            closed = read_until_closed(socket) => return closed.map(|()| None),
        };
        let json = match next {
            Ok(frame) => frame.json(),
            Err(refusal) => return Ok(Some(refusal.into())),
        };
        send_text(socket, &json).await?;
    }
}

/// tungstenite would copy the text to a buffer, and keep that buffer for as long as the socket.
async fn send_text(socket: &mut WebSocket, text: &[u8]) -> Result<()> {
    // A pong may be half sent.
    socket.flush().await?;
    let mut head = Vec::new();
    FrameHeader { opcode: OpCode::Data(Data::Text), ..FrameHeader::default() }.format(text.len() as u64, &mut head)?;
    Ok(write_joined(socket.get_mut(), head, text, &[]).await?)
}

async fn read_until_closed(socket: &mut WebSocket) -> Result<()> {
    while let Some(message) = socket.try_next().await? {
        // Without this, pongs would pile up for a peer that pings and never reads.
        socket.flush().await?;
        if !message.is_close() {
            sleep(GAP_BETWEEN_PINGS).await;
        }
    }
    Ok(())
}
