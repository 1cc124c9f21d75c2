//! Format 3 on disk: the state as rows, so that a change writes only what it has changed.
//!
//! | key | value |
//! |---|---|
//! | `daemon` | Server time, and what tells a restart how long it took. |
//! | `adjustments` | The steps that this replica has seen. |
//! | `real-events` | Since when this replica has had each event in real time. |
//! | `<world>/record` | The world's record, without the entries of its two logs and without the next row. |
//! | `<world>/tables` | Its tables in the config, if created worlds are like it. |
//! | `<world>/history.<slot>`, `<world>/past.<slot>` | An entry with its number. It takes the slot of the one that it pushes out. |
//! | `<world>/own-jump`, `<world>/late-edit`, `<world>/removed-at`, `<world>/loaded` | What only this replica knows of the world. |

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::{Result, Schema, Unreadable, read, require};
use crate::state::history::{LOG_LENGTH, Log, Tagged};
use crate::state::{ByWorld, SavedState, WorldRecord, differences};

/// A row's key, and its new value. `None` deletes it.
pub type RowChange = (String, Option<Vec<u8>>);

impl SavedState {
    pub fn rows(&self) -> Vec<(String, Vec<u8>)> {
        self.changes_since(&Self::default()).into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    /// The cost depends only on how much differs, as long as this was made from `earlier`.
    pub fn changes_since(&self, earlier: &Self) -> Vec<RowChange> {
        let mut changes = vec![("daemon".to_owned(), Some(json(&self.write())))];
        if self.adjustments != earlier.adjustments {
            changes.push(("adjustments".to_owned(), Some(json(&self.adjustments.write()))));
        }
        if self.real_events != earlier.real_events {
            let pairs = Vec::from_iter(self.real_events.iter().map(|(&digest, &since)| (digest, since)));
            changes.push(("real-events".to_owned(), Some(json(&pairs.write()))));
        }
        let absent = WorldRecord::default();
        for (name, record) in differences(&earlier.records, &self.records) {
            changes.push((format!("{name}/record"), record.map(|record| json(&record.write_without_entries()))));
            let [old, new] = [earlier.records.get(name), record].map(|record| record.map_or(&absent, Arc::as_ref));
            changes.extend(log_changes(name, "history", &old.history, &new.history));
            changes.extend(log_changes(name, "past", &old.past, &new.past));
            if old.model.tables != new.model.tables {
                changes.push((format!("{name}/tables"), new.model.tables.as_ref().map(|kept| json(&kept.write()))));
            }
        }
        changes.extend(map_changes("own-jump", &earlier.own_jumps, &self.own_jumps));
        changes.extend(map_changes("late-edit", &earlier.late_edits, &self.late_edits));
        changes.extend(map_changes("removed-at", &earlier.removed_at, &self.removed_at));
        changes.extend(map_changes("loaded", &earlier.loaded, &self.loaded));
        changes
    }

    /// The rows may come in any order.
    pub fn from_rows(rows: impl IntoIterator<Item = (String, Vec<u8>)>) -> Result<Self> {
        let (mut daemon, mut saved) = (Self::default(), Self::default());
        let (mut records, mut entries) = (BTreeMap::<Arc<str>, Arc<WorldRecord>>::new(), Vec::new());
        for (key, value) in rows {
            let (world, kind) = key.rsplit_once('/').unwrap_or(("", &key));
            match kind {
                "daemon" => daemon = parse(&value)?,
                "adjustments" => saved.adjustments = Arc::new(parse(&value)?),
                "real-events" => saved.real_events = Arc::new(parse::<Vec<_>>(&value)?.into_iter().collect()),
                "record" => _ = records.insert(world.into(), parse(&value)?),
                "own-jump" => _ = saved.own_jumps.insert(world.into(), parse(&value)?),
                "late-edit" => _ = saved.late_edits.insert(world.into(), parse(&value)?),
                "removed-at" => _ = saved.removed_at.insert(world.into(), parse(&value)?),
                "loaded" => _ = saved.loaded.insert(world.into(), parse(&value)?),
                _ => entries.push((key, value)),
            }
        }
        for (key, value) in entries {
            let (world, kind) = key.rsplit_once('/').unwrap_or_default();
            match (records.get_mut(world).map(Arc::make_mut), kind.split('.').next()) {
                (Some(record), Some("history")) => add_entry(&mut record.history, &value)?,
                (Some(record), Some("past")) => add_entry(&mut record.past, &value)?,
                (Some(record), Some("tables")) => record.model.tables = Some(parse(&value)?),
                _ => return Err(Unreadable::OutOfRange("a row's key")),
            }
        }
        let records = records.into_iter().collect();
        let Self { adjustments, own_jumps, late_edits, removed_at, loaded, real_events, .. } = saved;
        Ok(Self { records, adjustments, own_jumps, late_edits, removed_at, loaded, real_events, ..daemon })
    }
}

fn log_changes<T: Schema + PartialEq>(world: &str, kind: &str, old: &Log<T>, new: &Log<T>) -> Vec<RowChange> {
    let mut slots = BTreeMap::new();
    for (number, entry) in differences(&old.entries, &new.entries) {
        let slot = slots.entry(number % LOG_LENGTH).or_insert(None);
        *slot = entry.map(|(_, entry)| (number, entry)).or(*slot);
    }
    let row = |(slot, numbered): (u64, Option<(&u64, &Arc<T>)>)| {
        (format!("{world}/{kind}.{slot}"), numbered.map(|(number, entry)| json(&(number, entry.write()))))
    };
    slots.into_iter().map(row).collect()
}

fn add_entry<T: Schema + Tagged>(log: &mut Log<T>, value: &[u8]) -> Result<()> {
    let (number, form): (u64, _) = serde_json::from_slice(value)?;
    require(number < log.count && log.count - number <= LOG_LENGTH, "an entry's number")?;
    log.put(number, read(form)?);
    Ok(())
}

fn map_changes<T: Schema + PartialEq>(kind: &str, old: &ByWorld<T>, new: &ByWorld<T>) -> Vec<RowChange> {
    let row = |(name, value): (_, Option<&T>)| (format!("{name}/{kind}"), value.map(|value| json(&value.write())));
    differences(old, new).map(row).collect()
}

#[expect(clippy::expect_used, reason = "only a map whose keys are not text could fail, and no stored form has one")]
fn json(form: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(form).expect("a stored form is JSON")
}

fn parse<T: Schema>(value: &[u8]) -> Result<T> {
    read(serde_json::from_slice(value)?)
}
