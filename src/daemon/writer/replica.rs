//! The writer's side of a cluster: deciding whose state is newer, ours or the one in NATS.

use std::sync::Arc;

use super::{SyncChange, Writer};
use crate::clock::{ClockSample, Span, SyncState};
use crate::state::{SyncRecord, Worlds};

impl Writer {
    /// Adopts `stored` if it is newer, and returns ours if that should replace it.
    ///
    /// `nats_clock` dates both. If it has `stepped`, stored dates are void and ours, which ran on, is dated anew.
    pub fn merge_sync(
        &mut self,
        stored: Option<SyncRecord>,
        nats_clock: ClockSample,
        stepped: bool,
        watched: bool,
    ) -> Option<SyncRecord> {
        let ours = self.current.last_sync_change;
        let Some(stored) = stored else {
            return (ours.id != 0).then(|| self.current.sync_record(nats_clock));
        };
        let is_same = ours.id == stored.change_id;
        let ours_wins = if is_same { stepped } else { ours.is_newer_than(&stored, nats_clock) };
        let took_own_step = !ours_wins && self.adopt_sync(&stored, nats_clock, is_same, watched);
        (ours_wins || took_own_step).then(|| self.record_to_replace(Some(&stored), nats_clock))
    }

    /// Re-adopting the same record keeps every replica on NATS's pace, so that they do not drift apart.
    fn adopt_sync(&mut self, stored: &SyncRecord, nats_clock: ClockSample, is_same: bool, watched: bool) -> bool {
        self.accept(|draft, wall| {
            draft.last_sync_change = SyncChange::from_record(stored, nats_clock);
            let timebase = &mut draft.snapshot.timebase;
            let reference = ClockSample { at: wall.at, time: nats_clock.time_at(wall.at) };
            if is_same && timebase.state(wall.at, Span::ZERO) == SyncState::Local {
                return false;
            }
            if !watched {
                timebase.replace_with(&stored.checkpoint, reference, wall);
                return false;
            }
            let took_own_step = timebase.converge_on(&stored.checkpoint, reference, wall);
            if took_own_step {
                draft.note_sync_change(wall.at);
            }
            took_own_step
        })
    }

    fn record_to_replace(&self, stored: Option<&SyncRecord>, nats_clock: ClockSample) -> SyncRecord {
        succeeding(self.current.sync_record(nats_clock), stored)
    }

    /// What to store for a reset. It takes effect when it comes back from NATS.
    pub fn propose_sync_reset(&self, stored: Option<&SyncRecord>, nats_clock: ClockSample) -> SyncRecord {
        let mut draft = self.current.clone();
        draft.reset_sync(self.view.host.wall());
        succeeding(draft.sync_record(nats_clock), stored)
    }

    /// Adopts `stored` unless NATS has lost changes that we have, and returns what should replace it, if anything.
    pub fn merge_worlds(&mut self, stored: Option<Worlds>) -> Option<Worlds> {
        let ours = &self.current.snapshot.worlds;
        let mut worlds = match stored {
            Some(stored) if stored.serial >= ours.serial => stored,
            _ => return Some(Worlds::clone(ours)).filter(|ours| *ours != Worlds::default()),
        };
        self.voided.retain(|name, state| worlds.states.get(name) == Some(state));
        worlds.states.retain(|name, _| !self.voided.contains_key(name));
        let replacement =
            (!self.voided.is_empty()).then(|| Worlds { serial: worlds.serial.saturating_add(1), ..worlds.clone() });
        self.accept(|draft, _| draft.snapshot.worlds = Arc::new(worlds));
        replacement
    }
}

fn succeeding(record: SyncRecord, stored: Option<&SyncRecord>) -> SyncRecord {
    SyncRecord { serial: record.serial.max(stored.map_or(0, |stored| stored.serial.saturating_add(1))), ..record }
}

impl SyncChange {
    /// A change that we only remember was dated across a restart, by a wall clock, so its serial must agree.
    fn is_newer_than(&self, stored: &SyncRecord, nats_clock: ClockSample) -> bool {
        let is_later = nats_clock.time_at(self.at) > stored.change_time;
        let stored_is_misdated = stored.change_time > nats_clock.time + Span::SECOND * 2;
        (is_later || stored_is_misdated) && (self.unshared || self.serial > stored.serial)
    }
}
