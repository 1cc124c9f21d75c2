//! The daemon under work that competes with its streams: frequent reports, large reads, and a mix of all for long.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};
use futures_util::future::try_join_all;
use shichen::proto::clock_service_client::ClockServiceClient;
use shichen::proto::ingest_service_client::IngestServiceClient;
use shichen::proto::{ReportServerTimeRequest, WatchClockRequest, WatchClockResponse, WatchPlanRequest};
use tempfile::tempdir;
use tonic::Streaming;

use super::steady::P99;
use super::{Bench, Outcome};
use crate::process::Meter;
use crate::report::{Column, Figures, quantile};
use crate::servers::Server::Shichen;
use crate::servers::{Daemon, connect, http_get};

const CPU: Column = Column::median("CPU µs per report", 0);
const FEEDS: Column = Column::median("feeds", 0);

const STREAMS: usize = 20_000;
const STREAMS_PER_CONNECTION: usize = 1_000;
/// These are enough for a different list of three for each stream.
const LOCALES: usize = 28;
const REPORTS: u32 = 500;
const REPORT_INTERVAL: Duration = Duration::from_millis(10);
/// Nothing but the reports may cost anything meanwhile.
const QUIET_SETTINGS: &str = "clock.time_scale = 0.001\nserver.heartbeat = '24h'";

/// What a report costs while 20,000 streams are open, with one list of locales among them or with one each.
///
/// Each locale names only a few branches, so that different lists give different labels and cannot share a feed.
pub fn reports(bench: &Bench) -> Result<Outcome> {
    let title = "A report, by the number of distinct lists of locales".into();
    let table = bench.table(title, [1, STREAMS], |&lists| measure_reports(bench, lists))?;
    let targets = vec![table.ratio_target(STREAMS, 1, CPU, 1.2)];
    Ok((table, targets))
}

fn measure_reports(bench: &Bench, lists: usize) -> Result<Figures> {
    let locales = tempdir()?;
    write_locales(locales.path())?;
    let daemon = bench.launcher.daemon_with_locales(locales.path(), QUIET_SETTINGS)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(send_reports(&daemon, lists))
}

fn write_locales(dir: &Path) -> Result<()> {
    for locale in 0..LOCALES {
        let name = |step| format!("table-{} = {locale}\n", 1330 + (locale + step * (1 + locale / 12)) % 12);
        fs::write(dir.join(format!("{}.ftl", tag(locale))), (0..4).map(name).collect::<String>())?;
    }
    Ok(())
}

/// Each tag is a language of its own, so that none falls back to another.
fn tag(locale: usize) -> String {
    let letter = |index: usize| char::from(b'a' + index as u8);
    format!("q{}{}", letter(locale / 26), letter(locale % 26))
}

async fn send_reports(daemon: &Daemon, lists: usize) -> Result<Figures> {
    let mut ingest = IngestServiceClient::new(connect(daemon.admin).await?);
    let mut report = async || {
        let request = ReportServerTimeRequest { server_time: Some(SystemTime::now().into()), ..Default::default() };
        ingest.report_server_time(request).await
    };
    // The first one changes the sync state, which every stream is told.
    report().await?;
    let _streams = open_streams(daemon, lists).await?;
    let feeds = daemon.metric("shichen_feeds")?;

    let meter = Meter::start(&daemon.process)?;
    for _ in 0..REPORTS {
        report().await?;
        tokio::time::sleep(REPORT_INTERVAL).await;
    }
    let each = meter.stop()?.server_time / REPORTS;
    Ok(vec![(FEEDS, feeds), (CPU, each.as_secs_f64() * 1e6)])
}

async fn open_streams(daemon: &Daemon, lists: usize) -> Result<Vec<Streaming<WatchClockResponse>>> {
    let mut streams = Vec::new();
    while streams.len() < STREAMS {
        let mut client = ClockServiceClient::new(connect(daemon.public).await?);
        for _ in 0..STREAMS_PER_CONNECTION {
            let list = streams.len() % lists;
            let locales = [list, list / LOCALES, list / LOCALES / LOCALES].map(|digit| tag(digit % LOCALES));
            let request = WatchClockRequest { locales: locales.into(), ..Default::default() };
            let mut stream = client.watch_clock(request).await?.into_inner();
            stream.message().await?;
            streams.push(stream);
        }
    }
    Ok(streams)
}

const SERVED: Column = Column::median("reads served per s", 0);
const REFUSED: Column = Column::median("reads refused per s", 0);

const READERS: usize = 256;
const SUBSCRIBERS: usize = 100;
const BOUNDARIES: usize = 20;
/// A boundary comes twice a second.
const READ_SETTINGS: &str = "clock.time_scale = 7200";
const SECONDS: f64 = BOUNDARIES as f64 / 2.0;

/// How late boundaries reach subscribers while other clients ask for the longest forecast, again and again.
pub fn reads(bench: &Bench) -> Result<Outcome> {
    let title = "Boundaries, by the number of clients that loop on a large read".into();
    let table = bench.table(title, [0, READERS], |&readers| measure_reads(bench, readers))?;
    let targets = vec![table.target(READERS, P99, 50.0)];
    Ok((table, targets))
}

fn measure_reads(bench: &Bench, readers: usize) -> Result<Figures> {
    let daemon = bench.launcher.daemon(READ_SETTINGS)?;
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

const QUARTERS: [Column; 4] = [
    Column::median("median MiB, first quarter", 1),
    Column::median("second", 1),
    Column::median("third", 1),
    Column::median("fourth", 1),
];
const CYCLES: Column = Column::median("cycles", 0);

const CONNECTIONS: usize = 20;
const STREAM_PAIRS: usize = 10;
const PAUSE: Duration = Duration::from_millis(100);
const TAGS: [&str; 9] = ["de", "en", "ja", "ko", "pt", "ru", "vi", "zh", "zh-TW"];

/// Whether memory levels off while streams come and go, among reports, commands, large reads and reloads.
pub fn soak(bench: &Bench) -> Result<Outcome> {
    Ok((bench.table("A soak".into(), [Shichen], |_| measure_soak(bench))?, Vec::new()))
}

fn measure_soak(bench: &Bench) -> Result<Figures> {
    let locales = tempdir()?;
    let daemon = bench.launcher.daemon_with_locales(locales.path(), "")?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut figures = Vec::new();
    let mut cycle = 0;
    for quarter in QUARTERS {
        let end = Instant::now() + Duration::from_mins(bench.options.minutes) / 4;
        let mut resident_mib = Vec::new();
        while Instant::now() < end {
            runtime.block_on(run_cycle(&daemon, locales.path(), cycle))?;
            resident_mib.push(daemon.process.resident_kib()? / 1024.0);
            cycle += 1;
        }
        figures.push((quarter, quantile(&mut resident_mib, 0.5)));
    }
    figures.push((CYCLES, cycle.into()));
    Ok(figures)
}

async fn run_cycle(daemon: &Daemon, locales: &Path, cycle: u32) -> Result<()> {
    let mut streams = Vec::new();
    for _ in 0..CONNECTIONS {
        let mut client = ClockServiceClient::new(connect(daemon.public).await?);
        for _ in 0..STREAM_PAIRS {
            let locales = Vec::from_iter((0..3).map(|_| TAGS[fastrand::usize(..TAGS.len())].to_owned()));
            let clocks =
                client.watch_clock(WatchClockRequest { locales: locales.clone(), ..Default::default() }).await?;
            let plans = client.watch_plan(WatchPlanRequest { locales, ..Default::default() }).await?;
            streams.push((clocks, plans));
        }
    }
    fs::write(locales.join("de.ftl"), format!("table-604 = {{ $time }} {cycle}"))?;
    for command in ["reload", "report", &format!("set {}:00 --over 1s", cycle % 24)] {
        daemon.control(command)?;
    }
    http_get(daemon.public, "/v1/changes?count=1500&locale=de")?;
    http_get(daemon.admin, "/metrics")?;
    tokio::time::sleep(PAUSE).await;
    Ok(())
}
