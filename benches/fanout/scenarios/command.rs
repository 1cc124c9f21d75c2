//! What one command costs the daemon for each real follower.
//!
//! The text shows minutes and the daemon has 100 worlds. CPU is counted for a window that is long enough to hold any
//! calls that the command causes, beside an equal window at rest.

use std::time::Duration;
use std::{env, fs, thread};

use anyhow::Result;
use tempfile::tempdir;

use super::bench::{Bench, SERVER_CPU};
use super::daemon::Daemon;
use crate::process::{Meter, Process};
use crate::report::{Column, Figures};

const CPU: Column = Column::median("CPU µs per follower, in 15 s with a command", 1);
pub const CALLS: Column = Column::worst("calls per follower that it adds", 3);
const CPU_AT_REST: Column = Column::median("in 15 s at rest", 1);

const WORLDS: usize = 100;
/// By then the followers' round trips have slowed to their steady rate.
const SETTLING: Duration = Duration::from_secs(35);
const WINDOW: Duration = Duration::from_secs(15);
/// Calls are counted this long before and after the command. A follower that calls because of it does so at once.
const CALL_WINDOW: Duration = Duration::from_secs(1);

pub fn run(bench: &Bench, followers: u32) -> Result<Figures> {
    let locales = tempdir()?;
    fs::create_dir(locales.path().join("de"))?;
    fs::write(locales.path().join("de/clock.ftl"), "table-604 = { $hh }:{ $mm } Uhr")?;
    let worlds: String = (1..WORLDS).map(|number| format!("worlds.w{number} = {{}}\n")).collect();
    let daemon = Daemon::start(bench, locales.path(), &worlds)?;
    daemon.control("set 09:00")?;
    let arguments = format!("--follow {} --followers {followers}", daemon.public);
    let mut load = Process::spawn(bench.launcher.cores.load, tempdir()?, &env::current_exe()?, &arguments)?;
    load.wait_for_line("all show hour 09")?;
    thread::sleep(bench.options.settling_or(SETTLING));

    let meter = Meter::start(&daemon.process)?;
    thread::sleep(WINDOW - CALL_WINDOW);
    let calls_at_rest = calls_during(&daemon, || Ok(()))?;
    let at_rest = meter.stop()?;

    let meter = Meter::start(&daemon.process)?;
    let calls_with_command = calls_during(&daemon, || daemon.control("set 22:00"))?;
    thread::sleep(WINDOW - CALL_WINDOW);
    let with_command = meter.stop()?;
    load.wait_for_line("all show hour 22")?;

    let micros_each = |time: Duration| time.as_secs_f64() * 1e6 / f64::from(followers);
    Ok(vec![
        (CPU, micros_each(with_command.server_time)),
        (CPU_AT_REST, micros_each(at_rest.server_time)),
        (SERVER_CPU, with_command.server_percent),
        (CALLS, (calls_with_command - calls_at_rest) / f64::from(followers)),
    ])
}

/// Counts calls from just before `action` until `CALL_WINDOW` after it.
fn calls_during(daemon: &Daemon, action: impl FnOnce() -> Result<()>) -> Result<f64> {
    let before = daemon.calls()?;
    action()?;
    thread::sleep(CALL_WINDOW);
    Ok(daemon.calls()? - before)
}
