//! What every server sends, and when: a recorded clock, at each half second of the wall clock.

use std::net::SocketAddr;
use std::ops::Add;
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use prost::Message;
use tonic::transport::Endpoint;

use crate::proto::clock_service_client::ClockServiceClient;
use crate::proto::watch_plan_response::Part;
use crate::proto::{Clock, ListChangesRequest, ListChangesResponse, Timestamp, WatchClockResponse, WatchPlanResponse};

pub const LOCALE: &str = "en";
const HOURS: u8 = 24;
/// The daemon stamps a clock just after its boundary, and a round time would take fewer bytes.
const STAMP_DELAY: Duration = Duration::from_millis(1);

/// At this rate a game hour, and so the daemon's text, lasts one tick.
pub const TIME_SCALE: u32 = 7_200;
pub const TICKS_PER_SECOND: u32 = TIME_SCALE / 3_600;
pub const PERIOD: Duration = Duration::from_millis(1_000 / TICKS_PER_SECOND as u64);

/// A boundary, counted from the Unix epoch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tick(pub u64);

impl Tick {
    /// The last boundary up to `time`.
    pub fn at(time: SystemTime) -> Self {
        Self((time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() / PERIOD.as_millis()) as u64)
    }

    pub fn next() -> Self {
        Self::at(SystemTime::now()) + 1
    }

    pub fn time(self) -> SystemTime {
        UNIX_EPOCH + Duration::from_millis(self.0 * PERIOD.as_millis() as u64)
    }

    /// Milliseconds from this boundary to `time`, negative if that is earlier.
    pub fn ms_until(self, time: SystemTime) -> f64 {
        match time.duration_since(self.time()) {
            Ok(later) => ms(later),
            Err(earlier) => -ms(earlier.duration()),
        }
    }

    /// Sleeps until the next boundary, and returns it.
    pub fn wait() -> Self {
        let tick = Self::next();
        thread::sleep(tick.time().duration_since(SystemTime::now()).unwrap_or_default());
        tick
    }
}

impl Add<u32> for Tick {
    type Output = Self;

    fn add(self, ticks: u32) -> Self {
        Self(self.0 + u64::from(ticks))
    }
}

pub fn ms(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

/// A game day of the daemon's own messages, which the peers replay so that all send the same bytes.
///
/// Their size varies a little with the game hour. A measurement of 12 seconds takes in the whole day.
#[derive(Clone)]
pub struct Recording {
    first: Tick,
    clocks: Vec<Clock>,
}

impl Recording {
    pub fn record(daemon: SocketAddr) -> Result<Self> {
        let request = ListChangesRequest { locales: vec![LOCALE.into()], count: HOURS.into(), ..Default::default() };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            let channel = Endpoint::from_shared(format!("http://{daemon}"))?.connect().await?;
            let response = ClockServiceClient::new(channel).list_changes(request).await?;
            Self::from_clocks(response.into_inner().clocks)
        })
    }

    fn from_clocks(clocks: Vec<Clock>) -> Result<Self> {
        let ticks = clocks.iter().map(|clock| tick_at(clock.server_time)).collect::<Result<Vec<_>>>()?;
        let first = *ticks.first().context("the daemon lists no changes")?;
        let whole_day = (0..HOURS).map(|hour| first + hour.into());
        ensure!(ticks.into_iter().eq(whole_day), "the daemon's clock does not change once at each tick");
        Ok(Self { first, clocks })
    }

    pub fn encode(&self) -> Vec<u8> {
        ListChangesResponse { clocks: self.clocks.clone() }.encode_to_vec()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        Self::from_clocks(ListChangesResponse::decode(bytes)?.clocks)
    }

    /// What the daemon sends at `tick`.
    pub fn message(&self, tick: Tick) -> WatchClockResponse {
        let clock = Clock {
            server_time: Some((tick.time() + STAMP_DELAY).into()),
            next_change_time: Some((tick + 1).time().into()),
            ..self.clocks[(tick.0 - self.first.0) as usize % self.clocks.len()].clone()
        };
        WatchClockResponse { clock: Some(clock) }
    }

    /// Game hours since game time zero, at `tick`.
    pub fn game_hours(&self, tick: Tick) -> i64 {
        self.clocks[0].day * i64::from(HOURS) + i64::from(self.clocks[0].hour) + (tick.0 - self.first.0) as i64
    }

    pub fn text_at_hour(&self, hour: u8) -> Option<&str> {
        self.clocks.iter().find(|clock| clock.hour == i32::from(hour)).map(|clock| clock.text.as_str())
    }
}

/// The tick that an encoded `WatchClockResponse` is of. It allocates nothing.
pub fn tick_of(message: &[u8]) -> Result<Tick> {
    #[derive(Message)]
    struct Response {
        #[prost(message, tag = "1")]
        clock: Option<TimeOnly>,
    }
    #[derive(Message)]
    struct TimeOnly {
        #[prost(message, tag = "16")]
        server_time: Option<Timestamp>,
    }
    tick_at(Response::decode(message)?.clock.and_then(|clock| clock.server_time))
}

/// The same for a `Clock` in JSON.
pub fn tick_of_json(clock: &[u8]) -> Result<Tick> {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct TimeOnly<'a> {
        server_time: &'a str,
    }
    let TimeOnly { server_time } = serde_json::from_slice(clock)?;
    tick_at(Some(server_time.parse()?))
}

/// The tick in which an encoded `WatchPlanResponse` was sent. `None` for the parts that come before a plan.
pub fn tick_of_plan(message: &[u8]) -> Result<Option<Tick>> {
    match WatchPlanResponse::decode(message)?.part {
        Some(Part::Plan(plan)) => tick_at(plan.server_time).map(Some),
        _ => Ok(None),
    }
}

fn tick_at(server_time: Option<Timestamp>) -> Result<Tick> {
    Ok(Tick::at(SystemTime::try_from(server_time.context("a clock has no server time")?)?))
}
