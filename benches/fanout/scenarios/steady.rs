//! Subscribers that stay, and what each delivery to them costs.

use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::{Bench, LOAD_CPU, Outcome, SERVER_CPU};
use crate::load::Subscribers;
use crate::process::Meter;
use crate::recording::{PERIOD, TICKS_PER_SECOND, Tick};
use crate::report::{Column, Figures, Table, Target, quantile};
use crate::servers::Setup;

pub const CPU: Column = Column::median("CPU µs per delivery", 2);
const MEMORY: Column = Column::median("KiB per subscriber", 2);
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

pub fn connections(bench: &Bench) -> Result<Outcome> {
    let setups = [Setup::HTTP2, Setup::NATS, Setup::ETCD, Setup::REDIS, Setup::TONIC, Setup::FLOOR];
    let table = steady_table(bench, "", &setups)?;
    let targets = vec![
        table.target(Setup::HTTP2, UNDELIVERED, 0.0),
        table.ratio_target(Setup::HTTP2, Setup::NATS, CPU, 0.9),
        table.ratio_target(Setup::HTTP2, Setup::ETCD, CPU, 0.55),
        table.ratio_target(Setup::HTTP2, Setup::NATS, MEMORY, 0.9),
        table.ratio_target(Setup::HTTP2, Setup::ETCD, MEMORY, 0.2),
        table.ratio_target(Setup::HTTP2, Setup::NATS, P99, 0.8),
    ];
    Ok((table, targets))
}

/// Redis and the write loop send the binary message, which is smaller than the JSON of server-sent events.
pub fn http1(bench: &Bench) -> Result<Outcome> {
    let table = steady_table(bench, " over HTTP/1.1", &[Setup::GRPC_WEB, Setup::SSE, Setup::REDIS, Setup::FLOOR])?;
    let targets = [Setup::GRPC_WEB, Setup::SSE].map(|ours| cost_targets(&table, ours, Setup::REDIS, 1.0, 0.5));
    Ok((table, targets.into_iter().flatten().collect()))
}

pub fn tls(bench: &Bench) -> Result<Outcome> {
    let setups = [Setup::HTTP2, Setup::GRPC_WEB, Setup::SSE, Setup::NATS].map(Setup::with_tls);
    let table = steady_table(bench, " with TLS", &setups)?;
    let [ours @ .., nats] = setups;
    let targets = ours.map(|ours| cost_targets(&table, ours, nats, 0.9, 0.9));
    Ok((table, targets.into_iter().flatten().collect()))
}

pub fn churn(bench: &Bench) -> Result<Outcome> {
    let count = bench.options.connections;
    let title = format!("{count} connections, after churn");
    let setups = bench.options.setups_among(&[Setup::HTTP2, Setup::NATS, Setup::TONIC]);
    let table = bench.table(title, setups, |&setup| measure_after_churn(bench, setup, count))?;
    let targets = vec![table.target(Setup::HTTP2, UNDELIVERED, 0.0)];
    Ok((table, targets))
}

pub fn streams(bench: &Bench) -> Result<Outcome> {
    let count = bench.options.stream_connections;
    let each = bench.options.streams_each;
    let title = format!("{} streams on {count} connections", count * each);
    let setups = bench.options.setups_among(&[Setup::HTTP2, Setup::TONIC]);
    let table = bench.table(title, setups, |&setup| measure(bench, setup, count, each))?;
    let targets = vec![
        table.target(Setup::HTTP2, UNDELIVERED, 0.0),
        table.ratio_target(Setup::HTTP2, Setup::TONIC, CPU, 0.4),
        table.ratio_target(Setup::HTTP2, Setup::TONIC, MEMORY, 0.4),
    ];
    Ok((table, targets))
}

pub fn growth(bench: &Bench) -> Result<Outcome> {
    let many = bench.options.connections;
    let few = many / 10;
    let title = format!("{few} to {many} connections");
    let table = bench.table(title, [few, many], |&count| measure(bench, Setup::HTTP2, count, 1))?;
    let targets = [CPU, MEMORY].map(|cost| table.ratio_target(many, few, cost, 1.2));
    Ok((table, targets.into()))
}

/// A table of one subscriber on each connection.
fn steady_table(bench: &Bench, title_suffix: &str, setups: &[Setup]) -> Result<Table> {
    let count = bench.options.connections;
    let title = format!("{count} connections{title_suffix}");
    bench.table(title, bench.options.setups_among(setups), |&setup| measure(bench, setup, count, 1))
}

/// `ours` delivers everything, for at most these multiples of the peer's CPU and memory.
fn cost_targets(table: &Table, ours: Setup, peer: Setup, cpu: f64, memory: f64) -> [Target; 3] {
    let targets = [
        table.target(ours, UNDELIVERED, 0.0),
        table.ratio_target(ours, peer, CPU, cpu),
        table.ratio_target(ours, peer, MEMORY, memory),
    ];
    targets.map(|target| target.with_load(ours))
}

pub fn measure(bench: &Bench, setup: Setup, connections: u32, streams_each: u32) -> Result<Figures> {
    measure_with(bench, setup, streams_each, |subscribers| subscribers.join(connections))
}

/// A server that has run for a while has its subscribers scattered through its memory.
fn measure_after_churn(bench: &Bench, setup: Setup, connections: u32) -> Result<Figures> {
    measure_with(bench, setup, 1, |subscribers| {
        subscribers.join(connections)?;
        for _ in 0..CHURN_ROUNDS {
            subscribers.churn()?;
        }
        Ok(())
    })
}

fn measure_with(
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
