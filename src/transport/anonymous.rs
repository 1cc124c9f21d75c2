//! A bound on the connections whose peers have not proved who they are.
//!
//! Past it the oldest is closed, so those who only hold connections open cannot keep out a probe or a command.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

/// However many others wait, a connection has this long for its first request.
const GRACE: Duration = Duration::from_millis(100);

/// Whether a connection's peer has proved who it is.
#[derive(Clone, Default)]
pub struct Authentication(Arc<AtomicBool>);

impl Authentication {
    pub fn confirm(&self) {
        self.0.store(true, Relaxed);
    }
}

struct Connection {
    accepted_at: Instant,
    task: JoinHandle<()>,
    authentication: Authentication,
}

pub struct AnonymousConnections {
    limit: usize,
    oldest_first: VecDeque<Connection>,
}

impl AnonymousConnections {
    pub fn new(limit: usize) -> Self {
        Self { limit, oldest_first: VecDeque::new() }
    }

    /// Returns whether another connection had to be closed for this one.
    pub async fn add(&mut self, task: JoinHandle<()>, authentication: Authentication) -> bool {
        self.oldest_first.push_back(Connection { accepted_at: Instant::now(), task, authentication });
        while let Some(oldest) = self.oldest_past_the_limit() {
            let closes_at = oldest.accepted_at + GRACE;
            if Instant::now() < closes_at {
                sleep_until(closes_at).await;
                continue;
            }
            oldest.task.abort();
            // Its descriptor is free only when its task has ended.
            _ = (&mut oldest.task).await;
            return true;
        }
        false
    }

    fn oldest_past_the_limit(&mut self) -> Option<&mut Connection> {
        self.oldest_first.retain(|open| !open.task.is_finished() && !open.authentication.0.load(Relaxed));
        if self.oldest_first.len() > self.limit { self.oldest_first.front_mut() } else { None }
    }
}
