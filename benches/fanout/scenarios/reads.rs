//! How late boundaries reach subscribers while other clients ask for the longest forecast, again and again.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};
use futures_util::future::try_join_all;
use shichen::proto::WatchClockRequest;
use shichen::proto::clock_service_client::ClockServiceClient;
use tempfile::tempdir;

use super::bench::Bench;
use super::daemon::{Daemon, connect, http_get};
use super::steady::P99;
use crate::report::{Column, Figures, quantile};

const SERVED: Column = Column::median("reads served per s", 0);
const REFUSED: Column = Column::median("reads refused per s", 0);

pub const READERS: usize = 256;
const SUBSCRIBERS: usize = 100;
const BOUNDARIES: usize = 20;
/// A boundary comes twice a second.
const SETTINGS: &str = "clock.time_scale = 7200";
const SECONDS: f64 = BOUNDARIES as f64 / 2.0;

pub fn run(bench: &Bench, readers: usize) -> Result<Figures> {
    let locales = tempdir()?;
    let daemon = Daemon::start(bench, locales.path(), SETTINGS)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        let readers: Vec<_> = (0..readers).map(|_| scope.spawn(|| read_until(daemon.public, &is_over))).collect();
        let latencies = runtime.block_on(try_join_all((0..SUBSCRIBERS).map(|_| latencies_ms(daemon.public))));
        is_over.store(true, Relaxed);
        let mut answers = Vec::new();
        for reader in readers {
            answers.extend(reader.join().map_err(|_| anyhow!("a reader has panicked"))??);
        }
        let per_second = |wanted| answers.iter().filter(|&&is_served| is_served == wanted).count() as f64 / SECONDS;
        let p99 = quantile(&mut latencies?.concat(), 0.99);
        Ok(vec![(P99, p99), (SERVED, per_second(true)), (REFUSED, per_second(false))])
    })
}

/// Returns whether each read that ended in time was served.
fn read_until(address: SocketAddr, is_over: &AtomicBool) -> Result<Vec<bool>> {
    let mut answers = Vec::new();
    loop {
        let response = http_get(address, "/v1/changes?count=1500")?;
        if is_over.load(Relaxed) {
            return Ok(answers);
        }
        answers.push(response.starts_with("HTTP/1.0 200"));
    }
}

async fn latencies_ms(address: SocketAddr) -> Result<Vec<f64>> {
    let mut client = ClockServiceClient::new(connect(address).await?);
    let mut clocks = client.watch_clock(WatchClockRequest::default()).await?.into_inner();
    let mut next_boundary = async || -> Result<SystemTime> {
        let clock = clocks.message().await?.and_then(|response| response.clock).context("the stream has ended")?;
        Ok(clock.next_change_time.context("the clock stands still")?.try_into()?)
    };
    let mut boundary = next_boundary().await?;
    let mut latencies = Vec::new();
    for _ in 0..BOUNDARIES {
        let following = next_boundary().await?;
        latencies.push(boundary.elapsed().unwrap_or(Duration::ZERO).as_secs_f64() * 1e3);
        boundary = following;
    }
    Ok(latencies)
}
