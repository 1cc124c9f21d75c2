//! The subscribers: many connections on one thread.
//!
//! Two things keep the load out of the figures. The kernel stamps each segment as it arrives, so a latency does
//! not include the wait for our turn to read it. And we sleep between polls instead of blocking in `epoll_wait`,
//! so a server's `write` never pays for waking our core, which it would not do across a network either.

mod deliveries;
mod link;
mod prober;
mod protocol;
mod tls;
mod verifier;

use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags, EpollTimeout};

pub use self::deliveries::Deliveries;
pub use self::link::Link;
pub use self::prober::Prober;
pub use self::protocol::Protocol;
pub use self::tls::Connector;
use self::tls::Session;
use crate::certificate::Certificate;
use crate::wire::Wire;

const POLL_INTERVAL: Duration = Duration::from_millis(1);
const EVENTS_PER_POLL: usize = 256;
/// How many connections `join` and `churn` let wait for the server's first bytes at once.
const MAX_UNANSWERED: usize = 256;
/// How many connections `connect_at_once` starts between two polls.
const CONNECTS_PER_POLL: u32 = 1_000;
/// The longest wait for everyone to be served.
pub const JOIN_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Subscribers {
    protocol: Protocol,
    tls: Option<Connector>,
    /// Sessions whose first message is ready.
    prepared: Vec<Session>,
    address: SocketAddr,
    streams_each: u32,
    epoll: Epoll,
    /// `None` for one that has failed.
    connections: Vec<Option<Connection>>,
    unanswered: usize,
    scratch: Vec<u8>,
    random: fastrand::Rng,
    pub failures: Vec<anyhow::Error>,
    pub deliveries: Deliveries,
}

struct Connection {
    link: Link,
    wire: Box<dyn Wire>,
}

impl Subscribers {
    pub fn new(protocol: Protocol, address: SocketAddr, streams_each: u32) -> Result<Self> {
        Ok(Self {
            protocol,
            tls: None,
            prepared: Vec::new(),
            address,
            streams_each,
            epoll: Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)?,
            connections: Vec::new(),
            unanswered: 0,
            scratch: Link::scratch(),
            random: fastrand::Rng::with_seed(604),
            failures: Vec::new(),
            deliveries: Deliveries::default(),
        })
    }

    pub fn with_tls(self, certificate: &Certificate) -> Result<Self> {
        Ok(Self { tls: Some(Connector::new(certificate, self.protocol)?), ..self })
    }

    /// Opens connections no faster than the server takes them, and waits until every stream has had a clock.
    pub fn join(&mut self, connections: u32) -> Result<()> {
        let deadline = Instant::now() + JOIN_TIMEOUT;
        for _ in 0..connections {
            self.wait_for_room(deadline)?;
            self.connect()?;
        }
        self.run_until(|subscribers| {
            subscribers.deliveries.unserved() == 0 || !subscribers.failures.is_empty() || Instant::now() > deadline
        })?;
        if let Some(failure) = self.failures.drain(..).next() {
            return Err(failure.context("a subscriber could not join"));
        }
        ensure!(
            self.deliveries.unserved() == 0,
            "{} streams had no clock in {JOIN_TIMEOUT:?}",
            self.deliveries.unserved()
        );
        Ok(())
    }

    /// Replaces every connection in a random order, as players come and go.
    pub fn churn(&mut self) -> Result<()> {
        let deadline = Instant::now() + JOIN_TIMEOUT;
        let mut order: Vec<_> = (0..self.connections.len()).collect();
        self.random.shuffle(&mut order);
        for index in order {
            self.wait_for_room(deadline)?;
            self.connections[index] = Some(self.open(index)?);
        }
        self.run_until(|subscribers| subscribers.unanswered == 0 || Instant::now() > deadline)
    }

    fn wait_for_room(&mut self, deadline: Instant) -> Result<()> {
        self.run_until(|subscribers| subscribers.unanswered < MAX_UNANSWERED || Instant::now() > deadline)
    }

    /// Makes the TLS key shares of later connections now, so that those can start as fast as plain ones.
    pub fn prepare(&mut self, connections: u32) -> Result<()> {
        if let Some(tls) = &self.tls {
            self.prepared = (0..connections).map(|_| tls.session()).collect::<Result<_>>()?;
        }
        Ok(())
    }

    /// Starts connections without waiting for the server.
    ///
    /// It reads in between, so that the first handshakes do not wait for the last connect. But it does not read all
    /// that has come, which would slow it to the server's pace.
    pub fn connect_at_once(&mut self, connections: u32) -> Result<()> {
        for started in 1..=connections {
            self.connect()?;
            if started % CONNECTS_PER_POLL == 0 {
                self.poll()?;
            }
        }
        Ok(())
    }

    /// Starts one more connection, without waiting for it.
    pub fn connect(&mut self) -> Result<()> {
        let connection = self.open(self.connections.len())?;
        self.connections.push(Some(connection));
        self.deliveries.add_subscribers(self.streams_each as usize);
        Ok(())
    }

    fn open(&mut self, index: usize) -> Result<Connection> {
        let session = match self.prepared.pop() {
            Some(session) => Some(session),
            None => self.tls.as_ref().map(Connector::session).transpose()?,
        };
        let mut link = Link::connect(self.address)?.with_tls(session);
        let mut wire = self.protocol.subscriber(self.streams_each);
        wire.subscribe(&mut link.outbox);
        // On loopback the handshake is mostly over by now. If it has failed, the next poll reports it.
        _ = link.flush();
        let interest = EpollFlags::EPOLLIN | EpollFlags::EPOLLOUT | EpollFlags::EPOLLRDHUP | EpollFlags::EPOLLET;
        self.epoll.add(&link, EpollEvent::new(interest, index as u64))?;
        self.unanswered += 1;
        Ok(Connection { link, wire })
    }

    pub fn run_until_time(&mut self, time: SystemTime) -> Result<()> {
        self.run_until(|_| SystemTime::now() >= time)
    }

    pub fn run_until(&mut self, mut is_done: impl FnMut(&Self) -> bool) -> Result<()> {
        while !is_done(self) {
            if self.poll()? < EVENTS_PER_POLL {
                thread::sleep(POLL_INTERVAL);
            }
        }
        Ok(())
    }

    /// Returns how many connections it handled.
    fn poll(&mut self) -> Result<usize> {
        let mut events = [EpollEvent::empty(); EVENTS_PER_POLL];
        let ready = self.epoll.wait(&mut events, EpollTimeout::ZERO)?;
        for event in &events[..ready] {
            self.handle_event(event);
        }
        Ok(ready)
    }

    fn handle_event(&mut self, event: &EpollEvent) {
        let index = event.data() as usize;
        let Some(Connection { link, wire }) = &mut self.connections[index] else { return };
        let first_stream = index * self.streams_each as usize;
        let was_unanswered = !link.has_received;
        let received = link.receive(wire.as_mut(), &mut self.scratch, |stream, message, arrival| {
            if let Some(tick) = self.protocol.tick_of(message)? {
                self.deliveries.count(first_stream + stream, tick, message.len(), arrival);
            }
            Ok(())
        });
        let outcome = received.and_then(|()| {
            ensure!(!event.events().contains(EpollFlags::EPOLLRDHUP), "the server hung up");
            Ok(())
        });
        if was_unanswered && (link.has_received || outcome.is_err()) {
            self.unanswered -= 1;
        }
        if let Err(failure) = outcome {
            self.failures.push(failure);
            self.connections[index] = None;
        }
    }
}
