//! Sends each request to the port's gRPC services or to its HTTP routes.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::http::header::{CONTENT_TYPE, ORIGIN};
use axum::http::{Request, Version};
use axum::response::Response;
use hyper::body::Incoming;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tower::ServiceExt;

use super::Port;
use crate::api::{grpc, http};
use crate::daemon::{Daemon, StreamLimit};

/// The connection that a request came on, as an extension of the request.
#[derive(Clone)]
pub struct Peer {
    pub address: SocketAddr,
    pub streams: StreamLimit,
}

/// What one port's connections share.
pub struct Site {
    pub port: Port,
    pub daemon: Arc<Daemon>,
    pub closing: CancellationToken,
    grpc: Router,
    http: Router,
}

impl Site {
    pub fn new(port: Port, daemon: &Arc<Daemon>, closing: CancellationToken) -> anyhow::Result<Self> {
        let (grpc, http) = match port {
            Port::Public => (grpc::public(daemon)?, http::public(daemon)),
            Port::Admin => (grpc::admin(daemon)?, http::admin(daemon)),
        };
        // `with_state` builds the routes now, rather than for each request.
        Ok(Self { port, daemon: daemon.clone(), closing, grpc: grpc.with_state(()), http: http.with_state(()) })
    }

    pub fn answer(
        &self,
        mut request: Request<Incoming>,
        peer: Peer,
    ) -> impl Future<Output = Result<Response, Infallible>> + use<> {
        request.extensions_mut().insert(peer);
        let router = if is_grpc(&request) { &self.grpc } else { &self.http };
        let limit = self.daemon.view.setup().config.server.handshake_timeout;
        // In a cluster a command may take 3 s, and a reload may take longer. Their callers are trusted.
        let limit = if self.port == Port::Admin { limit + std::time::Duration::from_secs(30) } else { limit };
        let answering = tokio::time::timeout(limit, router.clone().oneshot(request));
        async move {
            let late = |_| {
                Ok(Status::deadline_exceeded("the request did not arrive whole in time (server.handshake_timeout)")
                    .into_http())
            };
            answering.await.unwrap_or_else(late)
        }
    }
}

/// tonic itself takes any content type, which would let a web page post a command. A browser always sends `Origin`.
fn is_grpc(request: &Request<Incoming>) -> bool {
    let content_type = request.headers().get(CONTENT_TYPE).map_or(&[][..], |value| value.as_bytes());
    let is_grpc_type = matches!(content_type.strip_prefix(b"application/grpc"), Some([] | [b'+' | b';', ..]));
    is_grpc_type && request.version() == Version::HTTP_2 && !request.headers().contains_key(ORIGIN)
}
