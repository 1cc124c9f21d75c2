//! The subscribers: many connections on one thread.
//!
//! Two things keep the load out of the figures. The kernel stamps each segment as it arrives, so a latency does
//! not include the wait for our turn to read it. And we nap between polls instead of blocking in `epoll_wait`,
//! so a server's `write` never pays for waking our core, which it would not do across a network either.

mod deliveries;
mod link;

use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags, EpollTimeout};

pub use self::deliveries::Tally;
pub use self::link::Link;
use crate::recording;
use crate::servers::Server;
use crate::wire::Wire;

const NAP: Duration = Duration::from_millis(1);
const EVENTS_PER_POLL: usize = 256;
/// Connections that may be waiting for the server's first word, when they join in good order.
const JOINING_AT_ONCE: usize = 256;
/// The longest wait for everyone to be served.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Crowd {
    server: Server,
    address: SocketAddr,
    streams_each: u32,
    epoll: Epoll,
    /// `None` for one that has failed.
    connections: Vec<Option<Connection>>,
    unanswered: usize,
    scratch: Vec<u8>,
    chance: fastrand::Rng,
    pub failures: Vec<anyhow::Error>,
    pub tally: Tally,
}

struct Connection {
    link: Link,
    wire: Box<dyn Wire>,
}

impl Crowd {
    pub fn new(server: Server, address: SocketAddr, streams_each: u32) -> Result<Self> {
        Ok(Self {
            server,
            address,
            streams_each,
            epoll: Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)?,
            connections: Vec::new(),
            unanswered: 0,
            scratch: Link::scratch(),
            chance: fastrand::Rng::with_seed(604),
            failures: Vec::new(),
            tally: Tally::default(),
        })
    }

    /// Opens connections no faster than the server takes them, and waits until every stream has had a clock.
    pub fn join(&mut self, connections: u32) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        for _ in 0..connections {
            self.wait_for_room(deadline)?;
            self.connect()?;
        }
        self.run_until(|crowd| crowd.tally.unserved() == 0 || !crowd.failures.is_empty() || Instant::now() > deadline)?;
        if let Some(failure) = self.failures.drain(..).next() {
            return Err(failure.context("a subscriber could not join"));
        }
        ensure!(self.tally.unserved() == 0, "{} streams had no clock in {PATIENCE:?}", self.tally.unserved());
        Ok(())
    }

    /// Replaces every connection in a random order, as players come and go.
    pub fn churn(&mut self) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        let mut order: Vec<_> = (0..self.connections.len()).collect();
        self.chance.shuffle(&mut order);
        for index in order {
            self.wait_for_room(deadline)?;
            self.connections[index] = Some(self.open(index)?);
        }
        self.run_until(|crowd| crowd.unanswered == 0 || Instant::now() > deadline)
    }

    fn wait_for_room(&mut self, deadline: Instant) -> Result<()> {
        self.run_until(|crowd| crowd.unanswered < JOINING_AT_ONCE || Instant::now() > deadline)
    }

    /// Starts one more connection, without waiting for it.
    pub fn connect(&mut self) -> Result<()> {
        let connection = self.open(self.connections.len())?;
        self.connections.push(Some(connection));
        self.tally.add_subscribers(self.streams_each as usize);
        Ok(())
    }

    fn open(&mut self, index: usize) -> Result<Connection> {
        let (mut link, mut wire) = (Link::connect(self.address)?, self.server.subscriber(self.streams_each));
        wire.subscribe(&mut link.outbox);
        // On loopback the handshake is mostly over by now. If it has failed, the next poll hears of it.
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
        let mut events = [EpollEvent::empty(); EVENTS_PER_POLL];
        while !is_done(self) {
            let ready = self.epoll.wait(&mut events, EpollTimeout::ZERO)?;
            events[..ready].iter().for_each(|event| self.attend(event));
            if ready < EVENTS_PER_POLL {
                thread::sleep(NAP);
            }
        }
        Ok(())
    }

    fn attend(&mut self, event: &EpollEvent) {
        let index = event.data() as usize;
        let Some(Connection { link, wire }) = &mut self.connections[index] else { return };
        let (first_stream, was_unanswered) = (index * self.streams_each as usize, !link.has_heard);
        let received = link.receive(wire.as_mut(), &mut self.scratch, |stream, message, arrival| {
            self.tally.count(first_stream + stream, recording::tick_of(message)?, message.len(), arrival);
            Ok(())
        });
        let outcome = received.and_then(|()| {
            ensure!(!event.events().contains(EpollFlags::EPOLLRDHUP), "the server hung up");
            Ok(())
        });
        self.unanswered -= usize::from(was_unanswered && (link.has_heard || outcome.is_err()));
        if let Err(failure) = outcome {
            self.failures.push(failure);
            self.connections[index] = None;
        }
    }
}
