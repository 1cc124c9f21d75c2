//! The present of a feed of events, and the frames that its consumers have made of it.

use std::sync::{Arc, Mutex};

use super::frame::Frame;
use crate::clock::{EdgeKind, Plan};
use crate::events::{Content, EventSnapshot, Message};
use crate::lock::lock;
use crate::proto::watch_events_response::Kind;
use crate::proto::{Occurrence, WatchEventsResponse};

/// Consumers that keep up all need the same few frames. One that is far behind makes its own.
const MAX_SHARED_FRAMES: usize = 64;

pub struct EventUpdate {
    pub present: EventSnapshot,
    plan: Plan,
    frames: Mutex<Vec<(Message, Arc<Frame>)>>,
}

impl EventUpdate {
    pub fn new(present: EventSnapshot, plan: Plan) -> Self {
        Self { present, plan, frames: Mutex::default() }
    }

    pub fn frame_of(&self, message: Message) -> Arc<Frame> {
        let mut frames = lock(&self.frames);
        if let Some((_, frame)) = frames.iter().find(|(known, _)| *known == message) {
            return frame.clone();
        }
        let frame = Frame::of_event(self.write(message));
        if frames.len() < MAX_SHARED_FRAMES {
            frames.push((message, frame.clone()));
        }
        frame
    }

    fn write(&self, Message { content, is_late, cursor }: Message) -> WatchEventsResponse {
        let write = |&occurrence| Occurrence::write(&self.plan, occurrence);
        let under_way = || self.present.interval.under_way.iter().filter_map(write).collect();
        let (kind, occurrence, active) = match content {
            Content::State => (Kind::State, None, under_way()),
            Content::Rewound => (Kind::Rewound, None, under_way()),
            Content::Edge(edge) if edge.kind == EdgeKind::Start => (Kind::Began, write(&edge.occurrence), Vec::new()),
            Content::Edge(edge) => (Kind::Ended, write(&edge.occurrence), Vec::new()),
        };
        WatchEventsResponse { kind: kind.into(), occurrence, active, late: is_late, cursor: cursor.to_string() }
    }
}
