//! Working beside replicas of the first release, which keep all worlds under one key and one serial.
//!
//! A revision of that key may be out of date in any world that it did not change. So only what differs from the
//! revision before is taken from it. In turn, the key is kept a copy of the worlds' own keys while such a replica runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::history::Entry;
use super::merge::is_unneeded;
use super::model::State;
use super::records::{WorldRecord, Worlds};
use crate::clock::{ClockSample, Formula, Hold, Span, World, WorldState};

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
    /// The world whose command made this revision, if that came from a later release, and its whole record.
    pub command: Option<(String, WorldRecord)>,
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
        changed
            .map(|name| {
                (name.clone(), WorldRecord { serial, state: self.states.get(name).cloned(), ..WorldRecord::default() })
            })
            .collect()
    }
}

/// What has gone through that key since its last copy.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Imports {
    /// From later releases.
    pub commands: Worlds,
    /// From the first release. They have only a serial and a state, with no holds.
    pub changes: Worlds,
}

impl Imports {
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty() && self.changes.is_empty()
    }

    fn add(&mut self, revision: &AllWorlds, earlier: &AllWorlds) {
        let mut changes = revision.changes_since(earlier);
        if let Some((name, record)) = &revision.command {
            changes.remove(name);
            self.changes.remove(name);
            self.commands.insert(name.clone(), record.clone());
        }
        self.changes.extend(changes);
    }
}

impl State {
    /// Takes one of `Imports::changes` unless ours is as new. What that release knows nothing of stays.
    pub(super) fn import(&mut self, name: &str, change: &WorldRecord, wall: ClockSample) {
        let ours = self.worlds.get(name).cloned();
        if ours.as_ref().map_or(is_unneeded(self, name, change), |ours| ours.serial >= change.serial) {
            return;
        }
        let now = self.timebase.time_at(wall.at);
        let mut record = WorldRecord { serial: change.serial, ..ours.unwrap_or_default() };
        if record.state.as_ref().map(without_holds) != change.state {
            let earlier = std::mem::replace(&mut record.state, change.state.clone());
            if let Some((earlier, state)) = earlier.zip(record.state.as_mut()) {
                let is_kept = |hold: &Hold| hold.start > now && earlier.formula == state.formula;
                state.holds = earlier.holds.iter().copied().filter(is_kept).collect();
            }
            self.note_imported_change(name, &mut record, wall);
        }
        Arc::make_mut(&mut self.worlds).insert(name.to_owned(), record);
    }

    fn note_imported_change(&self, name: &str, record: &mut WorldRecord, wall: ClockSample) {
        let Ok(before) = self.world(name) else { return };
        let after = World::new(before.settings.clone(), record.state.as_ref(), &self.timebase);
        let now = self.timebase.time_at(wall.at);
        let [from, to] = [&before, &after].map(|world| world.timeline().game_at(now));
        // A pause that is heard late also goes back a little, but it is no jump.
        if to < from && after.jump_id() != before.jump_id() {
            record.rewinds = record.rewinds.wrapping_add(1);
        }
        // What is found at a start may be of any age.
        if !self.is_starting() {
            let command = "a change on a replica of the first release".to_owned();
            let game_times = Some([from, to]);
            record.history.push(Entry {
                server_time: now,
                logged_at: wall.time,
                command,
                game_times,
                ..Entry::default()
            });
        }
    }
}

fn without_holds(state: &WorldState) -> WorldState {
    WorldState { holds: Vec::new(), ..state.clone() }
}

/// What the revisions of that key have shown so far.
#[derive(Debug, Default)]
pub struct FirstReleaseKey {
    latest: Option<AllWorlds>,
    pub imported: Imports,
}

impl FirstReleaseKey {
    /// Revisions must come in order. `None` is one that is deleted or damaged.
    pub fn observe(&mut self, revision: Option<AllWorlds>) {
        let earlier = self.latest.take().unwrap_or_default();
        match &revision {
            Some(copy) if copy.is_copy => self.imported = Imports::default(),
            Some(written) => self.imported.add(written, &earlier),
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
            return Some(AllWorlds { is_copy: true, command: None, ..unmarked.clone() });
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
        worlds.insert(name.to_owned(), record.clone());
        AllWorlds { is_copy: false, command: Some((name.to_owned(), record)), ..self.successor(&worlds) }
    }

    fn successor(&self, worlds: &Worlds) -> AllWorlds {
        let next_serial = self.latest.as_ref().map_or(0, |latest| latest.serial.saturating_add(1));
        let states =
            worlds.iter().filter_map(|(name, record)| Some((name.clone(), without_holds(record.state.as_ref()?))));
        AllWorlds {
            serial: worlds.values().map(|record| record.serial).fold(next_serial, u64::max),
            states: states.filter(|(_, state)| first_release_can_follow(&state.formula)).collect(),
            is_copy: true,
            command: None,
        }
    }
}
