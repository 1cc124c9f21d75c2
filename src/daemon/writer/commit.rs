//! How a change is made: it is applied, saved if it must survive a crash, and then published.

use std::sync::Arc;

use tracing::{info, warn};

use super::log::{Accepted, Receipt, RequestLog, Submission};
use super::state_file::StateFile;
use crate::clock::{ClockSample, Monotonic, Span};
use crate::config::Config;
use crate::daemon::files::LoadedFiles;
use crate::daemon::metrics::Metrics;
use crate::daemon::refusal::Refusal;
use crate::daemon::snapshot::{Snapshot, SnapshotReader};
use crate::host::HostClock;
use crate::state::{self, Merged, Proposal, Request, SavedState, Settings, State, SyncReading, SyncRecord, Worlds};

/// Routine reports reach the disk only when the saved offset is this far out, and at most once per interval.
const SAVE_DRIFT: Span = Span::millis(20);
const SAVE_INTERVAL: Span = Span::seconds(10);
/// An offset that is this far out comes from a step of the wall clock, and is saved at once.
const SAVE_STEP: Span = Span::millis(500);

pub struct Writer {
    pub snapshots: SnapshotReader,
    pub log: RequestLog,
    file: StateFile,
    metrics: Arc<Metrics>,
    state: State,
    files: Arc<LoadedFiles>,
    /// The host offset in the state file, or `None` if the last write failed.
    saved_offset: Option<Span>,
    last_save: Monotonic,
    is_stopping: bool,
}

impl Writer {
    pub fn new(
        files: Arc<LoadedFiles>,
        file: StateFile,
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
            log: RequestLog::new(metrics.clone()),
            file,
            metrics,
            saved_offset: Some(state.timebase.host_offset(wall) + wall_step),
            last_save: wall.at,
            is_stopping: false,
            state,
            files: files.clone(),
        };
        writer.install(files)?;
        // After a crash, the file must not say that we shut down.
        if was_final {
            writer.save_now();
        }
        Ok(writer)
    }

    /// Carries out a caller's request with the state file as its store. It is logged even if the caller has left.
    pub fn submit(&mut self, submission: &Submission) -> Result<Receipt, Refusal> {
        let result = self.commit_for(&submission.caller_name, &submission.request);
        self.log.record(submission, &result);
        result
    }

    /// What to store in NATS for a caller's request. Nothing changes here until that record is merged.
    pub fn propose(&self, request: &Request, reading: &SyncReading) -> Result<Proposal, Refusal> {
        Ok(state::propose(&self.state, request, reading, self.snapshots.host.wall())?)
    }

    /// Returns what should replace the bucket's time, if anything.
    pub fn merge_sync(&mut self, reading: &SyncReading) -> Option<SyncRecord> {
        let wall = self.snapshots.freeze();
        self.adopt(state::merge_sync(&self.state, reading, wall), wall)
    }

    /// Returns the records that the bucket lacks, if any.
    pub fn merge_worlds(&mut self, stored: &Worlds) -> Option<Worlds> {
        let wall = self.snapshots.freeze();
        self.adopt(state::merge_worlds(&self.state, stored, wall), wall)
    }

    pub fn install(&mut self, files: Arc<LoadedFiles>) -> Result<(), Refusal> {
        let request = Request::Configure(Arc::new(settings_of(&files.config)));
        self.files = files;
        self.commit(&request)?;
        Ok(())
    }

    /// The work of each second.
    pub fn tick(&mut self) -> Result<(), Refusal> {
        let offset = self.commit(&Request::FollowHost)?.host_offset;
        let drift = self.saved_offset.map(|saved| (offset - saved).abs());
        let is_due = self.snapshots.host.now() - self.last_save >= SAVE_INTERVAL;
        let must_save = match drift {
            Some(drift) => drift > SAVE_STEP || (is_due && drift > SAVE_DRIFT),
            None => is_due,
        };
        if must_save {
            self.save_now();
        }
        self.commit(&Request::Settle)?;
        // In a cluster the replicator does this, when it knows the other replicas' worlds.
        if self.state.settings.cluster.is_none() {
            self.commit(&Request::ExpireRemovedWorlds)?;
        }
        Ok(())
    }

    /// For a replica that stops waiting for its first exchange.
    pub fn begin_serving(&mut self) -> Result<(), Refusal> {
        if self.state.is_starting() {
            self.commit(&Request::Link { is_connected: false })?;
        }
        Ok(())
    }

    pub fn save_at_shutdown(&mut self) {
        self.is_stopping = true;
        self.save_now();
    }

    fn save_now(&mut self) {
        _ = self.save(&self.state.clone(), self.snapshots.host.wall());
    }

    /// For requests that stay with this replica, and are not logged.
    pub fn commit(&mut self, request: &Request) -> Result<Receipt, Refusal> {
        self.commit_for("", request)
    }

    fn commit_for(&mut self, caller: &str, request: &Request) -> Result<Receipt, Refusal> {
        let wall = self.snapshots.freeze();
        let result = self.apply_and_save(caller, request, wall);
        if result.is_err() {
            self.publish();
        }
        result
    }

    fn apply_and_save(&mut self, caller: &str, request: &Request, wall: ClockSample) -> Result<Receipt, Refusal> {
        let mut applied = state::apply(&self.state, request, wall)?;
        applied.state.attribute_adjustment(&self.state, caller);
        if applied.state.must_be_saved_after(&self.state) {
            let saved = self.save(&applied.state, wall);
            if is_acknowledged(request) {
                saved.map_err(Refusal::Unsaved)?;
            }
        }
        for world in &applied.dropped_overrides {
            warn!(
                world,
                "its override is dropped, because the config changes its rate, bias, epoch, offset or frozen_at"
            );
        }
        for world in &applied.dropped_holds {
            warn!(world, "its holds are dropped, because the config changes its formula");
        }
        let receipt = Receipt {
            outcome: applied.outcome,
            host_offset: applied.state.timebase.host_offset(wall),
            has_stepped: applied.state.has_stepped_since(&self.state),
            accepted: if applied.is_repeat { Accepted::Repeated } else { Accepted::CarriedOut },
        };
        self.replace_state(applied.state, wall.at);
        Ok(receipt)
    }

    /// The change is in NATS already, so it takes effect here even if the state file cannot be written.
    fn adopt<R>(&mut self, merged: Merged<R>, wall: ClockSample) -> Option<R> {
        if merged.state.must_be_saved_after(&self.state) {
            _ = self.save(&merged.state, wall);
        }
        self.replace_state(merged.state, wall.at);
        merged.replacement
    }

    fn replace_state(&mut self, mut state: State, now: Monotonic) {
        // While a slow disk saved the change, readers have run on without it.
        let has_jumped = state.mark_late_changes(&self.state, self.snapshots.host.now());
        let before = self.state.timebase;
        let after = state.timebase;
        if after.step_id() != before.step_id() {
            let step = after.time_at(now) - before.time_at(now);
            info!(seconds = step.ratio_to(Span::SECOND), "server time stepped");
        }
        if after.bias() != before.bias() {
            info!(minutes = after.bias().minutes(), "the reported bias changed");
        }
        for world in state.own_jumps_since(&self.state) {
            info!(world, "a change was taken late, so this daemon shows a jump");
        }
        self.state = state;
        self.publish();
        if has_jumped {
            self.save_now();
        }
    }

    fn publish(&self) {
        self.snapshots.publish(Snapshot { state: self.state.clone(), files: self.files.clone() });
    }

    /// A failure is logged and counted here, and `tick` tries again.
    fn save(&mut self, state: &State, wall: ClockSample) -> Result<(), String> {
        let saved = SavedState { is_final: self.is_stopping, ..state.to_saved(wall, self.snapshots.host.boot(wall)) };
        let written = self.file.write(&saved);
        self.metrics.count_state_write(written.is_ok());
        self.saved_offset = written.is_ok().then(|| state.timebase.host_offset(wall));
        self.last_save = wall.at;
        written.inspect_err(|why| warn!(error = why, "the state cannot be saved"))
    }
}

/// Whether a caller will be told that the request is safely stored. If it is not, the request must fail.
fn is_acknowledged(request: &Request) -> bool {
    match request {
        Request::Report(_) | Request::ResetSync | Request::Command { .. } => true,
        Request::Configure(_)
        | Request::FollowHost
        | Request::Settle
        | Request::ExpireRemovedWorlds
        | Request::KeepRemovedWorlds
        | Request::Link { .. } => false,
    }
}

fn settings_of(config: &Config) -> Settings {
    Settings {
        worlds: config.worlds.clone(),
        max_step: config.sync.max_step,
        cluster: config.cluster.as_ref().map(|cluster| cluster.name.clone()),
    }
}
