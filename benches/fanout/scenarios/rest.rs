//! What real followers cost the daemon while nothing happens.

use std::os::unix::fs::symlink;
use std::time::Duration;
use std::{env, fmt, thread};

use anyhow::{Context, Result};
use tempfile::tempdir;

use super::bench::Bench;
use super::daemon::Daemon;
use crate::certificate;
use crate::process::{Meter, Process};
use crate::report::{Column, Figures};
use crate::tcp_counters::TcpCounters;

const CPU: Column = Column::median("CPU µs per follower per minute", 1);
pub const NEW_CONNECTIONS: Column = Column::worst("new connections per follower per minute", 4);
const MEMORY: Column = Column::median("KiB per follower", 1);
const CALLS: Column = Column::median("calls per follower per minute", 3);
const SEGMENTS: Column = Column::median("TCP segments per follower per minute", 1);
/// If it is near 100, the followers made their calls late, and the row is not to be trusted.
const FOLLOWERS_CPU: Column = Column::median("followers' CPU %", 0);

/// From when the last follower has connected.
const SETTLING: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(300);
/// Each has two threads that wait. Recent kernels keep a process's waiting threads in a few lists, and search one at
/// every wake-up, so thousands in one process take a whole core.
const CSHARP_FOLLOWERS_PER_PROCESS: u32 = 250;

#[derive(Clone, Copy)]
pub enum Language {
    Rust,
    CSharp,
}

#[derive(Clone, Copy)]
pub struct Followers {
    pub language: Language,
    pub has_tls: bool,
}

impl fmt::Display for Followers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = match self.language {
            Language::Rust => "Rust",
            Language::CSharp => "C#",
        };
        write!(f, "{language} {} TLS", if self.has_tls { "with" } else { "without" })
    }
}

pub fn run(bench: &Bench, Followers { language, has_tls }: Followers) -> Result<Figures> {
    let (scheme, settings) = if has_tls { ("https", certificate::daemon_setting()) } else { ("http", String::new()) };
    let locales = tempdir()?;
    let daemon = Daemon::start(bench, locales.path(), &settings)?;
    let idle_kib = daemon.process.resident_kib()?;
    let address = format!("{scheme}://{}", daemon.public);
    let loads = match language {
        Language::Rust => vec![start_rust(bench, &address)?],
        Language::CSharp => start_csharp(bench, &address)?,
    };
    thread::sleep(bench.options.settling_or(SETTLING));
    measure(bench, &daemon, &loads, idle_kib)
}

fn start_rust(bench: &Bench, address: &str) -> Result<Process> {
    let arguments = format!("--follow {address} --followers {}", bench.options.connections);
    let mut load =
        Process::spawn(bench.launcher.cores.load, bench.launcher.folder()?, &env::current_exe()?, &arguments)?;
    load.wait_for_line_within("all show hour", CONNECT_TIMEOUT)?;
    Ok(load)
}

fn start_csharp(bench: &Bench, address: &str) -> Result<Vec<Process>> {
    let built = &bench.options.csharp_load;
    let missing = || format!("there is no {}; docs/performance.md tells how to build it", built.display());
    let built = built.canonicalize().with_context(missing)?;
    let mut loads = Vec::new();
    let mut remaining = bench.options.connections;
    while remaining > 0 {
        let count = remaining.min(CSHARP_FOLLOWERS_PER_PROCESS);
        let folder = bench.launcher.folder()?;
        // An argument cannot hold a space, and the real path may.
        symlink(&built, folder.path().join("built"))?;
        let arguments = format!("built/Load.dll {address} {count}");
        let mut load = Process::spawn(bench.launcher.cores.load, folder, "dotnet".as_ref(), &arguments)?;
        load.wait_for_line_within("all are connected", CONNECT_TIMEOUT)?;
        loads.push(load);
        remaining -= count;
    }
    Ok(loads)
}

/// The metrics are read outside the window, so that neither their cost nor their connections are in it.
fn measure(bench: &Bench, daemon: &Daemon, loads: &[Process], idle_kib: f64) -> Result<Figures> {
    let window = Duration::from_secs(bench.options.rest_seconds);
    let followers_time = || loads.iter().map(Process::cpu_time).sum::<Result<Duration>>();

    let calls_before = daemon.calls()?;
    let followers_time_before = followers_time()?;
    let tcp_before = TcpCounters::read()?;
    let meter = Meter::start(&daemon.process)?;
    thread::sleep(window);
    let usage = meter.stop()?;
    let tcp = TcpCounters::read()?;
    let followers_time = followers_time()? - followers_time_before;
    let calls = daemon.calls()?;

    for load in loads {
        // Followers that have ended would look cheap.
        load.resident_kib().context("the followers have ended")?;
    }
    let count = f64::from(bench.options.connections);
    let follower_minutes = count * window.as_secs_f64() / 60.0;
    Ok(vec![
        (CPU, usage.server_time.as_secs_f64() * 1e6 / follower_minutes),
        (MEMORY, (daemon.process.resident_kib()? - idle_kib) / count),
        (NEW_CONNECTIONS, (tcp.accepted - tcp_before.accepted) / follower_minutes),
        (SEGMENTS, (tcp.segments - tcp_before.segments) / follower_minutes),
        (FOLLOWERS_CPU, 100.0 * followers_time.div_duration_f64(window)),
        (CALLS, (calls - calls_before) / follower_minutes),
    ])
}
