//! All that decides what time it is in each world.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::records::{SavedState, SyncRecord, Worlds};
use crate::clock::{
    Arrivals, ClockSample, Monotonic, Span, Timebase, World, WorldSettings, WorldState, default_first, mix,
};

/// Bounds on what an error repeats, since the name comes from a client.
const MAX_NAME_CHARS_SHOWN: usize = 80;
const MAX_WORLDS_SHOWN: usize = 20;

/// The part of the config that the state's rules depend on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub worlds: BTreeMap<String, WorldSettings>,
    pub max_step: Option<Span>,
    /// The cluster's name.
    pub cluster: Option<String>,
}

impl Settings {
    /// Whether `state` was made under a formula other than the one that its world has here.
    pub(super) fn conflict_with(&self, world: &str, state: &WorldState) -> bool {
        self.worlds.get(world).is_some_and(|settings| !state.applies_to(settings))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub settings: Arc<Settings>,
    pub timebase: Timebase,
    pub worlds: Arc<Worlds>,
    pub(super) last_sync_change: SyncChange,
    /// Of the reports to this replica.
    pub(super) arrivals: Arrivals,
    /// The world states that a change of our config has dropped, until the cluster has dropped them too.
    pub(super) dropped: BTreeMap<String, WorldState>,
    /// Random for each run of each replica.
    replica_id: u64,
}

/// A report or a reset. Replicas compare these to tell whose timebase is newer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct SyncChange {
    pub id: u64,
    pub serial: u64,
    pub at: Monotonic,
    /// It happened on this replica, and NATS does not have it yet.
    pub is_unshared: bool,
}

impl SyncChange {
    /// `reference` is a sample of the clock that dated the record.
    pub fn from_record(record: &SyncRecord, reference: ClockSample) -> Self {
        let at = reference.instant_of(record.change_time);
        Self { id: record.change_id, serial: record.serial, at, is_unshared: false }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("no world is named {asked:?}; there is {known}")]
pub struct UnknownWorld {
    asked: String,
    known: String,
}

impl State {
    /// The state at a start. It has no worlds until the first `Request::Configure`.
    pub fn restore(mut saved: SavedState, cluster: Option<&str>, replica_id: u64, wall: ClockSample) -> Self {
        // Serials that were counted alone or in another cluster must not outrank this cluster's.
        if saved.cluster.as_deref() != cluster {
            saved.sync.serial = 0;
            saved.worlds.serial = 0;
        }
        Self {
            settings: Arc::default(),
            timebase: Timebase::restore(&saved.sync.checkpoint, wall),
            worlds: Arc::new(saved.worlds),
            last_sync_change: SyncChange::from_record(&saved.sync, wall),
            arrivals: Arrivals::default(),
            dropped: BTreeMap::new(),
            replica_id,
        }
    }

    pub fn world(&self, name: &str) -> Result<World, UnknownWorld> {
        let Some(settings) = self.settings.worlds.get(name) else {
            let known: Vec<_> =
                default_first(&self.settings.worlds).map(|(name, _)| name).take(MAX_WORLDS_SHOWN).collect();
            return Err(UnknownWorld {
                asked: name.chars().take(MAX_NAME_CHARS_SHOWN).collect(),
                known: known.join(", "),
            });
        };
        Ok(World::new(*settings, self.worlds.states.get(name), &self.timebase))
    }

    /// Whether server time stepped or the bias changed since `earlier`.
    pub fn has_stepped_since(&self, earlier: &Self) -> bool {
        self.timebase.step_id() != earlier.timebase.step_id() || self.timebase.bias() != earlier.timebase.bias()
    }

    /// Whether going back to `earlier` after a crash would lose more than a little accuracy.
    pub fn must_be_saved_after(&self, earlier: &Self) -> bool {
        self.worlds != earlier.worlds || self.has_stepped_since(earlier)
    }

    pub fn to_saved(&self, wall: ClockSample) -> SavedState {
        // Leave out overrides made under other settings. After a restart we would take them for our own, and drop
        // them for the whole cluster.
        let mut worlds = Worlds::clone(&self.worlds);
        worlds.states.retain(|name, state| !self.settings.conflict_with(name, state));
        SavedState { cluster: self.settings.cluster.clone(), sync: self.sync_record(wall), worlds }
    }

    /// The timebase, dated by the clock that `reference` is a sample of.
    pub(super) fn sync_record(&self, reference: ClockSample) -> SyncRecord {
        SyncRecord {
            change_id: self.last_sync_change.id,
            serial: self.last_sync_change.serial,
            change_time: reference.time_at(self.last_sync_change.at),
            checkpoint: self.timebase.checkpoint(reference),
        }
    }

    pub(super) fn note_sync_change(&mut self, at: Monotonic) {
        let previous = self.last_sync_change;
        let id = mix(&[self.replica_id.into(), previous.id.into(), at.0]);
        // The id 0 means that there has been no change.
        self.last_sync_change =
            SyncChange { id: id.max(1), serial: previous.serial.saturating_add(1), at, is_unshared: true };
    }
}
