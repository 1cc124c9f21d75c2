//! A non-blocking TCP connection that knows when its bytes arrived.

use std::io::{ErrorKind, IoSliceMut, Write};
use std::net::SocketAddr;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::thread;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use nix::errno::Errno;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, cmsg_space, recvmsg, setsockopt, sockopt};
use nix::sys::time::TimeSpec;
use socket2::{Domain, Socket, Type};

use super::POLL_INTERVAL;
use crate::tls::TlsSession;
use crate::wire::Wire;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Link {
    socket: Socket,
    tls: Option<TlsSession>,
    /// The start of a frame that is not whole yet.
    partial: Vec<u8>,
    pub outbox: Vec<u8>,
    /// What is ready for the socket, and the kernel has not taken yet.
    unsent: Vec<u8>,
    /// A TLS handshake does not count.
    pub has_received: bool,
    /// Whether its reader goes by the times of arrival.
    pub needs_stamps: bool,
}

impl Link {
    pub fn connect(address: SocketAddr) -> Result<Self> {
        let socket = Socket::new(Domain::IPV4, Type::STREAM.nonblocking(), None)
            .context("cannot open a socket: is the hard limit on descriptors high enough?")?;
        socket.set_tcp_nodelay(true)?;
        // Closing with a reset leaves nothing in TIME_WAIT to slow the next round's search for ports.
        socket.set_linger(Some(Duration::ZERO))?;
        setsockopt(&socket, sockopt::ReceiveTimestampns, &true)?;
        match socket.connect(&address.into()) {
            Err(error) if error.raw_os_error() != Some(Errno::EINPROGRESS as i32) => Err(error.into()),
            _ => Ok(Self {
                socket,
                tls: None,
                partial: Vec::new(),
                outbox: Vec::new(),
                unsent: Vec::new(),
                has_received: false,
                needs_stamps: true,
            }),
        }
    }

    pub fn with_tls(self, tls: Option<TlsSession>) -> Self {
        Self { tls, ..self }
    }

    /// Room to read into, which many links can share.
    pub fn scratch() -> Vec<u8> {
        vec![0; 64 * 1024]
    }

    /// Sends as much of the outbox as the kernel will take.
    pub fn flush(&mut self) -> Result<()> {
        match &mut self.tls {
            Some(tls) => tls.encrypt(&mut self.outbox, &mut self.unsent)?,
            None => self.unsent.append(&mut self.outbox),
        }
        while !self.unsent.is_empty() {
            match self.socket.write(&self.unsent) {
                Ok(sent) => _ = self.unsent.drain(..sent),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Reads all that has come, delivers each message with its stream and time of arrival, and sends the answers.
    pub fn receive(
        &mut self,
        wire: &mut dyn Wire,
        scratch: &mut [u8],
        mut deliver: impl FnMut(usize, &[u8], SystemTime) -> Result<()>,
    ) -> Result<()> {
        while let Some((length, arrival)) = self.read_stamped(scratch)? {
            match &mut self.tls {
                Some(tls) => tls.decrypt(&scratch[..length], &mut self.partial)?,
                None => self.partial.extend(&scratch[..length]),
            }
            self.has_received |= !self.partial.is_empty();
            let mut input = self.partial.as_slice();
            let mut deliver = |stream, message: &[u8]| deliver(stream, message, arrival);
            while let Some(rest) = wire.read(input, &mut self.outbox, &mut deliver)? {
                input = rest;
            }
            self.partial.drain(..self.partial.len() - input.len());
            // A short read has emptied the socket.
            if length < scratch.len() {
                break;
            }
        }
        self.flush()
    }

    /// Sends the outbox. With TLS that takes round trips, so it waits for the server's first answer.
    pub fn finish_handshake(&mut self, wire: &mut dyn Wire) -> Result<()> {
        let deadline = Instant::now() + HANDSHAKE_TIMEOUT;
        let mut scratch = Self::scratch();
        while self.tls.is_some() && !self.has_received {
            ensure!(Instant::now() < deadline, "no TLS handshake in {HANDSHAKE_TIMEOUT:?}");
            self.receive(wire, &mut scratch, |_, _, _| Ok(()))?;
            thread::sleep(POLL_INTERVAL);
        }
        self.flush()
    }

    /// The stamp is that of the last segment read, so it can make a message late, but never early.
    fn read_stamped(&self, buffer: &mut [u8]) -> Result<Option<(usize, SystemTime)>> {
        #[repr(align(8))]
        struct Control([u8; cmsg_space::<TimeSpec>()]);

        let mut buffers = [IoSliceMut::new(buffer)];
        let mut control = Control([0; _]);
        let read = match recvmsg::<()>(self.socket.as_raw_fd(), &mut buffers, Some(&mut control.0), MsgFlags::empty()) {
            Err(Errno::EAGAIN) => return Ok(None),
            Ok(read) if read.bytes == 0 => bail!("the server hung up"),
            read => read?,
        };
        let arrival = match read.cmsgs()?.next() {
            Some(ControlMessageOwned::ScmTimestampns(stamp)) => UNIX_EPOCH + Duration::from(stamp),
            // The kernel takes a moment to start stamping, after the first socket asks.
            _ if !self.has_received || !self.needs_stamps => SystemTime::now(),
            _ => bail!("the kernel did not stamp a segment"),
        };
        Ok(Some((read.bytes, arrival)))
    }
}

impl AsFd for Link {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
