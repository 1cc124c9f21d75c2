//! How closely real followers flip together, beside how long the broadcast takes to a few plain subscribers.
//!
//! Watching for the flips would time the watcher: one core needs milliseconds to look at every follower once, and
//! it is busiest at the boundary. But a follower's text is a function of its own game time, which runs at a known
//! rate. So just before each boundary, each follower is read once beside the wall clock, and its flip is that
//! instant plus the real time that its game hour has left. Its text must be the daemon's on both sides of the flip.
//! A correction that it makes between the reading and the flip goes unseen until the next reading.
//!
//! The followers do share one core, which delays their round trips as separate machines would not. That can only
//! blur their estimates of server time. The broadcast is timed apart from that queue, by the kernel's stamps on
//! plain subscribers that joined in between the followers.

use std::net::SocketAddr;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use shichen::client::{Follower, Reading};
use tokio::runtime::{self, Handle};

use super::bench::{Bench, LOAD_CPU, SERVER_CPU};
use crate::follower_load::is_connected;
use crate::load::{JOIN_TIMEOUT, Protocol, Subscribers};
use crate::process::Meter;
use crate::recording::{LOCALE, Recording};
use crate::report::{Column, Figures, quantile};
use crate::tick::{PERIOD, TICKS_PER_SECOND, Tick, ms};

pub const FLIP_SPREAD: Column = Column::median("p99 spread of flips, ms", 2);
pub const WRONG: Column = Column::worst("wrong texts", 0);
const FLIP_ERROR: Column = Column::median("p99 flip error, ms", 2);
const BROADCAST_SPREAD: Column = Column::median("p99 spread of the broadcast, ms", 1);
const DISCONNECTED: Column = Column::worst("most disconnected", 0);

/// Followers start in groups of this size, each with one plain subscriber.
const GROUP_SIZE: usize = 50;
/// Time for the last follower to make its first few round trips.
const SETTLING_TICKS: u32 = 8 * TICKS_PER_SECOND;
/// How long before a boundary the readings start.
const LEAD: Duration = Duration::from_millis(30);
/// A reading that took longer was interrupted, so its instant is not known.
const MAX_READING_TIME: Duration = Duration::from_micros(50);
/// Clear of the rounding in a follower's arithmetic.
const MARGIN: Duration = Duration::from_micros(100);

pub fn run(bench: &Bench) -> Result<Figures> {
    let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let daemon = bench.launcher.daemon()?;
    let mut plain_subscribers = Subscribers::new(Protocol::Grpc, daemon.address, 1)?;
    let followers =
        start(bench.options.connections as usize, daemon.address, runtime.handle(), &mut plain_subscribers)?;

    let first = Tick::next() + SETTLING_TICKS;
    let ticks = bench.options.seconds * TICKS_PER_SECOND;
    plain_subscribers.deliveries.record(first, ticks);
    plain_subscribers.run_until_time(first.time() - LEAD)?;
    let meter = Meter::start(&daemon.process)?;
    let mut flips_ms = Vec::new();
    let mut wrong = 0;
    let mut disconnected = 0;
    for tick in (0..ticks).map(|index| first + index) {
        flips_ms.push(followers.iter().map(|follower| flip_ms(follower, tick, &bench.recording)).collect::<Vec<_>>());
        wrong += followers.iter().filter(|follower| !has_right_texts(follower, tick, &bench.recording)).count();
        disconnected = followers.iter().filter(|follower| !is_connected(follower)).count().max(disconnected);
        plain_subscribers.run_until_time((tick + 1).time() - LEAD)?;
    }
    let usage = meter.stop()?;

    let mut errors_ms: Vec<_> = flips_ms.iter().flatten().map(|flip| flip.abs()).collect();
    Ok(vec![
        (FLIP_SPREAD, widest_spread(&mut flips_ms)),
        (BROADCAST_SPREAD, widest_spread(&mut plain_subscribers.deliveries.latencies_ms)),
        (FLIP_ERROR, quantile(&mut errors_ms, 0.99)),
        (WRONG, wrong as f64),
        (DISCONNECTED, disconnected as f64),
        (SERVER_CPU, usage.server_percent),
        (LOAD_CPU, usage.load_percent),
    ])
}

fn start(
    count: usize,
    daemon: SocketAddr,
    runtime: &Handle,
    plain_subscribers: &mut Subscribers,
) -> Result<Vec<Follower>> {
    let mut followers = Vec::with_capacity(count);
    let deadline = Instant::now() + JOIN_TIMEOUT;
    for first in (0..count).step_by(GROUP_SIZE) {
        plain_subscribers.connect()?;
        for _ in first..count.min(first + GROUP_SIZE) {
            followers.push(Follower::builder([daemon.to_string()]).locales([LOCALE]).start_on(runtime)?);
        }
        plain_subscribers.run_until(|_| followers[first..].iter().all(is_connected) || Instant::now() > deadline)?;
        ensure!(Instant::now() <= deadline, "only {first} followers connected in {JOIN_TIMEOUT:?}");
    }
    Ok(followers)
}

/// How long after `tick` the follower enters that tick's game hour.
fn flip_ms(follower: &Follower, tick: Tick, recording: &Recording) -> f64 {
    let (reading, read_at) = timed_reading(follower);
    let hours_left = (recording.game_hours(tick) - reading.day() * 24) as f64 - reading.phase() * 24.0;
    tick.ms_until(read_at) + hours_left * ms(PERIOD)
}

fn timed_reading(follower: &Follower) -> (Reading, SystemTime) {
    loop {
        let before = SystemTime::now();
        let reading = follower.now();
        if let Ok(took) = before.elapsed()
            && took <= MAX_READING_TIME
        {
            return (reading, before + took / 2);
        }
    }
}

/// Whether its text goes from the daemon's old one to the new one at the boundary, as it reckons time.
fn has_right_texts(follower: &Follower, tick: Tick, recording: &Recording) -> bool {
    let hour = recording.game_hours(tick);
    [(tick.time() - MARGIN, hour - 1), (tick.time() + MARGIN, hour)]
        .into_iter()
        .all(|(time, hour)| recording.text_at_hour(hour.rem_euclid(24) as u8) == Some(follower.at(time).text()))
}

/// The span that holds the middle 99% of one boundary's moments, at the boundary where it is widest.
fn widest_spread(boundaries: &mut [Vec<f64>]) -> f64 {
    let spread = |moments: &mut Vec<f64>| quantile(moments, 0.995) - quantile(moments, 0.005);
    boundaries.iter_mut().map(spread).fold(f64::NAN, f64::max)
}
