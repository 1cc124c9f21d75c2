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
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_rustls::TlsAcceptor;

use super::Port;
use super::dispatch::{Peer, Site};
use super::executor::{Spawner, Streams};
use super::socket::Socket;
use crate::config;
use crate::daemon::{RejectReason, StreamLimit};

/// Streams that HTTP/2 allows beyond our own limit. At HTTP/2's limit a client waits in silence; at ours it is told.
const SPARE_STREAMS: usize = 256;
/// What may wait for one stream whose reader has stopped.
const STREAM_BUFFER_BYTES: usize = 1024;
/// The most that an HTTP/1 request's head may have, and that may wait for a reader that has stopped.
const HTTP1_BUFFER_BYTES: usize = 64 * 1024;
/// How long a connection with no request is given to take its leave.
const FAREWELL: Duration = Duration::from_millis(200);

pub async fn serve(socket: TcpStream, address: SocketAddr, site: Arc<Site>, _room: OwnedSemaphorePermit) {
    let (deadline, tls) = {
        let setup = site.daemon.view.setup();
        let tls = if site.port == Port::Public { &setup.secrets.public_tls } else { &setup.secrets.admin_tls };
        (
            Instant::now() + setup.config.server.handshake_timeout,
            tls.as_ref().map(|tls| TlsAcceptor::from(tls.config.clone())),
        )
    };
    site.daemon.metrics.connections.inc();
    match tls {
        None => speak_http(Socket(socket), address, &site, deadline).await,
        // Boxed, so that plain connections do not carry room for TLS.
        Some(tls) => {
            Box::pin(async {
                match timeout_at(deadline, tls.accept(socket)).await {
                    Ok(Ok(secured)) => speak_http(secured, address, &site, deadline).await,
                    _ => site.daemon.metrics.count_refusal(RejectReason::Handshake),
                }
            })
            .await;
        }
    }
    site.daemon.metrics.connections.dec();
}

#[derive(Default)]
struct Flags {
    has_asked: AtomicBool,
    should_close: AtomicBool,
    must_close: AtomicBool,
}

async fn speak_http(
    socket: impl AsyncRead + AsyncWrite + Unpin + 'static,
    address: SocketAddr,
    site: &Arc<Site>,
    deadline: Instant,
) {
    let (mut streams, flags) = (Streams::default(), Arc::new(Flags::default()));
    // Among the streams, this is polled only when it is woken, and not at every broadcast.
    streams.spawner.execute(decide_when_to_close(site.clone(), flags.clone(), deadline));
    let peer = Peer { address, streams: StreamLimit::default() };
    let service = service_fn(|request| {
        flags.has_asked.store(true, Relaxed);
        // Boxed, so that a stream does not carry room for this once it is open.
        Box::pin(site.answer(request, peer.clone()))
    });
    let builder = protocol(streams.spawner.clone(), &site.daemon.view.setup().config.server);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(socket), service));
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

async fn decide_when_to_close(site: Arc<Site>, flags: Arc<Flags>, deadline: Instant) {
    if site.closing.is_cancelled() {
        // A probe that comes during the shutdown gets time to ask.
        tokio::time::sleep(FAREWELL).await;
    } else if timeout_at(deadline, site.closing.cancelled()).await.is_err() {
        if flags.has_asked.load(Relaxed) {
            site.closing.cancelled().await;
        } else {
            site.daemon.metrics.count_refusal(RejectReason::Handshake);
        }
    }
    flags.should_close.store(true, Relaxed);
    sleep_until(Instant::now() + FAREWELL).await;
    flags.must_close.store(!flags.has_asked.load(Relaxed), Relaxed);
}

fn protocol(spawner: Spawner, settings: &config::Server) -> Builder<Spawner> {
    let mut builder = Builder::new(spawner);
    builder
        .http1()
        .timer(TokioTimer::new())
        .header_read_timeout(settings.handshake_timeout)
        .max_buf_size(HTTP1_BUFFER_BYTES);
    builder
        .http2()
        .timer(TokioTimer::new())
        .auto_date_header(false)
        .max_concurrent_streams(u32::try_from(settings.max_streams_per_connection + SPARE_STREAMS).ok())
        .max_pending_accept_reset_streams(settings.max_streams_per_connection + SPARE_STREAMS)
        .max_send_buf_size(STREAM_BUFFER_BYTES)
        .keep_alive_interval(settings.keepalive)
        .keep_alive_timeout(settings.keepalive);
    builder
}
