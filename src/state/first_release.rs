//! Working beside replicas of the first release, which keep all worlds under one key and one serial.
//!
//! A revision of that key may be out of date in any world that it did not change. So only what differs from the
//! revision before is taken from it. In turn, the key is kept a copy of the worlds' own keys while such a replica runs.

use std::collections::BTreeMap;

use super::records::{WorldRecord, Worlds};
use crate::clock::{Formula, Span, WorldState};

/// Whether that release has such formulas, and so format 1 can hold this one.
pub fn first_release_can_follow(formula: &Formula) -> bool {
    const MAX_GAME_OFFSET: Span = Span::days(1_000_000);
    formula.origin.epoch().is_none() && formula.rate.pace().is_none() && formula.game_offset.abs() <= MAX_GAME_OFFSET
}

/// One revision of the first release's key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AllWorlds {
    pub serial: u64,
    pub states: BTreeMap<String, WorldState>,
    /// Whether there is nothing to import up to this revision, because the worlds' own keys have it all.
    pub is_copy: bool,
}

impl AllWorlds {
    /// For a state file. Any world in it may be out of date, so each record in the bucket must outrank these.
    pub(super) fn into_migrated_records(self) -> Worlds {
        // The bucket's serials count microseconds. In milliseconds they are all lower, and still put two files in order.
        Self { serial: self.serial / 1_000, ..self }.changes_since(&Self::default())
    }

    /// A record for each world whose state differs from that in `earlier`.
    fn changes_since(&self, earlier: &Self) -> Worlds {
        let serial = self.serial.max(WorldRecord::FOREIGN + 1);
        let names = self.states.keys().chain(earlier.states.keys());
        let changed = names.filter(|&name| self.states.get(name) != earlier.states.get(name));
        changed.map(|name| (name.clone(), WorldRecord { serial, state: self.states.get(name).cloned() })).collect()
    }
}

/// What the revisions of that key have shown so far.
#[derive(Debug, Default)]
pub struct FirstReleaseKey {
    latest: Option<AllWorlds>,
    /// The changes since the last copy.
    pub imported: Worlds,
}

impl FirstReleaseKey {
    /// Revisions must come in order. `None` is one that is deleted or damaged.
    pub fn observe(&mut self, revision: Option<AllWorlds>) {
        let earlier = self.latest.take().unwrap_or_default();
        match &revision {
            Some(copy) if copy.is_copy => self.imported.clear(),
            Some(written) => self.imported.extend(written.changes_since(&earlier)),
            None => {}
        }
        self.latest = revision;
    }

    pub fn exists(&self) -> bool {
        self.latest.is_some()
    }

    /// What should replace the latest revision, once all of `worlds` are under their own keys.
    pub fn replacement(&self, worlds: &Worlds, is_in_use: bool) -> Option<AllWorlds> {
        if !is_in_use {
            // Marked as a copy, it is not imported again at each start.
            let unmarked = self.latest.as_ref().filter(|latest| !latest.is_copy)?;
            return Some(AllWorlds { is_copy: true, ..unmarked.clone() });
        }
        let copy = self.successor(worlds);
        let is_current = match &self.latest {
            Some(latest) => latest.states == copy.states,
            None => copy.states.is_empty(),
        };
        (!is_current).then_some(copy)
    }

    /// The revision that carries a command. That key then puts the commands of both releases in one order.
    pub fn with_command(&self, worlds: &Worlds, name: &str, record: WorldRecord) -> AllWorlds {
        let mut worlds = worlds.clone();
        worlds.insert(name.to_owned(), record);
        AllWorlds { is_copy: false, ..self.successor(&worlds) }
    }

    fn successor(&self, worlds: &Worlds) -> AllWorlds {
        let next_serial = self.latest.as_ref().map_or(0, |latest| latest.serial.saturating_add(1));
        let states = worlds.iter().filter_map(|(name, record)| Some((name.clone(), record.state.clone()?)));
        AllWorlds {
            serial: worlds.values().map(|record| record.serial).fold(next_serial, u64::max),
            states: states.filter(|(_, state)| first_release_can_follow(&state.formula)).collect(),
            is_copy: true,
        }
    }
}
