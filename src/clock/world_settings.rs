//! What the config says of a world.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::almanac::Almanac;
use super::daylight::Daylight;
use super::formula::Formula;

pub const DEFAULT_WORLD: &str = "default";

/// The order in which worlds are listed: "default", and then the others by name.
pub fn default_first(worlds: &BTreeMap<String, WorldSettings>) -> impl Iterator<Item = (&str, &WorldSettings)> {
    let others = worlds.iter().filter(|(name, _)| *name != DEFAULT_WORLD);
    let default = worlds.get_key_value(DEFAULT_WORLD);
    default.into_iter().chain(others).map(|(name, settings)| (name.as_str(), settings))
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct WorldSettings {
    pub formula: Formula,
    /// Before the seasons alter it.
    pub daylight: Daylight,
    /// `None` with no calendar, cycles or events.
    pub almanac: Option<Arc<Almanac>>,
}

impl WorldSettings {
    pub fn has_events(&self) -> bool {
        self.almanac.as_ref().is_some_and(|almanac| !almanac.events.is_empty())
    }

    pub fn daylight_on(&self, day: i64) -> Daylight {
        self.almanac.as_ref().map_or(self.daylight, |almanac| almanac.daylight_on(day, self.daylight))
    }
}
