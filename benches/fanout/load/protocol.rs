//! What a subscriber speaks, and how it tells which tick a message is of.

use anyhow::Result;

use crate::recording;
use crate::tick::Tick;
use crate::wire::{Framed, Grpc, Http1, Nats, Redis, Wire};

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Grpc,
    /// The stream that followers read. All others carry clocks.
    GrpcPlans,
    GrpcWeb,
    ServerSentEvents,
    Etcd,
    Nats,
    Redis,
    Framed,
}

impl Protocol {
    /// A client's side of one connection. Only HTTP/2 can have several `streams`.
    pub fn subscriber(self, streams: u32) -> Box<dyn Wire> {
        match self {
            Self::Grpc => Box::new(Grpc::watch_clock(streams)),
            Self::GrpcPlans => Box::new(Grpc::watch_plan(streams)),
            Self::GrpcWeb => Box::new(Http1::grpc_web()),
            Self::ServerSentEvents => Box::new(Http1::server_sent_events()),
            Self::Etcd => Box::new(Grpc::watch_etcd(streams)),
            Self::Nats => Box::new(Nats),
            Self::Redis => Box::new(Redis),
            Self::Framed => Box::new(Framed),
        }
    }

    /// `None` for a message that has no time.
    pub fn tick_of(self, message: &[u8]) -> Result<Option<Tick>> {
        match self {
            Self::ServerSentEvents => recording::tick_of_json(message).map(Some),
            Self::GrpcPlans => recording::tick_of_plan(message),
            _ => recording::tick_of(message).map(Some),
        }
    }

    /// Whether the server sends a line in plain text before the TLS handshake.
    pub fn greets_before_tls(self) -> bool {
        self == Self::Nats
    }
}
