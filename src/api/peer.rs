//! The connection that a request came on. Each request has it as an extension.

use std::net::SocketAddr;

use crate::daemon::StreamLimit;

#[derive(Clone)]
pub struct Peer {
    pub address: SocketAddr,
    pub streams: StreamLimit,
}
