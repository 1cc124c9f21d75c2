//! The task that keeps the writer and the bucket in step, and that carries commands through NATS.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio::time::{Instant, sleep_until, timeout_at};
use tracing::{info, warn};

use super::bucket::{Bucket, Entry, Record};
use super::nats_clock::NatsClock;
use super::{Order, Request, Standing};
use crate::clock::{ClockSample, Command};
use crate::config;
use crate::daemon::{Refusal, View, writer};
use crate::state::{Notice, SyncRecord, Worlds};
use crate::text::printable;

const BETWEEN_EXCHANGES: Duration = Duration::from_secs(1);
/// A first reading of NATS's clock is the best of this many, because it is applied at once.
const FIRST_PROBES: usize = 4;
/// An exchange that loses this many races in a row is not racing.
const MOST_TRIES: usize = 16;

pub struct Replicator {
    id: u64,
    settings: config::Cluster,
    writer: writer::Handle,
    view: View,
    standing: watch::Sender<Standing>,
    nats_clock: NatsClock,
    /// Of the stored time that the writer last met.
    sync_revision: u64,
}

impl Replicator {
    pub fn new(
        settings: config::Cluster,
        writer: writer::Handle,
        view: View,
        standing: watch::Sender<Standing>,
    ) -> Self {
        Self {
            id: fastrand::u64(..),
            settings,
            writer,
            view,
            standing,
            nats_clock: NatsClock::default(),
            sync_revision: 0,
        }
    }

    pub async fn run(mut self, mut requests: mpsc::Receiver<Request>, wake: Arc<Notify>) {
        loop {
            let Err(error) = self.stay_connected(&mut requests, &wake).await;
            let why = printable(&error.to_string());
            self.note_link(Err(why.clone()));
            let retry = Instant::now() + BETWEEN_EXCHANGES / 2;
            while let Ok(Some(request)) = timeout_at(retry, requests.recv()).await {
                if let Some(answer) = take_up(request.taken) {
                    _ = answer.send(Err(Refusal::Unsent(why.clone())));
                }
            }
            sleep_until(retry).await;
        }
    }

    async fn stay_connected(
        &mut self,
        requests: &mut mpsc::Receiver<Request>,
        wake: &Notify,
    ) -> anyhow::Result<std::convert::Infallible> {
        let mut bucket = Bucket::open(&self.settings).await?;
        for _ in 1..FIRST_PROBES {
            self.read_nats_clock(&bucket).await?;
        }
        self.exchange(&bucket).await?;
        self.note_link(Ok(()));
        let mut due = Instant::now() + BETWEEN_EXCHANGES;
        loop {
            tokio::select! {
                () = sleep_until(due) => {
                    self.exchange(&bucket).await?;
                    due = Instant::now() + BETWEEN_EXCHANGES;
                }
                () = wake.notified() => due = Instant::now(),
                notice = bucket.next_notice() => {
                    let notice = notice.ok_or_else(|| anyhow::anyhow!("the connection is lost"))?;
                    if notice.wrote {
                        wake.notify_one();
                    }
                    self.standing.send_modify(|standing| standing.peers.hear(notice, self.view.host.now()));
                }
                Some(request) = requests.recv() => self.serve(&bucket, request).await?,
            }
        }
    }

    fn note_link(&self, link: Result<(), String>) {
        match (&self.standing.borrow().link, &link) {
            (_, Ok(())) => info!("in step with the cluster {}", self.settings.name),
            (Some(Err(_)), Err(_)) => {}
            (_, Err(why)) => warn!("NATS is unavailable; serving from this replica's own state: {why}"),
        }
        self.standing.send_modify(|standing| standing.link = Some(link));
    }

    /// Takes what is newer in the bucket, and stores what is newer here.
    async fn exchange(&mut self, bucket: &Bucket) -> anyhow::Result<()> {
        let (_, _, wrote_sync) = self.exchange_sync(bucket).await?;
        let (_, wrote_worlds) = self.exchange_worlds(bucket).await?;
        self.announce(bucket, wrote_sync || wrote_worlds).await
    }

    /// Returns what the bucket then holds, NATS's clock, and whether we wrote.
    async fn exchange_sync(&mut self, bucket: &Bucket) -> anyhow::Result<(Entry<SyncRecord>, ClockSample, bool)> {
        let mut wrote = false;
        for _ in 0..MOST_TRIES {
            // In this order, a step of NATS's clock is seen before any record that is dated after it is used.
            let stored = bucket.read::<SyncRecord>().await?;
            let nats_clock = self.read_nats_clock(bucket).await?;
            let (theirs, stepped, watched) =
                (stored.value, self.nats_clock.stepped, self.standing.borrow().link.is_some());
            let ours = self.writer.run(move |writer| writer.merge_sync(theirs, nats_clock, stepped, watched)).await?;
            let Some(ours) = ours.filter(|_| !wrote) else {
                (self.nats_clock.stepped, self.sync_revision) = (false, stored.revision);
                return Ok((stored, nats_clock, wrote));
            };
            wrote = bucket.replace(&ours, stored.revision).await?;
            self.nats_clock.stepped &= !wrote;
        }
        anyhow::bail!("the bucket keeps refusing our time")
    }

    /// Returns the key's revision, which the writer then matches, and whether we wrote.
    async fn exchange_worlds(&self, bucket: &Bucket) -> anyhow::Result<(u64, bool)> {
        let mut wrote = false;
        for _ in 0..MOST_TRIES {
            let Entry { value, revision } = bucket.read::<Worlds>().await?;
            match self.writer.run(move |writer| writer.merge_worlds(value)).await? {
                Some(ours) => wrote |= bucket.replace(&ours, revision).await?,
                None => return Ok((revision, wrote)),
            }
        }
        anyhow::bail!("the bucket keeps refusing our worlds")
    }

    async fn read_nats_clock(&mut self, bucket: &Bucket) -> anyhow::Result<ClockSample> {
        Ok(self.nats_clock.observe(bucket.probe(self.view.host).await?))
    }

    async fn announce(&self, bucket: &Bucket, wrote: bool) -> anyhow::Result<()> {
        bucket.announce(&Notice { replica: self.id, wrote, worlds: self.view.setup().config.worlds.clone() }).await
    }

    /// Answers the request. An error is NATS's, and ends the connection.
    async fn serve(&mut self, bucket: &Bucket, Request { order, deadline, taken }: Request) -> anyhow::Result<()> {
        let Some(answer) = take_up(taken) else { return Ok(()) };
        let result = match order {
            Order::Command { world, command } => self.command(bucket, &world, command, deadline).await,
            Order::ResetSync => self.reset_sync(bucket, deadline).await,
            Order::Share => before(deadline, self.exchange_sync(bucket)).await.map(drop),
        };
        let outcome = match &result {
            Ok(()) => self.announce(bucket, true).await,
            Err(Refusal::Unsent(why) | Refusal::Unconfirmed(why)) => Err(anyhow::anyhow!("{why}")),
            Err(_) => Ok(()),
        };
        _ = answer.send(result);
        outcome
    }

    async fn command(
        &mut self,
        bucket: &Bucket,
        world: &str,
        command: Command,
        deadline: Instant,
    ) -> Result<(), Refusal> {
        // A command counts from the current time, and news of a step may still be on its way to us.
        if before(deadline, bucket.read::<SyncRecord>()).await?.revision != self.sync_revision {
            before(deadline, self.exchange_sync(bucket)).await?;
        }
        loop {
            let (revision, _) = before(deadline, self.exchange_worlds(bucket)).await?;
            let moment = self.view.now();
            let Some(mut worlds) = moment.snapshot.after_command(world, command, moment.at)? else { return Ok(()) };
            let microseconds = self.nats_clock.time_at(moment.at).and_then(|time| u64::try_from(time.0 / 1_000).ok());
            worlds.serial = worlds.serial.max(microseconds.unwrap_or_default());
            if commit(bucket, &worlds, revision).await? {
                return self.writer.run(move |writer| drop(writer.merge_worlds(Some(worlds)))).await;
            }
        }
    }

    async fn reset_sync(&mut self, bucket: &Bucket, deadline: Instant) -> Result<(), Refusal> {
        loop {
            let (Entry { value, revision }, nats_clock, _) = before(deadline, self.exchange_sync(bucket)).await?;
            let reset = self.writer.run(move |writer| writer.propose_sync_reset(value.as_ref(), nats_clock)).await?;
            if commit(bucket, &reset, revision).await? {
                return self
                    .writer
                    .run(move |writer| _ = writer.merge_sync(Some(reset), nats_clock, false, true))
                    .await;
            }
        }
    }
}

/// `None` if the caller has given up, and so must be able to count on nothing happening.
fn take_up<T>(taken: oneshot::Sender<oneshot::Receiver<T>>) -> Option<oneshot::Sender<T>> {
    let (answer, receiver) = oneshot::channel();
    taken.send(receiver).ok().map(|()| answer)
}

/// For the reading that comes before a command is sent.
async fn before<T>(deadline: Instant, reading: impl Future<Output = anyhow::Result<T>>) -> Result<T, Refusal> {
    match timeout_at(deadline, reading).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(Refusal::Unsent(printable(&error.to_string()))),
        Err(_) => Err(Refusal::TooLate),
    }
}

async fn commit(bucket: &Bucket, value: &impl Record, revision: u64) -> Result<bool, Refusal> {
    bucket.replace(value, revision).await.map_err(|error| Refusal::Unconfirmed(printable(&error.to_string())))
}
