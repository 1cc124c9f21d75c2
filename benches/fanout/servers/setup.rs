//! A server, and the way in which its subscribers reach it.

use std::fmt;

use super::Server;
use crate::load::Protocol;

#[derive(Clone, Copy)]
pub struct Setup {
    pub server: Server,
    pub protocol: Protocol,
    pub has_tls: bool,
}

impl Setup {
    pub const HTTP2: Self = Self::plain(Server::Shichen, Protocol::Grpc);
    pub const GRPC_WEB: Self = Self::plain(Server::Shichen, Protocol::GrpcWeb);
    pub const SSE: Self = Self::plain(Server::Shichen, Protocol::ServerSentEvents);
    pub const NATS: Self = Self::plain(Server::Nats, Protocol::Nats);
    pub const ETCD: Self = Self::plain(Server::Etcd, Protocol::Etcd);
    pub const REDIS: Self = Self::plain(Server::Redis, Protocol::Redis);
    pub const TONIC: Self = Self::plain(Server::Tonic, Protocol::Grpc);
    pub const FLOOR: Self = Self::plain(Server::Floor, Protocol::Framed);

    const fn plain(server: Server, protocol: Protocol) -> Self {
        Self { server, protocol, has_tls: false }
    }

    pub const fn with_tls(self) -> Self {
        Self { has_tls: true, ..self }
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let protocol = match (self.server, self.protocol) {
            (Server::Shichen, Protocol::Grpc) => ", HTTP/2",
            (_, Protocol::GrpcWeb) => ", gRPC-Web",
            (_, Protocol::ServerSentEvents) => ", SSE",
            _ => "",
        };
        let tls = if self.has_tls { " with TLS" } else { "" };
        write!(f, "{}{protocol}{tls}", self.server)
    }
}
