//! The follower's work in the background: subscribing, measuring, prefetching and reconnecting.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until, timeout};
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Response, Status};

use super::bounds::Bounds;
use super::endpoint::root_cause;
use super::plan::{Plan, server_time};
use super::{Connection, Shared, Update};
use crate::clock::UnixTime;
use crate::proto::clock_service_client::ClockServiceClient;
use crate::proto::{Clock, GetClockRequest, ListChangesRequest, ListWorldsRequest, WatchClockRequest};

/// The longest wait for a connection or an answer.
pub const CALL_TIMEOUT: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_millis(200);
const SLOWEST_RETRY: Duration = Duration::from_secs(5);
/// Round trips come often while the estimate is new, then seldom. They also find a dead daemon.
const FIRST_PROBE_GAP: Duration = Duration::from_millis(500);
const LONGEST_PROBE_GAP: Duration = Duration::from_secs(30);
/// A whole day of a text that changes by the hour.
const FIRST_PAGE: i32 = 32;
/// A text that changes by the minute takes more pages. They are spread out, since every UI wants them at once.
const LATER_PAGE: i32 = 256;
const LONGEST_PAGE_GAP: Duration = Duration::from_secs(2);

type Client = ClockServiceClient<Channel>;

pub struct Session {
    shared: Arc<Shared>,
    request: WatchClockRequest,
    on_update: Box<dyn FnMut(Update) + Send>,
    bounds: Option<Bounds>,
    probe_gap: Duration,
}

impl Session {
    pub fn new(shared: Arc<Shared>, request: WatchClockRequest, on_update: Box<dyn FnMut(Update) + Send>) -> Self {
        Self { shared, request, on_update, bounds: None, probe_gap: FIRST_PROBE_GAP }
    }

    /// Tries each address in turn, and backs off after each round in which none held.
    pub async fn run(mut self, endpoints: Vec<(Endpoint, String)>) {
        let (mut retry, mut failures) = (FIRST_RETRY, 0);
        for (endpoint, address) in endpoints.iter().cycle() {
            let started = Instant::now();
            let Err(status) = self.follow(endpoint, address).await;
            let was_connected = matches!(**self.shared.connection.load(), Connection::Connected { .. });
            if was_connected && started.elapsed() > retry {
                (retry, failures) = (FIRST_RETRY, 0);
            }
            failures += 1;
            let round_is_over = failures % endpoints.len() == 0;
            if was_connected || round_is_over {
                self.set_connection(standing_after(&status, address));
            }
            if round_is_over {
                sleep(jittered(retry)).await;
                retry = SLOWEST_RETRY.min(retry * 2);
            }
        }
    }

    async fn follow(&mut self, endpoint: &Endpoint, address: &str) -> Result<Infallible, Status> {
        let connected =
            async { endpoint.connect().await.map(Response::new).map_err(|error| Status::from_error(error.into())) };
        let mut client = Client::new(answer(connected).await?);
        let mut stream = answer(client.watch_clock(self.request.clone())).await?;
        self.probe_gap = FIRST_PROBE_GAP;
        let mut next_probe = self.probe(&mut client).await?;
        self.set_connection(Connection::Connected { address: address.to_owned() });
        let mut next_page = None;
        loop {
            // Other events may bring the next page forward, but never put it off.
            next_page = self.next_page().map(|due| next_page.map_or(due, |planned: Instant| planned.min(due)));
            tokio::select! {
                message = stream.message() => {
                    let clock = message?.and_then(|response| response.clock).ok_or_else(|| Status::unavailable("the stream ended"))?;
                    let is_news = self.is_news(&clock);
                    (self.on_update)(Update::Clock(Box::new(clock)));
                    if is_news {
                        next_probe = self.probe(&mut client).await?;
                    }
                }
                () = sleep_until(next_probe) => next_probe = self.probe(&mut client).await?,
                () = sleep_until(next_page.unwrap_or(next_probe)), if next_page.is_some() => {
                    next_page = None;
                    let mut plan = Plan::clone(&self.plan());
                    self.fetch_page(&mut client, &mut plan, LATER_PAGE).await?;
                    self.show(Arc::new(plan));
                }
            }
        }
    }

    /// A broadcast may be slow, so its clocks only tell us when to ask.
    fn is_news(&self, clock: &Clock) -> bool {
        let is_plausible = self.bounds.is_some_and(|bounds| bounds.allow(server_time(clock), self.shared.host.now()));
        self.plan().revision != Some(clock.revision) || !is_plausible
    }

    /// Measures server time, and starts a new plan if the revision is new. Returns when to do so again.
    async fn probe(&mut self, client: &mut Client) -> Result<Instant, Status> {
        let WatchClockRequest { world, locales, .. } = self.request.clone();
        let sent = self.shared.host.now();
        let clock =
            answer(client.get_clock(GetClockRequest { world, locales, at: None })).await?.clock.unwrap_or_default();
        let measured = Bounds::of_round_trip(sent, server_time(&clock), self.shared.host.now());
        let narrowed = self.bounds.and_then(|bounds| bounds.narrowed_by(measured));
        self.bounds = narrowed.or(Some(measured));
        self.probe_gap = if narrowed.is_some() { LONGEST_PROBE_GAP.min(self.probe_gap * 2) } else { FIRST_PROBE_GAP };

        let mut plan = self.plan();
        if plan.revision != Some(clock.revision) {
            let worlds = answer(client.list_worlds(ListWorldsRequest {})).await?.worlds;
            let mut new_plan = plan.succeeded_by(&clock, worlds.iter().find(|world| world.name == clock.world));
            self.fetch_page(client, &mut new_plan, FIRST_PAGE).await?;
            plan = Arc::new(new_plan);
        }
        self.show(plan);
        Ok(Instant::now() + jittered(self.probe_gap))
    }

    async fn fetch_page(&mut self, client: &mut Client, plan: &mut Plan, count: i32) -> Result<(), Status> {
        let Some(after) = plan.known_until else { return Ok(()) };
        let WatchClockRequest { world, locales, .. } = self.request.clone();
        let request = ListChangesRequest { world, locales, after: Some(after.into()), count, period: 0 };
        let clocks = answer(client.list_changes(request)).await?.clocks;
        if clocks.first().is_some_and(|clock| plan.revision == Some(clock.revision)) {
            clocks.iter().for_each(|clock| plan.learn(clock));
        } else {
            // The plan is outdated. The next probe replaces it, even if the old revision has come back by then.
            (plan.revision, plan.known_until) = (plan.revision.map(|revision| !revision), None);
        }
        Ok(())
    }

    /// When to fetch the next page: well before what we know runs out.
    fn next_page(&self) -> Option<Instant> {
        let now: UnixTime = self.bounds?.estimate().time_at(self.shared.host.now());
        Some(Instant::now() + jittered(LONGEST_PAGE_GAP.min((self.plan().known_until? - now).to_duration() / 2)))
    }

    fn plan(&self) -> Arc<Plan> {
        self.shared.display.load().plan.clone()
    }

    fn show(&self, plan: Arc<Plan>) {
        if let Some(bounds) = self.bounds {
            self.shared
                .display
                .rcu(|display| display.succeeded_by(plan.clone(), bounds.estimate(), self.shared.host.now()));
        }
    }

    fn set_connection(&mut self, connection: Connection) {
        if *self.shared.connection.swap(Arc::new(connection.clone())) != connection {
            (self.on_update)(Update::Connection(connection));
        }
    }
}

async fn answer<T>(call: impl Future<Output = Result<Response<T>, Status>>) -> Result<T, Status> {
    Ok(timeout(CALL_TIMEOUT, call).await.map_err(|_| Status::unavailable("no answer in time"))??.into_inner())
}

fn standing_after(status: &Status, address: &str) -> Connection {
    let cause = std::error::Error::source(status).map_or_else(|| status.message().to_owned(), root_cause);
    match status.code() {
        Code::NotFound | Code::InvalidArgument | Code::Unimplemented => {
            Connection::Refused { reason: format!("{address}: {cause}") }
        }
        _ => Connection::Disconnected { reason: format!("no daemon serves at {address}: {cause}") },
    }
}

/// Between half and all of `longest`, so that UIs that lost the daemon together do not return together.
fn jittered(longest: Duration) -> Duration {
    longest.mul_f64(0.5 + fastrand::f64() / 2.0)
}
