//! The rules between a replica and its cluster's bucket: whose state is newer, what a request stores there, and what
//! late news does to the time that subscribers see.

use std::sync::Arc;

use super::apply::{Action, Draft, Effect, Rejection, Request, apply};
use super::world::World;
use super::{OwnJump, Records, State, SyncChange, SyncRecord, WorldRecord};
use crate::clock::{ClockSample, GameTime, Monotonic, Span, UnixTime, stable_hash};

/// A record that is dated further ahead than this was dated before NATS's clock was set back.
const MAX_DATE_AHEAD: Span = Span::seconds(2);
/// Late news of a command may move time by this much real time under the same jump id.
const MAX_SETTLING: Span = Span::SECOND;

/// What a replica found when it read the bucket's server time.
#[derive(Clone, Debug)]
pub struct SyncReading {
    pub stored: Option<SyncRecord>,
    /// NATS's clock, which dates the stored record.
    pub nats_clock: ClockSample,
    /// NATS's clock has stepped, so the stored record's dates are wrong. Our timebase ran on, and can be dated anew.
    pub nats_clock_stepped: bool,
}

/// What a caller's request would store in the bucket. It takes effect when it has been stored, and is merged.
#[derive(Debug)]
pub enum Proposal {
    /// The command has been carried out before.
    Repeat,
    Sync(SyncRecord),
    Record(String, WorldRecord),
}

/// Tries a command or a reset of server time on a state that is in step with the bucket.
pub fn propose(
    state: &State,
    request: &Request,
    reading: &SyncReading,
    wall: ClockSample,
) -> Result<Proposal, Rejection> {
    let (proposed, effects) = apply(state, request, wall)?;
    let Action::Command { world, .. } = &request.action else {
        return Ok(Proposal::Sync(successor_record(&proposed, reading)));
    };
    if effects.contains(&Effect::Repeated) {
        return Ok(Proposal::Repeat);
    }
    // A command that had nothing to do is stored too. It must outrank one that NATS has lost and that comes back.
    let mut record = proposed.records.get(world).cloned().unwrap_or_default();
    let nats_microseconds = u64::try_from(reading.nats_clock.time_at(wall.at).0 / 1_000).unwrap_or(0);
    record.serial = record.serial.max(nats_microseconds);
    Ok(Proposal::Record(world.clone(), record))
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
        draft.effects.push(Effect::ShareSync(successor_record(state, reading)));
    }
}

fn ours_wins(ours: SyncChange, stored: &SyncRecord, reading: &SyncReading, now: Monotonic) -> bool {
    if ours.id == stored.change_id {
        return reading.nats_clock_stepped;
    }
    let is_later = reading.nats_clock.time_at(ours.at) > stored.change_time;
    let stored_is_misdated = stored.change_time > reading.nats_clock.time_at(now) + MAX_DATE_AHEAD;
    // A change from the state file was dated across a restart by a wall clock. Trust that only if the serials agree.
    let is_trusted = ours.is_unshared || ours.serial > stored.serial;
    (is_later || stored_is_misdated) && is_trusted
}

/// The same record is adopted again at each exchange, which keeps all replicas on NATS's pace.
fn adopt_sync(state: &mut State, stored: &SyncRecord, nats_clock: ClockSample, wall: ClockSample) {
    let is_known = state.last_sync_change.id == stored.change_id;
    state.last_sync_change = SyncChange::of(stored, nats_clock);
    if !is_known {
        state.recent_reports.clear();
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

/// Our record of a world is newer than the bucket's when NATS has lost data, or when we have amended it.
pub(super) fn merge_records(draft: &mut Draft, stored: &Records) {
    // Records that were made alone or in another cluster are kept only if the bucket has none at all.
    for (name, foreign) in draft.before.records.iter().filter(|(_, record)| record.serial == WorldRecord::FOREIGN) {
        let kept = stored.is_empty().then(|| WorldRecord { serial: WorldRecord::FOREIGN + 1, ..foreign.clone() });
        draft.put_record(name, kept);
    }
    for (name, record) in stored {
        let is_news = match draft.state.records.get(name) {
            Some(ours) => record != ours && record.serial >= ours.serial,
            None => !is_unneeded(&draft.state, name, record),
        };
        if is_news {
            draft.put_record(name, Some(record.clone()));
        }
    }
    if !Arc::ptr_eq(&draft.state.records, &draft.before.records) {
        draft.date_removed_worlds();
        draft.effects.extend(mark_late_changes(&mut draft.state, draft.before, draft.wall.at));
    }

    let is_newer = |&(name, ours): &(&String, &WorldRecord)| match stored.get(name) {
        Some(stored) => ours.serial > stored.serial,
        None => !is_unneeded(&draft.state, name, ours),
    };
    let newer: Records =
        draft.state.records.iter().filter(is_newer).map(|(name, ours)| (name.clone(), ours.clone())).collect();
    if !newer.is_empty() {
        draft.effects.push(Effect::ShareRecords(newer));
    }
}

/// Names the stored records that have outlived their use here, and may be deleted.
pub fn unneeded_records<'a>(state: &State, stored: &'a Records) -> impl Iterator<Item = &'a String> {
    let is_forgotten = |name: &String, record| !state.records.contains_key(name) && is_unneeded(state, name, record);
    stored.iter().filter(move |(name, record)| is_forgotten(name, record)).map(|(name, _)| name)
}

/// Whether the record says only that a world which we do not have has no state and no history.
fn is_unneeded(state: &State, name: &str, record: &WorldRecord) -> bool {
    !record.has_content() && !state.settings.worlds.contains_key(name)
}

/// Gives a new jump id to each world that would move too far under its old one, if `state` replaces `shown` at `now`.
///
/// A command is late when another replica gave it some time ago, or when the disk was slow to save it.
pub fn mark_late_changes(state: &mut State, shown: &State, now: Monotonic) -> Vec<Effect> {
    let mut effects = Vec::new();
    if state.is_starting() || Arc::ptr_eq(&state.records, &shown.records) {
        return effects;
    }
    // A paused world keeps the id that it had at the pause. If a step came since, that is the id from before the
    // step, so we compare with what was shown then too.
    let shown_before_step = shown.timebase_before_step.map(|timebase| State { timebase, ..shown.clone() });
    let changed = state.records.iter().filter(|&(name, record)| shown.records.get(name) != Some(record));
    let dropped = shown.records.iter().filter(|&(name, _)| !state.records.contains_key(name));
    for (name, record) in changed.chain(dropped) {
        let Ok(after) = state.world(name) else { continue };
        let under_same_id = [shown].into_iter().chain(&shown_before_step).find_map(|earlier| {
            let before = earlier.world(name).ok()?;
            (before.jump_id() == after.jump_id()).then_some((earlier, before))
        });
        let Some((earlier, before)) = under_same_id else {
            Arc::make_mut(&mut state.own_jumps).remove(name);
            continue;
        };
        if !may_settle((&before, earlier.timebase.time_at(now)), (&after, state.timebase.time_at(now))) {
            let id = stable_hash(&[earlier.jump_id(name, &before).into(), record.serial.into()]);
            let jump = OwnJump { shared_id: after.jump_id(), id };
            if Arc::make_mut(&mut state.own_jumps).insert(name.clone(), jump) != Some(jump) {
                effects.push(Effect::OwnJump(name.clone()));
            }
        }
    }
    effects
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
    let stands = world.is_paused() || world.is_held(now);
    let if_resumed = if stands { world.rate().game_after(time, MAX_SETTLING) - time } else { Span::ZERO };
    (time, covered.max(if_resumed))
}
