//! How closely real followers flip together, beside how long the broadcast takes to a few plain subscribers.
//!
//! Around each boundary, one thread sweeps over the followers again and again, and notes when it first sees each one's
//! new text. A flip is thus seen late by up to one sweep, or by more if the thread is interrupted. So the spread and
//! the error are upper bounds, and fewer followers give a finer figure.
//!
//! The followers share one core, which delays their round trips as separate machines would not. That can only
//! blur their estimates of server time.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use shichen::client::Follower;

use super::{Bench, LOAD_CPU, Outcome, SERVER_CPU};
use crate::followers::{RealFollowers, is_connected};
use crate::load::{Protocol, Subscribers};
use crate::process::Meter;
use crate::recording::{Recording, TICKS_PER_SECOND, Tick};
use crate::report::{Column, Figures, quantile};

/// Of the median boundary, as are the error and the gap. One interruption of the watcher can decide the widest.
const FLIP_SPREAD: Column = Column::median("p99 spread of flips, ms", 2);
const WIDEST_FLIP_SPREAD: Column = Column::worst("at the widest boundary", 2);
/// Those that did not go from the daemon's old text to its new one while they were watched.
const WRONG: Column = Column::worst("flips wrong or not seen", 0);
const FLIP_ERROR: Column = Column::median("p99 flip error, ms", 2);
const SWEEP: Column = Column::median("one sweep, ms", 3);
const RESOLUTION: Column = Column::median("p99 gap between the two looks at a flip, ms", 2);
const BROADCAST_SPREAD: Column = Column::median("p99 spread of the broadcast, ms", 1);
const DISCONNECTED: Column = Column::worst("most disconnected", 0);

/// The followers are watched from this long before a boundary, until at most this long after it.
const WATCH: Duration = Duration::from_millis(100);

pub fn run(bench: &Bench) -> Result<Outcome> {
    let many = bench.options.connections;
    let title = "Flips, by the number of followers that one core watches".into();
    let few = many / 10;
    let table = bench.table(title, [few, 3 * few, many], |&count| measure(bench, count))?;
    // With more followers, the spread that is seen is mostly the time of a sweep.
    let spread = table.target(few, FLIP_SPREAD, 10.0).with_load(format!("{few} followers flip"));
    let wrong = table.target(many, WRONG, 0.0).with_load(format!("{many} followers flip"));
    Ok((table, vec![spread, wrong]))
}

fn measure(bench: &Bench, count: u32) -> Result<Figures> {
    let daemon = bench.launcher.ticking_daemon("")?;
    let mut plain_subscribers = Subscribers::new(Protocol::Grpc, daemon.public, 1)?;
    let builder = || Follower::builder([daemon.public.to_string()]);
    let followers = RealFollowers::start(bench, count as usize, &mut plain_subscribers, builder)?;

    let first = Tick::next() + 1;
    let ticks = bench.options.seconds * TICKS_PER_SECOND;
    plain_subscribers.deliveries.record(first, ticks);
    let meter = Meter::start(&daemon.process)?;
    let mut figures = Figures::new();
    let mut disconnected = 0;
    for tick in (0..ticks).map(|index| first + index) {
        plain_subscribers.run_until_time(tick.time() - WATCH)?;
        figures.extend(watch(&followers.all, tick, &bench.recording)?.figures(count));
        disconnected = followers.all.iter().filter(|follower| !is_connected(follower)).count().max(disconnected);
    }
    plain_subscribers.run_until_time((first + ticks).time() - WATCH)?;
    let usage = meter.stop()?;

    let broadcasts = plain_subscribers.deliveries.latencies_ms.iter_mut();
    figures.extend(broadcasts.map(|latencies| (BROADCAST_SPREAD, spread(latencies))));
    figures.extend([
        (DISCONNECTED, disconnected as f64),
        (SERVER_CPU, usage.server_percent),
        (LOAD_CPU, usage.load_percent),
    ]);
    Ok(figures)
}

/// What was seen around one boundary.
#[derive(Default)]
struct Seen {
    /// From the boundary to the first look at each new text.
    flips_ms: Vec<f64>,
    /// From the last look at each old text to the first at the new one.
    gaps_ms: Vec<f64>,
    /// Only of the sweeps in which no follower had flipped yet.
    sweeps_ms: Vec<f64>,
}

impl Seen {
    fn figures(mut self, followers: u32) -> Figures {
        let flip_spread = spread(&mut self.flips_ms);
        let mut errors_ms: Vec<_> = self.flips_ms.iter().map(|flip| flip.abs()).collect();
        vec![
            (FLIP_SPREAD, flip_spread),
            (WIDEST_FLIP_SPREAD, flip_spread),
            (FLIP_ERROR, quantile(&mut errors_ms, 0.99)),
            (SWEEP, quantile(&mut self.sweeps_ms, 0.5)),
            (RESOLUTION, quantile(&mut self.gaps_ms, 0.99)),
            (WRONG, f64::from(followers) - self.flips_ms.len() as f64),
        ]
    }
}

fn watch(followers: &[Follower], tick: Tick, recording: &Recording) -> Result<Seen> {
    let hour = recording.game_hours(tick);
    let text_at = |hour: i64| recording.text_at_hour(hour.rem_euclid(24) as u8).context("an hour was not recorded");
    let old_text = text_at(hour - 1)?;
    let new_text = text_at(hour)?;

    let mut seen = Seen::default();
    let mut waiting: Vec<_> = followers.iter().map(|follower| (follower, None)).collect();
    let ms_now = || tick.ms_until(SystemTime::now());
    while !waiting.is_empty() && SystemTime::now() < tick.time() + WATCH {
        let sweep_started = ms_now();
        waiting.retain_mut(|(follower, last_old_look)| {
            let reading = follower.now();
            let look = ms_now();
            if reading.text() == old_text {
                *last_old_look = Some(look);
                return true;
            }
            if let Some(last_old_look) = *last_old_look
                && reading.text() == new_text
            {
                seen.flips_ms.push(look);
                seen.gaps_ms.push(look - last_old_look);
            }
            false
        });
        if seen.flips_ms.is_empty() {
            seen.sweeps_ms.push(ms_now() - sweep_started);
        }
    }
    Ok(seen)
}

/// The span that holds the middle 99% of the moments.
fn spread(moments: &mut [f64]) -> f64 {
    quantile(moments, 0.995) - quantile(moments, 0.005)
}
