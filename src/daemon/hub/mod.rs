//! Fan-out: one feed for each world and chain of locales, shared by all its subscribers.

mod broadcast;
mod feed;
mod frame;
mod stream_limit;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

pub use frame::Frame;
pub use stream_limit::{StreamLimit, StreamPermit};

use self::broadcast::Receiver;
use self::feed::{Feed, Key};
use self::frame::Display;
use super::{Metrics, Refusal, View};
use crate::locale::Tag;

/// What a subscriber asked for. It is kept, because a reload may change what it comes to.
pub struct Interest {
    pub world: String,
    pub locales: Vec<Tag>,
    /// `None`: the heartbeat.
    pub interval: Option<Duration>,
}

pub struct Hub {
    view: View,
    metrics: Arc<Metrics>,
    /// A feed lives as long as its subscribers, so nothing that a client asks for outlasts it.
    feeds: Mutex<HashMap<Key, Weak<Feed>>>,
    pub subscribers: StreamLimit,
}

impl Hub {
    pub fn new(view: View, metrics: Arc<Metrics>) -> Arc<Self> {
        Arc::new(Self { view, metrics, feeds: Mutex::default(), subscribers: StreamLimit::default() })
    }

    pub fn subscribe(self: &Arc<Self>, interest: Interest) -> Result<Subscription, Refusal> {
        let permit =
            self.subscribers.take("server.max_subscribers", self.view.setup().config.server.max_subscribers)?;
        let (feed, frames, first) = self.join(&interest, Joining::Anew)?;
        Ok(Subscription { interest, feed, frames, last_shown: first.display, pending: Some(first), _permit: permit })
    }

    fn join(self: &Arc<Self>, interest: &Interest, joining: Joining) -> Result<Joined, Refusal> {
        loop {
            let moment = self.view.now();
            if moment.is_draining {
                return Err(Refusal::ShuttingDown);
            }
            moment.snapshot.state.world(&interest.world)?;
            let setup = &moment.snapshot.setup;
            let strings = setup.catalog.strings(&interest.locales);
            let key =
                Key { generation: setup.generation, world: interest.world.clone(), strings: strings.fingerprint() };
            let feed = {
                let mut feeds = self.feeds();
                let known = feeds.entry(key.clone()).or_default();
                known.upgrade().unwrap_or_else(|| {
                    let feed = Feed::start(self.clone(), key, strings);
                    *known = Arc::downgrade(&feed);
                    feed
                })
            };
            // This fails only if a reload has just retired the feed.
            if let Some((frames, first)) = feed.join(interest.interval, joining) {
                return Ok((feed, frames, first));
            }
        }
    }

    fn feeds(&self) -> std::sync::MutexGuard<'_, HashMap<Key, Weak<Feed>>> {
        self.feeds.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn feed_count(&self) -> usize {
        self.feeds().len()
    }
}

type Joined = (Arc<Feed>, Receiver<Frame>, Arc<Frame>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Joining {
    Anew,
    /// With everyone else, after a reload.
    Again,
}

pub struct Subscription {
    interest: Interest,
    feed: Arc<Feed>,
    /// Holds only the newest frame, so a slow reader skips the rest.
    frames: Receiver<Frame>,
    pending: Option<Arc<Frame>>,
    last_shown: Display,
    _permit: StreamPermit,
}

impl Subscription {
    /// The next frame to send, or why the stream ends.
    pub async fn next(&mut self) -> Result<Arc<Frame>, Refusal> {
        loop {
            if let Some(frame) = self.pending.take() {
                self.last_shown = frame.display;
                return Ok(frame);
            }
            if let Some(frame) = poll_fn(|context| self.frames.poll_next(context)).await {
                // Our first frame may have shown this change already.
                self.pending = (frame.is_heartbeat || frame.display != self.last_shown).then_some(frame);
            } else {
                let (feed, frames, first) = self.feed.hub.join(&self.interest, Joining::Again)?;
                (self.feed, self.frames, self.pending) = (feed, frames, Some(first));
            }
        }
    }
}
