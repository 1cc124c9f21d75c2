//! One message of a stream, encoded at most once for each transport however many subscribers get it.

use std::sync::{Arc, OnceLock};

use bytes::{BufMut, Bytes};

use super::event_update::EventUpdate;
use crate::clock::{Monotonic, SyncState, UnixTime};
use crate::proto::watch_plan_response::Part;
use crate::proto::{Clock, WatchClockResponse, WatchEventsResponse, WatchPlanResponse, json};

/// What a stream carries.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum StreamKind {
    Clocks,
    Plans,
    Events,
}

/// What a feed has at one instant.
pub struct Update {
    pub payload: Payload,
    pub version: Version,
    pub rendered_at: Monotonic,
    /// Sent because time has passed, not because of a change.
    pub is_heartbeat: bool,
}

pub enum Payload {
    /// A clock or a plan, and what a stream must have been sent before it.
    Latest {
        frame: Arc<Frame>,
        parts: PlanParts,
    },
    Events(Arc<EventUpdate>),
}

impl Payload {
    /// A feed has only the payloads of its own kind.
    pub fn events(&self) -> Option<&Arc<EventUpdate>> {
        match self {
            Self::Events(events) => Some(events),
            Self::Latest { .. } => None,
        }
    }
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
    /// A clock's next change, a plan's next renewal or the next edge, which tells those of one revision apart.
    pub valid_until: Option<UnixTime>,
}

enum Content {
    Clock(Box<Clock>),
    Plan(Box<WatchPlanResponse>),
    Event(Box<WatchEventsResponse>),
}

impl Content {
    fn to_json(&self) -> Option<String> {
        let encoded = match self {
            Self::Clock(clock) => json::encode(&**clock),
            Self::Plan(response) => json::encode(&**response),
            Self::Event(response) => json::encode(&**response),
        };
        encoded.inspect_err(|error| tracing::error!(%error, "a message cannot be written as JSON")).ok()
    }
}

pub struct Frame {
    content: Content,
    grpc: OnceLock<Bytes>,
    event: OnceLock<Bytes>,
    json: OnceLock<Bytes>,
}

impl Frame {
    fn new(content: Content) -> Arc<Self> {
        Arc::new(Self { content, grpc: OnceLock::new(), event: OnceLock::new(), json: OnceLock::new() })
    }

    pub(super) fn of_clock(clock: Clock) -> Arc<Self> {
        Self::new(Content::Clock(Box::new(clock)))
    }

    pub(super) fn of_part(part: Part) -> Arc<Self> {
        Self::new(Content::Plan(Box::new(WatchPlanResponse { part: Some(part) })))
    }

    pub(super) fn of_event(response: WatchEventsResponse) -> Arc<Self> {
        Self::new(Content::Event(Box::new(response)))
    }

    /// For gRPC and gRPC-Web alike.
    pub fn grpc_message(&self) -> Bytes {
        let encode = || match &self.content {
            Content::Clock(clock) => grpc_message(&WatchClockResponse { clock: Some(Clock::clone(clock)) }),
            Content::Plan(response) => grpc_message(&**response),
            Content::Event(response) => grpc_message(&**response),
        };
        self.grpc.get_or_init(encode).clone()
    }

    pub fn server_sent_event(&self) -> Bytes {
        let encode = || {
            let Some(json) = self.content.to_json() else { return Bytes::new() };
            match &self.content {
                Content::Clock(_) | Content::Plan(_) => format!("data: {json}\n\n").into(),
                // A browser sends this id back when it reconnects.
                Content::Event(response) => format!("id: {}\ndata: {json}\n\n", response.cursor).into(),
            }
        };
        self.event.get_or_init(encode).clone()
    }

    /// For a WebSocket.
    pub fn json(&self) -> Bytes {
        self.json.get_or_init(|| self.content.to_json().map_or_else(Bytes::new, Bytes::from)).clone()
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
