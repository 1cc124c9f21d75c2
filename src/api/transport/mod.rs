//! Listening, accepting, and closing in good order.

mod connection;
mod dispatch;
mod executor;
mod socket;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
pub use dispatch::Peer;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::warn;

use self::dispatch::Site;
use crate::config::Config;
use crate::daemon::{Daemon, RejectReason};

/// Room for a whole game reconnecting at once. The kernel caps it at `net.core.somaxconn`.
const BACKLOG: u32 = 65_535;
/// Descriptors that subscribers cannot take, so that the state file, reloads and the admin port go on working.
const RESERVED_DESCRIPTORS: u64 = 32;
const ACCEPT_BACKOFF: Duration = Duration::from_millis(50);
const BETWEEN_WARNINGS: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Port {
    Public,
    Admin,
}

/// Both ports, bound but not yet answering.
pub struct Ports {
    public: TcpListener,
    admin: TcpListener,
}

/// Both ports, answering.
pub struct Serving {
    closing: CancellationToken,
    connections: TaskTracker,
}

impl Ports {
    pub fn bind(config: &Config) -> anyhow::Result<Self> {
        let bind = |key, address| {
            listen(address, config.server.keepalive).with_context(|| format!("{key}: cannot listen on {address}"))
        };
        Ok(Self {
            public: bind("server.listen", config.server.listen)?,
            admin: bind("admin.listen", config.admin.listen)?,
        })
    }

    pub fn address(&self, port: Port) -> io::Result<SocketAddr> {
        if port == Port::Public { self.public.local_addr() } else { self.admin.local_addr() }
    }

    pub fn serve(self, daemon: &Arc<Daemon>, descriptor_limit: u64) -> anyhow::Result<Serving> {
        let serving = Serving { closing: CancellationToken::new(), connections: TaskTracker::new() };
        let for_subscribers = descriptor_limit.saturating_sub(RESERVED_DESCRIPTORS).max(descriptor_limit / 4);
        for (port, listener, room) in
            [(Port::Public, self.public, for_subscribers), (Port::Admin, self.admin, u64::MAX)]
        {
            let site = Arc::new(Site::new(port, daemon, serving.closing.clone())?);
            let room = usize::try_from(room).unwrap_or(usize::MAX).min(Semaphore::MAX_PERMITS);
            tokio::spawn(accept(listener, site, Arc::new(Semaphore::new(room)), serving.connections.clone()));
        }
        Ok(serving)
    }
}

impl Serving {
    /// Asks every peer to go, and returns when they have. New ones are still answered, so that probes see why.
    pub async fn close(self) {
        self.closing.cancel();
        self.connections.close();
        self.connections.wait().await;
    }
}

/// Accepted sockets inherit these options, which saves system calls when thousands connect at once.
fn listen(address: SocketAddr, keepalive: Duration) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.set_nodelay(true)?;
    // HTTP/1 has no pings, so there it is TCP that finds a dead peer.
    let (options, keepalive) = (SockRef::from(&socket), keepalive.max(Duration::from_secs(1)));
    options.set_tcp_keepalive(&TcpKeepalive::new().with_time(keepalive).with_interval(keepalive))?;
    #[cfg(target_os = "linux")]
    {
        options.set_tcp_user_timeout(Some(keepalive * 2))?;
        // Or the kernel would queue megabytes of old clocks for a reader that has stopped.
        options.set_tcp_notsent_lowat(16 * 1024)?;
    }
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn accept(listener: TcpListener, site: Arc<Site>, room: Arc<Semaphore>, connections: TaskTracker) {
    let mut last_warning: Option<Instant> = None;
    loop {
        let accepted = match room.clone().try_acquire_owned() {
            Ok(permit) => listener.accept().await.map(|accepted| (accepted, permit)),
            Err(_) => Err(io::Error::other("too many open files; raise the hard limit on descriptors")),
        };
        match accepted {
            Ok(((socket, address), permit)) => {
                _ = connections.spawn(connection::serve(socket, address, site.clone(), permit))
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                site.daemon.metrics.count_refusal(RejectReason::Descriptors);
                if last_warning.is_none_or(|at| at.elapsed() > BETWEEN_WARNINGS) {
                    warn!("new connections must wait: {error}");
                    last_warning = Some(Instant::now());
                }
                sleep(ACCEPT_BACKOFF).await;
            }
        }
    }
}
