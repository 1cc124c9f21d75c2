//! What comes before HTTP: TLS, and telling HTTP/2 from HTTP/1.

use std::io;

use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

use super::closer::Closer;
use super::service::{Event, Service};
use super::socket::Socket;

/// The first byte of every TLS connection, and of no HTTP request.
const TLS_HANDSHAKE: u8 = 0x16;
/// The start of HTTP/2's preface, and of no HTTP/1 request.
const HTTP2_PREFACE: [u8; 4] = *b"PRI ";

pub struct Handshake {
    pub socket: Socket,
    /// The port has TLS, and this peer does not speak it.
    pub lacks_tls: bool,
    pub is_http2: bool,
}

/// `None` if it fails, or takes too long.
pub async fn make<S: Service>(socket: TcpStream, service: &S, closer: &Closer<'_, S>) -> Option<Handshake> {
    let acceptor = service.tls().map(TlsAcceptor::from);
    let has_tls = acceptor.is_some();
    let Ok(socket) = closer.before_due(accept_any_tls(socket, acceptor)).await? else {
        service.observe(Event::HandshakeFailed);
        return None;
    };
    let lacks_tls = has_tls && !socket.is_secure();
    let (socket, first_bytes) = closer.before_due(socket.peek()).await?.ok()?;
    Some(Handshake { socket, lacks_tls, is_http2: first_bytes == HTTP2_PREFACE })
}

async fn accept_any_tls(socket: TcpStream, acceptor: Option<TlsAcceptor>) -> io::Result<Socket> {
    let Some(acceptor) = acceptor else { return Ok(Socket::plain(socket)) };
    let mut first_byte = [TLS_HANDSHAKE];
    socket.peek(&mut first_byte).await?;
    if first_byte != [TLS_HANDSHAKE] {
        return Ok(Socket::plain(socket));
    }
    acceptor.accept(socket).await.map(Socket::secure)
}
