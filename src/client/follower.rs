//! The handle that a UI reads, and the task behind it that subscribes, measures and reconnects.

use std::convert::Infallible;
use std::fmt;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use arc_swap::ArcSwap;
use tokio::runtime;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, sleep_until};
use tonic::Status;
use tonic::transport::Channel;

use super::Error;
use super::connection::{Connection, Failure, Rotation, in_time, jittered};
use super::device_clock::{DeviceClock, DeviceTime};
use super::measurement::NextRoundTrip;
use super::plan::{Plan, PlanTime, ReceivedParts, read_time};
use super::reading::Reading;
use super::tracker::{RoundTrip, Tracker};
use super::updates::{Update, UpdateCallback, UpdateSchedule};
use crate::clock::{Bias, GameTime, Span, TimeOfDay, UnixTime};
use crate::proto::clock_service_client::ClockServiceClient;
use crate::proto::{GetServerTimeRequest, Timestamp, WatchPlanRequest};

/// A follower at rest makes no calls, so only the silence of its stream shows that the daemon is gone.
const HEARTBEAT: Duration = Duration::from_secs(30);
const LONGEST_SILENCE: Duration = Duration::from_secs(45);

/// Follows one world in one list of locales, until it is dropped. It can be shared between threads.
pub struct Follower {
    state: Arc<FollowerState>,
    /// Dropping it ends the task.
    _stop: oneshot::Sender<()>,
}

impl Follower {
    /// Each address is `HOST:PORT` or a URL of a daemon's public port. They are tried in turn.
    pub fn builder(addresses: impl IntoIterator<Item: Into<String>>) -> Builder {
        Builder {
            addresses: addresses.into_iter().map(Into::into).collect(),
            request: WatchPlanRequest { interval: Some(Span::from(HEARTBEAT).into()), ..Default::default() },
            interval: None,
            authority_pem: None,
            on_update: None,
        }
    }

    /// Whether the clock is the world's. Draw none while it is not.
    ///
    /// It is from the first contact or [`set_server_time`](Self::set_server_time) on, also while the daemon is away. After a
    /// refusal, as of an unknown world, it is not until a daemon serves the world.
    pub fn has_clock(&self) -> bool {
        self.state.tracker.load().has_clock()
    }

    /// The clock at this instant, with no I/O, lock or allocation.
    ///
    /// Before the first contact it is the default clock with the built-in strings, so ask [`has_clock`](Self::has_clock) first.
    pub fn now(&self) -> Reading {
        self.state.tracker.load().reading(self.state.clock.now())
    }

    /// The clock at another server time, if nothing is changed by then.
    ///
    /// Returns `None` for a past time that the follower's plan does not cover, such as one before a command. The
    /// daemon's `GetClock` remembers those. Outside the forecast's reach it has no date, cycles or events.
    ///
    /// ```no_run
    /// # let follower = shichen::client::Follower::builder(["127.0.0.1:7604"]).start()?;
    /// let in_an_hour = follower.now().server_time() + std::time::Duration::from_secs(3_600);
    /// if let Some(then) = follower.at(in_an_hour) {
    ///     println!("The raid starts at {}", then.text());
    /// }
    /// # Ok::<(), shichen::client::Error>(())
    /// ```
    pub fn at(&self, server_time: SystemTime) -> Option<Reading> {
        let since_1970 = server_time.duration_since(UNIX_EPOCH).map_or(Span::ZERO, Span::from);
        let time = (UnixTime(0) + since_1970).min(UnixTime::END);
        self.state.tracker.load().reading_at(time, self.state.clock.now())
    }

    /// The server time at which the world reaches a game time: the inverse of [`at`](Self::at), at any distance.
    ///
    /// It is `None` if the world never gets there, as when it is paused; if that was before the plan's start; if there is
    /// [no clock](Self::has_clock); or if `hour` and `minute` are no time of day.
    ///
    /// ```no_run
    /// # let follower = shichen::client::Follower::builder(["127.0.0.1:7604"]).start()?;
    /// let ripe_at = follower.find_time(follower.now().day() + 3, 6, 0);
    /// # Ok::<(), shichen::client::Error>(())
    /// ```
    pub fn find_time(&self, day: i64, hour: u8, minute: u8) -> Option<SystemTime> {
        let goal = GameTime::midnight_of(day) + TimeOfDay::new(hour.into(), minute.into())?.since_midnight();
        let time = self.state.tracker.load().find_time(goal)?;
        // Windows would round down, into the minute before.
        let precision = if cfg!(windows) { 100 } else { 1 };
        Timestamp::from(UnixTime(0) + (time - UnixTime(0)).div_ceil(precision) * precision).try_into().ok()
    }

    /// How the connection stands.
    pub fn connection(&self) -> Arc<Connection> {
        self.state.connection.load_full()
    }

    /// Gives the game's own `SERVER_TIME` to run on until the first contact. After that it does nothing.
    ///
    /// # Errors
    /// If the bias is not a time zone's, in minutes west of UTC.
    pub fn set_server_time(&self, unix_seconds: u32, timezone_bias_minutes: i32) -> Result<(), Error> {
        let bias = Bias::new(timezone_bias_minutes.into())
            .map_err(|why| Error(format!("the bias is {timezone_bias_minutes}: {why}")))?;
        let time = UnixTime::from_seconds(unix_seconds.into());
        self.state.update(|tracker, now| tracker.set_server_time(time, bias, now));
        Ok(())
    }
}

impl fmt::Debug for Follower {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Follower").field("connection", &self.connection()).finish_non_exhaustive()
    }
}

/// The options of a [`Follower`].
///
/// ```no_run
/// use shichen::client::{Follower, Update};
///
/// let follower = Follower::builder(["clock-a.example.com:7604", "clock-b.example.com:7604"])
///     .world("eorzea")
///     .locales(["ja", "en"])
///     .on_update(|update| match update {
///         Update::Clock(clock) => println!("{}", clock.text),
///         other => eprintln!("{other:?}"),
///     })
///     .start()?;
/// # Ok::<(), shichen::client::Error>(())
/// ```
#[must_use]
pub struct Builder {
    addresses: Vec<String>,
    request: WatchPlanRequest,
    interval: Option<Span>,
    authority_pem: Option<Vec<u8>>,
    on_update: Option<UpdateCallback>,
}

impl Builder {
    /// The world to follow. Unset: `default`.
    pub fn world(mut self, name: impl Into<String>) -> Self {
        self.request.world = name.into();
        self
    }

    /// Language tags, best first.
    pub fn locales(mut self, tags: impl IntoIterator<Item: Into<String>>) -> Self {
        self.request.locales = tags.into_iter().map(Into::into).collect();
        self
    }

    /// Gives [`Builder::on_update`] a clock at least this often, down to 100 ms. Unset: at the daemon's heartbeat,
    /// and at least every 30 s.
    pub fn interval(mut self, interval: Duration) -> Self {
        self.interval = Some(interval.into());
        self
    }

    /// Speaks TLS, and trusts these PEM certificates instead of the system's.
    #[cfg(feature = "tls")]
    pub fn certificate_authority(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.authority_pem = Some(pem.into());
        self
    }

    /// Calls `listener` for each update, on the follower's own task. It must not block.
    pub fn on_update(mut self, listener: impl FnMut(Update) + Send + 'static) -> Self {
        self.on_update = Some(Box::new(listener));
        self
    }

    /// Starts following on a thread of its own. It returns at once, and needs no async runtime.
    ///
    /// # Errors
    /// If there is no address, one is malformed, or the thread cannot be started.
    pub fn start(self) -> Result<Follower, Error> {
        let (follower, work) = self.build()?;
        let cannot_start = |error| Error(format!("cannot start the follower's thread: {error}"));
        let runtime = runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_start)?;
        let thread = std::thread::Builder::new().name("shichen-follower".into());
        thread.spawn(move || runtime.block_on(work)).map_err(cannot_start)?;
        Ok(follower)
    }

    /// Starts following as a task on a tokio runtime that has I/O and time enabled.
    ///
    /// # Errors
    /// If there is no address, or one is malformed.
    pub fn start_on(self, runtime: &runtime::Handle) -> Result<Follower, Error> {
        let (follower, work) = self.build()?;
        runtime.spawn(work);
        Ok(follower)
    }

    fn build(self) -> Result<(Follower, impl Future<Output = ()> + Send), Error> {
        let state = Arc::new(FollowerState::new());
        let task = FollowerTask {
            state: state.clone(),
            request: self.request,
            rotation: Rotation::new(self.addresses, self.authority_pem.as_deref())?,
            updates: self.on_update.map(|callback| UpdateSchedule::new(callback, self.interval)),
        };
        let (stop, stopped) = oneshot::channel();
        let work = async move {
            tokio::select! {
                () = task.run() => {}
                _ = stopped => {}
            }
        };
        Ok((Follower { state, _stop: stop }, work))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("addresses", &self.addresses)
            .field("request", &self.request)
            .finish_non_exhaustive()
    }
}

/// What the follower's task hands to the UI's threads. Readers never wait.
struct FollowerState {
    clock: DeviceClock,
    tracker: ArcSwap<Tracker>,
    connection: ArcSwap<Connection>,
}

impl FollowerState {
    fn new() -> Self {
        let clock = DeviceClock::start();
        let tracker = ArcSwap::from_pointee(Tracker::new(clock.wall()));
        Self { clock, tracker, connection: ArcSwap::from_pointee(Connection::Connecting) }
    }

    fn next_round_trip(&self) -> NextRoundTrip {
        self.tracker.load().next_round_trip(self.clock.now())
    }

    /// Changes the tracker. `change` runs again if another thread changes it meanwhile.
    fn update(&self, change: impl Fn(&mut Tracker, DeviceTime)) {
        self.tracker.rcu(|current| {
            let mut next = Tracker::clone(current);
            change(&mut next, self.clock.now());
            next
        });
    }
}

/// The follower's work in the background.
struct FollowerTask {
    state: Arc<FollowerState>,
    request: WatchPlanRequest,
    rotation: Rotation,
    updates: Option<UpdateSchedule>,
}

impl FollowerTask {
    async fn run(mut self) {
        loop {
            let Err(status) = self.follow().await;
            match self.rotation.note_failure(&status) {
                Some(Failure::Disconnected { reason }) => self.set_connection(Connection::Disconnected { reason }),
                Some(Failure::Refused { reason, .. }) => {
                    self.state.update(|tracker, _| tracker.take_refusal());
                    self.set_connection(Connection::Refused { reason });
                }
                None => {}
            }
        }
    }

    /// Follows one daemon until it is lost.
    async fn follow(&mut self) -> Result<Infallible, Status> {
        let mut client = self.rotation.connect().await?;
        // Measure before subscribing, so that the first plan is shown at the right time.
        measure(self.state.clone(), client.clone(), NextRoundTrip::Now).await?;
        let mut stream = in_time(client.watch_plan(self.request.clone())).await??.into_inner();

        let state = self.state.clone();
        let next_round_trip = || measure(state.clone(), client.clone(), state.next_round_trip());
        let mut round_trip = pin!(next_round_trip());
        // A plan can bring the next round trip forward, but only once, or each further plan would start it over.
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
                        self.take_plan(Arc::new(plan), time);
                    }
                    if can_wait && state.next_round_trip() == NextRoundTrip::Now {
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

    fn take_plan(&mut self, plan: Arc<Plan>, time: PlanTime) {
        self.state.update(|tracker, now| tracker.take_plan(plan.clone(), time, now));
        let connected = self.rotation.note_served();
        self.set_connection(connected);
        if let Some(updates) = &mut self.updates {
            updates.note_plan(time.sent);
        }
    }

    /// Returns how long it is until another clock is due.
    fn tell_clock_if_due(&mut self) -> Option<Span> {
        if !self.is_connected() {
            return None;
        }
        self.updates.as_mut()?.tell_clock_if_due(&self.state.tracker.load(), self.state.clock.now())
    }

    fn is_connected(&self) -> bool {
        matches!(**self.state.connection.load(), Connection::Connected { .. })
    }

    fn set_connection(&mut self, connection: Connection) {
        if **self.state.connection.load() == connection {
            return;
        }
        self.state.connection.store(Arc::new(connection.clone()));
        if let Some(updates) = &mut self.updates {
            updates.tell_connection(connection);
        }
    }
}

/// Makes one round trip, when it is due.
async fn measure(
    state: Arc<FollowerState>,
    mut client: ClockServiceClient<Channel>,
    due: NextRoundTrip,
) -> Result<(), Status> {
    match due {
        NextRoundTrip::Now => {}
        NextRoundTrip::Within(gap) => sleep(jittered(gap.to_duration())).await,
        NextRoundTrip::NotNeeded => std::future::pending().await,
    }
    let sent = state.clock.now();
    let response = in_time(client.get_server_time(GetServerTimeRequest {})).await??.into_inner();
    let round_trip = RoundTrip { sent, server_time: read_time(response.server_time)?, step_id: response.step_id };
    state.update(|tracker, now| tracker.take_round_trip(round_trip, now));
    Ok(())
}

async fn sleep_or_wait_for_ever(span: Option<Span>) {
    match span {
        Some(span) => sleep(span.to_duration()).await,
        None => std::future::pending().await,
    }
}
