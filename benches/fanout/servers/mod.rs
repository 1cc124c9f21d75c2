//! The servers under test, and how each is started.

mod plain_tonic;
mod publisher;
mod write_loop;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{self, Path, PathBuf};
use std::{env, fmt, fs};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use socket2::{Domain, Socket, Type};
use tempfile::{TempDir, tempdir};

use self::publisher::Publisher;
use crate::process::{Cores, Process};
use crate::recording::Recording;
use crate::tick::TIME_SCALE;
use crate::wire::{Framed, Grpc, Nats, Redis, Wire};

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

impl Server {
    /// A client's side of one connection. Only gRPC can have several `streams`.
    pub fn subscriber(self, streams: u32) -> Box<dyn Wire> {
        match self {
            Self::Shichen | Self::Tonic => Box::new(Grpc::watch_clock(streams)),
            Self::Etcd => Box::new(Grpc::watch_etcd(streams)),
            Self::Nats => Box::new(Nats),
            Self::Redis => Box::new(Redis),
            Self::Floor => Box::new(Framed),
        }
    }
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
}

pub struct Launcher {
    pub cores: Cores,
    /// The build of shichen to measure.
    pub daemon: PathBuf,
    /// The most that any scenario opens.
    pub connections: u32,
}

impl Launcher {
    pub fn start(&self, server: Server, recording: &Recording) -> Result<Running> {
        match server {
            Server::Shichen => self.daemon(),
            Server::Tonic => self.builtin("tonic", recording),
            Server::Floor => self.builtin("floor", recording),
            Server::Nats => {
                let [address] = free_addresses()?;
                let arguments = format!("--addr {} --port {}", address.ip(), address.port());
                let process = self.broker("nats-server", &arguments, "Server is ready")?;
                Ok(Running { _publisher: Some(Publisher::start(address, Nats, recording)?), process, address })
            }
            Server::Redis => {
                let [address] = free_addresses()?;
                let (host, port) = (address.ip(), address.port());
                let clients = self.connections + 16;
                let arguments = format!("--bind {host} --port {port} --maxclients {clients} --tcp-backlog {BACKLOG}");
                let process = self.broker("redis-server", &arguments, "Ready to accept connections")?;
                Ok(Running { _publisher: Some(Publisher::start(address, Redis, recording)?), process, address })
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
                let publisher = Publisher::start(address, Grpc::etcd_writer(), recording)?;
                Ok(Running { _publisher: Some(publisher), process, address })
            }
        }
    }

    /// The real binary, with default settings but for its pace, and watching the shipped locales.
    pub fn daemon(&self) -> Result<Running> {
        let folder = tempdir()?;
        let locales = Path::new(env!("CARGO_MANIFEST_DIR")).join("locales");
        let config = format!(
            "clock.time_scale = {TIME_SCALE}\nlocales.dir = {locales:?}\nstate.dir = 'state'\n\
             server.listen = '127.0.0.1:0'\nadmin.listen = '127.0.0.1:0'\n"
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
        Ok(Running { _publisher: None, process, address })
    }

    fn broker(&self, program: &str, arguments: &str, ready: &str) -> Result<Process> {
        let mut process = Process::spawn(self.cores.server, tempdir()?, program.as_ref(), arguments)?;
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
