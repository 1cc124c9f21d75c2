//! Opens streams, within the limit on their number.

use std::sync::Arc;

use super::event_stream::EventStream;
use super::feed::{Feeds, FirstUpdate};
use super::frame::{Frame, StreamKind};
use super::latest_stream::LatestStream;
use super::source::{Interest, Source};
use super::stream_limit::{StreamLimit, StreamPermit};
use crate::daemon::metrics::Metrics;
use crate::daemon::refusal::Refusal;
use crate::daemon::snapshot::SnapshotReader;
use crate::events::Cursor;

pub struct Hub {
    pub feeds: Arc<Feeds>,
    pub subscribers: StreamLimit,
}

impl Hub {
    pub fn new(snapshots: SnapshotReader, metrics: Arc<Metrics>) -> Self {
        Self { feeds: Feeds::new(snapshots, metrics), subscribers: StreamLimit::default() }
    }

    /// Only a stream of events has a use for `cursor`.
    pub fn subscribe(&self, interest: Interest, cursor: Option<Cursor>) -> Result<Subscription, Refusal> {
        let limit = self.feeds.snapshots.files().config.server.max_subscribers;
        let permit = self.subscribers.acquire("server.max_subscribers", limit)?;
        let (source, first) = Source::join(&self.feeds, &interest, FirstUpdate::Fresh)?;
        let stream = match interest.kind {
            StreamKind::Clocks | StreamKind::Plans => Stream::Latest(LatestStream::new(interest, source, first)),
            StreamKind::Events => Stream::Events(EventStream::new(interest, source, first, cursor).into()),
        };
        Ok(Subscription { stream, _permit: permit })
    }
}

pub struct Subscription {
    pub(super) stream: Stream,
    _permit: StreamPermit,
}

#[expect(clippy::large_enum_variant, reason = "nearly all streams are of the large kind")]
pub(super) enum Stream {
    Latest(LatestStream),
    Events(Box<EventStream>),
}

impl Subscription {
    /// The next frame to send, or why the stream ends.
    pub async fn next(&mut self) -> Result<Arc<Frame>, Refusal> {
        match &mut self.stream {
            Stream::Latest(stream) => stream.next().await,
            // Boxed, so that its larger state takes no room in the streams of players, who are far more.
            Stream::Events(stream) => Box::pin(stream.next()).await,
        }
    }
}
