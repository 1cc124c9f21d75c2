//! Subscribers that stay, and what each delivery to them costs.

use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::bench::{Bench, LOAD_CPU, SERVER_CPU};
use crate::load::Subscribers;
use crate::process::Meter;
use crate::report::{Column, Figures, quantile};
use crate::servers::Setup;
use crate::tick::{PERIOD, TICKS_PER_SECOND, Tick};

pub const CPU: Column = Column::median("CPU µs per delivery", 2);
pub const MEMORY: Column = Column::median("KiB per subscriber", 2);
pub const P99: Column = Column::median("p99 ms", 1);
/// Of the median broadcast.
pub const LAST: Column = Column::median("ms until the last has it", 1);
pub const UNDELIVERED: Column = Column::worst("undelivered", 0);
const P50: Column = Column::median("p50 ms", 1);
const DELIVERED: Column = Column::median("delivered %", 1);
const MESSAGE: Column = Column::median("message bytes", 0);

/// Long enough for the last handshakes to end, such as the ping that NATS sends 2 to 2.4 s after a connect.
const WARM_UP_TICKS: u32 = 4;
/// The meter is read just before a boundary, when a server that keeps up is at rest.
const LEAD: Duration = Duration::from_millis(10);
/// What has not come by this long after the last tick is over was not delivered.
const GRACE: Duration = Duration::from_secs(1);
const CHURN_ROUNDS: u32 = 3;

pub fn run(bench: &Bench, setup: Setup, connections: u32, streams_each: u32) -> Result<Figures> {
    measure(bench, setup, streams_each, |subscribers| subscribers.join(connections))
}

/// A server that has run for a while has its subscribers scattered through its memory.
pub fn run_after_churn(bench: &Bench, setup: Setup, connections: u32) -> Result<Figures> {
    measure(bench, setup, 1, |subscribers| {
        subscribers.join(connections)?;
        for _ in 0..CHURN_ROUNDS {
            subscribers.churn()?;
        }
        Ok(())
    })
}

fn measure(
    bench: &Bench,
    setup: Setup,
    streams_each: u32,
    connect: impl FnOnce(&mut Subscribers) -> Result<()>,
) -> Result<Figures> {
    let running = bench.start(setup)?;
    // A broker has had its first publication by then.
    thread::sleep(PERIOD);
    let idle_kib = running.process.resident_kib()?;
    let mut subscribers = bench.subscribers(setup, &running, streams_each)?;
    connect(&mut subscribers)?;

    let first = Tick::next() + WARM_UP_TICKS;
    let ticks = bench.options.seconds * TICKS_PER_SECOND;
    let end = (first + ticks).time();
    subscribers.deliveries.record(first, ticks);
    subscribers.run_until_time(first.time() - LEAD)?;
    let meter = Meter::start(&running.process)?;
    subscribers.run_until_time(end - LEAD)?;
    let usage = meter.stop()?;
    subscribers
        .run_until(|subscribers| subscribers.deliveries.undelivered() == 0 || SystemTime::now() > end + GRACE)?;
    let loaded_kib = running.process.resident_kib()?;

    if let Some(first) = subscribers.failures.first() {
        eprintln!("{setup} lost {} connections. The first: {first:#}", subscribers.failures.len());
    }
    let deliveries = &subscribers.deliveries;
    let delivered = deliveries.delivered() as f64;
    let undelivered = deliveries.undelivered() as f64;
    if deliveries.delivered() == 0 {
        // A server that has fallen this far behind has no cost per delivery, but the other rows still count.
        return Ok(vec![(DELIVERED, 0.0), (UNDELIVERED, undelivered)]);
    }
    let mut latencies = deliveries.latencies_ms.concat();
    let latest = |broadcast: &Vec<f64>| broadcast.iter().copied().reduce(f64::max);
    let mut last_latencies: Vec<_> = deliveries.latencies_ms.iter().filter_map(latest).collect();
    Ok(vec![
        (CPU, usage.server_time.as_secs_f64() * 1e6 / delivered),
        (MEMORY, (loaded_kib - idle_kib) / deliveries.subscribers() as f64),
        (P50, quantile(&mut latencies, 0.5)),
        (P99, quantile(&mut latencies, 0.99)),
        (LAST, quantile(&mut last_latencies, 0.5)),
        (DELIVERED, 100.0 * delivered / (delivered + undelivered)),
        (UNDELIVERED, undelivered),
        (MESSAGE, deliveries.message_bytes as f64 / delivered),
        (SERVER_CPU, usage.server_percent),
        (LOAD_CPU, usage.load_percent),
    ])
}
