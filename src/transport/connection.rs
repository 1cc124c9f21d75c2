//! One connection, from its handshake to its close.

use std::future::poll_fn;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use hyper::rt::Executor;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio::time::{Instant, sleep, timeout_at};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::anonymous::Authentication;
use super::executor::{Spawner, Streams};
use super::service::{Event, Limits, Origin, Service};
use super::socket::Socket;

/// Streams that HTTP/2 allows beyond our own limit. At HTTP/2's limit a client waits in silence; at ours it is told.
const SPARE_STREAMS: usize = 256;
/// What may wait for one stream whose reader has stopped.
const STREAM_BUFFER_BYTES: usize = 1024;
/// The most that an HTTP/1 request's head may have, and that may wait for a reader that has stopped.
const HTTP1_BUFFER_BYTES: usize = 64 * 1024;
/// How long a connection that has sent no request is given to close by itself.
const CLOSE_GRACE: Duration = Duration::from_millis(200);
/// The first byte of every TLS connection, and of no HTTP request.
const TLS_HANDSHAKE: u8 = 0x16;

/// What one port's connections share.
pub struct Port<S> {
    pub service: S,
    pub closing: CancellationToken,
}

pub async fn serve<S: Service>(
    socket: TcpStream,
    address: SocketAddr,
    authentication: Option<Authentication>,
    port: Arc<Port<S>>,
    _permit: OwnedSemaphorePermit,
) {
    let deadline = Instant::now() + port.service.limits().handshake_timeout;
    let _open = Open::count(&port.service);
    let (drop_signal, origin_dropped) = oneshot::channel();
    let origin = Origin { address, lacks_tls: false, authentication, _drop_signal: drop_signal };
    match port.service.tls() {
        None => serve_http(Socket(socket), origin, &port, deadline).await,
        // Boxed, so that plain connections do not carry room for TLS.
        Some(config) => Box::pin(serve_tls(config.into(), socket, origin, &port, deadline)).await,
    }
    // An upgraded socket outlives HTTP. It keeps its permit, and a shutdown waits for it.
    _ = origin_dropped.await;
}

/// Tells the service of the close, also if the connection's task is aborted.
struct Open<'a, S: Service>(&'a S);

impl<'a, S: Service> Open<'a, S> {
    fn count(service: &'a S) -> Self {
        service.observe(Event::Opened);
        Self(service)
    }
}

impl<S: Service> Drop for Open<'_, S> {
    fn drop(&mut self) {
        self.0.observe(Event::Closed);
    }
}

async fn serve_tls<S: Service>(
    acceptor: TlsAcceptor,
    socket: TcpStream,
    origin: Origin,
    port: &Arc<Port<S>>,
    deadline: Instant,
) {
    let mut first_byte = [0];
    let peeked = timeout_at(deadline, socket.peek(&mut first_byte)).await;
    if matches!(peeked, Ok(Ok(1))) && first_byte != [TLS_HANDSHAKE] {
        let origin = Origin { lacks_tls: true, ..origin };
        return Box::pin(serve_http(Socket(socket), origin, port, deadline)).await;
    }
    match timeout_at(deadline, acceptor.accept(socket)).await {
        Ok(Ok(secured)) => serve_http(secured, origin, port, deadline).await,
        Ok(Err(_)) | Err(_) => port.service.observe(Event::HandshakeFailed),
    }
}

#[derive(Default)]
struct Flags {
    has_request: AtomicBool,
    /// Close once the open requests are answered.
    should_close: AtomicBool,
    /// Close now.
    must_close: AtomicBool,
}

async fn serve_http<S: Service>(
    socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    origin: Origin,
    port: &Arc<Port<S>>,
    deadline: Instant,
) {
    let mut streams = Streams::default();
    let flags = Arc::new(Flags::default());
    // As one of the streams, this is polled only when it is woken, and not at every broadcast.
    streams.spawner.execute(decide_when_to_close(port.clone(), flags.clone(), deadline));
    let peer = port.service.peer(origin);
    let service = service_fn(|request| {
        flags.has_request.store(true, Relaxed);
        port.service.answer(request, &peer)
    });
    let builder = protocol(streams.spawner.clone(), port.service.limits());
    let mut connection = pin!(builder.serve_connection_with_upgrades(TokioIo::new(socket), service));
    // An error here is the peer's doing, and there is no one left to tell.
    _ = poll_fn(|context| {
        let mut polled = streams.poll_with(connection.as_mut(), context);
        if polled.is_pending() && flags.should_close.swap(false, Relaxed) {
            connection.as_mut().graceful_shutdown();
            polled = streams.poll_with(connection.as_mut(), context);
        }
        if flags.must_close.load(Relaxed) { Ok(()).into() } else { polled }
    })
    .await;
}

/// A connection is closed at a shutdown, or at `deadline` if it has sent no request by then.
async fn decide_when_to_close<S: Service>(port: Arc<Port<S>>, flags: Arc<Flags>, deadline: Instant) {
    if port.closing.is_cancelled() {
        // A probe that comes during the shutdown gets time to ask.
        sleep(CLOSE_GRACE).await;
    } else if timeout_at(deadline, port.closing.cancelled()).await.is_err() {
        if flags.has_request.load(Relaxed) {
            port.closing.cancelled().await;
        } else {
            port.service.observe(Event::HandshakeFailed);
        }
    }
    flags.should_close.store(true, Relaxed);
    sleep(CLOSE_GRACE).await;
    flags.must_close.store(!flags.has_request.load(Relaxed), Relaxed);
}

fn protocol(spawner: Spawner, limits: Limits) -> Builder<Spawner> {
    let max_streams = limits.streams_per_connection + SPARE_STREAMS;
    let mut builder = Builder::new(spawner);
    builder
        .http1()
        .timer(TokioTimer::new())
        .header_read_timeout(limits.handshake_timeout)
        .max_buf_size(HTTP1_BUFFER_BYTES);
    builder
        .http2()
        .timer(TokioTimer::new())
        .auto_date_header(false)
        .max_concurrent_streams(u32::try_from(max_streams).ok())
        .max_pending_accept_reset_streams(max_streams)
        .max_send_buf_size(STREAM_BUFFER_BYTES)
        .keep_alive_interval(limits.keepalive)
        .keep_alive_timeout(limits.keepalive);
    builder
}
