//! Very many created worlds: what they cost at rest and at a start, to create, and at an edit of their model.

use std::time::{Duration, Instant, SystemTime};
use std::{fmt, fs, thread};

use anyhow::{Result, anyhow, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use tonic::transport::Channel;

use super::commands::{LATE_MAX, LATE_P99, WATCHED, watch_other_worlds};
use super::files::SETTLING;
use super::{Bench, Outcome};
use crate::load::world_name;
use crate::process::Meter;
use crate::proto::admin_service_client::AdminServiceClient;
use crate::proto::{AdvanceRequest, CreateWorldRequest, HourAndMinute, Timestamp};
use crate::recording::{PERIOD, TIME_SCALE, ms};
use crate::report::{Column, Figures, quantile};
use crate::servers::{Daemon, connect, http_get};
use crate::worlds::World;

const MEMORY: Column = Column::median("KiB each", 2);
const MEMORY_AFTER_START: Column = Column::median("KiB each after a start", 2);
const IDLE_CPU: Column = Column::median("idle CPU % more than with none", 3);
const START: Column = Column::median("s to start", 2);
const CREATE: Column = Column::median("p50 ms per create", 3);
const LATENCY_RATIO: Column = Column::median("create / command, p50", 2);
const CPU_RATIO: Column = Column::median("create / command, CPU", 2);

const CALLS_AT_ONCE: usize = 64;
const TIMED_CALLS: u32 = 2_000;
const TIME_BETWEEN_EDITS: Duration = Duration::from_millis(330);
/// The edits go on for this many times `--seconds`, so that the worlds fall behind and their records are written meanwhile.
const EDITING_PERIODS: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Birth {
    Usual,
    /// Within 30 days of a step of server time, each keeps what a correction of that would need.
    AfterStep,
}

impl fmt::Display for Birth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Usual { "like the reference world" } else { "the same, after a step" })
    }
}

pub fn run(bench: &Bench) -> Result<Outcome> {
    let (title, rows) = (format!("{} created worlds", bench.options.worlds), [Birth::Usual, Birth::AfterStep]);
    let table = bench.table(title, rows, |&birth| measure(bench, birth))?;
    let limits = [
        (MEMORY, 4.0),
        (MEMORY_AFTER_START, 4.0),
        (IDLE_CPU, 0.05),
        (START, 2.0),
        (LATENCY_RATIO, 1.5),
        (CPU_RATIO, 1.5),
    ];
    let on_row = |row| limits.map(|(column, limit)| table.target(row, column, limit).with_load(row));
    let targets = rows.into_iter().flat_map(on_row).chain([table.target(Birth::Usual, LATE_MAX, 50.0)]).collect();
    Ok((table, targets))
}

fn measure(bench: &Bench, birth: Birth) -> Result<Figures> {
    let (count, seconds) = (bench.options.worlds, bench.options.seconds);
    let settings = World::REFERENCE.settings().replace(r#"day_length = "20m""#, &format!("time_scale = {TIME_SCALE}"));
    let mut daemon = bench.launcher.daemon(&settings)?;
    if birth == Birth::AfterStep {
        daemon.control(&format!("report --time {}", Timestamp::from(SystemTime::now() + Duration::from_hours(2))))?;
    }
    let at_rest = |daemon: &Daemon| {
        thread::sleep(SETTLING);
        let meter = Meter::start(&daemon.process)?;
        thread::sleep(Duration::from_secs(seconds.into()));
        anyhow::Ok((meter.stop()?.server_percent, daemon.process.resident_kib()?))
    };
    let (cpu_with_none, kib_with_none) = at_rest(&daemon)?;
    let each = |kib: f64| (kib - kib_with_none) / f64::from(count);

    create_all(&daemon, count)?;
    let (cpu, kib) = at_rest(&daemon)?;
    let started = Instant::now();
    daemon.kill_and_start()?;
    ensure!(daemon.metric("shichen_created_worlds")? == f64::from(count), "worlds are missing");
    let mut figures =
        vec![(MEMORY, each(kib)), (IDLE_CPU, cpu - cpu_with_none), (START, started.elapsed().as_secs_f64())];
    figures.push((MEMORY_AFTER_START, each(at_rest(&daemon)?.1)));

    // A boundary's lateness is told by this host's clock, which is not server time after a step.
    if birth == Birth::Usual {
        figures.extend(time_boundaries_during_edits(&daemon, seconds * EDITING_PERIODS)?);
    }
    figures.extend(time_creates_and_commands(&daemon, count)?);
    Ok(figures)
}

fn request_id() -> String {
    format!("{:016x}", fastrand::u64(..))
}

async fn create(mut admin: AdminServiceClient<Channel>, number: u32) -> Result<()> {
    let request = CreateWorldRequest {
        world: world_name(number),
        start: Some(HourAndMinute { hour: 22, minute: 0 }),
        lifetime: Duration::from_hours(2).try_into().ok(),
        request_id: request_id(),
        reason: "a party has entered".into(),
        ..Default::default()
    };
    Ok(admin.create_world(request).await.map(drop)?)
}

async fn advance(mut admin: AdminServiceClient<Channel>, number: u32) -> Result<()> {
    let (world, by) = (world_name(number), Duration::from_hours(1).try_into().ok());
    let reason = "the players have slept".into();
    let request = AdvanceRequest { world, by, request_id: request_id(), reason, ..Default::default() };
    Ok(admin.advance(request).await.map(drop)?)
}

#[tokio::main(flavor = "current_thread")]
async fn create_all(daemon: &Daemon, count: u32) -> Result<()> {
    let admin = AdminServiceClient::new(connect(daemon.admin).await?);
    // Each begins on a boundary, so this spreads their boundaries over a tick.
    let mut turns = tokio::time::interval(PERIOD / WATCHED.len() as u32);
    for number in WATCHED {
        turns.tick().await;
        create(admin.clone(), number).await?;
    }
    let others = stream::iter((0..count).filter(|number| !WATCHED.contains(number)));
    others.map(|number| create(admin.clone(), number)).buffer_unordered(CALLS_AT_ONCE).try_collect().await
}

/// The watched worlds are among the created ones. The edits are of the calendar, so they move no boundary.
fn time_boundaries_during_edits(daemon: &Daemon, seconds: u32) -> Result<Figures> {
    let (public, path) = (daemon.public, daemon.process.folder().join("shichen.toml"));
    let config = fs::read_to_string(&path)?;
    let watchers = thread::spawn(move || watch_other_worlds(public, None, seconds));
    let mut first_year = 1;
    while !watchers.is_finished() {
        thread::sleep(TIME_BETWEEN_EDITS);
        first_year += 1_000;
        fs::write(&path, config.replace("[clock.calendar]", &format!("[clock.calendar]\nfirst_year = {first_year}")))?;
        daemon.control("reload")?;
    }
    let mut lateness_ms = watchers.join().map_err(|_| anyhow!("the watchers have panicked"))??;
    let clock = http_get(public, "/v1/clock?world=w0")?;
    let year = clock.split(r#""year":""#).nth(1).and_then(|rest| rest.split('"').next()?.parse().ok());
    ensure!(year >= Some(first_year), "a created world has not followed the edits: {clock}");
    Ok(vec![(LATE_P99, quantile(&mut lateness_ms, 0.99)), (LATE_MAX, quantile(&mut lateness_ms, 1.0))])
}

/// One caller creates worlds, and then gives each of those a command.
#[tokio::main(flavor = "current_thread")]
async fn time_creates_and_commands(daemon: &Daemon, first: u32) -> Result<Figures> {
    let admin = AdminServiceClient::new(connect(daemon.admin).await?);
    let mut costs = Vec::new();
    for is_create in [true, false] {
        let (meter, mut latencies_ms) = (Meter::start(&daemon.process)?, Vec::new());
        for number in first..first + TIMED_CALLS {
            let sent = Instant::now();
            if is_create {
                create(admin.clone(), number).await?
            } else {
                advance(admin.clone(), number).await?
            }
            latencies_ms.push(ms(sent.elapsed()));
        }
        costs.push((quantile(&mut latencies_ms, 0.5), meter.stop()?.server_time));
    }
    let [(create_ms, create_cpu), (command_ms, command_cpu)] = [costs[0], costs[1]];
    Ok(vec![
        (CREATE, create_ms),
        (LATENCY_RATIO, create_ms / command_ms),
        (CPU_RATIO, create_cpu.div_duration_f64(command_cpu)),
    ])
}
