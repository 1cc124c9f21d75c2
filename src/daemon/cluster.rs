//! The replicator: a task that keeps the writer and the cluster's bucket in step, and carries commands through it.
//!
//! Only this task waits for NATS, so reports and subscribers never do.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio::time::{Instant, sleep_until, timeout, timeout_at};
use tracing::{info, warn};

use super::metrics::Metrics;
use super::refusal::Refusal;
use super::snapshot::SnapshotReader;
use super::writer::{Committed, Writer, WriterHandle, log_request};
use crate::clock::{ClockSample, Monotonic};
use crate::config;
use crate::diagnostics::Diagnostics;
use crate::proto::ClusterStatus;
use crate::state::{
    self, Action, Effect, Instruction, Notice, Order, Peers, Proposal, Records, Rejection, Request, Settings,
    SettingsDigest, SyncReading, SyncRecord,
};
use crate::store::{Bucket, MAX_ATTEMPTS, NatsClock, StoredRecords};
use crate::text::printable;

const EXCHANGE_INTERVAL: Duration = Duration::from_secs(1);
const RECONNECT_DELAY: Duration = Duration::from_millis(500);
/// A replica that has not caught up by then starts from its own state.
const CATCH_UP_WITHIN: Duration = Duration::from_secs(3);
/// A report that steps the clock is answered after this long, whether NATS has it or not.
const SHARE_WITHIN: Duration = Duration::from_millis(500);
/// A new world is confirmed after this long, whether the other replicas have it or not.
const SPREAD_WITHIN: Duration = Duration::from_millis(500);
/// A job is begun within this time of its arrival, or never.
const START_WITHIN: Duration = Duration::from_millis(1_800);
/// An edit has no caller who waits, and may be of very many worlds.
const EDIT_WITHIN: Duration = Duration::from_secs(60);
const QUEUE_LENGTH: usize = 1_024;
/// The first reading of NATS's clock is applied at once, so it is the best of this many probes.
const FIRST_PROBES: usize = 4;

/// This daemon's place in its cluster. The daemon and the replicator share it.
pub struct Replica {
    settings: config::Cluster,
    writer: WriterHandle,
    snapshots: SnapshotReader,
    metrics: Arc<Metrics>,
    jobs: mpsc::Sender<QueuedJob>,
    exchange_wanted: Notify,
    link: watch::Sender<Link>,
}

/// How this replica stands with NATS and with the other replicas.
#[derive(Default)]
struct Link {
    /// `None` until the first exchange has ended.
    last_exchange: Option<Result<(), String>>,
    peers: Peers,
    /// Our own settings, as of the last notice.
    digest: SettingsDigest,
    /// The revision of the last world that we created.
    creation_revision: u64,
}

enum Job {
    /// Stores the result of a request in the bucket.
    Commit(Box<Request>),
    /// Stores our server time in the bucket, if it is newer.
    ShareTime,
}

/// A caller that gives up on a job while it is in the queue can count on it never being done.
struct QueuedJob {
    job: Job,
    /// Nothing may be sent to NATS after this.
    deadline: Instant,
    /// The replicator begins by sending the channel for its answer here. That fails if the caller has given up.
    on_start: oneshot::Sender<oneshot::Receiver<Committed>>,
}

impl Replica {
    /// Starts the replicator. Returns once this replica has caught up, or has found NATS away.
    pub async fn join(
        settings: config::Cluster,
        writer: WriterHandle,
        snapshots: SnapshotReader,
        metrics: Arc<Metrics>,
    ) -> Arc<Self> {
        let (jobs, queue) = mpsc::channel(QUEUE_LENGTH);
        let (link, mut link_changes) = watch::channel(Link::default());
        let exchange_wanted = Notify::new();
        let replica = Arc::new(Self { settings, writer, snapshots, metrics, jobs, exchange_wanted, link });
        tokio::spawn(replica.clone().replicate(queue));
        if timeout(CATCH_UP_WITHIN, link_changes.wait_for(|link| link.last_exchange.is_some())).await.is_err() {
            _ = replica.writer.run(Writer::begin_serving).await;
        }
        replica
    }

    /// Carries out a caller's request by way of the bucket.
    pub async fn commit(&self, request: Request) -> Committed {
        let is_a_creation = created_by(&request).is_some();
        let refusal = match state::apply(&self.snapshots.now().snapshot.state, &request, self.snapshots.host.wall()) {
            // What the config alone refuses needs no NATS. But another replica may just have created an unknown world.
            Err(rejection @ Rejection::Frozen(_)) => rejection.into(),
            _ => match self.enqueue(Job::Commit(request.clone().into())).await {
                Some(Ok(effects)) if is_a_creation => {
                    self.wait_for_peers().await;
                    return Ok(effects);
                }
                Some(committed) => return committed,
                None => Refusal::TooLate,
            },
        };
        let refused = Err(refusal);
        log_request(&self.metrics, &request, &refused);
        refused
    }

    /// Players join a new world at once, through any replica, and must not be told that there is none.
    async fn wait_for_peers(&self) {
        let mut link = self.link.subscribe();
        let revision = link.borrow().creation_revision;
        _ = timeout(SPREAD_WITHIN, link.wait_for(|link| link.peers.have_merged(revision, self.now()))).await;
    }

    /// Makes the edits that a new config calls for. If NATS is away, they wait for an exchange.
    pub async fn make_edits(&self) {
        if self.has_edits_to_make() && self.is_connected() {
            self.enqueue(Job::Commit(Box::new(Action::Edit.into()))).await;
        }
    }

    fn has_edits_to_make(&self) -> bool {
        self.snapshots.now().snapshot.state.has_edits_to_make(self.now())
    }

    /// Passes on what a report did. After a step this waits a little for NATS, so that a command which follows on
    /// another replica starts from the new time.
    pub async fn share_time(&self, effects: &[Effect]) {
        self.exchange_wanted.notify_one();
        if effects.iter().any(Effect::is_step) && self.is_connected() {
            _ = timeout(SHARE_WITHIN, self.enqueue(Job::ShareTime)).await;
        }
    }

    pub fn status(&self, diagnostics: &mut Diagnostics) -> ClusterStatus {
        let (connected, now) = (self.is_connected(), self.now());
        let Link { last_exchange, peers, digest, .. } = &*self.link.borrow();
        if let Some(Err(why)) = last_exchange {
            diagnostics.warn(format_args!("NATS is unavailable, so commands fail: {why}"));
        }
        let worlds = peers.worlds_that_differ(digest, now);
        if worlds.is_none() {
            diagnostics.warn("the worlds' settings differ between replicas");
        }
        for world in worlds.into_iter().flatten() {
            diagnostics.warn(format_args!("world {world}: its settings differ between replicas"));
        }
        let replicas = peers.count(now).try_into().unwrap_or(i32::MAX);
        ClusterStatus { name: self.settings.name.clone(), connected, replicas }
    }

    /// Returns `None` if the job was not begun in time. Once it is begun, this waits for its end with no limit.
    async fn enqueue(&self, job: Job) -> Option<Committed> {
        let deadline = Instant::now() + START_WITHIN;
        let (on_start, started) = oneshot::channel();
        let wait_for_start = async {
            self.jobs.send(QueuedJob { job, deadline, on_start }).await.ok()?;
            started.await.ok()
        };
        let answer = timeout_at(deadline, wait_for_start).await.ok()??;
        Some(answer.await.unwrap_or(Err(Refusal::Dead)))
    }

    async fn replicate(self: Arc<Self>, mut queue: mpsc::Receiver<QueuedJob>) {
        // It outlasts each connection, so that a step of that clock during an outage is seen.
        let mut nats_clock = NatsClock::default();
        loop {
            let Err(error) = Session::run(&self, &mut nats_clock, &mut queue).await;
            let why = describe(&error);
            self.note_exchange(Err(why.clone())).await;
            let reconnect_at = Instant::now() + RECONNECT_DELAY;
            while let Ok(Some(QueuedJob { job, on_start, .. })) = timeout_at(reconnect_at, queue.recv()).await {
                if let Some(reply) = start(on_start) {
                    self.finish(&job, reply, Err(Refusal::Unsent(why.clone())));
                }
            }
            sleep_until(reconnect_at).await;
        }
    }

    fn finish(&self, job: &Job, reply: oneshot::Sender<Committed>, committed: Committed) {
        if let Job::Commit(request) = job {
            log_request(&self.metrics, request, &committed);
        }
        _ = reply.send(committed);
    }

    async fn note_exchange(&self, result: Result<(), String>) {
        let cluster = &self.settings.name;
        let had_failed = matches!(self.link.borrow().last_exchange, Some(Err(_)));
        match &result {
            Ok(()) => info!(cluster, "in step with the cluster"),
            Err(_) if had_failed => {}
            Err(why) => warn!(cluster, error = why, "NATS is unavailable; serving from this replica's own state"),
        }
        _ = self.writer.commit(Action::NatsAnswers(result.is_ok())).await;
        self.link.send_modify(|link| link.last_exchange = Some(result));
    }

    fn is_connected(&self) -> bool {
        self.link.borrow().last_exchange == Some(Ok(()))
    }

    fn settings_differ(&self) -> bool {
        let link = self.link.borrow();
        link.peers.differ_from(&link.digest, self.now())
    }

    fn now(&self) -> Monotonic {
        self.snapshots.host.now()
    }
}

/// The world that a request is to create.
fn created_by(request: &Request) -> Option<&str> {
    match &request.action {
        Action::Command(Order { world, command: Instruction::Create(_), .. }) => Some(world),
        _ => None,
    }
}

/// Takes a job from the queue. Returns the channel for its answer, or `None` if its caller has given up.
fn start(on_start: oneshot::Sender<oneshot::Receiver<Committed>>) -> Option<oneshot::Sender<Committed>> {
    let (reply, answer) = oneshot::channel();
    on_start.send(answer).ok().map(|()| reply)
}

/// The work on one connection to NATS. Any error of NATS's ends it.
struct Session<'a> {
    replica: &'a Replica,
    nats_clock: &'a mut NatsClock,
    bucket: Bucket,
    opened_at: Monotonic,
    /// The bucket's server time as the writer last merged it, and the revision of its key.
    merged_sync: Option<(SyncReading, u64)>,
    stored: StoredRecords,
    /// The settings whose digest the link has.
    digested: Option<Arc<Settings>>,
    /// Whether we have stored anything that the next notice should announce.
    wrote: bool,
    /// False once NATS has failed a purge, as it does if we lack the permission.
    may_purge: bool,
}

impl<'a> Session<'a> {
    async fn run(
        replica: &'a Replica,
        nats_clock: &'a mut NatsClock,
        queue: &mut mpsc::Receiver<QueuedJob>,
    ) -> anyhow::Result<Infallible> {
        let mut session = Self {
            replica,
            nats_clock,
            bucket: Bucket::open(&replica.settings).await?,
            opened_at: replica.now(),
            merged_sync: None,
            stored: StoredRecords::default(),
            digested: None,
            wrote: false,
            may_purge: true,
        };
        // The exchange below probes the clock too, so one fewer is needed here.
        for _ in 1..FIRST_PROBES {
            session.read_nats_clock().await?;
        }
        session.exchange().await?;
        replica.note_exchange(Ok(())).await;

        let mut next_exchange = Instant::now() + EXCHANGE_INTERVAL;
        loop {
            tokio::select! {
                () = sleep_until(next_exchange) => {
                    session.exchange().await?;
                    next_exchange = Instant::now() + EXCHANGE_INTERVAL;
                }
                () = replica.exchange_wanted.notified() => next_exchange = Instant::now(),
                notice = session.bucket.next_notice() => {
                    let notice = notice.context("the connection is lost")?;
                    if notice.wrote {
                        next_exchange = Instant::now();
                    }
                    replica.link.send_modify(|link| link.peers.record(notice, replica.now()));
                }
                Some(queued) = queue.recv() => session.do_job(queued).await?,
            }
        }
    }

    /// Takes what is newer in the bucket, and stores what is newer here.
    async fn exchange(&mut self) -> anyhow::Result<()> {
        let (reading, _) = self.exchange_sync().await?;
        self.exchange_records(reading.nats_clock).await?;
        self.digest_settings();
        self.make_edits().await?;
        self.announce().await?;
        self.tidy_up().await
    }

    async fn make_edits(&mut self) -> anyhow::Result<()> {
        let replica = self.replica;
        if replica.snapshots.now().snapshot.state.unmade_edits(replica.now()).next().is_none() {
            return Ok(());
        }
        let differing = {
            let link = replica.link.borrow();
            link.peers.worlds_that_differ(&link.digest, replica.now()).filter(|_| self.has_heard_all())
        };
        replica.writer.commit(Action::Disagree(differing)).await?;
        if replica.has_edits_to_make() {
            let request = Action::Edit.into();
            let committed = self.commit(&request, Instant::now() + EDIT_WITHIN).await;
            log_request(&replica.metrics, &request, &committed);
            committed?;
        }
        Ok(())
    }

    fn has_heard_all(&self) -> bool {
        self.replica.now() - self.opened_at >= Peers::TIMEOUT
    }

    async fn do_job(&mut self, QueuedJob { job, deadline, on_start }: QueuedJob) -> anyhow::Result<()> {
        let Some(reply) = start(on_start) else { return Ok(()) };
        let committed = match &job {
            Job::Commit(request) => self.commit(request, deadline).await,
            Job::ShareTime => before_sending(deadline, self.exchange_sync()).await.map(|_| Vec::new()),
        };
        let connection = match &committed {
            Ok(_) => self.announce().await,
            Err(Refusal::Unsent(why) | Refusal::Unconfirmed(why)) => Err(anyhow::Error::msg(why.clone())),
            Err(_) => Ok(()),
        };
        self.replica.finish(&job, reply, committed);
        connection
    }

    /// Stores what `request` makes of the bucket's newest state, and starts over if another replica writes first.
    /// The writer then merges the result, as the writer of every other replica does.
    async fn commit(&mut self, request: &Request, deadline: Instant) -> Committed {
        let unconfirmed = |error| Refusal::Unconfirmed(describe(&error));
        loop {
            let (reading, revision) = before_sending(deadline, self.catch_up()).await?;
            let snapshots = &self.replica.snapshots;
            let snapshot = snapshots.now().snapshot;
            let (proposal, effects) = state::propose(&snapshot.state, request, &reading, snapshots.host.wall())?;
            let merge = match proposal {
                Proposal::Sync(record) => {
                    let is_stored = self.store_sync(&record, revision).await.map_err(unconfirmed)?;
                    is_stored.then_some(Action::MergeSync(SyncReading { stored: Some(*record), ..reading }.into()))
                }
                Proposal::Records(records) => {
                    let is_stored = self.store_records(records).await.map_err(unconfirmed)?;
                    is_stored.then(|| Action::MergeRecords(self.stored.records.clone(), reading.nats_clock))
                }
            };
            if let Some(merge) = merge {
                if let Some(world) = created_by(request) {
                    self.replica.link.send_modify(|link| link.creation_revision = self.stored.revision_of(world));
                }
                return self.replica.writer.commit(merge).await.map(|_| effects);
            }
        }
    }

    /// A command counts from the current time and state, and news of either may still be on its way to us.
    async fn catch_up(&mut self) -> anyhow::Result<(SyncReading, u64)> {
        let revision = self.bucket.read_sync().await?.revision;
        let sync = match self.merged_sync.clone() {
            Some(merged) if merged.1 == revision => merged,
            _ => self.exchange_sync().await?,
        };
        self.exchange_records(sync.0.nats_clock).await?;
        Ok(sync)
    }

    async fn exchange_sync(&mut self) -> anyhow::Result<(SyncReading, u64)> {
        // After one write we only read back. Reports may keep coming, and they must not keep us here.
        let mut has_stored = false;
        for _ in 0..MAX_ATTEMPTS {
            // The clock is read second, so that a step of it is seen before any record dated after that step is used.
            let key = self.bucket.read_sync().await?;
            let nats_clock = self.read_nats_clock().await?;
            let reading = SyncReading { stored: key.value, nats_clock, nats_clock_stepped: self.nats_clock.stepped };
            let effects = self.replica.writer.commit(Action::MergeSync(reading.clone().into())).await?;
            let ours = effects.into_iter().find_map(|effect| match effect {
                Effect::ShareSync(ours) if !has_stored => Some(ours),
                _ => None,
            });
            let Some(ours) = ours else {
                self.nats_clock.stepped = false;
                return Ok(self.merged_sync.insert((reading, key.revision)).clone());
            };
            has_stored = self.store_sync(&ours, key.revision).await?;
            if has_stored {
                self.nats_clock.stepped = false;
            }
        }
        bail!("the bucket keeps refusing our time")
    }

    async fn exchange_records(&mut self, nats_clock: ClockSample) -> anyhow::Result<()> {
        for _ in 0..MAX_ATTEMPTS {
            let before = self.replica.snapshots.now();
            self.stored.refresh(&self.bucket, before.server_time()).await?;
            if self.stored.purged_until.is_some_and(|time| before.snapshot.state.may_have_missed_ends_until(time)) {
                self.replica.writer.commit(Action::DropPurgedWorlds(self.stored.records.clone())).await?;
            }
            let effects =
                self.replica.writer.commit(Action::MergeRecords(self.stored.records.clone(), nats_clock)).await?;
            let ours = effects.into_iter().find_map(|effect| match effect {
                Effect::ShareRecords(ours) => Some(ours),
                _ => None,
            });
            let Some(ours) = ours else { return Ok(()) };
            if self.store_records(ours).await? {
                self.replica.writer.commit(Action::MergeRecords(self.stored.records.clone(), nats_clock)).await?;
                return Ok(());
            }
        }
        bail!("the bucket keeps refusing our worlds")
    }

    /// Returns false if another replica has written since `revision`.
    async fn store_sync(&mut self, record: &SyncRecord, revision: u64) -> anyhow::Result<bool> {
        let is_stored = self.bucket.replace_sync(record, revision).await?;
        self.wrote |= is_stored;
        Ok(is_stored)
    }

    /// Returns false if another replica has written any of them first.
    async fn store_records(&mut self, records: Records) -> anyhow::Result<bool> {
        self.wrote |= !records.is_empty();
        self.stored.replace(&self.bucket, records).await
    }

    async fn read_nats_clock(&mut self) -> anyhow::Result<ClockSample> {
        Ok(self.nats_clock.observe(self.bucket.probe(self.replica.snapshots.host).await?))
    }

    /// Brings the link's digest of our own settings up to date.
    fn digest_settings(&mut self) {
        let (link, state) = (&self.replica.link, &self.replica.snapshots.now().snapshot.state);
        if !self.digested.as_ref().is_some_and(|digested| Arc::ptr_eq(digested, &state.settings)) {
            let digest = SettingsDigest::of(&state.settings.worlds);
            link.send_modify(|link| link.digest = digest);
            self.digested = Some(state.settings.clone());
        }
    }

    async fn announce(&mut self) -> anyhow::Result<()> {
        self.digest_settings();
        let (link, state) = (&self.replica.link, &self.replica.snapshots.now().snapshot.state);
        let settings = match self.replica.settings_differ() {
            true => link.borrow().digest.clone(),
            false => SettingsDigest { of_all: link.borrow().digest.of_all, by_world: None },
        };
        let (wrote, merged_revision) = (std::mem::take(&mut self.wrote), self.stored.read_revision());
        self.bucket.announce(Notice { replica: state.replica_id, wrote, merged_revision, settings }).await
    }

    /// A world counts as removed only while no replica has it.
    async fn tidy_up(&mut self) -> anyhow::Result<()> {
        if !self.has_heard_all() {
            return Ok(());
        }
        if self.replica.settings_differ() {
            self.replica.writer.commit(Action::KeepRemovedWorlds).await?;
            return Ok(());
        }
        self.replica.writer.commit(Action::TidyUp).await?;
        let snapshot = self.replica.snapshots.now().snapshot;
        if self.may_purge
            && let Err(error) = self.stored.purge(&self.bucket, snapshot.state.unneeded.iter()).await
        {
            warn!(error = describe(&error), "the keys of removed worlds stay in the bucket");
            self.may_purge = false;
        }
        Ok(())
    }
}

/// Limits the reading that comes before a request is sent. If that fails, nothing has changed.
async fn before_sending<T>(deadline: Instant, reading: impl Future<Output = anyhow::Result<T>>) -> Result<T, Refusal> {
    let result = timeout_at(deadline, reading).await.map_err(|_| Refusal::TooLate)?;
    result.map_err(|error| Refusal::Unsent(describe(&error)))
}

fn describe(error: &anyhow::Error) -> String {
    printable(&error.to_string())
}
