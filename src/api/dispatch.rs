//! Sends each request to the port's gRPC services or to its HTTP routes.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::Version;
use axum::http::header::{CONTENT_TYPE, ORIGIN};
use tokio_rustls::rustls::ServerConfig;
use tonic::Status;
use tower::ServiceExt;

use super::errors::Protocol;
use super::large_reads::LargeReads;
use super::peer::Peer;
use super::{grpc, http};
use crate::daemon::{Daemon, RejectReason};
use crate::transport::{ConnectionEvent, ConnectionLimits, Handler, PeerInfo, ResponseFuture};

/// In a cluster a command may take 3 s, and a reload may take longer. Their callers are trusted.
const ADMIN_EXTRA_TIME: Duration = Duration::from_secs(30);
/// These are answered without TLS too, because Kubernetes' gRPC probes cannot speak it.
const PROBE_PATHS: [&str; 3] = ["/healthz", "/readyz", "/grpc.health.v1.Health/Check"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Port {
    Public,
    Admin,
}

pub struct Dispatcher {
    port: Port,
    daemon: Arc<Daemon>,
    grpc: Router,
    http: Router,
}

impl Dispatcher {
    pub fn new(port: Port, daemon: &Arc<Daemon>) -> anyhow::Result<Self> {
        let large_reads = LargeReads::new(daemon);
        let (grpc, http) = match port {
            Port::Public => (grpc::public(daemon)?, http::public(daemon, &large_reads)),
            Port::Admin => (grpc::admin(daemon)?, http::admin(daemon, &large_reads)),
        };
        let grpc = large_reads.guard(grpc);
        // `with_state` builds the routes now, rather than for each request.
        Ok(Self { port, daemon: daemon.clone(), grpc: grpc.with_state(()), http: http.with_state(()) })
    }

    fn request_timeout(&self) -> Duration {
        match self.port {
            Port::Public => self.limits().handshake_timeout,
            Port::Admin => self.limits().handshake_timeout + ADMIN_EXTRA_TIME,
        }
    }
}

impl Handler for Dispatcher {
    type PerConnection = Arc<Peer>;

    fn limits(&self) -> ConnectionLimits {
        let settings = &self.daemon.snapshots.files().config.server;
        ConnectionLimits {
            handshake_timeout: settings.handshake_timeout,
            keepalive: settings.keepalive,
            streams_per_connection: settings.max_streams_per_connection,
        }
    }

    fn tls(&self) -> Option<Arc<ServerConfig>> {
        let secrets = &self.daemon.snapshots.files().secrets;
        let tls = match self.port {
            Port::Public => &secrets.public_tls,
            Port::Admin => &secrets.admin_tls,
        };
        tls.as_ref().map(|tls| tls.value.server_config.clone())
    }

    fn connect(&self, origin: PeerInfo) -> Arc<Peer> {
        Arc::new(Peer::new(origin))
    }

    fn answer(&self, mut request: Request, peer: &Arc<Peer>) -> ResponseFuture {
        if peer.origin.lacks_tls && !PROBE_PATHS.contains(&request.uri().path()) {
            self.observe(ConnectionEvent::HandshakeFailed);
            let refusal = Status::unavailable("this port speaks TLS; use https://");
            return Box::pin(std::future::ready(Ok(Protocol::of(request.headers()).refuse(refusal))));
        }
        if self.port == Port::Public {
            self.daemon.metrics.public_requests.inc();
        }
        request.extensions_mut().insert(peer.clone());
        let router = if is_grpc(&request) { &self.grpc } else { &self.http };
        let protocol = Protocol::of(request.headers());
        let response = tokio::time::timeout(self.request_timeout(), router.clone().oneshot(request));
        Box::pin(async move {
            let message = "the request was not sent whole and answered in time (server.handshake_timeout)";
            response.await.unwrap_or_else(|_| Ok(protocol.refuse(Status::deadline_exceeded(message))))
        })
    }

    fn observe(&self, event: ConnectionEvent) {
        let metrics = &self.daemon.metrics;
        match event {
            ConnectionEvent::Opened => _ = metrics.connections.inc(),
            ConnectionEvent::Closed => _ = metrics.connections.dec(),
            ConnectionEvent::HandshakeFailed => metrics.count_refusal(RejectReason::Handshake),
            ConnectionEvent::OutOfDescriptors => metrics.count_refusal(RejectReason::Descriptors),
            ConnectionEvent::Evicted => metrics.count_refusal(RejectReason::Anonymous),
        }
    }
}

/// tonic itself takes any content type, which would let a web page post a command. A browser always sends `Origin`.
fn is_grpc(request: &Request) -> bool {
    let content_type = request.headers().get(CONTENT_TYPE).map_or(&[][..], |value| value.as_bytes());
    let is_grpc_type = matches!(content_type.strip_prefix(b"application/grpc"), Some([] | [b'+' | b';', ..]));
    is_grpc_type && request.version() == Version::HTTP_2 && !request.headers().contains_key(ORIGIN)
}
