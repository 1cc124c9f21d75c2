//! What a durable command costs among many worlds, what it does to the others' boundaries, and its rate beside Redis.

use std::net::SocketAddr;
use std::ops::Range;
use std::time::{Duration, Instant, SystemTime};
use std::{fmt, thread};

use anyhow::{Context, Result, anyhow, ensure};
use prost::Message;

use super::files::SETTLING;
use super::{Bench, LOAD_CPU, Outcome, SERVER_CPU};
use crate::load::{Aim, Callers, JOIN_TIMEOUT, Link, world_name};
use crate::process::{Meter, Process};
use crate::proto::admin_service_client::AdminServiceClient;
use crate::proto::{AdvanceRequest, ListHistoryRequest, Timestamp, WatchClockResponse};
use crate::recording::{PERIOD, TICKS_PER_SECOND, TIME_SCALE, ms};
use crate::report::{Column, Figures, quantile};
use crate::servers::{Daemon, connect};
use crate::tls::Connector;
use crate::wire::{Grpc, Redis, SendCommand, Wire};

const RATE: Column = Column::median("writes per s", 0);
const LATENCY: Column = Column::median("p50 ms per write", 3);
const CPU: Column = Column::median("CPU µs per write", 1);
pub const LATE_P99: Column = Column::median("p99 ms late", 1);
pub const LATE_MAX: Column = Column::worst("max ms late", 1);

const FEW_WORLDS: u32 = 10;
const CALLERS: u32 = 50;
const FULL_HISTORY: usize = 256;
/// Each caller sends this many first, which fills its world's history.
const WARM_UP_COMMANDS: u32 = 300;
/// Their boundaries are spread evenly over a tick. One is due every 5 ms, so a stall cannot fall between two.
const WATCHED_WORLDS: u32 = 100;
pub const WATCHED: Range<u32> = CALLERS..CALLERS + WATCHED_WORLDS;

pub fn run(bench: &Bench) -> Result<Outcome> {
    let worlds = bench.options.worlds;
    let [few, many] = [FEW_WORLDS, worlds].map(|worlds| Load::Commands { callers: 1, worlds });
    let crowd = Load::Commands { callers: CALLERS, worlds };
    let [quiet, busy @ ..] = [0, 1, CALLERS].map(|callers| Load::Boundaries { callers });
    let loads = [few, many, Load::FreshWorlds, crowd, Load::Redis, quiet].into_iter().chain(busy);
    let table = bench.table("Durable commands".into(), loads, |&load| measure(bench, load))?;

    let mut targets = Vec::new();
    for base in [few, Load::FreshWorlds] {
        targets.extend([LATENCY, CPU].map(|cost| table.ratio_target(many, base, cost, 1.5).with_load(many)));
    }
    for load in busy {
        targets.extend([LATE_P99, LATE_MAX].map(|late| table.excess_target(load, quiet, late, 10.0).with_load(load)));
    }
    targets.push(table.ratio_target(Load::Redis, crowd, RATE, 2.0).with_load(Load::Redis));
    Ok((table, targets))
}

#[derive(Clone, Copy)]
enum Load {
    /// Each caller has a world of its own, whose history is full.
    Commands { callers: u32, worlds: u32 },
    /// One caller among many worlds, with each command to a world that has had none.
    FreshWorlds,
    /// `Commands` among many worlds, while others of them are watched.
    Boundaries { callers: u32 },
    /// The same messages as `CALLERS` send to the daemon, each stored under its world's name.
    Redis,
}

impl fmt::Display for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Commands { callers, worlds } => write!(f, "{callers} calling among {worlds} worlds"),
            Self::FreshWorlds => f.write_str("1 calling fresh worlds"),
            Self::Boundaries { callers } => write!(f, "boundaries with {callers} calling"),
            Self::Redis => write!(f, "{CALLERS} calling Redis"),
        }
    }
}

fn measure(bench: &Bench, load: Load) -> Result<Figures> {
    let (many, seconds) = (bench.options.worlds, bench.options.seconds);
    let (callers, worlds, aim) = match load {
        Load::Commands { callers, worlds } => (callers, worlds, Aim::OwnWorld),
        Load::FreshWorlds => (1, many, Aim::NextWorldOf(many)),
        Load::Boundaries { callers } => (callers, many, Aim::OwnWorld),
        Load::Redis => {
            let (process, address) = bench.launcher.durable_redis()?;
            let mut callers = warmed_up(Callers::connect(address, CALLERS, Aim::OwnWorld, || Redis)?)?;
            return time_writes(&process, &mut callers, seconds);
        }
    };
    let daemon = bench.launcher.daemon(&settings(worlds))?;
    thread::sleep(SETTLING);
    let mut callers = warmed_up(Callers::connect(daemon.admin, callers, aim, Grpc::advance)?)?;
    let figures = match load {
        Load::Boundaries { .. } => time_boundaries(daemon.public, &mut callers, seconds)?,
        _ => time_writes(&daemon.process, &mut callers, seconds)?,
    };
    if let Some(command) = callers.last_command {
        check_history(&daemon, command, aim)?;
    }
    Ok(figures)
}

/// Each world has an epoch of its own, so it counts days, and its boundaries come between its neighbours'.
fn settings(worlds: u32) -> String {
    let now = SystemTime::now();
    let world = |number| format!("worlds.{}.epoch = '{}'\n", world_name(number), epoch_of(number, now));
    format!("clock.time_scale = {TIME_SCALE}\n{}", String::from_iter((0..worlds).map(world)))
}

/// The worlds that `watch_other_worlds` watches. They inherit nothing from the default world, so they are the same in each row.
pub fn watched_worlds() -> String {
    let now = SystemTime::now();
    let plain = format!("time_scale = {TIME_SCALE}, calendar = {{}}, cycles = {{}}, events = {{}}");
    let world =
        |number| format!("worlds.{} = {{ epoch = '{}', {plain} }}\n", world_name(number), epoch_of(number, now));
    WATCHED.map(world).collect()
}

fn epoch_of(world: u32, now: SystemTime) -> Timestamp {
    (now - PERIOD / WATCHED_WORLDS * world).into()
}

fn warmed_up<W: SendCommand>(mut callers: Callers<W>) -> Result<Callers<W>> {
    callers.run_until(|answers| answers >= WARM_UP_COMMANDS)?;
    Ok(callers)
}

fn time_writes(server: &Process, callers: &mut Callers<impl SendCommand>, seconds: u32) -> Result<Figures> {
    let (meter, started) = (Meter::start(server)?, Instant::now());
    let mut latencies_ms = callers.run_until(|_| started.elapsed().as_secs() >= seconds.into())?;
    let (usage, elapsed) = (meter.stop()?, started.elapsed());
    let writes = latencies_ms.len() as f64;
    Ok(vec![
        (RATE, writes / elapsed.as_secs_f64()),
        (LATENCY, quantile(&mut latencies_ms, 0.5)),
        (CPU, usage.server_time.as_secs_f64() * 1e6 / writes),
        (SERVER_CPU, usage.server_percent),
        (LOAD_CPU, usage.load_percent),
    ])
}

/// An answer alone would not show that the command was carried out.
#[tokio::main(flavor = "current_thread")]
async fn check_history(daemon: &Daemon, last: AdvanceRequest, aim: Aim) -> Result<()> {
    let mut admin = AdminServiceClient::new(connect(daemon.admin).await?);
    let request = ListHistoryRequest { world: last.world, count: FULL_HISTORY as i32 };
    let entries = admin.list_history(request).await?.into_inner().entries;
    let newest = entries.first().context("the world has no history")?;
    let has_moved = newest.game_time_after != newest.game_time_before;
    ensure!(newest.request_id == last.request_id && has_moved, "the history ends with {newest:?}");
    let is_full = entries.len() == FULL_HISTORY;
    ensure!(is_full == matches!(aim, Aim::OwnWorld), "the history has {} entries", entries.len());
    Ok(())
}

fn time_boundaries(public: SocketAddr, callers: &mut Callers<Grpc>, seconds: u32) -> Result<Figures> {
    let started = Instant::now();
    let watchers = thread::spawn(move || watch_other_worlds(public, None, seconds));
    let writes = callers.run_until(|_| watchers.is_finished())?.len() as f64;
    let mut lateness_ms = watchers.join().map_err(|_| anyhow!("the watchers have panicked"))??;
    Ok(vec![
        (RATE, writes / started.elapsed().as_secs_f64()),
        (LATE_P99, quantile(&mut lateness_ms, 0.99)),
        (LATE_MAX, quantile(&mut lateness_ms, 1.0)),
    ])
}

/// Returns how many milliseconds late each boundary came, in worlds that get no commands.
pub fn watch_other_worlds(public: SocketAddr, tls: Option<&Connector>, seconds: u32) -> Result<Vec<f64>> {
    let mut watchers = WATCHED.map(|number| Watcher::connect(public, tls, number)).collect::<Result<Vec<_>>>()?;
    let deadline = Instant::now() + Duration::from_secs(seconds.into()) + JOIN_TIMEOUT;
    let mut scratch = Link::scratch();
    while watchers.iter().any(|watcher| watcher.lateness_ms.len() < (seconds * TICKS_PER_SECOND) as usize) {
        ensure!(Instant::now() < deadline, "a world's boundaries do not come");
        // The kernel stamps each message, so it is enough to read it before the next comes, as one does with each reload.
        thread::sleep(PERIOD / 50);
        watchers.iter_mut().try_for_each(|watcher| watcher.read(&mut scratch))?;
    }
    Ok(watchers.into_iter().flat_map(|watcher| watcher.lateness_ms).collect())
}

/// One world's subscriber.
struct Watcher {
    link: Link,
    wire: Grpc,
    next_boundary: Option<SystemTime>,
    lateness_ms: Vec<f64>,
}

impl Watcher {
    fn connect(public: SocketAddr, tls: Option<&Connector>, world: u32) -> Result<Self> {
        let mut link = Link::connect(public)?.with_tls(tls.map(Connector::session).transpose()?);
        let mut wire = Grpc::watch_world(world_name(world));
        wire.subscribe(&mut link.outbox);
        link.flush()?;
        link.finish_handshake(&mut wire)?;
        Ok(Self { link, wire, next_boundary: None, lateness_ms: Vec::new() })
    }

    fn read(&mut self, scratch: &mut [u8]) -> Result<()> {
        self.link.receive(&mut self.wire, scratch, |_, message, arrival| {
            let clock = WatchClockResponse::decode(message)?.clock.context("a message has no clock")?;
            let next = clock.next_change_time.context("the clock stands still")?.try_into()?;
            if let Some(boundary) = self.next_boundary.replace(next).filter(|&boundary| boundary < next) {
                self.lateness_ms.push(ms(arrival.duration_since(boundary).unwrap_or_default()));
            }
            Ok(())
        })
    }
}
