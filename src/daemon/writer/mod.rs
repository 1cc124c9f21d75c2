//! The one writer. Every change is validated, then saved if it must be, then published.

mod handle;
mod replica;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use handle::Handle;
use tracing::{info, warn};

use super::snapshot::{Snapshot, View};
use super::state_file::StateFile;
use super::{Metrics, Refusal, Setup};
use crate::clock::{ClockSample, Command, Monotonic, Outcome, Report, Span, Timebase, WorldState};
use crate::host::HostClock;
use crate::state::{SavedState, SyncRecord, Worlds};

/// Routine reports reach the disk only when the saved offset is this far out, and at most once per interval.
const SAVE_DRIFT: Span = Span::millis(20);
const SAVE_INTERVAL: Span = Span::seconds(10);

pub struct Writer {
    view: View,
    file: StateFile,
    metrics: Arc<Metrics>,
    current: Draft,
    /// The host offset in the state file, or `None` if the file is out of date in other ways.
    saved_offset: Option<Span>,
    last_save: Monotonic,
    /// States that our config has voided, for the cluster to drop too.
    voided: BTreeMap<String, WorldState>,
}

#[derive(Clone)]
struct Draft {
    snapshot: Snapshot,
    last_sync_change: SyncChange,
}

/// A report or a reset. Replicas compare these to tell whose timebase is newer.
#[derive(Clone, Copy)]
struct SyncChange {
    id: u64,
    serial: u64,
    at: Monotonic,
    /// It happened here, and NATS does not have it yet.
    unshared: bool,
}

impl SyncChange {
    fn from_record(record: &SyncRecord, reference: ClockSample) -> Self {
        let at = reference.at + (record.change_time - reference.time);
        Self { id: record.change_id, serial: record.serial, at, unshared: false }
    }
}

impl Draft {
    fn note_sync_change(&mut self, at: Monotonic) {
        let serial = self.last_sync_change.serial.saturating_add(1);
        self.last_sync_change = SyncChange { id: fastrand::u64(1..), serial, at, unshared: true };
    }

    fn sync_record(&self, reference: ClockSample) -> SyncRecord {
        let SyncChange { id, serial, at, .. } = self.last_sync_change;
        let checkpoint = self.snapshot.timebase.checkpoint(reference);
        SyncRecord { change_id: id, serial, change_time: reference.time_at(at), checkpoint }
    }

    fn reset_sync(&mut self, wall: ClockSample) {
        self.snapshot.timebase.reset(wall);
        self.note_sync_change(wall.at);
    }
}

/// What to do about a change that cannot be saved.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unsaved {
    /// Someone is waiting to be told that it is safe.
    Refuse,
    /// It has happened elsewhere already.
    Accept,
}

impl Writer {
    pub fn new(
        host: HostClock,
        setup: Arc<Setup>,
        file: StateFile,
        mut saved: SavedState,
        metrics: Arc<Metrics>,
    ) -> Self {
        if saved.cluster.as_ref() != setup.config.cluster.as_ref().map(|cluster| &cluster.name) {
            (saved.sync.serial, saved.worlds.serial) = (0, 0);
        }
        let wall = host.wall();
        let timebase = Timebase::restore(&saved.sync.checkpoint, wall);
        let snapshot = Snapshot { timebase, worlds: Arc::new(saved.worlds), setup: setup.clone() };
        let mut writer = Self {
            view: View::new(host, snapshot.clone()),
            file,
            metrics,
            current: Draft { snapshot, last_sync_change: SyncChange::from_record(&saved.sync, wall) },
            saved_offset: Some(timebase.host_offset(wall)),
            last_save: wall.at,
            voided: BTreeMap::new(),
        };
        writer.void_outdated_states(setup, |_, _| true);
        writer
    }

    pub fn view(&self) -> View {
        self.view.clone()
    }

    pub fn report(&mut self, report: &Report) -> Result<(Outcome, Span), Refusal> {
        self.change(Unsaved::Refuse, |draft, wall| {
            let Snapshot { timebase, setup, .. } = &mut draft.snapshot;
            let outcome = timebase.ingest(report, wall.at, setup.config.sync.max_step)?;
            let host_offset = timebase.host_offset(wall);
            if outcome != Outcome::Held {
                draft.note_sync_change(wall.at);
            }
            Ok((outcome, host_offset))
        })
    }

    pub fn command(&mut self, world: &str, command: Command) -> Result<(), Refusal> {
        self.change(Unsaved::Refuse, |draft, wall| {
            if let Some(worlds) = draft.snapshot.after_command(world, command, wall.at)? {
                draft.snapshot.worlds = Arc::new(worlds);
            }
            Ok(())
        })
    }

    pub fn reset_sync(&mut self) -> Result<(), Refusal> {
        self.change(Unsaved::Refuse, |draft, wall| {
            draft.reset_sync(wall);
            Ok(())
        })
    }

    pub fn install(&mut self, setup: Arc<Setup>) {
        // A state that did not apply before is that of a replica with other settings, and not ours to void.
        let before = self.current.snapshot.setup.clone();
        self.void_outdated_states(setup, |name, state| {
            before.config.worlds.get(name).is_none_or(|old| state.applies_to(old))
        });
    }

    /// Puts `setup` in force. Where it changes a world's formula, the config wins over commands.
    fn void_outdated_states(&mut self, setup: Arc<Setup>, is_ours: impl Fn(&str, &WorldState) -> bool) {
        let mut worlds = Worlds::clone(&self.current.snapshot.worlds);
        let outdated = worlds.states.extract_if(.., |name, state| {
            is_ours(name, state) && setup.config.worlds.get(name).is_some_and(|settings| !state.applies_to(settings))
        });
        for (name, state) in outdated {
            if state.has_override() {
                warn!(
                    "world {name}: its override is dropped, because the config changes its scale, bias, offset or frozen_at"
                );
            }
            self.voided.insert(name, state);
        }
        self.accept(|draft, _| (draft.snapshot.worlds, draft.snapshot.setup) = (Arc::new(worlds), setup));
    }

    fn tick(&mut self) {
        self.accept(|draft, wall| draft.snapshot.timebase.follow_host(wall));
        let wall = self.view.host.wall();
        let offset = self.current.snapshot.timebase.host_offset(wall);
        let is_out_of_date = self.saved_offset.is_none_or(|saved| (offset - saved).abs() > SAVE_DRIFT);
        if is_out_of_date && wall.at - self.last_save >= SAVE_INTERVAL {
            self.save_or_warn();
        }
    }

    pub fn save_or_warn(&mut self) {
        _ = self.save(&self.current.clone(), self.view.host.wall());
    }

    /// Makes a change that cannot be refused.
    fn accept<T: Default>(&mut self, edit: impl FnOnce(&mut Draft, ClockSample) -> T) -> T {
        self.change(Unsaved::Accept, |draft, wall| Ok(edit(draft, wall))).unwrap_or_default()
    }

    fn change<T>(
        &mut self,
        unsaved: Unsaved,
        edit: impl FnOnce(&mut Draft, ClockSample) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let wall = self.view.hold();
        let (before, mut draft) = (self.current.snapshot.clone(), self.current.clone());
        let result = edit(&mut draft, wall).and_then(|value| {
            match must_be_saved(&before, &draft.snapshot).then(|| self.save(&draft, wall)) {
                Some(Err(why)) if unsaved == Unsaved::Refuse => return Err(Refusal::Unsaved(why)),
                _ => self.current = draft,
            }
            Ok(value)
        });
        let after = &self.current.snapshot;
        let is_same = before.timebase == after.timebase
            && before.worlds == after.worlds
            && Arc::ptr_eq(&before.setup, &after.setup);
        self.view.release((!is_same).then(|| after.clone()));
        if before.timebase.step_id() != after.timebase.step_id() {
            info!("server time stepped by {}", after.timebase.time_at(wall.at) - before.timebase.time_at(wall.at));
        }
        if before.timebase.bias() != after.timebase.bias() {
            info!("the reported bias is now {} minutes", after.timebase.bias().minutes());
        }
        result
    }

    fn save(&mut self, draft: &Draft, wall: ClockSample) -> Result<(), String> {
        let Snapshot { timebase, worlds, setup } = &draft.snapshot;
        let cluster = setup.config.cluster.as_ref().map(|cluster| cluster.name.clone());
        // Kept, the state of a replica with other settings would look at our next start like one that we had outdated.
        let mut worlds = Worlds::clone(worlds);
        worlds.states.retain(|name, state| setup.config.worlds.get(name).is_none_or(|ours| state.applies_to(ours)));
        let written = self.file.write(&SavedState { cluster, sync: draft.sync_record(wall), worlds });
        self.metrics.count_state_write(written.is_ok());
        self.saved_offset = written.is_ok().then(|| timebase.host_offset(wall));
        self.last_save = wall.at;
        written.inspect_err(|why| warn!("the state cannot be saved: {why}"))
    }
}

fn must_be_saved(before: &Snapshot, after: &Snapshot) -> bool {
    let essentials = |timebase: &Timebase| (timebase.step_id(), timebase.bias());
    before.worlds != after.worlds || essentials(&before.timebase) != essentials(&after.timebase)
}
