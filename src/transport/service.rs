//! What the transport asks of the code that answers a port's requests.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::response::Response;
use tokio::sync::oneshot;
use tokio_rustls::rustls::ServerConfig;

use super::anonymous::Authentication;

pub trait Service: Send + Sync + 'static {
    /// What the service keeps for each connection.
    type Peer: Send + Sync;

    /// Asked for each new connection, so that a reload takes effect.
    fn limits(&self) -> Limits;

    /// Asked for each new connection too. `None`: no TLS.
    fn tls(&self) -> Option<Arc<ServerConfig>>;

    fn peer(&self, origin: Origin) -> Self::Peer;

    fn answer(&self, request: Request, peer: &Self::Peer) -> Answer;

    fn observe(&self, event: Event);
}

/// Where a connection's requests come from.
pub struct Origin {
    pub address: SocketAddr,
    /// The port has TLS, and this peer does not speak it.
    pub lacks_tls: bool,
    /// `None` on a port that has no bound on anonymous connections.
    pub authentication: Option<Authentication>,
    /// The connection counts as open until its origin is dropped, so whatever takes over an upgraded socket keeps it.
    pub(super) _drop_signal: oneshot::Sender<Infallible>,
}

/// Boxed, so that a stream does not carry room for it once the stream is open.
pub type Answer = futures_util::future::BoxFuture<'static, Result<Response, Infallible>>;

/// An extension of a response whose body goes on for as long as its peer stays. Over HTTP/1 it is the connection's last.
#[derive(Clone, Copy)]
pub struct LongLived;

#[derive(Clone, Copy)]
pub struct Limits {
    /// A connection with no request by then is closed.
    pub handshake_timeout: Duration,
    /// A peer that is silent for this long is pinged, and dropped after as long again.
    pub keepalive: Duration,
    /// The service itself refuses streams past this, so that it can say why.
    pub streams_per_connection: usize,
}

#[derive(Clone, Copy)]
pub enum Event {
    Opened,
    Closed,
    /// TLS failed, or no request came in time.
    HandshakeFailed,
    /// A connection must wait, because no file descriptor is free.
    OutOfDescriptors,
    /// An anonymous connection was closed to make room for a newer one.
    Evicted,
}
