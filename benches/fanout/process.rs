//! Processes: pinning them, ending them, and reading what they use.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::time::ClockId;
use nix::unistd::Pid;
use tempfile::TempDir;

const LOG: &str = "log";
const START_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Copy)]
pub struct Cores {
    pub server: usize,
    pub load: usize,
}

impl Cores {
    /// Pins this thread, and those that it starts, to the load's core.
    pub fn claim() -> Result<Self> {
        let allowed = sched_getaffinity(Pid::this())?;
        let mut cores = (0..CpuSet::count()).filter(|&core| allowed.is_set(core) == Ok(true));
        let (Some(server), Some(load)) = (cores.next(), cores.next_back()) else { bail!("two cores are needed") };
        let mut only_load = CpuSet::new();
        only_load.set(load)?;
        sched_setaffinity(Pid::this(), &only_load)?;
        Ok(Self { server, load })
    }
}

/// A child on one core, working in a folder of its own. Both go when this is dropped.
pub struct Process {
    child: Child,
    command: Command,
    folder: TempDir,
}

impl Process {
    pub fn spawn(core: usize, folder: TempDir, program: &Path, arguments: &str) -> Result<Self> {
        // With setpriv, the kernel ends the child even if we are killed and drop nothing.
        let mut command = Command::new("setpriv");
        command
            .args(["--pdeathsig", "KILL", "taskset", "--cpu-list", &core.to_string()])
            .arg(program)
            .args(arguments.split_whitespace())
            .current_dir(&folder)
            .env_remove("RUST_LOG")
            .stdin(Stdio::null());
        Ok(Self { child: start(&mut command, folder.path())?, command, folder })
    }

    /// It begins a new log.
    pub fn kill_and_start(&mut self) -> Result<()> {
        self.child.kill()?;
        self.child.wait()?;
        self.child = start(&mut self.command, self.folder.path())?;
        Ok(())
    }

    /// Waits for a whole line of the log that has `words` in it.
    pub fn wait_for_line(&mut self, words: &str) -> Result<String> {
        self.wait_for_line_within(words, START_TIMEOUT)
    }

    pub fn wait_for_line_within(&mut self, words: &str, timeout: Duration) -> Result<String> {
        let deadline = Instant::now() + timeout;
        loop {
            let has_ended = self.child.try_wait()?.is_some();
            let log = fs::read_to_string(self.folder.path().join(LOG))?;
            match log.split_inclusive('\n').find(|line| line.contains(words) && line.ends_with('\n')) {
                Some(line) => return Ok(line.to_owned()),
                None if has_ended || Instant::now() > deadline => bail!("it did not start. Its log:\n{log}"),
                None => thread::sleep(Duration::from_millis(10)),
            }
        }
    }

    /// User and system time of all its threads, those that have ended too, to the nanosecond.
    pub fn cpu_time(&self) -> Result<Duration> {
        Ok(ClockId::pid_cpu_clock_id(Pid::from_raw(self.child.id().try_into()?))?.now()?.into())
    }

    /// The kernel's socket buffers are not in it.
    pub fn resident_kib(&self) -> Result<f64> {
        // This file is counted page by page, where `status` has an estimate.
        let memory =
            fs::read_to_string(format!("/proc/{}/smaps_rollup", self.child.id())).context("the server has ended")?;
        let resident = memory.lines().find_map(|line| line.strip_prefix("Rss:")?.strip_suffix("kB"));
        Ok(resident.context("smaps_rollup has no Rss")?.trim().parse()?)
    }

    /// The most that it has had resident.
    pub fn peak_mib(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).context("the server has ended")?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Ok(peak.context("the status has no VmHWM")?.trim().parse::<f64>()? / 1024.0)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }
}

fn start(command: &mut Command, folder: &Path) -> Result<Child> {
    let log = File::create(folder.join(LOG))?;
    command.stdout(log.try_clone()?).stderr(log).spawn().context("cannot run setpriv, which comes with util-linux")
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// A stopwatch for the CPU time of a server and of the load.
pub struct Meter<'a> {
    server: &'a Process,
    started: Instant,
    server_before: Duration,
    load_before: Duration,
}

pub struct Usage {
    pub server_time: Duration,
    pub load_time: Duration,
    pub server_percent: f64,
    pub load_percent: f64,
}

impl<'a> Meter<'a> {
    pub fn start(server: &'a Process) -> Result<Self> {
        Ok(Self { server, started: Instant::now(), server_before: server.cpu_time()?, load_before: own_cpu_time()? })
    }

    pub fn stop(self) -> Result<Usage> {
        let server_time = self.server.cpu_time()? - self.server_before;
        let load_time = own_cpu_time()? - self.load_before;
        let percent = |time: Duration| 100.0 * time.div_duration_f64(self.started.elapsed());
        Ok(Usage { server_time, load_time, server_percent: percent(server_time), load_percent: percent(load_time) })
    }
}

fn own_cpu_time() -> Result<Duration> {
    Ok(ClockId::CLOCK_PROCESS_CPUTIME_ID.now()?.into())
}

/// The kernel's counts of TCP's work. They need no help from a server, but take in every process on this machine.
pub struct TcpCounters {
    pub accepted: f64,
    /// On loopback, those of both sides.
    pub segments: f64,
}

impl TcpCounters {
    pub fn read() -> Result<Self> {
        let snmp = fs::read_to_string("/proc/net/snmp")?;
        let mut lines = snmp.lines().filter(|line| line.starts_with("Tcp:"));
        let (names, values) = lines.next().zip(lines.next()).context("the kernel has no TCP counters")?;
        let counter = |wanted: &str| -> Result<f64> {
            let found = names.split(' ').zip(values.split(' ')).find(|(name, _)| *name == wanted);
            let (_, value) = found.with_context(|| format!("the kernel does not count {wanted}"))?;
            Ok(value.parse()?)
        };
        Ok(Self { accepted: counter("PassiveOpens")?, segments: counter("InSegs")? })
    }
}
