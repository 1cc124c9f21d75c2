//! One subscriber's stream of clocks or plans, in which only the newest counts.

use std::future::poll_fn;
use std::sync::Arc;

use super::frame::{Frame, Payload, PlanParts, StreamKind, Update, Version};
use super::source::{Interest, Source};
use crate::clock::Monotonic;
use crate::daemon::refusal::Refusal;

pub struct LatestStream {
    interest: Interest,
    pub(super) source: Source,
    pending: Option<Arc<Update>>,
    last_sent: Version,
    last_sent_at: Monotonic,
    /// The ids of the last of a plan's parts that were sent, or 0.
    parts_sent: [u64; PlanParts::COUNT],
}

impl LatestStream {
    pub(super) fn new(interest: Interest, source: Source, first: Arc<Update>) -> Self {
        Self {
            interest,
            source,
            parts_sent: [0; PlanParts::COUNT],
            last_sent: first.version,
            last_sent_at: first.rendered_at,
            pending: Some(first),
        }
    }

    pub(super) async fn next(&mut self) -> Result<Arc<Frame>, Refusal> {
        loop {
            if let Some(update) = self.pending.take() {
                return self.frame_for(update);
            }
            match poll_fn(|context| self.source.poll_next(context)).await {
                Some(update) if update.is_heartbeat || update.version != self.last_sent => self.pending = Some(update),
                // Our first update has shown this change already.
                Some(_) => {}
                None => self.move_to_next_feed()?,
            }
        }
    }

    /// A plan waits for another turn if one of its parts must go first.
    fn frame_for(&mut self, update: Arc<Update>) -> Result<Arc<Frame>, Refusal> {
        let Payload::Latest { frame, parts } = &update.payload else { return Err(Refusal::FeedFailed) };
        for (part, sent) in parts.in_order().into_iter().zip(&mut self.parts_sent) {
            if let Some(part) = part.as_ref().filter(|part| part.id != *sent) {
                *sent = part.id;
                self.pending = Some(update.clone());
                return Ok(part.frame.clone());
            }
        }
        self.last_sent = update.version;
        self.last_sent_at = update.rendered_at;
        Ok(frame.clone())
    }

    fn move_to_next_feed(&mut self) -> Result<(), Refusal> {
        let first = self.source.move_to_next_feed(&self.interest)?;
        // A stream of clocks is told of every reload, and a stream of plans only of those that alter its plan.
        let has_nothing_new = self.interest.kind == StreamKind::Plans && first.version == self.last_sent;
        if has_nothing_new && self.source.schedule_heartbeat(self.last_sent_at) {
            return Ok(());
        }
        self.pending = Some(first);
        Ok(())
    }
}
