//! How a created world follows its *model*, the world of the config whose settings it has.
//!
//! There may be a million, so an edit of a model writes none of them. The model's record logs the edit, and a created
//! world is brought up to date whenever it is read. Its own record is written at its next command.

use std::fmt;
use std::sync::{Arc, Mutex};

use super::apply::Draft;
use super::edit::Tuning;
use super::history::HistoryEntry;
use super::journal::Change;
use super::timebase::Steps;
use super::world::World;
use super::{ByWorld, State, WorldRecord, peers};
use crate::clock::{Span, UnixTime, stable_hash_text};
use crate::config::WorldTables;
use crate::lock::lock;
use crate::rules::WorldSettings;

/// A world that is behind by more edits than this gets its record written, so that its model can forget them.
const MAX_EDITS_BEHIND: usize = 16;
const CACHE_SLOTS: usize = 8_192;

/// What a world's record keeps for the worlds that are like it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model {
    /// Oldest first.
    pub edits: Arc<[ModelEdit]>,
    /// Its tables in the config, for when it has left that. Only a model that has been in use has them.
    pub tables: Option<Arc<KeptTables>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelEdit {
    /// As in the history. It grows with each edit.
    pub logged_at: UnixTime,
    pub server_time: UnixTime,
    /// As they were then.
    pub steps: Steps,
    pub tuning: Tuning,
}

#[derive(Debug, PartialEq, Eq)]
pub struct KeptTables {
    /// Of the settings that they give, however they are spelled.
    pub digest: u64,
    /// Empty if the bucket had no room for it.
    pub text: String,
}

impl Model {
    /// Also drops the edits that all worlds like it include, as of `followed_by_all`.
    pub(super) fn add(&mut self, mut edit: ModelEdit, followed_by_all: Option<UnixTime>) {
        edit.logged_at = self.edits.last().map_or(edit.logged_at, |last| edit.logged_at.max(last.logged_at + Span(1)));
        // Another replica may be creating a world as of a moment ago.
        let needed_after = followed_by_all.unwrap_or(UnixTime::END).min(edit.logged_at - Span::MINUTE);
        self.edits = self.edits.iter().filter(|old| old.logged_at > needed_after).cloned().chain([edit]).collect();
    }

    /// A world that does not include this one is too far behind.
    pub(super) fn oldest_edit_to_keep(&self) -> Option<UnixTime> {
        self.edits.iter().nth_back(MAX_EDITS_BEHIND).map(|edit| edit.logged_at)
    }

    /// Returns false if it had none.
    pub(super) fn forget_tables(&mut self) -> bool {
        let Some(kept) = self.tables.as_mut().filter(|kept| !kept.text.is_empty()) else { return false };
        *kept = Arc::new(KeptTables { digest: kept.digest, text: String::new() });
        true
    }

    /// After a correction of server time, puts the edit that was made at `steady_time` where it belongs under `steps`.
    pub(super) fn correct(&mut self, steady_time: UnixTime, steps: Steps) {
        let edits = Arc::make_mut(&mut self.edits).iter_mut();
        for edit in edits.filter(|edit| edit.server_time - edit.steps.total == steady_time) {
            (edit.server_time, edit.steps) = (steady_time + steps.total, steps);
        }
    }
}

/// What a replica has worked out of the models.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Models {
    /// The last settings of those that have left the config. `None` if they could not be kept.
    pub former: ByWorld<Option<Arc<WorldSettings>>>,
    /// The server time of the last edit or reload that concerned one. It wakes their worlds' readers.
    pub changed_at: UnixTime,
    cache: Cache,
}

impl Models {
    pub fn note_change(&mut self, now: UnixTime) {
        self.changed_at = now.max(self.changed_at + Span(1));
    }
}

/// Makes sure that a model in use has settings for its worlds, now and after it leaves the config.
pub(super) fn provide_settings(draft: &mut Draft, name: &str) {
    let state = &mut draft.state;
    let kept = state.records.get(name).and_then(|record| record.model.tables.clone());
    if !state.worlds.contains_key(name) {
        let settings = kept.and_then(|kept| WorldTables::read(name, &kept.text));
        state.models.former.insert(name.into(), settings.map(Arc::new));
        return;
    }
    state.models.former.remove(name);
    // Replicas with different files would replace each other's tables for ever, so they wait until they agree.
    if state.settings.cluster.is_none() || kept.is_none() {
        keep_tables(draft, name);
    }
}

/// Stores a model's tables in its record, unless it has them.
pub(super) fn keep_tables(draft: &mut Draft, name: &str) {
    let State { settings, records, .. } = &draft.state;
    let (Some(configured), Some(record)) = (settings.worlds.get(name), records.get(name)) else { return };
    let digest = peers::digest(name, configured);
    if record.model.tables.as_ref().is_none_or(|kept| kept.digest != digest)
        && let Some(text) = settings.tables.write(name)
    {
        let mut record = WorldRecord { rank: record.rank.next_minor(), ..WorldRecord::clone(record) };
        record.model.tables = Some(Arc::new(KeptTables { digest, text }));
        draft.put_record(name, Some(record.into()));
    }
}

/// A created world with all its model's edits, and with the settings that follow.
pub(super) struct Resolved {
    pub record: Arc<WorldRecord>,
    pub settings: Arc<WorldSettings>,
    // The rest is what those two were made from.
    stored: Arc<WorldRecord>,
    timebase_id: u64,
    edits: Arc<[ModelEdit]>,
    model: Option<Arc<WorldSettings>>,
    models_changed_at: UnixTime,
}

/// Returns `None` unless `stored` is the record of a created world that has not ended.
pub(super) fn resolve(state: &State, name: &str, stored: &Arc<WorldRecord>) -> Option<Arc<Resolved>> {
    let (like, timebase_id, models_changed_at) = (&stored.living()?.like, state.timebase.id(), state.models.changed_at);
    let model = state.worlds.get(like).or_else(|| state.models.former.get(like)?.as_ref());
    let slot = &state.models.cache.0[stable_hash_text(name) as usize % CACHE_SLOTS];
    let cached = lock(slot).clone().filter(|it| Arc::ptr_eq(&it.stored, stored) && it.timebase_id == timebase_id);
    if let Some(it) = &cached
        && (it.model.as_ref().map(Arc::as_ptr), it.models_changed_at) == (model.map(Arc::as_ptr), models_changed_at)
    {
        return cached;
    }

    // All readers wake at an edit, so each makes only the edits that are new since its last read.
    let edits = state.records.get(like).map(|record| record.model.edits.clone()).unwrap_or_default();
    let mut record = cached.as_ref().filter(|it| edits.starts_with(&it.edits)).map_or(stored, |it| &it.record).clone();
    let settings = model.map(|model| model.for_world(name)).unwrap_or_default();
    let mut world = World::new(settings, record.course.clone()?, &state.timebase);
    let followed = record.living()?.followed;
    for edit in edits.iter().filter(|edit| edit.logged_at > followed) {
        world = follow(Arc::make_mut(&mut record), world, edit)?;
    }
    let settings = world.on_course(world.course.clone(), models_changed_at.max(record.since)).settings.into();
    let (stored, model) = (stored.clone(), model.cloned());
    let resolved = Arc::new(Resolved { record, settings, stored, timebase_id, edits, model, models_changed_at });
    *lock(slot) = Some(resolved.clone());
    Some(resolved)
}

/// Makes a model's edit in a created world, as of the time at which it was made.
fn follow(record: &mut WorldRecord, world: World, edit: &ModelEdit) -> Option<World> {
    let &ModelEdit { logged_at, server_time, steps, ref tuning } = edit;
    record.created.as_mut()?.followed = logged_at;
    let wanted = tuning.for_created(world.formula());
    if world.course.tuning.serves(&wanted) {
        return Some(world);
    }
    // Another replica may have given it a command before it heard of the edit.
    let server_time = server_time.max(record.start_of_course(steps));
    let command = world.course.tuning.describe_edit_to(&wanted);
    let edited = record.change(&world, &Change::Edit(wanted), server_time, steps).ok()??.world;
    let game_times = Some([&world, &edited].map(|world| world.game_at(server_time)));
    record.history.add(HistoryEntry { server_time, logged_at, command, game_times, ..HistoryEntry::default() });
    Some(edited)
}

/// The worlds that were read lately. An almanac remembers what it has worked out, so each world needs its own.
#[derive(Clone)]
struct Cache(Arc<[Mutex<Option<Arc<Resolved>>>]>);

impl Default for Cache {
    fn default() -> Self {
        Self((0..CACHE_SLOTS).map(|_| Mutex::default()).collect())
    }
}

#[cfg(test)]
impl State {
    pub(super) fn without_cache(&self) -> Self {
        Self { models: Models { cache: Cache::default(), ..self.models.clone() }, ..self.clone() }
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
