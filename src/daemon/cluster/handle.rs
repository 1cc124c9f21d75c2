//! The rest of the daemon's side of the replicator.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, mpsc, watch};
use tokio::time::timeout;

use super::job::{Job, Task};
use super::link::Link;
use super::replicator::Replicator;
use crate::config;
use crate::daemon::refusal::Refusal;
use crate::daemon::snapshot::SnapshotReader;
use crate::daemon::writer::{RequestLog, Submission, Writer, WriterHandle};
use crate::diagnostics::Diagnostics;
use crate::proto::ClusterStatus;
use crate::state::{self, Rejection};

/// A replica that has not caught up by then starts from its own state file.
const CATCH_UP_WITHIN: Duration = Duration::from_secs(3);
/// A step is answered after this long, whether NATS has it or not.
const SHARE_WITHIN: Duration = Duration::from_millis(500);
const QUEUE_LENGTH: usize = 1_024;

pub struct Cluster {
    name: String,
    snapshots: SnapshotReader,
    log: RequestLog,
    jobs: mpsc::Sender<Job>,
    exchange_wanted: Arc<Notify>,
    link: watch::Receiver<Link>,
}

impl Cluster {
    /// Returns once this replica has caught up, or has found NATS away.
    pub async fn join(settings: config::Cluster, writer: WriterHandle, snapshots: SnapshotReader) -> Self {
        let (jobs, queue) = mpsc::channel(QUEUE_LENGTH);
        let (link_sender, link) = watch::channel(Link::default());
        let mut cluster = Self {
            name: settings.name.clone(),
            snapshots: snapshots.clone(),
            log: writer.log.clone(),
            jobs,
            exchange_wanted: Arc::default(),
            link,
        };
        let replicator = Replicator::new(settings, writer.clone(), snapshots, link_sender);
        tokio::spawn(replicator.run(queue, cluster.exchange_wanted.clone()));
        let first_exchange = cluster.link.wait_for(|link| link.last_exchange.is_some());
        if timeout(CATCH_UP_WITHIN, first_exchange).await.is_err() {
            _ = writer.run(Writer::begin_serving).await;
        }
        cluster
    }

    pub fn share_time_soon(&self) {
        self.exchange_wanted.notify_one();
    }

    /// For a step, so that a command which follows it on another replica starts from the new time.
    pub async fn share_time_now(&self) {
        self.share_time_soon();
        if self.link.borrow().is_connected() {
            _ = timeout(SHARE_WITHIN, Job::run(Task::ShareTime, &self.jobs)).await;
        }
    }

    /// Carries out a caller's request with the bucket as its store.
    pub async fn submit(&self, submission: Submission) -> Result<(), Refusal> {
        // What the config alone refuses needs no NATS.
        let trial = state::apply(&self.snapshots.now().snapshot.state, &submission.request, self.snapshots.host.wall());
        if let Err(rejection @ (Rejection::UnknownWorld(_) | Rejection::Frozen(_))) = trial {
            return self.refuse(&submission, rejection.into());
        }
        match Job::run(Task::Commit(submission.clone().into()), &self.jobs).await {
            Some(answer) => answer.map(drop),
            None => self.refuse(&submission, Refusal::TooLate),
        }
    }

    /// For a request that never reaches the replicator, which logs the others.
    fn refuse(&self, submission: &Submission, refusal: Refusal) -> Result<(), Refusal> {
        self.log.record_command(submission, Err(&refusal));
        Err(refusal)
    }

    pub fn status(&self, diagnostics: &mut Diagnostics) -> ClusterStatus {
        let link = self.link.borrow();
        let now = self.snapshots.host.now();
        link.warn(diagnostics, now);
        ClusterStatus {
            name: self.name.clone(),
            connected: link.is_connected(),
            replicas: link.peers.count(now).try_into().unwrap_or(i32::MAX),
        }
    }
}
