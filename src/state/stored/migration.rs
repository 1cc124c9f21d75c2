//! Reading formats 1 and 2, which kept all state in one file. Format 1 also kept all worlds under one serial.
//!
//! Neither has a world's tuning. A record gets that when it first meets the config.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Envelope, Result, Schema, Stored, format_of, read, schema};
use crate::clock::UnixTime;
use crate::state::record::Rank;
use crate::state::world::Course;
use crate::state::{ByWorld, Records, SavedState, WorldRecord};

impl SavedState {
    /// Reads `state.json`.
    pub fn from_json_file(bytes: &[u8]) -> Result<Self> {
        fn part<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
            Ok(serde_json::from_slice::<Envelope<T>>(bytes)?.state)
        }
        fn by_world<T: Schema + Clone>(forms: BTreeMap<String, T::Form>) -> Result<ByWorld<T>> {
            Ok(read::<BTreeMap<String, T>>(forms)?.into_iter().collect())
        }
        if format_of(bytes, 2)? < 2 {
            let schema::FileOfFormat1 { cluster, sync, worlds } = part(bytes)?;
            let records = AllWorlds::read(worlds)?.into_records();
            return Ok(Self { cluster, sync: read(sync)?, records, ..Self::default() });
        }
        let schema::WorldsOfFormat2 { worlds, own_jumps, removed_at } = part(bytes)?;
        Ok(Self {
            records: by_world(worlds)?,
            own_jumps: by_world(own_jumps)?,
            removed_at: by_world(removed_at)?,
            adjustments: read(part(bytes)?)?,
            ..read(part(bytes)?)?
        })
    }
}

/// The worlds of a state file in format 1, or one revision of the bucket's key `worlds`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AllWorlds {
    pub serial: u64,
    /// Format 1 has no holds.
    pub states: BTreeMap<String, Course>,
    /// The worlds' own keys have everything up to this revision. Without this mark, a world whose key was deleted
    /// would be imported again.
    pub is_imported: bool,
    /// A replica with format 2 sent its commands through this key while it had peers with format 1. This is the
    /// world of such a command, with its whole record.
    pub command: Option<(String, WorldRecord)>,
}

impl AllWorlds {
    /// Converts a state file's worlds. Any of them may be out of date, so each record in a bucket must outrank these.
    pub(super) fn into_records(self) -> Records {
        // A bucket's serials count microseconds. In milliseconds they are all lower, and still put two files in order.
        Self { serial: self.serial / 1_000, ..self }.changes_since(&Self::default())
    }

    /// Returns the records that must replace those in `stored`, so that they have all that `revisions` have.
    ///
    /// A revision may be out of date in any world that it did not change. So only what differs from the revision
    /// before is taken from it.
    pub fn import(revisions: &[Self], stored: &Records, now: UnixTime) -> Records {
        let mut imported = Records::new();
        let mut earlier = &Self::default();
        for revision in revisions {
            for (name, change) in revision.changes_since(earlier) {
                let known = imported.get(&name).or(stored.get(&name));
                if known.is_none_or(|known| known.rank.serial < change.rank.serial) {
                    let record = known.map_or(change.clone(), |known| with_course_of(&change, known, now).into());
                    imported.insert(name, record);
                }
            }
            if let Some((name, record)) = &revision.command
                && stored.get(name.as_str()).is_none_or(|stored| stored.rank.serial < record.rank.serial)
            {
                imported.insert(name.as_str().into(), record.clone().into());
            }
            if revision.is_imported {
                imported.clear();
            }
            earlier = revision;
        }
        imported
    }

    /// A record for each world whose state differs from that in `earlier`, apart from the world of `command`.
    fn changes_since(&self, earlier: &Self) -> Records {
        let rank = Rank::of_serial(self.serial.max(1));
        let names = self.states.keys().chain(earlier.states.keys());
        names
            .filter(|&name| self.states.get(name) != earlier.states.get(name))
            .filter(|&name| self.command.as_ref().is_none_or(|(commanded, _)| commanded != name))
            .map(|name| (name.clone(), WorldRecord { rank, course: self.states.get(name).cloned(), ..<_>::default() }))
            .collect()
    }
}

impl Schema for AllWorlds {
    type Form = schema::AllWorlds;

    fn write(&self) -> Self::Form {
        schema::AllWorlds { serial: self.serial, states: self.states.write() }
    }

    fn read(form: Self::Form) -> Result<Self> {
        Ok(Self { serial: form.serial, states: read(form.states)?, ..Self::default() })
    }
}

/// The key's envelope has two more fields than the others, which replicas with format 1 ignored.
#[derive(Serialize, Deserialize)]
struct KeyEnvelope {
    format: u64,
    #[serde(default, rename = "copy")]
    is_imported: bool,
    state: schema::AllWorlds,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    command: Option<(String, schema::WorldRecord)>,
}

impl Stored for AllWorlds {
    fn encode(&self) -> serde_json::Result<Vec<u8>> {
        let command = self.command.as_ref().map(|(world, record)| (world.clone(), record.write()));
        serde_json::to_vec(&KeyEnvelope { format: 1, is_imported: self.is_imported, state: self.write(), command })
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        format_of(bytes, 1)?;
        let KeyEnvelope { is_imported, state, command, .. } = serde_json::from_slice(bytes)?;
        let command = command.map(|(world, record)| read(record).map(|record| (world, record))).transpose()?;
        Ok(Self { is_imported, command, ..read(state)? })
    }
}

/// Keeps what format 1 knows nothing of: the history, and the holds that are still to come.
fn with_course_of(change: &WorldRecord, known: &WorldRecord, now: UnixTime) -> WorldRecord {
    let mut course = change.course.clone();
    if let Some((new, old)) = course.as_mut().zip(known.course.as_ref())
        && new.tuning.formula == old.tuning.formula
    {
        let is_same = (new.jump_salt, new.overridden) == (old.jump_salt, old.overridden);
        new.holds = old.holds.iter().copied().filter(|hold| is_same || hold.start > now).collect();
    }
    WorldRecord { rank: change.rank, course, ..known.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::edit::Tuning;

    fn state(jump_salt: u64) -> Course {
        Course { jump_salt, ..Course::bare(Tuning::of(&<_>::default())) }
    }

    fn revision(serial: u64, salts: &[(&str, u64)]) -> AllWorlds {
        let states = salts.iter().map(|&(name, salt)| (name.to_owned(), state(salt))).collect();
        AllWorlds { serial, states, ..AllWorlds::default() }
    }

    fn record(name: &str, serial: u64, salt: Option<u64>) -> (String, WorldRecord) {
        (
            name.to_owned(),
            WorldRecord { rank: Rank::of_serial(serial), course: salt.map(state), ..WorldRecord::default() },
        )
    }

    #[test]
    fn only_what_has_changed_since_the_mark_is_imported_and_only_if_it_is_newer() {
        let revisions = [
            AllWorlds { is_imported: true, ..revision(10, &[("stale", 1), ("set", 1), ("dropped", 1)]) },
            revision(50, &[("stale", 1), ("set", 2), ("dropped", 1), ("outdone", 2)]),
            revision(51, &[("stale", 1), ("set", 2), ("outdone", 2)]),
        ];
        let stored = Records::from_iter([record("set", 9, Some(1)), record("outdone", 60, Some(3))]);
        let imported = AllWorlds::import(&revisions, &stored, UnixTime(0));
        assert_eq!(imported, Records::from_iter([record("set", 50, Some(2)), record("dropped", 51, None)]));
    }

    #[test]
    fn a_command_that_reached_only_this_key_is_imported_whole() {
        let (name, plain) = record("a", 20, Some(2));
        let command = (name, WorldRecord { rewinds: 7, ..plain });
        let revisions = [AllWorlds { command: Some(command.clone()), ..revision(21, &[("a", 2)]) }];
        assert_eq!(AllWorlds::import(&revisions, &Records::new(), UnixTime(0)), Records::from_iter([command]));
    }
}
