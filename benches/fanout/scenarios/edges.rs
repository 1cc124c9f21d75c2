//! How long an edge takes to reach all consumers, beside a clock that is broadcast to as many.

use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fmt, thread};

use anyhow::Result;
use tempfile::tempdir;

use super::bench::Bench;
use super::daemon::Daemon;
use crate::load::Link;
use crate::report::{Column, Figures, quantile};
use crate::wire::{Grpc, Wire};

pub const LAST: Column = Column::median("ms until the last has it", 2);
pub const UNDELIVERED: Column = Column::worst("undelivered", 0);
const MEDIAN: Column = Column::median("ms until half have it", 2);

/// A game hour. The clock's text changes with each, and one event begins or ends.
const HOUR: Duration = Duration::from_millis(400);
const WARM_UP_HOURS: u32 = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Clocks,
    Events,
}

impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Clocks { "a clock" } else { "an edge" })
    }
}

struct Subscriber {
    link: Link,
    wire: Grpc,
}

pub fn run(bench: &Bench, stream: Stream, count: u32) -> Result<Figures> {
    let event = |hour| format!("clock.events.hour-{hour}.time = '{hour}:00-{}:00'\n", hour + 1);
    let settings = format!("clock.time_scale = 9000\n{}", String::from_iter((0..24).step_by(2).map(event)));
    let locales = tempdir()?;
    let daemon = Daemon::start(bench, locales.path(), &settings)?;
    let mut subscribers: Vec<_> = (0..count).map(|_| subscribe(&daemon, stream)).collect::<Result<_>>()?;
    for _ in 0..WARM_UP_HOURS {
        latencies_of_next_hour(&mut subscribers)?;
    }

    let mut figures = Figures::new();
    for _ in 0..Duration::from_secs(bench.options.seconds.into()).div_duration_f64(HOUR) as u32 {
        let mut latencies = latencies_of_next_hour(&mut subscribers)?;
        figures.push((MEDIAN, quantile(&mut latencies, 0.5)));
        figures.push((LAST, quantile(&mut latencies, 1.0)));
        figures.push((UNDELIVERED, f64::from(count) - latencies.len() as f64));
    }
    Ok(figures)
}

fn subscribe(daemon: &Daemon, stream: Stream) -> Result<Subscriber> {
    let mut link = Link::connect(daemon.public)?;
    let mut wire = if stream == Stream::Clocks { Grpc::watch_clock(1) } else { Grpc::watch_events() };
    wire.subscribe(&mut link.outbox);
    link.flush()?;
    Ok(Subscriber { link, wire })
}

/// It reads long after the hour has begun. The kernel has stamped each arrival, so that delays none of them.
fn latencies_of_next_hour(subscribers: &mut [Subscriber]) -> Result<Vec<f64>> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH)?;
    let start = Duration::from_nanos_u128(now.as_nanos().next_multiple_of(HOUR.as_nanos()));
    thread::sleep(start + HOUR / 2 - now);
    let mut scratch = Link::scratch();
    let mut latencies = Vec::new();
    for Subscriber { link, wire } in subscribers {
        let mut last_arrival = UNIX_EPOCH;
        link.receive(wire, &mut scratch, |_, _, arrival| {
            last_arrival = arrival;
            Ok(())
        })?;
        latencies.extend(last_arrival.duration_since(UNIX_EPOCH + start).map(|latency| latency.as_secs_f64() * 1e3));
    }
    Ok(latencies)
}
