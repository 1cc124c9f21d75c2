//! One message of a stream, encoded at most once for each transport however many subscribers get it.

use std::sync::{Arc, OnceLock};

use bytes::{BufMut, Bytes};

use crate::clock::{Monotonic, SyncState, UnixTime};
use crate::proto::watch_plan_response::Part;
use crate::proto::{Clock, WatchClockResponse, WatchPlanResponse, json};

/// What a stream carries.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum StreamKind {
    Clocks,
    Plans,
}

/// A clock or a plan at one instant.
pub struct Update {
    pub frame: Arc<Frame>,
    /// What a stream must have been sent before it.
    pub parts: PlanParts,
    pub version: Version,
    pub rendered_at: Monotonic,
    /// Sent because time has passed, not because of a change.
    pub is_heartbeat: bool,
}

/// The large parts that a plan names. A clock has none.
#[derive(Clone, Default)]
pub struct PlanParts {
    pub labels: Option<SharedPart>,
    pub almanac: Option<SharedPart>,
    pub date_texts: Option<SharedPart>,
}

impl PlanParts {
    pub const COUNT: usize = 3;

    pub fn in_order(&self) -> [&Option<SharedPart>; Self::COUNT] {
        [&self.labels, &self.almanac, &self.date_texts]
    }
}

#[derive(Clone)]
pub struct SharedPart {
    pub id: u64,
    pub frame: Arc<Frame>,
}

/// Differs when a subscriber must be told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Version {
    pub revision: u64,
    pub sync_state: SyncState,
    /// A clock's next change or a plan's next renewal, which tells those of one revision apart.
    pub valid_until: Option<UnixTime>,
}

enum Content {
    Clock(Box<Clock>),
    Plan(Box<WatchPlanResponse>),
}

pub struct Frame {
    content: Content,
    grpc: OnceLock<Bytes>,
    event: OnceLock<Bytes>,
}

impl Frame {
    fn new(content: Content) -> Arc<Self> {
        Arc::new(Self { content, grpc: OnceLock::new(), event: OnceLock::new() })
    }

    pub(super) fn of_clock(clock: Clock) -> Arc<Self> {
        Self::new(Content::Clock(Box::new(clock)))
    }

    pub(super) fn of_part(part: Part) -> Arc<Self> {
        Self::new(Content::Plan(Box::new(WatchPlanResponse { part: Some(part) })))
    }

    /// For gRPC and gRPC-Web alike.
    pub fn grpc_message(&self) -> Bytes {
        let encode = || match &self.content {
            Content::Clock(clock) => grpc_message(&WatchClockResponse { clock: Some(Clock::clone(clock)) }),
            Content::Plan(response) => grpc_message(&**response),
        };
        self.grpc.get_or_init(encode).clone()
    }

    pub fn server_sent_event(&self) -> Bytes {
        let encode = || match &self.content {
            Content::Clock(clock) => server_sent_event(&**clock),
            Content::Plan(response) => server_sent_event(&**response),
        };
        self.event.get_or_init(encode).clone()
    }
}

fn grpc_message(message: &impl prost::Message) -> Bytes {
    const NOT_COMPRESSED: u8 = 0;
    const PREFIX_BYTES: usize = 5;
    let length = message.encoded_len();
    let mut bytes = Vec::with_capacity(PREFIX_BYTES + length);
    bytes.put_u8(NOT_COMPRESSED);
    bytes.put_u32(length as u32);
    message.encode_raw(&mut bytes);
    bytes.into()
}

fn server_sent_event(message: &impl prost::Name) -> Bytes {
    match json::encode(message) {
        Ok(json) => format!("data: {json}\n\n").into(),
        Err(error) => {
            tracing::error!(%error, "a message cannot be written as JSON");
            Bytes::new()
        }
    }
}
