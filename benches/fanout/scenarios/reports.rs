//! What a report costs while 20,000 streams are open, with one list of locales among them or with one each.
//!
//! Each locale names only a few branches, so that different lists give different labels and cannot share a feed.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use shichen::proto::clock_service_client::ClockServiceClient;
use shichen::proto::ingest_service_client::IngestServiceClient;
use shichen::proto::{ReportServerTimeRequest, WatchClockRequest, WatchClockResponse};
use tempfile::tempdir;
use tonic::Streaming;

use super::bench::Bench;
use super::daemon::{Daemon, connect};
use crate::process::Meter;
use crate::report::{Column, Figures};

pub const CPU: Column = Column::median("CPU µs per report", 0);
const FEEDS: Column = Column::median("feeds", 0);

pub const STREAMS: usize = 20_000;
const STREAMS_PER_CONNECTION: usize = 1_000;
/// Enough for a different list of three for each stream.
const LOCALES: usize = 28;
const REPORTS: u32 = 500;
const REPORT_INTERVAL: Duration = Duration::from_millis(10);
/// Nothing but the reports may cost anything meanwhile.
const QUIET_SETTINGS: &str = "clock.time_scale = 0.001\nserver.heartbeat = '24h'";

pub fn run(bench: &Bench, lists: usize) -> Result<Figures> {
    let locales = tempdir()?;
    write_locales(locales.path())?;
    let daemon = Daemon::start(bench, locales.path(), QUIET_SETTINGS)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(measure(&daemon, lists))
}

fn write_locales(dir: &Path) -> Result<()> {
    for locale in 0..LOCALES {
        let name = |step| format!("table-{} = {locale}\n", 1330 + (locale + step * (1 + locale / 12)) % 12);
        fs::write(dir.join(format!("{}.ftl", tag(locale))), (0..4).map(name).collect::<String>())?;
    }
    Ok(())
}

/// Each is a language of its own, so that none falls back to another.
fn tag(locale: usize) -> String {
    let letter = |index: usize| char::from(b'a' + index as u8);
    format!("q{}{}", letter(locale / 26), letter(locale % 26))
}

async fn measure(daemon: &Daemon, lists: usize) -> Result<Figures> {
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
