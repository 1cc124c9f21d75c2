//! Every connection is reset, and all come back with no backoff and no second try.

use std::net::SocketAddr;
use std::panic;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use prost::Message;
use tonic_health::pb::HealthCheckResponse;
use tonic_health::pb::health_check_response::ServingStatus;

use super::{Bench, LOAD_CPU, Outcome, SERVER_CPU};
use crate::load::{JOIN_TIMEOUT, Link, POLL_INTERVAL};
use crate::process::Meter;
use crate::recording::ms;
use crate::report::{Column, Figures};
use crate::servers::Setup;
use crate::wire::{Grpc, Wire};

const FAILED: Column = Column::worst("subscribers failed", 0);
const CHECKS_FAILED: Column = Column::worst("health checks failed", 0);
/// These checks queue with the subscribers.
const SLOWEST_PUBLIC_CHECK: Column = Column::worst("slowest check of the public port, ms", 0);
const SLOWEST_ADMIN_CHECK: Column = Column::worst("slowest check of the admin port, ms", 0);
const ALL_SERVED: Column = Column::median("ms until all are served", 0);
const ALL_STARTED: Column = Column::median("ms until all have started", 0);
const CHECKS: Column = Column::median("health checks", 0);

const CHECK_INTERVAL: Duration = Duration::from_millis(20);
/// As long as a follower waits for an answer.
const CHECK_TIMEOUT: Duration = Duration::from_secs(5);

pub fn run(bench: &Bench) -> Result<Outcome> {
    let title = format!("{} reconnect at once", bench.options.connections);
    let players = Setup::GRPC_WEB.with_tls();
    let setups = [Setup::HTTP2, players, Setup::TONIC];
    let table = bench.table(title, bench.options.setups_among(&setups), |&setup| measure(bench, setup))?;
    let mut targets = Vec::new();
    for ours in [Setup::HTTP2, players] {
        let limits = [(FAILED, 0.0), (CHECKS_FAILED, 0.0), (SLOWEST_PUBLIC_CHECK, 100.0), (SLOWEST_ADMIN_CHECK, 100.0)];
        let load = format!("{}: {ours}", table.title);
        targets.extend(limits.map(|(column, at_most)| table.target(ours, column, at_most).with_load(&load)));
    }
    Ok((table, targets))
}

fn measure(bench: &Bench, setup: Setup) -> Result<Figures> {
    let running = bench.start(setup)?;
    let connections = bench.options.connections;
    let mut before = bench.subscribers(setup, &running, 1)?;
    before.join(connections)?;
    let mut subscribers = bench.subscribers(setup, &running, 1)?;
    subscribers.prepare(connections)?;

    let mut probers = vec![(SLOWEST_PUBLIC_CHECK, Prober::start(running.address))];
    probers.extend(running.admin.map(|admin| (SLOWEST_ADMIN_CHECK, Prober::start(admin))));
    drop(before);
    let started = Instant::now();
    let meter = Meter::start(&running.process)?;
    subscribers.connect_at_once(connections)?;
    let all_started = started.elapsed();
    subscribers.run_until(|subscribers| {
        subscribers.deliveries.unserved() <= subscribers.failures.len() || started.elapsed() > JOIN_TIMEOUT
    })?;
    let all_served = started.elapsed();
    let usage = meter.stop()?;
    let ports: Vec<_> = probers.into_iter().map(|(column, prober)| (column, prober.stop())).collect();

    if let Some(first) = subscribers.failures.first() {
        eprintln!("the first subscriber that failed: {first:#}");
    }
    let mut figures = vec![
        (ALL_STARTED, ms(all_started)),
        (ALL_SERVED, ms(all_served)),
        (FAILED, subscribers.deliveries.unserved().max(subscribers.failures.len()) as f64),
        (CHECKS, ports.iter().map(|(_, checks)| f64::from(checks.count)).sum()),
        (CHECKS_FAILED, ports.iter().map(|(_, checks)| f64::from(checks.failed)).sum()),
    ];
    figures.extend(ports.iter().map(|(column, checks)| (*column, checks.slowest_ms)));
    figures.extend([(SERVER_CPU, usage.server_percent), (LOAD_CPU, usage.load_percent)]);
    Ok(figures)
}

/// Makes gRPC health checks, one after another and each on a new connection, as a load balancer makes them.
///
/// The prober shares the load's busy core, so its own waits must stay out of the figure. It sends the whole call with
/// the connect, and the check ends at the kernel's stamp on the answer, not when we get to read it. The call has no
/// TLS, which the daemon allows probes on every port, so no handshake waits for us either. Only if the kernel had to
/// repeat the connect, a second or more later, does the call wait for our next poll.
struct Prober {
    stop: mpsc::Sender<()>,
    thread: JoinHandle<Checks>,
}

#[derive(Default)]
struct Checks {
    count: u32,
    failed: u32,
    slowest_ms: f64,
}

impl Prober {
    fn start(address: SocketAddr) -> Self {
        let (stop, stopped) = mpsc::channel();
        Self { stop, thread: thread::spawn(move || check_until(&stopped, address)) }
    }

    /// It waits for the check that is under way.
    fn stop(self) -> Checks {
        drop(self.stop);
        self.thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
    }
}

fn check_until(stopped: &Receiver<()>, address: SocketAddr) -> Checks {
    let mut checks = Checks::default();
    let mut scratch = Link::scratch();
    loop {
        let latency = check(address, &mut scratch).unwrap_or_else(|error| {
            eprintln!("a health check failed: {error:#}");
            checks.failed += 1;
            CHECK_TIMEOUT
        });
        checks.count += 1;
        checks.slowest_ms = checks.slowest_ms.max(ms(latency));
        if stopped.recv_timeout(CHECK_INTERVAL) != Err(RecvTimeoutError::Timeout) {
            return checks;
        }
    }
}

fn check(address: SocketAddr, scratch: &mut [u8]) -> Result<Duration> {
    let mut wire = Grpc::check_health();
    let started = SystemTime::now();
    let mut link = Link::connect(address)?;
    wire.subscribe(&mut link.outbox);
    link.flush()?;
    let mut answered = None;
    loop {
        link.receive(&mut wire, scratch, |_, message, arrival| {
            let status = HealthCheckResponse::decode(message)?.status();
            ensure!(status == ServingStatus::Serving, "the server is {}", status.as_str_name());
            answered = Some(arrival);
            Ok(())
        })?;
        if let Some(arrival) = answered {
            return Ok(arrival.duration_since(started)?);
        }
        ensure!(started.elapsed()? < CHECK_TIMEOUT, "no answer in {CHECK_TIMEOUT:?}");
        thread::sleep(POLL_INTERVAL);
    }
}
