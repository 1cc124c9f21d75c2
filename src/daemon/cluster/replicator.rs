//! The task that keeps the writer and the bucket in step, and that carries commands through NATS.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{Instant, sleep_until, timeout_at};
use tracing::{info, warn};

use super::bucket::{Bucket, Record};
use super::job::{Answer, Job, Started, Task};
use super::nats_clock::NatsClock;
use super::peers::Peers;
use crate::clock::ClockSample;
use crate::config;
use crate::daemon::refusal::Refusal;
use crate::daemon::snapshot::View;
use crate::daemon::writer::WriterHandle;
use crate::state::{Exchange, Notice, Proposal, Request, SyncRecord, Worlds};
use crate::text::printable;

const EXCHANGE_INTERVAL: Duration = Duration::from_secs(1);
const RECONNECT_DELAY: Duration = Duration::from_millis(500);
/// The first reading of NATS's clock is applied at once, so it is the best of this many probes.
const FIRST_PROBES: usize = 4;
/// If compare-and-set fails this often in a row, the cause is a fault and not a race.
const MAX_ATTEMPTS: usize = 16;

/// How this replica stands with NATS and the other replicas.
#[derive(Default)]
pub struct Link {
    /// `None` until the first exchange has ended.
    pub last_exchange: Option<Result<(), String>>,
    pub peers: Peers,
}

impl Link {
    pub fn is_connected(&self) -> bool {
        self.last_exchange == Some(Ok(()))
    }
}

/// The bucket's time, as the writer last merged it.
#[derive(Clone, Copy)]
struct MergedSync {
    exchange: Exchange,
    revision: u64,
}

pub struct Replicator {
    id: u64,
    settings: config::Cluster,
    writer: WriterHandle,
    view: View,
    link: watch::Sender<Link>,
    nats_clock: NatsClock,
    merged_sync: Option<MergedSync>,
    /// Whether we have stored anything that the next notice should announce.
    wrote: bool,
}

impl Replicator {
    pub fn new(settings: config::Cluster, writer: WriterHandle, view: View, link: watch::Sender<Link>) -> Self {
        let id = fastrand::u64(..);
        Self { id, settings, writer, view, link, nats_clock: NatsClock::default(), merged_sync: None, wrote: false }
    }

    pub async fn run(mut self, mut jobs: mpsc::Receiver<Job>, exchange_wanted: Arc<Notify>) {
        loop {
            let Err(error) = self.stay_connected(&mut jobs, &exchange_wanted).await;
            let why = describe(&error);
            self.note_exchange(Err(why.clone()));
            let reconnect_at = Instant::now() + RECONNECT_DELAY;
            while let Ok(Some(job)) = timeout_at(reconnect_at, jobs.recv()).await {
                if let Some(job) = job.start() {
                    self.finish(job, Err(Refusal::Unsent(why.clone())));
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
        let mut bucket = Bucket::open(&self.settings).await?;
        // The exchange makes the last of these probes.
        for _ in 1..FIRST_PROBES {
            self.read_nats_clock(&bucket).await?;
        }
        self.exchange(&bucket).await?;
        self.note_exchange(Ok(()));
        let mut next_exchange = Instant::now() + EXCHANGE_INTERVAL;
        loop {
            tokio::select! {
                () = sleep_until(next_exchange) => {
                    self.exchange(&bucket).await?;
                    next_exchange = Instant::now() + EXCHANGE_INTERVAL;
                }
                () = exchange_wanted.notified() => next_exchange = Instant::now(),
                notice = bucket.next_notice() => {
                    let notice = notice.context("the connection is lost")?;
                    if notice.wrote {
                        next_exchange = Instant::now();
                    }
                    self.link.send_modify(|link| link.peers.record(notice, self.view.host.now()));
                }
                Some(job) = jobs.recv() => self.do_job(&bucket, job).await?,
            }
        }
    }

    fn note_exchange(&self, result: Result<(), String>) {
        let had_failed = matches!(self.link.borrow().last_exchange, Some(Err(_)));
        match &result {
            Ok(()) => info!("in step with the cluster {}", self.settings.name),
            Err(_) if had_failed => {}
            Err(why) => warn!("NATS is unavailable; serving from this replica's own state: {why}"),
        }
        self.link.send_modify(|link| link.last_exchange = Some(result));
    }

    /// Takes what is newer in the bucket, and stores what is newer here.
    async fn exchange(&mut self, bucket: &Bucket) -> anyhow::Result<()> {
        self.exchange_sync(bucket).await?;
        self.exchange_worlds(bucket).await?;
        self.announce(bucket).await
    }

    async fn exchange_sync(&mut self, bucket: &Bucket) -> anyhow::Result<MergedSync> {
        // After one write we only read back. Reports may keep coming, and they must not keep us here.
        let mut has_replaced = false;
        for _ in 0..MAX_ATTEMPTS {
            // The clock is read second, so that a step of it is seen before any record dated after that step is used.
            let entry = bucket.read::<SyncRecord>().await?;
            let nats_clock = self.read_nats_clock(bucket).await?;
            let is_serving = self.link.borrow().last_exchange.is_some();
            let exchange =
                Exchange { stored: entry.value, nats_clock, nats_clock_stepped: self.nats_clock.stepped, is_serving };
            let replacement = self.writer.run(move |writer| writer.merge_sync(&exchange)).await?;
            let Some(replacement) = replacement.filter(|_| !has_replaced) else {
                self.nats_clock.stepped = false;
                return Ok(*self.merged_sync.insert(MergedSync { exchange, revision: entry.revision }));
            };
            has_replaced = self.replace(bucket, &replacement, entry.revision).await?;
            if has_replaced {
                self.nats_clock.stepped = false;
            }
        }
        bail!("the bucket keeps refusing our time")
    }

    /// Returns the key's revision, which the writer's worlds then match.
    async fn exchange_worlds(&mut self, bucket: &Bucket) -> anyhow::Result<u64> {
        for _ in 0..MAX_ATTEMPTS {
            let entry = bucket.read::<Worlds>().await?;
            let Some(replacement) = self.writer.run(move |writer| writer.merge_worlds(entry.value)).await? else {
                return Ok(entry.revision);
            };
            self.replace(bucket, &replacement, entry.revision).await?;
        }
        bail!("the bucket keeps refusing our worlds")
    }

    async fn read_nats_clock(&mut self, bucket: &Bucket) -> anyhow::Result<ClockSample> {
        let probe = bucket.probe(self.view.host).await?;
        Ok(self.nats_clock.observe(probe))
    }

    /// Returns false if another replica has written since `revision`.
    async fn replace(&mut self, bucket: &Bucket, record: &impl Record, revision: u64) -> anyhow::Result<bool> {
        let has_replaced = bucket.replace(record, revision).await?;
        self.wrote |= has_replaced;
        Ok(has_replaced)
    }

    async fn announce(&mut self, bucket: &Bucket) -> anyhow::Result<()> {
        let wrote = std::mem::take(&mut self.wrote);
        bucket.announce(&Notice { replica: self.id, wrote, worlds: self.view.setup().config.worlds.clone() }).await
    }

    /// An error is NATS's, and ends the connection.
    async fn do_job(&mut self, bucket: &Bucket, job: Job) -> anyhow::Result<()> {
        let Some(job) = job.start() else { return Ok(()) };
        let answer = match &job.task {
            Task::Commit(submission) => self.commit(bucket, &submission.request, job.deadline).await,
            Task::ShareTime => refuse_after(job.deadline, self.exchange_sync(bucket)).await.map(drop),
        };
        let link_result = match &answer {
            Ok(()) => self.announce(bucket).await,
            Err(Refusal::Unsent(why) | Refusal::Unconfirmed(why)) => Err(anyhow::Error::msg(why.clone())),
            Err(_) => Ok(()),
        };
        self.finish(job, answer);
        link_result
    }

    fn finish(&self, job: Started, answer: Answer) {
        if let Task::Commit(submission) = &job.task {
            self.writer.log.record_command(submission, answer.as_ref().err());
        }
        _ = job.reply.send(answer);
    }

    /// Applies `request` to the bucket's newest state, and starts over whenever another replica writes first.
    async fn commit(&mut self, bucket: &Bucket, request: &Request, deadline: Instant) -> Answer {
        let unconfirmed = |error| Refusal::Unconfirmed(describe(&error));
        loop {
            let sync = refuse_after(deadline, self.catch_up_on_sync(bucket)).await?;
            let worlds_revision = refuse_after(deadline, self.exchange_worlds(bucket)).await?;
            let request = request.clone();
            let proposing = self.writer.run(move |writer| writer.propose(&request, &sync.exchange));
            // The writer may be waiting for the disk.
            let proposal = timeout_at(deadline, proposing).await.map_err(|_| Refusal::TooLate)??;
            match proposal? {
                Proposal::Nothing => return Ok(()),
                Proposal::Sync(record) => {
                    if self.replace(bucket, &record, sync.revision).await.map_err(unconfirmed)? {
                        let exchange = Exchange { stored: Some(record), is_serving: true, ..sync.exchange };
                        return self.writer.run(move |writer| writer.merge_sync(&exchange)).await.map(drop);
                    }
                }
                Proposal::Worlds(worlds) => {
                    if self.replace(bucket, &worlds, worlds_revision).await.map_err(unconfirmed)? {
                        return self.writer.run(move |writer| writer.merge_worlds(Some(worlds))).await.map(drop);
                    }
                }
            }
        }
    }

    /// A command counts from the current time, and news of a step may still be on its way to us.
    async fn catch_up_on_sync(&mut self, bucket: &Bucket) -> anyhow::Result<MergedSync> {
        let revision = bucket.read::<SyncRecord>().await?.revision;
        match self.merged_sync {
            Some(merged) if merged.revision == revision => Ok(merged),
            _ => self.exchange_sync(bucket).await,
        }
    }
}

/// For the reading that comes before a command is sent. If it fails, nothing has changed.
async fn refuse_after<T>(deadline: Instant, reading: impl Future<Output = anyhow::Result<T>>) -> Result<T, Refusal> {
    match timeout_at(deadline, reading).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(Refusal::Unsent(describe(&error))),
        Err(_) => Err(Refusal::TooLate),
    }
}

fn describe(error: &anyhow::Error) -> String {
    printable(&error.to_string())
}
