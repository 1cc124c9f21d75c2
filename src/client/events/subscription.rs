//! One stream of events after another, each from the cursor at which the last one was lost.

use std::time::Duration;

use tokio::time::{Instant, timeout};
use tonic::transport::Endpoint;
use tonic::{Status, Streaming};

use super::error::ConsumerError;
use super::rotation::{Rotation, Verdict};
use crate::client::Connection;
use crate::client::endpoint::root_cause;
use crate::client::session::CALL_TIMEOUT;
use crate::proto::clock_service_client::ClockServiceClient;
use crate::proto::{WatchEventsRequest, WatchEventsResponse};

pub type Callback = Box<dyn FnMut(Connection) + Send>;

pub struct Subscription {
    /// Its cursor is that of the last response.
    pub request: WatchEventsRequest,
    pub longest_silence: Duration,
    pub rotation: Rotation,
    pub stream: Option<Stream>,
    pub connection: Connection,
    pub on_connection: Callback,
}

pub struct Stream {
    responses: Streaming<WatchEventsResponse>,
    opened: Instant,
}

impl Subscription {
    pub async fn next(&mut self) -> Result<WatchEventsResponse, ConsumerError> {
        loop {
            match self.receive().await {
                Ok(response) => {
                    self.request.cursor.clone_from(&response.cursor);
                    return Ok(response);
                }
                Err(status) => self.handle_failure(&status)?,
            }
        }
    }

    async fn receive(&mut self) -> Result<WatchEventsResponse, Status> {
        let stream = match self.stream.take() {
            Some(stream) => stream,
            None => self.open().await?,
        };
        let message = timeout(self.longest_silence, self.stream.insert(stream).responses.message()).await;
        let response = message.map_err(|_| Status::unavailable("the stream fell silent"))??;
        response.ok_or_else(|| Status::unavailable("the stream ended"))
    }

    async fn open(&mut self) -> Result<Stream, Status> {
        self.rotation.wait_for_turn().await;
        let address = self.rotation.address();
        let subscribed = timeout(CALL_TIMEOUT, subscribe(&address.endpoint, self.request.clone())).await;
        let responses = subscribed.map_err(|_| Status::unavailable("no answer in time"))??;
        self.set_connection(Connection::Connected { address: address.name.clone() });
        Ok(Stream { responses, opened: Instant::now() })
    }

    fn handle_failure(&mut self, status: &Status) -> Result<(), ConsumerError> {
        let address = self.rotation.address().name.clone();
        let lost_stream = self.stream.take();
        if let Some(stream) = &lost_stream {
            self.rotation.note_stream_lasted(stream.opened.elapsed());
        }
        let refusal = ConsumerError::of(status, &address);
        let reason = match &refusal {
            Some(refusal) => refusal.to_string(),
            None => format!("no daemon serves at {address}: {}", cause_of(status)),
        };
        match self.rotation.note_failure(refusal) {
            Verdict::GiveUp(refusal) => return Err(refusal),
            Verdict::TryNextAddress if lost_stream.is_none() => {}
            Verdict::TryNextAddress | Verdict::AllFailed => self.set_connection(Connection::Disconnected { reason }),
        }
        Ok(())
    }

    fn set_connection(&mut self, connection: Connection) {
        if self.connection != connection {
            self.connection = connection.clone();
            (self.on_connection)(connection);
        }
    }
}

async fn subscribe(endpoint: &Endpoint, request: WatchEventsRequest) -> Result<Streaming<WatchEventsResponse>, Status> {
    let channel = endpoint.connect().await.map_err(|error| Status::from_error(error.into()))?;
    Ok(ClockServiceClient::new(channel).watch_events(request).await?.into_inner())
}

fn cause_of(status: &Status) -> String {
    std::error::Error::source(status).map_or_else(|| status.message().to_owned(), root_cause)
}
