//! The one writer of the state. Each change takes the same way: it is applied, saved if it must survive a crash,
//! published to the readers, and logged. Commands that wait in the queue together share one save.

use std::collections::BTreeSet;
use std::io;
use std::iter::Peekable;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep};
use tracing::{debug, info, warn};

use super::files::LoadedFiles;
use super::metrics::Metrics;
use super::refusal::Refusal;
use super::snapshot::{Frozen, LONGEST_FREEZE, Snapshot, SnapshotReader};
use crate::clock::{ClockSample, Monotonic, Span};
use crate::format::write_span;
use crate::host::HostClock;
use crate::state::{self, Action, Caller, Displaced, Effect, Outcome, Request, SavedState, Settings, State};
use crate::store::Database;

/// Routine reports reach the disk only when the saved offset is this far out, and at most once per interval.
const SAVE_DRIFT: Span = Span::millis(20);
const SAVE_INTERVAL: Span = Span::seconds(10);
/// An offset that is this far out comes from a step of the wall clock, and is saved at once.
const SAVE_STEP: Span = Span::millis(500);

const TICK: Duration = Duration::from_secs(1);
/// Worlds whose lifetimes end within this time share a write.
const SHORTEST_TICK: Duration = Duration::from_millis(100);
const STALLED_AFTER: Duration = Duration::from_secs(5);
const QUEUE_LENGTH: usize = 256;

/// What a request did, or why it was refused.
pub type Committed = Result<Vec<Effect>, Refusal>;

pub struct Writer {
    pub snapshots: SnapshotReader,
    state: State,
    files: Arc<LoadedFiles>,
    database: Database,
    metrics: Arc<Metrics>,
    /// What the database holds.
    saved: SavedState,
    /// The host offset in the database, or `None` if the last write failed.
    saved_offset: Option<Span>,
    last_save: Monotonic,
    is_stopping: bool,
}

impl Writer {
    pub fn new(
        files: Arc<LoadedFiles>,
        database: Database,
        saved: SavedState,
        host: HostClock,
        metrics: Arc<Metrics>,
    ) -> Self {
        let wall = host.wall();
        let cluster = files.config.cluster_name();
        let boot = host.boot(wall);
        let wall_step = saved.wall_step(wall.time, boot).span();
        let state = State::restore(saved.clone(), cluster, fastrand::u64(..), wall, boot);
        let mut writer = Self {
            snapshots: SnapshotReader::new(host, Snapshot::new(state.clone(), files.clone())),
            saved_offset: Some(state.timebase.host_offset(wall) + wall_step),
            state,
            files: files.clone(),
            database,
            saved,
            metrics,
            last_save: wall.at,
            is_stopping: false,
        };
        writer.install(files);
        // No world may be served whose lifetime ended in the downtime.
        while writer.commit(Action::TendCreatedWorlds).is_ok_and(|effects| !effects.is_empty()) {}
        // After a crash, the database must not say that we shut down, or that it has just been restored.
        if writer.saved.is_final || writer.saved.is_restored {
            writer.save_now();
        }
        writer
    }

    pub fn commit(&mut self, request: impl Into<Request>) -> Committed {
        self.commit_all(&[request.into()]).pop().unwrap_or(Err(Refusal::Dead))
    }

    /// Carries out the requests in order, at one instant and with one save.
    fn commit_all(&mut self, requests: &[Request]) -> Vec<Committed> {
        let wall = self.snapshots.freeze(worlds_to_freeze(requests));
        let mut state = self.state.clone();
        let mut results = Vec::from_iter(requests.iter().map(|request| apply_to(&mut state, request, wall)));
        if results.iter().flatten().flatten().any(Effect::must_be_saved)
            && let Err(why) = self.save(&state, wall)
        {
            // The others take effect all the same. They may be in NATS already.
            state = self.state.clone();
            for (request, result) in requests.iter().zip(&mut results) {
                *result = match request.action.must_be_durable() {
                    true => Err(Refusal::Unsaved(why.clone())),
                    false => apply_to(&mut state, request, wall),
                };
            }
        }

        // If the disk was slow, readers have run on without the change.
        let now = self.snapshots.host.now();
        let was_slow = now - wall.at >= LONGEST_FREEZE;
        let jumps = if was_slow { state::mark_late_changes(&mut state, &self.state, now) } else { Vec::new() };
        self.state = state;
        self.snapshots.publish(Snapshot::new(self.state.clone(), self.files.clone()));
        // Such a jump is published before it is saved, since readers are late already.
        if !jumps.is_empty() {
            self.save_now();
        }
        jumps.iter().for_each(|jump| log_effect(&self.metrics, jump));
        requests.iter().zip(&results).for_each(|(request, committed)| log_request(&self.metrics, request, committed));
        results
    }

    /// Puts newly read files in force. In a cluster the replicator makes the edits that follow.
    pub fn install(&mut self, files: Arc<LoadedFiles>) {
        let cluster = files.config.cluster_name().map(str::to_owned);
        let edit = cluster.is_none().then_some(Action::Edit);
        let settings = Settings {
            worlds: files.config.worlds.clone(),
            tables: files.config.tables.clone(),
            max_created_worlds: files.config.server.max_worlds,
            max_step: files.config.sync.max_step,
            cluster,
        };
        self.files = files;
        self.commit_all(&Vec::from_iter(
            [Action::Configure(Arc::new(settings))].into_iter().chain(edit).map(Into::into),
        ));
    }

    /// Does the work of each second. Returns the time until there is more.
    pub fn tick(&mut self) -> Result<Duration, Refusal> {
        self.commit(Action::FollowHost)?;
        self.commit(Action::TendCreatedWorlds)?;
        let wall = self.snapshots.host.wall();
        let drift = self.saved_offset.map(|saved| (self.state.timebase.host_offset(wall) - saved).abs());
        let is_due = wall.at - self.last_save >= SAVE_INTERVAL;
        if drift.map_or(is_due, |drift| drift > SAVE_STEP || (is_due && drift > SAVE_DRIFT)) {
            self.save_now();
        }
        // In a cluster the replicator does these, since they depend on the other replicas.
        if self.state.settings.cluster.is_none() {
            self.commit(Action::TidyUp)?;
            // An edit waits only while the state cannot be saved.
            if self.saved_offset.is_some() && self.state.has_edits_to_make(wall.at) {
                _ = self.commit(Action::Edit);
            }
        }
        let until_deadline = self.state.until_next_deadline(self.snapshots.host.now());
        Ok(until_deadline.map_or(TICK, |wait| wait.to_duration().clamp(SHORTEST_TICK, TICK)))
    }

    /// Lets a replica serve that has given up waiting for its first exchange with NATS.
    pub fn begin_serving(&mut self) {
        if self.state.is_starting() {
            _ = self.commit(Action::NatsAnswers(false));
        }
    }

    pub fn save_at_shutdown(&mut self) {
        self.is_stopping = true;
        self.save_now();
    }

    fn save_now(&mut self) {
        _ = self.save(&self.state.clone(), self.snapshots.host.wall());
    }

    /// A failure is logged and counted here, and `tick` tries again.
    fn save(&mut self, state: &State, wall: ClockSample) -> Result<(), String> {
        let saved = SavedState { is_final: self.is_stopping, ..state.to_saved(wall, self.snapshots.host.boot(wall)) };
        let written = self.database.write(&saved.changes_since(&self.saved));
        if written.is_ok() {
            self.saved = saved;
        }
        self.metrics.count_state_write(written.is_ok());
        self.saved_offset = written.is_ok().then(|| state.timebase.host_offset(wall));
        self.last_save = wall.at;
        written.inspect_err(|why| warn!(error = why, "the state cannot be saved"))
    }
}

fn apply_to(state: &mut State, request: &Request, wall: ClockSample) -> Committed {
    let effects;
    (*state, effects) = state::apply(state, request, wall)?;
    Ok(effects)
}

fn worlds_to_freeze(requests: &[Request]) -> Frozen {
    let mut worlds = BTreeSet::new();
    for request in requests {
        match &request.action {
            Action::Command(order) => _ = worlds.insert(order.world.clone()),
            // Its changes were made earlier, so they are late whatever the readers do.
            Action::MergeRecords(..) => {}
            // It moves no clock that stays.
            Action::TendCreatedWorlds => {}
            _ => return Frozen::All,
        }
    }
    Frozen::Only(worlds)
}

/// If its caller gives up while it is in the queue, it is never done.
enum Job {
    Command(Request, oneshot::Sender<Committed>),
    Call(Box<dyn FnOnce(&mut Writer) + Send>),
}

/// Does the next job. If that is a command, those that follow it are committed with it.
fn do_next_job(writer: &mut Writer, jobs: &mut Peekable<impl Iterator<Item = Job>>) {
    if let Some(Job::Call(call)) = jobs.next_if(|job| matches!(job, Job::Call(_))) {
        return call(writer);
    }
    let (mut requests, mut replies) = (Vec::new(), Vec::new());
    while let Some(Job::Command(request, reply)) = jobs.next_if(|job| matches!(job, Job::Command(..))) {
        if !reply.is_closed() {
            requests.push(request);
            replies.push(reply);
        }
    }
    replies.into_iter().zip(writer.commit_all(&requests)).for_each(|(reply, result)| _ = reply.send(result));
}

/// The queue that leads to the writer. The writer has a thread of its own, because it waits for the disk.
#[derive(Clone)]
pub struct WriterHandle {
    jobs: mpsc::Sender<Job>,
    last_job_done: watch::Receiver<Instant>,
}

impl WriterHandle {
    pub fn spawn(mut writer: Writer) -> io::Result<Self> {
        let (jobs, mut queue) = mpsc::channel(QUEUE_LENGTH);
        let (progress, last_job_done) = watch::channel(Instant::now());
        std::thread::Builder::new().name("writer".into()).spawn(move || {
            let mut waiting = Vec::new();
            while queue.blocking_recv_many(&mut waiting, QUEUE_LENGTH) > 0 {
                let mut jobs = waiting.drain(..).peekable();
                while jobs.peek().is_some() {
                    do_next_job(&mut writer, &mut jobs);
                    progress.send_replace(Instant::now());
                }
            }
        })?;
        let handle = Self { jobs, last_job_done };
        tokio::spawn(handle.clone().tick_every_second());
        Ok(handle)
    }

    pub async fn commit(&self, request: impl Into<Request>) -> Committed {
        let request = request.into();
        if !matches!(request.action, Action::Command(_)) {
            return self.run(|writer| writer.commit(request)).await?;
        }
        let (reply, result) = oneshot::channel();
        self.jobs.send(Job::Command(request, reply)).await.map_err(|_| Refusal::Dead)?;
        result.await.map_err(|_| Refusal::Dead)?
    }

    /// Runs `job` in its turn. Once begun it runs to its end. If the caller gives up before that, it never runs.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Writer) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let (reply, result) = oneshot::channel();
        let job = move |writer: &mut Writer| {
            if !reply.is_closed() {
                _ = reply.send(job(writer));
            }
        };
        self.jobs.send(Job::Call(Box::new(job))).await.map_err(|_| Refusal::Dead)?;
        result.await.map_err(|_| Refusal::Dead)
    }

    /// The ticks keep the queue moving, so a queue that stands still means a stalled writer.
    pub fn is_alive(&self) -> bool {
        !self.jobs.is_closed() && self.last_job_done.borrow().elapsed() < STALLED_AFTER
    }

    async fn tick_every_second(self) -> Result<(), Refusal> {
        loop {
            sleep(self.run(Writer::tick).await??).await;
        }
    }
}

fn log_effect(metrics: &Metrics, effect: &Effect) {
    match effect {
        Effect::Stepped(step) => info!(seconds = step.ratio_to(Span::SECOND), "server time stepped"),
        Effect::BiasChanged(bias) => info!(minutes = bias.minutes(), "the reported bias changed"),
        Effect::Edited { world, description: edit, moved, has_lost_its_time: false } => {
            info!(world, edit, moved = write_span(*moved), "config edit applied");
        }
        Effect::Edited { world, description: edit, moved, has_lost_its_time: true } => {
            let undo = "put the old settings back within 30 days";
            warn!(
                world,
                edit,
                moved = write_span(*moved),
                undo,
                "config edit applied, and the world shows its bare formula"
            );
        }
        Effect::Displaced(Displaced { world, entry, .. }) => {
            metrics.displaced_commands.inc();
            let (command, caller, request_id) =
                (&entry.command, &entry.attribution.caller, &entry.attribution.request_id);
            warn!(world = &**world, command, caller, request_id, "an acknowledged command is displaced");
        }
        Effect::Ended { world, why } => info!(world = &**world, why, "a created world has ended"),
        Effect::OwnJump(world) => info!(world, "a change was taken late, so this daemon shows a jump"),
        _ => {}
    }
}

/// Logs and counts a request and its effects.
///
/// A handler is dropped when its caller hangs up. So this is done by whoever carries the request out.
pub fn log_request(metrics: &Metrics, Request { caller, action }: &Request, committed: &Committed) {
    committed.iter().flatten().for_each(|effect| log_effect(metrics, effect));
    let (command, world, request_id, reason) = match (action, committed) {
        (Action::Report(report), Ok(effects)) => return log_report(metrics, caller, report.force, effects),
        (Action::Report(_), Err(refusal)) => return log_refused_report(metrics, caller, &refusal.to_string()),
        (Action::ResetSync, _) => ("reset the sync".to_owned(), None, None, None),
        (Action::Command(order), _) => {
            let [request_id, reason] =
                [&order.request_id, &order.reason].map(|text| (!text.is_empty()).then_some(text));
            // A client chooses the world's name, so it is cut short.
            (order.command.to_string(), Some(format!("{:.80}", order.world)), request_id, reason)
        }
        _ => return,
    };
    let caller = caller.to_string();
    metrics.count_command(committed.is_ok());
    match committed.as_deref().map_err(Refusal::to_string) {
        Ok(effects) if effects.contains(&Effect::Repeated) => {
            info!(caller, world, command, request_id, "command repeated, to no effect")
        }
        Ok(_) => info!(caller, world, command, request_id, reason, "command carried out"),
        Err(error) => warn!(caller, world, command, request_id, reason, error, "command refused"),
    }
}

fn log_report(metrics: &Metrics, caller: &Caller, force: bool, effects: &[Effect]) {
    let caller = caller.to_string();
    let outcome = if effects.iter().any(Effect::is_step) {
        info!(caller, force, "report applied at once");
        Outcome::Stepped
    } else if effects.iter().any(|effect| matches!(effect, Effect::Reported { outcome: Outcome::Held, .. })) {
        info!(caller, "report held, because it may only be late");
        Outcome::Held
    } else {
        debug!(caller, "report adjusted");
        Outcome::Adjusted
    };
    metrics.count_report(Some(outcome));
}

pub fn log_refused_report(metrics: &Metrics, caller: &Caller, error: &str) {
    metrics.count_report(None);
    warn!(caller = caller.to_string(), error, "report refused");
}
