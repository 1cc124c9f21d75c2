//! The daemon's state and the rules for changing it. Everything here is pure: time comes in as an argument.
//!
//! [`apply`] turns a state and a request into the next state and a list of effects. Reports, commands, reloads and
//! news from other replicas all take that way.

mod apply;
mod command;
mod created;
mod edit;
mod estimate;
mod history;
mod hold;
mod journal;
mod merge;
mod model;
mod peers;
mod record;
mod report;
mod stored;
#[cfg(test)]
pub mod tests;
mod timebase;
mod weather;
mod world;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound;
use std::sync::Arc;

use imbl::ordmap::DiffItem;
use imbl::{OrdMap, OrdSet};

pub use self::apply::{Action, Caller, Effect, Rejection, Request, apply};
pub use self::command::{Command, Goal, HoldOrder, Instruction, Order};
pub use self::created::{BadLifecycle, Created, Creation};
use self::created::{CreatedWorlds, Deadline};
use self::edit::Tuning;
use self::estimate::RecentReports;
use self::history::{Adjustments, CREATED_WORLDS};
pub use self::history::{Attribution, HistoryEntry};
pub use self::hold::{BadHold, Hold, read_hold_id, write_hold_id};
pub use self::merge::{Proposal, SyncReading, mark_late_changes, propose};
use self::model::Models;
pub use self::peers::{Notice, Peers, SettingsDigest};
use self::record::Rank;
pub use self::record::WorldRecord;
pub use self::report::Report;
pub use self::stored::{AllWorlds, RowChange, Stored, Unreadable};
pub use self::timebase::Outcome;
use self::timebase::{Arrivals, Checkpoint, Timebase};
pub use self::weather::{WeatherCommand, WeatherInForce};
pub use self::world::World;
use crate::clock::{
    Boot, ClockSample, DEFAULT_WORLD, GameTime, Monotonic, Span, Timeline, UnixTime, default_first, stable_hash,
    stable_hash_text,
};
use crate::config::WorldTables;
use crate::rules::{WeatherOverlay, WorldSettings};

/// Settings on which all running replicas have agreed for this long are put in force, whoever has loaded them.
const AGREEMENT: Span = Span::seconds(60);
/// A follower or a replica may be this far behind, and still need the legs that are over here.
const LEGS_KEPT_FOR: Span = Span::MINUTE;

/// A value for each of some worlds, by name. A clone is cheap, and so is finding what differs between two.
pub type ByWorld<T> = OrdMap<Arc<str>, T>;
pub type Records = ByWorld<Arc<WorldRecord>>;
/// The digest of each event in real time, with the server time at which this replica first loaded it. That tells which
/// edges a consumer is still owed after an edit of other events.
pub type RealEvents = BTreeMap<u64, UnixTime>;

/// The keys whose values differ between two maps, each with its value in `new`.
pub fn differences<'a, K: Ord, V: PartialEq>(
    old: &'a OrdMap<K, V>,
    new: &'a OrdMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>)> {
    old.diff(new).map(|difference| match difference {
        DiffItem::Add(key, value) | DiffItem::Update { new: (key, value), .. } => (key, Some(value)),
        DiffItem::Remove(key, _) => (key, None),
    })
}

/// All that decides what time it is in each world. A clone is cheap.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub settings: Arc<Settings>,
    pub timebase: Timebase,
    /// The config's worlds, each with the formula and the dates of its course.
    worlds: ByWorld<Arc<WorldSettings>>,
    /// Each of those has a record with a course, and so have the created worlds and those that were removed lately.
    pub records: Records,
    created: CreatedWorlds,
    models: Models,
    pub adjustments: Arc<Adjustments>,
    own_jumps: ByWorld<OwnJump>,
    /// When this replica last heard late of each model's new rate, by the steady clock. The worlds like it jumped then.
    late_edits: ByWorld<UnixTime>,
    /// When each world that has a record was found missing from the config, by the wall clock.
    removed_at: ByWorld<UnixTime>,
    /// The worlds whose file differs from their tuning, each with the time since which all replicas agree on the file.
    unmade_edits: ByWorld<Monotonic>,
    /// In a cluster, the digest of the tuning that this replica last loaded and saw in force. It tells a new file,
    /// which is an edit, from an old one, which is only outdated.
    loaded: ByWorld<u64>,
    pub real_events: Arc<RealEvents>,
    /// The bucket's records at the last merge, and the worlds in which ours may differ from them.
    bucket: Records,
    unshared: OrdSet<Arc<str>>,
    /// The bucket's records that have outlived their use here, and may be deleted.
    pub unneeded: OrdSet<Arc<str>>,
    /// As of the last merge.
    nats_clock: Option<ClockSample>,
    /// NATS's time at a merge, within an hour of the last. Unlike the clock, it is saved.
    merged_at: Option<UnixTime>,
    /// The records are a backup's, and have not yet replaced the bucket's.
    is_restored: bool,
    /// This replica began with nothing of its own, and has not read the bucket yet.
    pub is_newcomer: bool,
    /// The last commands and edits that merges have undone, oldest first.
    pub displaced: Arc<VecDeque<Displaced>>,
    standing: Standing,
    /// The timebase as it was until the last step or change of bias.
    timebase_before_step: Option<Timebase>,
    /// The caller whose request made that step, on whichever replica.
    stepped_by: String,
    last_sync_change: SyncChange,
    /// These two know only the reports that came to this replica.
    arrivals: Arrivals,
    recent_reports: Arc<RecentReports>,
    /// Random for each run of each replica.
    pub replica_id: u64,
}

/// A command or an edit that was acknowledged, and that the record which won a merge lacks.
#[derive(Clone, Debug, PartialEq)]
pub struct Displaced {
    pub world: Arc<str>,
    pub entry: HistoryEntry,
    pub found_at: Monotonic,
}

/// The part of the config that the state's rules depend on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub worlds: BTreeMap<String, WorldSettings>,
    pub tables: WorldTables,
    pub max_created_worlds: usize,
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
#[error("no world is named {asked:?}{}{hint}", if *has_ended { " now: it has ended" } else { "" })]
pub struct UnknownWorld {
    asked: String,
    has_ended: bool,
    /// It names the config's worlds.
    pub hint: String,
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
        let is_foreign = saved.cluster.as_deref() != cluster;
        if is_foreign {
            saved.sync.serial = 0;
            saved.loaded.clear();
        }
        if is_foreign || saved.is_restored {
            let adapt = |mut record: WorldRecord| {
                record.rank = Rank::of_serial(if saved.is_restored { record.rank.serial.max(1) } else { 0 });
                if let Some(course) = record.course.as_mut().filter(|_| saved.is_restored) {
                    // Subscribers may have seen another time under the backup's jump id.
                    course.jump_salt = stable_hash(&[course.jump_salt.into(), wall.time.0]);
                }
                Arc::new(record)
            };
            let records = saved.records.iter().map(|(name, record)| (name.clone(), adapt(WorldRecord::clone(record))));
            saved.records = records.collect();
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
            Arc::make_mut(&mut saved.adjustments).note_step(saved_timebase_id, []);
            saved.sync.stepped_by.clear();
        }
        Self {
            settings: Arc::default(),
            timebase,
            worlds: ByWorld::new(),
            unshared: saved.records.keys().filter(|_| cluster.is_some()).cloned().collect(),
            is_newcomer: cluster.is_some() && saved.records.values().all(|old| old.rank.is_foreign() && old.is_blank()),
            unneeded: OrdSet::new(),
            nats_clock: None,
            models: Models::default(),
            merged_at: saved.merged_at.filter(|_| !is_foreign),
            created: CreatedWorlds::of(&saved.records),
            records: saved.records,
            adjustments: saved.adjustments,
            own_jumps: saved.own_jumps,
            late_edits: saved.late_edits,
            removed_at: saved.removed_at,
            unmade_edits: ByWorld::new(),
            loaded: saved.loaded,
            real_events: saved.real_events,
            bucket: Records::new(),
            is_restored: saved.is_restored && cluster.is_some(),
            displaced: Arc::default(),
            standing: match cluster {
                Some(_) if saved.is_cut_off => Standing::CutOff,
                Some(_) => Standing::Starting,
                None => Standing::InStep,
            },
            timebase_before_step: None,
            last_sync_change: SyncChange::of(&saved.sync, wall_of_the_save),
            stepped_by: saved.sync.stepped_by,
            arrivals: Arrivals::default(),
            recent_reports: Arc::default(),
            replica_id,
        }
    }

    pub fn to_saved(&self, wall: ClockSample, boot: Option<Boot>) -> SavedState {
        SavedState {
            cluster: self.settings.cluster.clone(),
            is_cut_off: self.is_cut_off(),
            saved_at: Some(wall.time),
            boot,
            is_final: false,
            is_restored: self.is_restored,
            merged_at: self.merged_at,
            sync: self.sync_record(wall),
            records: self.records.clone(),
            own_jumps: self.own_jumps.clone(),
            late_edits: self.late_edits.clone(),
            removed_at: self.removed_at.clone(),
            loaded: self.loaded.clone(),
            real_events: self.real_events.clone(),
            adjustments: self.adjustments.clone(),
        }
    }

    /// The config's worlds: "default", and then the others by name.
    pub fn world_names(&self) -> impl Iterator<Item = &str> {
        default_first(self.worlds.keys().map(|name| &**name), self.worlds.contains_key(DEFAULT_WORLD))
    }

    /// The created worlds in order of name, from a bound on.
    pub fn created_worlds(&self, from: Bound<&str>) -> impl Iterator<Item = (&str, &Created)> {
        let records = self.records.range::<_, str>((from, Bound::Unbounded));
        records.filter_map(|(name, record)| Some((&**name, record.living()?)))
    }

    pub fn created_count(&self) -> usize {
        self.created.count
    }

    /// The worlds of the config that are not served, because a created world had the name first.
    pub fn shadowed_worlds(&self) -> impl Iterator<Item = &String> {
        let missing = self.settings.worlds.len().saturating_sub(self.worlds.len());
        self.settings.worlds.keys().filter(|name| !self.worlds.contains_key(name.as_str())).take(missing)
    }

    pub fn world(&self, name: &str) -> Result<World, UnknownWorld> {
        let (record, settings) = self.served(name)?;
        let course = record.course.clone().ok_or_else(|| self.unknown(name))?;
        Ok(World::new(WorldSettings::clone(&settings), course, &self.timebase))
    }

    /// Differs between worlds that have had the same name.
    pub fn id_of(&self, world: &str) -> Result<u64, UnknownWorld> {
        match self.records.get(world).and_then(|record| record.living()) {
            Some(created) => Ok(created.id(world)),
            None => self.served(world).map(|_| stable_hash_text(world)),
        }
    }

    /// The weather that has been set in `world`, which is the one with that name.
    pub fn weather_overlay(&self, name: &str, world: &World) -> Result<WeatherOverlay, UnknownWorld> {
        let record = self.record_of(name)?;
        Ok(record.weather.lay_out(record.backdrop(world, self.timebase.steps())))
    }

    pub fn settings_of(&self, world: &str) -> Result<Arc<WorldSettings>, UnknownWorld> {
        self.served(world).map(|(_, settings)| settings)
    }

    /// A created world's includes its model's edits, which the one in `records` may lack.
    pub fn record_of(&self, world: &str) -> Result<Arc<WorldRecord>, UnknownWorld> {
        self.served(world).map(|(record, _)| record)
    }

    fn served(&self, name: &str) -> Result<(Arc<WorldRecord>, Arc<WorldSettings>), UnknownWorld> {
        let served = self.records.get(name).and_then(|record| match self.worlds.get(name) {
            Some(settings) => Some((record.clone(), settings.clone())),
            None => model::resolve(self, name, record).map(|it| (it.record.clone(), it.settings.clone())),
        });
        served.ok_or_else(|| self.unknown(name))
    }

    /// Any client can ask for this error, so both of its parts are cut short.
    fn unknown(&self, world: &str) -> UnknownWorld {
        let has_ended = self.records.get(world).is_some_and(|record| record.has_ended());
        let known = Vec::from_iter(self.world_names().take(20)).join(", ");
        let hint = if has_ended { String::new() } else { format!("; the config has {known}") };
        UnknownWorld { asked: format!("{world:.80}"), has_ended, hint }
    }

    /// A timeline that gives the world's time from `from` on, which may be in the past. Also returns the earliest time
    /// for which it does, if there is one.
    pub fn timeline_from(
        &self,
        name: &str,
        world: &World,
        from: UnixTime,
        now: UnixTime,
    ) -> Result<(Timeline, Option<UnixTime>), Rejection> {
        let record = self.record_of(name)?;
        let since = record.in_force_since(self.timebase.steps(), now);
        let mut timeline = record.timeline_from(from, world, since)?;
        let dropped_before = timeline.drop_before(from.min(now - LEGS_KEPT_FOR));
        Ok((timeline, since.map(|since| since.min(from)).max(dropped_before)))
    }

    /// The server time at which the world reaches `goal`, or last did.
    pub fn find_time(&self, name: &str, goal: GameTime, now: UnixTime) -> Result<Option<UnixTime>, Rejection> {
        let (world, record) = (self.world(name)?, self.record_of(name)?);
        Ok(record.find_time(&world, goal, self.timebase.steps(), now)?)
    }

    /// Whether this replica knows the world's time. A newcomer has only the formula, which may be years from it, and has
    /// not heard of any created world.
    pub fn knows_time_of(&self, world: &str, now: UnixTime) -> bool {
        !self.is_newcomer || self.world(world).is_ok_and(|world| !world.course.tuning.counts_days(now))
    }

    pub fn knows_all_times(&self, now: UnixTime) -> bool {
        !self.is_newcomer || self.world_names().all(|world| self.knows_time_of(world, now))
    }

    /// The worlds whose time or history may differ from what it is in `earlier`, under the same timebase and settings.
    pub fn worlds_changed_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a str> {
        let jumped = differences(&earlier.own_jumps, &self.own_jumps).map(|(name, _)| &**name);
        differences(&earlier.records, &self.records).map(|(name, _)| &**name).chain(jumped)
    }

    /// Whether any created world may differ from what it is in `earlier`, with no change of its own record.
    pub fn has_other_models_than(&self, earlier: &Self) -> bool {
        self.models.changed_at != earlier.models.changed_at
    }

    /// The time until a created world is to end, or its record to go.
    pub fn until_next_deadline(&self, now: Monotonic) -> Option<Span> {
        self.created.until_next_deadline(Deadline::now(self, now))
    }

    /// Whether this replica may not have heard of worlds that ended by this time of NATS's.
    pub fn may_have_missed_ends_until(&self, time: UnixTime) -> bool {
        self.merged_at.is_some_and(|merged_at| merged_at <= time) && !self.is_restored
    }

    /// The models in use that have left the config, and whose settings could not be kept.
    pub fn lost_models(&self) -> impl Iterator<Item = &Arc<str>> {
        self.created.models().filter(|&name| self.models.former.get(name) == Some(&None))
    }

    /// Whether a step has taken `world` back since the timebase had this id. `None` if it is no earlier timebase's.
    pub fn has_rewound_since(&self, timebase_id: u64, world: &str) -> Option<bool> {
        let key = if self.worlds.contains_key(world) { world } else { CREATED_WORLDS };
        self.adjustments.has_rewound_since(timebase_id, key)
    }

    /// The worlds whose settings in the file are not in force, each with whether this replica is to make that edit.
    pub fn unmade_edits(&self, now: Monotonic) -> impl Iterator<Item = (&str, bool)> {
        self.unmade_edits.iter().map(move |(name, &agreed_since)| {
            let digest = || self.settings.worlds.get(&**name).map(|settings| Tuning::of(settings).digest());
            let is_newly_loaded = self.settings.cluster.is_none() || self.loaded.get(name).copied() != digest();
            (&**name, is_newly_loaded || now - agreed_since >= AGREEMENT)
        })
    }

    pub fn has_edits_to_make(&self, now: Monotonic) -> bool {
        self.unmade_edits(now).any(|(_, is_due)| is_due)
    }

    /// The id that this replica shows for a world. It is that of all replicas, unless this one took a command late.
    pub fn jump_id(&self, name: &str, world: &World) -> u64 {
        let shared_id = world.jump_id();
        let id = self.own_jumps.get(name).filter(|own| own.shared_id == shared_id).map_or(shared_id, |own| own.id);
        let late_edit = self.records.get(name).and_then(|record| {
            let created = record.living()?;
            self.late_edits.get(&created.like).filter(|&&heard_at| created.born_at < heard_at)
        });
        late_edit.map_or(id, |heard_at| stable_hash(&[id.into(), heard_at.0]))
    }

    /// Lists the last `count` commands and adjustments of `worlds`, newest first, each with its world.
    pub fn history<'a>(&self, worlds: &[&'a str], count: usize) -> Vec<(&'a str, HistoryEntry)> {
        let record = |world| self.record_of(world).ok().or_else(|| self.records.get(world).cloned());
        let records = Vec::from_iter(worlds.iter().filter_map(|&world| Some((world, record(world)?))));
        history::list(&records, &self.adjustments, count)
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

impl SyncChange {
    /// `reference` is a sample of the clock that dated the record.
    fn of(record: &SyncRecord, reference: ClockSample) -> Self {
        let at = reference.instant_of(record.change_time);
        Self { id: record.change_id, serial: record.serial, at, is_unshared: false }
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

/// What a daemon keeps on its own disk. A clone is cheap.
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
    /// Whether it is a backup that has been put in place, and so outranks a cluster's bucket.
    pub is_restored: bool,
    pub merged_at: Option<UnixTime>,
    pub sync: SyncRecord,
    pub records: Records,
    pub own_jumps: ByWorld<OwnJump>,
    pub late_edits: ByWorld<UnixTime>,
    pub removed_at: ByWorld<UnixTime>,
    pub loaded: ByWorld<u64>,
    pub real_events: Arc<RealEvents>,
    pub adjustments: Arc<Adjustments>,
}

impl SavedState {
    /// Whether it was saved alone or in another cluster, and says more than a config does.
    pub fn has_worlds_from_outside(&self, cluster: &str) -> bool {
        self.cluster.as_deref() != Some(cluster) && self.records.values().any(|record| !record.is_blank())
    }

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
