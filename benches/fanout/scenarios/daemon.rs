//! A daemon with settings and locales of a scenario's own.

use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tonic::transport::Channel;

use super::bench::Bench;
use crate::process::Process;

pub struct Daemon {
    pub process: Process,
    pub public: SocketAddr,
    pub admin: SocketAddr,
    program: PathBuf,
}

impl Daemon {
    /// `settings` are lines of TOML with dotted keys.
    pub fn start(bench: &Bench, locales: &Path, settings: &str) -> Result<Self> {
        let folder = bench.launcher.folder()?;
        let ports = "server.listen = '127.0.0.1:0'\nadmin.listen = '127.0.0.1:0'";
        let config = format!("locales.dir = '{}'\nstate.dir = 'state'\n{ports}\n{settings}", locales.display());
        fs::write(folder.path().join("shichen.toml"), config)?;

        let program = path::absolute(&bench.options.daemon)?;
        let arguments = "serve --config shichen.toml --log-format json";
        let mut process = Process::spawn(bench.launcher.cores.server, folder, &program, arguments)?;
        let line: serde_json::Value = serde_json::from_str(&process.wait_for_line(r#""public":"#)?)?;
        let address = |port: &str| -> Result<_> { Ok(line[port].as_str().context("the log has no address")?.parse()?) };
        Ok(Self { process, program, public: address("public")?, admin: address("admin")? })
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
