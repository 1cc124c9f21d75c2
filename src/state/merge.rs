//! The rules between a replica and its cluster's bucket: whose state is newer, what a request stores there, and what
//! late news does to the time that subscribers see.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::apply::{Action, Draft, Effect, Rejection, Request, apply};
use super::created::{Deadline, end_if_due};
use super::history::push_within;
use super::record::Rank;
use super::world::World;
use super::{Displaced, OwnJump, Records, State, SyncChange, SyncRecord, WorldRecord, differences};
use crate::clock::{ClockSample, GameTime, Monotonic, Span, UnixTime, stable_hash};

/// A record that is dated further ahead than this was dated before NATS's clock was set back.
const MAX_DATE_AHEAD: Span = Span::seconds(2);
/// Late news of a command may move time by this much real time under the same jump id.
const MAX_SETTLING: Span = Span::SECOND;
/// A foreign record that fills the bucket gets this serial, unless it is blank. That outranks blank records, whose
/// serials begin at 1, and no command that was given in the cluster.
const FIRST_SERIAL_WITH_CONTENT: u64 = 1_000;
const MAX_DISPLACED_KEPT: usize = 32;

/// What a replica found when it read the bucket's server time.
#[derive(Clone, Debug)]
pub struct SyncReading {
    pub stored: Option<SyncRecord>,
    /// NATS's clock, which dates the stored record.
    pub nats_clock: ClockSample,
    /// NATS's clock has stepped, so the stored record's dates are wrong. Our timebase ran on, and can be dated anew.
    pub nats_clock_stepped: bool,
}

/// What a request would store in the bucket. It takes effect when it has been stored, and is merged.
#[derive(Debug)]
pub enum Proposal {
    Sync(Box<SyncRecord>),
    /// There are none if the command has been carried out before.
    Records(Records),
}

/// Tries a command, the edits that are due or a reset of server time on a state that is in step with the bucket.
pub fn propose(
    state: &State,
    request: &Request,
    reading: &SyncReading,
    wall: ClockSample,
) -> Result<(Proposal, Vec<Effect>), Rejection> {
    let (proposed, effects) = apply(state, request, wall)?;
    if matches!(request.action, Action::ResetSync) {
        return Ok((Proposal::Sync(successor_record(&proposed, reading).into()), Vec::new()));
    }
    let microseconds = serial_at(reading.nats_clock, wall.at);
    // A command stores one key, so that it wins or loses a race as a whole. The merge does again what follows from it.
    let is_ordered = |name: &str| !matches!(&request.action, Action::Command(order) if order.world != name);
    let changed = differences(&state.records, &proposed.records).filter(|(name, _)| is_ordered(name));
    let dated = changed.filter_map(|(name, record)| {
        let mut record = WorldRecord::clone(record?);
        let rank = &mut record.rank;
        // A command that had nothing to do is stored too, for its request id.
        let was_idle = state.records.get(name).is_some_and(|old| old.rank.serial == rank.serial);
        let counter = if was_idle { &mut rank.minor } else { &mut rank.serial };
        *counter = microseconds.max(*counter);
        Some((name.clone(), Arc::new(record)))
    });
    Ok((Proposal::Records(dated.collect()), effects))
}

fn serial_at(nats_clock: ClockSample, now: Monotonic) -> u64 {
    u64::try_from(nats_clock.time_at(now).0 / 1_000).unwrap_or(0)
}

pub(super) fn merge_sync<'a>(draft: &mut Draft<'a>, reading: &'a SyncReading) {
    let state = &mut draft.state;
    let ours = state.last_sync_change;
    let must_share = match &reading.stored {
        None => ours.id != 0,
        Some(stored) if ours_wins(ours, stored, reading, draft.wall.at) => true,
        Some(stored) => {
            adopt_sync(state, stored, reading.nats_clock, draft.wall);
            // Adopting may take a step of our own, which the other replicas must hear of.
            let has_own_step = state.last_sync_change.is_unshared;
            if !has_own_step {
                draft.caller = &stored.stepped_by;
            }
            has_own_step
        }
    };
    if must_share {
        draft.effects.push(Effect::ShareSync(successor_record(state, reading).into()));
    }
}

fn ours_wins(ours: SyncChange, stored: &SyncRecord, reading: &SyncReading, now: Monotonic) -> bool {
    if ours.id == stored.change_id {
        return reading.nats_clock_stepped;
    }
    let is_later = reading.nats_clock.time_at(ours.at) > stored.change_time;
    let stored_is_misdated = stored.change_time > reading.nats_clock.time_at(now) + MAX_DATE_AHEAD;
    // A change from our own disk was dated across a restart by a wall clock. Trust that only if the serials agree.
    let is_trusted = ours.is_unshared || ours.serial > stored.serial;
    (is_later || stored_is_misdated) && is_trusted
}

/// The same record is adopted again at each exchange, which keeps all replicas on NATS's pace.
fn adopt_sync(state: &mut State, stored: &SyncRecord, nats_clock: ClockSample, wall: ClockSample) {
    let is_known = state.last_sync_change.id == stored.change_id;
    state.last_sync_change = SyncChange::of(stored, nats_clock);
    if !is_known {
        state.recent_reports = Arc::default();
    } else if state.timebase.follows_host() {
        return;
    }
    let reference = ClockSample { at: wall.at, time: nats_clock.time_at(wall.at) };
    // Once subscribers may be watching, a small difference must be slewed away. So must one that those from before
    // a restart would see as time going back.
    let setback = state.timebase.slewable_setback(&stored.checkpoint, reference);
    if state.is_starting() && setback.is_none_or(|setback| setback <= MAX_SETTLING) {
        state.timebase.replace_with(&stored.checkpoint, reference, wall);
    } else if state.timebase.converge_on(&stored.checkpoint, reference, wall) {
        state.note_sync_change(wall.at);
        state.stepped_by.clear();
    }
}

/// Our server time, with a serial that outranks the stored record's.
fn successor_record(state: &State, reading: &SyncReading) -> SyncRecord {
    let ours = state.sync_record(reading.nats_clock);
    let least_serial = reading.stored.as_ref().map_or(0, |stored| stored.serial.saturating_add(1));
    SyncRecord { serial: ours.serial.max(least_serial), ..ours }
}

/// Looks only at the worlds that have changed since the last merge, here or in the bucket.
pub(super) fn merge_records(draft: &mut Draft, stored: &Records, nats_clock: ClockSample) {
    let before = draft.before;
    let names = BTreeSet::from_iter(differences(&before.bucket, stored).map(|(name, _)| name).chain(&before.unshared));
    let is_bucket_blank = std::cell::LazyCell::new(|| stored.values().all(|record| record.is_blank()));
    draft.state.nats_clock = Some(nats_clock);
    let now = Deadline::now(&draft.state, draft.wall.at);
    let is_unneeded = |name: &str, record: &WorldRecord| is_unneeded(before, name, record, now);
    let mut newer = Records::new();
    for name in names {
        let (ours, theirs) = (before.records.get(name), stored.get(name));
        let next_serial = theirs.map_or(Rank::of_serial(1), |theirs| theirs.rank.next_serial());
        let nats_time = serial_at(nats_clock, draft.wall.at);
        let raised = ours.filter(|&ours| Some(ours) != theirs).and_then(|ours| {
            let (least_serial, founded_at) = match ours.rank.is_foreign() {
                // What a daemon did alone fills a bucket in which nothing has been done.
                true if !ours.is_blank() && (theirs.is_none() || *is_bucket_blank) => {
                    (FIRST_SERIAL_WITH_CONTENT, nats_time)
                }
                // That a world had ended says nothing against a later one of its name.
                false if before.is_restored && !ours.has_ended() => (nats_time, 0),
                false if theirs.is_some_and(|theirs| must_outrank_a_new_start(ours, theirs)) => (0, ours.founded_at),
                _ => return None,
            };
            let rank = next_serial.max(Rank::of_serial(least_serial));
            let founded_at = theirs.map_or(founded_at, |theirs| theirs.founded_at.min(founded_at));
            Some(WorldRecord { rank, founded_at, ..WorldRecord::clone(ours) })
        });
        let is_news = |theirs: &&Arc<WorldRecord>| match ours {
            Some(ours) => *theirs != ours && theirs.rank >= ours.rank,
            None => !is_unneeded(name, theirs),
        };
        if let Some(raised) = raised {
            draft.put_record(name, Some(raised.into()));
        } else if let Some(theirs) = theirs.filter(is_news) {
            note_displaced(draft, name, theirs);
            draft.put_record(name, Some(theirs.clone()));
        }
        if draft.state.records.get(name).is_some_and(|record| record.living().is_some()) {
            end_if_due(draft, name);
        }

        match theirs.filter(|theirs| is_unneeded(name, theirs) && !draft.state.records.contains_key(name)) {
            Some(_) => draft.state.unneeded.insert(name.clone()),
            None => draft.state.unneeded.remove(name),
        };
        match draft.state.records.get(name) {
            // Ours is newer when NATS has lost data, or when we have amended it.
            Some(ours) if theirs.map_or(!is_unneeded(name, ours), |theirs| ours.rank > theirs.rank) => {
                // A foreign record stays so here until it is read back, since another replica may write first.
                let founded = || WorldRecord { rank: next_serial, founded_at: nats_time, ..WorldRecord::clone(ours) };
                newer.insert(name.clone(), if ours.rank.is_foreign() { founded().into() } else { ours.clone() });
            }
            _ => _ = draft.state.unshared.remove(name),
        }
    }
    let state = &mut draft.state;
    (state.bucket, state.is_newcomer) = (stored.clone(), false);
    state.unshared.extend(newer.keys().cloned());
    state.merged_at = state.merged_at.filter(|&time| (now.nats_time - time).abs() < Span::HOUR).or(Some(now.nats_time));
    let has_news = std::mem::take(&mut state.is_restored) || state.merged_at != before.merged_at;
    draft.effects.extend(has_news.then_some(Effect::LocalStateChanged));
    draft.effects.extend(mark_late_changes(state, before, draft.wall.at));
    if !newer.is_empty() {
        draft.effects.push(Effect::ShareRecords(newer));
    }
}

/// After NATS has lost its data, a replica that has no state begins each world anew, from its formula. That must not
/// replace the world's settings, and even with a command it must not replace the time that the world has kept.
fn must_outrank_a_new_start(ours: &WorldRecord, theirs: &WorldRecord) -> bool {
    let keeps_time = ours.course.as_ref().is_some_and(|course| course.tuning.keeps_time == Some(true));
    let has_more_to_lose = theirs.is_blank() || (keeps_time && !ours.is_blank());
    ours.founded_at < theirs.founded_at && ours.rank <= theirs.rank && ours.course.is_some() && has_more_to_lose
}

/// Tells of the commands and edits in our record that `winner` lacks.
fn note_displaced(draft: &mut Draft, name: &Arc<str>, winner: &WorldRecord) {
    // A created world takes its history with it when it ends.
    let born_at = |record: &WorldRecord| record.created.as_ref().map(|created| created.born_at);
    let goes_on =
        |ours: &&Arc<WorldRecord>| winner.has_content() && !winner.has_ended() && born_at(ours) >= born_at(winner);
    let Some(ours) = draft.before.records.get(name).filter(goes_on) else { return };
    // No caller asked for the end of a lifetime, and it will come again.
    for entry in ours.history.missing_from(&winner.history).filter(|entry| !ours.has_ended() || entry.digest != 0) {
        let displaced = Displaced { world: name.clone(), entry: entry.clone(), found_at: draft.wall.at };
        push_within(MAX_DISPLACED_KEPT, Arc::make_mut(&mut draft.state.displaced), displaced.clone());
        draft.effects.push(Effect::Displaced(displaced));
    }
}

/// Whether the record says only that a world which we do not have has no state and no history, or ended long ago.
fn is_unneeded(state: &State, name: &str, record: &WorldRecord, now: Deadline) -> bool {
    let has_ended_long_ago = record.has_ended() && Deadline::of(record).is_some_and(|deadline| deadline.has_come(now));
    (has_ended_long_ago || !record.has_content()) && !state.settings.worlds.contains_key(name)
}

/// Gives a new jump id to each world that would move too far under its old one, if `state` replaces `shown` at `now`.
///
/// A command is late when another replica gave it some time ago, or when the disk was slow to save it.
pub fn mark_late_changes(state: &mut State, shown: &State, now: Monotonic) -> Vec<Effect> {
    let mut effects = Vec::new();
    if state.is_starting() || state.records.ptr_eq(&shown.records) {
        return effects;
    }
    // A paused world keeps the id that it had at the pause. If a step came since, that is the id from before the
    // step, so we compare with what was shown then too.
    let shown_before_step = shown.timebase_before_step.map(|timebase| State { timebase, ..shown.clone() });
    let records = state.records.clone();
    for (name, _) in differences(&shown.records, &records) {
        effects.extend(mark_late_edit(state, shown, name, now));
        let (Ok(after), Ok(record)) = (state.world(name), state.record_of(name)) else { continue };
        let under_same_id = [shown].into_iter().chain(&shown_before_step).find_map(|earlier| {
            let before = earlier.world(name).ok()?;
            (before.jump_id() == after.jump_id()).then_some((earlier, before))
        });
        let Some((earlier, before)) = under_same_id else {
            state.own_jumps.remove(name);
            continue;
        };
        if !may_settle((&before, earlier.timebase.time_at(now)), (&after, state.timebase.time_at(now))) {
            let id = stable_hash(&[earlier.jump_id(name, &before).into(), record.rank.serial.into()]);
            let jump = OwnJump { shared_id: after.jump_id(), id };
            if state.own_jumps.insert(name.clone(), jump) != Some(jump) {
                effects.push(Effect::OwnJump(name.to_string()));
            }
        }
    }
    effects
}

/// The worlds that are like a model are too many to look at, so if its rate has changed late, all of them jump.
fn mark_late_edit(state: &mut State, shown: &State, model: &Arc<str>, now: Monotonic) -> Option<Effect> {
    let (old, new) = (shown.records.get(model)?, state.records.get(model)?);
    let (known, rate) = (old.model.edits.last().map(|edit| edit.logged_at), &old.course.as_ref()?.tuning.formula.rate);
    let edit = new.model.edits.iter().find(|edit| Some(edit.logged_at) > known && edit.tuning.formula.rate != *rate)?;
    let is_late = state.timebase.time_at(now) - edit.server_time > MAX_SETTLING;
    (is_late && state.created.has_any_like(model)).then(|| {
        let heard_at = Deadline::now(state, now).steady_time;
        state.late_edits.insert(model.clone(), heard_at);
        state.models.note_change(state.timebase.time_at(now));
        Effect::OwnJump(format!("those like {model}"))
    })
}

/// Whether a world's time may change from the one to the other with no jump. Each comes with its server time.
fn may_settle(old: (&World, UnixTime), new: (&World, UnixTime)) -> bool {
    let [(from, old_tolerance), (to, new_tolerance)] = [old, new].map(|(world, now)| time_and_tolerance(world, now));
    from - to <= old_tolerance && to - from <= old_tolerance.max(new_tolerance)
}

/// The world's game time, and the game time that `MAX_SETTLING` is worth there.
fn time_and_tolerance(world: &World, now: UnixTime) -> (GameTime, Span) {
    let timeline = world.timeline();
    let time = timeline.game_at(now);
    let covered = time - timeline.game_at(now - MAX_SETTLING);
    // A world that stands needs some too. Replicas' clocks differ a little, and one may learn of two commands at once.
    let stands = world.is_paused() || world.hold_at(now).is_some();
    let if_resumed = if stands { world.rate().game_after(time, MAX_SETTLING) - time } else { Span::ZERO };
    (time, covered.max(if_resumed))
}
