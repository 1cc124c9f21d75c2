//! One subscriber's stream. It outlives its feed, which a reload retires.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use super::broadcast::Receiver;
use super::feed::{Feed, Feeds, FirstUpdate};
use super::frame::{Frame, PlanParts, StreamKind, Update, Version};
use super::stream_limit::{StreamLimit, StreamPermit};
use crate::clock::Monotonic;
use crate::daemon::metrics::Metrics;
use crate::daemon::refusal::Refusal;
use crate::daemon::snapshot::View;
use crate::locale::Tag;

/// What a subscriber asked for. It is kept, because after a reload it may lead to another feed.
pub struct Interest {
    pub kind: StreamKind,
    pub world: String,
    pub locales: Vec<Tag>,
    /// `None`: the heartbeat.
    pub interval: Option<Duration>,
}

pub struct Hub {
    pub feeds: Arc<Feeds>,
    pub subscribers: StreamLimit,
}

impl Hub {
    pub fn new(view: View, metrics: Arc<Metrics>) -> Self {
        Self { feeds: Feeds::new(view, metrics), subscribers: StreamLimit::default() }
    }

    pub fn subscribe(&self, interest: Interest) -> Result<Subscription, Refusal> {
        let limit = self.feeds.view.setup().config.server.max_subscribers;
        let permit = self.subscribers.acquire("server.max_subscribers", limit)?;
        let (source, first) = join(&self.feeds, &interest, FirstUpdate::Fresh)?;
        Ok(Subscription {
            interest,
            source,
            parts_sent: [0; PlanParts::COUNT],
            last_sent: first.version,
            last_sent_at: first.rendered_at,
            pending: Some(first),
            _permit: permit,
        })
    }
}

pub struct Subscription {
    interest: Interest,
    pub(super) source: Source,
    pending: Option<Arc<Update>>,
    last_sent: Version,
    last_sent_at: Monotonic,
    /// The ids of the last of a plan's parts that were sent, or 0.
    parts_sent: [u64; PlanParts::COUNT],
    _permit: StreamPermit,
}

pub(super) struct Source {
    pub feed: Arc<Feed>,
    /// Holds only the newest frame, so a slow reader skips the rest.
    updates: Receiver<Update>,
}

impl Subscription {
    /// The next frame to send, or why the stream ends.
    pub async fn next(&mut self) -> Result<Arc<Frame>, Refusal> {
        loop {
            if let Some(update) = self.pending.take() {
                return Ok(self.frame_for(update));
            }
            match poll_fn(|context| self.source.updates.poll_next(context)).await {
                Some(update) if update.is_heartbeat || update.version != self.last_sent => self.pending = Some(update),
                // Our first update has shown this change already.
                Some(_) => {}
                // Joining again could meet the same fault at once. A client waits before it reconnects.
                None if self.source.feed.has_failed() => return Err(Refusal::FeedFailed),
                None => self.move_to_next_feed()?,
            }
        }
    }

    /// A plan waits for another turn if one of its parts must go first.
    fn frame_for(&mut self, update: Arc<Update>) -> Arc<Frame> {
        for (part, sent) in update.parts.in_order().into_iter().zip(&mut self.parts_sent) {
            if let Some(part) = part.as_ref().filter(|part| part.id != *sent) {
                *sent = part.id;
                self.pending = Some(update.clone());
                return part.frame.clone();
            }
        }
        self.last_sent = update.version;
        self.last_sent_at = update.rendered_at;
        update.frame.clone()
    }

    fn move_to_next_feed(&mut self) -> Result<(), Refusal> {
        let (source, first) = join(&self.source.feed.feeds, &self.interest, FirstUpdate::Shared)?;
        self.source = source;
        // A stream of clocks is told of every reload, and a stream of plans only of those that alter its plan.
        let has_nothing_new = self.interest.kind == StreamKind::Plans && first.version == self.last_sent;
        if has_nothing_new && self.source.feed.schedule_heartbeat(self.interest.interval, self.last_sent_at) {
            return Ok(());
        }
        self.pending = Some(first);
        Ok(())
    }
}

fn join(feeds: &Arc<Feeds>, interest: &Interest, first_update: FirstUpdate) -> Result<(Source, Arc<Update>), Refusal> {
    loop {
        let feed = feeds.find_or_start(interest.kind, &interest.world, &interest.locales)?;
        if let Some((updates, first)) = feed.join(interest.interval, first_update) {
            return Ok((Source { feed, updates }, first));
        }
        if feed.has_failed() {
            return Err(Refusal::FeedFailed);
        }
        // A reload has just retired it, so the next look finds its successor.
    }
}
