//! Listening, accepting, and closing in good order.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::warn;

use super::anonymous::{AnonymousConnections, Authentication};
use super::connection::{self, Port};
use super::handshake::TlsTurns;
use super::service::{Event, Service};

/// Room for a whole game reconnecting at once. The kernel caps it at `net.core.somaxconn`.
const BACKLOG: u32 = 65_535;
const ACCEPT_BACKOFF: Duration = Duration::from_millis(50);
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

/// A port that is bound, but not yet answering.
pub struct Listener(TcpListener);

impl Listener {
    /// Accepted sockets inherit the options set here, which saves system calls when thousands connect at once.
    pub fn bind(address: SocketAddr, keepalive: Duration) -> io::Result<Self> {
        let (socket, address) = open_socket(address)?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.set_nodelay(true)?;
        // HTTP/1 has no pings, so there it is TCP that finds a dead peer.
        let keepalive = keepalive.max(Duration::from_secs(1));
        let options = SockRef::from(&socket);
        options.set_tcp_keepalive(&TcpKeepalive::new().with_time(keepalive).with_interval(keepalive))?;
        #[cfg(target_os = "linux")]
        {
            options.set_tcp_user_timeout(Some(keepalive * 2))?;
            // Without this, the kernel would queue megabytes of old clocks for a reader that has stopped.
            options.set_tcp_notsent_lowat(16 * 1024)?;
        }
        socket.bind(address)?;
        socket.listen(BACKLOG).map(Self)
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

/// `[::]` means every address: IPv4's too on every system, and only those on a host with no IPv6.
fn open_socket(address: SocketAddr) -> io::Result<(TcpSocket, SocketAddr)> {
    if address.is_ipv4() {
        return Ok((TcpSocket::new_v4()?, address));
    }
    match TcpSocket::new_v6() {
        Ok(socket) => {
            SockRef::from(&socket).set_only_v6(false)?;
            Ok((socket, address))
        }
        Err(_) if address.ip().is_unspecified() => open_socket((Ipv4Addr::UNSPECIFIED, address.port()).into()),
        Err(error) => Err(error),
    }
}

/// How many connections a port takes.
#[derive(Clone, Copy)]
pub enum Capacity {
    /// Further ones wait.
    Total(usize),
    /// Of those that have not authenticated. A further one takes the place of the oldest.
    Anonymous(usize),
}

/// The connections of any number of ports, which are closed together.
#[derive(Default)]
pub struct Server {
    closing: CancellationToken,
    connections: TaskTracker,
}

impl Server {
    pub fn serve(&self, listener: Listener, service: impl Service, capacity: Capacity) {
        let port = Arc::new(Port { service, closing: self.closing.clone(), tls_turns: TlsTurns::new() });
        tokio::spawn(accept(listener.0, port, capacity, self.connections.clone()));
    }

    /// Asks every peer to go, and returns when they have. New ones are still answered, so that probes see why.
    pub async fn close(self) {
        self.closing.cancel();
        self.connections.close();
        self.connections.wait().await;
    }
}

async fn accept<S: Service>(listener: TcpListener, port: Arc<Port<S>>, capacity: Capacity, connections: TaskTracker) {
    let (total, mut anonymous) = match capacity {
        Capacity::Total(limit) => (limit, None),
        Capacity::Anonymous(limit) => (usize::MAX, Some(AnonymousConnections::new(limit))),
    };
    let permits = Arc::new(Semaphore::new(total.min(Semaphore::MAX_PERMITS)));
    let mut last_warning: Option<Instant> = None;
    loop {
        let accepted = match permits.clone().try_acquire_owned() {
            Ok(permit) => listener.accept().await.map(|accepted| (accepted, permit)),
            Err(_) => Err(io::Error::other("too many open files; raise the hard limit on descriptors")),
        };
        match accepted {
            Ok(((socket, address), permit)) => {
                let authentication = anonymous.is_some().then(Authentication::default);
                let connection = connection::serve(socket, address, authentication.clone(), port.clone(), permit);
                let task = connections.spawn(connection);
                let Some((anonymous, authentication)) = anonymous.as_mut().zip(authentication) else { continue };
                let has_evicted = anonymous.add(task, authentication).await;
                if has_evicted {
                    port.service.observe(Event::Evicted);
                }
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                port.service.observe(Event::OutOfDescriptors);
                if last_warning.is_none_or(|at| at.elapsed() > WARNING_INTERVAL) {
                    warn!(%error, "new connections must wait");
                    last_warning = Some(Instant::now());
                }
                sleep(ACCEPT_BACKOFF).await;
            }
        }
    }
}
