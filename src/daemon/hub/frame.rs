//! One rendering of a clock, encoded at most once for each transport.

use std::sync::OnceLock;

use bytes::{BufMut, Bytes};
use prost::Message;

use crate::proto::{Clock, Timestamp, WatchClockResponse, json};

/// Differs when a subscriber must be told. Within a revision, each stretch between changes has its own end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Version {
    revision: u64,
    sync_state: i32,
    pub valid_until: Option<Timestamp>,
}

pub struct Frame {
    pub(super) version: Version,
    /// Sent because time has passed, not because of a change.
    pub(super) is_heartbeat: bool,
    response: WatchClockResponse,
    grpc: OnceLock<Bytes>,
    event: OnceLock<Bytes>,
}

impl Frame {
    pub(super) fn new(clock: Clock) -> Self {
        Self {
            version: Version {
                revision: clock.revision,
                sync_state: clock.sync_state,
                valid_until: clock.next_change_time,
            },
            is_heartbeat: false,
            response: WatchClockResponse { clock: Some(clock) },
            grpc: OnceLock::new(),
            event: OnceLock::new(),
        }
    }

    /// A gRPC message, which gRPC-Web frames alike: a flag for "not compressed", a length, and the response.
    pub fn grpc_message(&self) -> Bytes {
        let encode = || {
            let length = self.response.encoded_len();
            let mut message = Vec::with_capacity(5 + length);
            message.put_u8(0);
            message.put_u32(length as u32);
            self.response.encode_raw(&mut message);
            message.into()
        };
        self.grpc.get_or_init(encode).clone()
    }

    pub fn server_sent_event(&self) -> Bytes {
        let encode = || {
            let clock = self.response.clock.as_ref().and_then(|clock| json::encode(clock).ok());
            clock.map(|json| format!("data: {json}\n\n").into()).unwrap_or_default()
        };
        self.event.get_or_init(encode).clone()
    }
}
