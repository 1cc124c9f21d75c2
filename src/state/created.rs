//! Worlds that are created at run time: how each begins and ends, and an index of them all.

use std::fmt;
use std::sync::Arc;

use imbl::OrdSet;

use super::apply::{Draft, Effect, Rejection};
use super::command::{Command, Instruction, Order};
use super::history::{HistoryEntry, Log};
use super::journal::Change;
use super::world::{Course, World};
use super::{ByWorld, Records, State, WorldRecord};
use crate::clock::{Formula, GameTime, Monotonic, Origin, Span, TimeOfDay, UnixTime, stable_hash, stable_hash_text};
use crate::format::write_span;

/// A world that has ended leaves its record for this long, so that all replicas hear of that and retries do nothing.
const ENDED_RECORD_LIFE: Span = Span::DAY;
const MAX_REQUESTS: usize = 16;
/// Writing this many keeps commands waiting for some milliseconds.
const MAX_TENDED_AT_ONCE: usize = 512;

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
    /// The name of its model.
    pub like: Arc<str>,
    /// By the steady clock, which steps do not move. It tells the world from others that have had its name.
    pub born_at: UnixTime,
    /// When its lifetime ends; or once it has ended, when that was.
    pub end: Option<Deadline>,
    /// The `logged_at` of the model's last edit that the record includes.
    pub followed: UnixTime,
    /// The last creations and deletions under this name, oldest first: a hash of each request id, and the digest.
    pub requests: Vec<(u64, u64)>,
}

/// An instant by two clocks. It has come when both say so, so that no one wrong clock in a cluster can end a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline {
    pub steady_time: UnixTime,
    /// For a daemon that runs alone, it is the steady time again.
    pub nats_time: UnixTime,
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
    LikeIsCreated,
    #[error("this world is the config's; to remove it, take it out of that")]
    NotCreated,
    #[error("this request_id created a world that has since ended; for another, want another id")]
    HasEnded,
}

impl Creation {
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

impl Created {
    /// Differs between worlds that have had the same name. Cursors hold it, so it must never change.
    pub fn id(&self, name: &str) -> u64 {
        stable_hash(&[stable_hash_text(name).into(), self.born_at.0])
    }

    /// The digest of the request with this id, and whether no other has come since.
    fn find_request(&self, request_id: &str) -> Option<(u64, bool)> {
        let wanted = (!request_id.is_empty()).then(|| stable_hash_text(request_id))?;
        let (later, &(_, digest)) = self.requests.iter().rev().enumerate().find(|(_, (id, _))| *id == wanted)?;
        Some((digest, later == 0))
    }

    fn note_request(&mut self, order: &Order) {
        let kept = &self.requests[self.requests.len().saturating_sub(MAX_REQUESTS - 1)..];
        self.requests = [kept, &[(stable_hash_text(&order.request_id), order.digest())]].concat();
    }
}

impl Deadline {
    /// A replica that has not read NATS's clock yet takes it to be early.
    pub(super) fn now(state: &State, at: Monotonic) -> Self {
        let steady_time = state.timebase.time_at(at) - state.timebase.steps().total;
        let of_nats = state.nats_clock.map_or(UnixTime(0), |clock| clock.time_at(at));
        Self { steady_time, nats_time: if state.settings.cluster.is_some() { of_nats } else { steady_time } }
    }

    fn later_by(self, span: Span) -> Self {
        Self { steady_time: self.steady_time + span, nats_time: self.nats_time + span }
    }

    /// When a created world is to end, or after that its record to go.
    pub(super) fn of(record: &WorldRecord) -> Option<Self> {
        Some(record.created.as_ref()?.end?.later_by(if record.has_ended() { ENDED_RECORD_LIFE } else { Span::ZERO }))
    }

    pub(super) fn has_come(self, now: Self) -> bool {
        self.steady_time <= now.steady_time && self.nats_time <= now.nats_time
    }
}

pub(super) fn create(draft: &mut Draft, order: &Order, creation: &Creation) -> Result<(), Rejection> {
    if is_repeated(draft, order)? {
        return Ok(());
    }
    let (state, now, steps) = (&draft.state, draft.server_time(), draft.state.timebase.steps());
    let earlier = state.records.get(&*order.world).cloned().unwrap_or_default();
    let limit = state.settings.max_created_worlds;
    if state.id_of(&order.world).is_ok() {
        return Err(BadLifecycle::NameInUse.into());
    } else if earlier.course.is_some() {
        return Err(BadLifecycle::NameReserved.into());
    }
    let (model, of_model) = (state.world(&creation.like)?, state.record_of(&creation.like)?);
    if of_model.created.is_some() {
        return Err(BadLifecycle::LikeIsCreated.into());
    } else if state.created.count >= limit {
        return Err(BadLifecycle::TooMany(limit).into());
    }

    let (birth, namesake) = (Deadline::now(state, draft.wall.at), earlier.created.as_ref());
    let created = Created {
        like: creation.like.as_str().into(),
        born_at: namesake.map_or(birth.steady_time, |namesake| birth.steady_time.max(namesake.born_at + Span(1))),
        end: creation.lifetime.map(|lifetime| birth.later_by(lifetime)),
        followed: of_model.model.edits.last().map_or(UnixTime(0), |edit| edit.logged_at),
        requests: namesake.map(|namesake| namesake.requests.clone()).unwrap_or_default(),
    };
    let mut world = model.on_course(first_course(&model, model.game_at(now), now), now);
    let no_past = Log { count: 1, ..Log::default() };
    let mut record = WorldRecord {
        rank: earlier.rank.next_serial(),
        course: Some(world.course.clone()),
        since: now,
        // If the last step proves wrong, the journal must have all that was done to the world.
        step_total: steps.total_beyond_doubt(now),
        past: no_past.clone(),
        created: Some(created),
        ..WorldRecord::default()
    };
    let pause = creation.paused.then_some(Change::Command { command: Command::Pause, end_hold: false });
    for change in creation.start.map(Change::Begin).into_iter().chain(pause) {
        world = record.change(&world, &change, now, steps)?.map_or(world, |changed| changed.world);
    }
    // A copy has no spare room in its lists, which would double the size of an idle world.
    let record = WorldRecord { past: no_past, journal: record.journal.clone(), ..record };
    log_order(draft, order, record, Some([&model, &world].map(|world| world.game_at(now))));
    Ok(())
}

/// The course of a world that was created just now, if it is to begin at the next `start` instead.
pub(super) fn begin(world: &World, start: TimeOfDay, now: UnixTime) -> Result<Course, Rejection> {
    match world.formula().frozen_at {
        Some(time) => Err(Rejection::Frozen(time)),
        None => Ok(first_course(world, world.game_at(now).forward_to(start), now)),
    }
}

/// The course of a world that begins at `game`, and has the settings and the dates of `model`.
fn first_course(model: &World, game: GameTime, now: UnixTime) -> Course {
    let own = Formula { origin: Origin::Epoch(now), game_offset: Span(game.0), ..Formula::default() };
    Course { date_shift: model.course.date_shift, ..Course::bare(model.course.tuning.for_created(&own)) }
}

pub(super) fn delete(draft: &mut Draft, order: &Order) -> Result<(), Rejection> {
    if is_repeated(draft, order)? {
        return Ok(());
    }
    let record = draft.state.record_of(&order.world)?;
    let created = record.living().ok_or(BadLifecycle::NotCreated)?.clone();
    let created = Some(Created { end: Some(Deadline::now(&draft.state, draft.wall.at)), ..created });
    log_order(draft, order, WorldRecord { rank: record.rank.next_serial(), created, ..WorldRecord::default() }, None);
    Ok(())
}

fn is_repeated(draft: &mut Draft, order: &Order) -> Result<bool, Rejection> {
    let Some(record) = draft.state.records.get(&*order.world) else { return Ok(false) };
    let earlier = record.created.as_ref().and_then(|created| created.find_request(&order.request_id));
    let Some((digest, is_last)) = earlier else { return Ok(false) };
    if digest != order.digest() {
        return Err(Rejection::ReusedRequestId("one that created or deleted a world of this name".into()));
    }
    if order.command != Instruction::Delete && (!is_last || record.has_ended()) {
        return Err(BadLifecycle::HasEnded.into());
    }
    draft.effects.push(Effect::Repeated);
    Ok(true)
}

fn log_order(draft: &mut Draft, order: &Order, mut record: WorldRecord, game_times: Option<[GameTime; 2]>) {
    record.created.iter_mut().for_each(|created| created.note_request(order));
    record.history.add(HistoryEntry { game_times, ..draft.entry_for(order) });
    draft.put_record(&order.world, Some(record.into()));
}

/// Meets some of the deadlines that have come, and writes some of the worlds that are many edits behind.
pub(super) fn tend(draft: &mut Draft) {
    let State { created, records, .. } = draft.before;
    let now = Deadline::now(draft.before, draft.wall.at);
    let by_steady_time = created.deadlines.iter().take_while(|(deadline, _)| deadline.steady_time <= now.steady_time);
    for (_, name) in by_steady_time.filter(|(deadline, _)| deadline.has_come(now)).take(MAX_TENDED_AT_ONCE) {
        end_if_due(draft, name);
    }
    let far_behind = created.models().flat_map(|model| {
        let oldest_kept = records.get(model).and_then(|record| record.model.oldest_edit_to_keep());
        created.like(model).take_while(move |&&(followed, _)| Some(followed) < oldest_kept)
    });
    for (_, name) in far_behind.take(MAX_TENDED_AT_ONCE) {
        if let Ok(record) = draft.state.record_of(name) {
            let caught_up = WorldRecord { rank: record.rank.next_minor(), ..WorldRecord::clone(&record) };
            draft.put_record(name, Some(caught_up.into()));
        }
    }
}

/// Ends a world whose lifetime is over, or drops the record of one that ended long ago. Each replica does this by itself.
pub(super) fn end_if_due(draft: &mut Draft, name: &str) {
    let Some(record) = draft.state.records.get(name) else { return };
    let now = Deadline::now(&draft.state, draft.wall.at);
    let Some(deadline) = Deadline::of(record).filter(|deadline| deadline.has_come(now)) else { return };
    if record.has_ended() {
        return draft.put_record(name, None);
    }
    let mut ended = WorldRecord { rank: record.rank.next_minor(), created: record.created.clone(), ..<_>::default() };
    let (logged_at, command) = (deadline.steady_time, "end of its lifetime".to_owned());
    let server_time = logged_at + draft.state.timebase.steps().total;
    ended.history.add(HistoryEntry { server_time, logged_at, command, ..HistoryEntry::default() });
    draft.put_record(name, Some(ended.into()));
    draft.effects.push(Effect::Ended { world: name.into(), why: "its lifetime is over" });
}

/// Drops the created worlds that the bucket no longer has, since they ended while this replica was away.
pub(super) fn drop_purged(draft: &mut Draft, bucket: &Records) {
    let before = draft.before;
    for (name, ours) in before.records.iter().filter(|(_, ours)| ours.created.is_some() && !ours.rank.is_foreign()) {
        let theirs = bucket.get(name);
        if theirs.is_none_or(|theirs| theirs.created.is_none()) {
            draft.put_record(name, theirs.cloned());
            let why = "the bucket no longer has it";
            draft.effects.extend(ours.living().map(|_| Effect::Ended { world: name.clone(), why }));
        }
    }
}

/// What follows from the records of the created worlds, kept so that nothing needs to visit them all.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct CreatedWorlds {
    /// Those that have not ended, by model. Each comes after the last edit that its record includes.
    by_model: ByWorld<OrdSet<(UnixTime, Arc<str>)>>,
    pub count: usize,
    deadlines: OrdSet<(Deadline, Arc<str>)>,
    /// The records that a reload may have to change: those of other worlds than created ones, and any with holds.
    pub affected_by_reloads: OrdSet<Arc<str>>,
}

impl CreatedWorlds {
    pub fn of(records: &Records) -> Self {
        let mut worlds = Self::default();
        records.iter().for_each(|(name, record)| worlds.replace(name, None, Some(record)));
        worlds
    }

    /// Keeps up with a change of any world's record.
    pub fn replace(&mut self, name: &Arc<str>, old: Option<&WorldRecord>, new: Option<&WorldRecord>) {
        let has_holds = |record: &WorldRecord| record.course.as_ref().is_some_and(|course| !course.holds.is_empty());
        match [old, new].map(|record| record.is_some_and(|record| record.created.is_none() || has_holds(record))) {
            [false, true] => _ = self.affected_by_reloads.insert(name.clone()),
            [true, false] => _ = self.affected_by_reloads.remove(name),
            _ => {}
        }
        if let Some(deadline) = old.and_then(Deadline::of) {
            self.deadlines.remove(&(deadline, name.clone()));
        }
        self.deadlines.extend(new.and_then(Deadline::of).map(|deadline| (deadline, name.clone())));

        let [old, new] = [old, new].map(|record| record?.living().map(|created| (&created.like, created.followed)));
        if old == new {
            return;
        }
        if let Some((like, followed)) = old
            && let Some(worlds) = self.by_model.get_mut(like)
        {
            worlds.remove(&(followed, name.clone()));
            self.count -= 1;
            if worlds.is_empty() {
                self.by_model.remove(like);
            }
        }
        if let Some((like, followed)) = new {
            self.by_model.entry(like.clone()).or_default().insert((followed, name.clone()));
            self.count += 1;
        }
    }

    /// Those that are in use.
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

    pub fn until_next_deadline(&self, now: Deadline) -> Option<Span> {
        let (next, _) = self.deadlines.get_min()?;
        Some((next.steady_time - now.steady_time).max(next.nats_time - now.nats_time))
    }
}
