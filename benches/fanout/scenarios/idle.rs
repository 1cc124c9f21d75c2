//! The daemon alone, watching its config and locales.

use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::bench::Bench;
use crate::process::Meter;
use crate::report::{Column, Figures};

pub const CPU: Column = Column::median("CPU % of a core", 3);
pub const MEMORY: Column = Column::median("resident MiB", 1);

/// Past its start-up, and midway between two looks at its files, so that whole seconds hold a fair share of those.
const SETTLING: Duration = Duration::from_millis(1_500);

pub fn run(bench: &Bench) -> Result<Figures> {
    let daemon = bench.launcher.daemon()?;
    thread::sleep(SETTLING);
    let meter = Meter::start(&daemon.process)?;
    thread::sleep(Duration::from_secs(bench.options.seconds.into()));
    Ok(vec![(CPU, meter.stop()?.server_percent), (MEMORY, daemon.process.resident_kib()? / 1024.0)])
}
