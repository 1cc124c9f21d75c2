//! Counts the bytes of replies that their peers have not read yet, and refuses to add to too many.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use tonic::Status;

const MAX_PER_CONNECTION_MIB: usize = 24;
const MAX_PER_PORT_MIB: usize = 256;
/// Past this on a port, only connections with nothing unread are served, so a few that never read starve no others.
const MAX_PER_PORT_FOR_SLOW_READERS_MIB: usize = MAX_PER_PORT_MIB / 2;

#[derive(Clone, Default)]
pub struct UnreadBytes(Arc<AtomicUsize>);

/// The counts that a reply adds to.
pub struct Counters {
    pub connection: UnreadBytes,
    pub port: UnreadBytes,
}

impl Counters {
    /// A reply's size is not known until it is made, so one reply may pass a limit.
    pub fn check(&self) -> Result<(), Status> {
        let on_connection = self.connection.0.load(Relaxed);
        let on_port = self.port.0.load(Relaxed);
        let (limit, place) = if on_connection >= MAX_PER_CONNECTION_MIB << 20 {
            (MAX_PER_CONNECTION_MIB, "this connection")
        } else if on_port >= MAX_PER_PORT_MIB << 20 {
            (MAX_PER_PORT_MIB, "this port")
        } else if on_port >= MAX_PER_PORT_FOR_SLOW_READERS_MIB << 20 && on_connection > 0 {
            (MAX_PER_PORT_FOR_SLOW_READERS_MIB, "this port, and some are this connection's")
        } else {
            return Ok(());
        };
        Err(Status::resource_exhausted(format!("the limit of {limit} MiB of unread replies is reached on {place}")))
    }

    /// The same bytes, which count until the last slice of them is dropped.
    pub fn count(self, reply: &[u8]) -> Bytes {
        self.connection.0.fetch_add(reply.len(), Relaxed);
        self.port.0.fetch_add(reply.len(), Relaxed);
        // A copy, because an encoder's buffer may be twice the size of what it holds.
        Bytes::from_owner(CountedReply { reply: reply.into(), counters: self })
    }
}

struct CountedReply {
    reply: Box<[u8]>,
    counters: Counters,
}

impl AsRef<[u8]> for CountedReply {
    fn as_ref(&self) -> &[u8] {
        &self.reply
    }
}

impl Drop for CountedReply {
    fn drop(&mut self) {
        self.counters.connection.0.fetch_sub(self.reply.len(), Relaxed);
        self.counters.port.0.fetch_sub(self.reply.len(), Relaxed);
    }
}
