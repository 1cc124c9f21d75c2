//! Fan-out: one feed for each kind of stream, world and chain of locales, shared by all its subscribers.
//!
//! ```text
//! snapshot ──> feed ──> rendering ──> heartbeat groups ──> subscription ──> frames
//! ```

mod broadcast;
mod events;
mod feed;
mod forecasts;
mod frame;
mod groups;
mod large_frames;
mod latest;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use self::events::{EventRenderer, EventStream};
use self::feed::Feeds;
use self::forecasts::Forecasts;
pub use self::frame::Frame;
use self::latest::{ClockRenderer, ClockStream, PlanRenderer, PlanStream};
use crate::daemon::metrics::Metrics;
use crate::daemon::refusal::Refusal;
use crate::daemon::snapshot::SnapshotReader;
use crate::events::Cursor;
use crate::locale::Tag;

pub struct Hub {
    pub feeds: FeedsByKind,
    pub subscribers: StreamLimit,
    pub forecasts: Arc<Forecasts>,
    snapshots: SnapshotReader,
}

impl Hub {
    pub fn new(snapshots: SnapshotReader, metrics: Arc<Metrics>) -> Self {
        let feeds = FeedsByKind {
            clocks: Feeds::new(&snapshots, &metrics),
            plans: Feeds::new(&snapshots, &metrics),
            events: Feeds::new(&snapshots, &metrics),
        };
        Self { feeds, subscribers: StreamLimit::default(), forecasts: Forecasts::new(metrics), snapshots }
    }

    /// Only a stream of events has a use for `cursor`.
    pub fn subscribe(&self, interest: Interest, cursor: Option<Cursor>) -> Result<Subscription, Refusal> {
        let limit = self.snapshots.files().config.server.max_subscribers;
        let permit = self.subscribers.acquire("server.max_subscribers", limit)?;
        let stream = match interest.kind {
            StreamKind::Clocks => AnyStream::Clocks(ClockStream::open(&self.feeds.clocks, interest)?),
            StreamKind::Plans => {
                AnyStream::Plans(PlanStream::open(&self.feeds.plans, interest, self.forecasts.clone())?)
            }
            StreamKind::Events => AnyStream::Events(Box::new(EventStream::open(&self.feeds.events, interest, cursor)?)),
        };
        Ok(Subscription { stream, _permit: permit })
    }
}

pub struct FeedsByKind {
    clocks: Arc<Feeds<ClockRenderer>>,
    plans: Arc<Feeds<PlanRenderer>>,
    events: Arc<Feeds<EventRenderer>>,
}

impl FeedsByKind {
    pub fn count(&self) -> usize {
        self.clocks.count() + self.plans.count() + self.events.count()
    }
}

/// What a subscriber asked for.
pub struct Interest {
    pub kind: StreamKind,
    pub world: String,
    /// The stream ends with its world, even if another takes the name at once.
    pub world_id: u64,
    pub locales: Vec<Tag>,
    /// The longest silence that it wants. `None` means `server.heartbeat`.
    pub interval: Option<Duration>,
}

/// What a stream carries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StreamKind {
    Clocks,
    Plans,
    Events,
}

/// One subscriber's stream, which counts against `server.max_subscribers` until it is dropped.
pub struct Subscription {
    stream: AnyStream,
    _permit: StreamPermit,
}

/// A stream of events and its future are boxed, so that they take no room in players' streams, which are far more.
enum AnyStream {
    Clocks(ClockStream),
    Plans(PlanStream),
    Events(Box<EventStream>),
}

impl Subscription {
    /// Returns the next frame to send, or why the stream ends.
    pub async fn next(&mut self) -> Result<Arc<Frame>, Refusal> {
        match &mut self.stream {
            AnyStream::Clocks(stream) => stream.next().await,
            AnyStream::Plans(stream) => stream.next().await,
            AnyStream::Events(stream) => Box::pin(stream.next()).await,
        }
    }
}

/// A count of open streams, against a limit that a reload may change.
#[derive(Clone, Default)]
pub struct StreamLimit(Arc<AtomicUsize>);

/// Counts as one stream until it is dropped.
pub struct StreamPermit(Arc<AtomicUsize>);

impl StreamLimit {
    /// `key` is the setting that `limit` comes from.
    pub fn acquire(&self, key: &'static str, limit: usize) -> Result<StreamPermit, Refusal> {
        match self.0.fetch_update(Relaxed, Relaxed, |open| (open < limit).then_some(open + 1)) {
            Ok(_) => Ok(StreamPermit(self.0.clone())),
            Err(_) => Err(Refusal::Full { key, limit }),
        }
    }

    pub fn open_streams(&self) -> usize {
        self.0.load(Relaxed)
    }
}

impl Drop for StreamPermit {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
