//! The rules between a replica and its cluster's bucket: whose state is newer, and what a request stores there.

use std::sync::Arc;

use super::apply::{Rejection, Request, apply};
use super::model::{State, SyncChange};
use super::records::{SyncRecord, Worlds};
use crate::clock::{ClockSample, Monotonic, Span};

/// A record that is dated further ahead than this was dated before NATS's clock was set back.
const MAX_DATE_AHEAD: Span = Span::seconds(2);

/// What a replica found when it read the bucket's time.
#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    pub stored: Option<SyncRecord>,
    /// NATS's clock, which dates the stored record.
    pub nats_clock: ClockSample,
    /// That clock has stepped, so the stored record's dates are wrong. Ours ran on, and can be dated anew.
    pub nats_clock_stepped: bool,
    /// Subscribers may be watching, so a small difference must be slewed away.
    pub is_serving: bool,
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
    Worlds(Worlds),
}

/// Applies `request` to a state that is in step with the bucket.
pub fn propose(
    state: &State,
    request: &Request,
    exchange: &Exchange,
    wall: ClockSample,
) -> Result<Proposal, Rejection> {
    let proposed = apply(state, request, wall)?.state;
    if proposed.worlds != state.worlds {
        let nats_time = exchange.nats_clock.time_at(wall.at);
        let microseconds = u64::try_from(nats_time.0 / 1_000).unwrap_or(0);
        let mut worlds = Worlds::clone(&proposed.worlds);
        worlds.serial = worlds.serial.max(microseconds);
        return Ok(Proposal::Worlds(worlds));
    }
    if proposed.last_sync_change != state.last_sync_change {
        return Ok(Proposal::Sync(successor_record(&proposed, exchange)));
    }
    Ok(Proposal::Nothing)
}

/// Adopts the stored time unless ours is newer.
pub fn merge_sync(state: &State, exchange: &Exchange, wall: ClockSample) -> Merged<SyncRecord> {
    let mut state = state.clone();
    let ours = state.last_sync_change;
    let must_replace = match &exchange.stored {
        None => ours.id != 0,
        Some(stored) if ours_wins(ours, stored, exchange, wall.at) => true,
        Some(stored) => {
            adopt_sync(&mut state, stored, exchange, wall);
            // Adopting may take a step that the other replicas must hear of.
            state.last_sync_change.is_unshared
        }
    };
    let replacement = must_replace.then(|| successor_record(&state, exchange));
    Merged { state, replacement }
}

fn ours_wins(ours: SyncChange, stored: &SyncRecord, exchange: &Exchange, now: Monotonic) -> bool {
    if ours.id == stored.change_id {
        return exchange.nats_clock_stepped;
    }
    let is_later = exchange.nats_clock.time_at(ours.at) > stored.change_time;
    let stored_is_misdated = stored.change_time > exchange.nats_clock.time_at(now) + MAX_DATE_AHEAD;
    // A change from the state file was dated across a restart by a wall clock. Trust that only if the serials agree.
    let is_trusted = ours.is_unshared || ours.serial > stored.serial;
    (is_later || stored_is_misdated) && is_trusted
}

/// The same record is adopted again at each exchange, which keeps all replicas on NATS's pace.
fn adopt_sync(state: &mut State, stored: &SyncRecord, exchange: &Exchange, wall: ClockSample) {
    let is_known = state.last_sync_change.id == stored.change_id;
    state.last_sync_change = SyncChange::from_record(stored, exchange.nats_clock);
    if is_known && state.timebase.follows_host() {
        return;
    }
    let reference = ClockSample { at: wall.at, time: exchange.nats_clock.time_at(wall.at) };
    if !exchange.is_serving {
        state.timebase.replace_with(&stored.checkpoint, reference, wall);
        return;
    }
    let took_own_step = state.timebase.converge_on(&stored.checkpoint, reference, wall);
    if took_own_step {
        state.note_sync_change(wall.at);
    }
}

/// Our time, with a serial that outranks the stored record's.
fn successor_record(state: &State, exchange: &Exchange) -> SyncRecord {
    let mut record = state.sync_record(exchange.nats_clock);
    if let Some(stored) = exchange.stored {
        record.serial = record.serial.max(stored.serial.saturating_add(1));
    }
    record
}

/// Adopts the stored worlds, unless NATS has lost changes that we have.
pub fn merge_worlds(state: &State, stored: Option<Worlds>) -> Merged<Worlds> {
    let mut state = state.clone();
    let Some(mut worlds) = stored.filter(|stored| stored.serial >= state.worlds.serial) else {
        let has_anything = *state.worlds != Worlds::default();
        let replacement = has_anything.then(|| Worlds::clone(&state.worlds));
        return Merged { state, replacement };
    };

    // What our config has dropped is dropped for all, unless a later command has replaced it.
    state.dropped.retain(|name, dropped| worlds.states.get(name) == Some(dropped));
    worlds.states.retain(|name, _| !state.dropped.contains_key(name));
    let must_replace = !state.dropped.is_empty();
    let replacement = must_replace.then(|| Worlds { serial: worlds.serial.saturating_add(1), ..worlds.clone() });
    state.worlds = Arc::new(worlds);
    Merged { state, replacement }
}
