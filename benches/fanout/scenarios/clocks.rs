//! What one clock costs the daemon: in a plain world, and with all that a game can set, early and late in its calendar.

use std::fmt;

use anyhow::Result;
use futures_util::future::try_join_all;
use shichen::proto::clock_service_client::ClockServiceClient;
use shichen::proto::{GetClockRequest, ListChangesRequest};
use tempfile::tempdir;

use super::bench::Bench;
use super::daemon::{Daemon, connect};
use crate::process::Meter;
use crate::report::{Column, Figures};

pub const ALONE: Column = Column::best("CPU µs per GetClock", 2);
pub const IN_A_LIST: Column = Column::best("CPU µs per clock in ListChanges", 2);

const CALLERS: u32 = 50;
const CALLS_EACH: u32 = 2_000;
const LISTS: u32 = 1_000;
const CLOCKS_IN_A_LIST: i32 = 1_000;

#[derive(Clone, Copy)]
pub enum World {
    Plain,
    /// The real calendar, with its seasons and moon, and a pace.
    InYear(i64),
}

impl fmt::Display for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain => f.write_str("the default world"),
            Self::InYear(year) => write!(f, "a calendar in year {year}"),
        }
    }
}

impl World {
    fn settings(self) -> String {
        let Self::InYear(year) = self else { return String::new() };
        let days = (year - 1) * 146_097 / 400;
        let now = prost_types::Timestamp::from(std::time::SystemTime::now());
        let pace = "pace = [{ from = '06:00', lasts = '3h' }, { from = '18:00', lasts = '1h' }]";
        include_str!("../../../config/games/real-time.toml")
            .replace("first_year = 1970", "first_year = 1")
            .replace("timezone_bias = \"UTC\"", &format!("epoch = '{now}'\ngame_offset = '{days}d'"))
            .replace("time_scale = 1", pace)
    }
}

pub fn run(bench: &Bench, world: World) -> Result<Figures> {
    let locales = tempdir()?;
    let daemon = Daemon::start(bench, locales.path(), &world.settings())?;
    Ok(vec![(ALONE, cost_alone(&daemon)?), (IN_A_LIST, cost_in_a_list(&daemon)?)])
}

#[tokio::main(flavor = "current_thread")]
pub async fn cost_alone(daemon: &Daemon) -> Result<f64> {
    let client = ClockServiceClient::new(connect(daemon.public).await?);
    let meter = Meter::start(&daemon.process)?;
    let call_in_turn = async |mut client: ClockServiceClient<_>| {
        for _ in 0..CALLS_EACH {
            client.get_clock(GetClockRequest { locales: vec!["en".into()], ..Default::default() }).await?;
        }
        anyhow::Ok(())
    };
    try_join_all((0..CALLERS).map(|_| call_in_turn(client.clone()))).await?;
    Ok(meter.stop()?.server_time.as_secs_f64() * 1e6 / f64::from(CALLERS * CALLS_EACH))
}

#[tokio::main(flavor = "current_thread")]
async fn cost_in_a_list(daemon: &Daemon) -> Result<f64> {
    let mut client = ClockServiceClient::new(connect(daemon.public).await?);
    let meter = Meter::start(&daemon.process)?;
    let request = ListChangesRequest { locales: vec!["en".into()], count: CLOCKS_IN_A_LIST, ..Default::default() };
    for _ in 0..LISTS {
        client.list_changes(request.clone()).await?;
    }
    Ok(meter.stop()?.server_time.as_secs_f64() * 1e6 / f64::from(LISTS) / f64::from(CLOCKS_IN_A_LIST))
}
