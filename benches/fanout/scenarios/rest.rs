//! What real followers cost the daemon while nothing happens. Each release has its own daemon and its own followers.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;
use std::{fmt, thread};

use anyhow::{Context, Result};
use tempfile::tempdir;

use super::bench::Bench;
use super::daemon::Daemon;
use super::release::Release;
use crate::certificate;
use crate::process::{Meter, Process};
use crate::report::{Column, Figures};
use crate::tcp_counters::TcpCounters;

pub const CPU: Column = Column::median("CPU µs per follower per minute", 1);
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

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Plain,
    Tls,
    FirstRelease,
}

#[derive(Clone, Copy)]
pub struct Followers(pub Language, pub Variant);

impl fmt::Display for Followers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = match self.0 {
            Language::Rust => "Rust",
            Language::CSharp => "C#",
        };
        let variant = match self.1 {
            Variant::Plain => "without TLS",
            Variant::Tls => "with TLS",
            Variant::FirstRelease => "of the first release",
        };
        write!(f, "{language} {variant}")
    }
}

pub fn run(bench: &Bench, Followers(language, variant): Followers) -> Result<Figures> {
    let (release, csharp_load) = match variant {
        Variant::Plain | Variant::Tls => (Release::Today, &bench.options.csharp_load),
        Variant::FirstRelease => (Release::First, &bench.options.released_csharp_load),
    };
    let (scheme, settings) = match variant {
        Variant::Tls => ("https", certificate::daemon_setting()),
        Variant::Plain | Variant::FirstRelease => ("http", String::new()),
    };
    let (shichen, rust_load) = release.programs(bench)?;
    let locales = tempdir()?;
    let daemon = Daemon::start(bench, &shichen, locales.path(), &settings)?;
    let idle_kib = daemon.process.resident_kib()?;
    let address = format!("{scheme}://{}", daemon.public);
    let loads = match language {
        Language::Rust => vec![start_rust(bench, &rust_load, &address)?],
        Language::CSharp => start_csharp(bench, csharp_load, &address)?,
    };
    thread::sleep(bench.options.settling_or(SETTLING));
    measure(bench, &daemon, &loads, idle_kib)
}

fn start_rust(bench: &Bench, program: &Path, address: &str) -> Result<Process> {
    let arguments = format!("--follower-load {address} {}", bench.options.connections);
    let mut load = Process::spawn(bench.launcher.cores.load, bench.launcher.folder()?, program, &arguments)?;
    load.wait_for_line_within("all show hour", CONNECT_TIMEOUT)?;
    Ok(load)
}

fn start_csharp(bench: &Bench, built: &Path, address: &str) -> Result<Vec<Process>> {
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
    let mut figures = vec![
        (CPU, usage.server_time.as_secs_f64() * 1e6 / follower_minutes),
        (MEMORY, (daemon.process.resident_kib()? - idle_kib) / count),
        (NEW_CONNECTIONS, (tcp.accepted - tcp_before.accepted) / follower_minutes),
        (SEGMENTS, (tcp.segments - tcp_before.segments) / follower_minutes),
        (FOLLOWERS_CPU, 100.0 * followers_time.div_duration_f64(window)),
    ];
    figures.extend(calls.zip(calls_before).map(|(after, before)| (CALLS, (after - before) / follower_minutes)));
    Ok(figures)
}
