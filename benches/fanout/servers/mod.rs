//! The servers under test, and how each is started.

pub mod builtin;
mod daemon;

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;
use std::{env, fmt, fs};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use prost::Message;
use tempfile::{TempDir, tempdir};

pub use self::daemon::{Daemon, connect, http_get};
use crate::load::{Link, Protocol};
use crate::process::{Cores, Process};
use crate::recording::{Recording, Tick};
use crate::tls::{self, CERTIFICATE_FILE, Certificate, Connector, KEY_FILE};
use crate::wire::{Grpc, Nats, Publish, Redis};

const ANY_PORT: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);
/// This is the daemon's own backlog. The kernel caps it for all alike.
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

/// A server, and the way in which its subscribers reach it.
#[derive(Clone, Copy)]
pub struct Setup {
    pub server: Server,
    pub protocol: Protocol,
    pub has_tls: bool,
}

impl Setup {
    pub const HTTP2: Self = Self::plain(Server::Shichen, Protocol::Grpc);
    pub const GRPC_WEB: Self = Self::plain(Server::Shichen, Protocol::GrpcWeb);
    pub const SSE: Self = Self::plain(Server::Shichen, Protocol::ServerSentEvents);
    pub const NATS: Self = Self::plain(Server::Nats, Protocol::Nats);
    pub const ETCD: Self = Self::plain(Server::Etcd, Protocol::Etcd);
    pub const REDIS: Self = Self::plain(Server::Redis, Protocol::Redis);
    pub const TONIC: Self = Self::plain(Server::Tonic, Protocol::Grpc);
    pub const FLOOR: Self = Self::plain(Server::Floor, Protocol::Framed);

    const fn plain(server: Server, protocol: Protocol) -> Self {
        Self { server, protocol, has_tls: false }
    }

    pub const fn with_tls(self) -> Self {
        Self { has_tls: true, ..self }
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let protocol = match (self.server, self.protocol) {
            (Server::Shichen, Protocol::Grpc) => ", HTTP/2",
            (_, Protocol::GrpcWeb) => ", gRPC-Web",
            (_, Protocol::ServerSentEvents) => ", SSE",
            _ => "",
        };
        let tls = if self.has_tls { " with TLS" } else { "" };
        write!(f, "{}{protocol}{tls}", self.server)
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
            Server::Shichen => {
                let settings = if setup.has_tls { tls::daemon_setting() } else { String::new() };
                let Daemon { process, public, admin, .. } = self.ticking_daemon(&settings)?;
                Ok(Running { _publisher: None, process, address: public, admin: Some(admin) })
            }
            Server::Nats => self.nats(setup.has_tls, recording),
            server if setup.has_tls => bail!("{server} is not set up for TLS"),
            Server::Tonic => self.builtin("tonic", recording),
            Server::Floor => self.builtin("floor", recording),
            Server::Redis => {
                let clients = self.connections + 16;
                let arguments = format!("--maxclients {clients} --tcp-backlog {BACKLOG}");
                let (process, address) = self.redis(&arguments)?;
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

    /// A Redis that answers a write only once it is on the disk. Its folder lies beside the daemon's.
    pub fn durable_redis(&self) -> Result<(Process, SocketAddr)> {
        let (process, address) = self.redis("--appendonly yes --appendfsync always")?;
        let mut socket = TcpStream::connect(address)?;
        socket.write_all(b"CONFIG GET appendonly\r\nCONFIG GET appendfsync\r\nQUIT\r\n")?;
        let settings = io::read_to_string(socket)?;
        ensure!(settings.contains("yes") && settings.contains("always"), "Redis is not durable: {settings:?}");
        Ok((process, address))
    }

    fn redis(&self, arguments: &str) -> Result<(Process, SocketAddr)> {
        let [address] = free_addresses()?;
        let arguments = format!("--bind {} --port {} {arguments}", address.ip(), address.port());
        Ok((self.broker("redis-server", &arguments, "Ready to accept connections")?, address))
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

    fn builtin(&self, name: &str, recording: &Recording) -> Result<Running> {
        let folder = tempdir()?;
        fs::write(folder.path().join(RECORDING_FILE), recording.encode())?;
        let arguments = format!("--builtin-server {name}");
        let mut process = Process::spawn(self.cores.server, folder, &env::current_exe()?, &arguments)?;
        let address = logged_address(&mut process, "public")?;
        Ok(Running { _publisher: None, process, address, admin: None })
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

/// Waits until a server that picks its own ports has logged the address of this one, in JSON.
fn logged_address(process: &mut Process, port: &str) -> Result<SocketAddr> {
    let line: serde_json::Value = serde_json::from_str(&process.wait_for_line(r#""public":"#)?)?;
    Ok(line[port].as_str().context("the log has no address")?.parse()?)
}

/// Feeds a broker the clock at every tick. It has a thread of its own, so that it is on time while the load
/// is reading.
struct Publisher {
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Publisher {
    fn start(mut link: Link, mut wire: impl Publish + Send + 'static, recording: &Recording) -> Result<Self> {
        let recording = recording.clone();
        wire.handshake(&mut link.outbox);
        link.finish_handshake(&mut wire)?;
        let (stop, stopped) = mpsc::channel();
        let mut publish = move || -> Result<()> {
            let mut scratch = Link::scratch();
            let mut tick = Tick::next();
            loop {
                wire.publish(&recording.message(tick).encode_to_vec(), &mut link.outbox);
                let wait = tick.time().duration_since(SystemTime::now()).unwrap_or_default();
                if stopped.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
                    return Ok(());
                }
                link.flush()?;
                link.receive(&mut wire, &mut scratch, |_, _, _| Ok(()))?;
                tick = tick + 1;
            }
        };
        // Its subscribers will show that nothing came. This says why.
        let thread = thread::spawn(move || publish().unwrap_or_else(|error| eprintln!("cannot publish: {error:#}")));
        Ok(Self { stop, thread: Some(thread) })
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        _ = self.stop.send(());
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}
