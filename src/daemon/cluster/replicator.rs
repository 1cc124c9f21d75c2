//! The task that stays connected to NATS, and decides what a session does next.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{Instant, sleep_until, timeout_at};
use tracing::{info, warn};

use super::job::{Answer, Job, Started, Task};
use super::link::Link;
use super::nats_clock::NatsClock;
use super::session::{Replica, Session, describe};
use crate::config;
use crate::daemon::refusal::Refusal;
use crate::daemon::snapshot::SnapshotReader;
use crate::daemon::writer::WriterHandle;
use crate::state::Request;

const EXCHANGE_INTERVAL: Duration = Duration::from_secs(1);
const RECONNECT_DELAY: Duration = Duration::from_millis(500);

pub struct Replicator {
    settings: config::Cluster,
    replica: Replica,
    /// It outlasts a session, so that a step of that clock during an outage is seen.
    nats_clock: NatsClock,
}

impl Replicator {
    pub fn new(
        settings: config::Cluster,
        writer: WriterHandle,
        snapshots: SnapshotReader,
        link: watch::Sender<Link>,
    ) -> Self {
        let replica = Replica { id: fastrand::u64(..), writer, snapshots, link };
        Self { settings, replica, nats_clock: NatsClock::default() }
    }

    pub async fn run(mut self, mut jobs: mpsc::Receiver<Job>, exchange_wanted: Arc<Notify>) {
        loop {
            let Err(error) = self.stay_connected(&mut jobs, &exchange_wanted).await;
            let why = describe(&error);
            note_exchange(&self.replica, &self.settings.name, Err(why.clone())).await;
            let reconnect_at = Instant::now() + RECONNECT_DELAY;
            while let Ok(Some(job)) = timeout_at(reconnect_at, jobs.recv()).await {
                if let Some(job) = job.start() {
                    finish(&self.replica, job, Err(Refusal::Unsent(why.clone())));
                }
            }
            sleep_until(reconnect_at).await;
        }
    }

    async fn stay_connected(
        &mut self,
        jobs: &mut mpsc::Receiver<Job>,
        exchange_wanted: &Notify,
    ) -> anyhow::Result<Infallible> {
        let mut session = Session::open(&self.settings, &self.replica, &mut self.nats_clock).await?;
        session.exchange().await?;
        note_exchange(&self.replica, &self.settings.name, Ok(())).await;
        let mut next_exchange = Instant::now() + EXCHANGE_INTERVAL;
        loop {
            tokio::select! {
                () = sleep_until(next_exchange) => {
                    session.exchange().await?;
                    next_exchange = Instant::now() + EXCHANGE_INTERVAL;
                }
                () = exchange_wanted.notified() => next_exchange = Instant::now(),
                notice = session.bucket.next_notice() => {
                    if session.take_notice(notice.context("the connection is lost")?) {
                        next_exchange = Instant::now();
                    }
                }
                Some(job) = jobs.recv() => do_job(&mut session, job).await?,
            }
        }
    }
}

async fn note_exchange(replica: &Replica, cluster: &str, result: Result<(), String>) {
    let had_failed = matches!(replica.link.borrow().last_exchange, Some(Err(_)));
    match &result {
        Ok(()) => info!(cluster, "in step with the cluster"),
        Err(_) if had_failed => {}
        Err(why) => warn!(cluster, error = why, "NATS is unavailable; serving from this replica's own state"),
    }
    let request = Request::Link { is_connected: result.is_ok() };
    _ = replica.writer.run(move |writer| writer.commit(&request)).await;
    replica.link.send_modify(|link| link.last_exchange = Some(result));
}

/// An error is NATS's, and ends the session.
async fn do_job(session: &mut Session<'_>, job: Job) -> anyhow::Result<()> {
    let Some(job) = job.start() else { return Ok(()) };
    let answer = match &job.task {
        Task::Commit(submission) => session.commit(&submission.request, job.deadline).await,
        Task::ShareTime => session.share_time(job.deadline).await,
    };
    let link_result = match &answer {
        Ok(_) => session.announce().await,
        Err(Refusal::Unsent(why) | Refusal::Unconfirmed(why)) => Err(anyhow::Error::msg(why.clone())),
        Err(_) => Ok(()),
    };
    finish(session.replica, job, answer);
    link_result
}

fn finish(replica: &Replica, job: Started, answer: Answer) {
    if let Task::Commit(submission) = &job.task {
        replica.writer.log.record_command(submission, answer.as_ref().copied());
    }
    _ = job.reply.send(answer);
}
