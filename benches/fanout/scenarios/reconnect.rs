//! Every connection is reset, and all come back with no backoff and no second try.

use std::net::SocketAddr;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{panic, thread};

use anyhow::{Result, ensure};
use tokio::time::timeout;
use tonic::transport::Endpoint;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::bench::{Bench, LOAD_CPU, SERVER_CPU};
use crate::load::JOIN_TIMEOUT;
use crate::process::Meter;
use crate::report::{Column, Figures, quantile};
use crate::servers::Setup;
use crate::tick::ms;

pub const FAILED: Column = Column::worst("subscribers failed", 0);
pub const CHECKS_FAILED: Column = Column::worst("health checks failed", 0);
const ALL_SERVED: Column = Column::median("ms until all are served", 0);
const CHECKS: Column = Column::median("health checks", 0);
const SLOWEST_CHECK: Column = Column::worst("slowest check ms", 0);

const CHECK_INTERVAL: Duration = Duration::from_millis(20);
/// As long as a follower waits for an answer.
const CHECK_TIMEOUT: Duration = Duration::from_secs(5);

pub fn run(bench: &Bench, setup: Setup) -> Result<Figures> {
    let running = bench.start(setup)?;
    let address = running.address;
    let connections = bench.options.connections;
    let mut before = bench.subscribers(setup, &running, 1)?;
    before.join(connections)?;

    let (stop, stopped) = mpsc::channel();
    let prober = thread::spawn(move || check_health_until(&stopped, address));
    drop(before);
    let started = Instant::now();
    let meter = Meter::start(&running.process)?;
    let mut subscribers = bench.subscribers(setup, &running, 1)?;
    for _ in 0..connections {
        subscribers.connect()?;
    }
    subscribers.run_until(|subscribers| {
        subscribers.deliveries.unserved() <= subscribers.failures.len() || started.elapsed() > JOIN_TIMEOUT
    })?;
    let took = started.elapsed();
    let usage = meter.stop()?;
    drop(stop);
    let mut checks = prober.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?;

    if let Some(first) = subscribers.failures.first() {
        eprintln!("the first subscriber that failed: {first:#}");
    }
    Ok(vec![
        (ALL_SERVED, ms(took)),
        (FAILED, subscribers.deliveries.unserved().max(subscribers.failures.len()) as f64),
        (CHECKS, checks.latencies_ms.len() as f64),
        (CHECKS_FAILED, checks.failed.into()),
        (SLOWEST_CHECK, quantile(&mut checks.latencies_ms, 1.0)),
        (SERVER_CPU, usage.server_percent),
        (LOAD_CPU, usage.load_percent),
    ])
}

#[derive(Default)]
struct Checks {
    latencies_ms: Vec<f64>,
    failed: u32,
}

fn check_health_until(stopped: &Receiver<()>, address: SocketAddr) -> Result<Checks> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut checks = Checks::default();
    loop {
        let started = Instant::now();
        if let Err(error) = runtime.block_on(async { timeout(CHECK_TIMEOUT, check_health(address)).await? }) {
            eprintln!("a health check failed: {error:#}");
            checks.failed += 1;
        }
        checks.latencies_ms.push(ms(started.elapsed()));
        if stopped.recv_timeout(CHECK_INTERVAL) != Err(RecvTimeoutError::Timeout) {
            return Ok(checks);
        }
    }
}

/// On a new connection to the subscribers' port, so it queues with them, as a load balancer's probe would.
async fn check_health(address: SocketAddr) -> Result<()> {
    let channel = Endpoint::from_shared(format!("http://{address}"))?.connect().await?;
    let status = HealthClient::new(channel).check(HealthCheckRequest::default()).await?.get_ref().status();
    ensure!(status == ServingStatus::Serving, "the server is {}", status.as_str_name());
    Ok(())
}
