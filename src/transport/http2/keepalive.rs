//! Pings a silent peer, and finds one that does not answer.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use h2::{Ping, PingPong};
use tokio::time::{Instant, Sleep};

/// From this much of the interval on, a ping goes with whatever else is sent. At its own time it would wake the daemon
/// for one peer. Just over half is late enough for one heartbeat, at their defaults, and early enough for the next.
const EARLIEST_PING_PERCENT: u32 = 51;

pub struct Keepalive<'a> {
    pings: PingPong,
    interval: Duration,
    /// When the peer was last heard, or else pinged.
    since: Instant,
    is_waiting_for_pong: bool,
    /// It may be set too early, since moving it at each request would cost more.
    timer: Pin<&'a mut Sleep>,
}

impl<'a> Keepalive<'a> {
    pub fn new(pings: PingPong, timer: Pin<&'a mut Sleep>, interval: Duration) -> Self {
        Self { pings, interval, since: Instant::now(), is_waiting_for_pong: false, timer }
    }

    pub fn note_request(&mut self) {
        if !self.is_waiting_for_pong {
            self.since = Instant::now();
        }
    }

    /// Ready once a ping has gone unanswered for the interval.
    pub fn poll_dead(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let now = Instant::now();
        if self.is_waiting_for_pong && self.pings.poll_pong(context).is_ready() {
            self.is_waiting_for_pong = false;
            self.since = now;
        }
        let waited = now - self.since;
        if self.is_waiting_for_pong && waited >= self.interval {
            return Poll::Ready(());
        }
        if !self.is_waiting_for_pong && waited >= self.interval * EARLIEST_PING_PERCENT / 100 {
            self.ping(now, context);
        }
        if self.timer.as_mut().poll(context).is_ready() {
            self.timer.as_mut().reset(self.since + self.interval);
            context.waker().wake_by_ref();
        }
        Poll::Pending
    }

    fn ping(&mut self, now: Instant, context: &mut Context<'_>) {
        // This fails only on a connection that has ended, which is about to say so itself.
        _ = self.pings.send_ping(Ping::opaque());
        // So that the pong wakes us.
        _ = self.pings.poll_pong(context);
        self.is_waiting_for_pong = true;
        self.since = now;
        self.timer.as_mut().reset(now + self.interval);
    }
}
