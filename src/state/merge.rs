//! The rules between a replica and its cluster's bucket: whose state is newer, and what a request stores there.

use std::sync::Arc;

use super::apply::{Applied, Rejection, Request, apply};
use super::jumps::MAX_SETTLING;
use super::model::{State, SyncChange};
use super::records::{SyncRecord, WorldRecord, Worlds};
use crate::clock::{ClockSample, Monotonic, Span};

/// A record that is dated further ahead than this was dated before NATS's clock was set back.
const MAX_DATE_AHEAD: Span = Span::seconds(2);

/// What a replica found when it read the bucket's time.
#[derive(Clone, Copy, Debug)]
pub struct SyncReading {
    pub stored: Option<SyncRecord>,
    /// NATS's clock, which dates the stored record.
    pub nats_clock: ClockSample,
    /// That clock has stepped, so the stored record's dates are wrong. Ours ran on, and can be dated anew.
    pub nats_clock_stepped: bool,
}

#[derive(Debug)]
pub struct Merged<R> {
    pub state: State,
    /// What should replace the stored record, if anything.
    pub replacement: Option<R>,
}

/// What a request would store. It takes effect when it has been stored and is merged.
#[derive(Debug)]
pub enum Proposal {
    Nothing,
    Sync(SyncRecord),
    World(String, WorldRecord),
}

/// Applies `request` to a state that is in step with the bucket.
pub fn propose(
    state: &State,
    request: &Request,
    reading: &SyncReading,
    wall: ClockSample,
) -> Result<Proposal, Rejection> {
    let Applied { state: proposed, is_repeat, .. } = apply(state, request, wall)?;
    if is_repeat {
        return Ok(Proposal::Nothing);
    }
    if proposed.last_sync_change != state.last_sync_change {
        return Ok(Proposal::Sync(successor_record(&proposed, reading)));
    }
    let Request::Command { world, .. } = request else { return Ok(Proposal::Nothing) };
    // A command that had nothing to do is stored too. It must outrank one that NATS has lost and that comes back.
    let mut record = proposed.worlds.get(world).cloned().unwrap_or_default();
    let nats_time = reading.nats_clock.time_at(wall.at);
    let microseconds = u64::try_from(nats_time.0 / 1_000).unwrap_or(0);
    let last_serial = state.worlds.get(world).map_or(0, |last| last.serial);
    record.serial = last_serial.saturating_add(1).max(microseconds);
    Ok(Proposal::World(world.clone(), record))
}

/// Adopts the stored time unless ours is newer.
pub fn merge_sync(before: &State, reading: &SyncReading, wall: ClockSample) -> Merged<SyncRecord> {
    let mut state = before.clone();
    let ours = state.last_sync_change;
    let must_replace = match &reading.stored {
        None => ours.id != 0,
        Some(stored) if ours_wins(ours, stored, reading, wall.at) => true,
        Some(stored) => {
            adopt_sync(&mut state, stored, reading, wall);
            // Adopting may take a step that the other replicas must hear of.
            state.last_sync_change.is_unshared
        }
    };
    state.note_any_step(before, wall);
    let replacement = must_replace.then(|| successor_record(&state, reading));
    Merged { state, replacement }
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
fn adopt_sync(state: &mut State, stored: &SyncRecord, reading: &SyncReading, wall: ClockSample) {
    let is_known = state.last_sync_change.id == stored.change_id;
    state.last_sync_change = SyncChange::from_record(stored, reading.nats_clock);
    if !is_known {
        state.recent_reports.clear();
    }
    if is_known && state.timebase.follows_host() {
        return;
    }
    let reference = ClockSample { at: wall.at, time: reading.nats_clock.time_at(wall.at) };
    // Once subscribers may be watching, a small difference must be slewed away. So must one that those from before
    // a restart would see as time going back.
    let setback = state.timebase.slewable_setback(&stored.checkpoint, reference);
    if state.is_starting() && setback.is_none_or(|setback| setback <= MAX_SETTLING) {
        state.timebase.replace_with(&stored.checkpoint, reference, wall);
        return;
    }
    let before = state.clone();
    let took_own_step = state.timebase.converge_on(&stored.checkpoint, reference, wall);
    state.drop_what_is_over(&before, wall.at);
    if took_own_step {
        state.note_sync_change(wall.at);
    }
}

/// Our time, with a serial that outranks the stored record's.
fn successor_record(state: &State, reading: &SyncReading) -> SyncRecord {
    let mut record = state.sync_record(reading.nats_clock);
    if let Some(stored) = reading.stored {
        record.serial = record.serial.max(stored.serial.saturating_add(1));
    }
    record
}

/// Adopts each stored record unless ours is newer, as it is when NATS has lost data. The replacement has those.
pub fn merge_worlds(before: &State, stored: &Worlds, wall: ClockSample) -> Merged<Worlds> {
    let mut state = before.clone();
    settle_foreign_records(&mut state, stored.is_empty());
    for (name, record) in stored {
        let is_news = match state.worlds.get(name) {
            Some(ours) => record != ours && record.serial >= ours.serial,
            None => !is_unneeded(&state, name, record),
        };
        if is_news {
            Arc::make_mut(&mut state.worlds).insert(name.clone(), record.clone());
        }
    }
    if state.worlds != before.worlds {
        state.note_removed_worlds(wall.time);
        state.mark_late_changes(before, wall.at);
    }

    let is_unshared = |&(name, ours): &(&String, &WorldRecord)| match stored.get(name) {
        Some(stored) => ours.serial > stored.serial,
        None => !is_unneeded(&state, name, ours),
    };
    let unshared: Worlds =
        state.worlds.iter().filter(is_unshared).map(|(name, ours)| (name.clone(), ours.clone())).collect();
    Merged { replacement: Some(unshared).filter(|unshared| !unshared.is_empty()), state }
}

/// The stored records that have outlived their use here, and may be deleted.
pub fn unneeded_records<'a>(state: &State, stored: &'a Worlds) -> impl Iterator<Item = &'a String> {
    let is_forgotten = |name: &String, record| !state.worlds.contains_key(name) && is_unneeded(state, name, record);
    stored.iter().filter(move |(name, record)| is_forgotten(name, record)).map(|(name, _)| name)
}

/// Whether it says only that a world which we do not have has no state and no history.
fn is_unneeded(state: &State, name: &str, record: &WorldRecord) -> bool {
    !record.has_content() && !state.settings.worlds.contains_key(name)
}

/// What a daemon brings along fills an empty bucket, and otherwise gives way as a whole.
fn settle_foreign_records(state: &mut State, bucket_is_empty: bool) {
    if state.worlds.values().all(|record| record.serial != WorldRecord::FOREIGN) {
        return;
    }
    let worlds = Arc::make_mut(&mut state.worlds);
    if bucket_is_empty {
        worlds.values_mut().for_each(|record| record.serial = record.serial.max(WorldRecord::FOREIGN + 1));
    } else {
        worlds.retain(|_, record| record.serial != WorldRecord::FOREIGN);
    }
}
