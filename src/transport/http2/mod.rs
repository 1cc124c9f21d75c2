//! HTTP/2, by h2. hyper's layer over it would ping each connection at a time of its own.

mod executor;
mod keepalive;
mod stream;

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Poll, ready};

use axum::extract::Request;
use bytes::Bytes;
use h2::Reason;
use h2::server::{Builder, Connection};
use tokio::time::sleep;

use self::executor::Streams;
use self::keepalive::Keepalive;
use super::closer::Closer;
use super::service::{Answer, Limits, Service};
use super::socket::Socket;

/// Streams that HTTP/2 allows beyond our own limit. At HTTP/2's limit a client waits in silence; at ours it is told.
const SPARE_STREAMS: usize = 256;
/// What may wait for one stream whose reader has stopped.
const STREAM_BUFFER_BYTES: usize = 1024;
/// What a peer may send before we have read it, on one stream and on all together.
const WINDOW_BYTES: u32 = 1024 * 1024;
const MAX_HEADER_BYTES: u32 = 16 * 1024;

#[derive(Default)]
struct CloseFlags {
    /// Close once the open requests are answered.
    is_due: AtomicBool,
    /// Close now.
    is_overdue: AtomicBool,
}

pub async fn serve(
    socket: Socket,
    answer: impl Fn(Request) -> Answer,
    limits: Limits,
    closer: &Closer<'_, impl Service>,
) -> Result<(), h2::Error> {
    // Boxed, so that the connection does not keep room for it.
    let Some(connection) = Box::pin(closer.in_time(handshake(socket, limits))).await else { return Ok(()) };
    let mut connection = connection?;
    let pings = connection.ping_pong().ok_or(Reason::INTERNAL_ERROR)?;
    let timer = pin!(sleep(limits.keepalive));
    let mut keepalive = Keepalive::new(pings, timer, limits.keepalive);

    let close = CloseFlags::default();
    let mut streams = Streams::default();
    // As one of the streams, this is polled only when it is woken, and not at every broadcast.
    streams.spawn(async {
        closer.wait_until_due().await;
        close.is_due.store(true, Relaxed);
        closer.wait_until_overdue().await;
        close.is_overdue.store(true, Relaxed);
    });
    poll_fn(|task| {
        streams.poll_with(task, |streams, context| {
            if close.is_overdue.load(Relaxed) || keepalive.poll_dead(context).is_ready() {
                return Poll::Ready(Ok(()));
            }
            if close.is_due.swap(false, Relaxed) {
                connection.graceful_shutdown();
            }
            while let Some(accepted) = ready!(connection.poll_accept(context)) {
                let (request, respond) = accepted?;
                keepalive.note_request();
                let response = answer(request.map(stream::request_body));
                streams.spawn(stream::send(response, respond));
            }
            Poll::Ready(Ok(()))
        })
    })
    .await
}

async fn handshake(socket: Socket, limits: Limits) -> Result<Box<Connection<Socket, Bytes>>, h2::Error> {
    let max_streams = limits.streams_per_connection + SPARE_STREAMS;
    let handshake = Builder::new()
        .initial_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES)
        .max_header_list_size(MAX_HEADER_BYTES)
        .max_concurrent_streams(max_streams.try_into().unwrap_or(u32::MAX))
        .max_pending_accept_reset_streams(max_streams)
        .max_send_buffer_size(STREAM_BUFFER_BYTES)
        .handshake(socket);
    handshake.await.map(Box::new)
}
