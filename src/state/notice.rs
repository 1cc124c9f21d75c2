//! What each replica tells the others every second.

use std::collections::BTreeMap;

use crate::clock::{Daylight, TimeOfDay, WorldSettings, stable_hash};

#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub replica: u64,
    /// Whether the sender has just stored something. If the notice is lost, the others find it at their next exchange.
    pub wrote: bool,
    pub settings: SettingsDigest,
}

/// Hashes of the worlds' settings, which come out the same in every release.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SettingsDigest {
    pub of_all: u64,
    /// A notice has these only while replicas differ, and only if they fit.
    pub by_world: Option<BTreeMap<String, u64>>,
}

impl SettingsDigest {
    pub fn of(worlds: &BTreeMap<String, WorldSettings>) -> Self {
        let by_world: BTreeMap<_, _> = worlds.iter().map(|(name, world)| (name.clone(), digest(name, world))).collect();
        let of_all = stable_hash(&Vec::from_iter(by_world.values().map(|&digest| i128::from(digest))));
        Self { of_all, by_world: Some(by_world) }
    }
}

fn digest(name: &str, WorldSettings { formula, daylight, almanac }: &WorldSettings) -> u64 {
    let Daylight { dawn, dusk, sunrise, sunset } = *daylight;
    let nanos = |time: TimeOfDay| time.since_midnight().0;
    let mut parts = formula.numbers();
    parts.extend(dawn.into_iter().chain(dusk).chain([sunrise, sunset]).map(nanos));
    parts.extend(name.bytes().map(i128::from));
    parts.extend(almanac.as_ref().map(|almanac| i128::from(almanac.digest)));
    stable_hash(&parts)
}
