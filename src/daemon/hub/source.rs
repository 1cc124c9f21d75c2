//! Where a stream gets its updates. A stream outlives its feed, which a reload retires.

use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use super::feed::{Feed, Feeds, FirstUpdate};
use super::frame::{StreamKind, Update};
use super::groups::Membership;
use crate::clock::Monotonic;
use crate::daemon::refusal::Refusal;
use crate::locale::Tag;

/// What a subscriber asked for. It is kept, because after a reload it may lead to another feed.
pub struct Interest {
    pub kind: StreamKind,
    pub world: String,
    pub locales: Vec<Tag>,
    /// `None`: the heartbeat.
    pub interval: Option<Duration>,
}

pub struct Source {
    pub feed: Arc<Feed>,
    membership: Membership,
}

impl Source {
    /// Also returns the first update.
    pub fn join(feeds: &Arc<Feeds>, interest: &Interest, first: FirstUpdate) -> Result<(Self, Arc<Update>), Refusal> {
        loop {
            let feed = feeds.find_or_start(interest.kind, &interest.world, &interest.locales)?;
            if let Some((membership, first)) = feed.join(interest.interval, first) {
                return Ok((Self { feed, membership }, first));
            }
            if feed.has_failed() {
                return Err(Refusal::FeedFailed);
            }
            // A reload has just retired it, so the next look finds its successor.
        }
    }

    /// `None` once the feed has ended.
    pub fn poll_next(&mut self, context: &Context<'_>) -> Poll<Option<Arc<Update>>> {
        self.membership.updates.poll_next(context)
    }

    /// Returns false if it is too late for a heartbeat to come within the interval of `last_sent_at`.
    pub fn schedule_heartbeat(&self, last_sent_at: Monotonic) -> bool {
        self.feed.schedule_heartbeat(self.membership.group, last_sent_at)
    }

    /// For when the updates have ended. Returns the next feed's first.
    pub fn move_to_next_feed(&mut self, interest: &Interest) -> Result<Arc<Update>, Refusal> {
        // Joining again could meet the same fault at once. A client waits before it reconnects.
        if self.feed.has_failed() {
            return Err(Refusal::FeedFailed);
        }
        let (source, first) = Self::join(&self.feed.feeds, interest, FirstUpdate::Shared)?;
        *self = source;
        Ok(first)
    }
}
