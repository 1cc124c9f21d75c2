//! The handle that a game server reads events from.

use std::fmt;
use std::pin::Pin;

use super::error::ConsumerError;
use super::subscription::Subscription;
use crate::proto::WatchEventsResponse;

/// A read that owns the subscription, and hands it back with its result.
type Read = Pin<Box<dyn Future<Output = (Subscription, Result<WatchEventsResponse, ConsumerError>)> + Send>>;

/// Hears each beginning and end of one world's events, once and in order, across lost connections and restarts.
///
/// It works only while [`next`](Self::next) is awaited, on a tokio runtime that has I/O and time enabled. A slow caller
/// loses nothing: the daemon sends what it is behind on.
///
/// ```no_run
/// use shichen::client::EventConsumer;
/// use shichen::proto::watch_events_response::Kind;
///
/// # async fn example(saved_cursor: String) -> Result<(), Box<dyn std::error::Error>> {
/// let mut events = EventConsumer::builder(["127.0.0.1:7604"]).world("eorzea").cursor(saved_cursor).build()?;
/// loop {
///     let response = events.next().await?;
///     match (response.kind(), &response.occurrence) {
///         (Kind::Began, Some(occurrence)) => println!("spawn {}", occurrence.id),
///         (Kind::Ended, Some(occurrence)) => println!("despawn {}", occurrence.id),
///         (Kind::State | Kind::Rewound, _) => println!("keep exactly {:?}", response.active),
///         _ => {}
///     }
///     println!("save {} with the world", response.cursor);
/// }
/// # }
/// ```
pub struct EventConsumer {
    /// It is kept here, so that a cancelled `next` loses neither a response nor a connection that is being made.
    read: Read,
    cursor: String,
}

impl EventConsumer {
    pub(super) fn new(subscription: Subscription) -> Self {
        Self { cursor: subscription.request.cursor.clone(), read: start_read(subscription) }
    }

    /// The next response: an edge, a rewind, or a state, which also comes as a heartbeat. While no daemon answers, it
    /// tries the addresses in turn, for ever.
    ///
    /// It is cancel-safe, so it can be a branch of `select!` or run under a timeout.
    ///
    /// # Errors
    /// If the request itself is refused, and no other address takes it. Another call tries again, from the same cursor.
    pub async fn next(&mut self) -> Result<WatchEventsResponse, ConsumerError> {
        let (subscription, result) = self.read.as_mut().await;
        self.cursor.clone_from(&subscription.request.cursor);
        self.read = start_read(subscription);
        result
    }

    /// That of the last response that [`next`](Self::next) returned, or else the builder's. It is empty if there is neither.
    pub fn cursor(&self) -> &str {
        &self.cursor
    }
}

fn start_read(mut subscription: Subscription) -> Read {
    Box::pin(async move {
        let result = subscription.next().await;
        (subscription, result)
    })
}

impl fmt::Debug for EventConsumer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventConsumer").field("cursor", &self.cursor).finish_non_exhaustive()
    }
}
