//! One subscriber's stream. It outlives its feed, which a reload retires.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use super::broadcast::Receiver;
use super::feed::{Feed, Feeds, FirstFrame};
use super::frame::{Frame, Version};
use super::stream_limit::{StreamLimit, StreamPermit};
use crate::daemon::metrics::Metrics;
use crate::daemon::refusal::Refusal;
use crate::daemon::snapshot::View;
use crate::locale::Tag;

/// What a subscriber asked for. It is kept, because after a reload it may lead to another feed.
pub struct Interest {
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
        let (source, first) = join(&self.feeds, &interest, FirstFrame::Fresh)?;
        Ok(Subscription { interest, source, last_sent: first.version, pending: Some(first), _permit: permit })
    }
}

pub struct Subscription {
    interest: Interest,
    pub(super) source: Source,
    pending: Option<Arc<Frame>>,
    last_sent: Version,
    _permit: StreamPermit,
}

pub(super) struct Source {
    pub feed: Arc<Feed>,
    /// Holds only the newest frame, so a slow reader skips the rest.
    frames: Receiver<Frame>,
}

impl Subscription {
    /// The next frame to send, or why the stream ends.
    pub async fn next(&mut self) -> Result<Arc<Frame>, Refusal> {
        loop {
            if let Some(frame) = self.pending.take() {
                self.last_sent = frame.version;
                return Ok(frame);
            }
            match poll_fn(|context| self.source.frames.poll_next(context)).await {
                Some(frame) if frame.is_heartbeat || frame.version != self.last_sent => self.pending = Some(frame),
                // Our first frame has shown this change already.
                Some(_) => {}
                // Joining again could meet the same fault at once. A client waits before it reconnects.
                None if self.source.feed.has_failed() => return Err(Refusal::FeedFailed),
                None => self.move_to_next_feed()?,
            }
        }
    }

    fn move_to_next_feed(&mut self) -> Result<(), Refusal> {
        let (source, first) = join(&self.source.feed.feeds, &self.interest, FirstFrame::Shared)?;
        self.source = source;
        self.pending = Some(first);
        Ok(())
    }
}

fn join(feeds: &Arc<Feeds>, interest: &Interest, first_frame: FirstFrame) -> Result<(Source, Arc<Frame>), Refusal> {
    loop {
        let feed = feeds.find_or_start(&interest.world, &interest.locales)?;
        if let Some((frames, first)) = feed.join(interest.interval, first_frame) {
            return Ok((Source { feed, frames }, first));
        }
        if feed.has_failed() {
            return Err(Refusal::FeedFailed);
        }
        // A reload has just retired it, so the next look finds its successor.
    }
}
