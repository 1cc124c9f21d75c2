//! Setting an event consumer up.

use std::fmt;
use std::time::Duration;

use super::consumer::EventConsumer;
use super::rotation::Rotation;
use super::subscription::{Callback, Subscription};
use crate::client::session::{Address, CALL_TIMEOUT};
use crate::client::{Connection, Error, endpoint};
use crate::clock::Span;
use crate::proto::WatchEventsRequest;

const DEFAULT_INTERVAL: Duration = Duration::from_secs(5);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);
const LONGEST_INTERVAL: Duration = Duration::from_hours(24);
/// Allows for the network, however short the interval is.
const SILENCE_MARGIN: Duration = Duration::from_secs(2);

impl EventConsumer {
    /// Each address is `HOST:PORT` or a URL of a daemon's public port. They are tried in turn.
    pub fn builder(addresses: impl IntoIterator<Item: Into<String>>) -> EventConsumerBuilder {
        EventConsumerBuilder {
            addresses: addresses.into_iter().map(Into::into).collect(),
            request: WatchEventsRequest::default(),
            interval: DEFAULT_INTERVAL,
            authority_pem: None,
            on_connection: Box::new(drop),
        }
    }
}

/// The options of an [`EventConsumer`].
///
/// ```
/// use std::time::Duration;
///
/// let events = shichen::client::EventConsumer::builder(["clock-a.example.com:7604", "clock-b.example.com:7604"])
///     .world("eorzea")
///     .interval(Duration::from_secs(1))
///     .on_connection(|connection| eprintln!("{connection:?}"))
///     .build()?;
/// # Ok::<(), shichen::client::Error>(())
/// ```
#[must_use]
pub struct EventConsumerBuilder {
    addresses: Vec<String>,
    request: WatchEventsRequest,
    interval: Duration,
    authority_pem: Option<Vec<u8>>,
    on_connection: Callback,
}

impl EventConsumerBuilder {
    /// The world whose events to hear. Unset: `default`.
    pub fn world(mut self, name: impl Into<String>) -> Self {
        self.request.world = name.into();
        self
    }

    /// Language tags for the events' texts, best first.
    pub fn locales(mut self, tags: impl IntoIterator<Item: Into<String>>) -> Self {
        self.request.locales = tags.into_iter().map(Into::into).collect();
        self
    }

    /// Goes on after the response that had this cursor. Unset or empty: starts with what is under way.
    pub fn cursor(mut self, cursor: impl Into<String>) -> Self {
        self.request.cursor = cursor.into();
        self
    }

    /// Asks for a response at least this often, from 100 ms to 24 hours. Unset: 5 s. After a silence of twice this
    /// and 2 s more, the consumer moves to the next address.
    pub fn interval(mut self, interval: Duration) -> Self {
        self.interval = interval.clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL);
        self
    }

    /// Speaks TLS, and trusts these PEM certificates instead of the system's.
    #[cfg(feature = "tls")]
    pub fn certificate_authority(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.authority_pem = Some(pem.into());
        self
    }

    /// Calls `listener` from within [`EventConsumer::next`] when it becomes `Connected` or `Disconnected`. It must not
    /// block.
    pub fn on_connection(mut self, listener: impl FnMut(Connection) + Send + 'static) -> Self {
        self.on_connection = Box::new(listener);
        self
    }

    /// Makes the consumer, which connects at its first [`EventConsumer::next`].
    ///
    /// # Errors
    /// If there is no address, or one is malformed.
    pub fn build(self) -> Result<EventConsumer, Error> {
        if self.addresses.is_empty() {
            return Err(Error("an event consumer needs at least one address".into()));
        }
        let mut addresses = Vec::new();
        for name in self.addresses {
            let endpoint = endpoint::parse(&name, self.authority_pem.as_deref(), CALL_TIMEOUT)?;
            addresses.push(Address { name, endpoint });
        }
        Ok(EventConsumer::new(Subscription {
            request: WatchEventsRequest { interval: Some(Span::from(self.interval).into()), ..self.request },
            longest_silence: self.interval * 2 + SILENCE_MARGIN,
            rotation: Rotation::new(addresses),
            stream: None,
            connection: Connection::Connecting,
            on_connection: self.on_connection,
        }))
    }
}

impl fmt::Debug for EventConsumerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventConsumerBuilder")
            .field("addresses", &self.addresses)
            .field("request", &self.request)
            .finish_non_exhaustive()
    }
}
