//! What the public port and the admin port serve. Handlers validate, call the daemon, and convert.

mod admin;
mod admission;
mod auth;
mod clock;
mod connect;
mod grpc;
mod health;
mod http;
mod large_reads;
mod origin;
mod overview;
mod pages;
mod query;
mod requests;
mod response;
mod streams;
mod websocket;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{CONTENT_TYPE, ORIGIN};
use axum::http::{Extensions, Version};
use tokio::runtime::Handle;
use tokio::time::timeout;
use tokio_rustls::rustls::ServerConfig;
use tonic::{Code, Status};
use tower::ServiceExt;

use self::large_reads::{ConnectionReads, LargeReads};
use self::response::Protocol;
use crate::config::Config;
use crate::daemon::{Daemon, Refusal, RejectReason, StreamLimit, StreamPermit};
use crate::transport::{
    BoundPort, Capacity, ConnectionEvent, ConnectionLimits, Handler, OpenPorts, PeerInfo, ResponseFuture,
};

/// Descriptors that no connection can take, so that the state file and reloads go on working.
const DESCRIPTORS_FOR_FILES: usize = 24;
/// Connections without a token get one part in this many of the descriptors, within the bounds below.
const ANONYMOUS_DIVISOR: usize = 32;
const MIN_ANONYMOUS: usize = 8;
const MAX_ANONYMOUS: usize = 4_096;
/// The admin port allows more time, because a command in a cluster may take 3 s, and a reload longer.
const ADMIN_EXTRA_TIME: Duration = Duration::from_secs(30);

/// Both ports, bound but not yet answering.
pub struct Ports {
    pub public: BoundPort,
    pub admin: BoundPort,
}

impl Ports {
    /// The public port will run on `public_runtime`, and the admin port on the caller's.
    pub fn bind(config: &Config, public_runtime: Handle) -> anyhow::Result<Self> {
        let bind = |key, address, runtime| {
            BoundPort::bind(address, config.server.keepalive, runtime)
                .with_context(|| format!("{key}: cannot listen on {address}"))
        };
        Ok(Self {
            public: bind("server.listen", config.server.listen, public_runtime)?,
            admin: bind("admin.listen", config.admin.listen, Handle::current())?,
        })
    }

    pub fn serve(self, daemon: &Arc<Daemon>, descriptor_limit: u64) -> anyhow::Result<OpenPorts> {
        let descriptors = usize::try_from(descriptor_limit).unwrap_or(usize::MAX);
        let anonymous = (descriptors / ANONYMOUS_DIVISOR).clamp(MIN_ANONYMOUS, MAX_ANONYMOUS);
        // The admin port's connections that have a token get as much room as those that have none.
        let reserved = DESCRIPTORS_FOR_FILES + 2 * anonymous;
        let for_subscribers = descriptors.saturating_sub(reserved).max(descriptors / 4);
        let server = OpenPorts::default();
        server.serve(self.public, Dispatcher::new(Port::Public, daemon)?, Capacity::Total(for_subscribers));
        server.serve(self.admin, Dispatcher::new(Port::Admin, daemon)?, Capacity::Evicting(anonymous));
        Ok(server)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Port {
    Public,
    Admin,
}

/// Sends each of a port's requests to its gRPC services or to its HTTP routes.
struct Dispatcher {
    port: Port,
    daemon: Arc<Daemon>,
    grpc: Router,
    http: Router,
}

impl Dispatcher {
    fn new(port: Port, daemon: &Arc<Daemon>) -> anyhow::Result<Self> {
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
    type PerConnection = Arc<PeerConnection>;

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

    fn may_be_probe(&self, first_bytes: &[u8]) -> bool {
        health::may_be_probe(first_bytes)
    }

    fn connect(&self, peer: PeerInfo) -> Arc<PeerConnection> {
        Arc::new(PeerConnection { peer, streams: StreamLimit::default(), large_reads: ConnectionReads::default() })
    }

    fn answer(&self, mut request: Request, connection: &Arc<PeerConnection>) -> ResponseFuture {
        let protocol = Protocol::of(request.uri(), request.headers());
        // Probes are answered without TLS too, because Kubernetes' gRPC probes cannot speak it.
        if connection.peer.lacks_tls && !health::is_probe(request.uri()) {
            self.observe(ConnectionEvent::HandshakeFailed);
            let refusal = Status::unavailable("this port speaks TLS; use https://");
            return Box::pin(std::future::ready(Ok(protocol.refuse(refusal))));
        }
        if self.port == Port::Public {
            self.daemon.metrics.public_requests.inc();
        }
        request.extensions_mut().insert(connection.clone());
        let router = if is_grpc(&request) { &self.grpc } else { &self.http }.clone();
        let (load, daemon, time_allowed) = (connection.peer.load.clone(), self.daemon.clone(), self.request_timeout());
        let is_admin = self.port == Port::Admin;
        let mut held = admission::count_head(&request, &load);
        Box::pin(async move {
            let answering = async {
                let request = admission::admit(request, &load, &mut held).await?;
                if is_admin {
                    let checked = origin::check(&request, daemon.snapshots.files().config.admin.needs_a_token);
                    checked.inspect_err(|_| daemon.metrics.count_refusal(RejectReason::origin))?;
                }
                let Ok(response) = router.oneshot(request).await;
                Ok(response)
            };
            let late = "the request was not sent whole and answered in time (server.handshake_timeout)";
            let mut response =
                match timeout(time_allowed, answering).await.unwrap_or_else(|_| Err(Status::deadline_exceeded(late))) {
                    Ok(response) => response,
                    Err(status) if status.code() == Code::ResourceExhausted => {
                        daemon.metrics.count_refusal(RejectReason::calls);
                        // A body would be one more unread reply.
                        protocol.refuse(status).map(|_| Body::empty())
                    }
                    Err(status) => protocol.refuse(status),
                };
            if is_admin {
                origin::isolate(&mut response);
            }
            Ok(admission::count_until_read(response, &load))
        })
    }

    fn observe(&self, event: ConnectionEvent) {
        let metrics = &self.daemon.metrics;
        match event {
            ConnectionEvent::Opened => _ = metrics.connections.inc(),
            ConnectionEvent::Closed => _ = metrics.connections.dec(),
            ConnectionEvent::HandshakeFailed => metrics.count_refusal(RejectReason::handshake),
            ConnectionEvent::OutOfDescriptors => metrics.count_refusal(RejectReason::descriptors),
            ConnectionEvent::Evicted { was_anonymous: true } => metrics.count_refusal(RejectReason::anonymous),
            ConnectionEvent::Evicted { was_anonymous: false } => metrics.count_refusal(RejectReason::idle),
        }
    }
}

/// tonic itself takes any content type, which would let a web page post a command. A browser always sends `Origin`.
fn is_grpc(request: &Request) -> bool {
    let content_type = request.headers().get(CONTENT_TYPE).map_or(&[][..], |value| value.as_bytes());
    let is_grpc_type = matches!(content_type.strip_prefix(b"application/grpc"), Some([] | [b'+' | b';', ..]));
    is_grpc_type && request.version() == Version::HTTP_2 && !request.headers().contains_key(ORIGIN)
}

/// The connection that a request came on. Each request has it as an extension.
struct PeerConnection {
    peer: PeerInfo,
    streams: StreamLimit,
    large_reads: ConnectionReads,
}

impl PeerConnection {
    fn of(extensions: &Extensions) -> Result<&Arc<Self>, Status> {
        extensions.get().ok_or_else(|| Status::internal("the request has no connection"))
    }

    /// Counts a stream of any kind against the connection's limit.
    fn open_stream(&self, daemon: &Daemon) -> Result<StreamPermit, Refusal> {
        let limit = daemon.snapshots.files().config.server.max_streams_per_connection;
        self.streams.acquire("server.max_streams_per_connection", limit)
    }
}
