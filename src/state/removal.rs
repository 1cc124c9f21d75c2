//! The life of a world's state after the world has left the config.

use std::sync::Arc;

use super::model::State;
use super::records::WorldRecord;
use crate::clock::{Span, UnixTime};

/// Until then, a world that is put back gets its override back.
const STATE_LIFE: Span = Span::seconds(30 * 86_400);
/// The record of the drop is kept a little longer, so that it reaches all replicas.
const RECORD_LIFE: Span = Span::seconds(31 * 86_400);

impl State {
    /// Call it whenever the worlds of the config or the records may have changed.
    pub(super) fn note_removed_worlds(&mut self, now: UnixTime) {
        let removed = self.worlds.keys().filter(|name| !self.settings.worlds.contains_key(*name));
        let dated = removed.map(|name| (name.clone(), self.removed_at.get(name).copied().unwrap_or(now)));
        self.removed_at = Arc::new(dated.collect());
    }

    pub(super) fn expire_removed_worlds(&mut self, now: UnixTime) {
        for (name, &removed_at) in self.removed_at.clone().iter() {
            let has_state = self.worlds.get(name).is_some_and(|record| record.has_content());
            if has_state && now - removed_at >= STATE_LIFE {
                Arc::make_mut(&mut self.worlds).entry(name.clone()).and_modify(WorldRecord::clear);
            } else if now - removed_at >= RECORD_LIFE {
                Arc::make_mut(&mut self.worlds).remove(name);
                Arc::make_mut(&mut self.own_jumps).remove(name);
                Arc::make_mut(&mut self.removed_at).remove(name);
            }
        }
    }

    /// Starts their life again. It does so once a day, since each change is saved.
    pub(super) fn keep_removed_worlds(&mut self, now: UnixTime) {
        if self.removed_at.values().any(|&removed_at| now - removed_at >= Span::DAY) {
            Arc::make_mut(&mut self.removed_at).values_mut().for_each(|removed_at| *removed_at = now);
        }
    }
}
