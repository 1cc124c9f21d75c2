//! A subscription as a response body. Frames go out as the hub encoded them, with no work per subscriber.

use std::convert::Infallible;

use axum::body::Body;
use axum::http::Extensions;
use bytes::Bytes;
use http_body_util::StreamBody;
use tonic::Status;

use super::peer::Peer;
use super::requests;
use crate::daemon::{Daemon, Frame, RejectReason, StreamPermit, Subscription};
use crate::proto::WatchClockRequest;

pub struct Stream {
    subscription: Subscription,
    _connection_permit: Option<StreamPermit>,
}

impl Stream {
    pub fn open(daemon: &Daemon, request: WatchClockRequest, extensions: &Extensions) -> Result<Self, Status> {
        let interest = requests::interest(request)?;
        let limit = daemon.view.setup().config.server.max_streams_per_connection;
        let permit =
            extensions.get::<Peer>().map(|peer| peer.streams.acquire("server.max_streams_per_connection", limit));
        let opened = permit
            .transpose()
            .and_then(|permit| Ok(Self { subscription: daemon.subscribe(interest)?, _connection_permit: permit }));
        if matches!(opened, Err(crate::daemon::Refusal::Full { .. })) {
            daemon.metrics.count_refusal(RejectReason::Subscriber);
        }
        Ok(opened?)
    }

    pub fn into_body(
        self,
        encode: impl Fn(&Frame) -> Bytes + Copy + Send + 'static,
        end: impl Fn(Status) -> http_body::Frame<Bytes> + Copy + Send + 'static,
    ) -> Body {
        // Boxed, so that each turn moves a pointer.
        let frames = futures_util::stream::unfold(Some(Box::new(self)), move |open| async move {
            let mut stream = open?;
            Some(match stream.subscription.next().await {
                Ok(frame) => (Ok::<_, Infallible>(http_body::Frame::data(encode(&frame))), Some(stream)),
                Err(refusal) => (Ok(end(refusal.into())), None),
            })
        });
        Body::new(StreamBody::new(frames))
    }
}
