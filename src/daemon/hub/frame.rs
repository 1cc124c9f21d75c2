//! One message of a stream, encoded at most once for each transport however many subscribers get it.

use std::sync::{Arc, OnceLock};

use bytes::{BufMut, Bytes};

use crate::clock::{Labels, Monotonic, Plan, SyncState, UnixTime};
use crate::proto::watch_plan_response::Part;
use crate::proto::{self, Clock, WatchClockResponse, WatchPlanResponse, json};

/// What a stream carries.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum StreamKind {
    Clocks,
    Plans,
}

/// A clock or a plan at one instant.
pub struct Update {
    pub frame: Arc<Frame>,
    pub version: Version,
    pub rendered_at: Monotonic,
    /// Sent because time has passed, not because of a change.
    pub is_heartbeat: bool,
}

/// Differs when a subscriber must be told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Version {
    revision: u64,
    sync_state: SyncState,
    /// A clock's next change, which tells the clocks of one revision apart. A plan has none.
    pub valid_until: Option<UnixTime>,
}

impl Update {
    pub fn new(kind: StreamKind, plan: &Plan, now: UnixTime, rendered_at: Monotonic) -> Self {
        let (content, valid_until) = match kind {
            StreamKind::Clocks => {
                let clock = Clock::at(plan, now);
                let next_change = clock.next_change_time.map(UnixTime::from);
                (Content::Clock(clock), next_change)
            }
            StreamKind::Plans => (Content::Plan(proto::Plan::write(plan, now)), None),
        };
        let version = Version { revision: plan.revision, sync_state: plan.sync_state, valid_until };
        Self { frame: Frame::new(content), version, rendered_at, is_heartbeat: false }
    }
}

enum Content {
    Clock(Clock),
    Plan(proto::Plan),
    Labels(Arc<Labels>),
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

    pub(super) fn of_labels(labels: Arc<Labels>) -> Arc<Self> {
        Self::new(Content::Labels(labels))
    }

    /// For gRPC and gRPC-Web alike.
    pub fn grpc_message(&self) -> Bytes {
        let encode = || match &self.content {
            Content::Clock(clock) => grpc_message(&WatchClockResponse { clock: Some(clock.clone()) }),
            Content::Plan(plan) => grpc_message(&plan_response(plan)),
            Content::Labels(labels) => grpc_message(&labels_response(labels)),
        };
        self.grpc.get_or_init(encode).clone()
    }

    pub fn server_sent_event(&self) -> Bytes {
        let encode = || match &self.content {
            Content::Clock(clock) => server_sent_event(clock),
            Content::Plan(plan) => server_sent_event(&plan_response(plan)),
            Content::Labels(labels) => server_sent_event(&labels_response(labels)),
        };
        self.event.get_or_init(encode).clone()
    }
}

fn plan_response(plan: &proto::Plan) -> WatchPlanResponse {
    WatchPlanResponse { part: Some(Part::Plan(plan.clone())) }
}

fn labels_response(labels: &Labels) -> WatchPlanResponse {
    WatchPlanResponse { part: Some(Part::Labels(proto::Labels::write(labels))) }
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
