//! The connection that a request came on. Each request has it as an extension.

use std::sync::Arc;

use axum::http::Extensions;
use tokio::sync::Mutex;

use super::unread::UnreadBytes;
use crate::daemon::{Daemon, Refusal, StreamLimit, StreamPermit};
use crate::transport::PeerInfo;

pub struct Peer {
    pub origin: PeerInfo,
    streams: StreamLimit,
    pub unread: UnreadBytes,
    /// Held during each large read, so that a connection with many of them waits its turn with the others.
    pub large_read: Mutex<()>,
}

impl Peer {
    pub fn new(origin: PeerInfo) -> Self {
        Self { origin, streams: StreamLimit::default(), unread: UnreadBytes::default(), large_read: Mutex::default() }
    }

    pub fn of(extensions: &Extensions) -> Option<&Arc<Self>> {
        extensions.get()
    }

    /// Counts a stream of any kind against the connection's limit.
    pub fn open_stream(&self, daemon: &Daemon) -> Result<StreamPermit, Refusal> {
        let limit = daemon.snapshots.files().config.server.max_streams_per_connection;
        self.streams.acquire("server.max_streams_per_connection", limit)
    }
}
