//! Replicas that share the small state through a NATS JetStream key-value bucket.
//!
//! Only this module waits for NATS, so reports and subscribers never do.

mod bucket;
mod nats_clock;
mod peers;
mod replicator;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio::time::{Instant, timeout, timeout_at};

use self::peers::Peers;
use self::replicator::Replicator;
use super::{Refusal, View, writer};
use crate::clock::Command;
use crate::config;
use crate::findings::Findings;
use crate::proto::ClusterStatus;

/// A command is sent within this time of its arrival, or never.
const SEND_WITHIN: Duration = Duration::from_millis(1_800);
/// A replica that has not caught up by then starts from its own state file.
const CATCH_UP_WITHIN: Duration = Duration::from_secs(3);
/// A step is answered after this long, whether NATS has it or not.
const SHARE_WITHIN: Duration = Duration::from_millis(500);
const QUEUE: usize = 1_024;

enum Order {
    Command { world: String, command: Command },
    ResetSync,
    Share,
}

struct Request {
    order: Order,
    deadline: Instant,
    /// Used when the replicator takes the request up. From then on it answers, in bounded time.
    taken: oneshot::Sender<oneshot::Receiver<Result<(), Refusal>>>,
}

#[derive(Default)]
struct Standing {
    /// The outcome of the last exchange with NATS, once there has been one.
    link: Option<Result<(), String>>,
    peers: Peers,
}

pub struct Cluster {
    name: String,
    view: View,
    requests: mpsc::Sender<Request>,
    wake: Arc<Notify>,
    standing: watch::Receiver<Standing>,
}

impl Cluster {
    /// Returns once this replica has caught up, or has found NATS away.
    pub async fn join(settings: config::Cluster, writer: writer::Handle, view: View) -> Self {
        let (requests, queue) = mpsc::channel(QUEUE);
        let (report_standing, mut standing) = watch::channel(Standing::default());
        let (name, wake) = (settings.name.clone(), Arc::new(Notify::new()));
        tokio::spawn(Replicator::new(settings, writer, view.clone(), report_standing).run(queue, wake.clone()));
        _ = timeout(CATCH_UP_WITHIN, standing.wait_for(|standing| standing.link.is_some())).await;
        Self { name, view, requests, wake, standing }
    }

    pub fn share_soon(&self) {
        self.wake.notify_one();
    }

    /// For a step, so that a command which follows it on another replica starts from the new time.
    pub async fn share_now(&self) {
        self.share_soon();
        if self.standing.borrow().link == Some(Ok(())) {
            _ = timeout(SHARE_WITHIN, self.submit(Order::Share)).await;
        }
    }

    pub async fn command(&self, world: String, command: Command) -> Result<(), Refusal> {
        // What the config alone refuses needs no NATS.
        let moment = self.view.now();
        moment.snapshot.after_command(&world, command, moment.at)?;
        self.submit(Order::Command { world, command }).await
    }

    pub async fn reset_sync(&self) -> Result<(), Refusal> {
        self.submit(Order::ResetSync).await
    }

    async fn submit(&self, order: Order) -> Result<(), Refusal> {
        let (deadline, (taken, wait_for_turn)) = (Instant::now() + SEND_WITHIN, oneshot::channel());
        let turn = timeout_at(deadline, async {
            self.requests.send(Request { order, deadline, taken }).await.ok()?;
            wait_for_turn.await.ok()
        });
        let answer = turn.await.ok().flatten().ok_or(Refusal::TooLate)?;
        answer.await.map_err(|_| Refusal::Dead)?
    }

    pub fn status(&self, findings: &mut Findings) -> ClusterStatus {
        let standing = self.standing.borrow();
        if let Some(Err(why)) = &standing.link {
            findings.warn(format_args!("NATS is unavailable, so commands fail: {why}"));
        }
        let (now, config) = (self.view.host.now(), &self.view.setup().config);
        for world in standing.peers.worlds_that_differ(config, now) {
            findings.warn(format_args!("world {world}: its settings differ between replicas"));
        }
        ClusterStatus {
            name: self.name.clone(),
            connected: standing.link == Some(Ok(())),
            replicas: standing.peers.count(now).try_into().unwrap_or(i32::MAX),
        }
    }
}
