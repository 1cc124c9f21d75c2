//! A child process whose output can be waited for, and that does not outlive its test.

use std::io::{BufRead, BufReader, Read};
use std::net::Ipv4Addr;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Signal, kill_process};

use super::eventually;

pub struct Process {
    child: Child,
    lines: Arc<Mutex<Vec<String>>>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
        let lines = Arc::new(Mutex::new(Vec::new()));
        let pipes: [Box<dyn Read + Send>; 2] =
            [Box::new(child.stdout.take().unwrap()), Box::new(child.stderr.take().unwrap())];
        for pipe in pipes {
            let lines = lines.clone();
            std::thread::spawn(move || {
                BufReader::new(pipe).lines().map_while(Result::ok).for_each(|line| lines.lock().unwrap().push(line))
            });
        }
        Self { child, lines }
    }

    pub fn output(&self) -> String {
        self.lines.lock().unwrap().join("\n")
    }

    /// Whether `output` has all that there will be. Each pipe's reader lets go of the lines at the pipe's end.
    pub fn has_closed_output(&self) -> bool {
        Arc::strong_count(&self.lines) == 1
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The first line that holds `text`.
    pub async fn says(&self, text: &str) -> String {
        eventually(text, async || self.lines.lock().unwrap().iter().find(|line| line.contains(text)).cloned()).await
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub async fn exit(&mut self) -> ExitStatus {
        eventually("the process to end", async || self.child.try_wait().unwrap()).await
    }

    pub fn kill(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let lines = self.lines.lock().unwrap();
            eprintln!("--- process {}:\n{}", self.child.id(), lines[lines.len().saturating_sub(40)..].join("\n"));
        }
    }
}

/// A loopback address of its own, where the system has them, so that no one takes a server's port while it restarts.
pub fn own_loopback() -> Ipv4Addr {
    let part = || fastrand::u8(1..255);
    if cfg!(target_os = "linux") { Ipv4Addr::new(127, part(), part(), part()) } else { Ipv4Addr::LOCALHOST }
}
