//! The one writer of the state. Each change takes the same way: it is applied, saved if it must survive a crash,
//! published to the readers, and logged.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep};
use tracing::{debug, info, warn};

use super::files::LoadedFiles;
use super::metrics::Metrics;
use super::refusal::Refusal;
use super::snapshot::{Snapshot, SnapshotReader};
use crate::clock::{ClockSample, Monotonic, Span};
use crate::host::HostClock;
use crate::state::{self, Action, Caller, Effect, Outcome, Request, SavedState, Settings, State};
use crate::store::Database;

/// Routine reports reach the disk only when the saved offset is this far out, and at most once per interval.
const SAVE_DRIFT: Span = Span::millis(20);
const SAVE_INTERVAL: Span = Span::seconds(10);
/// An offset that is this far out comes from a step of the wall clock, and is saved at once.
const SAVE_STEP: Span = Span::millis(500);

const TICK: Duration = Duration::from_secs(1);
const STALLED_AFTER: Duration = Duration::from_secs(5);
const QUEUE_LENGTH: usize = 256;

/// What a request did, or why it was refused.
pub type Committed = Result<Vec<Effect>, Refusal>;

pub struct Writer {
    pub snapshots: SnapshotReader,
    state: State,
    files: Arc<LoadedFiles>,
    state_file: Database,
    metrics: Arc<Metrics>,
    /// The host offset in the state file, or `None` if the last write failed.
    saved_offset: Option<Span>,
    last_save: Monotonic,
    has_unsaved_jump: bool,
    is_stopping: bool,
}

impl Writer {
    pub fn new(
        files: Arc<LoadedFiles>,
        state_file: Database,
        saved: SavedState,
        host: HostClock,
        metrics: Arc<Metrics>,
    ) -> Result<Self, Refusal> {
        let wall = host.wall();
        let cluster = files.config.cluster.as_ref().map(|cluster| cluster.name.as_str());
        let boot = host.boot(wall);
        let wall_step = saved.wall_step(wall.time, boot).span();
        let was_final = saved.is_final;
        let state = State::restore(saved, cluster, fastrand::u64(..), wall, boot);
        let mut writer = Self {
            snapshots: SnapshotReader::new(host, Snapshot { state: state.clone(), files: files.clone() }),
            saved_offset: Some(state.timebase.host_offset(wall) + wall_step),
            state,
            files: files.clone(),
            state_file,
            metrics,
            last_save: wall.at,
            has_unsaved_jump: false,
            is_stopping: false,
        };
        writer.install(files)?;
        // After a crash, the file must not say that we shut down.
        if was_final {
            writer.save_now();
        }
        Ok(writer)
    }

    pub fn commit(&mut self, request: impl Into<Request>) -> Committed {
        let request = request.into();
        let wall = self.snapshots.freeze();
        let committed = self.apply_and_save(&request, wall);
        self.snapshots.publish(Snapshot { state: self.state.clone(), files: self.files.clone() });
        // A jump that a slow save caused is published before it is saved, since readers are late already.
        if std::mem::take(&mut self.has_unsaved_jump) {
            self.save_now();
        }
        committed.iter().flatten().for_each(log_effect);
        log_request(&self.metrics, &request, &committed);
        committed
    }

    fn apply_and_save(&mut self, request: &Request, wall: ClockSample) -> Committed {
        let (mut state, mut effects) = state::apply(&self.state, request, wall)?;
        if effects.iter().any(Effect::must_be_saved) {
            // What no caller waits for takes effect even if it cannot be saved. It may be in NATS already.
            if let Err(why) = self.save(&state, wall)
                && request.action.is_acknowledged()
            {
                return Err(Refusal::Unsaved(why));
            }
            // If the disk was slow, readers have run on without the change.
            let jumps = state::mark_late_changes(&mut state, &self.state, self.snapshots.host.now());
            self.has_unsaved_jump = !jumps.is_empty();
            effects.extend(jumps);
        }
        self.state = state;
        Ok(effects)
    }

    /// Puts newly read files in force.
    pub fn install(&mut self, files: Arc<LoadedFiles>) -> Committed {
        let settings = Settings {
            worlds: files.config.worlds.clone(),
            max_step: files.config.sync.max_step,
            cluster: files.config.cluster.as_ref().map(|cluster| cluster.name.clone()),
        };
        self.files = files;
        self.commit(Action::Configure(Arc::new(settings)))
    }

    /// Does the work of each second.
    pub fn tick(&mut self) -> Result<(), Refusal> {
        self.commit(Action::FollowHost)?;
        let wall = self.snapshots.host.wall();
        let drift = self.saved_offset.map(|saved| (self.state.timebase.host_offset(wall) - saved).abs());
        let is_due = wall.at - self.last_save >= SAVE_INTERVAL;
        if drift.map_or(is_due, |drift| drift > SAVE_STEP || (is_due && drift > SAVE_DRIFT)) {
            self.save_now();
        }
        self.commit(Action::Settle)?;
        // In a cluster the replicator does this, when it knows the other replicas' worlds.
        if self.state.settings.cluster.is_none() {
            self.commit(Action::ExpireRemovedWorlds)?;
        }
        Ok(())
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
        let written = self.state_file.write(&saved.changes_since(&SavedState::default()));
        self.metrics.count_state_write(written.is_ok());
        self.saved_offset = written.is_ok().then(|| state.timebase.host_offset(wall));
        self.last_save = wall.at;
        written.inspect_err(|why| warn!(error = why, "the state cannot be saved"))
    }
}

type WriterCall = Box<dyn FnOnce(&mut Writer) + Send>;

/// The queue that leads to the writer. The writer has a thread of its own, because it waits for the disk.
#[derive(Clone)]
pub struct WriterHandle {
    jobs: mpsc::Sender<WriterCall>,
    last_job_done: watch::Receiver<Instant>,
}

impl WriterHandle {
    pub fn spawn(mut writer: Writer) -> io::Result<Self> {
        let (jobs, mut queue) = mpsc::channel::<WriterCall>(QUEUE_LENGTH);
        let (progress, last_job_done) = watch::channel(Instant::now());
        std::thread::Builder::new().name("writer".into()).spawn(move || {
            while let Some(job) = queue.blocking_recv() {
                job(&mut writer);
                progress.send_replace(Instant::now());
            }
        })?;
        let handle = Self { jobs, last_job_done };
        tokio::spawn(handle.clone().tick_every_second());
        Ok(handle)
    }

    pub async fn commit(&self, request: impl Into<Request>) -> Committed {
        let request = request.into();
        self.run(|writer| writer.commit(request)).await?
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
        self.jobs.send(Box::new(job)).await.map_err(|_| Refusal::Dead)?;
        result.await.map_err(|_| Refusal::Dead)
    }

    /// The ticks keep the queue moving, so a queue that stands still means a stalled writer.
    pub fn is_alive(&self) -> bool {
        !self.jobs.is_closed() && self.last_job_done.borrow().elapsed() < STALLED_AFTER
    }

    async fn tick_every_second(self) -> Result<(), Refusal> {
        loop {
            self.run(Writer::tick).await??;
            sleep(TICK).await;
        }
    }
}

fn log_effect(effect: &Effect) {
    match effect {
        Effect::Stepped(step) => info!(seconds = step.ratio_to(Span::SECOND), "server time stepped"),
        Effect::BiasChanged(bias) => info!(minutes = bias.minutes(), "the reported bias changed"),
        Effect::OverrideDropped(world) => {
            warn!(
                world,
                "its override is dropped, because the config changes its rate, bias, epoch, offset or frozen_at"
            );
        }
        Effect::HoldsDropped(world) => warn!(world, "its holds are dropped, because the config changes its formula"),
        Effect::OwnJump(world) => info!(world, "a change was taken late, so this daemon shows a jump"),
        _ => {}
    }
}

/// Logs and counts what a caller asked for.
///
/// A handler is dropped when its caller hangs up. So this is done by whoever carries the request out.
pub fn log_request(metrics: &Metrics, Request { caller, action }: &Request, committed: &Committed) {
    let (command, world, request_id, reason) = match (action, committed) {
        (Action::Report(report), Ok(effects)) => return log_report(metrics, caller, report.force, effects),
        (Action::Report(_), Err(refusal)) => return log_refused_report(metrics, caller, &refusal.to_string()),
        (Action::ResetSync, _) => ("reset the sync".to_owned(), None, None, None),
        (Action::Command { world, command, request_id, reason }, _) => {
            let [request_id, reason] = [request_id, reason].map(|text| (!text.is_empty()).then_some(text));
            // A client chooses the world's name, so it is cut short.
            (command.to_string(), Some(format!("{world:.80}")), request_id, reason)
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
