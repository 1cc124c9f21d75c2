//! What is taken from the first release's key, and what is written there.

use crate::clock::{Formula, WorldState};
use crate::state::{AllWorlds, FirstReleaseKey, WorldRecord, Worlds};

fn state(jump_salt: u64) -> WorldState {
    WorldState { formula: Formula::default(), jump_salt, overridden: None, holds: Vec::new() }
}

fn revision(serial: u64, salts: &[(&str, u64)], is_copy: bool) -> Option<AllWorlds> {
    let states = salts.iter().map(|&(name, salt)| (name.to_owned(), state(salt))).collect();
    Some(AllWorlds { serial, states, is_copy, command: None })
}

fn record(name: &str, serial: u64, salt: Option<u64>) -> (String, WorldRecord) {
    (name.to_owned(), WorldRecord { serial, state: salt.map(state), ..WorldRecord::default() })
}

#[test]
fn only_what_a_revision_changes_is_imported() {
    let mut key = FirstReleaseKey::default();
    key.observe(revision(10, &[("stale", 1), ("commanded", 1), ("dropped", 1)], true));
    assert!(key.imported.is_empty());
    key.observe(revision(50, &[("stale", 1), ("commanded", 2), ("dropped", 1)], false));
    key.observe(revision(51, &[("stale", 1), ("commanded", 2)], false));
    assert_eq!(key.imported.changes, Worlds::from([record("commanded", 50, Some(2)), record("dropped", 51, None)]));
}

#[test]
fn the_key_is_kept_a_copy_only_while_it_is_in_use() {
    let worlds = Worlds::from([record("a", 30, Some(2)), record("b", 20, None)]);
    let mut key = FirstReleaseKey::default();
    assert_eq!(key.replacement(&worlds, false), None);
    key.observe(revision(40, &[("a", 1)], false));
    assert_eq!(key.replacement(&worlds, false), revision(40, &[("a", 1)], true));
    assert_eq!(key.replacement(&worlds, true), revision(41, &[("a", 2)], true));

    key.observe(key.replacement(&worlds, true));
    assert_eq!([key.replacement(&worlds, true), key.replacement(&Worlds::new(), false)], [None, None]);
}
