//! The key that was probably meant by an unknown one.

use std::collections::BTreeSet;

use super::layers::{keys_in, world_name};

/// Bounds on the search.
const MAX_DISTANCE: usize = 3;
const MAX_KEY_BYTES: usize = 99;
const MAX_WORLD_KEYS: usize = 500;

/// One of `known`, unless that `is_given` already.
pub fn meant_key(key: &str, known: &BTreeSet<String>, is_given: impl Fn(&str) -> bool) -> Option<String> {
    key_in_clock(key, known).or_else(|| similar_key(key, known, is_given))
}

/// For a table of `[clock]` that was put at the top, as `[calendar]` is.
fn key_in_clock(key: &str, known: &BTreeSet<String>) -> Option<String> {
    let table = key.split('.').next()?;
    known.contains(&format!("clock.{table}")).then(|| format!("clock.{key}"))
}

/// A key that is spelled much the same, or that has this name in another table.
fn similar_key(key: &str, known: &BTreeSet<String>, is_given: impl Fn(&str) -> bool) -> Option<String> {
    if key.len() > MAX_KEY_BYTES {
        return None;
    }
    let own_world = format!("worlds.{}", world_name(key).unwrap_or_default());
    let of_worlds = known.range(keys_in(&own_world)).chain(known.range(keys_in("worlds")).take(MAX_WORLD_KEYS));
    let candidates = known.iter().filter(|known| world_name(known).is_none()).chain(of_worlds);
    let key = key.to_lowercase();
    let distance = |known: &str| strsim::damerau_levenshtein(known, &key);
    let is_similar = |known: &str| distance(known) <= MAX_DISTANCE || last_part(known) == last_part(&key);
    candidates.filter(|known| !is_given(known) && is_similar(known)).min_by_key(|known| distance(known)).cloned()
}

fn last_part(key: &str) -> &str {
    key.rsplit_once('.').map_or(key, |(_, last)| last)
}
