//! How a change is made: it is applied, saved if it must survive a crash, and then published.

use std::sync::Arc;

use tracing::{info, warn};

use super::log::{Receipt, RequestLog, Submission};
use super::state_file::StateFile;
use crate::clock::{ClockSample, Monotonic, Span};
use crate::config::Config;
use crate::daemon::metrics::Metrics;
use crate::daemon::refusal::Refusal;
use crate::daemon::setup::Setup;
use crate::daemon::snapshot::{Snapshot, View};
use crate::host::HostClock;
use crate::state::{self, Exchange, Merged, Proposal, Request, SavedState, Settings, State, SyncRecord, Worlds};

/// Routine reports reach the disk only when the saved offset is this far out, and at most once per interval.
const SAVE_DRIFT: Span = Span::millis(20);
const SAVE_INTERVAL: Span = Span::seconds(10);

pub struct Writer {
    pub view: View,
    pub log: RequestLog,
    file: StateFile,
    metrics: Arc<Metrics>,
    state: State,
    setup: Arc<Setup>,
    /// The host offset in the state file, or `None` if the last write failed.
    saved_offset: Option<Span>,
    last_save: Monotonic,
}

impl Writer {
    pub fn new(
        setup: Arc<Setup>,
        file: StateFile,
        saved: SavedState,
        host: HostClock,
        metrics: Arc<Metrics>,
    ) -> Result<Self, Refusal> {
        let wall = host.wall();
        let cluster = setup.config.cluster.as_ref().map(|cluster| cluster.name.as_str());
        let state = State::restore(saved, cluster, fastrand::u64(..), wall);
        let mut writer = Self {
            view: View::new(host, Snapshot { state: state.clone(), setup: setup.clone() }),
            log: RequestLog::new(metrics.clone()),
            file,
            metrics,
            saved_offset: Some(state.timebase.host_offset(wall)),
            last_save: wall.at,
            state,
            setup: setup.clone(),
        };
        writer.install(setup)?;
        Ok(writer)
    }

    /// Carries out a caller's request with the state file as its store. It is logged even if the caller has left.
    pub fn submit(&mut self, submission: &Submission) -> Result<Receipt, Refusal> {
        let result = self.commit(&submission.request);
        self.log.record(submission, &result);
        result
    }

    /// What to store in NATS for a caller's request. Nothing changes here until that record is merged.
    pub fn propose(&self, request: &Request, exchange: &Exchange) -> Result<Proposal, Refusal> {
        Ok(state::propose(&self.state, request, exchange, self.view.host.wall())?)
    }

    /// Returns what should replace the bucket's time, if anything.
    pub fn merge_sync(&mut self, exchange: &Exchange) -> Option<SyncRecord> {
        let wall = self.view.freeze();
        self.adopt(state::merge_sync(&self.state, exchange, wall), wall)
    }

    /// Returns what should replace the bucket's worlds, if anything.
    pub fn merge_worlds(&mut self, stored: Option<Worlds>) -> Option<Worlds> {
        let wall = self.view.freeze();
        self.adopt(state::merge_worlds(&self.state, stored), wall)
    }

    pub fn install(&mut self, setup: Arc<Setup>) -> Result<(), Refusal> {
        let request = Request::Configure(Arc::new(settings_of(&setup.config)));
        self.setup = setup;
        self.commit(&request)?;
        Ok(())
    }

    /// The work of each second.
    pub fn tick(&mut self) -> Result<(), Refusal> {
        let offset = self.commit(&Request::FollowHost)?.host_offset;
        let is_out_of_date = self.saved_offset.is_none_or(|saved| (offset - saved).abs() > SAVE_DRIFT);
        if is_out_of_date && self.view.host.now() - self.last_save >= SAVE_INTERVAL {
            self.save_now();
        }
        Ok(())
    }

    pub fn save_now(&mut self) {
        _ = self.save(&self.state.clone(), self.view.host.wall());
    }

    fn commit(&mut self, request: &Request) -> Result<Receipt, Refusal> {
        let wall = self.view.freeze();
        let result = self.apply_and_save(request, wall);
        self.publish();
        result
    }

    fn apply_and_save(&mut self, request: &Request, wall: ClockSample) -> Result<Receipt, Refusal> {
        let applied = state::apply(&self.state, request, wall)?;
        if applied.state.must_be_saved_after(&self.state) {
            let saved = self.save(&applied.state, wall);
            if is_acknowledged(request) {
                saved.map_err(Refusal::Unsaved)?;
            }
        }
        for world in &applied.dropped_overrides {
            warn!(
                "world {world}: its override is dropped, because the config changes its scale, bias, offset or frozen_at"
            );
        }
        let receipt = Receipt {
            outcome: applied.outcome,
            host_offset: applied.state.timebase.host_offset(wall),
            has_stepped: applied.state.has_stepped_since(&self.state),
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
        self.publish();
        merged.replacement
    }

    fn replace_state(&mut self, state: State, now: Monotonic) {
        let before = self.state.timebase;
        let after = state.timebase;
        if after.step_id() != before.step_id() {
            info!("server time stepped by {}", after.time_at(now) - before.time_at(now));
        }
        if after.bias() != before.bias() {
            info!("the reported bias is now {} minutes", after.bias().minutes());
        }
        self.state = state;
    }

    fn publish(&self) {
        self.view.publish(Snapshot { state: self.state.clone(), setup: self.setup.clone() });
    }

    /// A failure is logged and counted here, and `tick` tries again.
    fn save(&mut self, state: &State, wall: ClockSample) -> Result<(), String> {
        let written = self.file.write(&state.to_saved(wall));
        self.metrics.count_state_write(written.is_ok());
        self.saved_offset = written.is_ok().then(|| state.timebase.host_offset(wall));
        self.last_save = wall.at;
        written.inspect_err(|why| warn!("the state cannot be saved: {why}"))
    }
}

/// Whether a caller will be told that the request is safely stored. If it is not, the request must fail.
fn is_acknowledged(request: &Request) -> bool {
    match request {
        Request::Report(_) | Request::ResetSync | Request::Command { .. } => true,
        Request::Configure(_) | Request::FollowHost => false,
    }
}

fn settings_of(config: &Config) -> Settings {
    Settings {
        worlds: config.worlds.clone(),
        max_step: config.sync.max_step,
        cluster: config.cluster.as_ref().map(|cluster| cluster.name.clone()),
    }
}
