//! What comes before HTTP: TLS, and telling HTTP/2 from HTTP/1.

use std::io;

use tokio::io::Interest;
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio_rustls::TlsAcceptor;

use super::closer::Closer;
use super::service::Service;
use super::socket::Socket;

/// The first byte of every TLS connection, and of no HTTP request.
const TLS_HANDSHAKE: u8 = 0x16;
/// The start of HTTP/2's preface, and of no HTTP/1 request.
const HTTP2_PREFACE: [u8; 4] = *b"PRI ";
const TLS_TURNS_PER_THREAD: usize = 4;

pub struct Handshake {
    pub socket: Socket,
    /// The port has TLS, and this peer does not speak it.
    pub lacks_tls: bool,
    pub is_http2: bool,
}

/// `None` if it fails, or takes too long.
pub async fn make<S: Service>(
    socket: TcpStream,
    service: &S,
    tls_turns: &TlsTurns,
    closer: &Closer<'_, S>,
) -> Option<Handshake> {
    let acceptor = service.tls().map(TlsAcceptor::from);
    let has_tls = acceptor.is_some();
    let Ok(socket) = closer.in_time(accept_any_tls(socket, acceptor, tls_turns)).await? else {
        closer.note_failed_handshake();
        return None;
    };
    let lacks_tls = has_tls && !socket.is_secure();
    let (socket, first_bytes) = closer.in_time(socket.peek()).await?.ok()?;
    Some(Handshake { socket, lacks_tls, is_http2: first_bytes == HTTP2_PREFACE })
}

async fn accept_any_tls(socket: TcpStream, acceptor: Option<TlsAcceptor>, turns: &TlsTurns) -> io::Result<Socket> {
    let Some(acceptor) = acceptor else { return Ok(Socket::plain(socket)) };
    let mut first_byte = [TLS_HANDSHAKE];
    socket.peek(&mut first_byte).await?;
    if first_byte != [TLS_HANDSHAKE] {
        return Ok(Socket::plain(socket));
    }
    turns.wait().await;
    if socket.ready(Interest::READABLE).await?.is_read_closed() {
        // It has given up meanwhile, so the work would be wasted.
        return Err(io::ErrorKind::ConnectionAborted.into());
    }
    acceptor.accept(socket).await.map(Socket::secure)
}

/// Lets TLS handshakes begin a few at a time, whenever other tasks have had their turn.
///
/// A handshake costs as much as dozens of deliveries. Without this, broadcasts and health checks without TLS would
/// wait behind those of a whole game that reconnects.
pub struct TlsTurns(Semaphore);

impl TlsTurns {
    pub fn new() -> Self {
        let threads = tokio::runtime::Handle::current().metrics().num_workers();
        Self(Semaphore::new(threads * TLS_TURNS_PER_THREAD))
    }

    /// No turn is held while waiting for a peer, so a slow one delays no one else.
    async fn wait(&self) {
        let _turn = self.0.acquire().await;
        tokio::task::yield_now().await;
    }
}
