//! The real binary, with the settings and locales that a scenario needs.

use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tonic::transport::Channel;

use super::{Launcher, logged_address};
use crate::process::Process;
use crate::recording::TIME_SCALE;

pub struct Daemon {
    pub process: Process,
    pub public: SocketAddr,
    pub admin: SocketAddr,
    program: PathBuf,
}

impl Launcher {
    /// Starts a daemon whose text changes at every tick, and that watches the shipped locales.
    pub fn ticking_daemon(&self, settings: &str) -> Result<Daemon> {
        let locales = Path::new(env!("CARGO_MANIFEST_DIR")).join("locales");
        self.daemon_with_locales(&locales, &format!("clock.time_scale = {TIME_SCALE}\n{settings}"))
    }

    /// Starts a daemon that has only the embedded locales. `settings` are lines of TOML with dotted keys.
    pub fn daemon(&self, settings: &str) -> Result<Daemon> {
        self.daemon_with_locales(Path::new("no-locales"), settings)
    }

    pub fn daemon_with_locales(&self, locales: &Path, settings: &str) -> Result<Daemon> {
        let folder = self.folder()?;
        fs::create_dir_all(folder.path().join(locales))?;
        let ports = "server.listen = '127.0.0.1:0'\nadmin.listen = '127.0.0.1:0'";
        let config = format!("locales.dir = {locales:?}\nstate.dir = 'state'\n{ports}\n{settings}");
        fs::write(folder.path().join("shichen.toml"), config)?;

        let program = path::absolute(&self.daemon)?;
        let arguments = "serve --config shichen.toml --log-format json";
        let mut process = Process::spawn(self.cores.server, folder, &program, arguments)?;
        let public = logged_address(&mut process, "public")?;
        let admin = logged_address(&mut process, "admin")?;
        Ok(Daemon { process, public, admin, program })
    }
}

impl Daemon {
    /// Returns when it listens, which is on other ports.
    pub fn kill_and_start(&mut self) -> Result<()> {
        self.process.kill_and_start()?;
        self.public = logged_address(&mut self.process, "public")?;
        self.admin = logged_address(&mut self.process, "admin")?;
        Ok(())
    }

    pub fn control(&self, command: &str) -> Result<()> {
        let output =
            Command::new(&self.program).args(command.split(' ')).arg(format!("--addr={}", self.admin)).output()?;
        ensure!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }

    /// The public port's requests so far.
    pub fn calls(&self) -> Result<f64> {
        self.metric("shichen_public_requests_total")
    }

    pub fn metric(&self, name: &str) -> Result<f64> {
        let metrics = http_get(self.admin, "/metrics")?;
        let value = metrics.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        Ok(value.with_context(|| format!("there is no metric {name}"))?.parse()?)
    }
}

/// The whole response.
pub fn http_get(address: SocketAddr, path: &str) -> Result<String> {
    let mut socket = TcpStream::connect(address)?;
    socket.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes())?;
    let mut response = String::new();
    socket.read_to_string(&mut response)?;
    Ok(response)
}

pub async fn connect(address: SocketAddr) -> Result<Channel> {
    Ok(Channel::from_shared(format!("http://{address}"))?.connect().await?)
}
