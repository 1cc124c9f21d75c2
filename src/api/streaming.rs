//! A subscription as a response body. Frames go out as the hub encoded them, with no work per subscriber.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::http::Extensions;
use bytes::Bytes;
use http_body_util::StreamBody;
use tonic::Status;

use super::peer::Peer;
use crate::daemon::{Daemon, Frame, Interest, Refusal, RejectReason, StreamPermit, Subscription};
use crate::events::Cursor;

pub struct Stream {
    subscription: Subscription,
    _connection_permit: Option<StreamPermit>,
}

impl Stream {
    /// `cursor` is empty, unless a consumer of events has one.
    pub fn open(daemon: &Daemon, interest: Interest, cursor: &str, extensions: &Extensions) -> Result<Self, Status> {
        let cursor = read_cursor(daemon, cursor, &interest.world)?;
        let opened = Self::subscribe(daemon, interest, cursor, Peer::of(extensions).map(Arc::as_ref));
        if matches!(opened, Err(Refusal::Full { .. })) {
            daemon.metrics.count_refusal(RejectReason::Subscriber);
        }
        Ok(opened?)
    }

    fn subscribe(
        daemon: &Daemon,
        interest: Interest,
        cursor: Option<Cursor>,
        peer: Option<&Peer>,
    ) -> Result<Self, Refusal> {
        let permit = peer.map(|peer| peer.open_stream(daemon)).transpose()?;
        Ok(Self { subscription: daemon.subscribe(interest, cursor)?, _connection_permit: permit })
    }

    /// An error is why the stream ends.
    pub async fn next(&mut self) -> Result<Arc<Frame>, Status> {
        Ok(self.subscription.next().await?)
    }

    /// `end` makes the last frame, which says why the stream ends.
    pub fn into_body(
        self,
        encode: impl Fn(&Frame) -> Bytes + Copy + Send + 'static,
        end: impl Fn(Status) -> http_body::Frame<Bytes> + Copy + Send + 'static,
    ) -> Body {
        // `unfold` moves its state for each frame, and a box is cheap to move.
        let frames = futures_util::stream::unfold(Some(Box::new(self)), move |open| async move {
            let mut stream = open?;
            let (frame, still_open) = match stream.subscription.next().await {
                Ok(frame) => (http_body::Frame::data(encode(&frame)), Some(stream)),
                Err(refusal) => (end(refusal.into()), None),
            };
            Some((Ok::<_, Infallible>(frame), still_open))
        });
        Body::new(StreamBody::new(frames))
    }
}

fn read_cursor(daemon: &Daemon, text: &str, world: &str) -> Result<Option<Cursor>, Status> {
    if text.is_empty() {
        return Ok(None);
    }
    // An unknown world is the likelier mistake, so it is named first.
    daemon.snapshots.now().snapshot.state.settings_of(world).map_err(Refusal::from)?;
    Cursor::read(text, world).map(Some).map_err(|why| Status::invalid_argument(why.to_string()))
}
