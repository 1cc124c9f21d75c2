//! Each beginning and end of a world's events, for a game server.

use std::fmt;
use std::pin::Pin;
use std::time::Duration;

use tokio::time::timeout;
use tonic::{Code, Status, Streaming};

use super::Error;
use super::connection::{Connection, Failure, Rotation, in_time};
use crate::clock::Span;
use crate::proto::{WatchEventsRequest, WatchEventsResponse};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(5);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);
const LONGEST_INTERVAL: Duration = Duration::from_hours(24);
/// Allows for the network, however short the interval is.
const SILENCE_MARGIN: Duration = Duration::from_secs(2);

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
    /// The read is kept here, so that a cancelled `next` loses neither a response nor a connection that is being made.
    read: PendingRead,
    cursor: String,
}

/// A read owns the reader, and hands it back with its result.
type PendingRead = Pin<Box<dyn Future<Output = (EventReader, Result<WatchEventsResponse, ConsumerError>)> + Send>>;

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

    /// The next response: an edge, a rewind, or a state, which also comes as a heartbeat. While no daemon answers, it
    /// tries the addresses in turn, for ever.
    ///
    /// It is cancel-safe, so it can be a branch of `select!` or run under a timeout.
    ///
    /// # Errors
    /// If the request itself is refused, and no other address takes it. Another call tries again, from the same cursor.
    pub async fn next(&mut self) -> Result<WatchEventsResponse, ConsumerError> {
        let (reader, result) = self.read.as_mut().await;
        self.cursor.clone_from(&reader.request.cursor);
        self.read = reader.start_read();
        result
    }

    /// The cursor of the last response that [`next`](Self::next) returned, or else the builder's, or else empty.
    pub fn cursor(&self) -> &str {
        &self.cursor
    }
}

impl fmt::Debug for EventConsumer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventConsumer").field("cursor", &self.cursor).finish_non_exhaustive()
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
    on_connection: Box<dyn FnMut(Connection) + Send>,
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
        let reader = EventReader {
            request: WatchEventsRequest { interval: Some(Span::from(self.interval).into()), ..self.request },
            longest_silence: self.interval * 2 + SILENCE_MARGIN,
            rotation: Rotation::new(self.addresses, self.authority_pem.as_deref())?,
            stream: None,
            connection: Connection::Connecting,
            on_connection: self.on_connection,
        };
        Ok(EventConsumer { cursor: reader.request.cursor.clone(), read: reader.start_read() })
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

/// A refusal that trying again will not mend. Each has a message that names the address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConsumerError {
    /// The cursor is damaged or another world's, or there are too many locales.
    #[error("{0}")]
    InvalidRequest(String),
    /// The world is unknown, or has been removed.
    #[error("{0}")]
    UnknownWorld(String),
    /// The address is not a daemon's public port, or what answers there serves no events.
    #[error("{0}")]
    WrongPort(String),
}

impl ConsumerError {
    fn new(code: Code, reason: String) -> Self {
        match code {
            Code::NotFound => Self::UnknownWorld(reason),
            Code::Unimplemented => Self::WrongPort(reason),
            _ => Self::InvalidRequest(reason),
        }
    }
}

/// Reads one stream of events after another, each from the cursor at which the last one was lost.
struct EventReader {
    /// Its cursor is that of the last response.
    request: WatchEventsRequest,
    longest_silence: Duration,
    rotation: Rotation,
    stream: Option<Streaming<WatchEventsResponse>>,
    connection: Connection,
    on_connection: Box<dyn FnMut(Connection) + Send>,
}

impl EventReader {
    fn start_read(mut self) -> PendingRead {
        Box::pin(async move {
            let result = self.next().await;
            (self, result)
        })
    }

    async fn next(&mut self) -> Result<WatchEventsResponse, ConsumerError> {
        loop {
            match self.receive().await.map_err(|status| self.rotation.note_failure(&status)) {
                Ok(response) => return Ok(response),
                Err(Some(Failure::Refused { code, reason })) => return Err(ConsumerError::new(code, reason)),
                Err(Some(Failure::Disconnected { reason })) => self.set_connection(Connection::Disconnected { reason }),
                Err(None) => {}
            }
        }
    }

    /// Opens a stream if there is none, and drops it if it fails.
    async fn receive(&mut self) -> Result<WatchEventsResponse, Status> {
        let mut stream = match self.stream.take() {
            Some(stream) => stream,
            None => self.subscribe().await?,
        };
        let message = timeout(self.longest_silence, stream.message()).await;
        let message = message.map_err(|_| Status::unavailable("the stream fell silent"))??;
        let response = message.ok_or_else(|| Status::unavailable("the stream ended"))?;
        self.request.cursor.clone_from(&response.cursor);
        self.stream = Some(stream);
        Ok(response)
    }

    async fn subscribe(&mut self) -> Result<Streaming<WatchEventsResponse>, Status> {
        let mut client = self.rotation.connect().await?;
        let stream = in_time(client.watch_events(self.request.clone())).await??.into_inner();
        let connected = self.rotation.note_served();
        self.set_connection(connected);
        Ok(stream)
    }

    fn set_connection(&mut self, connection: Connection) {
        if self.connection != connection {
            self.connection = connection.clone();
            (self.on_connection)(connection);
        }
    }
}
