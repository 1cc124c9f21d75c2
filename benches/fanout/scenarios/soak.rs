//! Whether memory levels off while streams come and go, among reports, commands, large reads and reloads.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use shichen::proto::clock_service_client::ClockServiceClient;
use shichen::proto::{WatchClockRequest, WatchPlanRequest};
use tempfile::tempdir;

use super::bench::Bench;
use super::daemon::{Daemon, connect, http_get};
use crate::report::{Column, Figures, quantile};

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

pub fn run(bench: &Bench) -> Result<Figures> {
    let locales = tempdir()?;
    let daemon = Daemon::start(bench, locales.path(), "")?;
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
