//! All that decides what time it is in each world.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::adjustments::Adjustments;
use super::records::{OwnJump, SavedState, SyncRecord, WallStep, WorldRecord, Worlds};
use crate::clock::{
    Arrivals, Boot, ClockSample, Monotonic, RecentReports, Span, Timebase, UnixTime, World, WorldSettings,
    default_first, stable_hash,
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
    /// Whether the record's state was made under a formula other than the one that its world has here.
    pub(super) fn conflict_with(&self, world: &str, record: &WorldRecord) -> bool {
        self.worlds.get(world).zip(record.state.as_ref()).is_some_and(|(settings, state)| !state.applies_to(settings))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub settings: Arc<Settings>,
    pub timebase: Timebase,
    pub worlds: Arc<Worlds>,
    pub(super) own_jumps: Arc<BTreeMap<String, OwnJump>>,
    /// When each world that has a record was found missing from the config, by the wall clock.
    pub(super) removed_at: Arc<BTreeMap<String, UnixTime>>,
    pub(super) adjustments: Arc<Adjustments>,
    pub(super) link_state: LinkState,
    /// As it was until the last step or change of bias.
    pub(super) timebase_before_step: Option<Timebase>,
    pub(super) last_sync_change: SyncChange,
    /// Of the reports to this replica.
    pub(super) arrivals: Arrivals,
    pub(super) recent_reports: RecentReports,
    /// Random for each run of each replica.
    pub(super) replica_id: u64,
}

/// How a replica stands with its cluster. A daemon that runs alone is always in step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LinkState {
    /// It has shown no time since it was last in step.
    Starting,
    InStep,
    CutOff,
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
    pub fn restore(
        mut saved: SavedState,
        cluster: Option<&str>,
        replica_id: u64,
        wall: ClockSample,
        boot: Option<Boot>,
    ) -> Self {
        // Serials that were counted alone or in another cluster must not outrank this cluster's.
        if saved.cluster.as_deref() != cluster {
            saved.sync.serial = 0;
            saved.worlds.values_mut().for_each(|record| record.serial = WorldRecord::FOREIGN);
        }
        let wall_step = saved.wall_step(wall.time, boot);
        let wall_of_the_save = ClockSample { time: wall.time - wall_step.span(), ..wall };
        let mut timebase = Timebase::restore(&saved.sync.checkpoint, wall_of_the_save);
        let saved_timebase_id = timebase.id();
        if matches!(wall_step, WallStep::AtLeast(_)) {
            timebase.step_to(ClockSample { time: timebase.time_at(wall.at), ..wall });
        }
        timebase.follow_host(wall);
        if timebase.id() != saved_timebase_id {
            // What was shown last is not known, so neither is whether this took a world back.
            saved.adjustments.steps.push(saved_timebase_id, []);
        }
        Self {
            settings: Arc::default(),
            timebase,
            worlds: Arc::new(saved.worlds),
            own_jumps: Arc::new(saved.own_jumps),
            removed_at: Arc::new(saved.removed_at),
            adjustments: Arc::new(saved.adjustments),
            link_state: match cluster {
                Some(_) if saved.is_cut_off => LinkState::CutOff,
                Some(_) => LinkState::Starting,
                None => LinkState::InStep,
            },
            last_sync_change: SyncChange::from_record(&saved.sync, wall_of_the_save),
            timebase_before_step: None,
            arrivals: Arrivals::default(),
            recent_reports: RecentReports::default(),
            replica_id,
        }
    }

    pub fn world(&self, name: &str) -> Result<World, UnknownWorld> {
        let state = self.worlds.get(name).and_then(|record| record.state.as_ref());
        Ok(World::new(self.settings_of(name)?.clone(), state, &self.timebase))
    }

    pub fn settings_of(&self, world: &str) -> Result<&WorldSettings, UnknownWorld> {
        self.settings.worlds.get(world).ok_or_else(|| {
            let known: Vec<_> =
                default_first(&self.settings.worlds).map(|(name, _)| name).take(MAX_WORLDS_SHOWN).collect();
            UnknownWorld { asked: world.chars().take(MAX_NAME_CHARS_SHOWN).collect(), known: known.join(", ") }
        })
    }

    /// Whether server time stepped or the bias changed since `earlier`.
    pub fn has_stepped_since(&self, earlier: &Self) -> bool {
        self.timebase.step_id() != earlier.timebase.step_id() || self.timebase.bias() != earlier.timebase.bias()
    }

    /// Whether going back to `earlier` after a crash would lose more than a little accuracy.
    pub fn must_be_saved_after(&self, earlier: &Self) -> bool {
        self.worlds != earlier.worlds
            || self.has_stepped_since(earlier)
            || self.removed_at != earlier.removed_at
            || self.adjustments != earlier.adjustments
            || self.is_cut_off() != earlier.is_cut_off()
    }

    /// Grows with each report and each reset, on any replica.
    pub fn sync_serial(&self) -> u64 {
        self.last_sync_change.serial
    }

    pub fn is_starting(&self) -> bool {
        self.link_state == LinkState::Starting
    }

    pub(super) fn is_in_step(&self) -> bool {
        self.link_state == LinkState::InStep
    }

    pub fn is_cut_off(&self) -> bool {
        self.link_state == LinkState::CutOff
    }

    pub fn to_saved(&self, wall: ClockSample, boot: Option<Boot>) -> SavedState {
        // Leave out overrides made under other settings. After a restart we would take them for our own, and drop
        // them for the whole cluster.
        let mut worlds = Worlds::clone(&self.worlds);
        worlds.retain(|name, record| !self.settings.conflict_with(name, record));
        SavedState {
            cluster: self.settings.cluster.clone(),
            is_cut_off: self.is_cut_off(),
            saved_at: Some(wall.time),
            boot,
            is_final: false,
            sync: self.sync_record(wall),
            worlds,
            own_jumps: BTreeMap::clone(&self.own_jumps),
            removed_at: BTreeMap::clone(&self.removed_at),
            adjustments: Adjustments::clone(&self.adjustments),
        }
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
        let id = stable_hash(&[self.replica_id.into(), previous.id.into(), at.0]);
        // The id 0 means that there has been no change.
        self.last_sync_change =
            SyncChange { id: id.max(1), serial: previous.serial.saturating_add(1), at, is_unshared: true };
    }
}
