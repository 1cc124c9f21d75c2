//! The daemon's state and the rules for changing it. Everything here is pure: time comes in as an argument.
//!
//! [`apply`] turns a state and a request into the next state and a list of effects. Reports, commands, reloads and
//! news from other replicas all take that way.

mod apply;
mod command;
mod estimate;
mod history;
mod merge;
mod peers;
mod report;
mod stored;
#[cfg(test)]
pub mod tests;
mod timebase;
mod world;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::apply::{Action, Caller, Effect, Rejection, Request, apply};
pub use self::command::{BadHold, Command, HoldOrder, read_hold_id, write_hold_id};
use self::estimate::RecentReports;
use self::history::{Adjustments, CommandLog};
pub use self::history::{Attribution, HistoryEntry};
pub use self::merge::{Proposal, SyncReading, mark_late_changes, propose, unneeded_records};
pub use self::peers::{Notice, Peers, SettingsDigest};
pub use self::report::Report;
pub use self::stored::{AllWorlds, RowChange, Stored, Unreadable};
pub use self::timebase::Outcome;
use self::timebase::{Arrivals, Checkpoint, Timebase};
use self::world::WorldState;
pub use self::world::{Hold, World};
use crate::clock::{Boot, ClockSample, Monotonic, Span, UnixTime, WorldSettings, default_first, stable_hash};

/// All that decides what time it is in each world. A clone is cheap.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub settings: Arc<Settings>,
    pub timebase: Timebase,
    pub records: Arc<Records>,
    pub adjustments: Arc<Adjustments>,
    own_jumps: Arc<BTreeMap<String, OwnJump>>,
    /// When each world that has a record was found missing from the config, by the wall clock.
    removed_at: Arc<BTreeMap<String, UnixTime>>,
    standing: Standing,
    /// The timebase as it was until the last step or change of bias.
    timebase_before_step: Option<Timebase>,
    /// The caller whose request made that step, on whichever replica.
    stepped_by: String,
    last_sync_change: SyncChange,
    /// These two know only the reports that came to this replica.
    arrivals: Arrivals,
    recent_reports: RecentReports,
    /// Random for each run of each replica.
    pub replica_id: u64,
}

/// The part of the config that the state's rules depend on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub worlds: BTreeMap<String, WorldSettings>,
    pub max_step: Option<Span>,
    /// The cluster's name, or `None` for a daemon that runs alone.
    pub cluster: Option<String>,
}

/// How a replica stands with its cluster. A daemon that runs alone is always in step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Standing {
    /// It has shown no time since it was last in step.
    Starting,
    InStep,
    CutOff,
}

/// A report or a reset of server time. Replicas compare their last ones to tell whose timebase is newer.
#[derive(Clone, Copy, Debug, PartialEq)]
struct SyncChange {
    id: u64,
    serial: u64,
    at: Monotonic,
    /// It happened on this replica, and NATS does not have it yet.
    is_unshared: bool,
}

/// A jump that only this replica's subscribers saw, because it took a command late.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OwnJump {
    /// The jump id of the other replicas. This one shows `id` in its place, until the next jump that all share.
    shared_id: u64,
    id: u64,
}

#[derive(Debug, thiserror::Error)]
#[error("no world is named {asked:?}; there is {known}")]
pub struct UnknownWorld {
    asked: String,
    known: String,
}

impl State {
    /// Makes the state at a start. It has no worlds until the first [`Action::Configure`].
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
            saved.records.values_mut().for_each(|record| record.serial = WorldRecord::FOREIGN);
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
            saved.adjustments.note_step(saved_timebase_id, []);
            saved.sync.stepped_by.clear();
        }
        Self {
            settings: Arc::default(),
            timebase,
            records: Arc::new(saved.records),
            adjustments: Arc::new(saved.adjustments),
            own_jumps: Arc::new(saved.own_jumps),
            removed_at: Arc::new(saved.removed_at),
            standing: match cluster {
                Some(_) if saved.is_cut_off => Standing::CutOff,
                Some(_) => Standing::Starting,
                None => Standing::InStep,
            },
            timebase_before_step: None,
            last_sync_change: SyncChange::of(&saved.sync, wall_of_the_save),
            stepped_by: saved.sync.stepped_by,
            arrivals: Arrivals::default(),
            recent_reports: RecentReports::default(),
            replica_id,
        }
    }

    pub fn to_saved(&self, wall: ClockSample, boot: Option<Boot>) -> SavedState {
        // Overrides that were made under other settings are left out. After a restart we would take them for our own,
        // and drop them for the whole cluster.
        let mut records = Records::clone(&self.records);
        records.retain(|name, record| !self.settings.conflict_with(name, record));
        SavedState {
            cluster: self.settings.cluster.clone(),
            is_cut_off: self.is_cut_off(),
            saved_at: Some(wall.time),
            boot,
            is_final: false,
            is_restored: false,
            sync: self.sync_record(wall),
            records,
            own_jumps: BTreeMap::clone(&self.own_jumps),
            removed_at: BTreeMap::clone(&self.removed_at),
            adjustments: Adjustments::clone(&self.adjustments),
        }
    }

    pub fn world(&self, name: &str) -> Result<World, UnknownWorld> {
        let state = self.records.get(name).and_then(|record| record.state.as_ref());
        Ok(World::new(self.settings_of(name)?.clone(), state, &self.timebase))
    }

    pub fn settings_of(&self, world: &str) -> Result<&WorldSettings, UnknownWorld> {
        self.settings.worlds.get(world).ok_or_else(|| {
            // Any client can ask for this error, so both of its parts are cut short.
            let known = Vec::from_iter(default_first(&self.settings.worlds).map(|(name, _)| name).take(20));
            UnknownWorld { asked: format!("{world:.80}"), known: known.join(", ") }
        })
    }

    /// The id that this replica shows for a world. It is that of all replicas, unless this one took a command late.
    pub fn jump_id(&self, name: &str, world: &World) -> u64 {
        let shared_id = world.jump_id();
        self.own_jumps.get(name).filter(|own| own.shared_id == shared_id).map_or(shared_id, |own| own.id)
    }

    /// Lists the last `count` commands and adjustments of `worlds`, newest first, each with its world.
    pub fn history<'a>(&self, worlds: &[&'a str], count: usize) -> Vec<(&'a str, HistoryEntry)> {
        history::list(&self.records, &self.adjustments, worlds, count)
    }

    /// Grows with each report and each reset, on any replica.
    pub fn sync_serial(&self) -> u64 {
        self.last_sync_change.serial
    }

    pub fn is_starting(&self) -> bool {
        self.standing == Standing::Starting
    }

    pub fn is_cut_off(&self) -> bool {
        self.standing == Standing::CutOff
    }

    /// The timebase, dated by the clock that `reference` is a sample of.
    fn sync_record(&self, reference: ClockSample) -> SyncRecord {
        SyncRecord {
            change_id: self.last_sync_change.id,
            serial: self.last_sync_change.serial,
            change_time: reference.time_at(self.last_sync_change.at),
            checkpoint: self.timebase.checkpoint(reference),
            stepped_by: self.stepped_by.clone(),
        }
    }

    fn note_sync_change(&mut self, at: Monotonic) {
        let previous = self.last_sync_change;
        // The id 0 means that there has been no change.
        let id = stable_hash(&[self.replica_id.into(), previous.id.into(), at.0]).max(1);
        self.last_sync_change = SyncChange { id, serial: previous.serial.saturating_add(1), at, is_unshared: true };
    }
}

impl Settings {
    /// Whether the record's state was made under a formula other than the one that its world has here.
    fn conflict_with(&self, world: &str, record: &WorldRecord) -> bool {
        self.worlds.get(world).zip(record.state.as_ref()).is_some_and(|(settings, state)| !state.applies_to(settings))
    }
}

impl SyncChange {
    /// `reference` is a sample of the clock that dated the record.
    fn of(record: &SyncRecord, reference: ClockSample) -> Self {
        let at = reference.instant_of(record.change_time);
        Self { id: record.change_id, serial: record.serial, at, is_unshared: false }
    }
}

/// The record of each world that has had a command, by the world's name.
pub type Records = BTreeMap<String, WorldRecord>;

/// What commands have done to one world. Replicas share it as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WorldRecord {
    /// Grows with each change, and the higher one wins a merge. In a cluster it keeps up with NATS's clock, in
    /// microseconds, so that a command outranks older ones even if NATS had lost those.
    pub serial: u64,
    /// `None` once it is dropped. The record stays, so that an outdated replica cannot bring the state back.
    pub state: Option<WorldState>,
    /// How often a change of the state may have taken the world back.
    pub rewinds: u64,
    pub commands: CommandLog,
}

impl WorldRecord {
    /// The serial of a record that was made alone or in another cluster, until this cluster's bucket has been read.
    const FOREIGN: u64 = 0;

    fn has_content(&self) -> bool {
        self.state.is_some() || !self.commands.entries().is_empty()
    }

    /// Makes a change that each replica comes to by itself. The result outranks this record, but no later command.
    fn amended(&self, state: Option<WorldState>) -> Self {
        let serial = if self.serial == Self::FOREIGN { self.serial } else { self.serial.saturating_add(1) };
        Self { serial, state, ..self.clone() }
    }
}

/// The timebase as of its last change, in the form in which it is saved and shared.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SyncRecord {
    /// Identifies the change among all replicas' changes. It is 0 before the first.
    change_id: u64,
    /// Greater than that of every change that is known to have come before.
    serial: u64,
    /// When the change was made, by the checkpoint's reference clock.
    change_time: UnixTime,
    checkpoint: Checkpoint,
    /// Who made the last step or change of bias, so that each replica can name them in its history.
    stepped_by: String,
}

/// What the state file holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SavedState {
    /// The cluster in which the serials count.
    pub cluster: Option<String>,
    /// Whether the replica was serving without NATS, and so may have shown a time that the others did not.
    pub is_cut_off: bool,
    /// The wall clock at the save. Format 1 has neither this nor `boot`.
    pub saved_at: Option<UnixTime>,
    pub boot: Option<Boot>,
    /// Whether it was saved at a shutdown. Otherwise the daemon may have shown times long after `saved_at`.
    pub is_final: bool,
    /// Whether it comes from a backup.
    pub is_restored: bool,
    pub sync: SyncRecord,
    pub records: Records,
    pub own_jumps: BTreeMap<String, OwnJump>,
    pub removed_at: BTreeMap<String, UnixTime>,
    pub adjustments: Adjustments,
}

impl SavedState {
    /// Works out how the wall clock has been set since the save, now that it reads `wall`.
    pub fn wall_step(&self, wall: UnixTime, boot: Option<Boot>) -> WallStep {
        match (self.boot, boot, self.saved_at) {
            (Some(then), Some(now), _) if then.id == now.id => WallStep::Exactly(now.wall_time - then.wall_time),
            // A wall clock that is less than a second behind the save has only been corrected.
            (.., Some(saved_at)) if saved_at - wall > Span::SECOND => WallStep::AtLeast(wall - saved_at),
            (Some(_), Some(_), _) if !self.is_final => WallStep::AtLeast(Span::ZERO),
            _ => WallStep::Unknown,
        }
    }
}

/// What is known of how the wall clock was set since a save.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WallStep {
    /// The host has not restarted, so its uptime tells.
    Exactly(Span),
    /// It may now be before a time that was shown. The span is how far it is before the save.
    AtLeast(Span),
    Unknown,
}

impl WallStep {
    pub fn span(self) -> Span {
        match self {
            Self::Exactly(span) | Self::AtLeast(span) => span,
            Self::Unknown => Span::ZERO,
        }
    }
}
