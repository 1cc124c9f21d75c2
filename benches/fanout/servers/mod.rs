//! The servers under test, and how each is started.

mod plain_tonic;
mod publisher;
mod setup;
mod write_loop;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{self, Path, PathBuf};
use std::{env, fmt, fs};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use socket2::{Domain, Socket, Type};
use tempfile::{TempDir, tempdir};

use self::publisher::Publisher;
pub use self::setup::Setup;
use crate::certificate::{self, CERTIFICATE_FILE, Certificate, KEY_FILE};
use crate::load::{Connector, Link, Protocol};
use crate::process::{Cores, Process};
use crate::recording::Recording;
use crate::tick::TIME_SCALE;
use crate::wire::{Grpc, Nats, Redis};

const ANY_PORT: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);
/// The daemon's own. The kernel caps it for all alike.
const BACKLOG: i32 = 65_535;
const RECORDING_FILE: &str = "recording.bin";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Server {
    Shichen,
    Nats,
    Etcd,
    Redis,
    Tonic,
    Floor,
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Shichen => "shichen",
            Self::Nats => "NATS",
            Self::Etcd => "etcd",
            Self::Redis => "Redis",
            Self::Tonic => "plain tonic",
            Self::Floor => "bare write loop",
        })
    }
}

/// A server that sends a clock to its subscribers at every tick, until it is dropped.
pub struct Running {
    _publisher: Option<Publisher>,
    pub process: Process,
    pub address: SocketAddr,
    /// Only shichen has one.
    pub admin: Option<SocketAddr>,
}

pub struct Launcher {
    pub cores: Cores,
    /// The build of shichen to measure.
    pub daemon: PathBuf,
    /// The most that any scenario opens.
    pub connections: u32,
    pub certificate: Certificate,
}

impl Launcher {
    pub fn start(&self, setup: Setup, recording: &Recording) -> Result<Running> {
        match setup.server {
            Server::Shichen if setup.has_tls => self.daemon_with(&certificate::daemon_setting()),
            Server::Shichen => self.daemon(),
            Server::Nats => self.nats(setup.has_tls, recording),
            server if setup.has_tls => bail!("{server} is not set up for TLS"),
            Server::Tonic => self.builtin("tonic", recording),
            Server::Floor => self.builtin("floor", recording),
            Server::Redis => {
                let [address] = free_addresses()?;
                let (host, port) = (address.ip(), address.port());
                let clients = self.connections + 16;
                let arguments = format!("--bind {host} --port {port} --maxclients {clients} --tcp-backlog {BACKLOG}");
                let process = self.broker("redis-server", &arguments, "Ready to accept connections")?;
                let publisher = Publisher::start(Link::connect(address)?, Redis, recording)?;
                Ok(Running { _publisher: Some(publisher), process, address, admin: None })
            }
            Server::Etcd => {
                let [address, peers] = free_addresses()?;
                // No other server waits for the disk before it sends. The short election only speeds up the start.
                let arguments = format!(
                    "--unsafe-no-fsync --heartbeat-interval 50 --election-timeout 250 \
                     --listen-client-urls http://{address} --advertise-client-urls http://{address} \
                     --listen-peer-urls http://{peers} --initial-advertise-peer-urls http://{peers} \
                     --initial-cluster default=http://{peers}"
                );
                let process = self.broker("etcd", &arguments, "ready to serve client requests")?;
                let publisher = Publisher::start(Link::connect(address)?, Grpc::etcd_writer(), recording)?;
                Ok(Running { _publisher: Some(publisher), process, address, admin: None })
            }
        }
    }

    fn nats(&self, has_tls: bool, recording: &Recording) -> Result<Running> {
        let [address] = free_addresses()?;
        let mut arguments = format!("--addr {} --port {}", address.ip(), address.port());
        let mut session = None;
        if has_tls {
            arguments += &format!(" --tls --tlscert {CERTIFICATE_FILE} --tlskey {KEY_FILE}");
            session = Some(Connector::new(&self.certificate, Protocol::Nats)?.session()?);
        }
        let process = self.broker("nats-server", &arguments, "Server is ready")?;
        let publisher = Publisher::start(Link::connect(address)?.with_tls(session), Nats, recording)?;
        Ok(Running { _publisher: Some(publisher), process, address, admin: None })
    }

    /// A new folder to work in, with the certificate.
    pub fn folder(&self) -> Result<TempDir> {
        let folder = tempdir()?;
        self.certificate.write_to(folder.path())?;
        Ok(folder)
    }

    /// The real binary, with default settings but for its pace, and watching the shipped locales.
    pub fn daemon(&self) -> Result<Running> {
        self.daemon_with("")
    }

    fn daemon_with(&self, settings: &str) -> Result<Running> {
        let folder = self.folder()?;
        let locales = Path::new(env!("CARGO_MANIFEST_DIR")).join("locales");
        let config = format!(
            "clock.time_scale = {TIME_SCALE}\nlocales.dir = {locales:?}\nstate.dir = 'state'\n\
             server.listen = '127.0.0.1:0'\nadmin.listen = '127.0.0.1:0'\n{settings}"
        );
        fs::write(folder.path().join("shichen.toml"), config)?;
        self.spawn_and_read_address(
            folder,
            &path::absolute(&self.daemon)?,
            "serve --config shichen.toml --log-format json",
        )
    }

    fn builtin(&self, name: &str, recording: &Recording) -> Result<Running> {
        let folder = tempdir()?;
        fs::write(folder.path().join(RECORDING_FILE), recording.encode())?;
        self.spawn_and_read_address(folder, &env::current_exe()?, &format!("--builtin-server {name}"))
    }

    /// A server that picks its own port, and logs it.
    fn spawn_and_read_address(&self, folder: TempDir, program: &Path, arguments: &str) -> Result<Running> {
        let mut process = Process::spawn(self.cores.server, folder, program, arguments)?;
        let line: serde_json::Value = serde_json::from_str(&process.wait_for_line(r#""public":"#)?)?;
        let address = line["public"].as_str().context("the log has no address")?.parse()?;
        let admin = line["admin"].as_str().map(str::parse).transpose()?;
        Ok(Running { _publisher: None, process, address, admin })
    }

    fn broker(&self, program: &str, arguments: &str, ready: &str) -> Result<Process> {
        let mut process = Process::spawn(self.cores.server, self.folder()?, program.as_ref(), arguments)?;
        process.wait_for_line(ready)?;
        Ok(process)
    }
}

fn free_addresses<const N: usize>() -> Result<[SocketAddr; N]> {
    // All are held at once, so that they differ.
    let listeners = (0..N).map(|_| TcpListener::bind(ANY_PORT)).collect::<Result<Vec<_>, _>>()?;
    let addresses = listeners.iter().map(TcpListener::local_addr).collect::<Result<Vec<_>, _>>()?;
    Ok(addresses.as_slice().try_into()?)
}

/// Runs one of the two servers that live in this binary.
pub fn run_builtin(server: Server) -> Result<()> {
    let recording = Recording::decode(&fs::read(RECORDING_FILE)?)?;
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
    // Accepted sockets inherit it.
    socket.set_tcp_nodelay(true)?;
    socket.bind(&SocketAddr::from(ANY_PORT).into())?;
    socket.listen(BACKLOG)?;
    let listener = TcpListener::from(socket);
    eprintln!("{}", serde_json::json!({ "public": listener.local_addr()? }));
    match server {
        Server::Tonic => plain_tonic::serve(listener, recording),
        Server::Floor => write_loop::serve(listener, recording),
        other => bail!("{other} is a program of its own"),
    }
}
