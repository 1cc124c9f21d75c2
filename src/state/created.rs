//! Worlds that are created at run time. Each has the settings of a world of the config, which is its *model*.
//!
//! There may be a million, so an edit of a model writes none of them. The model's record logs the edit, and a created
//! world is brought up to date whenever it is read. Its own record is written at its next command.

use std::fmt;
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use imbl::OrdSet;

use super::apply::Rejection;
use super::command::Command;
use super::edit::Tuning;
use super::history::{HistoryEntry, Log};
use super::journal::Change;
use super::timebase::{Steps, Timebase};
use super::world::{Course, World};
use super::{ByWorld, Records, WorldRecord};
use crate::clock::{Formula, GameTime, Origin, Span, TimeOfDay, UnixTime, stable_hash, stable_hash_text};
use crate::format::write_span;
use crate::rules::WorldSettings;

/// A world that has ended leaves its record for this long, so that all replicas hear of that and retries do nothing.
pub const ENDED_RECORD_LIFE: Span = Span::DAY;
const MAX_REQUESTS: usize = 16;
/// A world that is behind by more edits than this gets its record written, so that its model can forget them.
const MAX_EDITS_BEHIND: usize = 16;
const MAX_CACHED: usize = 4_096;

/// A world as it is asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Creation {
    pub like: String,
    pub start: Option<TimeOfDay>,
    pub paused: bool,
    pub lifetime: Option<Span>,
}

/// What only a created world's record has. The world has ended if the record has no course.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Created {
    pub like: Arc<str>,
    /// By the steady clock, which steps do not move. It tells the world from others that have had its name.
    pub born_at: UnixTime,
    /// By the steady clock: the end of its lifetime, or when it was deleted.
    pub ends_at: Option<UnixTime>,
    /// The `logged_at` of the model's last edit that the record includes.
    pub followed: UnixTime,
    /// The last creations and deletions under this name, oldest first: a hash of each request id, and the digest.
    pub requests: Vec<(u64, u64)>,
}

/// What a world's record keeps for the worlds that are like it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model {
    /// Oldest first.
    pub edits: Arc<[ModelEdit]>,
    /// Its tables in the config, for when it has left that. Only a model in use has them.
    pub tables: Option<Arc<KeptTables>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelEdit {
    /// As in the history. It grows with each edit.
    pub logged_at: UnixTime,
    pub server_time: UnixTime,
    /// A correction of server time finds the edit by this.
    pub steady_time: UnixTime,
    pub tuning: Tuning,
}

#[derive(Debug, PartialEq, Eq)]
pub struct KeptTables {
    /// Of the settings that they give, however they are spelled.
    pub digest: u64,
    /// Empty if the bucket had no room for it.
    pub text: String,
}

#[derive(Debug, thiserror::Error)]
pub enum BadLifecycle {
    #[error("a world has this name already")]
    NameInUse,
    #[error("a world of the config has had this name, and its state is kept for 30 days after it leaves")]
    NameReserved,
    #[error("the limit of {0} created worlds is reached (server.max_worlds)")]
    TooMany(usize),
    #[error("like is a created world: want a world of the config")]
    NoModel,
    #[error("this world is the config's; to remove it, take it out of that")]
    NotCreated,
    #[error("this request_id created a world that has since ended; for another, want another id")]
    HasEnded,
}

impl Creation {
    /// The record of a world like `model`, which has the record `of_model`. It takes the place of `earlier`.
    pub(super) fn record(
        &self,
        (model, of_model): (&World, &WorldRecord),
        earlier: &WorldRecord,
        timebase: &Timebase,
        now: UnixTime,
    ) -> Result<WorldRecord, Rejection> {
        let (steps, before) = (timebase.steps(), earlier.created.as_ref());
        let steady_time = now - steps.total;
        let created = Created {
            like: self.like.as_str().into(),
            born_at: before.map_or(steady_time, |before| steady_time.max(before.born_at + Span(1))),
            ends_at: self.lifetime.map(|lifetime| steady_time + lifetime),
            followed: of_model.model.edits.last().map_or(UnixTime(0), |edit| edit.logged_at),
            requests: before.map(|before| before.requests.clone()).unwrap_or_default(),
        };
        let course = first_course(model, model.game_at(now), now);
        let mut world = model.on_course(course.clone(), now);

        // It has no past. And if the last step proves wrong, the journal must have all that was done to it.
        let no_past = Log { count: 1, ..Log::default() };
        let mut record = WorldRecord {
            rank: earlier.rank.next_serial(),
            course: Some(course),
            since: now,
            step_total: steps.total_beyond_doubt(now),
            past: no_past.clone(),
            created: Some(created),
            ..WorldRecord::default()
        };
        let pause = self.paused.then_some(Change::Command { command: Command::Pause, end_hold: false });
        for change in self.start.map(Change::Begin).into_iter().chain(pause) {
            world = record.change(&world, &change, now, steps)?.map_or(world, |changed| changed.world);
        }
        // A copy has no spare room in its lists, which would double the size of an idle world.
        Ok(WorldRecord { past: no_past, journal: record.journal.clone(), ..record })
    }

    /// It is stored, so it must never change.
    pub(super) fn numbers(&self) -> [i128; 4] {
        let Self { like, start, paused, lifetime } = self;
        let start = start.map_or(-1, |start| start.minutes().into());
        [stable_hash_text(like).into(), start, (*paused).into(), lifetime.map_or(-1, |lifetime| lifetime.0)]
    }
}

impl fmt::Display for Creation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = self.start.map(|start| format!(" at {start}")).unwrap_or_default();
        let lifetime = self.lifetime.map(|lifetime| format!(" for {}", write_span(lifetime))).unwrap_or_default();
        write!(f, "create like {}{start}{lifetime}{}", self.like, if self.paused { ", paused" } else { "" })
    }
}

/// The course of a world that begins at `game`, and has the settings and the dates of `model`.
fn first_course(model: &World, game: GameTime, now: UnixTime) -> Course {
    let own = Formula { origin: Origin::Epoch(now), game_offset: Span(game.0), ..Formula::default() };
    Course { date_shift: model.course.date_shift, ..Course::bare(model.course.tuning.for_created(&own)) }
}

/// The course of a world that was created just now, if it is to begin at the next `start` instead.
pub(super) fn begin(world: &World, start: TimeOfDay, now: UnixTime) -> Result<Course, Rejection> {
    match world.formula().frozen_at {
        Some(time) => Err(Rejection::Frozen(time)),
        None => Ok(first_course(world, world.game_at(now).forward_to(start), now)),
    }
}

impl Created {
    /// Differs between worlds that have had the same name. Cursors hold it, so it must never change.
    pub fn id(&self, name: &str) -> u64 {
        stable_hash(&[stable_hash_text(name).into(), self.born_at.0])
    }

    /// The digest of the request with this id, and whether no other has come since.
    pub(super) fn find_request(&self, request_id: &str) -> Option<(u64, bool)> {
        let wanted = (!request_id.is_empty()).then(|| stable_hash_text(request_id))?;
        let (later, &(_, digest)) = self.requests.iter().rev().enumerate().find(|(_, (id, _))| *id == wanted)?;
        Some((digest, later == 0))
    }

    pub(super) fn note_request(&mut self, request_id: &str, digest: u64) {
        self.requests.drain(..self.requests.len().saturating_sub(MAX_REQUESTS - 1));
        self.requests.reserve_exact(1);
        self.requests.push((stable_hash_text(request_id), digest));
    }
}

impl Model {
    /// Also drops the edits that all worlds like it include, as of `followed_by_all`.
    pub(super) fn add(&mut self, mut edit: ModelEdit, followed_by_all: Option<UnixTime>) {
        edit.logged_at = self.edits.last().map_or(edit.logged_at, |last| edit.logged_at.max(last.logged_at + Span(1)));
        // Another replica may be creating a world as of a moment ago.
        let needed_after = followed_by_all.unwrap_or(UnixTime::END).min(edit.logged_at - Span::MINUTE);
        self.edits = self.edits.iter().filter(|old| old.logged_at > needed_after).cloned().chain([edit]).collect();
    }

    /// Returns false if it had none.
    pub(super) fn forget_tables(&mut self) -> bool {
        let Some(kept) = self.tables.as_mut().filter(|kept| !kept.text.is_empty()) else { return false };
        *kept = Arc::new(KeptTables { digest: kept.digest, text: String::new() });
        true
    }

    /// Puts the edit that was made at `steady_time` at the server time that it has under `steps`.
    pub(super) fn correct(&mut self, steady_time: UnixTime, steps: Steps) {
        for edit in Arc::make_mut(&mut self.edits).iter_mut().filter(|edit| edit.steady_time == steady_time) {
            edit.server_time = steady_time + steps.total;
        }
    }
}

/// A created world with all its model's edits, and with the settings that follow.
pub(super) struct Resolved {
    pub record: Arc<WorldRecord>,
    pub settings: Arc<WorldSettings>,
    made_from: Ingredients,
}

pub(super) struct Ingredients {
    pub stored: Arc<WorldRecord>,
    pub edits: Arc<[ModelEdit]>,
    pub model: Arc<WorldSettings>,
    pub timebase_id: u64,
}

impl Ingredients {
    fn are(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.stored, &other.stored)
            && (Arc::ptr_eq(&self.edits, &other.edits) || self.edits.is_empty() && other.edits.is_empty())
            && Arc::ptr_eq(&self.model, &other.model)
            && self.timebase_id == other.timebase_id
    }

    fn resolve(self, name: &str, timebase: &Timebase, today: UnixTime) -> Option<Resolved> {
        let (mut record, steps) = (self.stored.clone(), timebase.steps());
        let (course, followed) = (record.course.clone()?, record.created.as_ref()?.followed);
        let mut world = World::new(self.model.for_world(name), course, timebase);
        for edit in self.edits.iter().filter(|edit| edit.logged_at > followed) {
            let record = Arc::make_mut(&mut record);
            record.created.as_mut()?.followed = edit.logged_at;
            let wanted = edit.tuning.for_created(world.formula());
            if world.course.tuning.serves(&wanted) {
                continue;
            }
            // Another replica may have given it a command before it heard of the edit.
            let server_time = edit.server_time.max(record.start_of_course(steps));
            let command = world.course.tuning.describe_edit_to(&wanted);
            let edited = record.change(&world, &Change::Edit(wanted), server_time, steps).ok()??.world;
            let game_times = Some([&world, &edited].map(|world| world.game_at(server_time)));
            let logged_at = edit.logged_at;
            record.history.add(HistoryEntry { server_time, logged_at, command, game_times, ..HistoryEntry::default() });
            world = edited;
        }
        let settings = world.on_course(world.course.clone(), today.max(record.since)).settings.into();
        Some(Resolved { record, settings, made_from: self })
    }
}

/// What follows from the records of the created worlds, kept so that nothing needs to visit them all.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct CreatedWorlds {
    /// Those that have not ended, by model. Each comes after the last edit that its record includes.
    by_model: ByWorld<OrdSet<(UnixTime, Arc<str>)>>,
    pub count: usize,
    /// When each is to end, or its record to go.
    deadlines: OrdSet<(UnixTime, Arc<str>)>,
    /// The last settings of the models that have left the config.
    pub former_models: ByWorld<Arc<WorldSettings>>,
    /// The server time of the last edit or reload that concerned a model. It wakes their readers.
    pub models_changed_at: UnixTime,
    cache: Cache,
}

impl CreatedWorlds {
    pub fn of(records: &Records) -> Self {
        let mut worlds = Self::default();
        records.iter().for_each(|(name, record)| worlds.replace(name, None, Some(record)));
        worlds
    }

    /// Keeps up with a change of any world's record.
    pub fn replace(&mut self, name: &Arc<str>, old: Option<&WorldRecord>, new: Option<&WorldRecord>) {
        let [old_deadline, new_deadline] = [old, new].map(|record| Some((record?.deadline()?, name.clone())));
        if old_deadline != new_deadline {
            old_deadline.map(|old| self.deadlines.remove(&old));
            self.deadlines.extend(new_deadline);
        }
        let [old, new] = [old, new].map(|record| record?.living().map(|created| (&created.like, created.followed)));
        if old == new {
            return;
        }
        if let Some((like, followed)) = old
            && let Some(worlds) = self.by_model.get_mut(like)
        {
            worlds.remove(&(followed, name.clone()));
            self.count -= 1;
            if worlds.is_empty() && new.is_none_or(|(new_like, _)| new_like != like) {
                self.by_model.remove(like);
                self.former_models.remove(like);
            }
        }
        if let Some((like, followed)) = new {
            self.by_model.entry(like.clone()).or_default().insert((followed, name.clone()));
            self.count += 1;
        }
    }

    pub fn models(&self) -> impl Iterator<Item = &Arc<str>> {
        self.by_model.keys()
    }

    pub fn has_any_like(&self, model: &str) -> bool {
        self.by_model.contains_key(model)
    }

    /// Each comes after the last edit that its record includes, and the one that is furthest behind is first.
    pub fn like(&self, model: &str) -> impl Iterator<Item = &(UnixTime, Arc<str>)> {
        self.by_model.get(model).into_iter().flatten()
    }

    pub fn due_at(&self, steady_time: UnixTime) -> impl Iterator<Item = &Arc<str>> {
        self.deadlines.iter().take_while(move |&&(deadline, _)| deadline <= steady_time).map(|(_, name)| name)
    }

    pub fn next_deadline(&self) -> Option<UnixTime> {
        self.deadlines.get_min().map(|&(deadline, _)| deadline)
    }

    pub fn far_behind<'a>(&'a self, records: &'a Records) -> impl Iterator<Item = &'a Arc<str>> {
        self.models().flat_map(|model| {
            let oldest_needed = records.get(model).and_then(|it| it.model.edits.iter().nth_back(MAX_EDITS_BEHIND));
            let is_behind = move |followed| oldest_needed.is_some_and(|edit| followed < edit.logged_at);
            self.like(model).take_while(move |&&(followed, _)| is_behind(followed)).map(|(_, name)| name)
        })
    }

    /// Returns `None` if the world has ended.
    pub fn resolve(&self, name: &str, ingredients: Ingredients, timebase: &Timebase) -> Option<Arc<Resolved>> {
        let slot = &self.cache.0[stable_hash_text(name) as usize % MAX_CACHED];
        slot.load_full().filter(|cached| cached.made_from.are(&ingredients)).or_else(|| {
            let resolved = Arc::new(ingredients.resolve(name, timebase, self.models_changed_at)?);
            slot.store(Some(resolved.clone()));
            Some(resolved)
        })
    }
}

/// The worlds that were read lately. An almanac remembers what it has worked out, so each world needs its own.
#[derive(Clone)]
struct Cache(Arc<[ArcSwapOption<Resolved>]>);

impl Default for Cache {
    fn default() -> Self {
        Self((0..MAX_CACHED).map(|_| ArcSwapOption::empty()).collect())
    }
}

/// It changes no answer.
impl PartialEq for Cache {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Cache")
    }
}
