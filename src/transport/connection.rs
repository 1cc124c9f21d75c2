//! One connection, from its handshake to its close.

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::net::TcpStream;
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio_util::sync::CancellationToken;

use super::anonymous::Authentication;
use super::closer::Closer;
use super::handshake::{self, Handshake, TlsTurns};
use super::service::{Event, Origin, Service};
use super::{http1, http2};

/// What one port's connections share.
pub struct Port<S> {
    pub service: S,
    pub closing: CancellationToken,
    pub tls_turns: TlsTurns,
}

/// Each stage is boxed, so that a connection has room only for the one that it is in.
pub async fn serve<S: Service>(
    socket: TcpStream,
    address: SocketAddr,
    authentication: Option<Authentication>,
    port: Arc<Port<S>>,
    _permit: OwnedSemaphorePermit,
) {
    let service = &port.service;
    let _open = Open::count(service);
    let closer = Closer::new(service, &port.closing);
    let handshake = Box::pin(handshake::make(socket, service, &port.tls_turns, &closer));
    let Some(Handshake { socket, lacks_tls, is_http2 }) = handshake.await else { return };

    let (drop_signal, origin_dropped) = oneshot::channel();
    let peer = service.peer(Origin { address, lacks_tls, authentication, _drop_signal: drop_signal });
    let answer = |request| {
        closer.note_request();
        service.answer(request, &peer)
    };
    // An error here is the peer's doing, and there is no one left to tell.
    if is_http2 {
        Box::pin(http2::serve(socket, answer, service.limits(), &closer)).await;
    } else if let Some(stream) = Box::pin(http1::serve(socket, answer, service.limits(), &closer)).await {
        _ = stream.send().await;
    }
    drop(peer);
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
