//! The follower's work in the background: subscribing, measuring and reconnecting.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until, timeout};
use tonic::Status;
use tonic::transport::{Channel, Endpoint};

use super::backoff::{Backoff, jittered};
use super::connection::Connection;
use super::listener::Listener;
use super::measurement::NextRoundTrip;
use super::shared::Shared;
use super::tracker::RoundTrip;
use crate::clock::{Plan, Span};
use crate::proto::clock_service_client::ClockServiceClient;
use crate::proto::{GetServerTimeRequest, PlanTime, ReceivedParts, WatchPlanRequest, read_time};

/// The longest wait for a connection or an answer.
pub const CALL_TIMEOUT: Duration = Duration::from_secs(5);
/// A follower at rest makes no calls, so only the silence of its stream shows that the daemon is gone.
pub const HEARTBEAT: Duration = Duration::from_secs(30);
const LONGEST_SILENCE: Duration = Duration::from_secs(45);
/// The longest labels and almanac that a daemon can send are beyond gRPC's default limit.
const MAX_MESSAGE_BYTES: usize = 8 << 20;

type Client = ClockServiceClient<Channel>;

/// A daemon's public port.
pub struct Address {
    /// As the user wrote it.
    pub name: String,
    pub endpoint: Endpoint,
}

pub struct Session {
    pub shared: Arc<Shared>,
    pub request: WatchPlanRequest,
    pub listener: Option<Listener>,
}

impl Session {
    /// Tries each address in turn, and backs off after each round in which all failed.
    pub async fn run(mut self, addresses: Vec<Address>) {
        let mut backoff = Backoff::default();
        let mut failures = 0;
        for address in addresses.iter().cycle() {
            let started = Instant::now();
            let Err(status) = self.follow(address).await;
            let was_connected = self.is_connected();
            if was_connected && backoff.reset_if_outlasted(started.elapsed()) {
                failures = 0;
            }
            failures += 1;
            let round_is_over = failures % addresses.len() == 0;
            if was_connected || round_is_over {
                self.set_connection(Connection::after_failure(&status, &address.name));
            }
            if round_is_over {
                backoff.wait().await;
            }
        }
    }

    async fn follow(&mut self, address: &Address) -> Result<Infallible, Status> {
        let connected = in_time(address.endpoint.connect()).await?;
        let channel = connected.map_err(|error| Status::from_error(error.into()))?;
        let mut client = Client::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
        // Measured first, so that the first plan is shown at the right time.
        measure(self.shared.clone(), client.clone(), NextRoundTrip::Now).await?;
        let mut stream = in_time(client.watch_plan(self.request.clone())).await??.into_inner();

        let shared = self.shared.clone();
        let next_round_trip = || measure(shared.clone(), client.clone(), when_to_measure(&shared));
        let mut round_trip = pin!(next_round_trip());
        // False once that round trip has been brought forward, so that further plans do not start it over.
        let mut can_wait = true;
        let mut parts = ReceivedParts::default();
        let mut silent_at = Instant::now() + LONGEST_SILENCE;
        loop {
            let until_next_clock = self.tell_clock_if_due();
            tokio::select! {
                message = stream.message() => {
                    let message = message?.ok_or_else(|| Status::unavailable("the stream ended"))?;
                    silent_at = Instant::now() + LONGEST_SILENCE;
                    if let Some(part) = message.part
                        && let Some((plan, time)) = parts.receive(part)?
                    {
                        self.take_plan(Arc::new(plan), time, address);
                    }
                    if can_wait && when_to_measure(&shared) == NextRoundTrip::Now {
                        can_wait = false;
                        round_trip.set(next_round_trip());
                    }
                }
                result = &mut round_trip => {
                    result?;
                    can_wait = true;
                    round_trip.set(next_round_trip());
                }
                () = sleep_or_wait_for_ever(until_next_clock) => {}
                () = sleep_until(silent_at) => return Err(Status::unavailable("the stream fell silent")),
            }
        }
    }

    fn take_plan(&mut self, plan: Arc<Plan>, time: PlanTime, address: &Address) {
        self.shared.update(|tracker, now| tracker.take_plan(plan.clone(), time, now));
        self.set_connection(Connection::Connected { address: address.name.clone() });
        if let Some(listener) = &mut self.listener {
            listener.note_plan(time.sent);
        }
    }

    /// Returns how long to wait before the next call.
    fn tell_clock_if_due(&mut self) -> Option<Span> {
        if !self.is_connected() {
            return None;
        }
        self.listener.as_mut()?.tell_clock_if_due(&self.shared.tracker.load(), self.shared.clock.now())
    }

    fn is_connected(&self) -> bool {
        matches!(**self.shared.connection.load(), Connection::Connected { .. })
    }

    fn set_connection(&mut self, connection: Connection) {
        if **self.shared.connection.load() == connection {
            return;
        }
        self.shared.connection.store(Arc::new(connection.clone()));
        if let Some(listener) = &mut self.listener {
            listener.tell_connection(connection);
        }
    }
}

fn when_to_measure(shared: &Shared) -> NextRoundTrip {
    shared.tracker.load().next_round_trip(shared.clock.now())
}

/// Makes one round trip, when it is due.
async fn measure(shared: Arc<Shared>, mut client: Client, due: NextRoundTrip) -> Result<(), Status> {
    match due {
        NextRoundTrip::Now => {}
        NextRoundTrip::Within(gap) => sleep(jittered(gap.to_duration())).await,
        NextRoundTrip::NotNeeded => std::future::pending().await,
    }
    let sent = shared.clock.now();
    let response = in_time(client.get_server_time(GetServerTimeRequest {})).await??.into_inner();
    let round_trip = RoundTrip { sent, server_time: read_time(response.server_time)?, step_id: response.step_id };
    shared.update(|tracker, now| tracker.take_round_trip(round_trip, now));
    Ok(())
}

async fn in_time<T>(call: impl Future<Output = T>) -> Result<T, Status> {
    timeout(CALL_TIMEOUT, call).await.map_err(|_| Status::unavailable("no answer in time"))
}

async fn sleep_or_wait_for_ever(span: Option<Span>) {
    match span {
        Some(span) => sleep(span.to_duration()).await,
        None => std::future::pending().await,
    }
}
